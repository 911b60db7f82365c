"""What announced names say: the words to call a thing by, and its room."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from nora.devices import Thing
from nora.language.rooms import FLOOR, QUALIFIER, ROOM

MAX_NAME_CHARACTERS = 80

_CATEGORY = re.compile(
    r"(?i)(light|lamp|switch|plug|sensor|blind|cover|fan|lock|device)(e?s)?|home"
)
# An address, whole or in pairs of digits, or its tail as in "tasmota_A1B2C3".
_SERIAL = re.compile(
    r"(?i) ?\b(?:0x[0-9a-f]{4,}|(?=[a-f]*\d)[0-9a-f]{6,}|[0-9a-f]{2}(?: [0-9a-f]{2}){5,7})\b"
)
_HAZARDS = {"smoke": "smoke", "gas": "gas", "leak": "moisture", "flood": "moisture"}
_HAZARDS |= dict.fromkeys(("co", "carbon monoxide"), "carbon_monoxide")
_HAZARD = re.compile(rf"\b({'|'.join(_HAZARDS)})( leak)? (alarm|detector|sensor)( \d+)?$")
_ROOM_FIRST = re.compile(rf"(?i)(?:(?:{QUALIFIER}) )?(?:{ROOM})(?: \d\b(?= ))?(?= |$)")
_ROOM_LAST = re.compile(rf"(?i)\b(?:{ROOM})(?=(?: \d+)?$)")


@lru_cache(maxsize=30_000)
def spoken(name: str) -> str:
    """A device's name, less its separators and what is in brackets."""
    bare = re.sub(r"\[[0-9A-Fa-f]+\]|\(_[^)]*\)|(?<= )[0-9A-F]{12}\b", " ", name[:300])
    words = re.findall(r"[^\W_]+(?:['’.][^\W_]+)*|&", bare.replace("’", "'"))
    return " ".join(words)[:MAX_NAME_CHARACTERS]


def name_key(name: str) -> str:
    return spoken(name).casefold().removeprefix("the ")


def hazard_in(name: str) -> str:
    """What a sensor that announces no class detects, if its name ends by saying so."""
    found = _HAZARD.search(name.casefold())
    return _HAZARDS[found[1]] if found else ""


def tidied(announced: Thing) -> Thing:
    """A copy that can be said, with what "Upstairs/Study/desk lamp" says of its place moved there.

    A name that changes stays as an alias, because settings may cite it.
    """
    thing = announced.model_copy()
    *path, name = [part for part in map(spoken, thing.name.split("/")[:8]) if part] or [""]
    place, device = _place(tuple(path)), spoken(thing.device.rpartition("/")[2])
    if place.category and _ROOM_FIRST.fullmatch(name):
        name = f"{name} {place.category}"
    thing.room, thing.floor = spoken(thing.room) or place.room, place.floor or thing.floor
    thing.name, thing.device = name, device
    if device and name.startswith(device):
        thing.device = _said(device, place, "device" if thing.kind == "sensor" else thing.kind)
        thing.name = thing.device + _SERIAL.sub("", name.removeprefix(device))
    elif name:
        thing.name = _said(name, place, thing.kind)
        thing.device = device and _said(device, _Place(), "device")
    cited = [name] * (name != thing.name) + [device] * (device != thing.device)
    if place.last != place.room and not announced.room:
        cited += [f"{place.last} {old}" for old in (name, device) if old]
    if aliases := [*filter(None, map(spoken, thing.aliases)), *cited]:
        thing.aliases = list(dict.fromkeys(aliases))
    thing.name = thing.name[:MAX_NAME_CHARACTERS]
    thing.unit, thing.sort = thing.unit[:20], thing.sort[:40]
    return thing


class _Place(NamedTuple):
    room: str = ""
    floor: str = ""
    category: str = ""
    details: str = ""  # What lies between the room and the name: "ceiling".
    number: str = ""
    last: str = ""  # Settings may cite this level as its room.


@lru_cache(maxsize=10_000)
def _place(path: tuple[str, ...]) -> _Place:
    floors = [part for part in path if FLOOR.fullmatch(part)]
    categories = [part for part in path if _CATEGORY.fullmatch(part)]
    others = [part for part in path if part not in floors + categories]
    named = [part for part in others if not part.isdecimal() and _SERIAL.sub("", part)]
    # A word for a room is surest. Failing that, the room comes before the kind of device.
    before = [p for p in named if categories and path.index(p) < path.index(categories[-1])]
    room = ([part for part in named if _ROOM_LAST.search(part)] or before or named or [""])[-1]
    details = named[named.index(room) + 1 :] if room else []
    numbers = [str(int(part)) for part in others if part.isdecimal() and len(part) < 6]
    if numbers and room and path[path.index(room) + 1 :][:1] == (numbers[0],):
        room = f"{room} {numbers.pop(0)}"  # "bedroom/2/lamp"
    floor, category, last = (["", *parts][-1] for parts in (floors, categories, others))
    return _Place(room, floor, category, " ".join(details), " ".join(numbers), last)


def _said(name: str, place: _Place, kind: str) -> str:
    """Nobody can say a serial number, or wants to hear one."""
    words = _SERIAL.sub("", name).strip()
    if not words:
        words = place.category or (kind if place.room else f"unnamed {kind}")
    elif words.isdecimal() and place.category:
        words = f"{place.category} {int(words)}"
    elif place.number and kind in place.category.casefold() and not _CATEGORY.search(words):
        words = f"{words} {kind}"  # "light/2/wall" is "wall light 2".
    return " ".join(filter(None, (place.details, words, place.number)))


def room_in(name: str, known: Mapping[str, str]) -> str:
    words = name.casefold().split()
    common = _ROOM_FIRST.match(name) or _ROOM_LAST.search(name)
    for length in range(min(len(words), 4), len(common[0].split()) - 1 if common else 0, -1):
        for end in (words[:length], words[-length:]):
            if room := known.get(" ".join(end)):
                return room
    return common[0] if common else ""
