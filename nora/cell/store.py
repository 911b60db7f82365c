"""One member's connection to the cell's file, and its transactions."""

import json
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from nora.cell import file, log, schema, wake
from nora.cell.file import LOW_BYTES
from nora.errors import BadInput, CellGone, DiskFull, NoraError
from nora.home import Home

CHECKPOINT_PAGES = 256  # Keeps the log inside the room that is claimed for it.
FULL_BELOW_BYTES = 100_000
ANY_PAGES = 2**30 - 1
SCRUB_TRIES = 2  # Each waits 5 s at most, for a reader such as a backup.


class Store:
    def __init__(self, home: Home, member: str) -> None:
        home.create()
        self.home, self.member = home, member
        self.changed: set[str] = set()
        self.scrub = False  # Empty the log after this transaction: it holds what was deleted.
        self.written = 0  # Bytes of values, since `room` last looked.
        self._limited = False
        with self._explained():
            if not home.cell.exists() or log.is_put_away(home):
                with file.locked(home):
                    if not home.cell.exists():
                        with file.drafted(home):
                            pass
                    log.bring_back(home)
            self._inode = home.cell.stat().st_ino
            self._db = file.connect(home.cell)
            if (found := schema.version(self._db)) == 0:
                raise self._damaged()  # A new cell appears whole, so this one has been emptied.
            if found != len(schema.MIGRATIONS):
                self._migrate()
        # Forgotten facts and voices must not linger in free pages.
        self.run("PRAGMA secure_delete = ON")
        self.run(f"PRAGMA wal_autocheckpoint = {CHECKPOINT_PAGES}")
        self._db.create_function("casefold", 1, str.casefold, deterministic=True)

    def run(self, sql: str, parameters: Sequence[Any] | Mapping[str, Any] = ()) -> list[Any]:
        try:
            return self._db.execute(sql, parameters).fetchall()
        except sqlite3.Error as error:
            raise self._explain(error) from None
        except UnicodeEncodeError:
            raise BadInput("A name in the cell must be valid text") from None

    def decode(self, value: str) -> Any:
        try:
            return json.loads(value)
        except ValueError:
            raise self._damaged() from None

    def bytes_of(self, pages: str) -> int:
        """`page_count` or `freelist_count`, in bytes."""
        return int(self.run(f"PRAGMA {pages}")[0][0]) * self._page_bytes()

    def checkpoint(self, mode: str) -> int:
        """Returns how many frames the log holds, or -1. The caller holds the cell's lock."""
        return int(self.run(f"PRAGMA wal_checkpoint({mode})")[0][1])

    @property
    def in_transaction(self) -> bool:
        return self._db.in_transaction

    @contextmanager
    def transaction(self, synced: bool = True) -> Iterator[None]:
        """All or nothing. An inner transaction is a savepoint of the outer one."""
        if self._db.in_transaction:
            with self._between("SAVEPOINT inner", "RELEASE inner", "ROLLBACK TO inner"):
                yield
            return
        self.run(f"PRAGMA synchronous = {'FULL' if synced else 'NORMAL'}")
        self.changed, self.scrub = set(), False
        with file.locked(self.home):
            if self.is_replaced():
                raise CellGone("My memory was replaced, so I didn't save that.")
            self._undone = False
            self._limit_growth()
            try:
                with self._between("BEGIN IMMEDIATE", "COMMIT", "ROLLBACK"):
                    yield
            except DiskFull:
                with suppress(DiskFull):
                    self.checkpoint("RESTART")  # Only a commit would do this by itself.
                raise
            if self.scrub:
                with suppress(DiskFull, OSError):  # The transaction stands, whatever follows.
                    self._scrub()
        if self.changed:
            wake.ring(self.home, self.member, self.changed)

    def close(self) -> None:
        with file.locked(self.home):
            self._db.close()

    @contextmanager
    def _between(self, begin: str, end: str, undo: str) -> Iterator[None]:
        self.run(begin)
        try:
            yield
            if self._undone:
                raise DiskFull
            self.run(end)
        except BaseException:
            inner = undo != "ROLLBACK"
            if self._db.in_transaction and not (inner and self._undone):
                self.run(undo)
                if inner:
                    self.run(end)
            elif inner and not self._undone:
                # SQLite undid the outer transaction too. What follows must not commit by itself.
                self._undone = True
                self.run("BEGIN IMMEDIATE")
            raise

    def _limit_growth(self) -> None:
        """A page that fits the log but not the file would stop every checkpoint, and so Nora."""
        free = free_bytes(self.home)
        if free < LOW_BYTES:
            pages = (self.home.cell.stat().st_size + free // 2) // self._page_bytes()
            self.run(f"PRAGMA max_page_count = {pages}")
        elif self._limited:
            self.run(f"PRAGMA max_page_count = {ANY_PAGES}")
        self._limited = free < LOW_BYTES

    def _scrub(self) -> None:
        """Truncating the log would give its room away, so it is started again and overwritten."""
        for _ in range(SCRUB_TRIES):
            self.checkpoint("RESTART")
            self.run(f"PRAGMA user_version = {len(schema.MIGRATIONS)}")  # One harmless frame.
            if self.checkpoint("PASSIVE") == 1:
                log.wipe(self.home, 1, self._page_bytes())
                return

    def _page_bytes(self) -> int:
        return int(self.run("PRAGMA page_size")[0][0])

    def _migrate(self) -> None:
        try:
            with file.locked(self.home):
                schema.migrate(self._db)
        except BadInput as error:
            raise BadInput(f"{self.home.cell}: {error}") from None

    def is_replaced(self) -> bool:
        try:
            return self.home.cell.stat().st_ino != self._inode
        except FileNotFoundError:
            wake.restart(self.home)
            return True

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise self._explain(error) from None

    def _explain(self, error: sqlite3.Error) -> Exception:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            return self._damaged()
        if code in (sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY):
            full = free_bytes(self.home) < FULL_BELOW_BYTES
            return DiskFull() if full else NoraError(f"{self.home.cell}: {error}")
        return DiskFull() if code == sqlite3.SQLITE_FULL else error

    def _damaged(self) -> CellGone:
        if not self.is_replaced():
            with suppress(OSError):
                file.damage_mark(self.home).touch()
            wake.restart(self.home)
        return CellGone(
            f"{self.home.cell} is damaged. Nora sets it aside, and saves what it can, as it starts."
        )


def free_bytes(home: Home) -> int:
    return file.free_at(home.root)
