"""A shell on a pseudo-terminal, and what the live terminal says that it is doing."""

import asyncio
import fcntl
import os
import re
import select
import signal
import termios
from collections.abc import Mapping, Sequence
from contextlib import suppress
from enum import StrEnum

from nora.errors import CallFailed
from surfaces.shell.text import COLUMNS, ROWS, last_line

KEPT_BYTES = 32_000
BURST_BYTES, REST_SECONDS = 128_000, 0.02  # A flood must leave the event loop to the others.
GIVE_WAY_SECONDS = 2
QUIET_SECONDS = 0.5
TIOCGPTPEER = 0x5441
_LOCAL_MODES = 3
_LIKE_A_PROMPT = re.compile(r"[?:>\])$#] ?$")
_TERMINAL = {"TERM": "linux", "PAGER": "cat", "GIT_PAGER": "cat", "SYSTEMD_PAGER": "cat"}


class State(StrEnum):
    RUNNING = "running"
    AT_PROMPT = "at prompt"
    AWAITING_INPUT = "awaiting input"
    EXITED = "exited"

    @property
    def ended(self) -> bool:
        return self in (State.AT_PROMPT, State.EXITED)


def one_command(line: str) -> list[str]:
    """As a job of its own, so that a server which it starts with & outlives the terminal."""
    return ["bash", "-mc", 'trap : INT; bash -c "$0"; exit', line]


