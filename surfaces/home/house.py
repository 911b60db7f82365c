"""The running home: messages go to the states and the adapters, and what is found to the cell."""

import asyncio
import re
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict

from nora.devices import Thing
from nora.errors import CallFailed, DiskFull
from nora.settings.home import HomeSettings
from nora.surface import Surface
from surfaces.home import guards
from surfaces.home.broker import Broker
from surfaces.home.control import Control, Outcome
from surfaces.home.entity import Entity, Link, Message
from surfaces.home.frigate import Frigate
from surfaces.home.presence import Presence
from surfaces.home.registry import Registry
from surfaces.home.sources import adapters_for
from surfaces.home.states import States
from surfaces.home.summary import Summary

REBUILD_SECONDS = 0.05  # Announcements come in bursts.
REBUILD_SHARE = 0.2  # Of the event loop's time, at most, however often they come.
RETURNS_WITHIN_SECONDS = 3600
MAX_FAULTS = 200
MAX_OFFERED = 400  # Names. The recogniser's prompt holds fewer; the skill's own index has them all.


class House:
    def __init__(self, surface: Surface, options: HomeSettings) -> None:
        self._surface, self._options = surface, options
        self._loop = asyncio.get_running_loop()
        self.broker = broker = Broker(options, self._hear, self._connection_changed)
        self.states = States(self._fault)
        self.control = Control(broker, self.states, options, self._stalled)
        self.on_rebuild: list[Callable[[], None]] = []
        self.on_report: list[Callable[[], None]] = []
        self.on_connection: list[Callable[[], None]] = []
        self._guards = guards.recalled(surface.home.root / guards.FILE, surface.belief("guards"))
        self.settled = asyncio.Event()  # What the broker retains has been taken in.
        self.registry = Registry([], options, {})
        link = Link(broker.subscribe, broker.publish, surface.belief, self._keep)
        self.frigate = Frigate(link, options.frigate_prefix)
        self._adapters = [*adapters_for(link, options), self.frigate]
        self._presence = (
            Presence(surface, broker, options.discovery_prefix) if options.appear else None
        )
        self._summary = Summary(surface, self.states)
        self._known_before = {thing["id"] for thing in surface.belief("things", [])}
        self._rebuilt = asyncio.Event()
        self._faults: dict[str, str] = {}
        self._rebuilding: asyncio.TimerHandle | None = None
        self._rebuild_seconds = REBUILD_SECONDS
        self._settling: asyncio.Task[None] | None = None
        broker.open(self._presence.will if self._presence else None)

    def close(self) -> None:
        if self._presence:
            self._presence.close()
        self.broker.close()

    async def ready(self) -> None:
        """Fails with the reason if the broker cannot be used."""
        if not self.settled.is_set():
            with suppress(TimeoutError):
                async with asyncio.timeout(2):
                    await self.broker.tried.wait()
                    if self.broker.connected:
                        await self.settled.wait()
        if not self.broker.connected:
            raise CallFailed(self.broker.fault)

    def known(self) -> Registry:
        """Until the broker has answered, what the last run found."""
        if self.settled.is_set():
            return self.registry
        return Registry.of(map(Thing.model_validate, self._surface.belief("things", [])))

    async def expect(self, ids: list[str]) -> None:
        """A watch outlasts the broker's absence, and devices that are slow to be found again."""
        await self.settled.wait()
        missing = self._known_before.intersection(ids)
        with suppress(TimeoutError):
            async with asyncio.timeout(RETURNS_WITHIN_SECONDS):
                while missing - self.registry.things.keys():
                    self._rebuilt.clear()
                    await self._rebuilt.wait()

    def rebuild(self) -> None:
        self._rebuilding, start = None, time.thread_time()
        if not self.settled.is_set():
            return  # Until then, the last run's devices are the better guess.
        for adapter in self._adapters:
            adapter.changed = False
        aliases = self._surface.belief("aliases", {})
        self.registry = Registry(self._adapters, self._options, aliases, self._guards)
        self._guards = self.registry.guards
        guards.keep(self._surface, self._guards)
        self.states.bind(self.registry.entities)
        things = list(self.registry.things.values())
        self._summary.show(things)
        self._rebuilt.set()
        with suppress(DiskFull), self._surface.cell.transaction(synced=False):
            self._publish(things)
        _call(self.on_rebuild)
        self._rebuild_seconds = max(REBUILD_SECONDS, (time.thread_time() - start) / REBUILD_SHARE)

    def _publish(self, things: list[Thing]) -> None:
        surface, frigate = self._surface, self.frigate
        surface.describe("skipped", self.registry.skipped | self._faults)
        frigate.publish()
        surface.offer_names(**_names(things, frigate.spoken_places()))
        listed = [thing.model_dump(exclude_defaults=True) for thing in things]
        if surface.belief("things") != listed:
            surface.believe("things", listed)
            surface.report({"things": len(listed)})

    def _hear(self, message: Message) -> None:
        if self.states.hear(message):
            self._summary.touch()
            _call(self.on_report)
        for adapter in self._adapters:
            adapter.hear(message)
            if adapter.changed:
                self._rebuild_soon()
        if self._presence:
            self._presence.hear(message)

    def _stalled(self, outcome: Outcome) -> None:
        with suppress(DiskFull):
            self._surface.report({"stalled": asdict(outcome)})

    def _keep(self, key: str, value: object) -> None:
        with suppress(DiskFull), self._surface.cell.transaction(synced=False):
            self._surface.describe(key, value)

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
        if broker.connected:
            for adapter in self._adapters:
                adapter.connected()
            if self._presence:
                self._presence.connected()
            self._settling = asyncio.create_task(self._settle())
        else:
            self.states.forget()
            for adapter in self._adapters:
                adapter.disconnected()
                if adapter.changed:
                    self._rebuild_soon()
            self._summary.touch()
        self.control.asked.clear()
        _call(self.on_connection)
        place = f"{broker.address.host}:{broker.address.port}"
        with suppress(DiskFull):
            self._surface.describe("broker", {"address": place, "fault": broker.fault})

    async def _settle(self) -> None:
        """Two round trips: one for the announcements, and one for the states that they name."""
        while self.broker.connected and not self.settled.is_set():
            with suppress(CallFailed):
                await self.broker.check()
                await self.broker.check()
                self.settled.set()
                self.rebuild()


def _call(callbacks: list[Callable[[], None]]) -> None:
    for callback in callbacks:
        callback()


def _names(things: list[Thing], watched: list[str]) -> dict[str, dict[str, str]]:
    """For the recogniser's prompt: taught names first, then what can be switched."""
    main = sorted((t for t in things if not t.minor), key=lambda thing: thing.kind == "sensor")
    names = [alias for thing in things for alias in thing.aliases]
    names = [alias for alias in names if not re.search(r"\d\w*\d\w*\d", alias)]  # Serials.
    names += [(t.device or t.name) if t.kind == "sensor" else t.name for t in main]
    rooms = [place for thing in things for place in (thing.room, thing.floor) if place]
    kinds = {"room": rooms + watched, "device": names}
    return {
        kind: {n: n for n in list(dict.fromkeys(said))[:MAX_OFFERED]}
        for kind, said in kinds.items()
    }
