"""What the Voice does by itself, because it is about the Voice: no Supervisor and no model."""

import re
import time
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from device.audio.samples import Samples
from device.authentication import Authentication, Given
from device.conversation import Conversation, Exchange
from device.hearing.speakers import Speakers
from device.introductions import Introductions, Reaction
from device.outbox import DO_NOT_DISTURB
from device.phrases import REFLEXES
from nora.language.durations import numerals, take_duration
from nora.language.phrasing import clock_time, count
from nora.language.text import plain
from nora.language.values import digits
from nora.messages import ROOM

DEFAULT_VOLUME, VOLUME_STEP, LEAST_VOLUME = 80, 10, 10
DO_NOT_DISTURB_SECONDS = 12 * 3600
MISSED_AT_ONCE = 8

Reflex = Callable[[], Awaitable[Exchange]]
_LEVELS = {"max": 100, "maximum": 100, "full": 100, "half": 50, "min": 0, "minimum": 0}


class Reflexes:
    def __init__(self, conversation: Conversation) -> None:
        self._talk, self._cell = conversation, conversation.cell
        self.authentication = Authentication(conversation)
        self.introductions = Introductions(Speakers(self._cell))

    def find(self, text: str, source: str = ROOM, audio: Samples | None = None) -> Reflex | None:
        """Finding one does nothing yet: the person may still be speaking."""
        if given := self.authentication.find(text, source):
            return partial(self._authenticate, given, source)
        if reaction := self.introductions.find(text, source, audio):
            return partial(self._introduce, source, reaction)
        said = digits(plain(text))
        for name, pattern in REFLEXES.items():
            if (found := pattern.fullmatch(said)) and self._applies(name, said, source):
                reaction_to = source if name == "repeat" else found
                return partial(self._react, text, source, getattr(self, f"_{name}"), reaction_to)
        return None

    def _applies(self, name: str, said: str, source: str) -> bool:
        if name == "rest":
            return bool(self._talk.the_rest)
        # Just after talk of a lamp or the heating, "it" is that.
        return " it " not in f" {said} " or name == "repeat" or not self._talk.has_subject(source)

    async def _authenticate(self, given: Given, source: str) -> Exchange:
        return self.authentication.authenticate(given, source)

    async def _react(
        self, text: str, source: str, reaction: Callable[[Any], str], to: object
    ) -> Exchange:
        self._talk.record("person", text, source)
        return self._talk.answer(reaction(to), source, in_full=True)

    async def _introduce(self, source: str, reaction: Reaction) -> Exchange:
        reply, asks = await reaction()
        return self._talk.answer(reply, source, kind="ask" if asks else "inform")

    def _repeat(self, source: str) -> str:
        line = self._talk.last_said(source)
        return line.text if line else "I haven't said anything yet."

    def _rest(self, _: re.Match[str]) -> str:
        rest, self._talk.the_rest = self._talk.the_rest, ""
        return rest

    def _missed(self, _: re.Match[str]) -> str:
        outbox = self._talk.outbox
        told, outbox.missed = outbox.missed[:MISSED_AT_ONCE], outbox.missed[MISSED_AT_ONCE:]
        self._talk.save()
        more = f" Ask again for {len(outbox.missed)} more." if outbox.missed else ""
        return " ".join(line.text for line in told) + more or "You haven't missed anything."

    def _louder(self, found: re.Match[str], sign: int = 1) -> str:
        step = int(found["by"] or VOLUME_STEP)
        return self._change_volume(self._cell.get("voice/volume", DEFAULT_VOLUME) + sign * step)

    def _softer(self, found: re.Match[str]) -> str:
        return self._louder(found, -1)

    def _set_volume(self, found: re.Match[str]) -> str:
        if not found["to"].isdecimal():
            return self._change_volume(_LEVELS[found["to"]])
        out_of_ten = int(found["to"]) <= 10 and not found[0].endswith("percent")
        return self._change_volume(int(found["to"]) * (10 if out_of_ten else 1))

    def _change_volume(self, percent: int) -> str:
        # By voice it never falls to nothing, or nobody would hear how to undo it.
        self._cell.put("voice/volume", percent := max(LEAST_VOLUME, min(100, percent)))
        return f"Volume {percent} percent."

    def _volume(self, _: re.Match[str]) -> str:
        return f"The volume is {self._cell.get('voice/volume', DEFAULT_VOLUME)} percent."

    def _mute(self, _: re.Match[str]) -> str:
        self._cell.put("voice/muted", True)
        return "The microphone is off. Unmute me from my page, or by typing unmute."

    def _unmute(self, _: re.Match[str]) -> str:
        self._cell.put("voice/muted", False)
        return "I'm listening."

    def _do_not_disturb(self, found: re.Match[str]) -> str:
        seconds, _ = take_duration(numerals(found["length"] or "")) or (DO_NOT_DISTURB_SECONDS, "")
        self._cell.put(DO_NOT_DISTURB, until := time.time() + seconds)
        return f"I'll hold my news until {clock_time(until)}. Alarms will still ring."

    def _disturb(self, _: re.Match[str]) -> str:
        self._cell.delete(DO_NOT_DISTURB)
        held = len(self._talk.outbox.missed)
        return "Do not disturb is off." + (f" You missed {count(held, 'thing')}." if held else "")
