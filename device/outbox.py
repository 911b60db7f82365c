"""Lines that wait to be spoken, and which goes next. Time is an argument."""

from datetime import datetime
from enum import IntEnum

from pydantic import BaseModel

from nora.cell import Cell
from nora.messages import Line
from nora.settings.voice import VoiceSettings

MOST_KEPT = 200
DO_NOT_DISTURB = "voice/do-not-disturb"  # Until when.


class Urgency(IntEnum):
    ALERT = 0  # Does not wait for a gap.
    ANSWER = 1
    RESULT = 2  # Waits for a gap in the talk, and is held in quiet hours.


class Pending(BaseModel):
    line: Line
    urgency: Urgency
    recorded: bool = False  # It is in the conversation already, having been read as text.
    in_full: bool = False  # Its lists are not summarised.
    live: str = ""  # In place of the text: a Realtime response that is still arriving.
    retries: int = 0


class Outbox(BaseModel):
    waiting: list[Pending] = []
    missed: list[Line] = []

    def add(self, pending: Pending) -> None:
        self.waiting = [p for p in self.waiting if not _repeats(pending.line, p.line)]
        self.waiting.append(pending)
        if len(self.waiting) > MOST_KEPT:
            oldest = max(self.waiting, key=lambda p: p.urgency)
            self.waiting.remove(oldest)
            self.miss(oldest)

    def next(self, now: float, least: Urgency, quiet: bool) -> Pending | None:
        """The most urgent line down to `least`. It stays until it is removed, as heard."""
        for pending in list(self.waiting):
            if pending.line.expires < now or (quiet and pending.urgency == Urgency.RESULT):
                self.waiting.remove(pending)
                self.miss(pending)
        due = (pending for pending in self.waiting if pending.urgency <= least)
        return min(due, key=lambda pending: pending.urgency, default=None)

    def remove(self, pending: Pending) -> None:
        self.waiting = [other for other in self.waiting if other is not pending]

    def miss(self, pending: Pending) -> None:
        """Keep it for "what did I miss?". An answer or a question would be out of date by then."""
        is_news = pending.line.goal is not None or pending.line.intent is None
        if is_news and pending.line.kind != "ask" and not pending.recorded:
            others = [line for line in self.missed if not _repeats(pending.line, line)]
            self.missed = [*others, pending.line][-MOST_KEPT:]


def _repeats(line: Line, earlier: Line) -> bool:
    """A goal's latest line takes the place of its earlier warnings."""
    return earlier.kind == "alert" and earlier.goal is not None and earlier.goal == line.goal


def is_quiet(cell: Cell, settings: VoiceSettings, now: datetime) -> bool:
    if now.timestamp() < cell.get(DO_NOT_DISTURB, 0):
        return True
    start, end = settings.quiet_hours or (now.time(), now.time())
    return start <= now.time() < end if start <= end else not end <= now.time() < start
