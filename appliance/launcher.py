"""`nora run`: the broker, the surfaces, the Supervisor and the Voice, in one process group.

It does for them what systemd does on an installed Nora, and imports little, as it stays in memory.
"""

import fcntl
import math
import os
import select
import signal
import socket
import struct
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from appliance.child import WATCHDOG_SECONDS, Child
from appliance.privacy import shut_others_out
from nora import watchdog
from nora.bus.endpoint import Endpoint
from nora.errors import NoraError
from nora.home import Home

BROKER, VOICE = "appliance.broker", "device"
HANDOVER_SECONDS = 1  # For a Nora that has just been killed to let go of its lock.
CRASHES_BEFORE_READY = 3
REPEAT_AFTER_SECONDS = 3600
_CREDENTIALS = struct.Struct("iII")


class Sound(NamedTuple):
    off: bool = False
    mic: Path | None = None
    speaker: Path | None = None

    def flags(self) -> list[str]:
        files = {"--mic": self.mic, "--speaker": self.speaker}
        chosen = [f"{flag}={path.absolute()}" for flag, path in files.items() if path]
        return ["--no-audio"] if self.off else chosen


class Launcher:
    def __init__(self, home: Home, sound: Sound) -> None:
        self._home, self._sound = home, sound
        self._ready: set[str] = set()
        self._ready_at: float | None = None
        self._early_crashes = 0
        self._told: dict[str, float] = {}
        self._notices = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK)
        self._notices.setsockopt(socket.SOL_SOCKET, socket.SO_PASSCRED, 1)
        self._notices.bind("")  # The kernel picks a name.
        modules = {BROKER: [], "surfaces": [], "supervisor": [], VOICE: sound.flags()}
        if Endpoint.find(home).machine:
            modules = {"surfaces": []}
        self._children = {name: self._child(name, flags) for name, flags in modules.items()}

    def run(self) -> int:
        self._home.create()
        shut_others_out(self._home)
        signals, wakeup = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        signal.set_wakeup_fd(wakeup)
        for number in (signal.SIGCHLD, signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup
                signal.signal(number, lambda *_: None)
        with (self._home.run / "launcher.lock").open("a") as lock:
            self._take(lock.fileno())
            with (self._home.run / "broker.lock").open("a") as of_a_service:
                self._take(of_a_service.fileno())
            try:
                return self._watch(signals)
            finally:
                for child in reversed(self._children.values()):
                    child.stop()

    def _child(self, module: str, flags: list[str]) -> Child:
        environment = {
            "NORA_HOME": str(self._home.root),
            "NOTIFY_SOCKET": "@" + self._notices.getsockname()[1:].decode(),
            "WATCHDOG_USEC": str(int(WATCHDOG_SECONDS * 1e6)),
        }
        # -P: a folder called `device` where the owner stands must not be imported.
        return Child(module, [sys.executable, "-P", "-m", module, *flags], environment)

    def _take(self, lock: int) -> None:
        give_up = time.monotonic() + HANDOVER_SECONDS
        while time.monotonic() < give_up:
            with suppress(BlockingIOError):
                return fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            time.sleep(0.02)
        raise NoraError(f"Nora is already running in {self._home.root}")

    def _watch(self, signals: int) -> int:
        while True:
            due = min(self._tend(child) for child in self._children.values())
            seconds = None if due == math.inf else max(0, due - time.monotonic())
            readable = select.select([signals, self._notices.fileno()], [], [], seconds)[0]
            if signals in readable and set(os.read(signals, 256)) - {signal.SIGCHLD}:
                return 0
            for child in self._children.values():
                exiting = child.process is not None and child.has_exited()
                self._take_notices()  # Its last words first.
                if exiting and (final := self._final_status(child, child.reap())) is not None:
                    return final

    def _tend(self, child: Child) -> float:
        """Start it or kill it, if that is due. Returns when to look again."""
        now = time.monotonic()
        if child.process is None:
            prepared = BROKER in self._ready or BROKER not in self._children
            if child.name != BROKER and not prepared:
                return math.inf
            if child.start_at > now:
                return child.start_at
            child.start(**{watchdog.LAUNCHED: "" if self._ready_at else watchdog.ATTENDED})
        elif child.hung_at <= now:
            self._tell(f"{child.name} has hung")
            child.kill()
        return child.hung_at

    def _final_status(self, child: Child, status: int) -> int | None:
        """None if the child is to be started again."""
        if child.name == VOICE and self._sound.mic and status == 0:
            return 0
        if self._ready_at is None and status != os.EX_TEMPFAIL:
            self._early_crashes += status > 0
            if status == os.EX_CONFIG:
                return 1
            if self._early_crashes >= CRASHES_BEFORE_READY and status != os.EX_IOERR:
                self._tell(f"{child.name} keeps failing as it starts. Run: nora doctor")
                return 1
        if self._ready_at is None and child.name != BROKER:
            self._ready.discard(child.name)
        if status not in (0, os.EX_TEMPFAIL, -signal.SIGTERM):
            self._tell(f"{child.name} ended with status {status}; restarting it")
        return None

    def _take_notices(self) -> None:
        with suppress(BlockingIOError):
            while True:
                room = socket.CMSG_SPACE(_CREDENTIALS.size)
                notice, ancillary, *_ = self._notices.recvmsg(65_536, room)
                sender = _CREDENTIALS.unpack(ancillary[0][2])[0]
                for child in self._children.values():
                    if child.process and child.process.pid == sender:
                        self._heed(child, notice.decode(errors="replace"))

    def _heed(self, child: Child, notice: str) -> None:
        if notice.startswith("STATUS="):
            self._tell(notice.removeprefix("STATUS="))
        elif notice == "WATCHDOG=1" and child.hung_at != math.inf:
            child.feed()
        elif notice == "READY=1":
            if child.name != BROKER:
                child.feed()
            self._ready.add(child.name)
            first = self._ready_at is None and self._ready == set(self._children)
            if first:
                self._ready_at = time.monotonic()
                print("Nora is ready", flush=True)
            if self._ready_at and VOICE in self._children and (first or child.name == VOICE):
                # The clock of --mic and --speaker starts here.
                self._children[VOICE].tell(f"{self._ready_at}\n")

    def _tell(self, news: str) -> None:
        now = time.monotonic()
        self._told = {n: at for n, at in self._told.items() if now - at < REPEAT_AFTER_SECONDS}
        if news not in self._told:
            self._told[news] = now
            with suppress(OSError):  # The log may be on a full disk.
                print(f"nora: {news}", file=sys.stderr)
