"""What an adapter makes of an announcement: a thing, how to read it and how to command it."""

import json
import math
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

from pydantic import ValidationError

from nora.devices import OPENINGS, Thing, Values

MAX_PAYLOAD_BYTES = 256_000
MAX_LIST_BYTES = 32_000_000  # Zigbee2MQTT's list of every device.
MAX_ANNOUNCEMENTS = 20_000
MAX_SKIPS = 2_000
# What a payload of the wrong shape raises in code that expects the right one.
MALFORMED = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError)

UNKNOWN = object()  # From a reader: the device reports that it has no such value now.
_NOTHING = frozenset(
    "none null unknown unavailable undefined n/a nan -nan inf -inf infinity -infinity".split()
)

Publication = tuple[str, str]
Command = Callable[[Values], list[Publication]]


class NoValue(ValueError):
    """From deep in a reader, it means the same as returning UNKNOWN."""


@dataclass
class Message:
    topic: str
    payload: bytes
    retained: bool = False
    at: float = field(default_factory=time.time)

    @cached_property
    def text(self) -> str:
        return self.payload.decode(errors="replace").strip()

    @cached_property
    def json(self) -> Any:
        """None unless it is JSON."""
        try:
            return json.loads(self.payload)
        except (ValueError, RecursionError):
            return None

    def announcement(self, limit: int = MAX_PAYLOAD_BYTES) -> Any:
        if len(self.payload) > limit:
            raise ValueError(f"it is larger than {limit:,} bytes")
        if self.json is None:
            raise ValueError("it is not JSON")
        return self.json


class Reader(NamedTuple):
    topic: str  # It may hold wildcards.
    # A thing is online if each attribute that begins `online` is true. Of those that begin
    # `online any`, one is enough. Going offline ends all its other values.
    attribute: str
    # None, or any MALFORMED error, if the message does not tell. UNKNOWN ends the value, unless
    # another reader finds one in the same message.
    read: Callable[[Message], Any]


class Lapse(NamedTuple):
    """What becomes of a value that is not reported again in time."""

    seconds: float
    becomes: Any = UNKNOWN


@dataclass(eq=False)
class Entity:
    thing: Thing
    readers: list[Reader] = field(default_factory=list)
    command: Command = lambda _: []
    refresh: list[Publication] = field(default_factory=list)  # Asks it to report.
    identity: set[str] = field(default_factory=set)  # Shared by other announcements of it.
    limits: dict[str, tuple[float, float]] = field(default_factory=dict)
    steps: dict[str, float] = field(default_factory=dict)  # The resolution of an attribute.
    hears_empty: bool = False  # An empty message is its null, not a topic being cleared.
    lapses: dict[str, Lapse] = field(default_factory=dict)  # By attribute.
    # When the device said what a message says: 0 if that cannot be known.
    dated: Callable[[Message], float] = lambda message: 0 if message.retained else message.at


class Adapter:
    source: ClassVar[str]

    def __init__(self, link: "Link") -> None:
        self.link = link
        self.entities: dict[str, list[Entity]] = {}  # By announcement.
        self.skipped: dict[str, str] = {}
        self.changed = False

    def connected(self) -> None:
        pass

    def disconnected(self) -> None:
        pass

    def hear(self, message: Message) -> None:
        """Offered every message, so it must dismiss most of them quickly."""

    def announce(self, key: str, entities: Iterable[Entity]) -> None:
        made = list(entities)
        if made and key not in self.entities and len(self.entities) >= MAX_ANNOUNCEMENTS:
            raise ValueError(f"there are already {MAX_ANNOUNCEMENTS:,} announcements")
        for entity in made:
            entity.thing.source = self.source
        self.link.subscribe(reader.topic for entity in made for reader in entity.readers)
        self.entities.pop(key, None)
        self.entities |= {key: made} if made else {}
        self.changed = True

    def skip(self, what: str, reason: str) -> None:
        if len(self.skipped) < MAX_SKIPS:
            self.skipped[what[:200]], self.changed = reason[:200], True

    @contextmanager
    def skipping(self, what: str) -> Iterator[None]:
        """One bad announcement is listed with its reason, and harms no other."""
        self.changed |= self.skipped.pop(what[:200], None) is not None
        try:
            yield
        except KeyError as error:
            self.skip(what, f"it has no {error.args[0]}")
        except ValidationError as error:
            self.skip(what, f"its {error.errors()[0]['loc'][0]} is malformed")
        except ValueError as error:
            self.skip(what, str(error))
        except MALFORMED:
            self.skip(what, "it does not have the shape of an announcement")


class Link(NamedTuple):
    """What an adapter may do with the broker, and keep over a restart."""

    subscribe: Callable[[Iterable[str]], None]
    publish: Callable[[str, str], object]
    recall: Callable[[str], Any] = lambda _: None
    keep: Callable[[str, Any], None] = lambda *_: None


def is_nothing(value: Any) -> bool:
    """Whether it is one of the ways in which devices say that they have no value."""
    return str(value).strip().lower() in _NOTHING


def number(value: Any) -> float:
    if is_nothing(value):
        raise NoValue("not a number")
    if isinstance(value, bool) or not math.isfinite(result := float(value)):
        raise ValueError("not a number")
    return result


def percent(value: Any, full: float) -> int:
    """Anything above nothing is at least 1."""
    return min(100, max(round(number(value) * 100 / full), number(value) > 0))


def scaled(share: float, full: float) -> int:
    return max(round(share * full / 100), int(share > 0))


def figure(value: Any, unit: str = "") -> Any:
    """A sensor's value: a number if it is one, or else a short text, or UNKNOWN."""
    try:
        return number(value)
    except NoValue:
        return UNKNOWN
    except ValueError:
        text = " ".join(str(value).split())[:80]
        return text if any(map(str.isdigit, text)) or (text and not unit) else UNKNOWN


def one_of(words: Mapping[Any, Any]) -> Callable[[Any], Any]:
    """Reads a state. One that is not among `words` does not leave the old one standing."""
    return lambda said: words.get(said, UNKNOWN)


def at(*path: str | int, then: Callable[[Any], Any]) -> Callable[[Message], Any]:
    """Reads one field of a JSON message. A missing one tells nothing; a null ends the value."""

    def read(message: Message) -> Any:
        value = message.json
        for key in path:
            value = value[key]
        return UNKNOWN if value is None else then(value)

    return read


def one_each(setters: Mapping[str, Callable[[Any], Publication]]) -> Command:
    """For devices that take each attribute in a message of its own."""
    return lambda change: [set_(change[name]) for name, set_ in setters.items() if name in change]


def binary_states(sort: str) -> tuple[str, str]:
    """What a two-state sensor's on and off are called."""
    if sort in OPENINGS:
        return "open", "closed"
    return ("unlocked", "locked") if sort == "lock" else ("on", "off")


def hardware(address: object) -> str:
    """One spelling for a MAC or IEEE address."""
    return str(address).lower().replace(":", "").removeprefix("zigbee2mqtt_")
