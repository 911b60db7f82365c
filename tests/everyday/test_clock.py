"""Conversations about timers, alarms and reminders. A number is that many seconds passing."""

from types import SimpleNamespace

import pytest
from pydantic_core import to_jsonable_python

from nora.bus.wire import MAX_PAYLOAD_BYTES, Event, encode
from nora.errors import DiskFull
from nora.scheduled import Scheduled
from surfaces.clock.schedule import MAX_ITEMS
from surfaces.clock.surface import _told

TALKS = {
    "several timers": [
        ("Set a timer for an hour and a half.", "Timer set for 1 hour and 30 minutes."),
        ("pizza timer, twelve minutes", "Pizza timer set for 12 minutes."),
        (120, ""),
        ("how long is left on the pizza?", "Your pizza timer has 10 minutes left."),
        ("cancel the timer", "Which one: the 1 hour 30 minute timer or the pizza timer?"),
        ("the pizza one", "Cancelled your pizza timer."),
        ("cancel the pasta timer", "You have no such timer, only your 1 hour 30 minute timer."),
        (5280, "Your 1 hour 30 minute timer is done."),
        ("stop", "Stopped."),
        ("timer status", "You have no timers."),
    ],
    "pausing and adjusting": [
        ("start a five minute egg timer", "Egg timer set for 5 minutes."),
        ("pause it", "Paused your egg timer. It has 5 minutes left."),
        (1000, ""),
        (
            "give the eggs timer another minute",
            "Added 1 minute to your egg timer. It has 6 minutes left.",
        ),
        (
            "take ten minutes off the timer",
            "I couldn't change the egg timer. It has less than that left.",
        ),
        ("resume the timer", "Resumed your egg timer. It has 6 minutes left."),
        (359, ""),
        (1, "Your egg timer is done."),
        ("add two minutes", "Snoozed for 2 minutes."),
    ],
    "second thoughts": [
        ("set a timer", "For how long?"),
        ("ten minutes", "Timer set for 10 minutes."),
        ("make it 15", "Timer set for 15 minutes."),
        ("cancel that", "Cancelled your 15 minute timer."),
        ("set a timer for five minutes, no, ten minutes", "Timer set for 10 minutes."),
        ("cancel all timers", "Cancelled your 10 minute timer."),
    ],
    "a weekday alarm": [
        ("wake me at six thirty on weekdays", "Alarm set for 6:30 AM on weekdays."),
        ("set an alarm for 6:30 am every weekday", "Alarm set for 6:30 AM on weekdays."),
        (
            "cancel tomorrow's alarm",
            "I'll skip your 6:30 AM alarm once. It next rings at 6:30 AM on Wednesday.",
        ),
        (33.5 * 3600, "This is your 6:30 AM alarm."),
        ("snooze", "Snoozed for 9 minutes."),
        (540, "This is your snoozed alarm."),
        ("turn off the alarm", "Stopped."),
        ("what alarms do I have?", "You have an alarm at 6:30 AM on weekdays."),
        ("turn off the alarm", "Nothing is ringing. Cancel your alarm at 6:30 AM on weekdays?"),
        ("no", "Okay."),
        ("move my alarm to seven", "Alarm set for 7 AM on weekdays."),
    ],
    "seven is read back and can be corrected": [
        ("set an alarm for seven", "Alarm set for 7 AM tomorrow."),
        ("I meant PM", "Alarm set for 7 PM tomorrow."),
        ("list my alarms", "You have an alarm at 7 PM tomorrow."),
    ],
    "reminders": [
        ("remind me to water my plants", "When?"),
        ("every Sunday at ten", "I'll remind you at 10 AM on Sundays to water your plants."),
        (
            "remind me at 5 to book a table for Friday",
            "I'll remind you at 5 PM tomorrow to book a table for friday.",
        ),
        (
            "in ten minutes remind me to take 2 pills",
            "I'll remind you in 10 minutes to take 2 pills.",
        ),
        (600, "This is your reminder to take 2 pills."),
        (
            "delete the reminder about the plants",
            "Cancelled your reminder to water your plants at 10 AM on Sundays.",
        ),
    ],
    "what cannot be set": [
        ("set a timer for 0 seconds", "I can count down anything from a second to a year."),
        ("set a timer for 9999 days", "I can count down anything from a second to a year."),
        ("set an alarm for 25:00", "There is no such time of day."),
        ("remind me today at 8 am to run", "That time has already passed."),
        ("snooze", "Nothing is ringing."),
    ],
}


