"""A timer, alarm or reminder, as the clock surface keeps it and the skills read it."""

from datetime import date, datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict

from nora.language.durations import say_duration
from nora.language.times import Rule, say_time

Kind = Literal["timer", "alarm", "reminder", "request", "routine"]
RINGING_KINDS: tuple[Kind, ...] = ("timer", "alarm", "reminder")
LONGEST_SECONDS = 366 * 86_400
SHORTEST_REPEAT_SECONDS = 60


class Scheduled(BaseModel):
    """With a rule it follows the wall clock. Without one, it counts real seconds down."""

    model_config = ConfigDict(frozen=True)

    id: str = ""
    kind: Kind
    name: str = ""  # Or a reminder's words ("to call Sam"), or the request to carry out.
    due: float | None = None  # By the wall clock. None while paused.

    rule: Rule | None = None
    local: datetime | None = None  # The occurrence that `due` stands for.
    rung: list[date] = []  # Its latest occurrences, which a clock set back must not repeat.

    length: float = 0  # As first set.
    repeats: bool = False
    left: float = 0  # When it was last changed.
    steady: float = 0  # When it ends, in seconds since `boot`.
    boot: str = ""
    carried: bool = False  # Over a reboot, so only the wall clock knows how long Nora was off.

    @property
    def recurs(self) -> bool:
        return self.repeats or bool(self.rule and not self.rule.on)

    @property
    def label(self) -> str:
        """What follows "your": "pizza timer", "7 AM alarm", "reminder to call Sam"."""
        if self.kind == "reminder":
            return f"reminder {self.name}".strip()
        if self.kind == "request":
            return f"request to {self.name}"
        unnamed = say_time(self.rule.at) if self.rule else say_duration(self.length, True)
        return f"{self.name or unnamed} {self.kind}"

    def seconds_left(self, now: float) -> float:
        if self.due is None:
            return self.left
        return max(0, self.due - now if self.rule else min(self.due - now, self.left))
