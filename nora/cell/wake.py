"""Waking readers after a commit, so that nobody polls. The datagram carries no data."""

import os
import socket
from collections.abc import Collection
from contextlib import suppress

from nora import policy
from nora.home import Home

SUFFIX = ".wake"


class Doorbell:
    """Becomes readable once another member has committed something that `member` may read."""

    def __init__(self, home: Home, member: str) -> None:
        self._path = home.run / f"{member}.{os.urandom(4).hex()}{SUFFIX}"
        self._socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK)
        self._socket.bind(home.socket(self._path.name))

    def fileno(self) -> int:
        return self._socket.fileno()

    def clear(self) -> None:
        with suppress(BlockingIOError):
            while True:
                self._socket.recv(1)

    def close(self) -> None:
        self._socket.close()
        self._path.unlink(missing_ok=True)


def ring(home: Home, writer: str, names: Collection[str]) -> None:
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK) as sender:
        for path in home.run.glob(f"*{SUFFIX}"):
            reader = path.name.partition(".")[0]
            if reader == writer or not any(policy.may_read(reader, name) for name in names):
                continue
            try:
                sender.sendto(b"!", home.socket(path.name))
            except (BlockingIOError, FileNotFoundError):
                pass  # A full queue wakes the reader just as well.
            except ConnectionRefusedError:
                path.unlink(missing_ok=True)
