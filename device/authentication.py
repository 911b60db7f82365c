"""Taking the PIN out of whatever is said, before anything is stored."""

import re
import time
from collections.abc import Iterator
from typing import NamedTuple

from device.conversation import Conversation, Exchange
from device.numbers import Run, digits_in, runs_in
from device.pin import LENGTHS, Pin
from nora.language.phrasing import count
from nora.language.text import is_request, is_unfinished, plain, yes_or_no
from nora.messages import ROOM, Intent

_PIN_GIVEN = re.compile(r"(?i)\W*\b(?:with |and )?(?:(?:my|the) |(?<=, )|^|(?<=with ))pin\b(.*)")
_INTRODUCED = re.compile(
    r"(?i)(\W*\b(with|using|and|my|the|pin|code|passcode|number|is|it'?s))*\W*$"
)
_FOR_A_LOCK = re.compile(r"(unlock|lock|open|close|disarm|arm)\b")
_TIME = re.compile(r"[012]?\d[:.][0-5]\d")


class Given(NamedTuple):
    pin: str
    request: str | None  # What was said besides. None if that makes no sense without the PIN.


class Authentication:
    def __init__(self, conversation: Conversation) -> None:
        self._talk, self._cell = conversation, conversation.cell
        self.pin = Pin(self._cell)
        conversation.censor = self._masked

    def find(self, text: str, source: str, goal: str | None = None) -> Given | None:
        """Whatever may hold the PIN goes no further than here. `goal` is one that it answers."""
        if not self.pin.is_set:
            return None
        if (given := _PIN_GIVEN.search(text)) and (pin := digits_in(f"pin {given[1]}")):
            return Given(pin, text[: given.start()])
        question, bare = self._talk.question_to(source), digits_in(text)
        asked = goal in self._asking(None) if goal else bool(question and question.wants_pin)
        asked &= yes_or_no(text) is None
        if bare and (asked or (len(bare) in LENGTHS and not (question or goal))):
            return Given(bare, "")
        if run := next(self._matches(text), None) or _attempt_in(text):
            before, after = _INTRODUCED.sub("", text[: run.start]), text[run.end :].strip(" ,.")
            # Without it, "add … to the list" or "the code is …" would mean something else.
            mentioned = bool(plain(before)) and (
                is_unfinished(text[: run.start].rstrip(" ,")) or bool(plain(f"x {after}") != "x")
            )
            if mentioned and not _FOR_A_LOCK.match(plain(text)):
                return Given(run.digits, None)
            return Given(run.digits, "" if asked else f"{before} {after}".strip())
        garbled = asked and not is_request(text) and any(runs_in(text, range(3, 100)))
        return Given("", "") if garbled else None

    def may_hold_pin(self, text: str) -> bool:
        """Of speech that may yet go on: half of a PIN must not reach the cell either."""
        if not self.pin.is_set:
            return False
        asked = self._talk.question is not None and self._talk.question.wants_pin
        trailing = any(not plain(text[run.end :]) for run in runs_in(text, range(2, 100)))
        return bool(asked or trailing or _PIN_GIVEN.search(text) or self.find(text, ROOM))

    def authenticate(self, given: Given, source: str, answer: Intent | None = None) -> Exchange:
        """`answer` names the goal that it is for. Else it is for this conversation's question."""
        talk = self._talk
        if given.request is None:
            return talk.answer("That may have had your PIN in it, so I've kept none of it.", source)
        if given.pin and self.pin.try_out(given.pin, source):
            talk.drop_question(source)
            if plain(given.request) and not answer:
                return talk.submit(Intent.of(source, text=given.request))
            if answer and answer.goal in self._asking(None):
                return talk.submit(answer)
            if not answer and (asking := self._asking(source)):
                return talk.submit(Intent.of(source, goal=asking[-1], verb="answer"))
            return talk.answer("PIN accepted.", source)
        if self.pin.is_lost:
            return talk.answer(
                "My record of the PIN is damaged. Set a new one with nora pin.", source
            )
        if locked := self.pin.locked_for(time.time()):
            wait = count(round(locked / 60) or 1, "minute")
            return talk.answer(f"Too many wrong PINs. Try again in {wait}.", source)
        retry = "That isn't the PIN. Say just the digits."
        return talk.answer(retry, source, kind="ask", wants_pin=True)

    def _asking(self, source: str | None) -> list[str]:
        """The work that wants the PIN from that source, or from any. The latest is last."""
        goals = {item.value["id"]: item.value for item in self._cell.items("goals/", ["asking"])}
        asking = []
        for goal in goals.values():
            question = goal["question"] or {}
            ours = source is None or question.get("conversation") in (None, source)
            if question.get("kind") == "pin" and ours:
                while goal["parent"] in goals:
                    goal = goals[goal["parent"]]
                asking.append((question["put_at"], goal["id"]))
        return [goal_id for _, goal_id in sorted(asking)]

    def _matches(self, text: str) -> Iterator[Run]:
        """A time of day is no PIN, and must not use up the comparisons."""
        runs = runs_in(text, self.pin.lengths) if self.pin.is_set else ()
        others = (run for run in runs if not _TIME.fullmatch(text[run.start : run.end]))
        return (run for run in others if self.pin.may_be(run.digits))

    def _masked(self, text: str) -> str:
        while run := next(self._matches(text), None):
            text = f"{text[: run.start]}***{text[run.end :]}"
        return text


def _attempt_in(text: str) -> Run | None:
    """A long number after an order to a lock is a try, and a near miss would give the PIN away."""
    runs = runs_in(text, range(LENGTHS[0], 100)) if _FOR_A_LOCK.match(plain(text)) else ()
    for run in runs:
        timed = _TIME.fullmatch(text[run.start : run.end]) and text[: run.start].endswith(" at ")
        if not timed and plain(f"x {text[run.end :]}") == "x":
            return run
    return None
