"""The talk, spoken or typed: intents go into the cell, and lines come out of it.

Each source has a conversation of its own. The microphone's is `ROOM`.
"""

import asyncio
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, Literal

from device.outbox import Outbox, Pending, Urgency
from nora.cell import Cell
from nora.cell.retention import FORGOTTEN
from nora.errors import DiskFull
from nora.goals import Status
from nora.messages import ROOM, Intent, Line, Receipt, Remark, focus_key
from nora.redaction import redact

OUTBOX = "secret/voice/outbox"
ACKNOWLEDGEMENT = "One moment."
OWN_LINE_SECONDS = 60
ANSWER_WITHIN_SECONDS = 10  # Anything later is a background result.
QUESTION_SECONDS = SUBJECT_SECONDS = 60
RECENT_EXCHANGES = RECENT_SOURCES = 100


@dataclass
class Exchange:
    """One thing that the person said, and what has come of it."""

    source: str = ROOM
    intent: int | None = None
    attended: bool = False  # Somebody is reading its lines as text.
    silent: bool = False  # Asked from the read-only side, or taken back: the room hears nothing.
    started: float = field(default_factory=time.monotonic)
    goals: list[str] | None = None  # None until the Supervisor has taken it up.
    deferred: Literal["complete", "unknown"] | None = None
    unrecorded: str = ""  # Tentative words join the conversation only once they are taken up.
    lines: list[str] = field(default_factory=list)


@dataclass
class Said:
    line: Line
    at: float = field(default_factory=time.monotonic)
    question: "Said | None" = None  # The latest, until the person says something.


