"""The thin shell around turn-taking: frames in; pauses, recognitions and finished turns out."""

import asyncio
import time
from collections import deque
from collections.abc import Callable, Coroutine
from typing import Any

import numpy as np

from device import turns
from device.attention import Attention
from device.audio.mixer import Mixer
from device.audio.samples import Samples, level
from device.hearing import addressing, wake
from device.hearing.crowd import Crowd
from device.hearing.ear import FRAME, FRAME_SECONDS, LEAD_IN_FRAMES, Ear, Frame
from device.hearing.transcriber import Spend, Transcriber
from device.speaking.mouth import MOST_STRAYS, Mouth
from device.turns import Event, State, Turns
from device.understanding import Understanding
from device.utterance import Standing, Utterance

WINDOW_FRAMES, HOP_FRAMES = wake.WINDOW // FRAME, round(wake.HOP_SECONDS / FRAME_SECONDS)
FIRST_GLANCE_FRAMES, LEAST_NEW_FRAMES = 28, 10
KEPT_OVERHEARD_FRAMES = 5 * HOP_FRAMES
MOST_BACKLOG_FRAMES = round(30 / FRAME_SECONDS)
AMPLE, SCANT = 0.6, 0.15  # Shares of the allowance.
LONGEST_DOUBT_SECONDS = 6  # Speech that goes on this long without turning out to be for Nora.


