"""A bash that stays open between commands, and marks where each one's output begins and ends."""

import asyncio
import os
import re
import signal
import termios
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress

from surfaces.shell import keeper
from surfaces.shell.terminal import GIVE_WAY_SECONDS, LOCAL_MODES, State, Terminal

BASH = ["bash", "--noprofile", "--norc", "--noediting", "+H", "+o", "history", "-i"]
CHARACTERS_A_LINE = 200  # Escaped, they stay under the 4,096 bytes that a terminal's line holds.
ECHOED_BYTES = 4000  # The echo of more may lag, and would then pass for the command's output.


class Session(Terminal):
    def __init__(self, program: Sequence[str], environment: Mapping[str, str]) -> None:
        token = os.urandom(8).hex()  # So that no file that is printed can pass for a prompt.
        self._print_mark = rf"builtin printf '\e]{token};%s\a'"
        self._marks = re.compile(rb"\x1b\]%b;(\w+)\x07" % token.encode())
        self._opening = b"\x1b]%b;" % token.encode()
        self._partial = b""
        self.has_prompted = self._at_mark = self._echoing = False
        self.turn = asyncio.Lock()  # Commands queue for the prompt.
        hook = f"{self._print_mark} $? >/dev/tty; declare -r +x PROMPT_COMMAND"
        self._shell = 0  # Also its process group. Known from the first prompt, as is the next.
        self._frame: set[int] = set()  # The shell, and the sandbox around it.
        self._earlier: set[int] = set()  # What earlier commands have left in the background.
        prompts = {"PROMPT_COMMAND": hook, "PS1": "$ ", "PS2": ""}
        super().__init__(keeper.command(program), {**environment, **prompts})

    @property
    def state(self) -> State:
        if not self.exited and self._at_mark and self._foreground() == self._shell:
            return State.AT_PROMPT
        return super().state

    async def enter(self, command: str) -> None:
        """As one word for `eval`: several lines, or an open quote, still end in one prompt."""
        starts = range(0, len(command), CHARACTERS_A_LINE)
        word = "\\\n".join(_quoted(command[at : at + CHARACTERS_A_LINE]) for at in starts)
        self.shown += command.replace("\n", "\r\n").encode() + b"\r\n"
        self._at_mark, self._echoing = False, True
        self._earlier = set(keeper.descendants(self._keeper)) - self._frame
        line = f"{self._print_mark} begin >/dev/tty; builtin eval -- {word}\n"
        modes = termios.tcgetattr(self._fd)
        if len(line) > ECHOED_BYTES and modes[LOCAL_MODES] & termios.ECHO:
            modes[LOCAL_MODES] &= ~termios.ECHO
            termios.tcsetattr(self._fd, termios.TCSANOW, modes)
            line = f"command -p stty echo </dev/tty; {line}"
        try:
            await self.type(line)
        except BaseException:
            await self.close()  # Half a line has been typed.
            raise

    async def _abort(self) -> None:
        """The shell and its earlier jobs live on, unless it does not come back to its prompt."""
        self.resume()
        if self.state.ended and not self.exited:
            return
        # Until it has read the line, bash would shrug off a Ctrl-C, and then run it.
        await self._until(lambda: self.has_prompted and not self._echoing)
        if self.has_prompted and not self.exited:
            # The shell first, or it would see its job end, and go on to the next.
            keeper.signal_each([self._shell, *self._of_the_command()], signal.SIGINT)
            keeper.signal_each(self._of_the_command(), signal.SIGCONT)
            await self._give_way()
            await self._until(self._kill_the_rest)
        if self.state != State.AT_PROMPT or self._of_the_command():
            await self.close()

    def _kill_the_rest(self) -> bool:
        """Whether there was nothing left to kill, and the prompt is back."""
        keeper.signal_each(rest := self._of_the_command(), signal.SIGKILL)
        return not rest and self.state.ended

    async def _until(self, done: Callable[[], bool]) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(GIVE_WAY_SECONDS):
                while not (self.exited or done()):
                    await asyncio.sleep(0.005)

    def _at_work(self) -> Iterator[int]:
        found = keeper.descendants(self._keeper, self._earlier)
        return (pid for pid in found if pid == self._shell or pid not in self._frame)

    def _of_the_command(self) -> list[int]:
        return [] if self.exited else [pid for pid in self._at_work() if pid != self._shell]

    def _awaits_input(self) -> bool:
        return not self._echoing and super()._awaits_input()

    def _take(self, data: bytes) -> None:
        text, *marked = self._marks.split(self._partial + data)
        for mark, following in zip(marked[::2], marked[1::2], strict=True):
            self._show(text)
            self._note(mark)
            text = following
        start = text.rfind(b"\x1b", -len(self._opening) - len("begin"))
        cut = start >= 0 and self._opening.startswith(text[start:][: len(self._opening)])
        text, self._partial = (text[:start], text[start:]) if cut else (text, b"")
        self._show(text)

    def _show(self, text: bytes) -> None:
        if self._echoing:
            return
        output, clipped = self.output, self.clipped
        super()._take(text)
        if self._at_mark:  # The prompt, and what background jobs print, are only for the screen.
            self.output, self.clipped = output, clipped

    def _note(self, mark: bytes) -> None:
        if not mark.isdigit():
            self._echoing = False
        elif not self._echoing:  # A late Ctrl-C draws a second prompt, which ends nothing.
            self._at_mark, self.status = True, int(mark)
            if not self.has_prompted:  # In the sandbox, bash is not the process that was started.
                self.has_prompted, self._shell = True, self._foreground()
                self._frame = set(keeper.descendants(self._keeper))
            self._changed.set()


def _quoted(text: str) -> str:
    """With nothing in it that the terminal would take for a key."""
    return "$'" + "".join(f"\\x{byte:02x}" for byte in text.encode()) + "'"
