"""The shell surface. It is the same under any name, so a paired machine runs it too."""

import asyncio
import logging
import os
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import Field

from nora.bus.invocation import Invocation
from nora.cell import Cell
from nora.errors import CallFailed
from nora.settings import Settings
from nora.settings.shell import ShellSettings
from nora.surface import Surface, changes, guarded, reads
from surfaces.shell import sandbox, text, usage
from surfaces.shell.attending import Outcome, attend, outcome
from surfaces.shell.folders import Folders, printable
from surfaces.shell.session import BASH, Session
from surfaces.shell.sessions import Sessions
from surfaces.shell.terminal import State, Terminal, one_command

MOST_CHOICES = 5
FREE_FORM = ("run", "send", "screen", "interrupt", "close", "sessions")
FILES = ("list_files", "find_files", "read_file")
_INHERITED = ("PATH", "USER", "LOGNAME", "LANG", "LC_ALL", "TZ", "SSH_AUTH_SOCK")
_FOR_USER_SERVICES = ("XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS")

SessionName = Annotated[str, Field(max_length=40, pattern=r"^[A-Za-z0-9_ -]+$")]
FileName = Annotated[str, Field(max_length=1024, pattern=r"^[^\x00]*$")]
Found = TypeVar("Found")
log = logging.getLogger(__name__)


