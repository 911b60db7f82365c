"""Smoke, gas, carbon monoxide and leaks: noticed with no watch set, and kept under `hazards`."""

import asyncio
import time
from contextlib import ExitStack, suppress
from typing import Any

from nora.devices import HAZARDS, Values
from nora.errors import DiskFull
from nora.surface import Surface
from surfaces.home.house import House

SOON_SECONDS = 0.05
RETRY_SECONDS = 5
PAST_SECONDS = (
    3600  # A first report that says it is older is a replay of a dead sensor's last word.
)


class Hazards:
    def __init__(self, surface: Surface, house: House) -> None:
        self._surface, self._house = surface, house
        self._sensors: list[str] = []
        # Each that has tripped and not cleared: when, and whether that can still be seen.
        self._tripped: dict[str, dict[str, Any]] = surface.belief("hazards", {})
        self._unbroken: set[str] = set()  # Those heard without a gap since they were reported.
        self._clear: set[str] = set()  # When last looked at.
        self._fresh: set[str] = set()
        self._listening = ExitStack()
        self._soon: asyncio.TimerHandle | None = None
        house.on_rebuild.append(self._bind)
        house.on_report.append(self._look_soon)
        house.on_connection.append(self._look_soon)

    def _bind(self) -> None:
        registry = self._house.registry
        self._sensors = [
            thing.id
            for thing in registry.things.values()
            if thing.binary and thing.sort in HAZARDS and thing.id not in registry.quiet
        ]
        self._listening.close()
        self._listening.enter_context(self._house.states.listening(self._sensors, self._heard))
        self._look()

    def _heard(self, sensor: str, reported: Values) -> None:
        if reported.get("state") == "on":
            self._fresh.add(sensor)
        if "state" in reported or not reported:
            self._look()

    def _look_soon(self, seconds: float = SOON_SECONDS) -> None:
        if self._soon is None and (self._sensors or self._tripped):
            self._soon = asyncio.get_running_loop().call_later(seconds, self._look)

    def _look(self) -> None:
        if self._soon:
            self._soon.cancel()
        self._soon, tripped, events = None, {}, []
        states, now = self._house.states, time.time()
        for sensor in dict.fromkeys([*self._sensors, *self._tripped]):
            state, known = states.values(sensor).get("state"), self._tripped.get(sensor)
            at = states.reported_at(sensor)
            # A change that Nora saw is news, however slow the clock that dated it.
            at = now if sensor in self._clear and at else at
            if state != "on":
                self._unbroken.discard(sensor)
            if sensor in self._house.registry.quiet or state == "off":
                events += [{"hazard": sensor, "tripped": False}] * bool(known)
            elif state == "on" and (known or not at or now - at < PAST_SECONDS):
                # After a gap it may have cleared and tripped again, unseen.
                anew = not known or (sensor in self._fresh and sensor not in self._unbroken)
                events += [{"hazard": sensor, "tripped": True}] * anew
                tripped[sensor] = {"at": at if anew or not known else known["at"], "seen": True}
            elif known:
                tripped[sensor] = known | {"seen": False}
        with suppress(DiskFull):
            if events or tripped != self._tripped:
                with self._surface.cell.transaction():
                    self._surface.believe("hazards", tripped)
                    for event in events:
                        self._surface.report(event)
            self._tripped = tripped
            self._unbroken |= self._fresh & tripped.keys()
            self._fresh.clear()
            self._clear = {s for s in self._sensors if states.values(s).get("state") == "off"}
            return
        self._look_soon(RETRY_SECONDS)