class Terminal:
    def __init__(self, program: Sequence[str], environment: Mapping[str, str]) -> None:
        from ptyprocess import PtyProcess

        self._loop = asyncio.get_running_loop()
        self._process = PtyProcess.spawn(
            list(program),
            cwd=environment["HOME"] if os.access(environment["HOME"], os.X_OK) else "/",
            env={**environment, **_TERMINAL},
            dimensions=(ROWS, COLUMNS),
            preexec_fn=_restore_signals,
        )
        self._fd: int = self._process.fd
        os.set_blocking(self._fd, False)
        os.set_inheritable(self._fd, False)
        self.status: int | None = None  # Of the latest command to end.
        self.exited = False
        self.aborting: asyncio.Task[None] | None = None
        self.shown = b""  # The latest bytes, from which the screen is drawn.
        self.output = b""  # Those since something was last typed.
        self.clipped = False
        self._burst, self._active_at = 0, self._loop.time()
        self._shell_group: int = self._process.pid
        self._stopped: list[int] = []
        self._changed = asyncio.Event()
        self._exit = os.pidfd_open(self._process.pid)
        self._loop.add_reader(self._exit, self._reap)
        self._listen()

    @property
    def state(self) -> State:
        if self.exited:
            return State.EXITED
        return State.AWAITING_INPUT if self._awaits_input() else State.RUNNING

    @property
    def hides_input(self) -> bool:
        """As at a password prompt."""
        return not self.exited and self._modes() & (termios.ECHO | termios.ICANON) == termios.ICANON

    async def settle(self) -> State:
        """Wait until it is no longer running."""
        seconds = 0.02
        # Nothing announces that a program has begun to read, so look, ever less often.
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(seconds):
                    await self._changed.wait()
            self._changed.clear()
            if (state := self.state) != State.RUNNING:
                return state
            seconds = min(1, seconds * 1.5)

    async def type(self, text: str) -> None:
        self.output, self.clipped, self._active_at = b"", False, self._loop.time()
        rest = text.encode()
        while rest and not self.exited:
            try:
                rest = rest[os.write(self._fd, rest) :]
            except BlockingIOError:
                if self._loop.time() - self._active_at > GIVE_WAY_SECONDS:
                    raise CallFailed("The terminal takes no more input") from None
                await asyncio.sleep(0.01)

    def hold(self, paused: bool) -> None:
        """Stop the processes where they are, or let them go on."""
        if paused and not self._stopped and not self.exited:
            self._stopped = self._groups()
            _signal(self._stopped, signal.SIGSTOP)
        elif not paused:
            _signal(self._stopped[::-1], signal.SIGCONT)
            self._stopped = []

    async def abort(self) -> None:
        """Ctrl-C, and then force. It goes on even if the caller is cancelled."""
        if self.aborting is None:
            self.aborting = asyncio.create_task(self._abort())
        await asyncio.shield(self.aborting)

    def close(self) -> None:
        """As closing a terminal's window does, but the running command cannot refuse."""
        if not self.exited:
            if self.state != State.AT_PROMPT:
                _signal(self._groups(), signal.SIGKILL)
            self._hang_up()

    async def _abort(self) -> None:
        self.hold(False)
        if not self.state.ended:
            groups = self._groups()
            _signal(groups, signal.SIGINT)
            await self._give_way()
            _signal(groups[1:], signal.SIGKILL)  # Also what it had begun in the background.
            if not await self._give_way():
                self.close()
        self.aborting = None

    async def _give_way(self) -> bool:
        with suppress(TimeoutError):
            async with asyncio.timeout(GIVE_WAY_SECONDS):
                while not self.state.ended:
                    await self.settle()
        return self.state.ended

    def _take(self, data: bytes) -> None:
        self.clipped |= len(self.output) + len(data) > KEPT_BYTES
        self.shown = (self.shown + data)[-KEPT_BYTES:]
        self.output = (self.output + data)[-KEPT_BYTES:]

    def _groups(self) -> list[int]:
        """The shell's first, or it would see its job stop or end, and go on to the next."""
        return list(dict.fromkeys([self._shell_group, self._foreground()]))

    def _foreground(self) -> int:
        return os.tcgetpgrp(self._fd)

    def _modes(self) -> int:
        return int(termios.tcgetattr(self._fd)[_LOCAL_MODES])

    def _awaits_input(self) -> bool:
        quiet = self._loop.time() - self._active_at
        if self._stopped or quiet < REST_SECONDS:
            return False
        if self._is_being_read():
            return not self._read()  # Its question may still be on the way.
        # Line editors wait in select(), which leaves no trace, but they turn line mode off.
        raw = not self._modes() & termios.ICANON
        return raw and quiet > QUIET_SECONDS and bool(_LIKE_A_PROMPT.search(last_line(self.output)))

    def _is_being_read(self) -> bool:
        """Linux lets one process at a time read a terminal, so an empty read shows another."""
        flags = os.O_RDONLY | os.O_NOCTTY | os.O_NONBLOCK | os.O_CLOEXEC
        try:
            with os.fdopen(fcntl.ioctl(self._fd, TIOCGPTPEER, flags), "rb", 0) as far_end:
                unread = select.poll()
                unread.register(far_end, select.POLLIN)
                if not unread.poll(0):  # Or else the reader has its input, and has yet to wake.
                    os.read(far_end.fileno(), 0)
        except OSError as error:
            return isinstance(error, BlockingIOError)
        return False

    def _listen(self) -> None:
        if not self.exited:
            self._burst = 0
            self._loop.add_reader(self._fd, self._read)

    def _read(self) -> bool:
        try:
            data = os.read(self._fd, KEPT_BYTES)
        except BlockingIOError:
            return False
        except OSError:  # Nothing has the far end open, though something may open it again.
            self._rest(QUIET_SECONDS)
            return False
        self._active_at = self._loop.time()
        self._take(data)
        self._burst += len(data)
        if self._burst > BURST_BYTES:
            self._rest(REST_SECONDS)
        return bool(data)

    def _rest(self, seconds: float) -> None:
        if self._loop.remove_reader(self._fd):
            self._loop.call_later(seconds, self._listen)

    def _reap(self) -> None:
        self._loop.remove_reader(self._exit)
        os.close(self._exit)
        self._process.wait()
        killed = self._process.signalstatus
        self.status = 128 + killed if killed else self._process.exitstatus
        if not self.exited:
            self._burst = 0
            while self._read() and self._burst < BURST_BYTES:
                pass
            self._hang_up()

    def _hang_up(self) -> None:
        self._loop.remove_reader(self._fd)
        self._process.fileobj.close()  # Its own `close` would block until the process has gone.
        self._process.closed = self.exited = True
        self._changed.set()


def _signal(groups: Sequence[int], number: int) -> None:
    for group in filter(None, groups):  # 0 is a terminal with no foreground, and would mean us.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(group, number)


def _restore_signals() -> None:
    """Nora ignores these, and a program would inherit that."""
    for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP, signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
