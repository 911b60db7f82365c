"""systemd's readiness and watchdog messages, which the launcher understands too."""

import math
import os
import socket
import sys
import time
from contextlib import suppress

LAUNCHED = "NORA_LAUNCHED"  # Set by `nora run`: to ATTENDED until Nora is first ready.
ATTENDED = "attended"
MAX_NOTICE_CHARACTERS = 4_000

_pulses: dict[str, "Pulse"] = {}


def notify(message: str) -> None:
    if address := os.environ.get("NOTIFY_SOCKET"):
        target = "\0" + address[1:] if address[0] == "@" else address
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as notifier, suppress(OSError):
            notifier.sendto(message.encode(errors="replace"), target)


def report(fault: str) -> None:
    """Say why this process is ending. The launcher prints it once, however many meet it."""
    notify(f"STATUS={fault[:MAX_NOTICE_CHARACTERS]}")
    if LAUNCHED not in os.environ:
        print(f"nora: {fault}", file=sys.stderr)


class Pulse:
    """Work outside the event loop that must keep moving, or the process is restarted.

    It is watched from its first beat. Any thread may call its methods.
    """

    def __init__(self, name: str, within_seconds: float = 10) -> None:
        self._within, self.due = within_seconds, math.inf
        _pulses[name] = self

    def beat(self) -> None:
        self.due = time.monotonic() + self._within

    def rest(self) -> None:
        """No beat is expected for now, as when the microphone is unplugged."""
        self.due = math.inf


def stalled() -> list[str]:
    return [name for name, pulse in list(_pulses.items()) if pulse.due < time.monotonic()]


def interval() -> float | None:
    """Seconds between watchdog messages, if anyone wants them."""
    return int(os.environ.get("WATCHDOG_USEC") or 0) / 3e6 or None
