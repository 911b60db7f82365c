"""What each thing last reported. It lives in memory: sensors would wear out an SD card.

A reading stands until the thing reports another, or until it is ended: by a value that means
nothing, by its source going offline, by its time running out, or by the loss of the broker.
An ended reading is only ever told as the last report, and a source's return does not revive it.
"""

import asyncio
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from nora.devices import Values
from surfaces.home.entity import (
    MALFORMED,
    MAX_PAYLOAD_BYTES,
    UNKNOWN,
    Entity,
    Message,
    NoValue,
    Reader,
)
from surfaces.home.templates import TemplateFailed
from surfaces.home.topics import Filters

KEPT_TOPICS, KEPT_BYTES = 10_000, 4_000
SAME_AGE_SECONDS = 60

# A thing's id, and what it has just reported. That is empty if a value has only ended.
Listener = Callable[[str, Values], None]


class Reading(NamedTuple):
    value: Any
    at: float  # When the device said it: 0 if that cannot be known.
    heard: float  # When Nora last learnt anything of it.
    ended: bool = False


class States:
    def __init__(self, on_fault: Callable[[Entity, str], None]) -> None:
        self.on_lapse: Callable[[], None] = lambda: None  # Values changed, with no message.
        self.on_forget: Callable[[], None] = lambda: None
        self._on_fault = on_fault
        self._bound: dict[str, Entity] = {}
        self._routes: Filters[tuple[Entity, list[Reader]]] = Filters()
        self._readings: dict[str, dict[str, Reading]] = defaultdict(dict)
        self._signs: dict[str, dict[str, Reading]] = defaultdict(dict)  # Of being online.
        self._latest: dict[str, Message] = {}  # A report may come before its announcement.
        self._listeners: dict[str, list[Listener]] = {}
        self._timers: dict[tuple[str, str], asyncio.TimerHandle] = {}

    def bind(self, entities: Mapping[str, Entity]) -> None:
        self._routes = Filters()
        for entity in entities.values():
            by_topic: dict[str, list[Reader]] = {}
            for reader in entity.readers:
                by_topic.setdefault(reader.topic, []).append(reader)
            for topic, readers in by_topic.items():
                self._routes.add(topic, (entity, readers))
        before, self._bound = self._bound, dict(entities)
        for thing, old in before.items():
            if (now := entities.get(thing)) is not old:
                self._keep_what_is_read(thing, now.readers if now else [], old.readers)
        new = {entity for thing, entity in entities.items() if before.get(thing) is not entity}
        for message in self._latest.values() if new else ():
            for entity, readers in self._routes.matching(message.topic):
                if entity in new:
                    self._read(entity, readers, message, live=False)

    def forget(self) -> None:
        """The broker has gone, and anything may happen unseen."""
        self._signs.clear()
        self._latest.clear()
        while self._timers:
            self._timers.popitem()[1].cancel()
        for thing in list(self._readings):
            self._end(thing)
            self._tell(thing, {})
        self.on_forget()

    def hear(self, message: Message) -> bool:
        """Whether it concerned any thing."""
        topic, size = message.topic, len(message.payload)
        self._latest.pop(topic, None)
        if 0 < size <= KEPT_BYTES:
            self._latest[topic] = Message(topic, message.payload, message.retained, message.at)
            if len(self._latest) > KEPT_TOPICS:
                del self._latest[next(iter(self._latest))]
        routes = self._routes.matching(topic)
        for entity, readers in routes:
            if size or entity.hears_empty:
                self._read(entity, readers, message, live=True)
        return bool(routes)

    def values(self, thing: str) -> Values:
        """Only what can be believed now."""
        values = {name: reading.value for name, reading in self._standing(thing).items()}
        return values if (online := self._online(thing)) is None else values | {"online": online}

    def account(self, thing: str, now: float) -> Values:
        """What can be told of a thing: its values, and their `age` in seconds if that is known.

        `ages` has those of another age. `last` has the values that have ended, with their `age`.
        """

        def age(moment: float | None) -> int | None:
            return max(0, round(now - moment)) if moment else None

        standing, newest = self._standing(thing), self.reported_at(thing)
        account = {"age": age(newest)} | self.values(thing)
        older = (item for item in standing.items() if (newest or 0) - item[1].at > SAME_AGE_SECONDS)
        if ages := {name: age(reading.at) for name, reading in older}:
            account["ages"] = ages
        last, moment = self.last_report(thing)
        if last or (self._readings.get(thing) and not standing):
            account["last"] = last | {"age": age(moment)}
        return account

    def last_report(self, thing: str) -> tuple[Values, float | None]:
        """The values that have ended, and when they were reported."""
        readings = self._readings.get(thing, {})
        ended = {name: r for name, r in readings.items() if r.ended and r.value is not UNKNOWN}
        moment = max((reading.at for reading in ended.values()), default=0)
        return {name: reading.value for name, reading in ended.items()}, moment or None

    def reported_at(self, thing: str) -> float | None:
        """Of the newest value that still stands."""
        return max((reading.at for reading in self._standing(thing).values()), default=0) or None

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

    def _standing(self, thing: str) -> dict[str, Reading]:
        return {name: r for name, r in self._readings.get(thing, {}).items() if not r.ended}

    def _online(self, thing: str) -> bool | None:
        signs = self._signs.get(thing, {})
        either = [sign.value for name, sign in signs.items() if name.startswith("online any")]
        each = [sign.value for name, sign in signs.items() if not name.startswith("online any")]
        return all(each) and (any(either) or not either) if signs else None

    def _keep_what_is_read(self, thing: str, readers: list[Reader], old: list[Reader]) -> None:
        """A new announcement may drop a value, or look for it or for signs of life elsewhere."""
        readings, was, now = self._readings[thing], {r[:2] for r in old}, {r[:2] for r in readers}
        for name in readings.keys() - {name for _, name in now}:
            del readings[name]
        for name in readings.keys() - {name for _, name in was & now}:
            readings[name] = readings[name]._replace(heard=0, ended=True)
        for _, name in was - now:
            self._signs[thing].pop(name, None)
        if not readers:
            del self._readings[thing]
            self._signs.pop(thing, None)

    def _read(self, entity: Entity, readers: list[Reader], message: Message, live: bool) -> None:
        thing, reported = entity.thing.id, dict[str, Any]()
        for reader in readers:
            if (value := self._value(entity, reader, message)) is UNKNOWN:
                reported.setdefault(reader.attribute, value)  # Another field may have told.
            elif value is not None:
                reported[reader.attribute] = value
        if not live:
            known = self._readings[thing] | self._signs[thing]
            for name in [n for n in reported if n in known and known[n].heard >= message.at]:
                del reported[name]
        if reported:
            moment = entity.dated(message)
            fresh = moment == message.at and not message.retained
            self._take(thing, reported, Reading(None, moment, message.at), fresh)
            self._time(entity, reported, message, fresh)
            if live and fresh:
                standing = self._standing(thing) | self._signs[thing]
                self._tell(thing, {name: v for name, v in reported.items() if name in standing})

    def _value(self, entity: Entity, reader: Reader, message: Message) -> Any:
        if len(message.payload) > MAX_PAYLOAD_BYTES:
            self._on_fault(entity, f"a report was larger than {MAX_PAYLOAD_BYTES:,} bytes")
            return UNKNOWN
        try:
            return reader.read(message)
        except TemplateFailed as error:
            self._on_fault(entity, str(error))
            return UNKNOWN
        except NoValue:
            return UNKNOWN
        except MALFORMED:
            return None

    def _take(self, thing: str, reported: Values, when: Reading, fresh: bool) -> None:
        readings, signs = self._readings[thing], self._signs[thing]
        gone = False
        for name in (name for name in reported if name.startswith("online")):
            signs[name] = when._replace(value=reported[name])
            gone |= reported[name] is False
            if reported[name] is UNKNOWN:
                del signs[name]
        # What a broker retains for a source that has gone is not the present.
        ended = self._online(thing) is False and (gone or not fresh)
        for name in (name for name in reported if not name.startswith("online")):
            value, old = reported[name], readings.get(name)
            if value is UNKNOWN:
                readings[name] = (old or Reading(UNKNOWN, 0, 0))._replace(
                    heard=when.heard, ended=True
                )
            elif old and not when.at and (old.value, old.ended) == (value, ended):
                readings[name] = old._replace(heard=when.heard)  # A repeat keeps its date.
            else:
                readings[name] = when._replace(value=value, ended=ended)
        if gone and ended:
            self._end(thing)

    def _end(self, thing: str) -> None:
        readings = self._readings[thing]
        readings |= {name: reading._replace(ended=True) for name, reading in readings.items()}

    def _time(self, entity: Entity, reported: Values, message: Message, fresh: bool) -> None:
        """Each report of a value that lapses starts its time afresh."""
        thing = entity.thing.id
        for name in reported.keys() & entity.lapses.keys():
            if timer := self._timers.pop((thing, name), None):
                timer.cancel()
            lapse = entity.lapses[name]
            if reported[name] not in (lapse.becomes, UNKNOWN):
                left = lapse.seconds - max(0, time.time() - message.at)
                loop = asyncio.get_running_loop()
                self._timers[thing, name] = loop.call_later(left, self._lapse, thing, name, fresh)

    def _lapse(self, thing: str, name: str, dated: bool) -> None:
        del self._timers[thing, name]
        lapse = self._bound[thing].lapses.get(name) if thing in self._bound else None
        if lapse and name in self._standing(thing) | self._signs[thing]:
            now, change = time.time(), {name: lapse.becomes}
            self._take(thing, change, Reading(None, now * dated, now), fresh=True)
            self._tell(thing, {} if lapse.becomes is UNKNOWN else change)
            self.on_lapse()

    def _tell(self, thing: str, reported: Values) -> None:
        for listener in list(self._listeners.get(thing, ())):
            listener(thing, reported)
