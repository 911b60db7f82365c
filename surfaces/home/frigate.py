"""Frigate's topics: what its cameras have seen, and whether their streams are up."""

import asyncio
import re
import time
from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass, field
from typing import Any

from surfaces.home.entity import Adapter, Link, Message, number
from surfaces.home.naming import spoken

MAX_SIGHTINGS, MAX_PLACES = 500, 200
PRESENT_SECONDS = 300  # Frigate updates a live event often; one that fell silent lost its end.
_NAME = re.compile(r"[\w-]{1,60}")


@dataclass
class Sighting:
    label: str
    name: str  # Of a face or a plate that Frigate knows.
    last_at: float
    places: list[str]  # Its camera, and every zone that it has entered.
    current: list[str] = field(default_factory=list)  # Where it is now; none once it has gone.


class Frigate(Adapter):
    source = "Frigate"

    def __init__(self, link: Link, prefix: str) -> None:
        super().__init__(link)
        self._prefix = f"{prefix}/"
        self.status, self.since = "unknown", time.time()
        self.places: dict[str, None] = dict.fromkeys(link.recall("places") or [])
        self.cameras: dict[str, str] = {}
        self._roles: dict[str, dict[str, str]] = {}
        self._sightings: dict[str, Sighting] = {}
        self._waiters: list[tuple[Collection[str], str, asyncio.Future[dict[str, Any]]]] = []
        subjects = ("available", "events", "stats", "+/status/+", "+/person")  # No snapshots.
        link.subscribe(self._prefix + subject for subject in subjects)

    def connected(self) -> None:
        self.status, self.since, self._roles, self.cameras = "unknown", time.time(), {}, {}

    def hear(self, message: Message) -> None:
        if not message.topic.startswith(self._prefix) or not message.payload:
            return
        with self.skipping(message.topic):
            match message.topic.removeprefix(self._prefix).split("/"):
                case ["available"] if message.text in ("online", "offline", "stopped"):
                    self.since = (
                        self.since if self.status in ("unknown", message.text) else message.at
                    )
                    self.status, self.changed = message.text, True
                case ["events"] if not message.retained:
                    self._event(message.announcement(), message.at)
                case ["stats"]:
                    for camera, stats in message.announcement()["cameras"].items():
                        self._stream(
                            camera, "stats", "online" if stats["camera_fps"] else "offline"
                        )
                case [camera, "status", ("detect" | "record" | "audio") as role]:
                    self._stream(camera, role, message.text)
                case [place, "person"]:
                    self._learn(place)

    def publish(self) -> None:
        if self.places:
            self.link.keep("places", list(self.places))
            streams = [{"name": name, "status": state} for name, state in self.cameras.items()]
            self.link.keep("cameras", streams)

    def spoken_places(self) -> list[str]:
        return [spoken(place) for place in self.places]

    async def sightings(
        self, places: Collection[str], label: str, catch_up: Callable[[], Awaitable[None]]
    ) -> dict[str, Any]:
        await catch_up()
        running = self.status not in ("offline", "stopped")
        return {"sightings": self.seen(places, label), "since": self.since, "running": running}

    async def streams(self, catch_up: Callable[[], Awaitable[None]]) -> dict[str, Any]:
        await catch_up()
        return {"frigate": self.status, "cameras": self.cameras}

    def seen(self, places: Collection[str], label: str) -> list[dict[str, Any]]:
        sightings = (s for s in self._sightings.values() if s.label == label)
        return [_told(s, places) for s in sightings if not set(places).isdisjoint(s.places)]

    async def next_seen(self, places: Collection[str], label: str) -> dict[str, Any]:
        arrival: asyncio.Future[dict[str, Any]] = asyncio.get_running_loop().create_future()
        self._waiters.append(waiter := (places, label, arrival))
        try:
            return await arrival
        finally:
            self._waiters.remove(waiter)

    def _learn(self, place: str) -> bool:
        if place not in self.places and _NAME.fullmatch(place) and len(self.places) < MAX_PLACES:
            self.places[place], self.changed = None, True
        return place in self.places

    def _stream(self, camera: str, role: str, state: str) -> None:
        if self._learn(camera) and state in ("online", "offline", "disabled"):
            roles = self._roles.setdefault(camera, {})
            roles[role] = state
            told = [s for r, s in roles.items() if r != "stats"] or [state]
            overall = next(s for s in ("offline", "online", "disabled") if s in told)
            self.changed |= self.cameras.get(camera) != overall
            self.cameras[camera] = overall

    def _event(self, event: Any, now: float) -> None:
        after = event["after"]
        if after.get("false_positive"):
            return
        key, camera, name = str(after["id"])[:80], after["camera"], after.get("sub_label") or ""
        zones = after.get("current_zones") or []
        places = [
            p for p in (camera, *(after.get("entered_zones") or []), *zones) if self._learn(p)
        ]
        earlier = self._sightings.pop(key, None)
        ended = event["type"] == "end"
        sighting = self._sightings[key] = Sighting(
            label=str(after["label"])[:40],
            name=" ".join(re.findall(r"[\w']+", name if isinstance(name, str) else name[0]))[:40],
            last_at=min(now, number(after.get("end_time") or after.get("frame_time") or now)),
            places=places,
            current=[] if ended else [camera, *zones],
        )
        if len(self._sightings) > MAX_SIGHTINGS:
            del self._sightings[next(iter(self._sightings))]
        # One visit is many updates, and a parked car is no arrival.
        entered = set(places) - set(earlier.places if earlier else ())
        for wanted, label, arrival in (
            self._waiters if not (ended or after.get("stationary")) else ()
        ):
            if label == sighting.label and entered & set(wanted) and not arrival.done():
                arrival.set_result(_told(sighting, entered & set(wanted)))


def _told(sighting: Sighting, places: Collection[str]) -> dict[str, Any]:
    there = [place for place in sighting.current if place in places]
    return {
        "place": (there or [place for place in sighting.places if place in places])[0],
        "name": sighting.name,
        "last_at": sighting.last_at,
        "present": bool(there) and time.time() - sighting.last_at < PRESENT_SECONDS,
    }
