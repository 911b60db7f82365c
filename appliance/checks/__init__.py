"""The checks of `nora doctor`. Each yields findings, and imports what it needs by itself."""

from collections.abc import Callable, Iterator
from enum import StrEnum
from functools import partial
from typing import NamedTuple

from nora.settings import Settings

ANSWER_SECONDS = 5


class Level(StrEnum):
    OK = "ok"
    NOTE = "note"
    FAULT = "FAULT"


class Finding(NamedTuple):
    level: Level
    text: str
    cure: str = ""


Findings = Iterator[Finding]
Check = Callable[[Settings], Findings]

ok = partial(Finding, Level.OK)
note = partial(Finding, Level.NOTE)
fault = partial(Finding, Level.FAULT)
