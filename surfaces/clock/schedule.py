"""What is due when. The time is passed in, and nothing here touches the disk.

A countdown runs on the seconds since boot, which no setting of the clock disturbs. A rule runs on
local wall time, and rings at most once for each date. Whatever is passed over is reported.
"""

from collections.abc import Iterable, Iterator
from datetime import date, datetime
from typing import Any, Literal, NamedTuple

from nora.deadline import Now
from nora.errors import BadInput
from nora.scheduled import LONGEST_SECONDS, Scheduled

MAX_ITEMS = 5_000
JUMP_SECONDS = 0.5  # The two clocks drifting apart by more than this is a jump.
LATE_SECONDS = 60  # Anything later than this is missed.
LATE_AT_START_SECONDS = 1
DATES_REMEMBERED = 32
WEEK_SECONDS = 7 * 86_400 + 3_600


class Due(NamedTuple):
    item: Scheduled
    late: float
    missed: Literal["", "off", "jump"]  # Why, if it was.


class Schedule:
    def __init__(self, items: Iterable[Scheduled], now: Now, before: Now | None = None) -> None:
        """`before` is any reading of the clocks since their last jump, from an earlier run."""
        self.items = {item.id: item for item in items}
        self.reading = before if before and before.boot == now.boot else now
        self._started = False
        for item in list(self.items.values()):
            if item.local:  # The time zone may have changed.
                item = self._put(item, due=item.local.timestamp())
                weekly = item.rule and item.recurs and not item.rule.day
                if weekly and self._left(item, now) > WEEK_SECONDS:
                    self._aim(item, now.wall)
            elif item.due and item.boot != now.boot:
                self._put(item, steady=now.steady + item.left, boot=now.boot, carried=True)

    def add(self, item: Scheduled, now: Now) -> Scheduled:
        if len(self.items) >= MAX_ITEMS:
            raise BadInput(f"I can keep {MAX_ITEMS:,} timers, alarms and reminders at most")
        if not item.rule:
            return self._count_down(item, item.length, now)
        if not item.rule.after(datetime.fromtimestamp(now.wall)):
            raise BadInput("That time has already passed")
        wanted = (item.kind, item.name, item.rule)
        twin = next((i for i in self.items.values() if (i.kind, i.name, i.rule) == wanted), None)
        item = twin or item
        # Setting it again undoes a skip.
        past = [day for day in item.rung if day < date.fromtimestamp(now.wall)]
        self._aim(self._put(item, rung=past), now.wall)
        return self.items[item.id]

    def get(self, item_id: str) -> Scheduled:
        if item_id not in self.items:
            raise BadInput("It has already ended or been cancelled")
        return self.items[item_id]

    def remove(self, item_id: str) -> Scheduled:
        return self.items.pop(self.get(item_id).id)

    def pause(self, item_id: str, now: Now) -> Scheduled:
        item = self._countdown(item_id)
        return self._put(item, left=self._left(item, now), due=None)

    def resume(self, item_id: str, now: Now) -> Scheduled:
        item = self._countdown(item_id)
        return self._count_down(item, self._left(item, now), now)

    def extend(self, item_id: str, seconds: float, now: Now) -> Scheduled:
        item = self._countdown(item_id)
        left = self._left(item, now) + seconds
        if not 0 < left <= LONGEST_SECONDS:
            raise BadInput("It has less than that left" if seconds < 0 else "That is over a year")
        return self._count_down(item, left, now) if item.due else self._put(item, left=left)

    def skip(self, item_id: str) -> Scheduled:
        """Pass over the next occurrence only."""
        item = self.get(item_id)
        if not (item.local and item.recurs):
            raise BadInput("It doesn't repeat by the day")
        self._spend(item, item.local)
        return self.items[item_id]

    def jumped(self, now: Now) -> bool:
        return abs(now.booted_at - self.reading.booted_at) > JUMP_SECONDS

    def seconds_until_due(self, now: Now) -> float | None:
        return min((self._left(i, now) for i in self.items.values() if i.due), default=None)

    def take_due(self, now: Now) -> list[Due]:
        if self.jumped(now):
            self._follow_jump(now)
        ripe = [item.id for item in self.items.values() if self._left(item, now) <= 0]
        due = [each for item_id in ripe for each in self._take(item_id, now)]
        self._started = True
        return due

    def _take(self, item_id: str, now: Now) -> Iterator[Due]:
        allowed = LATE_SECONDS if self._started else LATE_AT_START_SECONDS
        while (item := self.items.get(item_id)) and item.due:
            if (late := -self._left(item, now)) < 0:
                return
            yield Due(item, late, "" if late <= allowed else "jump" if self._started else "off")
            if not item.recurs:
                del self.items[item_id]
            elif not item.local:
                self._count_down(item, item.length - late % item.length, now)
            elif late <= allowed:
                self._spend(item, item.local)
            else:  # One report stands for all that were passed over.
                self._aim(item, now.wall - allowed)

    def _follow_jump(self, now: Now) -> None:
        set_back, self.reading = now.booted_at < self.reading.booted_at, now
        for item in list(self.items.values()):
            if item.rule and item.recurs and set_back:
                self._aim(item, min(now.wall, (item.due or 0) - 1))
            elif item.due and not item.rule and not item.carried:
                self._count_down(item, self._left(item, now), now)

    @staticmethod
    def _left(item: Scheduled, now: Now) -> float:
        if item.due is None:
            return item.left
        by_wall, by_count = item.due - now.wall, item.steady - now.steady
        return by_wall if item.rule else min(by_wall, by_count) if item.carried else by_count

    def _countdown(self, item_id: str) -> Scheduled:
        if (item := self.get(item_id)).rule:
            raise BadInput("It is set for a time of day")
        return item

    def _count_down(self, item: Scheduled, left: float, now: Now) -> Scheduled:
        ends = {"due": now.wall + left, "steady": now.steady + left}
        return self._put(item, left=left, boot=now.boot, carried=False, **ends)

    def _spend(self, item: Scheduled, local: datetime) -> None:
        rung = [*item.rung, local.date()][-DATES_REMEMBERED:]
        self._aim(self._put(item, rung=rung), local.timestamp())

    def _aim(self, item: Scheduled, after: float) -> None:
        assert item.rule
        local = item.rule.after(datetime.fromtimestamp(after))
        while local and local.date() in item.rung:
            local = item.rule.after(local)
        assert local
        self._put(item, local=local, due=local.timestamp())

    def _put(self, item: Scheduled, **changes: Any) -> Scheduled:
        if any(getattr(item, field) != value for field, value in changes.items()):
            item = item.model_copy(update=changes)
        self.items[item.id] = item
        return item
