"""The Voice on the bus: typed talk, handles, announcements, mute and volume."""

import asyncio
import time
from collections.abc import Callable
from typing import Annotated, Any

from pydantic import Base64Bytes, Field, StringConstraints

from device.audio.samples import HEARING_RATE, Samples, from_pcm
from device.conversation import Conversation, Exchange
from device.hearing.speakers import is_enough_to_enrol
from device.phrases import ALSO_FOR_WORK, STOP
from device.reflexes import Reflexes
from nora.bus.invocation import Invocation
from nora.cell import Cell
from nora.errors import BadInput, CallFailed
from nora.language.text import plain
from nora.messages import MAX_UTTERANCE_CHARACTERS, Intent, Line, Verb
from nora.settings import Settings
from nora.surface import Surface, changes, reads

TAKEN_UP_WITHIN_SECONDS = 2
QUICK_ANSWER_SECONDS = 3
PATIENT_SECONDS = 30
MAX_SOURCE_CHARACTERS = 200
ANNOUNCEMENT_SECONDS = 12 * 3600

Text = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_UTTERANCE_CHARACTERS)
]
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=40)]


class VoiceSurface(Surface):
    name = "voice"

    def __init__(
        self, settings: Settings, cell: Cell, conversation: Conversation, reflexes: Reflexes
    ) -> None:
        super().__init__(settings, cell)
        self._conversation, self._reflexes = conversation, reflexes
        self.card_health: Callable[[], dict[str, float]] = dict
        self._speakers = reflexes.introductions.speakers

    @changes(endless=True)
    async def say(
        self, call: Invocation, text: Text, wait: bool = False, patient: bool = False
    ) -> dict[str, Any]:
        """Say something. `wait` goes on until the work ends or asks; `patient`, up to 30 s."""
        talk, source, said = self._conversation, _source(call), plain(text)
        hushing = STOP.fullmatch(said) and not ALSO_FOR_WORK.search(said)
        if hushing and talk.hush() and not talk.is_alerting(source):
            exchange = Exchange(source, goals=[], silent=True, lines=["Okay."])
        elif reflex := self._reflexes.find(text, source):
            exchange = await reflex()
        else:
            exchange = talk.submit(Intent.of(source, text=text))
        return await self._attend(call, exchange, None if wait else patient * PATIENT_SECONDS)

    @reads(endless=True)
    async def ask(self, call: Invocation, text: Text) -> dict[str, Any]:
        """Ask something that can change nothing, and wait for the answer, unheard by the room."""
        exchange = self._conversation.submit(Intent.of(_source(call), text=text, read_only=True))
        return await self._attend(call, exchange, None)

    @changes(timeout=PATIENT_SECONDS)
    async def request(
        self, call: Invocation, effector: str, args: dict[str, Any] | None = None
    ) -> dict[str, Any]:
        """Ask for one effector call, under the same guards as a spoken request."""
        intent = Intent.of(_source(call), effector=effector, args=args or {})
        exchange = self._conversation.submit(intent)
        return await self._attend(call, exchange)

    @changes(timeout=PATIENT_SECONDS)
    async def steer(
        self, call: Invocation, id: str, verb: Verb, text: str = "", question: str = ""
    ) -> dict[str, Any]:
        """Amend, answer, pause, resume or stop a goal. Returns once the Supervisor has done so.

        An answer that names its `question` is refused if the goal has moved on to another.
        """
        said, source = text[:MAX_UTTERANCE_CHARACTERS], _source(call)
        intent = Intent.of(source, goal=id, verb=verb, question=question)
        authentication = self._reflexes.authentication
        if verb == "answer" and (given := authentication.find(said, source, goal=id)):
            exchange = authentication.authenticate(given, source, intent)
        else:
            exchange = self._conversation.submit(intent.model_copy(update={"text": said}))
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
        """Every line that Nora says from now on, as progress, less others' questions."""

        def follower(text: str) -> None:
            call.progress(text=text)

        self._conversation.followers[follower] = _source(call)
        try:
            follower("")
            await asyncio.Event().wait()
        finally:
            del self._conversation.followers[follower]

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
        self._conversation.on_line()
        return on

    @changes()
    async def volume(self, percent: Annotated[int, Field(ge=0, le=100)]) -> int:
        """Set the loudspeaker's volume. The state is the key `voice/volume`."""
        self.cell.put("voice/volume", percent)
        self._conversation.on_line()
        return percent

    @reads()
    async def sound_health(self) -> dict[str, float]:
        """Seconds that the sound card has delivered, and how often it lost sound either way."""
        return self.card_health()

    @changes()
    async def set_pin(self, pin: str) -> None:
        """Set the PIN, or remove it with an empty one. `nora pin` keeps it off the command line."""
        self._reflexes.authentication.pin.set(pin)

    @reads()
    async def speakers(self) -> list[str]:
        """The people whose voices are known."""
        return list(self._speakers.prints)

    @changes(timeout=30)
    async def enrol(self, name: Name, pcm: Base64Bytes) -> None:
        """Learn a voice from at least 2 s of speech: 16 kHz mono 16-bit samples, in base64."""
        if not is_enough_to_enrol(samples := _samples(pcm)):
            raise BadInput("That is less than 2 seconds of speech")
        self._speakers.enrol(name, await asyncio.to_thread(self._speakers.voiceprint, samples))

    @changes()
    async def forget_speaker(self, name: Name) -> None:
        """Forget a voice."""
        self._speakers.forget(name)

    @reads(timeout=30)
    async def identify(self, pcm: Base64Bytes) -> dict[str, Any]:
        """Whose voice this is, in the form that `enrol` takes. The name is null when unsure."""
        return (await self._reflexes.introductions.identify(_samples(pcm)))._asdict()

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
            told = exchange.goals is not None and bool(exchange.lines)
            return ended() or (told and not talk.is_changing(exchange))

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


def _source(call: Invocation) -> str:
    """The broker proves the caller, so a page cannot speak as the room or as a terminal."""
    return f"{call.caller}:{call.call.conversation or call.call.session}"[:MAX_SOURCE_CHARACTERS]


def _samples(pcm: bytes) -> Samples:
    if len(pcm) % 2 or len(pcm) < HEARING_RATE // 2:
        raise BadInput("That is not a quarter of a second or more of 16-bit samples")
    return from_pcm(pcm)
