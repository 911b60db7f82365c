"""What announced names say: the words to call a thing by, and its room."""

import re
from collections.abc import Mapping
from functools import lru_cache

from nora.devices import Thing
from nora.language.rooms import FLOOR, QUALIFIER, ROOM

MAX_NAME_CHARACTERS = 80

_CATEGORY = re.compile(
    r"(?i)(light|lamp|switch|plug|sensor|blind|cover|fan|lock|device)(e?s)?|home"
)
_ROOM_FIRST = re.compile(rf"(?i)(?:(?:{QUALIFIER}) )?(?:{ROOM})(?: \d\b(?= ))?(?= |$)")
_ROOM_LAST = re.compile(rf"(?i)\b(?:{ROOM})(?=(?: \d+)?$)")


@lru_cache(maxsize=30_000)
def spoken(name: str) -> str:
    """A device's name, less its serial numbers and separators."""
    bare = re.sub(r"\[[0-9A-Fa-f]+\]|\(_[^)]*\)|(?<= )[0-9A-F]{12}\b", " ", name[:300])
    words = re.findall(r"[^\W_]+(?:['’.][^\W_]+)*|&", bare.replace("’", "'"))
    return " ".join(words)[:MAX_NAME_CHARACTERS]


def name_key(name: str) -> str:
    return spoken(name).casefold().removeprefix("the ")


def tidied(announced: Thing) -> Thing:
    """A copy, with what "Upstairs/Study/desk lamp" says of its place moved there."""
    thing = announced.model_copy()
    *path, name = [part for part in map(spoken, thing.name.split("/")[:8]) if part] or [""]
    for part in path:
        if FLOOR.fullmatch(part):
            thing.floor = part
        elif not _CATEGORY.fullmatch(part):
            thing.room = announced.room or part
        elif _ROOM_FIRST.fullmatch(name):
            name = f"{name} {part}"
    thing.name, thing.room = name, spoken(thing.room)
    thing.device = spoken(thing.device.rpartition("/")[2])
    thing.unit, thing.sort = thing.unit[:20], thing.sort[:40]
    return thing


def room_in(name: str, known: Mapping[str, str]) -> str:
    words = name.casefold().split()
    common = _ROOM_FIRST.match(name) or _ROOM_LAST.search(name)
    for length in range(min(len(words), 4), len(common[0].split()) - 1 if common else 0, -1):
        for end in (words[:length], words[-length:]):
            if room := known.get(" ".join(end)):
                return room
    return common[0] if common else ""
