"""The time and the date, here and elsewhere."""

import re
from datetime import date, datetime, timedelta
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from nora.errors import BadInput
from nora.language.durations import numerals
from nora.language.grammar import Match
from nora.language.phrasing import clock_time, count, sentence
from nora.language.times import take_when
from supervisor.beliefs import Beliefs
from supervisor.decision import Decision, otherwise, qualified, say
from supervisor.skill import Request, Skill

# Places that people ask about and that no time zone is named for.
ALSO = {
    "Asia/Kolkata": "india, delhi, new delhi, mumbai, bangalore",
    "Asia/Shanghai": "china, beijing",
    "America/Los_Angeles": "california, san francisco, seattle, la",
    "America/New_York": "washington, boston, miami, new york city",
    "Europe/London": "england, uk, britain, scotland",
    "Europe/Berlin": "germany",
    "Europe/Paris": "france",
    "Europe/Rome": "italy",
    "Europe/Madrid": "spain",
}

_WHICH_DAY = re.compile(
    r"(?:(?:tell me )?(?:what|which) (?:day|date)(?: of the week)? (?:is|was|will|does)"
    r"|what (?:is|was|will)(?= the (?:date|day)|.*'s date)|when is|tell me(?=.*date))"
    r"(?: it| the date| the day)?(?: be)? (?P<day>.+?)(?:'s date)?"
    r"(?: be| fall on| on)?(?: this year)?"
    r"|how (?:far (?:away|off) is|soon is) (?P<away>.+)"
    r"|how (?:many (?:more )?(?:days|sleeps)|long)(?: is it| are there| are left| left)?"
    r" (?:until|till|to|before) (?P<until>.+)"
)

skill = Skill(offer=lambda _: "tell the time and the date")


@skill.hears(
    "[<tell>] what time (is it|it is) [[in] here]",
    "[(<give>|<tell>|do you have|have you got|got)] [the]"
    " [(current|local|exact|right|correct)] time",
    "<tell> what the time is",
    "(how late is it|time check|what (does|is) the clock say)",
    "(can|could|may) i (have|get) the time",
    like=["what time is it", "tell me the current time"],
)
def time_now(_: Request, beliefs: Beliefs) -> Decision:
    return say(f"It's {clock_time(beliefs.now)}.")


@skill.hears(
    "[(<give>|<tell>)] [the] [(current|today's|todays)] date [today]",
    "[<tell>] (what|which) (day|date) [of the (week|month)] (is it|it is|is today) [today]",
    "what (day|date) (are we [on]|have we got)",
    "is (it|today) (mon|tues|wednes|thurs|fri|satur|sun)day [today]",
    "<tell> what (the|today's) date is [today]",
    "what is (today|the day [today])",
    "(what|which) (year|month) (is it|is this|are we in)",
    like=["what is the date today", "what day is it", "which date is it"],
)
def date_today(_: Request, beliefs: Beliefs) -> Decision:
    return say(f"It's {_in_full(date.fromtimestamp(beliefs.now))}.")


def _in_full(day: date) -> str:
    return f"{day:%A, %B %-d, %Y}"


@cache
def _zones() -> dict[str, str]:
    # "US/Eastern" and "Etc/GMT+5" end in no place.
    places = (zone for zone in available_timezones() if not re.match("US|Etc|Canada|Brazil", zone))
    named = {zone.rpartition("/")[2].replace("_", " ").lower(): zone for zone in sorted(places)}
    return named | {place: zone for zone, also in ALSO.items() for place in also.split(", ")}


@skill.hears(
    "[<tell>] what time (is it|it is) in {place}", "[<give>] [the] [current] time in {place}"
)
def time_elsewhere(request: Request, beliefs: Beliefs) -> Decision:
    place = request["place"].removeprefix("the ")
    if place not in _zones():
        return otherwise(f"I don't know the time zone of {place.title()}. Try a capital city.")
    there = datetime.fromtimestamp(beliefs.now, ZoneInfo(_zones()[place]))
    day = f" on {there:%A}" * (there.date() != date.fromtimestamp(beliefs.now))
    return say(f"It's {there:%-I:%M %p}{day} in {place.title()}.")


@skill.parses
def hear(text: str, _: Beliefs) -> Match | None:
    found = _WHICH_DAY.fullmatch(numerals(text))
    slots = {"day": found["day"], "until": found["until"] or found["away"]} if found else {}
    return Match(intent=qualified(other_day), slots=slots) if found else None


@skill.hears()
def other_day(request: Request, beliefs: Beliefs) -> Decision | None:
    now, said = datetime.fromtimestamp(beliefs.now), request["day"] or request["until"]
    try:
        when, rest = take_when(re.sub(r"(.+) ago$", r"in \1", said), now)
    except BadInput as error:
        return otherwise(sentence(str(error)))
    if rest or not when.on:
        return None
    ahead = (when.on - now.date()).days * (-1 if said.endswith(" ago") else 1)
    day = _in_full(now.date() + timedelta(ahead))
    if request["until"] and ahead >= 0:
        return say(f"{count(ahead, 'day')}, until {day}." if ahead else "That's today.")
    return say(f"That {'was' if ahead < 0 else 'is'} {day}.")
