"""Times of day, days and repeats, as they are spoken.

>>> when, rest = take_when(numerals("Wake me at half past six on weekdays"), now)
>>> when.rule(now).after(now)
"""

import calendar
import re
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from typing import Annotated, Literal

from pydantic import BaseModel, Field, field_validator

from nora.errors import BadInput
from nora.language.durations import DURATION, seconds_in, without
from nora.language.phrasing import listing
from nora.language.values import digits

WEEKDAYS = [name.lower() for name in calendar.day_name]
MONTHS = [name.lower() for name in calendar.month_name]
LONGEST_GAP_DAYS = 8 * 366  # Between two 29ths of February.
USUAL_HOUR = {"morning": 8, "afternoon": 15, "evening": 18, "night": 20, "": 9}
FIXED_DAYS = {
    "christmas eve": (12, 24),
    "christmas( day)?": (12, 25),
    "new year('?s)? eve": (12, 31),
    "new year('?s)?( day)?": (1, 1),
    "halloween": (10, 31),
    "valentine'?s( day)?": (2, 14),
}

_GROUPS = {"weekday": range(5), "week day": range(5), "workday": range(5), "weekend": (5, 6)}
_DAY = f"(?:{'|'.join([*WEEKDAYS, *_GROUPS])})"
_DAYS = rf"{_DAY}s?(?: (?:and |to |through |thru )?{_DAY}s?)*"
_MONTH = f"(?:{'|'.join(MONTHS[1:])})"
_PART = "(?:morning|afternoon|evening|night)"
_NTH = (
    r"(?:\d\d?(?:st|nd|rd|th)|(?:[23]0 )?(?:first|second|third|(?:four|fif|six|seven|eigh|nin)th)"
    r"|(?:ten|eleven|twelf|\w+teen|twentie|thirtie)th)"
)
_CLOCK = (
    r"\b(?P<lead>(?:at|for|by|to|until|around) (?:about |around )?)?"
    r"(?:(?:a )?(?P<offset>half|quarter|\d\d?)(?: minutes?)? "
    r"(?P<side>past|after|to|till|before) |(?P<half>half) )?"
    r"(?:(?:12 )?(?P<named>noon|midday|midnight)"
    r"|(?P<hour>\d\d?)(?:(?:[:. ]| (?:oh?|0) (?=\d\b)|(?=\d\d\b))(?P<minute>\d\d|(?<=[oh0] )\d))?)"
    r"(?P<sharp> o ?clock)?(?: (?P<half_day>[ap])[. ]?m)?\b(?![:.]\d)"
)
# What may follow a bare "at 7". In "look at 3 houses", 3 is no time.
_AFTER_A_TIME = re.compile(r"$| (?:to|that|about|for|called|named|and|remind|wake|set|alarm)\b")

Purpose = Literal["waking", "alarm", "other"]


class Rule(BaseModel):
    """A local time of day, on one date or on every date that fits."""

    at: time
    on: date | None = None
    weekdays: list[Annotated[int, Field(ge=0, le=6)]] = []  # Monday is 0.
    day: int | None = Field(None, ge=1, le=31)  # Of the month; in a shorter one, its last.
    month: int | None = Field(None, ge=1, le=12)

    @field_validator("at")
    @classmethod
    def _local(cls, at: time) -> time:
        if at.tzinfo:
            raise ValueError("give a local time, with no zone")
        return at

    def after(self, moment: datetime) -> datetime | None:
        days = (moment.date() + timedelta(ahead) for ahead in range(LONGEST_GAP_DAYS))
        fitting = [self.on] if self.on else filter(self.falls_on, days)
        moments = (datetime.combine(day, self.at) for day in fitting)
        # As instants, because local times skip and repeat.
        return next((m for m in moments if m.timestamp() > moment.timestamp()), None)

    def falls_on(self, day: date) -> bool:
        if self.on:
            return day == self.on
        last = calendar.monthrange(day.year, day.month)[1]
        return (
            (not self.weekdays or day.weekday() in self.weekdays)
            and (self.day is None or day.day == min(self.day, last))
            and self.month in (None, day.month)
        )

    def say(self, today: date) -> str:
        """ "7 AM tomorrow", "6:30 AM on weekdays"."""
        names = listing([f"{calendar.day_name[day]}s" for day in self.weekdays], most=7)
        groups = {(0, 1, 2, 3, 4): "weekdays", (5, 6): "weekends"}
        if self.on:
            days = say_day(self.on, today)
        elif self.month:
            days = f"every {calendar.month_name[self.month]} {self.day}"
        elif self.day:
            days = f"on day {self.day} of every month"
        elif 0 < len(self.weekdays) < 7:
            days = f"on {groups.get(tuple(self.weekdays), names)}"
        else:
            days = "every day"
        return f"{say_time(self.at)} {days}"


def say_time(at: time) -> str:
    return f"{at:%-I:%M %p}".replace(":00", "")


