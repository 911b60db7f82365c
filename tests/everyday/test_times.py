from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nora.errors import BadInput
from nora.language.durations import numerals, say_duration, take_duration
from nora.language.times import take_when

MONDAY = datetime(2031, 1, 6)


@pytest.mark.parametrize(
    ("said", "seconds"),
    {
        "Twelve minutes": 720,
        "an hour and a half": 5400,
        "a 5-minute timer": 300,
        "a thirty second timer": 30,
        "1½ hours": 5400,
        "1 1/2 hours": 5400,
        "one hundred and twenty seconds": 120,
        "two and a half minutes": 150,
        "three quarters of an hour": 2700,
        "a quarter of an hour": 900,
        "an hour and a quarter": 4500,
        "a half hour": 1800,
        "two point five hours": 9000,
        ".5 hours": 1800,
        "1h30m": 5400,
        "one hour twenty": 4800,
        "a couple of minutes": 120,
        "3 hours, 10 minutes and 5 seconds": 11_405,
        "for to minutes": 120,
    }.items(),
)
def test_lengths(said, seconds):
    assert take_duration(numerals(said))[0] == seconds


@given(st.integers(1, 30_000_000))
def test_a_length_that_is_said_back_reads_the_same(seconds):
    assert take_duration(numerals(say_duration(seconds))) == (seconds, "")


@pytest.mark.parametrize(
    ("hour", "purpose", "said", "meant"),
    [
        (21, "alarm", "at seven", "7 AM tomorrow"),
        (15, "alarm", "at seven", "7 PM today"),
        (18, "waking", "at seven", "7 AM tomorrow"),
        (14, "waking", "at four", "4 PM today"),
        (1, "waking", "at seven", "7 AM today"),
        (21, "other", "at five", "5 PM tomorrow"),
        (9, "other", "tomorrow at three", "3 PM tomorrow"),
        (9, "alarm", "tomorrow at five", "5 AM tomorrow"),
        (9, "other", "at seven oh five p.m.", "7:05 PM today"),
        (21, "alarm", "for 730", "7:30 AM tomorrow"),
        (21, "alarm", "for 7.30am", "7:30 AM tomorrow"),
        (21, "alarm", "quarter to eight tomorrow morning", "7:45 AM tomorrow"),
        (9, "other", "at ten to midnight", "11:50 PM today"),
        (9, "other", "at 12 am", "12 AM tomorrow"),
        (21, "other", "tonight at one", "1 AM tomorrow"),
        (21, "other", "on Monday at 9 am", "9 AM on Monday, January 13"),
        (9, "other", "on the twenty-second of March at noon", "12 PM on Saturday, March 22"),
        (9, "alarm", "at half past six every Monday and Friday", "6:30 AM on Mondays and Fridays"),
        (9, "other", "Monday to Friday at 18:30", "6:30 PM on weekdays"),
        (9, "alarm", "every day except weekends at 6", "6 AM on weekdays"),
        (9, "other", "on Saturday mornings", "8 AM on Saturdays"),
        (9, "other", "on the first of every month", "9 AM on day 1 of every month"),
        (9, "other", "in three days at 5", "5 PM on Thursday"),
    ],
)
def test_times(hour, purpose, said, meant):
    now = MONDAY.replace(hour=hour)
    when, rest = take_when(numerals(said), now)
    assert (when.rule(now, purpose).say(now.date()), rest) == (meant, "")


@pytest.mark.parametrize(
    "said", ["at 25:00", "at 7:75", "on February 30th", "today at 8 am", "in 99999 weeks"]
)
def test_a_time_that_cannot_be_is_refused(said):
    now = MONDAY.replace(hour=12)
    with pytest.raises(BadInput):
        take_when(numerals(said), now)[0].rule(now)
