"""A running call, as its effector sees it."""

import asyncio
from collections.abc import Callable, Sequence
from typing import Any

from nora.bus.wire import Call, Event
from nora.goals import Progress


class Invocation:
    """Declare a parameter of this type in an effector, and it is passed in.

    After a crash a call starts again from the top with the answers that it was given, so an
    effector that changes something asks its questions first.
    """

    def __init__(
        self,
        call: Call,
        caller: str,
        args: dict[str, Any],
        emit: Callable[[Event], None],
        mark_asking: Callable[[bool], None],
    ) -> None:
        self.call, self.caller = call, caller
        self.args = args  # Validated, and replaced when the caller amends them.
        self._emit, self._mark_asking = emit, mark_asking
        self._question: Event | None = None
        self._steered = asyncio.Event()
        self._clock: asyncio.Timeout | None = None
        self._seconds_left: float | None = None

    @property
    def paused(self) -> bool:
        return self.call.paused

    @property
    def held(self) -> bool:
        return self.paused or self._question is not None

    @property
    def is_ending(self) -> bool:
        """It has been cancelled, or has run out of time."""
        return self.call.cancelled or (self._clock is not None and self._clock.expired())

    def progress(
        self, done: int = 0, total: int = 0, outstanding: Sequence[str] = (), text: str = ""
    ) -> None:
        report = Progress(done=done, total=total, outstanding=list(outstanding[:10]), text=text)
        self._emit(Event(self.call.id, "progress", report.model_dump()))

    async def ask(
        self,
        text: str,
        choices: Sequence[str] = (),
        about: str = "",
        acted: bool = False,
        confirm: bool = False,
    ) -> str:
        """Ask the caller. `about` names a value that a goal's environment may already hold.

        With `acted`, the call has already changed something, and is not started again. With
        `confirm`, only a person can answer: never a model, and never an earlier answer.
        """
        if text not in self.call.answers:
            question: dict[str, Any] = {"text": text, "choices": list(choices), "about": about}
            question |= {"confirm": True} if confirm else {}
            self._question = Event(self.call.id, "question", question)
            self._mark_asking(not acted)
            self._emit(self._question)
            self._adjust_clock()
            while text not in self.call.answers or self.paused:
                await self.steered()
            self._question = None
            self._mark_asking(False)
            self._adjust_clock()
        return self.call.answers[text]

    def steered(self) -> "asyncio.Task[Any]":
        """Done at the next pause, resumption, amendment or answer."""
        return asyncio.ensure_future(self._steered.wait())

    def restate(self, call: Call, args: dict[str, Any]) -> None:
        self.call, self.args = call, args
        self._steered.set()
        self._steered = asyncio.Event()
        self._adjust_clock()
        if self._question and self._question.value["text"] not in call.answers:
            self._emit(self._question)  # The caller may have restarted and lost it.

    def limit(self, seconds: float | None) -> asyncio.Timeout:
        self._clock = asyncio.timeout(seconds)
        return self._clock

    def _adjust_clock(self) -> None:
        """The time limit stands still while the call is paused or asking."""
        if self._clock is None or self._clock.expired():
            return
        now, due = asyncio.get_running_loop().time(), self._clock.when()
        if self.held and due is not None:
            self._seconds_left = due - now
            self._clock.reschedule(None)
        elif not self.held and due is None and self._seconds_left is not None:
            self._clock.reschedule(now + self._seconds_left)
