"""The cell as a file: its lock, and making or swapping it in one step."""

import fcntl
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from nora.cell import index, log, schema, wake
from nora.cell.log import COMPANIONS
from nora.home import Home

LOW_BYTES = 5_000_000  # More than the largest value, so above this a full disk is not near.


@contextmanager
def locked(home: Home) -> Iterator[None]:
    """Held for every write: before SQLite 3.51.3, a checkpoint racing a commit can corrupt."""
    lock = os.open(home.run / "cell.lock", os.O_CREAT | os.O_RDONLY, 0o600)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield
    finally:
        os.close(lock)


def damage_mark(home: Home) -> Path:
    return home.run / "cell.damaged"


def connect(path: Path) -> sqlite3.Connection:
    db = sqlite3.connect(f"{path.absolute().as_uri()}?mode=rw", uri=True, isolation_level=None)
    if free_at(path) < LOW_BYTES:
        with index.held(path), suppress(sqlite3.Error):  # The caller meets the same fault.
            schema.version(db)
    return db


def free_at(path: Path) -> int:
    disk = os.statvfs(path)
    return disk.f_bavail * disk.f_frsize


@contextmanager
def drafted(home: Home, aside: Path | None = None) -> Iterator[sqlite3.Connection]:
    """A new, empty file that becomes the cell if the block succeeds. The caller holds the lock.

    The file that it replaces is moved to `aside`.
    """
    draft = home.run / "cell.draft"
    remove(draft)
    draft.touch(0o600)
    try:
        with closing(connect(draft)) as connection:
            yield connection
            schema.migrate(connection)
    except BaseException:
        remove(draft)
        raise
    if aside and home.cell.exists():
        remove(aside)
        for suffix in ("", *COMPANIONS):
            if (part := Path(f"{home.cell}{suffix}")).exists():
                part.rename(f"{aside}{suffix}")
    remove(home.cell)
    log.release(home)
    draft.rename(home.cell)
    home.sync()
    damage_mark(home).unlink(missing_ok=True)
    if aside:
        wake.restart(home)


def remove(path: Path) -> None:
    for suffix in ("", *COMPANIONS):
        Path(f"{path}{suffix}").unlink(missing_ok=True)
