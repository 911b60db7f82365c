"""What the Voice does with a turn that has ended, and who may speak when."""

import asyncio
import time
from collections.abc import Callable, Coroutine
from typing import TYPE_CHECKING, Any

from device.attention import Attention
from device.audio import tones
from device.audio.mixer import Mixer
from device.audio.samples import Samples
from device.conversation import ACKNOWLEDGEMENT, Conversation, Exchange
from device.listener import Listener
from device.outbox import Urgency
from device.phrases import ALSO_FOR_WORK, STOP
from device.reflexes import Reflexes
from device.speaking.mouth import Mouth, Speech
from device.understanding import Understanding
from device.utterance import Standing, Utterance
from nora.errors import DiskFull
from nora.language.text import plain
from nora.messages import ROOM

if TYPE_CHECKING:
    from device.realtime.engine import Realtime

ACKNOWLEDGE_AFTER_SECONDS = 0.5
GAP_SECONDS = 1.5  # Of quiet, before a background result.
LONGEST_DEFERENCE_SECONDS = 8  # To talk that is not for Nora.
STOP_REACHES_BACK_SECONDS = 1.5  # A "stop" that just missed the speech is not meant for the work.


class Responder:
    def __init__(
        self,
        conversation: Conversation,
        listener: Listener,
        understanding: Understanding,
        attention: Attention,
        mouth: Mouth,
        mixer: Mixer,
        reflexes: Reflexes,
        chimes: bool,
        spawn: Callable[[Coroutine[Any, Any, None]], asyncio.Task[None]],
    ) -> None:
        self._talk, self._listener, self._understanding = conversation, listener, understanding
        self._attention, self._mouth, self._mixer = attention, mouth, mixer
        self._reflexes = reflexes
        self._chimes, self._spawn = chimes, spawn
        self.realtime: Realtime | None = None
        self.in_hand = 0  # Turns whose first reply is still to come.
        self._talked_at = self._spoke_at = self._quiet_at = -GAP_SECONDS

    def floor(self) -> Urgency:
        """The least urgent line that may start now."""
        now, utterance = time.monotonic(), self._listener.utterance
        if utterance and utterance.is_attended:
            yielded = utterance.is_answered and self._listener.is_in_lull
            return Urgency.ANSWER if yielded else Urgency.ALERT
        self._quiet_at = self._quiet_at if utterance else now
        overheard = utterance is not None and now - self._quiet_at < LONGEST_DEFERENCE_SECONDS
        awaited = self._attention.standing(now, False, False) is Standing.SUMMONED
        busy = overheard or awaited or self.in_hand or self._mixer.is_playing("alarm")
        return Urgency.ANSWER if busy or now - self._talked_at < GAP_SECONDS else Urgency.RESULT

    def is_being_addressed(self) -> bool:
        return self._listener.utterance is not None and self._listener.utterance.is_attended

    def after_speech(self, speech: Speech) -> None:
        line, now = speech.pending.line, time.monotonic()
        self._spoke_at = now
        if speech.pending.urgency == Urgency.ANSWER:
            self._talked_at = now
        if not speech.cut:
            # Neither an announcement nor a typed request's answer is an invitation to the room.
            invites = not speech.pending.recorded and (line.intent is not None or bool(line.goal))
            self._attention.spoke(now, speech.words, invites, asked=line.kind == "ask")

    def take(self, utterance: Utterance) -> None:
        request, now = utterance.request, time.monotonic()
        if request is None:
            if speech := self._mouth.speech:
                speech.strays += 1
                self._talk.cell.trace("paused in vain", intent=speech.pending.line.intent)
            return
        self._listener.refund(utterance)
        self._talked_at = now
        if not utterance.is_answered:
            self._mouth.cut("silenced" if STOP.fullmatch(plain(request)) else "overtaken")
            self._talk.hush()  # What was left of the last answer is out of date.
        if not request:
            self._attention.summon(now)
            self.chime(tones.LISTENING)
        elif self._stops_speech(utterance, request):
            self._attention.close()
        else:
            self._attention.took_request(now, utterance.named, self._understanding.understood)
            self.in_hand += 1
            self._spawn(self._respond(utterance, request))

    def chime(self, tone: Samples) -> None:
        if self._chimes:
            self._mixer.play(tone, tones.RATE)

    def _stops_speech(self, utterance: Utterance, request: str) -> bool:
        if not STOP.fullmatch(said := plain(request)) or self._mixer.is_playing("alarm"):
            return False
        if self._talk.is_alerting(ROOM) and not utterance.garbled:
            return False  # The Supervisor must hear of it, or the warning would come again.
        music = self._mixer.is_playing("music")
        if ALSO_FOR_WORK.search(said):
            return utterance.over_speech and not (music or self._talk.question)
        just_missed = utterance.began - self._spoke_at < STOP_REACHES_BACK_SECONDS
        return utterance.over_speech or (just_missed and not music)

    async def _respond(self, utterance: Utterance, request: str) -> None:
        try:
            if exchange := await self._dispatch(utterance, request):
                await self._acknowledge(exchange)
                stages = utterance.stages
                times = {name: round(1000 * (at - stages["ended"])) for name, at in stages.items()}
                self._talk.cell.trace("heard", intent=exchange.intent, ms_after_speech=times)
        except DiskFull as error:
            self.chime(tones.ERROR)
            self._talk.answer(str(error))
        finally:
            self.in_hand -= 1
            self._mouth.wake()

    async def _dispatch(self, utterance: Utterance, request: str) -> Exchange | None:
        talk = self._talk
        if utterance.is_answered:
            return utterance.offer
        await self._understanding.withdraw(utterance)
        if reflex := self._reflexes.find(request, audio=utterance.whole_audio):
            return await reflex()
        if utterance.doubted:
            self.chime(tones.ERROR)
            return talk.answer("I didn't quite catch that. Say it again?", kind="ask")
        intent = utterance.intent(request)
        if self.realtime and not self._understanding.is_local():
            return await self.realtime.converse(intent, utterance.audio)
        return talk.submit(intent)

    async def _acknowledge(self, exchange: Exchange) -> None:
        talk = self._talk
        waited = time.monotonic() - exchange.started

        def has_reply() -> bool:
            return bool(exchange.lines) or not talk.is_working(exchange)

        await talk.until(has_reply, max(0, ACKNOWLEDGE_AFTER_SECONDS - waited))
        if not exchange.lines:
            talk.reply(exchange, ACKNOWLEDGEMENT if talk.is_working(exchange) else "Okay.")