class ShellSurface(Surface):
    name = "shell"

    def __init__(self, settings: Settings, cell: Cell) -> None:
        super().__init__(settings, cell)
        self._options = options = settings.of(ShellSettings)
        self._secret = sandbox.secret_folders(self.home)
        self._folders = Folders(options.folders, self._secret)
        self._sessions = Sessions(self._new_session)
        self._running: dict[str, Terminal] = {}
        if options.sandbox:
            run, send = self.effectors["run"].spec, self.effectors["send"].spec
            run.kind = send.kind = "changes"
            run.description += (
                " It runs in a sandbox with no network, where only /tmp can be written."
            )
        trusted = [
            phrase
            for phrase, command in options.commands.items()
            if not (options.confirm if command.confirm is None else command.confirm)
        ]
        self._phrases = {"command": list(options.commands), "trusted_command": trusted}
        for name, phrases in self._phrases.items():
            self.effectors[name].spec.parameters["properties"]["name"]["enum"] = phrases
        off = [name for name, phrases in self._phrases.items() if not phrases]
        for name in (*off, *FREE_FORM * (not options.enabled), *FILES * (not options.folders)):
            del self.effectors[name]

    async def start(self) -> None:
        if (
            self._options.enabled
            and self._options.sandbox
            and (refusal := await self._try_sandbox())
        ):
            log.warning("%s", refusal)
        paired = {} if self.name == ShellSurface.name else {self.name.replace("_", " "): self.name}
        self.offer_names(
            machine=paired, command={phrase: phrase for phrase in self._options.commands}
        )

    async def stop(self) -> None:
        terminals = (*self._sessions.live.values(), *self._running.values())
        await asyncio.gather(*(each.close() for each in terminals), return_exceptions=True)

    @reads()
    async def usage(self) -> dict[str, Any]:
        """Measure this machine's disk space and memory (in bytes), load, temperature and uptime."""
        return await asyncio.to_thread(usage.measure)

    @guarded(timeout=None)
    async def command(self, call: Invocation, name: str) -> Outcome:
        """Run a command that the owner named. It has succeeded only if its status is 0."""
        return await self._run_named(call, name, self._phrases["command"])

    @changes(timeout=None)
    async def trusted_command(self, call: Invocation, name: str) -> Outcome:
        """Run a named command that needs no confirming. It has succeeded only if status is 0."""
        return await self._run_named(call, name, self._phrases["trusted_command"])

    @guarded(timeout=None)
    async def run(
        self,
        call: Invocation,
        command: Annotated[str, Field(min_length=1, max_length=16_000, pattern=r"^[^\x00]*$")],
        session: SessionName = "main",
        unattended: bool = False,
    ) -> Outcome:
        """Run a bash command. Returns, however long it takes, when it has ended or awaits input
        (then use send or interrupt). A session keeps its directory and variables. If `unattended`,
        a yes-or-no question goes to the caller, and any other stops the command.
        """
        while True:
            shell = self._sessions.opened(session)
            async with shell.turn:
                while call.paused:  # While it queued.
                    await call.steered()
                state = await shell.settle() if shell.state == State.RUNNING else shell.state
                if state == State.AT_PROMPT:
                    await shell.enter(command)
                    return await self._attend(shell, call, _label(command), unattended)
            if state == State.AWAITING_INPUT:
                raise CallFailed(f"Session {session} awaits input: send it some, or interrupt it")
            if not shell.has_prompted:
                if self._options.sandbox and (refusal := await self._try_sandbox()):
                    raise CallFailed(refusal, "refused")
                raise CallFailed(f"The shell did not start: {text.last_line(shell.shown)}")

    @guarded(timeout=None)
    async def send(
        self,
        call: Invocation,
        text: Annotated[str, Field(max_length=1000, pattern=r"^[^\r\n]*$")],
        session: SessionName = "main",
        enter: bool = True,
    ) -> Outcome:
        """Type a line into the running command. Returns when it has ended or awaits more."""
        shell = self._sessions.existing(session)
        if shell.state == State.AT_PROMPT:
            raise CallFailed(f"Nothing is running in session {session}: use run", "invalid")
        if shell.hides_input:
            raise CallFailed("It wants a password, which I never take", "refused")
        await shell.type(text + "\r" * enter)
        return await self._attend(shell, call, "the command")

    @reads()
    async def screen(self, session: SessionName = "main") -> dict[str, Any]:
        """Read a session's screen, and whether it is at its prompt, running or awaiting input."""
        shell = self._sessions.existing(session)
        return {"state": shell.state, "screen": await asyncio.to_thread(text.screen, shell.shown)}

    @changes()
    async def interrupt(self, session: SessionName = "main") -> Outcome:
        """End a session's running command: with Ctrl-C, and by force if it ignores that."""
        shell = self._sessions.existing(session)
        await shell.abort()
        return outcome(shell, shell.state)

    @changes()
    async def close(self, session: SessionName = "main") -> None:
        """Close a session, and end what runs in it."""
        await self._sessions.existing(session).close()

    @reads()
    async def sessions(self) -> dict[str, State]:
        """List the open sessions, each with its state."""
        return {name: session.state for name, session in self._sessions.live.items()}

    @reads(timeout=30)
    async def list_files(self, call: Invocation, folder: FileName = "") -> dict[str, Any]:
        """List a folder, given by path or name. With none, list the folders that may be read."""
        if not folder:
            return {"folders": [printable(root) for root in self._folders.roots]}
        return await _on_disk(self._folders.listing, await self._choose(call, folder, True))

    @reads(timeout=30)
    async def find_files(self, name: FileName) -> dict[str, Any]:
        """Find the files whose names hold these words, in the folders that may be read."""
        paths, complete = await _on_disk(self._folders.search, name)
        return {"paths": [printable(path) for path in paths], "complete": complete}

    @reads(timeout=30)
    async def read_file(
        self,
        call: Invocation,
        file: FileName,
        offset: Annotated[int, Field(ge=0, lt=1 << 44)] = 0,
        last_lines: Annotated[int, Field(ge=0)] = 0,
    ) -> dict[str, Any]:
        """Read a text file, given by path or name: a part from `offset`, or its last lines."""
        path = await self._choose(call, file, False)
        return await _on_disk(self._folders.read, path, offset, last_lines)

    async def _choose(self, call: Invocation, name: str, folder: bool) -> Path:
        paths = await _on_disk(self._folders.locate, name, folder)
        if len(paths) == 1:
            return paths[0]
        if len(paths) > MOST_CHOICES:
            raise CallFailed(f"Too many have a name like {name}: say more of it")
        shared = len(Path(os.path.commonpath([path.parent for path in paths])).parts)
        choices = {printable(" ".join(path.parts[shared:])): path for path in paths}
        answer = await call.ask(f"Which one: {', or '.join(choices)}?", list(choices))
        if answer not in choices:
            raise CallFailed(f"{answer} is none of {', '.join(choices)}", "invalid")
        return choices[answer]

    async def _try_sandbox(self) -> str | None:
        """`nora doctor` is told, since it runs outside the service and may not meet the same."""
        found = await sandbox.obstacle()
        self.describe("sandbox", found and found._asdict())
        return found and found.refusal("Commands run")

    def _new_session(self) -> Session:
        if not self._options.sandbox:
            return Session(BASH, _own_environment())
        options = self._options
        wrapped = sandbox.command(BASH, options.memory_mib, self._secret, options.folders)
        return Session(wrapped, sandbox.ENVIRONMENT)

    async def _run_named(self, call: Invocation, name: str, phrases: list[str]) -> Outcome:
        if name not in phrases:
            raise CallFailed(f"There is no such command. Try: {', '.join(phrases)}", "invalid")
        while (earlier := self._running.get(name)) and earlier.aborting and not earlier.exited:
            await earlier.abort()  # "Try again" follows at once on giving up the last try.
        if earlier and not earlier.exited:
            raise CallFailed("It is already running", "refused")
        program = one_command(self._options.commands[name].run)
        self._running[name] = terminal = Terminal(program, _own_environment())
        return await self._attend(terminal, call, "the command", relay=True)

    async def _attend(
        self, terminal: Terminal, call: Invocation, label: str, relay: bool = False
    ) -> Outcome:
        return await attend(terminal, call, label, self._options.progress_seconds, relay)


def _own_environment() -> dict[str, str]:
    """By list, so that no key or password of Nora's reaches a command."""
    kept = (*_INHERITED, *_FOR_USER_SERVICES)
    inherited = {name: os.environ[name] for name in kept if name in os.environ}
    return sandbox.ENVIRONMENT | inherited | {"HOME": str(Path.home())}


def _label(command: str) -> str:
    return f'the command "{text.transcript(command.encode()).partition(chr(10))[0][:60]}"'


async def _on_disk(work: Callable[..., Found], *args: Any) -> Found:
    try:
        return await asyncio.to_thread(work, *args)
    except OSError as error:
        raise CallFailed(f"{printable(error.filename or 'The file')}: {error.strerror}") from None
