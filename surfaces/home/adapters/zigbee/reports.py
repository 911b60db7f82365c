"""A device's reports, whether they come as one JSON message or as a topic for each value."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from typing import Any

from surfaces.home.adapters.zigbee.setup import Setup, Table
from surfaces.home.entity import MALFORMED, UNKNOWN, Message, Reader, number

CLOCK_SKEW_SECONDS = 60
REPLAY_SECONDS = 5  # A bridge that has just started sends its cache as if it were news.

Read = Callable[[Table], Any]


@dataclass
class Run:
    """What all the devices of a bridge share, and what a new list of them must not lose."""

    setup: Setup = field(default_factory=Setup)
    started: float = 0
    replayed: dict[str, bytes] = field(default_factory=dict)  # By topic, its first message.
    commanded: set[str] = field(default_factory=set)  # Devices' topics, since it started.
    latest: dict[str, Table] = field(default_factory=dict)  # By a device's topic.

    def restart(self, moment: float = 0) -> None:
        self.started, self.replayed, self.commanded, self.latest = moment, {}, set(), {}


class Reports:
    def __init__(self, topic: str, run: Run) -> None:
        self.topic, self._run = topic, run

    @property
    def latest(self) -> Table:
        """The last of each value that is read. A report need not repeat the others."""
        return self._run.latest.setdefault(self.topic, {})

    def readers(self, attribute: str, keys: list[str], read: Read) -> list[Reader]:
        """`read` is given each report that holds one of `keys`. If it fails, the value ends."""
        output, readers = self._run.setup.output, []
        if output != "attribute":
            readers.append(Reader(self.topic, attribute, partial(self._whole, keys, read)))
        if output in ("attribute", ""):
            readers += [
                Reader(f"{self.topic}/{key}", attribute, partial(self._part, key, read))
                for key in keys
            ]
        if output == "attribute":
            readers.append(
                Reader(f"{self.topic}/last_seen", attribute, partial(self._again, keys, read))
            )
        return readers

    def commanded(self) -> None:
        self._run.commanded.add(self.topic)

    def dated(self, message: Message, sensor: bool) -> float:
        if (seen := self._last_seen(message)) is not None:
            old = message.retained or message.at - seen > CLOCK_SKEW_SECONDS
            return min(seen, message.at) if old else message.at
        return 0 if message.retained or self._is_replay(message, sensor) else message.at

    def _whole(self, keys: list[str], read: Read, message: Message) -> Any:
        if not isinstance(fields := message.json, dict):
            return None
        told = {key: fields[key] for key in keys if key in fields}
        self.latest.update(told)
        return _attempt(read, fields) if told else None

    def _part(self, key: str, read: Read, message: Message) -> Any:
        if message.text.startswith("{"):
            return None  # The report of another device, whose name is below this one's.
        self.latest[key] = message.text[:200] or None
        return _attempt(read, self.latest)

    def _again(self, keys: list[str], read: Read, message: Message) -> Any:
        """`last_seen` follows the values that it dates, so old ones are told a second time."""
        self.latest["last_seen"] = message.text[:40]
        old = self.dated(message, sensor=True) != message.at
        return _attempt(read, self.latest) if old and self.latest.keys() & set(keys) else None

    def _last_seen(self, message: Message) -> float | None:
        try:
            if message.topic == self.topic:
                seen = message.json["last_seen"]
            elif message.retained or message.topic == f"{self.topic}/last_seen":
                seen = self.latest["last_seen"]
            else:
                return None
            iso = isinstance(seen, str) and not seen.isdigit()
            return datetime.fromisoformat(seen).timestamp() if iso else number(seen) / 1000
        except MALFORMED:
            return None

    def _is_replay(self, message: Message, sensor: bool) -> bool:
        run, topic = self._run, message.topic
        replays = sensor if run.setup.replays is None else run.setup.replays
        if not replays or not 0 <= message.at - run.started < REPLAY_SECONDS:
            return False
        if topic.endswith(("/availability", "/bridge/state")):
            return False
        answer = not sensor and self.topic in run.commanded
        return run.replayed.setdefault(topic, message.payload) == message.payload and not answer


def _attempt(read: Read, fields: Table) -> Any:
    try:
        value = read(fields)
    except MALFORMED:
        value = None
    return UNKNOWN if value is None else value


def plain(raw: Any) -> str:
    """One spelling for a value, be it JSON or the text of a topic."""
    text = (raw if isinstance(raw, str) else json.dumps(raw)).lower()
    return {"true": "1", "false": "0"}.get(text, text)


def lookup(words: Mapping[Any, Any]) -> Callable[[Any], Any]:
    """From what a device says to what Nora calls it, or to None."""
    known = {plain(raw): word for raw, word in words.items()}
    return lambda raw: known.get(plain(raw))
