"""Recognition off the event loop: a first hearing, a second one, and checks of single words."""

import asyncio
import math
import re
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from device.audio.samples import Samples
from device.hearing import addressing
from device.hearing.lexicon import Lexicon, is_in_style, may_replace
from device.hearing.recogniser import Encoded, Recogniser
from device.hearing.wake import Spotter
from nora.language.phrasing import upper_first
from nora.language.text import words

if TYPE_CHECKING:
    from device.wyoming import Server

UNLIKELY, PLAINLY = -1.1, -0.2  # Mean log-probability of a token.
BEAMS, MOST_RIVALS, MOST_NAMES_SENT = 4, 6, 200
NEUTRAL_PROMPT = "Hello."
# Log-probabilities, each between what real speech gets and what an echo of the prompt gets.
NAME_UNPROMPTED, WORDS_UNPROMPTED = -7, -3
SURE_ODDS, SURE_WORD = math.log(4), math.log(0.5)
# How much less likely, in log-probability, known words may be than what was first heard.
BENEFIT_OF_THE_DOUBT, NEARLY = 4.5, 6
_EXTENT = re.compile(r"(?i)\d+(?= ?(?:%|°|percent|degrees))|\b(?:house|home|flat|every\w*)\b")
_SWITCH = re.compile(r"(?i)\b(on|off)\b")

Value = TypeVar("Value")
Spend = Callable[[float], None]  # Told of CPU seconds.


class Heard(NamedTuple):
    text: str
    guess: str  # The same, however unlikely.
    score: float
    speech: Encoded | None  # None if a server heard it.
    prompt: str


class Transcriber:
    def __init__(self, recogniser: Recogniser, spotter: Spotter, lexicon: Lexicon) -> None:
        self._recogniser, self._spotter, self.lexicon = recogniser, spotter, lexicon
        self.server: Server | None = None
        self._thread = ThreadPoolExecutor(1)

    async def glance(self, samples: Samples, spend: Spend) -> bool:
        return await self._run(spend, self._spotter.suspects_name, samples)

    async def transcribe(
        self,
        samples: Samples,
        expected: Sequence[str] = (),
        spend: Spend | None = None,
    ) -> Heard:
        """`spend` is told the CPU time used, even if the caller has given up by then."""
        self.lexicon.refresh()
        prompt = self.lexicon.prompt(expected)
        speech = await self._run(spend, self._recogniser.encode, samples)
        readings = await self._run(spend, self._recogniser.read, speech, prompt)
        text, score = readings[0] if readings else ("", 0)
        if (request := addressing.after_name(text) or text) and is_in_style(request):
            scores = await self._unprompted(speech, text.rstrip(".?!"), spend)
            text = text if scores.mean() > WORDS_UNPROMPTED else ""
        return Heard(text if score > UNLIKELY else "", text, score, speech, prompt)

    async def ask_server(self, samples: Samples) -> Heard | None:
        if self.server is None or not self.server.is_there:
            return None
        self.lexicon.refresh()
        text = await self.server.transcribe(samples, self.lexicon.names[:MOST_NAMES_SENT])
        return None if text is None else Heard(text, "", 0, None, "")

    async def alternatives(
        self, samples: Samples, first: Heard, expected: Sequence[str]
    ) -> list[str]:
        """What it may have been, in words that Nora knows. The likeliest comes first."""
        if not first.guess or first.score > PLAINLY:
            return []
        recogniser, known = self._recogniser, self.lexicon.spellings(expected)
        speech = await self._run(None, recogniser.encode, samples)
        likely = [f"{upper_first(answer)}." for answer in expected[:2]]
        likely += self.lexicon.with_names(first.guess)[:2]
        request = addressing.after_name(first.guess) or first.guess
        for usual in self.lexicon.usual_requests_like(request):
            likely.append(first.guess.replace(request, usual))
        # First with known words alone; then with those that were heard too, for "add apples".
        for vocabulary in dict.fromkeys([known, known.union(words(first.guess).split())]):
            readings = await self._run(
                None, recogniser.read, speech, first.prompt, BEAMS, vocabulary
            )
            texts, likely = [*likely, *(reading.text for reading in readings)], []
            if found := await self._plausible(first._replace(speech=speech), texts):
                return found
        return []

    async def with_name_checked(self, heard: Heard, spend: Spend | None = None) -> Heard:
        """With Nora's name if that was misspelt. Nothing, if it is only the prompt's echo."""
        if (speech := heard.speech) is None:
            return heard
        if addressing.after_name(heard.text) is None:
            restored = addressing.with_name_restored(heard.text)
            if not (near := await self._within(NEARLY, heard, heard.text, restored)):
                return heard
            heard = heard._replace(text=near[0])
        *_, of_the_name = await self._unprompted(speech, addressing.up_to_name(heard.text), spend)
        return heard if of_the_name > NAME_UNPROMPTED else heard._replace(text="", guess="")

    async def is_sure_of_change(self, heard: Heard, text: str) -> bool:
        """Of the words on which a wrong switch hangs: how much, how widely, and "on" or "off"."""
        if (speech := heard.speech) is None:
            return True
        for extent in _EXTENT.finditer(text):
            score, so_far = self._recogniser.token_likelihoods, text[: extent.end()]
            if (await self._run(None, score, speech, heard.prompt, so_far))[-1] < SURE_WORD:
                return False
        if not (switch := _SWITCH.search(text)):
            return True
        other = "off" if switch[0].lower() == "on" else "on"
        rival = text[: switch.start()] + other + text[switch.end() :]
        return not await self._within(SURE_ODDS, heard, text, [rival])

    async def _plausible(self, first: Heard, texts: list[str]) -> list[str]:
        distinct = {words(text): text for text in reversed(texts)}
        distinct.pop(words(first.text), None)
        rivals = [text for text in reversed(distinct.values()) if may_replace(first.guess, text)]
        return await self._within(BENEFIT_OF_THE_DOUBT, first, first.guess, rivals[:MOST_RIVALS])

    async def _unprompted(self, speech: Encoded, text: str, spend: Spend | None) -> Samples:
        """Whisper makes its prompt out of any unclear sound, but not without the prompt."""
        score = self._recogniser.token_likelihoods
        return await self._run(spend, score, speech, NEUTRAL_PROMPT, text)

    async def _within(self, margin: float, heard: Heard, text: str, rivals: list[str]) -> list[str]:
        """The rivals that are at most `margin` less likely than `text`, the likeliest first."""
        if not rivals:
            return []
        score = self._recogniser.likelihoods
        own, *scores = await self._run(None, score, heard.speech, heard.prompt, [text, *rivals])
        ranked = sorted(zip(scores, rivals, strict=True), reverse=True)
        return [rival for likelihood, rival in ranked if own - likelihood <= margin]

    async def _run(self, spend: Spend | None, work: Callable[..., Value], *args: Any) -> Value:
        def metered() -> Value:
            before = time.process_time()
            value = work(*args)
            if spend:
                spend(time.process_time() - before)
            return value

        return await asyncio.wrap_future(self._thread.submit(metered))