class Conversation:
    def __init__(self, cell: Cell) -> None:
        self.cell = cell
        self.outbox = Outbox.model_validate(cell.get(OUTBOX, {}))
        self.audible = False
        self.followers: dict[Callable[[str], None], str] = {}  # Each with its source.
        self.censor: Callable[[str], str] = lambda text: text
        self.on_line: Callable[[], None] = lambda: None
        self.on_hush: Callable[[], bool] = lambda: False
        self.on_forgetting: Callable[[], None] = lambda: None
        self.the_rest = ""
        self._said: dict[str | None, Said] = {}  # The latest to each source, and to anyone.
        self._exchanges: deque[Exchange] = deque(maxlen=RECENT_EXCHANGES)
        self._changed = asyncio.Event()
        self._receipts_read = max((entry.seq for entry in cell.tail("receipts", 1)), default=0)
        self._lines_read = 0
        self._forgotten_at = cell.changed_at(FORGOTTEN)

    def start(self) -> None:
        self.cell.on_change(self.catch_up)
        self.catch_up()

    @property
    def question(self) -> Line | None:
        return self.question_to(ROOM)

    def question_to(self, source: str) -> Line | None:
        """What Nora has just asked, until the person says something."""
        asked = source in self._said and self._said[source].question
        return asked.line if asked and time.monotonic() - asked.at < QUESTION_SECONDS else None

    def last_said(self, source: str) -> Line | None:
        told = [self._said[key] for key in (source, None) if key in self._said]
        return max(told, key=lambda said: said.at).line if told else None

    def is_alerting(self, source: str) -> bool:
        """Whether the last line was a warning that goes on until someone answers it."""
        line = self.last_said(source)
        return bool(line and line.kind == "alert" and line.goal and self.is_running(line.goal))

    def has_subject(self, source: str) -> bool:
        """Whether the talk has just been about something that "it" could mean."""
        focus = self.cell.get(focus_key(source), {})
        return bool(focus.get("names")) and time.time() - focus["at"] < SUBJECT_SECONDS

    def submit(self, intent: Intent, recorded: bool = False) -> Exchange:
        """Once this returns, the intent is on disk."""
        intent.text = self.censor(redact(intent.text))
        remark = "" if recorded or intent.read_only else intent.text
        with self.cell.transaction(synced=not intent.tentative):
            if remark and not intent.tentative:
                self.record("person", remark, intent.conversation)
            seq = self.cell.append("intents", intent)
        exchange = Exchange(intent.conversation, seq, intent.via == "text", intent.read_only)
        exchange.unrecorded = remark if intent.tentative else ""
        self._exchanges.append(exchange)
        return exchange

    def retract(self, exchange: Exchange) -> None:
        """The person had not finished."""
        exchange.silent = True
        self.outbox.waiting = [p for p in self.outbox.waiting if p.line.intent != exchange.intent]
        with self._if_there_is_room():
            self.cell.append("intents", Intent(retracts=exchange.intent, via="voice"))

    def answer(self, text: str, source: str = ROOM, in_full: bool = False, **line: Any) -> Exchange:
        """An exchange that the Voice settles by itself."""
        exchange = Exchange(source, attended=source != ROOM, goals=[])
        self.reply(exchange, text, in_full, **line)
        return exchange

    def reply(self, exchange: Exchange, text: str, in_full: bool = False, **fields: Any) -> None:
        expires, intent = time.time() + OWN_LINE_SECONDS, exchange.intent or 0
        line = Line(
            text=text, expires=expires, intent=intent, conversation=exchange.source, **fields
        )
        self._deliver(line, exchange, in_full)
        self._wake()

    def announce(self, line: Line) -> None:
        line.text = self.censor(line.text)
        self._deliver(line, None)
        self.save()
        self._wake()

    def hush(self) -> bool:
        """Stop speaking, and drop the rest of the answer. False if nothing was being said."""
        for pending in [p for p in self.outbox.waiting if p.urgency == Urgency.ANSWER]:
            self.outbox.remove(pending)
            self.outbox.miss(pending)
        return self.on_hush()

    def record(
        self, who: Literal["person", "nora"], text: str, source: str | None, cut_off: bool = False
    ) -> None:
        if who == "person":
            text = self.censor(text)
            self.drop_question(source)
        remark = Remark(who=who, text=redact(text), cut_off=cut_off, conversation=source)
        with self._if_there_is_room():
            self.cell.append("conversation", remark)

    def drop_question(self, source: str | None) -> None:
        if source in self._said:
            self._said[source].question = None

    def note_said(self, line: Line, source: str | None) -> None:
        before, said = self._said.pop(source, None), Said(line)
        said.question = Said(line) if line.kind == "ask" else before and before.question
        self._said[source] = said
        for forgotten in [key for key in self._said if key != ROOM][:-RECENT_SOURCES]:
            del self._said[forgotten]

    def save(self) -> None:
        with self._if_there_is_room():
            self.cell.put(OUTBOX, self.outbox)

    def show_state(self, state: str) -> None:
        with self._if_there_is_room():
            self.cell.put("voice/state", state)

    def is_working(self, exchange: Exchange) -> bool:
        """Whether more is on its way: nobody has taken it up, or its work goes on."""
        return exchange.goals is None or any(map(self.is_running, exchange.goals))

    def is_running(self, goal_id: str) -> bool:
        status = self.cell.get(f"goals/{goal_id}", {}).get("status")
        return status in (Status.ACTIVE, Status.WAITING)

    def is_changing(self, exchange: Exchange) -> bool:
        """Whether a change of its work is under way, which may yet lead to a question."""
        goals = (self.cell.get(f"goals/{goal_id}", {}) for goal_id in exchange.goals or ())
        return any(o["kind"] != "reads" for goal in goals for o in goal.get("owed", {}).values())

    def owes_answer(self) -> bool:
        """Whether a recent request has had no more than an acknowledgement."""
        recent = (e for e in self._exchanges if _is_prompt(e) and not e.silent)
        return any(self.is_working(e) and e.lines in ([], [ACKNOWLEDGEMENT]) for e in recent)

    async def until(self, condition: Callable[[], object], seconds: float | None) -> bool:
        try:
            async with asyncio.timeout(seconds):
                while not condition():
                    await self._changed.wait()
        except TimeoutError:
            return False
        self.catch_up()  # The condition may have seen a commit whose doorbell is yet to ring.
        return True

    def catch_up(self) -> None:
        self._heed_forgetting()
        # Receipts first: one commit holds a receipt and its lines, and the lines must not trail.
        receipts = self.cell.read("receipts", after=self._receipts_read)
        entries = [entry for entry in self.cell.unread("say") if entry.seq > self._lines_read]
        by_intent = {exchange.intent: exchange for exchange in self._exchanges}
        for entry in receipts:
            receipt, self._receipts_read = Receipt.model_validate(entry.value), entry.seq
            if exchange := by_intent.get(receipt.intent):
                exchange.goals, exchange.deferred = receipt.goals, receipt.deferred
                if exchange.unrecorded and not receipt.deferred:
                    self.record("person", exchange.unrecorded, exchange.source)
        if entries:
            self._lines_read = entries[-1].seq
            with self._if_there_is_room():
                for line in (Line.model_validate(entry.value) for entry in entries):
                    self._deliver(line, by_intent.get(line.intent))
                self.cell.advance("say", self._lines_read)
                self.save()
        self._wake()

    def _deliver(self, line: Line, exchange: Exchange | None, in_full: bool = False) -> None:
        # Work that was steered since it began still reports to whoever waits for it.
        waiting = [e for e in self._exchanges if e.attended and line.goal in (e.goals or ())]
        readers = [e for e in waiting if e is not exchange] + ([exchange] if exchange else [])
        # Whoever hears a question takes it for theirs, so it reaches no other conversation.
        private = line.kind == "ask" and line.conversation is not None
        readers = [
            reader for reader in readers if not private or reader.source == line.conversation
        ]
        for reader in readers:
            reader.lines.append(line.text)
        if exchange and exchange.silent:
            return
        following = [
            follower
            for follower, source in self.followers.items()
            if not private or source == line.conversation
        ]
        for follower in following:
            follower(line.text)
        urgency = Urgency.ANSWER if exchange and _is_prompt(exchange) else Urgency.RESULT
        elsewhere = private and line.conversation != ROOM
        read = elsewhere or bool(following) or any(reader.attended for reader in readers)
        pending = Pending(
            line=line,
            urgency=Urgency.ALERT if line.kind == "alert" else urgency,
            recorded=read,
            in_full=in_full or "yes" in line.choices,  # A yes is to every name in it.
        )
        if read or not self.audible:
            self.record("nora", line.text, line.conversation)
        if line.conversation != ROOM:
            self.note_said(line, None if line.kind == "alert" else line.conversation)
        if elsewhere:
            return
        if self.audible:
            # The answer has come before the acknowledgement could be spoken.
            stale = [p for p in self.outbox.waiting if p.line.text == ACKNOWLEDGEMENT]
            self.outbox.waiting = [p for p in self.outbox.waiting if p not in stale]
            self.outbox.add(pending)
        else:
            self.outbox.miss(pending)

    def _heed_forgetting(self) -> None:
        if (forgotten_at := self.cell.changed_at(FORGOTTEN)) != self._forgotten_at:
            self._forgotten_at, only_words = forgotten_at, "since" not in self.cell.get(FORGOTTEN)
            # The lines that held a forgotten fact have been taken out in the cell.
            left = self.cell.get(OUTBOX, {}) if only_words else {}
            self.outbox.missed = Outbox.model_validate(left).missed
            self._said, self.the_rest = {}, ""
            self.on_forgetting()
            self.save()

    @contextmanager
    def _if_there_is_room(self) -> Iterator[None]:
        """With the disk full, Nora still talks."""
        with suppress(DiskFull), self.cell.transaction(synced=False):
            yield

    def _wake(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()
        self.on_line()


def _is_prompt(exchange: Exchange) -> bool:
    return time.monotonic() - exchange.started < ANSWER_WITHIN_SECONDS
