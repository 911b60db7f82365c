"""The one conversation, spoken or typed: intents go into the cell, and lines come out of it."""

import asyncio
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

from device.outbox import Outbox, Pending, Urgency
from nora.cell import Cell
from nora.goals import Status
from nora.messages import Intent, Line, Receipt, Remark
from nora.redaction import redact

OUTBOX = "secret/voice/outbox"
OWN_LINE_SECONDS = 60
ANSWER_WITHIN_SECONDS = 10  # Anything later is a background result.
RECENT_EXCHANGES = 200


@dataclass
class Exchange:
    """One thing that the person said, and what has come of it."""

    intent: int | None = None
    typed: bool = True
    silent: bool = False  # Asked from the read-only side, or taken back: the room hears nothing.
    attended: bool = True  # Somebody is still reading its lines as text.
    started: float = field(default_factory=time.monotonic)
    goals: list[str] | None = None  # None until the Supervisor has taken it up.
    lines: list[str] = field(default_factory=list)


class Conversation:
    def __init__(self, cell: Cell) -> None:
        self.cell = cell
        self.outbox = Outbox.model_validate(cell.get(OUTBOX, {}))
        self.audible = False
        self.followers: list[Callable[[str], None]] = []
        self.on_line: Callable[[], None] = lambda: None
        self.question: Line | None = None  # The latest line, if it asked something.
        self.last_said = ""
        self._exchanges: deque[Exchange] = deque(maxlen=RECENT_EXCHANGES)
        self._changed = asyncio.Event()
        self._receipts_read = max((entry.seq for entry in cell.tail("receipts", 1)), default=0)

    def start(self) -> None:
        self.cell.on_change(self.catch_up)
        self.catch_up()

    def submit(self, intent: Intent) -> Exchange:
        """Once this returns, the intent is on disk."""
        intent.text = redact(intent.text)
        with self.cell.transaction():
            if intent.text and not intent.read_only:
                self.record("person", intent.text)
            seq = self.cell.append("intents", intent)
        typed = intent.via == "text"
        self._exchanges.append(exchange := Exchange(seq, typed, intent.read_only, attended=typed))
        self.question = self.question if intent.read_only else None
        return exchange

    def retract(self, exchange: Exchange) -> None:
        """The person had not finished."""
        exchange.silent = True
        self.outbox.waiting = [p for p in self.outbox.waiting if p.line.intent != exchange.intent]
        self.cell.append("intents", Intent(retracts=exchange.intent, via="voice"))

    def reply(self, exchange: Exchange, text: str, **line: object) -> None:
        """A line of the Voice's own."""
        fields = {"text": text, "expires": time.time() + OWN_LINE_SECONDS, "intent": 0} | line
        self._deliver(Line.model_validate(fields), exchange)
        self._wake()

    def announce(self, line: Line) -> None:
        self._deliver(line, None)
        self.save()
        self._wake()

    def record(self, who: str, text: str, cut_off: bool = False) -> None:
        with self.cell.transaction(synced=False):
            remark = Remark.model_validate({"who": who, "text": text, "cut_off": cut_off})
            self.cell.append("conversation", remark)

    def save(self) -> None:
        with self.cell.transaction(synced=False):
            self.cell.put(OUTBOX, self.outbox)

    def is_working(self, exchange: Exchange) -> bool:
        """Whether more is on its way: nobody has taken it up, or its work goes on."""
        return exchange.goals is None or any(map(self.is_running, exchange.goals))

    def is_running(self, goal_id: str) -> bool:
        status = self.cell.get(f"goals/{goal_id}", {}).get("status")
        return status in (Status.ACTIVE, Status.WAITING)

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
        # Receipts first: one commit holds a receipt and its lines, and the lines must not trail.
        receipts = self.cell.read("receipts", after=self._receipts_read)
        entries = self.cell.unread("say")
        by_intent = {exchange.intent: exchange for exchange in self._exchanges}
        for entry in receipts:
            receipt, self._receipts_read = Receipt.model_validate(entry.value), entry.seq
            if exchange := by_intent.get(receipt.intent):
                exchange.goals = receipt.goals
        if entries:
            with self.cell.transaction(synced=False):
                for entry in entries:
                    line = Line.model_validate(entry.value)
                    self._deliver(line, by_intent.get(line.intent))
                self.cell.advance("say", entries[-1].seq)
                self.save()
        self._wake()

    def _deliver(self, line: Line, exchange: Exchange | None) -> None:
        # Work that was steered since it began still reports to whoever waits for it.
        waiting = [e for e in self._exchanges if e.attended and line.goal in (e.goals or ())]
        readers = [e for e in waiting if e is not exchange] + ([exchange] if exchange else [])
        for reader in readers:
            reader.lines.append(line.text)
        if exchange and exchange.silent:
            return
        for follower in self.followers:
            follower(line.text)
        prompt = exchange and time.monotonic() - exchange.started < ANSWER_WITHIN_SECONDS
        urgency = (
            Urgency.ALERT if line.kind == "alert" else Urgency.ANSWER if prompt else Urgency.RESULT
        )
        read = bool(self.followers) or any(reader.attended for reader in readers)
        pending = Pending(line=line, urgency=urgency, recorded=read or not self.audible)
        if pending.recorded:
            self.record("nora", line.text)
            self.note_said(line)
        if self.audible:
            self.outbox.add(pending)
        elif not read:
            self.outbox.miss(Pending(line=line, urgency=urgency))

    def note_said(self, line: Line) -> None:
        self.last_said = line.text
        self.question = line if line.kind == "ask" else self.question

    def _wake(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()
        self.on_line()
