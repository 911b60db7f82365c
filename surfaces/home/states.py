"""What each thing last reported. It lives in memory: sensors would wear out an SD card."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from nora.devices import Values
from surfaces.home.entity import MALFORMED, MAX_PAYLOAD_BYTES, UNKNOWN, Entity, Message, Reader
from surfaces.home.templates import TemplateFailed

KEPT_TOPICS, KEPT_BYTES = 10_000, 4_000

Listener = Callable[[str, Values], None]  # A thing's id, and what it has just reported.


class Reading(NamedTuple):
    value: Any
    at: float  # 0 if it cannot be known.


class States:
    def __init__(self, on_fault: Callable[[Entity, str], None]) -> None:
        self._on_fault = on_fault
        self._bound: set[Entity] = set()
        self._routes: dict[str, list[tuple[Entity, list[Reader]]]] = {}
        self._readings: dict[str, dict[str, Reading]] = defaultdict(dict)
        self._latest: dict[str, Message] = {}  # A report may come before its announcement.
        self._listeners: dict[str, list[Listener]] = {}

    def bind(self, entities: Mapping[str, Entity]) -> None:
        self._routes = {}
        for gone in self._readings.keys() - entities.keys():
            del self._readings[gone]
        for entity in entities.values():
            by_topic: dict[str, list[Reader]] = {}
            for reader in entity.readers:
                by_topic.setdefault(reader.topic, []).append(reader)
            for topic, readers in by_topic.items():
                self._routes.setdefault(topic, []).append((entity, readers))
                if entity not in self._bound and topic in self._latest:
                    self._read(entity, readers, self._latest[topic], live=False)
        self._bound = set(entities.values())

    def forget(self) -> None:
        self._readings.clear()
        self._latest.clear()

    def hear(self, message: Message) -> bool:
        """Whether it concerned any thing."""
        topic, size = message.topic, len(message.payload)
        self._latest.pop(topic, None)
        if size <= KEPT_BYTES:
            self._latest[topic] = Message(topic, message.payload, message.retained, message.at)
            if len(self._latest) > KEPT_TOPICS:
                del self._latest[next(iter(self._latest))]
        for entity, readers in (routes := self._routes.get(topic, [])):
            if size > MAX_PAYLOAD_BYTES:
                self._on_fault(entity, f"a report was larger than {MAX_PAYLOAD_BYTES:,} bytes")
            elif size:
                self._read(entity, readers, message, live=True)
        return bool(routes)

    def values(self, thing: str) -> Values:
        readings = self._readings.get(thing, {})
        values = {name: r.value for name, r in readings.items() if not name.startswith("online")}
        signs = [r.value for name, r in readings.items() if name.startswith("online")]
        return values | ({"online": all(signs)} if signs else {})

    def account(self, thing: str, now: float) -> Values:
        """What can be told of a thing: its values, and their `age` in seconds if that is known."""
        moment = self.reported_at(thing)
        return {"age": moment and round(now - moment)} | self.values(thing)

    def reported_at(self, thing: str) -> float | None:
        readings = self._readings.get(thing, {})
        times = (r.at for name, r in readings.items() if not name.startswith("online"))
        return max(times, default=0) or None

    @contextmanager
    def listening(self, things: Iterable[str], listener: Listener) -> Iterator[None]:
        """Only fresh reports are passed on: nothing retained, replayed or dated long ago."""
        ids = set(things)
        for thing in ids:
            self._listeners.setdefault(thing, []).append(listener)
        try:
            yield
        finally:
            for thing in ids:
                self._listeners[thing].remove(listener)
                if not self._listeners[thing]:
                    del self._listeners[thing]

    async def until(
        self, things: Iterable[str], seconds: float, done: Callable[[str, Values], bool]
    ) -> None:
        """Wait until `done` has been true of a fresh report of each thing, or time is up."""
        waiting, finished = set(things), asyncio.Event()

        def listener(thing: str, reported: Values) -> None:
            if thing in waiting and done(thing, reported):
                waiting.remove(thing)
                if not waiting:
                    finished.set()

        with self.listening(waiting, listener), suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                if waiting:
                    await finished.wait()

    def _read(self, entity: Entity, readers: list[Reader], message: Message, live: bool) -> None:
        thing, reported = entity.thing.id, {}
        for reader in readers:
            try:
                if (value := reader.read(message)) is UNKNOWN:
                    self._readings[thing].pop(reader.attribute, None)
                elif value is not None:
                    reported[reader.attribute] = value
            except TemplateFailed as error:
                self._on_fault(entity, str(error))
            except MALFORMED:
                continue
        if not reported:
            return
        moment, readings = entity.dated(message), self._readings[thing]
        for name, value in reported.items():
            if name in readings and not live and readings[name].at >= moment:
                continue
            repeated = not moment and name in readings and readings[name].value == value
            readings[name] = Reading(value, readings[name].at if repeated else moment)
        if live and moment == message.at and not message.retained:
            for listener in list(self._listeners.get(thing, ())):
                listener(thing, reported)
