"""When no wake word is needed, and what counts as meant for Nora. Pure; time is an argument."""

from collections.abc import Callable

from device.hearing import addressing
from device.phrases import STOP
from device.utterance import Standing, Utterance
from nora.language.text import is_request, plain

SUMMONED_SECONDS = 8
MOST_STRAYS, MOST_FOLLOW_UPS = 2, 30  # Or one false wake would start a talk with the television.
OWN_WORDS_SECONDS = 3
WORDS_A_SECOND, MOST_GARBLED_WORDS = 6, 4
LEAST_INTERRUPTION_SECONDS = 0.55  # Echo that slips through is over sooner, as Nora pauses.


class Attention:
    def __init__(self, follow_up: float, by_name: bool, open_minded: bool) -> None:
        """`open_minded`: there is a model, so any request may be meant."""
        self._follow_up, self._by_name, self._open_minded = follow_up, by_name, open_minded
        self._following_until = self._summoned_until = self._spoke_until = 0.0
        self._strays = self._follow_ups = 0
        self.own_words = ""

    @property
    def closes_at(self) -> float:
        return max(self._following_until, self._summoned_until)

    def standing(self, now: float, speaking: bool, ringing: bool) -> Standing:
        if now < self._summoned_until:
            return Standing.SUMMONED
        if speaking or now < self._following_until:
            return Standing.FOLLOWING
        return Standing.RINGING if ringing else Standing.OVERHEARD

    def summon(self, now: float) -> None:
        self._summoned_until, self._strays, self._follow_ups = now + SUMMONED_SECONDS, 0, 0

    def close(self) -> None:
        self._following_until = self._summoned_until = 0

    def took_request(self, now: float, named: bool, understood: bool) -> None:
        self._summoned_until = 0
        self._strays = 0 if named or understood else self._strays + 1
        self._follow_ups = 0 if named else self._follow_ups + 1
        self._keep_following(now)

    def spoke(self, now: float, words: str, invites_reply: bool, asked: bool) -> None:
        """`now` is when the playing really ended."""
        self.own_words, self._spoke_until = words, now + OWN_WORDS_SECONDS
        if invites_reply:
            self._keep_following(now)
        if asked and self._strays <= MOST_STRAYS:
            self._summoned_until = now + SUMMONED_SECONDS

    def request_in(
        self, text: str, utterance: Utterance, is_familiar: Callable[[str], bool]
    ) -> str | None:
        """Also notes in the utterance whether the wake word was said."""
        utterance.garbled = False
        may_be_own = utterance.over_speech or utterance.began < self._spoke_until
        is_answer = utterance.standing is Standing.SUMMONED and len(text.split()) <= 4
        if not text or (may_be_own and not is_answer and addressing.is_echo(text, self.own_words)):
            return "" if utterance.named else None
        if (
            utterance.over_speech
            and len(text.split()) > 1 + WORDS_A_SECOND * utterance.voiced_seconds
        ):
            return None  # Made up from a trace of echo, which ended when Nora paused.
        if not self._by_name:
            if utterance.named:
                return addressing.after_stock_word(text)
        elif (request := addressing.after_name(text)) is not None:
            utterance.named = True
            return addressing.first_sentence(request) if utterance.in_crowd else request
        elif addressing.mentions_name(text):
            utterance.named = False  # "Nora is…" has turned out to be "Nora is coming tomorrow".
        if utterance.named or utterance.standing is Standing.SUMMONED:
            return text
        if utterance.standing is Standing.RINGING:
            return text if addressing.silences_alarm(text) else None
        if utterance.standing is Standing.OVERHEARD or addressing.is_backchannel(text):
            return None
        brief = utterance.over_speech and utterance.voiced_seconds < LEAST_INTERRUPTION_SECONDS
        if brief and not STOP.fullmatch(plain(text)):
            return None
        if is_familiar(text) or (self._open_minded and is_request(text)):
            return text
        # The canceller garbles the first syllables, and a few words over Nora mostly mean this.
        few = len(text.split()) <= MOST_GARBLED_WORDS and not utterance.in_crowd
        utterance.garbled = utterance.over_speech and few
        return "Stop." if utterance.garbled else None

    def _keep_following(self, now: float) -> None:
        capped = self._strays >= MOST_STRAYS or self._follow_ups >= MOST_FOLLOW_UPS
        self._following_until = 0 if capped else now + self._follow_up
