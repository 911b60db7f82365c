"""One member's connection to the cell's file, and its transactions."""

import fcntl
import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from sqlite_utils import Database

from nora.cell import schema, wake
from nora.errors import BadInput
from nora.home import Home


class Store:
    def __init__(self, home: Home, member: str) -> None:
        home.create()
        self.home, self.member = home, member
        self.changed: set[str] = set()
        self._lock = (home.run / "cell.lock").open("a")
        try:
            if not home.cell.exists():
                os.close(os.open(home.cell, os.O_CREAT, 0o600))
            self.db = Database(home.cell, execute_plugins=False)
            # Forgotten facts and voices must not linger in free pages.
            self.db.execute("PRAGMA secure_delete = ON")
            if schema.version(self.db) != len(schema.MIGRATIONS):
                with self._locked():
                    self.db.enable_wal()
                with self.transaction():
                    schema.migrate(self.db)
        except (sqlite3.DatabaseError, BadInput) as error:
            raise BadInput(f"{home.cell}: {error}") from None

    @contextmanager
    def transaction(self, synced: bool = True) -> Iterator[None]:
        """All or nothing. An inner transaction is a savepoint of the outer one."""
        if self.db.conn.in_transaction:
            with self.db.atomic():
                yield
            return
        self.db.execute(f"PRAGMA synchronous = {'FULL' if synced else 'NORMAL'}")
        self.changed.clear()
        with self._locked():
            self.db.execute("BEGIN IMMEDIATE")
            try:
                yield
                self.db.conn.commit()
            except BaseException:
                self.db.conn.rollback()
                raise
        if self.changed:
            wake.ring(self.home, self.member, self.changed)

    def close(self) -> None:
        with self._locked():
            self.db.close()
        self._lock.close()

    @contextmanager
    def _locked(self) -> Iterator[None]:
        # Before SQLite 3.51.3, a checkpoint that races another commit can corrupt the file.
        fcntl.flock(self._lock, fcntl.LOCK_EX)
        try:
            yield
        finally:
            fcntl.flock(self._lock, fcntl.LOCK_UN)
