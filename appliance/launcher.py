"""`nora run`: the broker, the surfaces, the Supervisor and the Voice, in one process group."""

import fcntl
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

from appliance import broker
from appliance.child import Child
from nora.bus.link import SOCKET
from nora.errors import NoraError
from nora.home import Home
from nora.settings import Settings
from surfaces import installed

BROKER_WITHIN_SECONDS = 10
HANDOVER_SECONDS = 1  # For a Nora that has just been killed to let go of its lock.
CRASHES_BEFORE_READY = 3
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
        self._children: dict[str, Child] = {}
        self._ready: set[str] = set()
        self._ready_at: float | None = None
        self._early_crashes = 0
        self._notices = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self._notices.setsockopt(socket.SOL_SOCKET, socket.SO_PASSCRED, 1)
        self._notices.bind("")  # The kernel picks a name.

    def run(self) -> int:
        Settings.load(self._home)
        self._home.create()
        signals, wakeup = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        signal.set_wakeup_fd(wakeup)
        for number in (signal.SIGCHLD, signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            signal.signal(number, lambda *_: None)
        with (self._home.run / "launcher.lock").open("a") as lock:
            self._take(lock.fileno())
            try:
                self._start_all()
                return self._watch(signals)
            finally:
                for child in reversed(self._children.values()):
                    child.stop()

    def _take(self, lock: int) -> None:
        give_up = time.monotonic() + HANDOVER_SECONDS
        while time.monotonic() < give_up:
            with suppress(BlockingIOError):
                return fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            time.sleep(0.02)
        raise NoraError(f"Nora is already running in {self._home.root}")

    def _start_all(self) -> None:
        bus = Child("broker", broker.prepare(self._home, installed()), folder=self._home.run)
        self._children["broker"] = bus
        bus.start()
        while not (self._home.run / SOCKET).exists():
            if (
                bus.exit_status() is not None
                or time.monotonic() > bus.start_at + BROKER_WITHIN_SECONDS
            ):
                raise NoraError("Mosquitto did not start")
            time.sleep(0.002)
        self._ready.add("broker")
        environment = {
            "NORA_HOME": str(self._home.root),
            "NOTIFY_SOCKET": "@" + self._notices.getsockname()[1:].decode(),
        }
        packages = {"surfaces": [], "supervisor": [], "device": self._sound.flags()}
        for package, flags in packages.items():
            # -P: a folder called `device` where the owner stands must not be imported.
            command = [sys.executable, "-P", "-m", package, *flags]
            self._children[package] = Child(package, command, environment)

    def _watch(self, signals: int) -> int:
        while True:
            now = time.monotonic()
            for child in self._children.values():
                if child.process is None and child.start_at <= now:
                    child.start()
            waits = [c.start_at - now for c in self._children.values() if c.process is None]
            sources = [signals, self._notices.fileno()]
            readable = select.select(sources, [], [], min(waits, default=None))[0]
            if signals in readable and set(os.read(signals, 256)) - {signal.SIGCHLD}:
                return 0
            if self._notices.fileno() in readable:
                self._take_notice()
            for child in self._children.values():
                status = child.exit_status()
                if status is not None and (final := self._final_status(child, status)) is not None:
                    return final

    def _final_status(self, child: Child, status: int) -> int | None:
        """None if the child is to be started again."""
        if child.name == "device" and self._sound.mic and status == 0:
            return 0
        if self._ready_at is None:
            self._ready.discard(child.name)
            self._early_crashes += status > 0
            if status == os.EX_CONFIG or self._early_crashes >= CRASHES_BEFORE_READY:
                return 1
            self._ready.add("broker")
        print(f"nora: {child.name} ended with status {status}; restarting it", file=sys.stderr)
        return None

    def _take_notice(self) -> None:
        notice, ancillary, *_ = self._notices.recvmsg(256, socket.CMSG_SPACE(_CREDENTIALS.size))
        sender = _CREDENTIALS.unpack(ancillary[0][2])[0]
        ours = [c.name for c in self._children.values() if c.process and c.process.pid == sender]
        if notice != b"READY=1" or not ours:
            return
        self._ready.update(ours)
        if self._ready_at is None and self._ready == set(self._children):
            self._ready_at, ours = time.monotonic(), ["device"]
            print("Nora is ready", flush=True)
        voice = self._children["device"].process
        if self._ready_at and ours == ["device"] and voice and voice.stdin:
            with suppress(BrokenPipeError):  # The clock of --mic and --speaker starts here.
                voice.stdin.write(f"{self._ready_at}\n".encode())
