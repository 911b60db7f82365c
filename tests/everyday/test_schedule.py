"""The schedule against a model of true time, through daylight saving, jumps and reboots."""

import os
import time
from collections import Counter
from datetime import date, datetime, timedelta
from datetime import time as time_of_day

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nora.deadline import Now
from nora.language.times import Rule
from nora.scheduled import Scheduled
from surfaces.clock.schedule import Schedule

HOUR, DAY = 3_600, 86_400
CHANGES = [
    ("Europe/London", date(2031, 3, 30)),
    ("Europe/London", date(2031, 10, 26)),
    ("America/New_York", date(2031, 3, 9)),
    ("America/New_York", date(2031, 11, 2)),
    ("Australia/Lord_Howe", date(2031, 4, 6)),  # By half an hour.
    ("Australia/Lord_Howe", date(2031, 10, 5)),
]
small_hours = st.builds(time_of_day, st.integers(0, 6), st.sampled_from([0, 15, 30, 59]))
upsets = st.lists(
    st.tuples(
        st.sampled_from(["run", "jump", "set back", "kill", "reboot"]),
        st.integers(1, 90) | st.integers(1, 3 * DAY),
    ),
    max_size=12,
)


@pytest.fixture(autouse=True, scope="module")
def _own_time_zone():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "UTC")
        yield
    time.tzset()


class Pi:
    def __init__(self, zone, day):
        os.environ["TZ"] = zone
        time.tzset()
        self.now = Now(datetime.combine(day, time_of_day(12)).timestamp(), 50, "0")
        self.schedule, self.real, self.events = Schedule([], self.now), 0, []
        self.look()

    def add(self, **fields):
        return self.schedule.add(Scheduled(id=str(len(self.schedule.items)), **fields), self.now)

    def look(self):
        self.events += [(due, self.now.wall, self.real) for due in self.schedule.take_due(self.now)]

    def elapse(self, seconds):
        self.real += seconds
        self.now = Now(self.now.wall + seconds, self.now.steady + seconds, self.now.boot)

    def run(self, seconds):
        end = self.real + seconds
        while self.real < end:
            self.elapse(min(self.schedule.seconds_until_due(self.now) or DAY, end - self.real))
            self.look()

    def jump(self, seconds):
        self.now = self.now._replace(wall=self.now.wall + seconds)
        self.look()

    def set_back(self, seconds):
        self.jump(-seconds)

    def kill(self, seconds, reboot=False, clock_behind=0):
        stored = [item.model_dump_json() for item in self.schedule.items.values()]
        self.elapse(seconds)
        if reboot:
            self.now = Now(self.now.wall - clock_behind, 20, self.now.boot + "+")
        items = map(Scheduled.model_validate_json, stored)
        self.schedule = Schedule(items, self.now, self.schedule.reading)
        self.look()

    def reboot(self, seconds):
        self.kill(seconds, reboot=True)

    @property
    def rang(self):
        return [(due, wall, real) for due, wall, real in self.events if not due.missed]


@pytest.mark.parametrize(("zone", "night"), CHANGES)
@given(at=small_hours, restart=st.integers(0, 2 * DAY))
def test_a_daily_alarm_rings_once_a_day_through_a_change_of_time(zone, night, at, restart):
    pi = Pi(zone, night - timedelta(2))
    pi.add(kind="alarm", rule=Rule(at=at))
    pi.run(restart)
    pi.reboot(0)
    pi.run(3 * DAY - restart)
    moments = [datetime.fromtimestamp(wall) for _, wall, _ in pi.rang]
    assert [m.date() for m in moments] == [night + timedelta(n) for n in (-1, 0, 1)]
    assert len(pi.events) == 3
    for moment in moments:
        wanted = datetime.combine(moment.date(), at)
        skipped = datetime.fromtimestamp(wanted.timestamp()) != wanted
        assert timedelta(0) < moment - wanted <= timedelta(hours=1) if skipped else moment == wanted


@given(change=st.sampled_from(CHANGES), at=small_hours, upsets=upsets)
def test_no_alarm_rings_twice_and_none_is_dropped_silently(change, at, upsets):
    pi = Pi(change[0], change[1] - timedelta(1))
    daily = pi.add(kind="alarm", rule=Rule(at=at))
    once = pi.add(kind="reminder", rule=Rule(at=at, on=change[1]))
    for upset, seconds in [*upsets, ("run", 40 * DAY)]:
        before, seen = pi.now.wall, len(pi.events)
        rung = {due.item.local for due, _, _ in pi.rang if due.item.id == daily.id}
        getattr(pi, upset.replace(" ", "_"))(seconds)
        days = (date.fromtimestamp(before) + timedelta(n) for n in range(42))
        moments = (datetime.combine(day, at) for day in days)
        passed = {m for m in moments if before < m.timestamp() <= pi.now.wall} - rung
        told = [due for due, _, _ in pi.events[seen:] if due.item.id == daily.id]
        if upset == "run":
            assert {due.item.local for due in told if not due.missed} == passed
        else:
            assert bool(told) == bool(passed)
            assert sum(bool(due.missed) for due in told) <= 1
    assert max(Counter((due.item.id, due.item.local) for due, _, _ in pi.rang).values()) == 1
    assert sum(due.item.id == once.id for due, _, _ in pi.events) == 1


@given(change=st.sampled_from(CHANGES), length=st.integers(1, 2 * DAY), upsets=upsets)
def test_a_timer_ends_once_after_its_real_length(change, length, upsets):
    pi = Pi(change[0], change[1] - timedelta(1))
    pi.add(kind="timer", length=length)
    rebooted = False
    for upset, seconds in upsets:
        # After a reboot the wall clock is the only witness, so a jump is taken as a correction.
        if not (rebooted and upset in ("jump", "set back")):
            getattr(pi, upset.replace(" ", "_"))(seconds)
        rebooted |= upset == "reboot"
    pi.run(2 * DAY)
    ((due, _, real),) = pi.events
    assert real - due.late == length
    assert due.missed == ("off" if due.late > 1 else "")


def test_a_timer_set_on_a_day_old_clock_survives_the_sync_with_no_burst():
    pi = Pi("Europe/London", date(2031, 6, 1))
    pi.add(kind="timer", length=600)
    pi.add(kind="alarm", rule=Rule(at=time_of_day(6)))
    pi.run(30)
    pi.jump(3 * DAY)
    pi.run(HOUR)
    told = [(due.item.kind, due.missed, real) for due, _, real in pi.events]
    assert told == [("alarm", "jump", 30), ("timer", "", 600)]


@pytest.mark.parametrize(("syncs", "rings_after"), [(True, 600), (False, 200 + 600)])
def test_a_timer_carried_into_a_boot_with_a_stale_clock(syncs, rings_after):
    pi = Pi("Europe/London", date(2031, 6, 1))
    pi.add(kind="timer", length=600)
    pi.kill(200, reboot=True, clock_behind=DAY)
    pi.run(30)
    pi.jump(DAY * syncs)
    pi.run(HOUR)
    assert [real for _, _, real in pi.rang] == [rings_after]


def test_an_alarm_follows_a_new_time_zone():
    pi = Pi("Europe/London", date(2031, 6, 1))
    pi.add(kind="alarm", rule=Rule(at=time_of_day(18)))
    os.environ["TZ"] = "America/New_York"
    time.tzset()
    pi.reboot(60)
    pi.run(DAY)
    assert [datetime.fromtimestamp(wall).hour for _, wall, _ in pi.rang] == [18]