class Listener:
    def __init__(
        self,
        transcriber: Transcriber,
        understanding: Understanding,
        attention: Attention,
        mouth: Mouth,
        mixer: Mixer,
        stock_word: wake.StockWord | None,
        spawn: Callable[[Coroutine[Any, Any, None]], asyncio.Task[None]],
    ) -> None:
        self._transcriber = transcriber
        self._understanding = understanding
        self._attention = attention
        self._mouth, self._mixer, self._stock_word, self._spawn = mouth, mixer, stock_word, spawn
        self.on_turn: Callable[[Utterance], None] = lambda _: None
        self.on_change: Callable[[], None] = lambda: None
        self.utterance: Utterance | None = None
        self._ear, self._turns, self._allowance = Ear(), Turns(), wake.Allowance()
        self._lead_in: deque[Samples] = deque(maxlen=3 * LEAD_IN_FRAMES)
        self._backlog: deque[Frame] = deque(maxlen=MOST_BACKLOG_FRAMES)
        self._crowd = Crowd()
        self._now = 0.0  # By the microphone's samples, so that a busy moment is not a silence.
        self._judging: asyncio.Task[None] | None = None
        self._glancing: asyncio.Task[None] | None = None

    @property
    def is_in_lull(self) -> bool:
        return self._turns.state is State.LULL

    def hear(self, captured: Samples, played: Samples | None) -> None:
        self._ear.expectant = (
            bool(self._mouth.speech) or time.monotonic() < self._attention.closes_at
        )
        self._ear.music = self._mixer.is_playing("music")
        self._ear.own_voice = self._mixer.is_playing("speech")
        self._backlog.extend(self._ear.frames(captured, played))
        # If recognition is far behind, what comes next waits, and does not join a finished turn.
        while self._backlog and not self._turns.is_overdue(self._now, self._crowd.is_talking):
            self._now += FRAME_SECONDS
            self._take(self._backlog.popleft())

    def drop(self) -> None:
        """Forget what is being said: the microphone has been muted, or has gone."""
        if self._judging:
            self._judging.cancel()
        self._turns, self.utterance = Turns(), None
        self._lead_in.clear()
        self._backlog.clear()
        self._carry_on()

    def _take(self, frame: Frame) -> None:
        event = self._turns.advance(self._is_voiced(frame), self._now)
        if event is Event.ONSET:
            self._begin()
        self._lead_in.append(frame.samples)
        woken = self._stock_word is not None and self._stock_word.hears(frame.samples)
        if (utterance := self.utterance) is None:
            if woken:
                self.on_turn(
                    Utterance(Standing.SUMMONED, [], time.monotonic(), named=True, request="")
                )
            return
        utterance.frames.append(frame.samples)
        utterance.voiced_seconds += FRAME_SECONDS * (self._turns.state is State.SPEECH)
        utterance.unglanced += self._turns.state is State.SPEECH
        if woken:
            self._take_as_called(utterance)
        if event is Event.LULL or (woken and self.is_in_lull):
            self._start_judging(utterance)
        elif event is Event.RESUMED:
            self._resume(utterance)
        elif event is Event.END:
            self.utterance = None
            if utterance.request is not None:
                self._crowd.forget_call()
                self._lead_in = deque(utterance.frames[-4:], self._lead_in.maxlen)
            self.on_turn(utterance)
            self._carry_on()
        elif self._turns.state is State.SPEECH:
            self._keep_watch(utterance)
        if event:
            self.on_change()

    def _is_voiced(self, frame: Frame) -> bool:
        utterance = self.utterance
        in_exchange = self._ear.expectant or (utterance is not None and utterance.is_attended)
        judge = self._crowd.foreground if in_exchange else self._crowd.overhear
        voiced = judge(frame.voiced, level(frame.samples))
        if utterance:
            utterance.in_crowd = self._crowd.is_talking
        return voiced

    def _begin(self) -> None:
        speech, now, earlier = self._mouth.speech, time.monotonic(), list(self._lead_in)
        standing = self._attention.standing(now, bool(speech), self._mixer.is_playing("alarm"))
        if speech and speech.is_ending and speech.pending.line.kind == "ask":
            standing = Standing.SUMMONED  # People answer over a question's last syllable.
        self.utterance = Utterance(
            standing, earlier[-LEAD_IN_FRAMES:], now, over_speech=speech is not None
        )
        if not (speech or self._ear.hears_echo or standing is Standing.OVERHEARD):
            self.utterance.before = earlier[:-LEAD_IN_FRAMES]
        if speech:
            self._attention.own_words = speech.words
            speech.pause()  # At the first sign of speech. Whether to go on is decided later.

    def _resume(self, utterance: Utterance) -> None:
        assert self._judging
        self._judging.cancel()
        if (speech := self._mouth.speech) and utterance.is_attended:
            speech.pause()

    def _carry_on(self) -> None:
        if speech := self._mouth.speech:
            speech.track.resume()

    def _take_as_called(self, utterance: Utterance) -> None:
        del utterance.frames[:-LEAST_NEW_FRAMES]  # The word has been said; the request follows.
        utterance.named, self._turns.started = True, self._now

    def _keep_watch(self, utterance: Utterance) -> None:
        doubtful = not utterance.named and utterance.standing is not Standing.SUMMONED
        if (
            doubtful
            and not utterance.request
            and self._now - self._turns.started > LONGEST_DOUBT_SECONDS
        ):
            utterance.standing, utterance.suspected = Standing.OVERHEARD, False
            if speech := self._mouth.speech:
                speech.strays = MOST_STRAYS
            self._carry_on()
            self.on_change()
        if utterance.is_attended:
            return
        self._turns.started = self._now
        del utterance.frames[:-KEPT_OVERHEARD_FRAMES]
        due = utterance.unglanced >= (HOP_FRAMES if utterance.glances else FIRST_GLANCE_FRAMES)
        if due and (self._glancing is None or self._glancing.done()):
            self._start_glance(utterance)

    def _start_glance(self, utterance: Utterance) -> None:
        # Speech that begins after a pause always gets its glance, or talk would leave Nora deaf.
        affordable = not utterance.glances or self._allowance.left(self._now) > SCANT
        utterance.unglanced, utterance.glances = 0, utterance.glances + 1
        if affordable and not self._stock_word:
            # Taken now: on a busy device, seconds more may have come before the task runs.
            self._glancing = self._spawn(self._glance(utterance, utterance.frames[-WINDOW_FRAMES:]))

    async def _glance(self, utterance: Utterance, frames: list[Samples]) -> None:
        window, first = np.concatenate(frames), frames[0]
        if await self._transcriber.glance(window, self._allowance.spend):
            utterance.suspected = True
            kept = next((i for i, frame in enumerate(utterance.frames) if frame is first), 0)
            # In a quiet room what came before may be the request: "what time is it, Nora?"
            del utterance.frames[: 0 if self._allowance.left(self._now) > AMPLE else kept]
            if self._transcriber.server:  # It gets the request only once the name is certain.
                heard = await self._transcriber.transcribe(window, spend=self._allowance.spend)
                heard = await self._transcriber.with_name_checked(heard, self._allowance.spend)
                utterance.named |= addressing.after_name(heard.text) is not None

    def _start_judging(self, utterance: Utterance) -> None:
        if self._judging:
            self._judging.cancel()
        now = time.monotonic()
        utterance.stages = {"ended": now - (self._now - self._turns.last_voice), "lull": now}
        self._judging = self._spawn(self._judge(utterance))

    async def _judge(self, utterance: Utterance) -> None:
        if utterance.is_attended or await self._is_worth_hearing(utterance):
            wanted = utterance.named or utterance.standing is not Standing.OVERHEARD
            spend = None if wanted else self._spend_unless_named(utterance)
            self._turns.patience = await self._understanding.patience(utterance, spend)
        else:
            self._turns.patience = turns.OVERHEARD
        if utterance.offer and utterance.is_answered and (speech := self._mouth.speech):
            if speech.pending.line.intent == utterance.offer.intent:
                speech.track.resume()
            else:
                self._mouth.cut("overtaken")
        self.on_change()

    def _spend_unless_named(self, utterance: Utterance) -> Spend:
        def spend(seconds: float) -> None:
            utterance.cost += seconds
            self._allowance.spend(seconds)

        return spend

    def refund(self, utterance: Utterance) -> None:
        """The allowance is only for speech that was not meant for Nora."""
        self._allowance.spend(-utterance.cost)

    async def _is_worth_hearing(self, utterance: Utterance) -> bool:
        if self._stock_word:
            return False
        if self._allowance.left(self._now) > AMPLE:
            return True
        if self._glancing:
            await asyncio.shield(self._glancing)
        await asyncio.sleep(0 if utterance.suspected else 2 * turns.LULL_SECONDS)
        if not utterance.suspected and utterance.unglanced >= LEAST_NEW_FRAMES:
            self._start_glance(utterance)
        if self._glancing:
            await asyncio.shield(self._glancing)
        return utterance.suspected
