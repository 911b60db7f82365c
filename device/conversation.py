"""The one conversation, spoken or typed: intents go into the cell, and lines come out of it."""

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
from nora.messages import Intent, Line, Receipt, Remark
from nora.redaction import redact

OUTBOX = "secret/voice/outbox"
ACKNOWLEDGEMENT = "One moment."
OWN_LINE_SECONDS = 60
ANSWER_WITHIN_SECONDS = 10  # Anything later is a background result.
QUESTION_SECONDS = SUBJECT_SECONDS = 60
RECENT_EXCHANGES = 100


@dataclass
class Exchange:
    """One thing that the person said, and what has come of it."""

    intent: int | None = None
    attended: bool = False  # Somebody is reading its lines as text.
    silent: bool = False  # Asked from the read-only side, or taken back: the room hears nothing.
    started: float = field(default_factory=time.monotonic)
    goals: list[str] | None = None  # None until the Supervisor has taken it up.
    deferred: Literal["complete", "unknown"] | None = None
    unrecorded: str = ""  # Tentative words join the conversation only once they are taken up.
    lines: list[str] = field(default_factory=list)


class Conversation:
    def __init__(self, cell: Cell) -> None:
        self.cell = cell
        self.outbox = Outbox.model_validate(cell.get(OUTBOX, {}))
        self.audible = False
        self.followers: list[Callable[[str], None]] = []
        self.on_line: Callable[[], None] = lambda: None
        self.on_hush: Callable[[], bool] = lambda: False
        self.on_forgetting: Callable[[], None] = lambda: None
        self.last_said = self.the_rest = ""
        self._question: tuple[Line, float] | None = None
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
        """What Nora has just asked, until the person says something."""
        line, asked_at = self._question or (None, 0)
        return line if time.monotonic() - asked_at < QUESTION_SECONDS else None

    def has_subject(self) -> bool:
        """Whether the talk has just been about something that "it" could mean."""
        focus = self.cell.get("notes/focus", {})
        return bool(focus.get("names")) and time.time() - focus["at"] < SUBJECT_SECONDS

    def submit(self, intent: Intent, recorded: bool = False) -> Exchange:
        """Once this returns, the intent is on disk."""
        intent.text = redact(intent.text)
        remark = "" if recorded or intent.read_only else intent.text
        with self.cell.transaction(synced=not intent.tentative):
            if remark and not intent.tentative:
                self.record("person", remark)
            seq = self.cell.append("intents", intent)
        exchange = Exchange(seq, attended=intent.via == "text", silent=intent.read_only)
        exchange.unrecorded = remark if intent.tentative else ""
        self._exchanges.append(exchange)
        return exchange

    def retract(self, exchange: Exchange) -> None:
        """The person had not finished."""
        exchange.silent = True
        self.outbox.waiting = [p for p in self.outbox.waiting if p.line.intent != exchange.intent]
        with self._if_there_is_room():
            self.cell.append("intents", Intent(retracts=exchange.intent, via="voice"))

    def answer(self, text: str, typed: bool, in_full: bool = False, **line: Any) -> Exchange:
        """An exchange that the Voice settles by itself."""
        exchange = Exchange(attended=typed, goals=[])
        self.reply(exchange, text, in_full, **line)
        return exchange

    def reply(self, exchange: Exchange, text: str, in_full: bool = False, **fields: Any) -> None:
        expires, intent = time.time() + OWN_LINE_SECONDS, exchange.intent or 0
        self._deliver(Line(text=text, expires=expires, intent=intent, **fields), exchange, in_full)
        self._wake()

    def announce(self, line: Line) -> None:
        self._deliver(line, None)
        self.save()
        self._wake()

    def hush(self) -> bool:
        """Stop speaking, and drop the rest of the answer. False if nothing was being said."""
        for pending in [p for p in self.outbox.waiting if p.urgency == Urgency.ANSWER]:
            self.outbox.remove(pending)
            self.outbox.miss(pending)
        return self.on_hush()

    def record(self, who: Literal["person", "nora"], text: str, cut_off: bool = False) -> None:
        self._question = None if who == "person" else self._question
        with self._if_there_is_room():
            self.cell.append("conversation", Remark(who=who, text=redact(text), cut_off=cut_off))

    def note_said(self, line: Line) -> None:
        self.last_said = line.text
        self._question = (line, time.monotonic()) if line.kind == "ask" else self._question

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
                    self.record("person", exchange.unrecorded)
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
        for reader in readers:
            reader.lines.append(line.text)
        if exchange and exchange.silent:
            return
        for follower in self.followers:
            follower(line.text)
        urgency = Urgency.ANSWER if exchange and _is_prompt(exchange) else Urgency.RESULT
        read = bool(self.followers) or any(reader.attended for reader in readers)
        pending = Pending(
            line=line,
            urgency=Urgency.ALERT if line.kind == "alert" else urgency,
            recorded=read,
            in_full=in_full,
        )
        if read or not self.audible:
            self.record("nora", line.text)
            self.note_said(line)
        if self.audible:
            # The answer has come before the acknowledgement could be spoken.
            stale = [p for p in self.outbox.waiting if p.line.text == ACKNOWLEDGEMENT]
            self.outbox.waiting = [p for p in self.outbox.waiting if p not in stale]
            self.outbox.add(pending)
        else:
            self.outbox.miss(pending)

    def _heed_forgetting(self) -> None:
        if (forgotten_at := self.cell.changed_at(FORGOTTEN)) != self._forgotten_at:
            self._forgotten_at, self.outbox.missed = forgotten_at, []
            self.last_said = self.the_rest = ""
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
