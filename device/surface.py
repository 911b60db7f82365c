"""The Voice on the bus: typed talk, handles, announcements, mute and volume."""

import asyncio
import time
from typing import Annotated, Any

from pydantic import Field, StringConstraints

from device.conversation import Conversation, Exchange
from nora.bus.invocation import Invocation
from nora.cell import Cell
from nora.errors import CallFailed
from nora.messages import MAX_UTTERANCE_CHARACTERS, Intent, Line, Verb
from nora.settings import Settings
from nora.surface import Surface, changes, reads

TAKEN_UP_WITHIN_SECONDS = 1
QUICK_ANSWER_SECONDS = 3
PATIENT_SECONDS = 30
ANNOUNCEMENT_SECONDS = 12 * 3600

Text = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_UTTERANCE_CHARACTERS)
]


class VoiceSurface(Surface):
    name = "voice"

    def __init__(self, settings: Settings, cell: Cell, conversation: Conversation) -> None:
        super().__init__(settings, cell)
        self._conversation = conversation

    @changes(endless=True)
    async def say(
        self, call: Invocation, text: Text, wait: bool = False, patient: bool = False
    ) -> dict[str, Any]:
        """Say something. `wait` goes on until the work ends or asks; `patient`, up to 30 s."""
        exchange = self._conversation.submit(Intent(text=text))
        return await self._attend(call, exchange, None if wait else patient * PATIENT_SECONDS)

    @reads(endless=True)
    async def ask(self, call: Invocation, text: Text) -> dict[str, Any]:
        """Ask something that can change nothing, and wait for the answer, unheard by the room."""
        exchange = self._conversation.submit(Intent(text=text, read_only=True))
        return await self._attend(call, exchange, None)

    @changes(timeout=PATIENT_SECONDS)
    async def request(
        self, call: Invocation, effector: str, args: dict[str, Any] | None = None
    ) -> dict[str, Any]:
        """Ask for one effector call, under the same guards as a spoken request."""
        exchange = self._conversation.submit(Intent(effector=effector, args=args or {}))
        return await self._attend(call, exchange)

    @changes(timeout=PATIENT_SECONDS)
    async def steer(self, call: Invocation, id: str, verb: Verb, text: str = "") -> dict[str, Any]:
        """Amend, answer, pause, resume or stop a goal. Returns once the Supervisor has done so."""
        said = text[:MAX_UTTERANCE_CHARACTERS]
        exchange = self._conversation.submit(Intent(text=said, goal=id, verb=verb))
        await self._conversation.until(lambda: exchange.goals is not None, None)
        return await self._attend(call, exchange)

    @reads(endless=True)
    async def goal(self, id: str, wait: Annotated[float, Field(ge=0)] = 0) -> Any:
        """One goal, after up to `wait` seconds for it to end, ask or be held."""
        await self._conversation.until(lambda: not self._conversation.is_running(id), wait)
        if (goal := self.cell.get(f"goals/{id}")) is None:
            raise CallFailed(f"There is no goal {id}", "invalid")
        return goal

    @reads(endless=True)
    async def follow(self, call: Invocation) -> None:
        """Every line that Nora says from now on, as progress."""

        def follower(text: str) -> None:
            call.progress(text=text)

        self._conversation.followers.append(follower)
        try:
            follower("")
            await asyncio.Event().wait()
        finally:
            self._conversation.followers.remove(follower)

    @changes()
    async def announce(self, text: Text, urgent: bool = False) -> str:
        """Speak a text, which is never obeyed. Unless urgent, it waits its turn."""
        expires = time.time() + ANNOUNCEMENT_SECONDS
        line = Line(kind="alert" if urgent else "inform", text=text, expires=expires)
        self._conversation.announce(line)
        return "queued"

    @changes()
    async def mute(self, on: bool = True) -> bool:
        """Stop or start listening. The state is the key `voice/muted`."""
        self.cell.put("voice/muted", on)
        return on

    @changes()
    async def volume(self, percent: Annotated[int, Field(ge=0, le=100)]) -> int:
        """Set the loudspeaker's volume. The state is the key `voice/volume`."""
        self.cell.put("voice/volume", percent)
        return percent

    async def _attend(
        self, call: Invocation, exchange: Exchange, linger: float | None = 0
    ) -> dict[str, Any]:
        """Pass on each line as it comes: the reply, and then what comes within `linger`."""
        talk, sent = self._conversation, 0

        def ended() -> bool:
            nonlocal sent
            for text in exchange.lines[sent:]:
                call.progress(text=text)
            sent = len(exchange.lines)
            return not talk.is_working(exchange)

        def replied() -> bool:
            return ended() or (exchange.goals is not None and bool(exchange.lines))

        try:
            await talk.until(lambda: exchange.goals is not None, TAKEN_UP_WITHIN_SECONDS)
            await talk.until(replied, QUICK_ANSWER_SECONDS if exchange.goals or linger != 0 else 0)
            if not exchange.lines and not exchange.silent and (linger == 0 or ended()):
                talk.reply(exchange, "Okay." if ended() else "I'm on it.")
            await talk.until(ended, linger)
            ended()
        finally:
            exchange.attended = False
        return {"lines": exchange.lines, "goals": exchange.goals or []}
