"""Taking the PIN out of whatever is said, before anything is stored."""

import re
import time
from typing import NamedTuple

from device.conversation import Conversation, Exchange
from device.numbers import digits_in, runs_in
from device.pin import LENGTHS, Pin
from nora.language.phrasing import count
from nora.language.text import plain, yes_or_no
from nora.messages import ROOM, Intent

_PIN_GIVEN = re.compile(r"(?i)\W*\b(?:with |and )?(?:(?:my|the) |(?<=, )|^|(?<=with ))pin\b(.*)")
_INTRODUCED = re.compile(
    r"(?i)(\W*\b(with|using|and|my|the|pin|code|passcode|number|is|it'?s))*\W*$"
)


class Given(NamedTuple):
    pin: str
    request: str  # What was said besides.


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
        for run in runs_in(text, self.pin.lengths):
            before, after = text[: run.start], text[run.end :]
            # Set apart at the end, it is a try at the PIN, and a near miss would give that away.
            appended = re.search(r"[^\W\d],\s*$", before) and not plain(after)
            if (appended and self.pin.lengths != LENGTHS) or self.pin.may_be(run.digits):
                rest = f"{_INTRODUCED.sub('', before)} {after.strip(' ,.')}".strip()
                return Given(run.digits, "" if asked else rest)
        return Given("", "") if asked and any(runs_in(text, range(3, 100))) else None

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

    def _masked(self, text: str) -> str:
        while self.pin.is_set:
            runs = (run for run in runs_in(text, self.pin.lengths) if self.pin.may_be(run.digits))
            if not (run := next(runs, None)):
                break
            text = f"{text[: run.start]}***{text[run.end :]}"
        return text