def say_day(day: date, today: date) -> str:
    ahead = (day - today).days
    if near := {-1: "yesterday", 0: "today", 1: "tomorrow"}.get(ahead):
        return near
    year = f", {day.year}" if abs(ahead) > 300 else ""
    return f"on {day:%A}" if 0 < ahead < 7 else f"on {day:%A, %B %-d}{year}"


@dataclass
class When:
    """What was said of a time. Any part may be missing."""

    times: list[time] = field(default_factory=list)  # Both, if AM or PM was not said.
    part: str = ""  # Of the day.
    on: date | None = None
    weekly: bool = False  # `on` was only a weekday's name, so it may be a week later.
    repeats: bool = False
    weekdays: list[int] = field(default_factory=list)
    day: int | None = None
    month: int | None = None
    delay: float | None = None  # "In ten minutes".
    every: float | None = None  # "Every two hours".

    def __bool__(self) -> bool:
        return self != When()

    def candidates(self) -> list[time]:
        if len(self.times) < 2 or not self.part:
            return self.times or [time(USUAL_HOUR[self.part])]
        small_hours = self.part == "night" and self.times[0].hour < 5
        return [self.times[self.part != "morning" and not small_hours]]

    def rule(self, now: datetime, purpose: Purpose = "other") -> Rule:
        """A bare "seven" is the next seven; on another day, or to wake up, the likelier one."""
        times, on = self.candidates(), self.on
        earliest = 7 if purpose == "other" else 3
        if len(times) > 1 and (self.repeats or (on and on != now.date())):
            times = [times[times[0].hour < earliest]]
        if self.repeats:
            return Rule(at=times[0], weekdays=self.weekdays, day=self.day, month=self.month)
        if on and self.part == "night" and times[0].hour < 5 and now.hour >= 5:
            on += timedelta(1)  # "Tonight at one".
        days = [on, on + timedelta(7 * self.weekly)] if on else [None]
        coming = [m for day in days for at in times if (m := Rule(at=at, on=day).after(now))]
        if not coming:
            raise BadInput("That time has already passed")
        first = min(coming)
        soon = first - now < timedelta(hours=4)
        likely = [moment for moment in coming if soon or moment.hour >= earliest]
        # "Wake me at four" after lunch is a nap; "wake me at seven" at six in the evening is not.
        if purpose == "waking" and not (soon and first.hour < 18):
            likely = [moment for moment in coming if earliest <= moment.hour < 12]
        chosen = min(likely or coming)
        return Rule(at=chosen.time(), on=chosen.date())


def _weekdays(said: str) -> list[int]:
    days: list[int] = []
    for through, name in re.findall(rf"(to |through |thru )?({_DAY})", said):
        named = list(_GROUPS.get(name) or [WEEKDAYS.index(name)])
        span = range((named[0] - days[-1]) % 7) if through and days else ()
        days += [*((days[-1] + step) % 7 for step in span), *named]
    return sorted(set(days))


def _nth(said: str) -> int:
    return sum(map(int, re.findall(r"\d+", digits(said))))


def _next_date(today: date, day: int, month: int | None, year: int | None = None) -> date:
    start = date(year, 1, 1) if year else today
    days = (start + timedelta(ahead) for ahead in range(365 if year else LONGEST_GAP_DAYS))
    if found := next((d for d in days if d.day == day and month in (None, d.month)), None):
        return found
    raise BadInput("There is no such date")


