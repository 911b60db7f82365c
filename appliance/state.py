"""What the commands can learn of a Nora, running or not."""

import fcntl

from nora.bus.endpoint import Endpoint
from nora.cell import Cell, wake
from nora.home import Home
from nora.policy import OWNER


def owners_cell() -> Cell:
    return Cell.open(Home(), OWNER)


def broker_pid(home: Home) -> int | None:
    """Under the launcher and under systemd alike, Nora runs while its broker holds this lock."""
    try:
        with (home.run / "broker.lock").open() as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return int(lock.read())
    except (FileNotFoundError, NotADirectoryError, ValueError):
        pass
    return None


def running_processes(home: Home) -> dict[str, bool]:
    alive = wake.listening(home)
    if Endpoint.find(home).machine:
        return {"surfaces": "surfaces" in alive}
    parts = {"voice": "device", "supervisor": "supervisor", "surfaces": "surfaces"}
    return {"broker": bool(broker_pid(home))} | {part: parts[part] in alive for part in parts}
