"""Learning, naming and forgetting voices, by talking."""

import asyncio
import re
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from device.audio.samples import Samples
from device.hearing.speakers import Speaker, Speakers, is_enough_to_enrol
from nora.errors import BadInput
from nora.language.phrasing import listing, sentence
from nora.language.text import plain, yes_or_no
from nora.messages import ROOM

LESSON_SECONDS = 40
MOST_SAMPLES = 4
_NAME = r"(?P<name>[^\W\d]+(?: [^\W\d]+)?)"
_LEARN = r"(learn|remember|enroll?|register|recogni[sz]e) my voice"
_I_AM = r"(i am|this is|it is|my name is|call me|as)"
_ENROL = [re.compile(p) for p in (rf"{_LEARN}( {_I_AM} {_NAME})?", rf"{_I_AM} {_NAME} {_LEARN}")]
_FORGET = re.compile(rf"(forget|delete|remove) (my voice|(the voice of )?{_NAME}('s voice)?)")
_WHO = re.compile(
    r"who (am i|is (this|speaking|talking))|do you (know who i am|recogni[sz]e (me|my voice))"
)
_WHOSE = re.compile(r"(whose|which|what) voices do you (know|recogni[sz]e)")

# The reply, and whether it asks for more.
Reaction = Callable[[], Awaitable[tuple[str, bool]]]


@dataclass
class _Lesson:
    name: str
    until: float
    samples: list[Samples] = field(default_factory=list)


class Introductions:
    def __init__(self, speakers: Speakers) -> None:
        self.speakers = speakers
        self._lesson: _Lesson | None = None

    async def identify(self, audio: Samples | None) -> Speaker:
        if audio is None or not self.speakers.prints:
            return Speaker()
        return await asyncio.to_thread(self.speakers.identify, audio)

    def find(self, text: str, source: str, audio: Samples | None) -> Reaction | None:
        said = plain(text)
        if self._lesson and source == ROOM and time.monotonic() < self._lesson.until:
            return partial(self._learn, self._lesson, text, audio)
        if found := next(filter(None, (pattern.fullmatch(said) for pattern in _ENROL)), None):
            if source != ROOM:
                return self._unheard
            return partial(self._begin, (found["name"] or "").title())
        if "voice" in said and (found := _FORGET.fullmatch(said)):
            return partial(self._forget, found["name"], audio)
        if _WHO.fullmatch(said):
            return partial(self._who, audio)
        return self._whose if _WHOSE.fullmatch(said) else None

    async def _begin(self, name: str) -> tuple[str, bool]:
        self._lesson = _Lesson(name, time.monotonic() + LESSON_SECONDS)
        return (
            f"Say a sentence or two, {name}. Anything will do." if name else "What's your name?",
            True,
        )

    async def _learn(self, lesson: _Lesson, text: str, audio: Samples | None) -> tuple[str, bool]:
        self._lesson = None
        if audio is None or yes_or_no(text) is False or plain(text) in ("stop", "cancel"):
            return await self._unheard()
        if not lesson.name:
            name = re.sub(rf"^{_I_AM} ", "", plain(text)).split()[:2]
            return await self._begin(" ".join(name).title())
        lesson.samples.append(audio)
        if not is_enough_to_enrol(speech := np.concatenate(lesson.samples)):
            self._lesson = lesson if len(lesson.samples) < MOST_SAMPLES else None
            return (
                ("A little more, please.", True) if self._lesson else ("That was too short.", False)
            )
        try:
            self.speakers.enrol(
                lesson.name, await asyncio.to_thread(self.speakers.voiceprint, speech)
            )
        except BadInput as error:
            return sentence(str(error)), False
        return f"I know your voice now, {lesson.name}.", False

    async def _unheard(self) -> tuple[str, bool]:
        return "I haven't learnt a voice. For that I need to hear you speak.", False

    async def _forget(self, name: str | None, audio: Samples | None) -> tuple[str, bool]:
        if not (name := name or (await self.identify(audio)).name):
            return (
                "I can't tell whose voice that is. Say, forget the voice of, and the name.",
                False,
            )
        try:
            self.speakers.forget(name)
        except BadInput as error:
            return sentence(str(error)), False
        return f"I've forgotten the voice of {name.title()}.", False

    async def _who(self, audio: Samples | None) -> tuple[str, bool]:
        name = (await self.identify(audio)).name
        return f"You sound like {name}." if name else "I don't recognise your voice.", False

    async def _whose(self) -> tuple[str, bool]:
        return f"I know {listing(list(self.speakers.prints)) or 'no voices yet'}.", False