@pytest.mark.parametrize("talk", TALKS)
def test_talk(household, talk):
    home = household()
    for said, reply in TALKS[talk]:
        assert (home.say(said) if isinstance(said, str) else home.wait(said)) == reply, said


def test_other_talk_of_timers_and_alarms_changes_nothing(household):
    home = household()
    home.say("set an alarm for 7 am")
    home.say("set a timer for 5 minutes")
    before = home.scheduled()
    for said in (
        "don't set a timer for 5 minutes",
        "do not cancel the timer",
        "set a timer for minus 5 minutes",
        "turn off the smoke alarm",
        "set the burglar alarm",
        "how do I cancel a timer",
        "my sister set an alarm for 6",
        "the alarm went off at 6",
        "did I set a timer for ten minutes?",
        "what time is it",
        "stop",
        "pause",
    ):
        home.say(said)
        assert home.scheduled() == before, said


@pytest.mark.parametrize("ending", ["stop", "Okay, stop it!", "I'm up", 60])
def test_it_rings_until_stopped_or_the_limit(household, ending):
    home = household("[clock]\nring_seconds = 60")
    home.say("timer for one minute")
    home.wait(60)
    (bell,) = home.run_until(lambda: home.streams)
    home.run_until(lambda: len(bell.sound) > 400_000)
    assert (bell.role, bell.open, any(bell.sound)) == (b"alarm", True, True)
    home.say(ending) if isinstance(ending, str) else home.wait(ending)
    home.run_until(lambda: not bell.open)


def test_on_a_full_disk_nothing_is_confirmed_but_a_timer_still_rings(household, monkeypatch):
    def full(*_):
        raise DiskFull

    home = household()
    home.say("set a timer for one minute")
    with monkeypatch.context() as patch:
        patch.setattr(home.clock.cell, "put", full)
        assert home.say("set a timer for 2 minutes").startswith("I couldn't set the timer.")
        assert home.wait(60) == ""
        home.run_until(lambda: home.streams)
    assert home.wait(5) == "Your 1 minute timer is done."
    assert home.wait(200) == ""


def test_a_scheduled_item_holds_no_goal_and_a_board_can_show_it(household):
    home = household()
    home.say("set a tea timer for 3 minutes")
    assert not home.supervisor.beliefs.goals
    due = home.supervisor.beliefs.now + 180
    assert home.cell.get("world/clock/timers") == [
        {"name": "tea timer", "state": "set", "due": due}
    ]


def test_the_result_of_cancelling_thousands_fits_a_message():
    items = [Scheduled(id=f"{n:010}", kind="timer", name="€" * 300) for n in range(MAX_ITEMS)]
    told = to_jsonable_python(_told(items))
    assert [Scheduled(**each).id for each in told] == [item.id for item in items]
    assert len(encode(Event("1", "result", told))) < MAX_PAYLOAD_BYTES


def test_a_call_that_a_crash_cut_short_sets_its_timer_once(household):
    home = household()
    home.say("set a timer for ten minutes")
    run, call = home.loop.run_until_complete, home.calls[-1]
    run(home.clock.stop())
    run(home.clock.start())
    again = run(home.clock.timer(SimpleNamespace(call=call), 600))
    assert [item["id"] for item in home.scheduled("timer")] == [again.id]
