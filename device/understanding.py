"""At each lull: what was said so far, whether it is for Nora, and how long to wait for more."""

import asyncio
import time
from collections.abc import Callable
from typing import Literal

from device import turns
from device.attention import Attention
from device.conversation import Conversation
from device.hearing import addressing
from device.hearing.transcriber import Heard, Spend, Transcriber
from device.phrases import STOP
from device.reflexes import Reflexes
from device.utterance import Standing, Utterance
from nora.errors import DiskFull
from nora.language.text import is_unfinished, plain, words, yes_or_no

RECEIPT_SECONDS = 0.5
SECOND_HEARING_AFTER_SECONDS = 0.1  # Lets in the faint end of the last word.
NAME_ALONE = 0.8
CLEARLY, KEPT_FRAMES = -0.5, 4
SHORT_WORDS = 9
MOST_ALTERNATIVES = 3

Verdict = Literal["answered", "complete", "unknown"]


class Understanding:
    def __init__(
        self,
        conversation: Conversation,
        transcriber: Transcriber,
        attention: Attention,
        reflexes: Reflexes,
    ) -> None:
        self._talk, self._transcriber = conversation, transcriber
        self._attention, self._reflexes = attention, reflexes
        self._may_hold_pin = reflexes.authentication.may_hold_pin
        self.is_local: Callable[[], bool] = lambda: True
        self.on_withdrawal: Callable[[], object] = lambda: None
        self.understood = False

    async def patience(self, utterance: Utterance, spend: Spend | None) -> float:
        """Fills in the utterance's request, and returns the silence that should end the turn."""
        heard = await self._transcribe(utterance, spend)
        utterance.stages["recognised"] = time.monotonic()
        request = self._attention.request_in(heard.text, utterance, self._is_familiar)
        if utterance.is_answered and words(utterance.request or "").startswith(
            words(request or "")
        ):
            return turns.COMPLETE  # Only a cough came after it.
        await self.withdraw(utterance)
        utterance.request, utterance.doubted, self.understood = request, False, False
        if request == "":
            if heard.score > CLEARLY:  # What follows is quicker to hear alone.
                utterance.before = utterance.frames[:-KEPT_FRAMES]
                del utterance.frames[:-KEPT_FRAMES]
            return NAME_ALONE
        if request is None and not self._deserves_second_hearing(utterance, heard):
            return turns.UNCLEAR if utterance.standing is Standing.FOLLOWING else turns.OVERHEARD
        utterance.speaker = await self._reflexes.introductions.identify(utterance.whole_audio)
        dangling = request is not None and is_unfinished(request.rstrip(",.…- "))
        verdict = "unknown" if request is None else await self._judge(utterance, request, dangling)
        text = heard.text
        if verdict == "unknown" and not dangling and self.is_local():
            verdict, text = await self._hear_again(utterance, heard)
        if verdict == "complete" and utterance.offer:
            utterance.doubted = not await self._transcriber.is_sure_of_change(heard, text)
        self.understood = verdict != "unknown"
        if dangling or (not self.understood and is_unfinished(heard.text)):
            return turns.UNFINISHED
        return turns.COMPLETE if self.understood or not self.is_local() else turns.UNCLEAR

    async def withdraw(self, utterance: Utterance) -> None:
        """Take back what an earlier lull of this turn began."""
        if offer := utterance.offer:
            await self._talk.until(lambda: offer.goals is not None, RECEIPT_SECONDS)
            utterance.offer = None
            if not offer.deferred:
                self._talk.retract(offer)
                self.on_withdrawal()

    async def _transcribe(self, utterance: Utterance, spend: Spend | None) -> Heard:
        """Only what is surely for Nora may leave the device, and never a PIN."""
        addressed = utterance.named or utterance.standing is Standing.SUMMONED
        may_leave = addressed and not self._may_hold_pin("")
        remote = await self._transcriber.ask_server(utterance.audio) if may_leave else None
        heard = remote or await self._transcriber.transcribe(utterance.audio, self._expected, spend)
        # Over Nora no name is needed, and the canceller leaves too little of it to check.
        if utterance.named or utterance.over_speech:
            return heard
        return await self._transcriber.with_name_checked(heard, spend)

    @property
    def _expected(self) -> list[str]:
        return self._talk.question.choices if self._talk.question else []

    def _is_familiar(self, text: str) -> bool:
        asked = self._talk.question is not None and yes_or_no(text) is not None
        return asked or self._is_for_the_voice(text) or self._transcriber.lexicon.is_familiar(text)

    def _is_for_the_voice(self, text: str) -> bool:
        return self._reflexes.find(text) is not None

    def _deserves_second_hearing(self, utterance: Utterance, heard: Heard) -> bool:
        expectant = utterance.standing in (Standing.FOLLOWING, Standing.SUMMONED)
        short = len(heard.text.split()) <= SHORT_WORDS and not addressing.is_backchannel(heard.text)
        return expectant and short and not utterance.over_speech

    async def _judge(self, utterance: Utterance, request: str, dangling: bool) -> Verdict:
        if self._is_for_the_voice(request) or STOP.fullmatch(plain(request)):
            return "complete"
        if dangling or not self.is_local() or self._may_hold_pin(request):
            return "unknown"
        try:
            utterance.offer = offer = self._talk.submit(utterance.intent(request, tentative=True))
        except DiskFull:
            return "unknown"
        if not await self._talk.until(lambda: offer.goals is not None, RECEIPT_SECONDS):
            return "unknown"
        utterance.stages["decided"] = time.monotonic()
        return offer.deferred or "answered"

    async def _hear_again(self, utterance: Utterance, heard: Heard) -> tuple[Verdict, str]:
        if self._may_hold_pin(heard.text):
            return "unknown", heard.text
        await asyncio.sleep(SECOND_HEARING_AFTER_SECONDS)
        sound = utterance.audio if utterance.named else utterance.whole_audio
        others = await self._transcriber.alternatives(sound, heard, self._expected)
        lexicon = self._transcriber.lexicon
        for text in others[:MOST_ALTERNATIVES]:
            request = addressing.after_name(text) or text
            # Words that were not for Nora must not reach the cell by way of a second guess.
            familiar = utterance.request is not None or not lexicon.strangers(
                request, self._expected
            )
            if utterance.is_answered or not familiar:
                continue
            await self.withdraw(utterance)
            if (verdict := await self._judge(utterance, request, False)) != "unknown":
                utterance.request = request
                return verdict, text
        return "unknown", heard.text
