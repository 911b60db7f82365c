"""A bash that stays open between commands, and marks where each one's output begins and ends."""

import asyncio
import os
import re
from collections.abc import Mapping, Sequence

from surfaces.shell.terminal import State, Terminal

BASH = ["bash", "--noprofile", "--norc", "--noediting", "+H", "+o", "history", "-i"]
CHARACTERS_A_LINE = 200  # Escaped, they stay under the 4,096 bytes that a terminal's line holds.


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
        super().__init__(program, {**environment, "PROMPT_COMMAND": hook, "PS1": "$ ", "PS2": ""})

    @property
    def state(self) -> State:
        if not self.exited and self._at_mark and self._foreground() == self._shell_group:
            return State.AT_PROMPT
        return super().state

    async def enter(self, command: str) -> None:
        """As one word for `eval`: several lines, or an open quote, still end in one prompt."""
        starts = range(0, len(command), CHARACTERS_A_LINE)
        word = "\\\n".join(_quoted(command[at : at + CHARACTERS_A_LINE]) for at in starts)
        self.shown += command.replace("\n", "\r\n").encode() + b"\r\n"
        self._at_mark, self._echoing = False, True
        await self.type(f"{self._print_mark} begin >/dev/tty; builtin eval -- {word}\n")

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
                self.has_prompted, self._shell_group = True, self._foreground()
            self._changed.set()


def _quoted(text: str) -> str:
    """With nothing in it that the terminal would take for a key."""
    return "$'" + "".join(f"\\x{byte:02x}" for byte in text.encode()) + "'"
