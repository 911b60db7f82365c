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

Publication = tuple[str, str]
Command = Callable[[Values], list[Publication]]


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
    topic: str
    attribute: str  # Each that begins `online` must be true for the thing to be online.
    read: Callable[[Message], Any]  # None, or any MALFORMED error, if the message does not tell.


@dataclass(eq=False)
class Entity:
    thing: Thing
    readers: list[Reader] = field(default_factory=list)
    command: Command = lambda _: []
    refresh: list[Publication] = field(default_factory=list)  # Asks it to report.
    identity: set[str] = field(default_factory=set)  # Shared by other announcements of it.
    limits: dict[str, tuple[float, float]] = field(default_factory=dict)
    steps: dict[str, float] = field(default_factory=dict)  # The resolution of an attribute.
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


def number(value: Any) -> float:
    if isinstance(value, bool) or not math.isfinite(result := float(value)):
        raise ValueError("not a number")
    return result


def percent(value: Any, full: float) -> int:
    """Anything above nothing is at least 1."""
    return min(100, max(round(number(value) * 100 / full), number(value) > 0))


def scaled(share: float, full: float) -> int:
    return max(round(share * full / 100), int(share > 0))


def figure(value: Any) -> float | str | None:
    """A sensor's value: a number if it is one, or else a short text."""
    try:
        return number(value)
    except ValueError:
        text = " ".join(str(value).split())[:80]
        nothing = ("", "none", "null", "unknown", "unavailable", "nan", "inf", "-inf", "infinity")
        return None if text.lower() in nothing else text


def at(*path: str | int, then: Callable[[Any], Any]) -> Callable[[Message], Any]:
    """Reads one field of a JSON message."""

    def read(message: Message) -> Any:
        value = message.json
        for key in path:
            value = value[key]
        return None if value is None else then(value)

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
