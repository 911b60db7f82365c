"""Which things are guarded. One that ever was stays so, whatever it is called later."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, TypeAdapter, ValidationError

from nora.devices import Thing
from nora.errors import BadInput, DiskFull
from nora.surface import Surface

FILE = "guards.json"
CATEGORIES = {
    "garage doors": r"garage ?(door|opener|motor)|\bgarage( relay| switch| \d)?$",
    "gates": r"\bgates?\b|\bbarrier\b",
    "locks": r"(?<!child )\b(un|door|dead)?(lock|bolt|latch)s?\b|\bstrike\b",
    "alarms": r"\balarm\b|\bsiren\b|\b(dis)?arm\b",
}
_DECLARED = {"lock": "locks", "alarm": "alarms", "siren": "alarms", "garage": "garage doors"}
_DECLARED |= {"gate": "gates"}
_NEVER = ("sensor", "person", "group", "thermostat")
# The last noun says what a thing is: a gate light is a light, but a gate by the light is a gate.
_ONLY_BESIDE_IT = re.compile(
    r"(?!.*\b(and|with|by|near|at|under|beside|behind|next|plus)\b|.*&)"
    r".*\b(lights?|lamps?|lighting|blinds?|curtains?|shades?)( (relay|switch|plug|left|right|\d+))*"
)


class Guard(BaseModel):
    category: str
    entry: str = ""  # The one in `home.guard` that it is owed to, if any.
    kind: str = ""
    identity: list[str] = []  # Its hardware, in case that is later announced in another way.


Guards = dict[str, Guard]  # By the thing's id.
_GUARDS = TypeAdapter(Guards)


def declared_guard(thing: Thing) -> str:
    return (
        "" if thing.kind in _NEVER else _DECLARED.get(thing.kind) or _DECLARED.get(thing.sort, "")
    )


def guard_of(thing: Thing) -> str:
    """Its category, if any. A relay does not say what it works, so there a name can add a guard."""
    dimmable = thing.kind in ("light", "fan") and thing.can
    if (declared := declared_guard(thing)) or dimmable or thing.kind in _NEVER:
        return declared
    return next(
        filter(None, (_named_guard(thing, n) for n in (thing.full_name, *thing.aliases))), ""
    )


def _named_guard(thing: Thing, called: str) -> str:
    name = re.sub(r"(?<=[a-z])(?=[A-Z0-9])", " ", called).casefold()
    if _ONLY_BESIDE_IT.fullmatch(name) or (
        thing.kind == "light" and not re.search("door|gate", name)
    ):
        return ""
    if thing.kind == "cover" and "garage" in name and thing.sort in ("", "door", "shutter"):
        return "garage doors"
    found = next((kind for kind, words in CATEGORIES.items() if re.search(words, name)), "")
    return found or ("locks" if thing.kind == "switch" and re.search(r"\bdoor\b", name) else "")


def recalled(path: Path, in_cell: Mapping[str, object] | None) -> Guards:
    """All that either copy holds. With neither sound, Nora cannot tell what is safe to switch."""
    guards = _GUARDS.validate_python(in_cell or {})
    try:
        return guards | (_GUARDS.validate_json(path.read_bytes()) if path.exists() else {})
    except (ValidationError, OSError):
        if in_cell is None:
            cure = "list any renamed lock, door or gate in home.guard, and delete the file"
            raise BadInput(f"{path} is damaged: {cure}") from None
        return guards


def keep(surface: Surface, guards: Guards) -> None:
    """In a file, which outlasts a damaged cell, and in the cell, which backups hold."""
    stored = _GUARDS.dump_python(guards, exclude_defaults=True)
    path = surface.home.root / FILE
    if stored or path.exists():
        with suppress(BadInput):
            surface.home.write(path, json.dumps(stored))
        with suppress(DiskFull):
            surface.describe("guards", stored)
