"""A shell on a pseudo-terminal, and what the live terminal says that it is doing."""

import asyncio
import ctypes
import fcntl
import os
import re
import select
import signal
import termios
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from enum import StrEnum

from nora.errors import CallFailed
from surfaces.shell import keeper
from surfaces.shell.ending import to_the_end, until_gone
from surfaces.shell.text import COLUMNS, ROWS, last_line

KEPT_BYTES = 32_000
BURST_BYTES, REST_SECONDS = 128_000, 0.02  # A flood must leave the event loop to the others.
GIVE_WAY_SECONDS = 2
QUIET_SECONDS = 0.5
TIOCGPTPEER, SYS_PIDFD_OPEN = 0x5441, 434
LOCAL_MODES = 3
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
    """Without the trap, bash would go on with the line if a program took Ctrl-C calmly."""
    return keeper.command(["bash", "-c", f"trap 'exit 130' INT; {line}"], leave_servers=True)


class Terminal:
    def __init__(self, program: Sequence[str], environment: Mapping[str, str]) -> None:
        """`program` comes from `keeper.command`."""
        from ptyprocess import PtyProcess

        self._loop = asyncio.get_running_loop()
        self._process = PtyProcess.spawn(
            list(program),
            cwd=environment["HOME"] if os.access(environment["HOME"], os.X_OK) else "/",
            env={**environment, **_TERMINAL},
            dimensions=(ROWS, COLUMNS),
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
        self._keeper: int = self._process.pid
        self._stopped: list[int] = []
        self._changed, self._reaped = asyncio.Event(), asyncio.Event()
        self._exit = _pidfd_open(self._keeper)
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

    async def pause(self) -> None:
        """Each process has halted before its children are told to.

        A shell that saw its job stop would take it for ended, and go on without it.
        """
        give_up, before = self._loop.time() + GIVE_WAY_SECONDS, None
        while not self.exited and before != (before := len(self._stopped)):
            for pid in self._at_work():
                if pid not in self._stopped:
                    self._stopped.append(pid)
                    keeper.signal_each([pid], signal.SIGSTOP)
                    while not _has_halted(pid) and self._loop.time() < give_up:
                        await asyncio.sleep(0.001)

    def resume(self) -> None:
        keeper.signal_each(reversed(self._stopped), signal.SIGCONT)
        self._stopped = []

    async def abort(self) -> None:
        """Ctrl-C, and then force. Returns when all that the command started has gone."""
        if self.aborting is None or self.aborting.done():
            self.aborting = asyncio.create_task(self._abort())
        await to_the_end(self.aborting)

    def end(self) -> None:
        """Have every process killed. `close` also waits for that."""
        self._order(keeper.END)

    async def close(self) -> None:
        self.end()
        try:
            await to_the_end(until_gone(self._reaped.wait()))
        finally:
            self._hang_up()

    async def _abort(self) -> None:
        self._order(keeper.INTERRUPT)
        await self._give_way()
        await self.close()

    def _order(self, number: int) -> None:
        if not self._reaped.is_set():
            os.kill(self._keeper, number)
            os.kill(self._keeper, signal.SIGCONT)

    def _at_work(self) -> Iterator[int]:
        """Parents first. The keeper is among them, since it may have yet to start the command."""
        yield self._keeper
        yield from keeper.descendants(self._keeper)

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

    def _foreground(self) -> int:
        return os.tcgetpgrp(self._fd)

    def _modes(self) -> int:
        return int(termios.tcgetattr(self._fd)[LOCAL_MODES])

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
        self._reaped.set()
        killed = self._process.signalstatus
        self.status = 128 + killed if killed else self._process.exitstatus
        if not self.exited:
            self._burst = 0
            while self._read() and self._burst < BURST_BYTES:
                pass
            self._hang_up()

    def _hang_up(self) -> None:
        if not self.exited:
            self._loop.remove_reader(self._fd)
            self._process.fileobj.close()  # Its own `close` blocks until the process has gone.
            self._process.closed = self.exited = True
            self._stopped = []
            self._changed.set()


def _pidfd_open(pid: int) -> int:
    """Portable builds of Python, such as conda's, lack `os.pidfd_open`."""
    if (descriptor := int(ctypes.CDLL(None, use_errno=True).syscall(SYS_PIDFD_OPEN, pid, 0))) < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return descriptor


def _has_halted(pid: int) -> bool:
    return keeper.status_of(pid)[:1] in ([], [b"T"], [b"t"], [b"Z"])
