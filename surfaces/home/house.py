"""The running home: messages go to the adapters and the states, and summaries to the cell."""

import asyncio
import time
from typing import Any

from nora.devices import Condition, Thing
from nora.errors import CallFailed
from nora.settings.home import HomeSettings
from nora.surface import Surface
from surfaces.home.adapters.zigbee import Zigbee
from surfaces.home.broker import Broker
from surfaces.home.control import Control
from surfaces.home.entity import Adapter, Entity, Link, Message
from surfaces.home.registry import Registry
from surfaces.home.states import States

REBUILD_SECONDS = 0.05  # Announcements come in bursts.
REBUILD_SHARE = 0.1  # Of the event loop's time, at most, however often they come.
SWITCHED_SECONDS, MEASURED_SECONDS = 2, 60  # Between two writes of a summary.
MAX_SUMMARY_ROWS = 300
MAX_FAULTS = 200


class House:
    def __init__(self, surface: Surface, options: HomeSettings) -> None:
        self._surface, self._options = surface, options
        self._loop = asyncio.get_running_loop()
        self.broker = Broker(options, self._hear, self._connection_changed)
        self.states = States(self._fault)
        self.control = Control(self.broker, self.states, options.answer_seconds)
        self.settled = asyncio.Event()  # What the broker retains has been taken in.
        link = Link(self.broker.subscribe, self.broker.publish)
        self._adapters: list[Adapter] = [Zigbee(link, options.zigbee_topics)]
        self.registry = Registry([], options, {})
        self._faults: dict[str, str] = {}
        self._rebuilding: asyncio.TimerHandle | None = None
        self._rebuild_seconds = REBUILD_SECONDS
        self._summarising: asyncio.TimerHandle | None = None
        self._summarised, self._switches = 0.0, list[Any]()
        self._settling: asyncio.Task[None] | None = None

    async def open(self) -> None:
        self.broker.open(None)

    def close(self) -> None:
        self.broker.close()

    def rebuild(self) -> None:
        self._rebuilding, start, surface = None, time.thread_time(), self._surface
        if not self.settled.is_set():
            return  # Until then, the last run's devices are the better guess.
        for adapter in self._adapters:
            adapter.changed = False
        self.registry = Registry(self._adapters, self._options, surface.belief("aliases", {}))
        self.states.bind(self.registry.entities)
        things = list(self.registry.things.values())
        devices = [thing.model_dump(exclude_defaults=True) for thing in things]
        with surface.cell.transaction(synced=False):
            surface.describe("skipped", self.registry.skipped | self._faults)
            if surface.belief("things") != devices:
                surface.believe("things", devices)
                surface.offer_names(**_names(things))
                surface.report({"devices": len(devices)})
        self._rebuild_seconds = max(REBUILD_SECONDS, (time.thread_time() - start) / REBUILD_SHARE)
        self._summarise_soon()

    def _hear(self, message: Message) -> None:
        if self.states.hear(message):
            self._summarise_soon()
        for adapter in self._adapters:
            adapter.hear(message)
            if adapter.changed:
                self._rebuild_soon()

    def _rebuild_soon(self) -> None:
        if self._rebuilding is None:
            self._rebuilding = self._loop.call_later(self._rebuild_seconds, self.rebuild)

    def _fault(self, entity: Entity, reason: str) -> None:
        what = f"readings of {entity.thing.name[:80]}"
        if what not in self._faults and len(self._faults) < MAX_FAULTS:
            self._faults[what] = reason[:200]
            self._rebuild_soon()

    def _connection_changed(self) -> None:
        broker = self.broker
        place = f"{broker.address.host}:{broker.address.port}"
        self._surface.describe("broker", {"address": place, "fault": broker.fault})
        if broker.connected:
            for adapter in self._adapters:
                adapter.connected()
            self._settling = asyncio.create_task(self._settle())
        else:
            self.states.forget()
            self._summarise_soon()

    async def _settle(self) -> None:
        """Two round trips: announcements come in the first, and the states they name in the next."""
        while self.broker.connected and not self.settled.is_set():
            try:
                await self.broker.check()
                await self.broker.check()
            except CallFailed:
                continue
            self.settled.set()
        self.rebuild()

    def _summarise_soon(self) -> None:
        if self._summarising is None:
            self._summarising = self._loop.call_later(SWITCHED_SECONDS, self._summarise)

    def _summarise(self) -> None:
        """For boards. Something switched shows soon; a measurement can wait."""
        self._summarising = None
        things = (t for t in self.registry.things.values() if not t.minor)
        shown = sorted(
            (t for t in things if t.kind not in ("scene", "group")),
            key=lambda t: t.kind == "sensor",
        )
        rows = [_row(thing, self.states.values(thing.id)) for thing in shown[:MAX_SUMMARY_ROWS]]
        switches = [(row["id"], row["state"]) for row in rows]
        wait = self._summarised + MEASURED_SECONDS - self._loop.time()
        if switches != self._switches or wait <= 0:
            self._summarised, self._switches = self._loop.time(), switches
            with self._surface.cell.transaction(synced=False):
                self._surface.describe("devices", rows)
        elif not hasattr(self, "_late") or self._late.when() <= self._loop.time():
            self._late: asyncio.TimerHandle = self._loop.call_later(wait, self._summarise_soon)


def _row(thing: Thing, values: dict[str, Any]) -> dict[str, Any]:
    levels = ("value", "temperature", "brightness", "position", "speed")
    level = next((name for name in levels if name in values), None)
    state = values.get("state", "ok" if level else "unknown")
    return {
        "id": thing.id,
        "name": thing.name,
        "room": thing.room,
        "kind": thing.kind,
        "state": "offline" if Condition(state="offline").holds(values) else state,
        "value": values[level] if level else None,
        "unit": thing.unit or ("%" if level in levels[2:] else ""),
    }


def _names(things: list[Thing]) -> dict[str, dict[str, str]]:
    """For the recogniser's prompt, which is short: what can be switched comes first."""
    main = sorted((t for t in things if not t.minor), key=lambda thing: thing.kind == "sensor")
    names = [alias for thing in things for alias in thing.aliases]
    names += [
        (thing.device or thing.name) if thing.kind == "sensor" else thing.name for thing in main
    ]
    rooms = [place for thing in things for place in (thing.room, thing.floor) if place]
    return {"room": {room: room for room in rooms}, "device": {name: name for name in names}}
