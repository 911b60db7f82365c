"""Staying with a command for as long as it runs: the governor sees one call in flight."""

import asyncio
import itertools
import re
import time
from dataclasses import dataclass

from nora.bus.invocation import Invocation
from nora.errors import CallFailed
from surfaces.shell.terminal import State, Terminal
from surfaces.shell.text import last_line, transcript

REPORT_SECONDS = 1
_YES_OR_NO = re.compile(r"[\[(]\s*(y(?:es)?)\s*[/|,]\s*(no?)\b[^\])]*[\])]", re.IGNORECASE)


@dataclass
class Outcome:
    state: State
    status: int | None  # The exit status, once the command has ended.
    output: str
    clipped: bool  # Only the end of the output is here.


def outcome(terminal: Terminal, state: State) -> Outcome:
    # A first line that was cut could be a password without the address that marks it as one.
    whole = terminal.output.split(maxsplit=1)[-1:] if terminal.clipped else [terminal.output]
    output = transcript(b"".join(whole))
    return Outcome(state, terminal.status if state.ended else None, output, terminal.clipped)


async def attend(
    terminal: Terminal, call: Invocation, label: str, progress_seconds: float, relay: bool = False
) -> Outcome:
    """Returns once it ends or awaits input. With `relay`, the caller gets its questions."""
    reporting = asyncio.create_task(_report(terminal, call, label, progress_seconds))
    pausing = asyncio.create_task(_follow_pauses(terminal, call))
    try:
        state, numbers = await terminal.settle(), itertools.count(1)
        while relay and state == State.AWAITING_INPUT:
            answer = await _answer(terminal, call, next(numbers))
            await terminal.type(f"{answer}\n")
            state = await terminal.settle()
            terminal.output = terminal.output.removeprefix(f"{answer}\r\n".encode())  # Its echo.
        return outcome(terminal, state)
    except BaseException:
        pausing.cancel()
        await terminal.abort()
        raise
    finally:
        reporting.cancel()
        pausing.cancel()
        terminal.resume()


async def _answer(terminal: Terminal, call: Invocation, number: int) -> str:
    """Only yes or no: other words could be a password, or a command that nobody confirmed."""
    prompt = last_line(terminal.output)
    if terminal.hides_input:
        raise CallFailed("It wants a password, which I never take, so I stopped it")
    if not (options := _YES_OR_NO.search(prompt)):
        asked = f": {prompt}" if prompt else ""
        raise CallFailed(f"I stopped it, because it waits for something to be typed{asked}")
    # Answers are kept by their question's text, and a command may ask the same thing twice.
    lead = "The command asks" if number == 1 else f"Question {number} from the command"
    question = prompt[: options.start()].strip(" ?:") or "Go on"
    answer = await call.ask(f"{lead}: {question}?", ["yes", "no"], acted=True)
    return options[1 if answer.strip().lower() in ("yes", "y") else 2].lower()


async def _report(terminal: Terminal, call: Invocation, label: str, seconds: float) -> None:
    """Progress puts off the governor's verdict, so the same line over again is not progress."""
    reported, until = None, time.monotonic() + seconds
    while time.monotonic() < until:
        await asyncio.sleep(REPORT_SECONDS / 4 if reported is None else REPORT_SECONDS)
        if (line := last_line(terminal.output)) != reported:
            call.progress(outstanding=[label], text=line and f"which last printed: {line}")
            reported = line


async def _follow_pauses(terminal: Terminal, call: Invocation) -> None:
    while True:
        if call.paused:
            await terminal.pause()
            while call.paused:
                await call.steered()
            terminal.resume()
        await call.steered()
