"""The home's effectors, and what it keeps under `world/home/`."""

import asyncio
import time
from contextlib import suppress
from typing import Annotated, Any, Literal

from pydantic import Field

from nora.cell import Cell
from nora.devices import COLOURS, Condition, Thing
from nora.errors import CallFailed
from nora.settings import Settings
from nora.settings.home import HomeSettings
from nora.surface import Surface, changes, guarded, reads
from surfaces.home import watching
from surfaces.home.control import Outcome
from surfaces.home.house import House
from surfaces.home.naming import spoken

MAX_ALIASES = 500
MAX_READ = 5_000

Names = Annotated[list[str], Field(min_length=1, description="Whole names, or ids")]
Places = Annotated[list[str], Field(min_length=1, description="As Frigate names them")]
Percent = Annotated[float, Field(ge=-100, le=100)]
State = Literal[
    "on", "off", "toggle", "open", "closed", "stopped", "locked", "unlocked", "armed", "disarmed",
    "heat", "cool", "auto",
]  # fmt: skip


class HomeSurface(Surface):
    name = "home"

    def __init__(self, settings: Settings, cell: Cell) -> None:
        super().__init__(settings, cell)
        self._options = settings.of(HomeSettings)

    @classmethod
    def enabled(cls, settings: Settings) -> bool:
        return bool(settings.of(HomeSettings).broker)

    async def start(self) -> None:
        self._house = House(self, self._options)

    async def stop(self) -> None:
        self._house.close()

    @changes(timeout=20)
    async def set(
        self,
        devices: Names,
        state: State | None = None,
        brightness: Percent | None = None,
        colour: Annotated[str, Field(description=", ".join(COLOURS))] | None = None,
        kelvin: Annotated[float, Field(ge=-10_000, le=10_000)] | None = None,
        speed: Percent | None = None,
        position: Percent | None = None,
        target: Annotated[float, Field(description="A thermostat's degrees")] | None = None,
        relative: Annotated[bool, Field(description="Add the numbers to the present")] = False,
    ) -> list[Outcome]:
        """Switch or adjust devices. Only the verdict `done` means that a device confirmed it.

        It refuses locks, garage doors, gates and alarms: see `set_guarded`.
        """
        things = await self._find(devices, to_change=True)
        if held := [thing.full_name for thing in things if thing.guarded]:
            raise CallFailed(f"{held[0]} is guarded: it needs home.set_guarded", "refused")
        if colour is not None and colour not in COLOURS:
            raise CallFailed(f"The colours are {', '.join(COLOURS)}", "invalid")
        levels = {"brightness": brightness, "kelvin": kelvin, "speed": speed, "position": position}
        return await self._change(
            things, relative, state=state, colour=colour, target=target, **levels
        )

    @guarded(timeout=50)
    async def set_guarded(
        self, devices: Names, state: State | None = None, position: Percent | None = None
    ) -> list[Outcome]:
        """Work a lock, garage door, gate or alarm. It must be listed in `home.allow`."""
        things = await self._find(devices, to_change=True)
        if held := [thing.full_name for thing in things if thing.guarded and not thing.allowed]:
            raise CallFailed(f"{held[0]} is read-only until it is listed in home.allow", "refused")
        return await self._change(things, False, state=state, position=position)

    @reads()
    async def read(
        self,
        devices: Annotated[list[str], Field(description="Whole names, or ids")] | None = None,
        ask: Annotated[bool, Field(description="First ask those that have not reported")] = True,
    ) -> list[dict[str, Any]]:
        """What devices last reported, and how many seconds ago (`age`; null if unknown).

        With no names: every device, less settings and diagnostics.
        """
        house, things = self._house, await self._find(devices or [])
        if not devices:
            things = [
                t for t in house.registry.things.values() if not t.minor and t.kind != "group"
            ]
        if len(things) > MAX_READ:
            raise CallFailed(f"I can read {MAX_READ:,} things at once, at most", "invalid")
        await house.broker.check()  # What it sent before now has then been taken in.
        if ask:
            await house.control.refresh([house.registry.entities[thing.id] for thing in things])
        now, readings = time.time(), []
        for thing in things:
            about = {"id": thing.id, "name": thing.full_name}
            unit = {"unit": thing.unit} if thing.unit else {}
            readings.append(about | unit | house.states.account(thing.id, now))
        return readings

    @reads(endless=True)
    async def wait_for(
        self,
        devices: Names,
        state: Annotated[str, Field(description="A state, or finished, low, offline")] = "",
        above: float | None = None,
        below: float | None = None,
        already: Annotated[list[str], Field(description="Ids that meet it now")] | None = None,
    ) -> dict[str, Any]:
        """Wait until one of the devices freshly reports a state, or a value past a limit."""
        if not state and above is None and below is None:
            raise CallFailed("Give a state, or a limit to be above or below", "invalid")
        house, condition = self._house, Condition(state=state, above=above, below=below)
        await house.expect(devices)
        things = house.registry.find(devices)
        lull = self._options.finished_seconds
        return await watching.wait_for(house.states, things, condition, already or (), lull)

    @reads()
    async def sightings(self, places: Places, label: str = "person") -> dict[str, Any]:
        """What Frigate has seen at its cameras or zones since Nora began listening."""
        return await self._house.frigate.sightings(places, label, self._catch_up)

    @reads(endless=True)
    async def wait_for_sighting(self, places: Places, label: str = "person") -> dict[str, Any]:
        """Wait until Frigate sees a person, a car or another object come to a camera or a zone."""
        return await self._house.frigate.next_seen(places, label)

    @reads()
    async def streams(self) -> dict[str, Any]:
        """Whether Frigate is running, and what it says of each camera's stream."""
        return await self._house.frigate.streams(self._catch_up)

    @changes()
    async def alias(
        self, name: Annotated[str, Field(min_length=1, max_length=60)], device: str | None = None
    ) -> str | None:
        """Give a device another name. With no device, forget that name."""
        aliases: dict[str, str] = self.belief("aliases", {})
        alias = spoken(name).casefold()
        if device is None:
            aliases.pop(alias, None)
        elif not alias or len(aliases) >= MAX_ALIASES:
            raise CallFailed(f"An alias needs letters, and I keep {MAX_ALIASES} at most", "invalid")
        else:
            known = device in self._house.registry.things
            aliases[alias] = device if known else (await self._find([device], True))[0].id
        self.believe("aliases", aliases)
        self._house.rebuild()
        return aliases.get(alias)

    async def _catch_up(self) -> None:
        """Take in all that the broker has sent, or fail with the reason."""
        await self._find([])
        await self._house.broker.check()

    async def _find(self, names: list[str], to_change: bool = False) -> list[Thing]:
        house = self._house
        if not house.settled.is_set():
            with suppress(TimeoutError):
                async with asyncio.timeout(2):
                    await house.broker.tried.wait()
                    if house.broker.connected:
                        await house.settled.wait()
        if not house.broker.connected:
            raise CallFailed(house.broker.fault)
        return house.registry.find(names, to_change)

    async def _change(self, things: list[Thing], relative: bool, **given: Any) -> list[Outcome]:
        change = {name: value for name, value in given.items() if value is not None}
        if not change:
            raise CallFailed("Give a state or a level to set", "invalid")
        if not relative and any(
            change.get(name, 0) < 0
            for name in change.keys() & {"brightness", "speed", "position", "kelvin"}
        ):
            raise CallFailed("A level cannot be below zero", "invalid")
        entities = [self._house.registry.entities[thing.id] for thing in things]
        return await self._house.control.change(entities, change, relative)
