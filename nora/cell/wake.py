"""Waking other processes, so that nobody polls. The datagrams carry no data."""

import os
import socket
from collections.abc import Callable, Collection
from contextlib import suppress

from nora import policy
from nora.home import Home

WAKE, RESTART = ".wake", ".restart"


class Doorbell:
    """Calls back on the running event loop when it is rung."""

    def __init__(self, home: Home, name: str, kind: str, callback: Callable[[], None]) -> None:
        import asyncio  # Short commands read the cell too, and this import costs them 30 ms.

        self._path = home.run / f"{name}.{os.urandom(4).hex()}{kind}"
        self._socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK)
        self._socket.bind(home.socket(self._path.name))
        self._loop = asyncio.get_running_loop()
        self._loop.add_reader(self._socket, self._answer, callback)

    def close(self) -> None:
        self._loop.remove_reader(self._socket)
        self._socket.close()
        self._path.unlink(missing_ok=True)

    def _answer(self, callback: Callable[[], None]) -> None:
        with suppress(BlockingIOError):
            while True:
                self._socket.recv(1)
        callback()


def ring(home: Home, writer: str, names: Collection[str]) -> None:
    """Wake the other members that wait for any of `names`."""
    _ring(home, WAKE, lambda who: who != writer and any(policy.is_woken_by(who, n) for n in names))


def restart(home: Home, process: str | None = None) -> None:
    """Have one process, or all, start again from what is on disk."""
    _ring(home, RESTART, lambda who: process in (who, None))


def listening(home: Home) -> set[str]:
    """The processes that are running. Nothing is sent to them."""
    alive = set()
    for path in home.run.glob(f"*{RESTART}"):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as probe, suppress(OSError):
            probe.connect(home.socket(path.name))
            alive.add(path.name.partition(".")[0])
    return alive


def _ring(home: Home, kind: str, wanted: Callable[[str], bool]) -> None:
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK) as sender:
        for name in os.listdir(home.run):  # noqa: PTH208 (this follows every commit)
            if not name.endswith(kind) or not wanted(name.partition(".")[0]):
                continue
            try:
                sender.sendto(b"!", home.socket(name))
            except (BlockingIOError, FileNotFoundError):
                pass  # A full queue wakes the reader just as well.
            except ConnectionRefusedError:
                (home.run / name).unlink(missing_ok=True)
