"""The schedule on disk, its wake-ups and its bell."""

import asyncio
import heapq
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any, Literal
from uuid import uuid4

from pydantic import Field

from nora.bus.invocation import Invocation
from nora.deadline import Now, read_clocks
from nora.errors import BadInput, CallFailed, NoraError
from nora.language.times import Rule
from nora.scheduled import LONGEST_SECONDS, RINGING_KINDS, SHORTEST_REPEAT_SECONDS, Scheduled
from nora.settings.clock import ClockSettings
from nora.settings.routines import RoutinesSettings, timing
from nora.surface import Surface, changes, reads
from surfaces.clock import bell
from surfaces.clock.schedule import MAX_ITEMS, Due, Schedule

JUMP_CHECK_SECONDS = 5  # While anything is scheduled, the two clocks are compared this often.
STILL_WAKE_SECONDS = 600  # An alarm that was missed by less than this rings all the same.
SHOWN = 20
TOLD_IN_FULL = 100
LAST_SET = "journal/clock/last-set"  # The latest call that set something, and the id of that.

Seconds = Annotated[float, Field(ge=1, le=LONGEST_SECONDS)]
Name = Annotated[str, Field(max_length=300)]

log = logging.getLogger(__name__)


class ClockSurface(Surface):
    name = "clock"

    def now(self) -> Now:
        return read_clocks()

    async def start(self) -> None:
        self._options, now = self.settings.of(ClockSettings), self.now()
        stored = (Scheduled(**item.value) for item in self.cell.items("world/clock/schedule/"))
        self._saved = {item.id: item for item in stored}
        before = self.belief("reading")
        self._schedule = Schedule(self._saved.values(), now, before and Now(*before))
        self._wake_up: asyncio.TimerHandle | None = None
        self._bell: asyncio.Task[None] | None = None
        self._unreported: list[Due] = []
        self._last_set: dict[str, str] = self.cell.get(LAST_SET, {})
        # Each with the steady time at which it gives up.
        self._ringing: list[tuple[Scheduled, float]] = [
            (Scheduled(**each["item"]), each["until"])
            for each in self.belief("ringing", [])
            if before and Now(*before).boot == now.boot
        ]
        self._adopt_routines(now)
        self.tick()

    async def stop(self) -> None:
        for pending in (self._wake_up, self._bell):
            if pending:
                pending.cancel()

    @changes(resumable=True)
    async def timer(self, call: Invocation, seconds: Seconds, name: Name = "") -> Scheduled:
        """Start a timer."""
        return await self.set(call, "timer", name, seconds=seconds)

    @changes(resumable=True)
    async def set(
        self,
        call: Invocation,
        kind: Literal["timer", "alarm", "reminder", "request"],
        name: Name = "",
        rule: Rule | None = None,
        seconds: Seconds | None = None,
        repeats: bool = False,
        replaces: str | None = None,
    ) -> Scheduled:
        """Set an alarm or a reminder, by a `rule` in local time or `seconds` from now.

        A reminder's `name` completes "a reminder…": "to call Sam". With `repeats`, it comes every
        `seconds`. `replaces` is the id of one to cancel.
        """
        if kind == "request" and call.call.authority:
            raise CallFailed("Only a person can leave a request for later", "refused")
        if (rule is None) == (seconds is None):
            raise BadInput("Give either a rule or seconds")
        if repeats and seconds and seconds < SHORTEST_REPEAT_SECONDS:
            raise BadInput("I can repeat something every minute at most")
        if saved := self._last_set.get(call.call.id):  # A crash took only the reply.
            return self._schedule.get(saved)
        item = Scheduled(kind=kind, name=name, rule=rule, length=seconds or 0)
        with self._change() as now:
            if replaces:
                self._schedule.remove(replaces)
            item = self._add(item, now, repeats=repeats and not rule)
            self._last_set = {call.call.id: item.id}
            return item

    @changes()
    async def cancel(self, ids: list[str]) -> list[Any]:
        """Cancel timers, alarms or reminders for good."""
        with self._change():
            return _told([self._schedule.remove(each) for each in ids])

    @changes()
    async def skip(self, ids: list[str]) -> list[Any]:
        """Leave out the next time of alarms or reminders that repeat."""
        with self._change():
            return _told([self._schedule.skip(each) for each in ids])

    @changes()
    async def pause(self, ids: list[str]) -> list[Any]:
        """Hold timers where they are."""
        with self._change() as now:
            return _told([self._schedule.pause(each, now) for each in ids])

    @changes()
    async def resume(self, ids: list[str]) -> list[Any]:
        """Let paused timers run on."""
        with self._change() as now:
            return _told([self._schedule.resume(each, now) for each in ids])

    @changes()
    async def extend(self, ids: list[str], seconds: float) -> list[Any]:
        """Add time to timers, or with a negative number take it off."""
        with self._change() as now:
            return _told([self._schedule.extend(each, seconds, now) for each in ids])

    @changes(resumable=True)
    async def silence(self) -> list[Scheduled]:
        """Stop whatever is ringing. An alarm that repeats stays set."""
        stopped, self._ringing = [item for item, _ in self._ringing], []
        self.tick()
        return stopped

    @changes()
    async def snooze(self, seconds: Seconds | None = None) -> list[Scheduled]:
        """Stop whatever is ringing, and have it ring again later."""
        if not self._ringing:
            raise BadInput("Nothing is ringing")
        length = seconds or self._options.snooze_minutes * 60
        with self._change() as now:
            again = []
            for item, _ in self._ringing:
                name = item.name or "snoozed" * (item.kind == "alarm")
                again.append(self._add(Scheduled(kind=item.kind, name=name, length=length), now))
            self._ringing = []
            return again

    @reads()
    async def upcoming(self, most: Annotated[int, Field(ge=1, le=MAX_ITEMS)] = 50) -> list[Any]:
        """What is scheduled, soonest first, with the ids that the other effectors take."""
        return [{"id": item.id, "kind": item.kind} | _row(item) for item in self._soonest(most)]

    def tick(self) -> None:
        """Ring, report and save what is due. A full disk does not keep the bell quiet."""
        self._take_due(self.now())
        try:
            self._save()
        except NoraError as error:
            log.warning("The schedule could not be saved: %s", error)
        finally:
            self._arm()

    @contextmanager
    def _change(self) -> Iterator[Now]:
        """All of it is on disk at the end of the block, or none of it has happened."""
        self._take_due(now := self.now())
        before = dict(self._schedule.items), self._ringing, self._last_set
        try:
            yield now
            self._save()
        except BaseException:
            self._schedule.items, self._ringing, self._last_set = before
            self.tick()
            raise
        self._arm()

    def _add(self, item: Scheduled, now: Now, **fields: Any) -> Scheduled:
        return self._schedule.add(item.model_copy(update={"id": uuid4().hex[:10], **fields}), now)

    def _adopt_routines(self, now: Now) -> None:
        wanted = {
            name: Scheduled(kind="routine", name=name, **timing(routine.when))
            for name, routine in self.settings.of(RoutinesSettings).by_name.items()
            if routine.when
        }
        for item in [item for item in self._schedule.items.values() if item.kind == "routine"]:
            same = wanted.get(item.name)
            if same and (same.rule, same.length) == (item.rule, item.length):
                del wanted[item.name]
            else:
                self._schedule.remove(item.id)
        for item in wanted.values():
            self._add(item, now)

    def _take_due(self, now: Now) -> None:
        self._ringing = [(item, until) for item, until in self._ringing if until > now.steady]
        options = self._options
        for due in self._schedule.take_due(now):
            self._unreported.append(due)
            kind = due.item.kind
            wakes = kind == "alarm" and due.late < STILL_WAKE_SECONDS
            if kind in RINGING_KINDS and (wakes or not due.missed):
                limit = options.reminder_seconds if kind == "reminder" else options.ring_seconds
                self._ringing.append((due.item, now.steady + limit))
        if self._ringing and not self._bell:
            self._sound()

    def _save(self) -> None:
        items, saved = self._schedule.items, self._saved
        gone = [item for item in saved.values() if item.id not in items]
        changed = [item for item in items.values() if saved.get(item.id) is not item]
        ringing = [{"item": i.model_dump(mode="json"), "until": t} for i, t in self._ringing]
        with self.cell.transaction():
            for item in gone:
                self.cell.delete(f"world/clock/schedule/{item.kind}/{item.id}")
            for item in changed:
                self.believe(f"schedule/{item.kind}/{item.id}", item)
            for kind in {item.kind for item in (*gone, *changed)}:
                self.believe(f"{kind}s", [_row(item) for item in self._soonest(SHOWN, kind)])
            self.describe("reading", list(self._schedule.reading))
            self.describe("ringing", ringing)
            if changed:
                self.cell.put(LAST_SET, self._last_set)
            if self._unreported:
                self.report([due._asdict() for due in self._unreported])
        self._saved, self._unreported = dict(items), []

    def _soonest(self, most: int, kind: str | None = None) -> list[Scheduled]:
        items = (item for item in self._schedule.items.values() if kind in (None, item.kind))
        return heapq.nsmallest(most, items, key=lambda item: item.due or float("inf"))

    def _sound(self) -> None:
        kinds = {item.kind for item, _ in self._ringing}
        loudest = next(kind for kind in RINGING_KINDS if kind in kinds)
        self._bell = asyncio.create_task(bell.ring(self.home, loudest))

    def _arm(self) -> None:
        if self._bell and not self._ringing:
            self._bell.cancel()
            self._bell = None
        if self._wake_up:
            self._wake_up.cancel()
        now = self.now()
        times = [until for _, until in self._ringing]
        if (seconds := self._schedule.seconds_until_due(now)) is not None:
            times.append(now.steady + seconds)
        if self._unreported:
            times.append(now.steady + JUMP_CHECK_SECONDS)
        if times:
            self._sleep_until(min(times))

    def _sleep_until(self, steady: float) -> None:
        """Each look at the clocks costs the same, however much is scheduled."""
        now, loop = self.now(), asyncio.get_running_loop()
        if now.steady >= steady or self._schedule.jumped(now):
            self._wake_up = loop.call_later(0, self.tick)
        else:
            seconds = min(steady - now.steady, JUMP_CHECK_SECONDS)
            self._wake_up = loop.call_later(seconds, self._sleep_until, steady)


def _told(items: list[Scheduled]) -> list[Any]:
    """Most of thousands go by their ids, or the result of a change would not fit a message."""
    return [
        item if n < TOLD_IN_FULL or item.kind == "request" else {"id": item.id, "kind": item.kind}
        for n, item in enumerate(items)
    ]


def _row(item: Scheduled) -> dict[str, Any]:
    state = "paused" if item.due is None else "repeats" if item.recurs else "set"
    return {"name": item.label, "state": state, "due": item.due}
