"""Speaking one line at a time, and knowing how much of it was heard."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from device.audio.mixer import Mixer, Track
from device.conversation import ACKNOWLEDGEMENT, Conversation
from device.outbox import Pending, Urgency, is_quiet
from device.speaking.pronunciation import summarised
from device.speaking.synthesiser import Piece
from nora.messages import ROOM
from nora.settings.voice import VoiceSettings

AHEAD_SECONDS = 2
LAST_WORD_SECONDS = 0.35
MOST_RETRIES = 2
MOST_STRAYS = 2  # After this many pauses for talk that was not for Nora, only words stop a line.

# Why a line was cut off: no more of it is wanted, something went first, or it answered too soon.
Cut = Literal["silenced", "overtaken", "withdrawn"]
Voice = Callable[[Pending], AsyncIterator[Piece]]


@dataclass
class Speech:
    pending: Pending
    track: Track
    over: asyncio.Event
    cut: Cut | None = None
    marks: list[tuple[float, str]] = field(default_factory=list)  # When each clause begins.
    strays: int = 0

    def pause(self) -> None:
        if self.strays < MOST_STRAYS:
            self.track.pause()

    @property
    def is_ending(self) -> bool:
        return self.track.left < LAST_WORD_SECONDS

    @property
    def words(self) -> str:
        return " ".join(text for _, text in self.marks)

    @property
    def heard(self) -> str:
        """The words that had been played, reckoned evenly within a clause."""
        ends = [*(start for start, _ in self.marks[1:]), self.track.added]
        heard: list[str] = []
        for (start, text), end in zip(self.marks, ends, strict=False):
            share = min(1, max(0, self.track.played - start) / max(end - start, 1e-6))
            heard += text.split()[: round(share * len(text.split()))]
        return " ".join(heard)


class Mouth:
    def __init__(
        self, conversation: Conversation, mixer: Mixer, settings: VoiceSettings, voice: Voice
    ) -> None:
        self._talk, self._mixer, self._settings, self._voice = conversation, mixer, settings, voice
        self.speech: Speech | None = None
        self.floor: Callable[[], Urgency] = lambda: Urgency.RESULT  # The least urgent that may go.
        self.live_words: Callable[[Speech], str] = lambda _: ""
        self.on_start: Callable[[], None] = lambda: None
        self.on_end: list[Callable[[Speech], None]] = []
        self._due = asyncio.Event()

    def wake(self) -> None:
        self._due.set()
        alerted = any(pending.urgency == Urgency.ALERT for pending in self._talk.outbox.waiting)
        if alerted and self.speech and self.speech.pending.urgency != Urgency.ALERT:
            self.cut("overtaken")

    def cut(self, why: Cut) -> bool:
        """False if nothing was being said."""
        if self.speech and not self.speech.cut:
            self.speech.cut = why
            self.speech.track.stop()
            self.speech.over.set()
        return self.speech is not None

    async def run(self) -> None:
        outbox = self._talk.outbox
        while True:
            self._due.clear()
            waiting = len(outbox.waiting)
            quiet = waiting > 0 and is_quiet(self._talk.cell, self._settings, datetime.now())
            if pending := outbox.next(time.time(), self.floor(), quiet):
                await self._speak(pending)
            if len(outbox.waiting) != waiting or pending:
                self._talk.save()
            else:
                await self._due.wait()

    async def _speak(self, pending: Pending) -> None:
        loop, over = asyncio.get_running_loop(), asyncio.Event()

        def played_out() -> None:
            loop.call_soon_threadsafe(over.set)

        self.speech = speech = Speech(pending, self._mixer.open("speech", played_out), over)
        speech.track.urgent = pending.urgency == Urgency.ALERT
        text, rest = (pending.line.text, "") if pending.in_full else summarised(pending.line.text)
        self._talk.the_rest = rest or self._talk.the_rest
        shortened = pending.model_copy(
            update={"line": pending.line.model_copy(update={"text": text})}
        )
        async with asyncio.TaskGroup() as group:
            making = group.create_task(self._make(speech, shortened))
            await over.wait()
            making.cancel()
        self.speech = None
        speech.cut = None if speech.cut == "overtaken" and speech.is_ending else speech.cut
        if words := self.live_words(speech):
            speech.marks = [(0, words)]
        self._account(speech, text)
        for callback in self.on_end:
            callback(speech)

    async def _make(self, speech: Speech, pending: Pending) -> None:
        track = speech.track
        async for piece in self._voice(pending):
            first = not track.added
            if piece.text:
                speech.marks.append((track.added, piece.text))
            track.add(piece.samples, piece.rate)
            if first:
                self._talk.note_said(speech.pending.line, ROOM)
                self.on_start()
                line, filler = pending.line, pending.line.text == ACKNOWLEDGEMENT
                self._talk.cell.trace("said", intent=line.intent, goal=line.goal, filler=filler)
            while track.added - track.played > AHEAD_SECONDS:
                await asyncio.sleep(AHEAD_SECONDS / 4)
        track.complete()

    def _account(self, speech: Speech, text: str) -> None:
        pending, talk = speech.pending, self._talk
        heard = speech.heard if speech.cut else text or speech.words
        if not pending.line.text:
            talk.note_said(pending.line.model_copy(update={"text": speech.words}), ROOM)
        if heard and not pending.recorded:
            talk.record("nora", heard, pending.line.conversation, bool(speech.cut))
        is_news = pending.urgency != Urgency.ANSWER or pending.line.goal is not None
        is_news &= pending.line.kind != "ask"  # An open question is put again anyway.
        talk.outbox.remove(pending)
        if speech.cut == "overtaken" and is_news and pending.retries < MOST_RETRIES:
            pending.urgency, pending.retries = Urgency.RESULT, pending.retries + 1
            talk.outbox.add(pending)
        elif speech.cut in ("silenced", "overtaken"):
            talk.outbox.miss(pending)
