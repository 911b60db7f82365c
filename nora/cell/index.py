"""Opening the cell without giving up the room of its log's index, the `-shm` file.

The first connection truncates that file and grows it again, which on a full disk may fail, or end
in SIGBUS. SQLite leaves it alone if another holds a lock on one byte, and rebuilds a blank index.
"""

import fcntl
import os
import struct
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

IN_USE_BYTE = 128  # UNIX_SHM_DMS, on which every version of SQLite must agree.

# By device and inode. Closing one would drop every lock that SQLite has on it in this process.
_never_closed: dict[tuple[int, int], int] = {}
_one_thread = threading.Lock()


@contextmanager
def held(cell: Path) -> Iterator[None]:
    """Connect, and read once, inside this."""
    with _one_thread, ExitStack() as holding:
        with suppress(OSError):
            index = _descriptor(Path(f"{cell}-shm"))
            holding.callback(_lock, index, fcntl.F_UNLCK)
            with suppress(BlockingIOError):  # It is in use, and so is sound.
                _lock(index, fcntl.F_WRLCK, fcntl.F_OFD_SETLK)
                try:
                    os.pwrite(index, bytes(os.fstat(index).st_size), 0)
                except OSError:
                    _lock(index, fcntl.F_UNLCK)  # It may be from before a power cut.
                    raise
            _lock(index, fcntl.F_RDLCK)
        yield


def _descriptor(path: Path) -> int:
    status = path.stat()
    if (identity := (status.st_dev, status.st_ino)) not in _never_closed:
        _never_closed[identity] = os.open(path, os.O_RDWR)
    return _never_closed[identity]


def _lock(index: int, kind: int, command: int = fcntl.F_OFD_SETLKW) -> None:
    """This kind of lock belongs to the descriptor, so it conflicts with this process's own too."""
    fcntl.fcntl(index, command, struct.pack("hhqqi0q", kind, os.SEEK_SET, IN_USE_BYTE, 1, 0))
