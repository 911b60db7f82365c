"""Where Frigate can see now, and where it could not: its silence is evidence only while it can.

It cannot while the broker, Frigate itself, a camera, its detection or a zone is away.
"""

from collections.abc import Collection
from typing import NamedTuple

# It sends its statistics each minute. A broker that restarts may retain `online` for a dead one.
SILENT_SECONDS = 900
_ABSENCES = {
    "unknown": "I've heard nothing from Frigate",
    "offline": "Frigate is offline",
    "stopped": "Frigate is stopped",
    "silent": "Frigate has gone silent",
}


class Outage(NamedTuple):
    """Of a camera or a zone, or with no `place` of everything."""

    cause: str  # Of a place: offline, disabled or undetecting. Of everything: a sentence.
    place: str = ""


class View:
    def __init__(self, now: float) -> None:
        self.said = "unknown"  # On `available`.
        self.heard_at: float | None = None  # Its last report that was not retained.
        self.zones: dict[str, list[str]] = {}  # The cameras of each.
        self.cameras: dict[str, None] = {}
        self._awake_at = now
        self._streams: dict[str, dict[str, str]] = {}  # By camera, then by role.
        self._off: set[tuple[str, str]] = set()  # A camera and its switch or zone.
        self._down: dict[str, float] = {}  # Since when each camera or zone has been blind.
        self._back: dict[str, float] = {}  # When each, or with no name Frigate, last came back.
        self.began = now  # When Nora first heard it.

    def status(self, now: float) -> str:
        silent = self.said == "online" and now - self._awake_at > SILENT_SECONDS
        return "silent" if silent else self.said

    def stream(self, camera: str, now: float) -> str:
        if self.status(now) != "online":
            return "unknown"
        if (camera, "enabled") in self._off:
            return "disabled"
        told = self._streams.get(camera, {}).values()
        return next(
            (state for state in ("offline", "online", "disabled") if state in told), "unknown"
        )

    def outages(self, places: Collection[str], now: float) -> list[Outage]:
        if absence := _ABSENCES.get(self.status(now)):
            return [Outage(absence)]
        found = (self._outage(name) for name in self._sources(places))
        return [outage for outage in found if outage]

    def last_seeing(self, places: Collection[str], now: float) -> float | None:
        """The time of the last report that covered them."""
        if self.status(now) != "online":
            return self.heard_at
        ends = (self._down[name] for name in self._sources(places) if name in self._down)
        return min(ends, default=0) or None

    def since(self, places: Collection[str]) -> float:
        """From when it has seen them all without a break."""
        return max(self._back.get(name, self.began) for name in ("", *self._sources(places)))

    def doubts(self, places: Collection[str]) -> list[Outage]:
        """Before 0.18 it does not say whose a zone is, so any camera may be the one."""
        if all(place in self.cameras or place in self.zones for place in places):
            return []
        return [outage for outage in map(self._outage, self.cameras) if outage]

    def hear(self, now: float) -> None:
        if self.status(now) in ("unknown", "silent"):
            self.announce("online", now)
        if self.said == "online":
            self._awake_at = self.heard_at = now

    def announce(self, status: str, now: float) -> None:
        if status != "online":
            self._streams.clear()
            self._review(now, retained=True)
        elif self.status(now) != "online":
            if "" not in self._back and self.said == "unknown":
                self.began = now
            self._back[""] = self._awake_at = now
        self.said = status

    def lose_broker(self, now: float) -> None:
        self._off.clear()
        self.announce("unknown", now)

    def set_stream(self, camera: str, role: str, state: str, now: float) -> None:
        self._streams.setdefault(camera, {})[role] = state
        self._review(now)

    def set_frames(self, camera: str, coming: bool, now: float) -> None:
        if coming or self._streams.get(camera, {}).get("detect") != "disabled":
            self.set_stream(camera, "detect", "online" if coming else "offline", now)

    def set_switch(self, camera: str, name: str, on: bool, now: float, retained: bool) -> None:
        (self._off.discard if on else self._off.add)((camera, name))
        self._review(now, retained)

    def _sources(self, places: Collection[str]) -> list[str]:
        names = (name for place in places for name in (place, *self.zones.get(place, ())))
        return list(dict.fromkeys(names))

    def _outage(self, name: str) -> Outage | None:
        detecting = self._streams.get(name, {}).get("detect", "online")
        unzoned = any((camera, f"zone/{name}") in self._off for camera in self.zones.get(name, ()))
        if (name, "enabled") in self._off:
            return Outage("disabled", name)
        if detecting != "online":
            return Outage(detecting, name)
        return Outage("undetecting", name) if unzoned or (name, "detect") in self._off else None

    def _review(self, now: float, retained: bool = False) -> None:
        blind = {name for name in (*self.cameras, *self.zones) if self._outage(name)}
        self._back |= dict.fromkeys(self._down.keys() - blind, now)
        self._down = {name: self._down.get(name, 0 if retained else now) for name in blind}
