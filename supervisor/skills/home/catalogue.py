"""The home's things, indexed so that finding one costs the same in a home of any size."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from weakref import WeakKeyDictionary

from jellyfish import metaphone
from rapidfuzz import fuzz, process

from nora.cell import Cell
from nora.devices import OPENINGS, Thing
from nora.language.rooms import ROOM
from nora.language.text import words
from nora.language.values import digits
from supervisor.beliefs import Beliefs
from supervisor.skills.home.vocabulary import (
    COVER_TYPES,
    KNOWN_WORDS,
    NOUNS,
    SPELLINGS,
    TRIMMINGS,
    singular,
)

KEY = "world/home/things"
LONGEST_NAME_WORDS = 10
GARBLED, SOUNDS_ALIKE, SPELT_ALIKE = 50, 60, 80

_SORT_TAGS = {
    "garage": "door",
    "shade": "blind",
    "occupancy": "motion",
    "presence": "motion",
    "outlet": "plug",
}
_UNMARKED = frozenset({*NOUNS, "on", "off"})
_ENDS_NO_NAME = re.compile(r"percent|degrees?|kelvin|bit|little|lot|touch|tad")
_PHRASES = {
    "air conditioning": "ac", "air conditioner": "ac", "air con": "ac", "co 2": "co2",
    "carbon dioxide": "co2", "washing machine": "washer", "light level": "illuminance",
    "day light": "daylight", "candle light": "candlelight", "half way": "halfway",
    "per cent": "percent", "tee vee": "tv", "t v": "tv",
    "coffee maker": "coffee machine", "dish washer": "dishwasher",
    "tumble dryer": "dryer", "central heating": "heating",
    "battery level": "battery", "humidity level": "humidity",
    "power usage": "power", "power consumption": "power",
}  # fmt: skip
_PHRASE = re.compile(rf"\b({'|'.join(_PHRASES)})\b")


def _consonants(word: str) -> str:
    """Less the faint ones, which a recogniser adds and drops."""
    return re.sub("[AEIOUNH]", "", metaphone(word))


def respelt(text: str) -> list[str]:
    """One spelling for each word, in names and in requests alike."""
    spaced = re.sub(r"(?<=[a-z])(?=\d)|(?<=\d)(?=[kcf]\b)", " ", text.replace("'s", "s"))
    return [SPELLINGS.get(w, w) for w in _PHRASE.sub(lambda m: _PHRASES[m[0]], spaced).split()]


@lru_cache(maxsize=40_000)
def tokens(name: str) -> tuple[str, ...]:
    said = respelt(digits(words(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))))
    return tuple(said[1:] if len(said) > 1 and said[0] in ("the", "my", "our") else said)


def squashed(name: str) -> str:
    """Recognisers differ on spaces: "eco bee", "EcoBee"."""
    return "".join(tokens(name))


def head(thing: Thing) -> str:
    """The word that says what it is: a "desk lamp plug 2" is a lamp."""
    said = [singular(word) for word in tokens(thing.name)]
    nouns = [word for word in said if word in NOUNS and word not in TRIMMINGS]
    last = [w for w in said if w.isalpha() and w not in TRIMMINGS and w not in tokens(thing.room)]
    sided = last and last[-1] in ("left", "right", "strip")
    return (nouns if sided and nouns else last or said or [""])[-1]


def _tags(thing: Thing) -> set[str]:
    noun, sort = NOUNS.get(head(thing), ""), _SORT_TAGS.get(thing.sort, thing.sort)
    named = {NOUNS.get(singular(word), "") for word in tokens(thing.name)}
    tags = {thing.kind, "device"}
    match thing.kind:
        case "light" | "switch":
            tags |= {noun} & {"light", "lamp", "fan"} | (named | {sort}) & {"plug"}
            tags |= {"light"} if noun == "lamp" else set()
            tags -= {"fan"} if thing.kind == "light" else set()
        case "cover":
            tags |= ({noun, sort} & COVER_TYPES) or (
                set() if thing.guarded else {"blind", "curtain"}
            )
        case "lock":
            tags |= {noun} & {"gate", "window"} or {"door"}
        case "thermostat":
            tags |= {"temperature"} | ({"cooling"} if "cool" in thing.states else set())
            tags |= {"heating"} if "heat" in thing.states or "cool" not in thing.states else set()
        case "sensor" if thing.sort in OPENINGS:
            tags |= (named | {sort}) & {"door", "window", "gate"}
        case "sensor":
            tags |= {sort} - {"light"} if sort else {noun} & {"temperature", "humidity", "power"}
    return tags


class Catalogue:
    def __init__(self, things: Iterable[Thing], own_room: str = "") -> None:
        self.things = {thing.id: thing for thing in things}
        self.order = {key: place for place, key in enumerate(self.things)}
        self.named: dict[str, set[str]] = defaultdict(set)  # By a whole name, squashed.
        self.parts: dict[str, set[str]] = defaultdict(set)  # By their device's name.
        self.having: dict[str, set[str]] = defaultdict(set)  # By one word of a name.
        self.tagged: dict[str, set[str]] = defaultdict(set)
        self.places: dict[str, set[str]] = defaultdict(set)
        self._spellings: dict[str, tuple[str, ...]] = {}
        self._of_sensors: dict[str, tuple[str, ...]] = {}
        for thing in self.things.values():
            self._add(thing)
        self.own_room = squashed(own_room)
        if own_room:
            self.places.setdefault(self.own_room, set())
        self._words = [word for word in self.having if word.isalpha()]

    @property
    def here(self) -> set[str]:
        return self.places.get(self.own_room, set())

    def sorted(self, ids: Iterable[str]) -> list[Thing]:
        return [self.things[key] for key in sorted(ids, key=self.order.__getitem__)]

    def label(self, thing: Thing) -> str:
        """What to call it: with its room only if the name alone would not do."""
        key = squashed(thing.name)
        generic = all(singular(word) in NOUNS for word in tokens(thing.name))
        return thing.label(generic or len(self.named.get(key, ())) > 1)

    def marked(self, said: Sequence[str], sensors: bool) -> str:
        """The words, with each whole name joined by underscores so that no grammar sees into it."""
        marked, start = [], 0
        while start < len(said):
            name, length = said[start], 1
            for end in range(min(len(said), start + LONGEST_NAME_WORDS), start, -1):
                key = "".join(said[start:end])
                known = self._spellings.get(key) or (sensors and self._of_sensors.get(key))
                if known and not _ENDS_NO_NAME.fullmatch("".join(said[end : end + 1])):
                    name, length = "_".join(known) + "_", end - start
                    break
            marked.append(name)
            start += length
        return " ".join(marked)

    def sounding_like(self, word: str) -> tuple[list[str], bool]:
        """Words of names that a recogniser may have meant, and whether they sound the same."""
        if len(word) < 3 or word in KNOWN_WORDS or re.fullmatch(ROOM, word):
            return [], False
        near = process.extract(word, self._words, scorer=fuzz.ratio, score_cutoff=SOUNDS_ALIKE)
        if same := [known for known, _, _ in near if metaphone(known) == metaphone(word)]:
            return same, True
        return [known for known, score, _ in near if score >= SPELT_ALIKE], False

    def knows(self, word: str) -> bool:
        return singular(word) in self.having or singular(word) in NOUNS

    def garbled(self, heard: str) -> str | None:
        """The one long name with much the same consonants: "inkobe" for EcoBee."""
        near = process.extract(heard, self.named.keys(), scorer=fuzz.ratio, score_cutoff=GARBLED)
        same = [word for word, _, _ in near if _consonants(word) == _consonants(heard)]
        return same[0] if len(same) == 1 and min(len(heard), len(same[0])) > 5 else None

    def misspelt(self, word: str, among_others: bool) -> str:
        """The word of a name that this surely stands for: alone, it must be spelt much the same."""
        near, same_sound = self.sounding_like(word)
        sure = same_sound and len(near) == 1
        return (
            near[0] if sure and (among_others or fuzz.ratio(word, near[0]) >= SPELT_ALIKE) else word
        )

    def _add(self, thing: Thing) -> None:
        spellings = self._of_sensors if thing.kind in ("sensor", "person") else self._spellings
        for name in (thing.name, *thing.aliases):
            self.named[squashed(name)].add(thing.id)
            if singular(squashed(name)) not in _UNMARKED:
                spellings[squashed(name)] = tokens(name)
        self.named[squashed(thing.full_name)].add(thing.id)
        self.parts[squashed(thing.device)].add(thing.id)
        for place in filter(None, (thing.room, thing.floor)):
            self.places[squashed(place)].add(thing.id)
            self._spellings.setdefault(squashed(place), tokens(place))
        sort = "garage" * (thing.sort == "garage")
        for name in (thing.name, thing.room, thing.device, sort, *thing.aliases):
            for word in tokens(name):
                self.having[singular(word)].add(thing.id)
        if thing.kind != "group":
            for tag in _tags(thing):
                self.tagged[tag].add(thing.id)


_built: WeakKeyDictionary[Cell, tuple[float | None, Catalogue]] = WeakKeyDictionary()


def catalogue_of(beliefs: Beliefs) -> Catalogue:
    cell = beliefs.cell
    written = cell.changed_at(KEY)
    if cell not in _built or _built[cell][0] != written:
        things = map(Thing.model_validate, cell.get(KEY, []))
        _built[cell] = written, Catalogue(things, beliefs.settings.room)
    return _built[cell][1]
