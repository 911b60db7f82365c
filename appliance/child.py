"""One process that the launcher keeps running."""

import ctypes
import math
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

PR_SET_PDEATHSIG = 1
STEADY_AFTER_SECONDS = 5
LONGEST_WAIT_SECONDS = 5
STOP_WITHIN_SECONDS = 3
WATCHDOG_SECONDS = 30


def dying_with_us(number: signal.Signals) -> Callable[[], object]:
    """A `preexec_fn` that has the kernel send a signal when this process ends, however it does."""
    return partial(ctypes.CDLL(None).prctl, PR_SET_PDEATHSIG, number)


@contextmanager
def nora_in(home: Path, flags: list[str]) -> Iterator[subprocess.Popen[bytes]]:
    """A scratch `nora run`. Its first line of output says that it is ready."""
    with subprocess.Popen(
        [sys.executable, "-P", "-m", "appliance", "run", *flags],
        env=os.environ | {"NORA_HOME": str(home)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        preexec_fn=dying_with_us(signal.SIGTERM),
    ) as nora:
        try:
            yield nora
        finally:
            nora.terminate()
            nora.wait()  # After Ctrl-C, Popen does not, and `home` is about to be deleted.


class Child:
    def __init__(self, name: str, command: list[str], environment: dict[str, str]) -> None:
        self.name, self._command, self._environment = name, command, environment
        self.process: subprocess.Popen[bytes] | None = None
        self.start_at, self.hung_at = 0.0, math.inf
        self._wait = 0.0

    def start(self, **environment: str) -> None:
        self.start_at = time.monotonic()
        self.process = subprocess.Popen(
            self._command,
            stdin=subprocess.PIPE,
            bufsize=0,
            env=os.environ | self._environment | environment,
            # No orphan may hold the microphone after the launcher is killed.
            preexec_fn=dying_with_us(signal.SIGKILL),
        )

    def feed(self) -> None:
        self.hung_at = time.monotonic() + WATCHDOG_SECONDS

    def tell(self, line: str) -> None:
        if self.process and self.process.stdin:
            with suppress(BrokenPipeError):
                self.process.stdin.write(line.encode())

    def has_exited(self) -> bool:
        return self.process is not None and self.process.poll() is not None

    def reap(self) -> int:
        """Its exit status. `start_at` is then when to start it again: later if it keeps failing."""
        assert self.process and self.process.stdin
        self.process.stdin.close()
        status, now = self.process.wait(), time.monotonic()
        meant = status in (-signal.SIGKILL, -signal.SIGTERM, os.EX_TEMPFAIL)
        steady = meant or now - self.start_at > STEADY_AFTER_SECONDS
        self._wait = 0 if steady else min(LONGEST_WAIT_SECONDS, self._wait * 2 + 0.25)
        self.process, self.start_at, self.hung_at = None, now + self._wait, math.inf
        return status

    def kill(self) -> None:
        self.hung_at = math.inf
        if self.process:
            self.process.kill()

    def stop(self) -> None:
        if self.process is None:
            return
        self.process.terminate()
        try:
            self.process.wait(STOP_WITHIN_SECONDS)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()
