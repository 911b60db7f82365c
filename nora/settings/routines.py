from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, StringConstraints, field_validator

from nora.errors import BadInput
from nora.settings import OneOrMore, Section, Table

MAX_REQUESTS = 30

Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=300)]


class Routine(Table):
    do: Annotated[list[Words], OneOrMore] = Field(
        min_length=1, max_length=MAX_REQUESTS, description="Requests, as you would say them"
    )
    phrases: Annotated[list[Words], OneOrMore] = Field(
        [], description="What starts it, besides its name"
    )
    when: str = Field("", description="A schedule: `weekdays at 7:30 am`, `every 2 hours`")
    speak: Literal["always", "problems"] = Field(
        "always", description="`problems`: on its schedule, speak only if something is wrong"
    )

    @field_validator("when")
    @classmethod
    def _understood(cls, when: str) -> str:
        if when:
            timing(when)
        return when


class RoutinesSettings(Section):
    """Each `[routines."good night"]` table is one routine."""

    table = "routines"
    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, Routine] = Field(init=False)

    @property
    def by_name(self) -> dict[str, Routine]:
        return {name.replace("_", " "): each for name, each in self.__pydantic_extra__.items()}


def timing(schedule: str) -> dict[str, Any]:
    """The fields of a `Scheduled` that say when."""
    # Every command loads the settings, and few need the language.
    from nora.language.durations import numerals
    from nora.language.times import take_when
    from nora.scheduled import LONGEST_SECONDS, SHORTEST_REPEAT_SECONDS

    now = datetime.now()
    try:
        when, rest = take_when(numerals(schedule), now)
    except BadInput as error:
        raise ValueError(str(error)) from None
    mixed = when.every and (when.times or when.part or when.repeats)
    if rest or mixed or when.delay or (when.on and not when.repeats) or not when:
        raise ValueError('write a schedule like "weekdays at 7:30 am" or "every 2 hours"')
    if when.every is None:
        when.repeats = True
        # Nobody reads this time back, so "6:30" is not guessed at: it is on a 24-hour clock.
        if len(when.times) > 1 and not when.part:
            when.times = [when.times[when.times[0].hour == 0]]
        return {"rule": when.rule(now)}
    if not SHORTEST_REPEAT_SECONDS <= when.every <= LONGEST_SECONDS:
        raise ValueError("a routine can repeat every minute at most, and every year at least")
    return {"length": when.every, "repeats": True}
