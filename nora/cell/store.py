"""One member's connection to the cell's file, and its transactions."""

import json
import os
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from nora.cell import file, schema, wake
from nora.errors import BadInput, CellGone, DiskFull, NoraError
from nora.home import Home

CHECKPOINT_PAGES = 256  # Keeps the log inside the room that retention sets aside.
FULL_BELOW_BYTES = 100_000


class Store:
    def __init__(self, home: Home, member: str) -> None:
        home.create()
        self.home, self.member = home, member
        self.changed: set[str] = set()
        self.scrub = False  # Empty the log after this transaction: it holds what was deleted.
        with self._explained():
            if not home.cell.exists():
                with file.locked(home):
                    if not home.cell.exists():
                        with file.drafted(home):
                            pass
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
            if self._replaced():
                raise CellGone("My memory was replaced, so I didn't save that.")
            self._undone = False
            with self._between("BEGIN IMMEDIATE", "COMMIT", "ROLLBACK"):
                yield
            if self.scrub:
                self.run("PRAGMA wal_checkpoint(TRUNCATE)")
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

    def _migrate(self) -> None:
        try:
            with file.locked(self.home):
                schema.migrate(self._db)
        except BadInput as error:
            raise BadInput(f"{self.home.cell}: {error}") from None

    def _replaced(self) -> bool:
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
        if not self._replaced():
            with suppress(OSError):
                file.damage_mark(self.home).touch()
            wake.restart(self.home)
        return CellGone(
            f"{self.home.cell} is damaged. Nora sets it aside, and saves what it can, as it starts."
        )


def free_bytes(home: Home) -> int:
    disk = os.statvfs(home.root)
    return disk.f_bavail * disk.f_frsize
