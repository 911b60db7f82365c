"""Recognition off the event loop: a first hearing, a second one, and a check of on against off."""

import asyncio
import math
import re
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from device.audio.samples import Samples
from device.hearing.lexicon import Lexicon
from device.hearing.recogniser import Encoded, Recogniser
from device.hearing.wake import Spotter
from nora.language.text import words

if TYPE_CHECKING:
    from device.wyoming import Server

UNLIKELY, PLAINLY = -1.1, -0.2  # Mean log-probability of a token.
BEAMS, MOST_RIVALS, MOST_NAMES_SENT = 4, 4, 200
CAREFUL_FRAMES = 300
NEUTRAL_PROMPT = "Hello."
SURE_ODDS = math.log(4)
# How much less likely, in log-probability, known words may be than what was first heard.
BENEFIT_OF_THE_DOUBT, NEARLY = 4.5, 6
_SWITCH = re.compile(r"(?i)\b(on|off)\b")
_POLARITY = frozenset({"on", "off", "not", "no", "lock", "unlock", "open", "close", "up", "down"})

Value = TypeVar("Value")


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

    async def glance(self, samples: Samples, spend: Callable[[float], None]) -> bool:
        return await self._run(spend, self._spotter.suspects_name, samples)

    async def transcribe(
        self,
        samples: Samples,
        expected: Sequence[str] = (),
        spend: Callable[[float], None] | None = None,
    ) -> Heard:
        """`spend` is told the CPU time used, even if the caller has given up by then."""
        self.lexicon.refresh()
        prompt = self.lexicon.prompt(expected)
        speech = await self._run(spend, self._recogniser.encode, samples)
        readings = await self._run(spend, self._recogniser.read, speech, prompt)
        text, score = readings[0] if readings else ("", 0)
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
        speech = await self._run(None, recogniser.encode, samples, CAREFUL_FRAMES)
        likely = [f"{answer[:1].upper()}{answer[1:]}." for answer in expected[:2]]
        likely += self.lexicon.with_names(first.guess)[:2]
        # First with known words alone; then with those that were heard too, for "add apples".
        for vocabulary in dict.fromkeys([known, known.union(words(first.guess).split())]):
            readings = await self._run(
                None, recogniser.read, speech, first.prompt, BEAMS, vocabulary
            )
            texts, likely = [*likely, *(reading.text for reading in readings)], []
            if found := await self._run(None, self._plausible, speech, first, texts):
                return found
        return []

    async def reconsidered(self, heard: Heard, texts: list[str]) -> Heard:
        """The likeliest of `texts` in its place, if that is nearly as likely."""
        if not texts or heard.speech is None:
            return heard
        likelihoods = self._recogniser.likelihoods
        *scores, own = await self._run(
            None, likelihoods, heard.speech, heard.prompt, [*texts, heard.text]
        )
        score, text = max(zip(scores, texts, strict=True))
        return heard._replace(text=text) if own - score <= NEARLY else heard

    async def holds_unprompted(self, heard: Heard) -> bool:
        """The name is in the prompt, so any mumble of two syllables drifts towards it."""
        if heard.speech is None:
            return True
        readings = await self._run(None, self._recogniser.read, heard.speech, NEUTRAL_PROMPT)
        if not readings:
            return False
        texts, likelihoods = [heard.text, readings[0].text], self._recogniser.likelihoods
        own, free = await self._run(None, likelihoods, heard.speech, NEUTRAL_PROMPT, texts)
        return free - own <= BENEFIT_OF_THE_DOUBT

    async def is_surely_on_or_off(self, heard: Heard, text: str) -> bool:
        """Whether the same words with "on" for "off", or "off" for "on", are far less likely."""
        if heard.speech is None or not (switch := _SWITCH.search(text)):
            return True
        other = "off" if switch[0].lower() == "on" else "on"
        rival = text[: switch.start()] + other + text[switch.end() :]
        likelihoods = self._recogniser.likelihoods
        said, unsaid = await self._run(None, likelihoods, heard.speech, heard.prompt, [text, rival])
        return said - unsaid >= SURE_ODDS

    def _plausible(self, speech: Encoded, first: Heard, texts: list[str]) -> list[str]:
        """None of them may turn what was heard into its opposite."""
        distinct = {words(text): text for text in reversed(texts)}
        distinct.pop(words(first.text), None)
        polarity = _POLARITY.intersection(words(first.text).split())
        if not (rivals := [text for said, text in distinct.items() if polarity <= {*said.split()}]):
            return []
        rivals = rivals[::-1][:MOST_RIVALS]
        *scores, best = self._recogniser.likelihoods(speech, first.prompt, [*rivals, first.guess])
        ranked = sorted(zip(scores, rivals, strict=True), reverse=True)
        return [text for score, text in ranked if best - score <= BENEFIT_OF_THE_DOUBT]

    async def _run(
        self, spend: Callable[[float], None] | None, work: Callable[..., Value], *args: Any
    ) -> Value:
        def metered() -> Value:
            before = time.process_time()
            value = work(*args)
            if spend:
                spend(time.process_time() - before)
            return value

        return await asyncio.wrap_future(self._thread.submit(metered))
