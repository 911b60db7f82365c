"""The Voice with sound: its parts put together, from microphone to loudspeaker."""

import asyncio
import logging
import sys
import time
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from device.attention import Attention
from device.audio import mixer as mixing
from device.audio import streams
from device.audio.card import Card
from device.audio.files import FileLoudspeaker, FileMicrophone
from device.audio.mixer import Mixer
from device.audio.samples import HEARING_RATE, Samples, silence
from device.conversation import Conversation
from device.hearing.lexicon import Lexicon
from device.hearing.recogniser import Recogniser
from device.hearing.transcriber import Transcriber
from device.hearing.wake import Spotter, StockWord
from device.listener import Listener
from device.outbox import Pending
from device.reflexes import DEFAULT_VOLUME, Reflexes
from device.responder import Responder
from device.speaking.mouth import Mouth
from device.speaking.synthesiser import Piece, Synthesiser
from device.understanding import Understanding
from device.utterance import Standing
from nora import memory, models
from nora.settings import Settings
from nora.settings.model import ModelSettings
from nora.settings.voice import VoiceSettings

TICK_SECONDS = 0.2
DRAINED_SECONDS = 0.4
NO_CARD = "There is no %s, so I carry on in text: try nora chat. I'll use one when it appears."

log = logging.getLogger(__name__)