class _Reader:
    def __init__(self, text: str, today: date) -> None:
        self.text, self.today, self.when = text, today, When()

    def take(self, pattern: str) -> re.Match[str] | None:
        if found := re.search(rf"\b(?:{pattern})\b(?!'s)", self.text):
            self.text = without(self.text, found)
        return found

    def part_of_day(self) -> None:
        when = self.when
        if found := self.take(rf"(?:for )?(?:tonight|this ({_PART}))"):
            when.part, when.on = found[1] or "night", self.today
        elif found := self.take(rf"(?:every|each) ({_PART})|nightly"):
            when.part, when.repeats = found[1] or "night", True
        elif found := self.take(rf"(?:in the|at) ({_PART})s?"):
            when.part = found[1]
        elif found := re.search(rf"(?:(?<=day)|(?<=morrow)|(?<=weekend)) ({_PART})(s?)", self.text):
            when.part = found[1]
            self.text = self.text.replace(found[0], found[2], 1)

    def repeat(self) -> None:
        when = self.when
        if found := self.take(rf"(?:but not|except)(?: on| for| at)? ({_DAYS})"):
            when.weekdays = sorted({*range(7)} - {*_weekdays(found[1])})
        if found := self.take(
            rf"(?:for )?(?:every|each) (?:week on )?({_DAYS})"
            rf"|(?:on |for |at )?((?={_DAY}s|weekday|{_DAY} (?:to|through|thru) {_DAY}){_DAYS})"
        ):
            days = _weekdays(found[1] or found[2])
            when.weekdays = [day for day in days if day in (when.weekdays or days)]
        daily = self.take(r"(?:for )?(?:every|each) ?(?:single )?day|daily")
        when.repeats |= bool(daily or when.weekdays)
        if found := self.take(rf"every (?:({DURATION})|(hour|minute))|hourly"):
            when.every = seconds_in(found[1] or f"1 {found[2] or 'hour'}")

    def day(self) -> None:
        when, today = self.when, self.today
        period = self.take(r"(?:of )?(?:every|each) (week|month|year)|(week|month|year)ly")
        on, year = r"(?:on |for )?(?:the )?", r"(?: (?P<year>(?:19|20|21)\d\d))?"
        weekday = rf"(?:on |for )?(?:{_DAY} )?"
        if found := (
            self.take(rf"{weekday}{on}(?P<day>{_NTH}|\d\d?) (?:of )?(?P<month>{_MONTH}){year}")
            or self.take(rf"{weekday}(?P<month>{_MONTH}) (?:the )?(?P<day>{_NTH}|\d\d?){year}")
        ):
            month = MONTHS.index(found["month"])
            when.on = _next_date(today, _nth(found["day"]), month, int(found["year"] or 0))
        elif found := self.take(rf"on the ({_NTH})(?=$| (?:at|to|that|about|remind)\b)"):
            when.on = _next_date(today, _nth(found[1]), None)
        elif found := self.take(rf"{on}(day after tomorrow|tomorrow|today|yesterday)"):
            when.on = today + timedelta(
                {"today": 0, "tomorrow": 1, "yesterday": -1}.get(found[1], 2)
            )
        elif found := self.take(
            rf"(?:on |for )?(?:this (?:coming )?|(next ))?({'|'.join(WEEKDAYS)})"
        ):
            ahead = (WEEKDAYS.index(found[2]) - today.weekday()) % 7
            when.on, when.weekly = today + timedelta(ahead or 7 * bool(found[1])), True
        elif self.take("next week"):
            when.on = today + timedelta(7)
        for name, (month, day) in FIXED_DAYS.items():
            if not when.on and self.take(f"(?:on |^){name}"):
                when.on = _next_date(today, day, month)
        if period:
            first, unit, when.repeats = when.on or today, period[1] or period[2], True
            if unit == "week":
                when.weekdays = when.weekdays or [first.weekday()]
            else:
                when.day, when.month = first.day, first.month if unit == "year" else None

    def delay(self) -> None:
        if found := self.take(
            rf"(?:in|after) (?:about |another )?({DURATION})(?: from now|(?:'s)? time)?"
            rf"|(?:for )?({DURATION}) from(?: now| today|$)"
        ):
            seconds = seconds_in(found[1] or found[2])
            if seconds > LONGEST_GAP_DAYS * 86_400:
                raise BadInput("That is too far ahead")
            if seconds % 86_400 or not re.search("day|week", found[0]):
                self.when.delay = seconds
            else:
                self.when.on = self.today + timedelta(seconds=seconds)

    def clock(self, strict: bool) -> None:
        def sureness(found: re.Match[str]) -> int:
            marked = any(found[g] for g in ("named", "sharp", "half_day")) or ":" in found[0]
            rest, lead = self.text[found.end() :], found["lead"] or ""
            ends = bool(_AFTER_A_TIME.match(rest))
            alone = found.start() == 0 and not rest
            led = lead.startswith(("at", "around")) and (
                ends or not found.start() or found["minute"]
            )
            plausible = (
                led or alone or rest.startswith(" alarm") or ((lead or found["side"]) and ends)
            )
            return 4 * marked + 2 * bool(led) + bool(plausible and not strict)

        found = max(re.finditer(_CLOCK, self.text), key=sureness, default=None)
        if found and sureness(found):
            self.when.times, self.text = _times(found), without(self.text, found)


def _times(found: re.Match[str]) -> list[time]:
    named, half_day = found["named"], found["half_day"]
    hour = (0 if named == "midnight" else 12) if named else int(found["hour"])
    minute, offset = int(found["minute"] or 0), found["offset"] or found["half"] or "0"
    shift = {"half": 30, "quarter": 15}.get(offset) or int(offset)
    if hour > 23 or minute > 59 or shift > 59 or (half_day == "a" and hour > 12):
        raise BadInput("There is no such time of day")
    if half_day:
        hours = [hour % 12 + 12 * (half_day == "p")]
    elif named or hour > 12 or found["hour"].startswith("0"):
        hours = [hour]
    else:
        hours = [hour % 12, hour % 12 + 12]
    minute += -shift if found["side"] in ("to", "till", "before") else shift
    return sorted(time(*divmod((hour * 60 + minute) % 1440, 60)) for hour in hours)


def take_when(text: str, now: datetime, strict: bool = False) -> tuple[When, str]:
    """All that `numerals` text says of a time, and its other words. BadInput if it cannot be.

    `strict` is for free text, where "a table for 4" is no time.
    """
    reader = _Reader(text, now.date())
    reader.part_of_day()
    reader.repeat()
    reader.delay()
    reader.day()
    reader.clock(strict)
    return reader.when, reader.text
