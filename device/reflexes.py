"""What the Voice does by itself, because it is about the Voice: no Supervisor and no model."""

import re
import time
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Literal

from device.audio.samples import Samples
from device.conversation import Conversation, Exchange
from device.hearing.speakers import Speakers
from device.introductions import Introductions, Reaction
from device.outbox import DO_NOT_DISTURB
from device.phrases import REFLEXES
from device.pin import Pin, digits_in
from nora.language.durations import numerals, take_duration
from nora.language.phrasing import clock_time, count
from nora.language.text import plain, yes_or_no
from nora.language.values import digits
from nora.messages import Intent

DEFAULT_VOLUME, VOLUME_STEP, LEAST_VOLUME = 80, 10, 10
DO_NOT_DISTURB_SECONDS = 12 * 3600
MISSED_AT_ONCE = 8

Reflex = Callable[[], Awaitable[Exchange]]
_PIN_GIVEN = re.compile(r"(?i)\W*\b(?:with |and )?(?:(?:my|the) |(?<=, )|^|(?<=with ))pin\b(.*)")
_LEVELS = {"max": 100, "maximum": 100, "full": 100, "half": 50, "min": 0, "minimum": 0}


class Reflexes:
    def __init__(self, conversation: Conversation) -> None:
        self._talk, self._cell = conversation, conversation.cell
        self.pin = Pin(self._cell)
        self.introductions = Introductions(Speakers(self._cell))

    def find(self, text: str, typed: bool, audio: Samples | None = None) -> Reflex | None:
        """Finding one does nothing yet: the person may still be speaking."""
        if given := self._pin_in(text):
            return partial(self._authenticate, *given, typed)
        if reaction := self.introductions.find(text, audio):
            return partial(self._introduce, typed, reaction)
        said = digits(plain(text))
        for name, pattern in REFLEXES.items():
            if (found := pattern.fullmatch(said)) and self._applies(name, said):
                return partial(self._react, text, typed, partial(getattr(self, f"_{name}"), found))
        return None

    def may_hold_pin(self, text: str) -> bool:
        """Half of a PIN must not reach the cell either."""
        asked = self._talk.question is not None and self._talk.question.wants_pin
        return self.pin.is_set and bool(asked or digits_in(text) or _PIN_GIVEN.search(text))

    def _applies(self, name: str, said: str) -> bool:
        if name == "rest":
            return bool(self._talk.the_rest)
        # Just after talk of a lamp or the heating, "it" is that.
        return " it " not in f" {said} " or name == "repeat" or not self._talk.has_subject()

    async def _react(self, text: str, typed: bool, reaction: Callable[[], str]) -> Exchange:
        self._talk.record("person", text)
        return self._talk.answer(reaction(), typed, in_full=True)

    async def _introduce(self, typed: bool, reaction: Reaction) -> Exchange:
        reply, asks = await reaction()
        return self._talk.answer(reply, typed, kind="ask" if asks else "inform")

    def _repeat(self, _: re.Match[str]) -> str:
        return self._talk.last_said or "I haven't said anything yet."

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

    def _pin_in(self, text: str) -> tuple[str, str] | None:
        """The digits and the rest of the request. Whatever may hold the PIN goes no further."""
        if not self.pin.is_set:
            return None
        if (given := _PIN_GIVEN.search(text)) and (pin := digits_in(f"pin {given[1]}")):
            return pin, text[: given.start()]
        question, bare = self._talk.question, digits_in(text)
        if question and question.wants_pin and yes_or_no(text) is None:
            has_digits = len(re.findall(r"\d", digits(plain(text)))) >= 3
            return (bare or "", "") if bare or has_digits else None
        return (bare, "") if bare and len(bare) >= 4 and not question else None

    async def _authenticate(self, pin: str, request: str, typed: bool) -> Exchange:
        via: Literal["text", "voice"] = "text" if typed else "voice"
        asking = [
            goal["id"]
            for goal in (item.value for item in self._cell.items("goals/", ["asking"]))
            if goal["question"] and goal["question"]["kind"] == "pin"
        ]
        if accepted := bool(pin) and self.pin.try_out(pin):
            if plain(request):
                return self._talk.submit(Intent(text=request, via=via))
            if asking:
                return self._talk.submit(Intent(goal=asking[-1], verb="answer", via=via))
        if accepted:
            return self._talk.answer("PIN accepted.", typed)
        if locked := self.pin.locked_for(time.time()):
            wait = count(round(locked / 60) or 1, "minute")
            return self._talk.answer(f"Too many wrong PINs. Try again in {wait}.", typed)
        retry = "That isn't the PIN. Say just the digits."
        return self._talk.answer(retry, typed, kind="ask", wants_pin=True)
