"""The home's effectors, and what it keeps under `world/home/`."""

import asyncio
import time
from contextlib import suppress
from typing import Annotated, Any, Literal

from pydantic import Field

from nora.bus.invocation import Invocation
from nora.cell import Cell
from nora.devices import COLOURS, Condition, Thing, Values
from nora.errors import CallFailed
from nora.settings import Settings
from nora.settings.home import HomeSettings
from nora.surface import Surface, changes, guarded, reads
from nora.switching import MAX_DELAY_SECONDS, leaves_a_debt
from surfaces.home import watching
from surfaces.home.control import Outcome
from surfaces.home.debts import Debts
from surfaces.home.hazards import Hazards
from surfaces.home.house import House
from surfaces.home.leave import leave_for
from surfaces.home.naming import spoken

MAX_ALIASES = 500
MAX_READ = 5_000

Names = Annotated[list[str], Field(min_length=1, description="Whole names, or ids")]
Ids = Annotated[list[str], Field(min_length=1, description="Their ids")]
Lasting = Annotated[float, Field(gt=0, le=MAX_DELAY_SECONDS, description="Seconds until it ends")]
Tag = Annotated[str, Field(max_length=100, description="A name for the switch-offs that it owes")]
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
        self._house = house = House(self, self._options)
        self._debts, self._hazards = Debts(self, house), Hazards(self, house)
        self._paying = asyncio.create_task(self._debts.run())

    async def stop(self) -> None:
        self._paying.cancel()
        self._house.close()

    @changes(timeout=20)
    async def set(
        self,
        call: Invocation,
        devices: Names,
        state: State | None = None,
        brightness: Percent | None = None,
        colour: Annotated[str, Field(description=", ".join(COLOURS))] | None = None,
        kelvin: Annotated[float, Field(ge=-10_000, le=10_000)] | None = None,
        speed: Percent | None = None,
        position: Percent | None = None,
        target: Annotated[float, Field(description="A thermostat's degrees")] | None = None,
        relative: Annotated[bool, Field(description="Add the numbers to the present")] = False,
        lasting: Lasting | None = None,
        tag: Tag = "",
    ) -> list[Outcome]:
        """Switch or adjust devices. Only the verdict `done` means that a device confirmed it.

        It asks about a plug or a heater that no person named. It refuses locks, garage doors,
        gates and alarms: see `set_guarded`.
        """
        if colour is not None and colour not in COLOURS:
            raise CallFailed(f"The colours are {', '.join(COLOURS)}", "invalid")
        levels = {"brightness": brightness, "kelvin": kelvin, "speed": speed, "position": position}
        change = _change(relative, state=state, colour=colour, target=target, **levels)
        return await self._switch(call, devices, change, lasting, tag, relative)

    @guarded(timeout=50)
    async def set_guarded(
        self,
        call: Invocation,
        devices: Names,
        state: State | None = None,
        position: Percent | None = None,
        lasting: Lasting | None = None,
        tag: Tag = "",
    ) -> list[Outcome]:
        """Work a lock, garage door, gate or alarm. It must be listed in `home.allow`."""
        change = _change(False, state=state, position=position)
        return await self._switch(call, devices, change, lasting, tag, confirmed=True)

    @changes(resumable=True)
    async def promise(
        self,
        call: Invocation,
        devices: Names,
        after: Annotated[float, Field(ge=0, le=MAX_DELAY_SECONDS, description="Seconds")],
        state: Literal["off", "closed"] = "off",
        tag: Tag = "",
    ) -> list[Outcome]:
        """Switch devices off later, or as soon after that as they can be reached."""
        with suppress(CallFailed):
            await self._house.ready()
        change, registry = {"state": state}, self._house.known()
        things, left = await leave_for(call, registry, devices, change, confirmed=False)
        promised = [
            Outcome(t.id, t.full_name, "promised", owed=change) for t in things if state in t.states
        ]
        self._debts.owe(promised, after, tag or call.call.id, lent=False)
        unable = [Outcome(t.id, t.full_name, "unable") for t in things if state not in t.states]
        return promised + unable + [Outcome(t.id, t.full_name, "left") for t in left]

    @changes(resumable=True)
    async def settle(self, tag: Tag) -> None:
        """Call an order off: end now what it turned on for a while, or withdraw its promise."""
        self._debts.call_off(tag)

    @changes(resumable=True)
    async def waive(self, devices: Ids) -> None:
        """Drop the switch-offs that are owed to devices, and leave them as they are."""
        self._debts.waive(devices)

    @reads(endless=True)
    async def wait_for_debts(self, tag: Tag) -> list[Outcome]:
        """Wait until an order owes no switch-off, and return what came of those that were made."""
        return await self._debts.paid(tag)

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
            if device not in self._house.registry.things:
                await self._house.ready()
            aliases[alias] = self._house.registry.one(device).id
        self.believe("aliases", aliases)
        self._house.rebuild()
        return aliases.get(alias)

    async def _catch_up(self) -> None:
        """Take in all that the broker has sent, or fail with the reason."""
        await self._house.ready()
        await self._house.broker.check()

    async def _find(self, names: list[str]) -> list[Thing]:
        await self._house.ready()
        return self._house.registry.find(names)

    async def _switch(
        self,
        call: Invocation,
        names: list[str],
        change: Values,
        lasting: float | None,
        tag: str,
        relative: bool = False,
        confirmed: bool = False,
    ) -> list[Outcome]:
        """The one way out for a command, but for the paying of a debt that came this way."""
        house, registry = self._house, None
        while registry is not house.registry:  # The home may change while a question is open.
            await house.ready()
            registry = house.registry
            things, left = await leave_for(call, registry, names, change, confirmed)
        if lasting and not all(leaves_a_debt(thing, change) for thing in things):
            raise CallFailed("Only turning on, up or open can be for a while", "invalid")

        def owe(outcomes: list[Outcome]) -> None:
            self._debts.owe(outcomes, lasting or 0, tag or call.call.id, lent=True)

        entities = [registry.entities[thing.id] for thing in things]
        outcomes = await house.control.change(entities, change, relative, owe if lasting else None)
        if not lasting:
            self._debts.follow(outcomes)
        return outcomes + [Outcome(thing.id, thing.full_name, "left") for thing in left]


def _change(relative: bool, **given: Any) -> Values:
    change = {name: value for name, value in given.items() if value is not None}
    if not change:
        raise CallFailed("Give a state or a level to set", "invalid")
    levels = change.keys() & {"brightness", "speed", "position", "kelvin"}
    if not relative and any(change[name] < 0 for name in levels):
        raise CallFailed("A level cannot be below zero", "invalid")
    return change
