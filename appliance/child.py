"""One process that the launcher keeps running."""

import ctypes
import os
import signal
import subprocess
import time
from dataclasses import dataclass, field
from pathlib import Path

PR_SET_PDEATHSIG = 1
STEADY_AFTER_SECONDS = 5
LONGEST_WAIT_SECONDS = 5
STOP_WITHIN_SECONDS = 3


@dataclass
class Child:
    name: str
    command: list[str]
    environment: dict[str, str] = field(default_factory=dict)
    folder: Path | None = None
    process: subprocess.Popen[bytes] | None = None
    start_at: float = 0
    _wait: float = 0

    def start(self) -> None:
        prctl = ctypes.CDLL(None).prctl
        self.start_at = time.monotonic()
        self.process = subprocess.Popen(
            self.command,
            stdin=subprocess.PIPE,
            bufsize=0,
            cwd=self.folder,
            env=os.environ | self.environment,
            # No orphan may hold the microphone after the launcher is killed.
            preexec_fn=lambda: prctl(PR_SET_PDEATHSIG, signal.SIGKILL),
        )

    def exit_status(self) -> int | None:
        """Once it has exited, `start_at` is when to start it again: later if it keeps failing."""
        if self.process is None or (status := self.process.poll()) is None:
            return None
        assert self.process.stdin
        self.process.stdin.close()
        now, self.process = time.monotonic(), None
        steady = status == -signal.SIGKILL or now - self.start_at > STEADY_AFTER_SECONDS
        self._wait = 0 if steady else min(LONGEST_WAIT_SECONDS, self._wait * 2 + 0.25)
        self.start_at = now + self._wait
        return status

    def stop(self) -> None:
        if self.process is None:
            return
        self.process.terminate()
        try:
            self.process.wait(STOP_WITHIN_SECONDS)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()
