"""What boards are shown of the devices, written seldom enough to spare an SD card."""

import asyncio
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from nora.devices import Thing, Values
from nora.errors import DiskFull
from nora.surface import Surface
from surfaces.home.states import States

SWITCHED_SECONDS, MEASURED_SECONDS = 2, 60  # Between two writes.
MAX_ROWS = 300
_LEVELS = ("value", "temperature", "brightness", "position", "speed")


class Summary:
    def __init__(self, surface: Surface, states: States) -> None:
        self._surface, self._states = surface, states
        self._loop = asyncio.get_running_loop()
        self._things: list[Thing] = []
        self._switches: list[tuple[str, str]] = []
        self._written_at = -float(MEASURED_SECONDS)
        self._soon: asyncio.TimerHandle | None = None
        self._later: asyncio.TimerHandle | None = None
        states.on_lapse, states.on_forget = self.touch, self._write

    def show(self, things: Iterable[Thing]) -> None:
        shown = (t for t in things if not t.minor and t.kind not in ("scene", "group"))
        self._things = sorted(shown, key=lambda thing: thing.kind == "sensor")[:MAX_ROWS]
        self.touch()

    def touch(self) -> None:
        if self._soon is None:
            self._soon = self._loop.call_later(SWITCHED_SECONDS, self._write)

    def _write(self) -> None:
        """Something switched shows soon. A measurement, or a passer-by, can wait."""
        self._soon = None
        if self._later:
            self._later.cancel()
        rows = [_row(thing, self._states.values(thing.id)) for thing in self._things]
        pairs = zip(self._things, rows, strict=True)
        switches = [
            (row["name"], row["state"])
            for t, row in pairs
            if t.sort != "motion" or row["state"] not in ("on", "off")
        ]
        wait = self._written_at + MEASURED_SECONDS - self._loop.time()
        if switches == self._switches and wait > 0:
            self._later = self._loop.call_later(wait, self.touch)
            return
        self._written_at, self._switches = self._loop.time(), switches
        with suppress(DiskFull), self._surface.cell.transaction(synced=False):
            self._surface.describe("devices", rows)
            self._surface.describe("last_reports", self._last_reports())

    def _last_reports(self) -> dict[str, Values]:
        """Of those that nothing is known of now: all that can be told while the broker is away."""
        states = self._states
        unknown = (t.id for t in self._things if not states.values(t.id).keys() - {"online"})
        reports = ((thing, *states.last_report(thing)) for thing in unknown)
        return {thing: last | {"at": moment} for thing, last, moment in reports if last}


def _row(thing: Thing, values: Values) -> dict[str, Any]:
    if values.get("online") is False:
        values = {"state": "offline"}
    level = next((name for name in _LEVELS if name in values), None)
    state = values.get("state", "ok" if level else "unknown")
    return {
        "name": thing.name,
        "state": state,
        "value": values[level] if level and state != "off" else None,
        "unit": thing.unit or ("%" if level in _LEVELS[2:] else ""),
        "room": thing.room,
        "kind": thing.kind,
        "id": thing.id,
    }
