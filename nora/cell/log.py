"""SQLite's write-ahead log. No commit is possible without it, so its room is never given back."""

import os
from contextlib import suppress
from pathlib import Path

from nora.home import Home

COMPANIONS = ("-wal", "-shm")
HEADER_BYTES, FRAME_HEADER_BYTES = 32, 24
BLOCK_BYTES = 65_536


def path(home: Home, suffix: str = "-wal") -> Path:
    return Path(f"{home.cell}{suffix}")


def _second_name(home: Home, suffix: str = "-wal") -> Path:
    return home.run / path(home, suffix).name


def keep(home: Home, size: int) -> None:
    """Claim `size` bytes for the open log. The caller holds the cell's lock.

    SQLite deletes the log and its index at the last close. A hard link to each keeps their room.
    """
    with suppress(OSError), path(home).open("r+b") as log:
        if os.fstat(log.fileno()).st_size < size:
            os.posix_fallocate(log.fileno(), 0, size)
    for suffix in COMPANIONS:
        used, kept = path(home, suffix), _second_name(home, suffix)
        with suppress(OSError):  # Not every file system has hard links.
            if not (kept.exists() and kept.samefile(used)):
                kept.unlink(missing_ok=True)
                kept.hardlink_to(used)


def is_kept(home: Home) -> bool:
    return _second_name(home).exists()


def is_put_away(home: Home) -> bool:
    return is_kept(home) and not path(home).exists()


def bring_back(home: Home) -> None:
    """Give a closed cell the room of its last log. The caller holds the cell's lock."""
    if not is_put_away(home):
        return
    with suppress(OSError):
        with _second_name(home).open("r+b") as log:
            log.write(bytes(HEADER_BYTES))  # With no header, SQLite takes it for empty.
            log.flush()
            os.fsync(log)
        for suffix in COMPANIONS:
            path(home, suffix).hardlink_to(_second_name(home, suffix))


def release(home: Home) -> None:
    for suffix in COMPANIONS:
        _second_name(home, suffix).unlink(missing_ok=True)


def wipe(home: Home, frames: int, page_bytes: int) -> None:
    """Overwrite all that lies past the `frames` in use. The caller holds the cell's lock."""
    with path(home).open("r+b", buffering=0) as log:
        log.seek(HEADER_BYTES + frames * (FRAME_HEADER_BYTES + page_bytes))
        while block := log.read(BLOCK_BYTES):
            if block != (blank := bytes(len(block))):
                os.pwrite(log.fileno(), blank, log.tell() - len(block))
        os.fsync(log)
    if is_kept(home):
        keep(home, 0)  # The link may be to an earlier log.