class Room:
    def __init__(
        self,
        settings: Settings,
        talk: Conversation,
        reflexes: Reflexes,
        mic: Path | None,
        speaker: Path | None,
    ) -> None:
        self._home, self._talk, self._tasks = settings.home, talk, asyncio.TaskGroup()
        self._settings = voice = settings.of(VoiceSettings)
        self._mic_file = FileMicrophone(mic) if mic else None
        self._speaker_file = FileLoudspeaker(speaker) if speaker or mic else None
        self._mixer = mixer = Mixer(HEARING_RATE if self._speaker_file else mixing.RATE)
        self.card = (
            None
            if mic
            else Card(
                voice.microphone, None if speaker else voice.loudspeaker, mixer, self._from_card
            )
        )
        self._loop = asyncio.get_running_loop()
        self._muted, self._state, self._running = False, "", False
        self._tick: asyncio.TimerHandle | None = None

        recogniser, self._synthesiser = _load_models(voice)
        transcriber = Transcriber(recogniser, Spotter(), Lexicon(talk.cell))
        spawn = self._tasks.create_task
        by_name, has_model = voice.wake_word == "nora", bool(settings.of(ModelSettings).name)
        self._attention = attention = Attention(
            voice.follow_up, by_name, has_model or voice.engine == "openai"
        )
        self._mouth = mouth = Mouth(talk, mixer, voice, self._voice)
        understanding = Understanding(talk, transcriber, attention, reflexes)
        stock_word = None if by_name else StockWord(voice.wake_word)
        self._listener = listener = Listener(
            transcriber, understanding, attention, mouth, mixer, stock_word, spawn
        )
        self._responder = responder = Responder(
            talk, listener, understanding, attention, mouth, mixer, reflexes, voice.chimes, spawn
        )
        listener.on_turn, listener.on_change = responder.take, self._update
        understanding.on_withdrawal = lambda: mouth.cut("withdrawn")
        talk.on_hush = lambda: mouth.cut("silenced") and not mixer.is_playing("alarm")
        mouth.floor, mouth.on_start = responder.floor, self._update
        mouth.on_end += [responder.after_speech, lambda _: self._update()]
        mouth.on_end.append(lambda _: memory.give_back())
        self._speak: Callable[[str], AsyncIterator[Piece]] = self._synthesiser.speak
        if voice.wyoming_recogniser or voice.wyoming_voice:
            from device.wyoming import Server

            transcriber.server = (
                Server(voice.wyoming_recogniser) if voice.wyoming_recogniser else None
            )
            if voice.wyoming_voice:
                self._speak = partial(Server(voice.wyoming_voice).speak, locally=self._speak)
        if voice.engine == "openai":
            from device.realtime.engine import Realtime  # `openai` costs 30 MB.

            responder.realtime = realtime = Realtime(
                talk, voice, transcriber.lexicon, responder.is_being_addressed, spawn
            )
            understanding.is_local = realtime.stands_aside
            mouth.live_words = realtime.words_of
            mouth.on_end.append(realtime.after_speech)

    async def open(self) -> None:
        memory.give_back()
        if self.card:
            await self.card.open()
            self._note_devices()
        self._talk.audible = bool(self._speaker_file or (self.card and self.card.playing))

    async def run(self) -> None:
        """Returns only when --mic has ended and all speech has drained."""
        origin = float(await asyncio.to_thread(sys.stdin.readline)) if self._speaker_file else 0
        self._talk.on_line, self._running = self._on_cell_change, True
        async with self._tasks as tasks:
            endless = [self._mouth.run(), streams.serve(self._home, self._mixer)]
            if self.card:
                endless.append(self.card.run(self._note_devices))
            if self._mic_file:
                endless.append(self._mic_file.run(origin, lambda block: self._hear(block, None)))
            if self._speaker_file:
                endless.append(self._speaker_file.run(origin, self._mixer))
            running = [tasks.create_task(work) for work in endless]
            self._on_cell_change()
            await self._until_drained()
            self._running = False
            for task in running:
                task.cancel()
            if self._responder.realtime:
                await self._responder.realtime.close()

    async def _until_drained(self) -> None:
        if self._mic_file is None:
            await asyncio.Event().wait()
            return
        await self._mic_file.ended.wait()
        busy_at = time.monotonic()
        while time.monotonic() - busy_at < DRAINED_SECONDS:
            await asyncio.sleep(0.05)
            speaking = (
                self._mouth.speech or self._talk.outbox.waiting or self._mixer.is_playing("chime")
            )
            if (
                speaking
                or self._listener.utterance
                or self._responder.in_hand
                or self._talk.owes_answer()
            ):
                busy_at = time.monotonic()

    def _voice(self, pending: Pending) -> AsyncIterator[Piece]:
        if realtime := self._responder.realtime:
            return realtime.voice(pending, self._speak)
        return self._speak(pending.line.text)

    def _from_card(self, captured: Samples, played: Samples) -> None:
        if self._running:
            self._loop.call_soon_threadsafe(self._hear, captured, played)

    def _hear(self, captured: Samples, played: Samples | None) -> None:
        if self._running and not self._muted:
            self._listener.hear(captured, played)

    def _note_devices(self) -> None:
        assert self.card
        if not self._speaker_file:
            self._talk.audible = self.card.playing
            self._mixer.is_heard = self.card.playing
        missing = "" if self.card.hearing else "microphone"
        if missing and self._state != "no microphone":
            log.warning(NO_CARD, missing if self._talk.audible else "sound card")
            self._listener.drop()
        self._update()

    def _on_cell_change(self) -> None:
        cell = self._talk.cell
        self._mixer.volume = cell.get("voice/volume", DEFAULT_VOLUME)
        if (muted := bool(cell.get("voice/muted"))) != self._muted:
            self._muted = muted
            self._attention.close()
            self._listener.drop()
        self._update()

    def _update(self) -> None:
        """Let the mouth look for a line, duck the music, and show the state."""
        now, utterance = time.monotonic(), self._listener.utterance
        summoned = self._attention.standing(now, False, False) is Standing.SUMMONED
        addressed = summoned or bool(utterance and (utterance.named or utterance.suspected))
        self._mixer.attentive = addressed or bool(utterance and utterance.is_attended)
        self._mouth.wake()
        if self._tick:
            self._tick.cancel()
        if self._talk.outbox.waiting or summoned:
            self._tick = self._loop.call_later(TICK_SECONDS, self._update)
        states = {
            "muted": self._muted,
            "no microphone": self.card is not None and not self.card.hearing,
            "speaking": self._mouth.speech is not None and self._mouth.speech.track.added > 0,
            "listening": summoned or bool(utterance and utterance.named),
            "idle": True,
        }
        if (state := next(name for name, holds in states.items() if holds)) != self._state:
            self._state = state
            self._loop.call_later(0.03, self._talk.show_state, state)  # Off the reply's path.


def _load_models(settings: VoiceSettings) -> tuple[Recogniser, Synthesiser]:
    """Side by side, and each used once: the first use is slow."""
    with ThreadPoolExecutor(1) as other_core:
        loading = other_core.submit(Recogniser, models.recogniser(settings.recogniser))
        synthesiser = Synthesiser(settings.name)
        recogniser = loading.result()
    recogniser.encode(silence(HEARING_RATE))
    return recogniser, synthesiser
