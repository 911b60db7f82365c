"""Frigate's topics: what its cameras have seen, and whether their streams are up."""

import asyncio
import re
import time
from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass, field
from typing import Any

from nora.errors import CallFailed
from surfaces.home.entity import Adapter, Link, Message, number
from surfaces.home.frigate_view import Outage, View
from surfaces.home.naming import spoken

MAX_SIGHTINGS, MAX_PLACES, MAX_LABELS = 500, 200, 200
PRESENT_SECONDS = 300  # Frigate updates a live event each minute; a silent one lost its end.
_NAME = re.compile(r"[\w-]{1,60}")
_LABEL = re.compile(r"[\w -]{1,40}")
_SUBJECTS = (
    "available", "events", "stats", "+/+", "+/status/+", "+/detect/state", "+/enabled/state",
    "+/zone/+/state",
)  # fmt: skip

CatchUp = Callable[[], Awaitable[None]]  # Takes in what the broker has sent, or fails.


@dataclass
class Sighting:
    label: str
    name: str  # Of a face, a plate or a carrier that Frigate knows.
    last_at: float
    heard_at: float
    places: list[str]  # Its camera, and every zone that it has entered.
    current: list[str] = field(default_factory=list)  # Where it is now; none once it has gone.

    def is_a(self, label: str) -> bool:
        return label == self.label or spoken(label).casefold() == spoken(self.name).casefold()


class Frigate(Adapter):
    source = "Frigate"

    def __init__(self, link: Link, prefix: str) -> None:
        super().__init__(link)
        self._prefix = f"{prefix}/"
        self._view = view = View(time.time())
        self._places: dict[str, None] = dict.fromkeys(link.recall("places") or [])
        self._labels: dict[str, None] = dict.fromkeys(link.recall("labels") or [])
        view.cameras = dict.fromkeys(row["name"] for row in link.recall("cameras") or [])
        view.zones = link.recall("zones") or {}
        self._sightings: dict[str, Sighting] = {}
        self._waiters: list[tuple[Collection[str], str, asyncio.Future[dict[str, Any]]]] = []
        self._shown: dict[str, str] = {}
        link.subscribe(self._prefix + subject for subject in _SUBJECTS)  # No snapshots.
        self.publish()  # What the last run knew of the streams is not the present.

    def disconnected(self) -> None:
        self._view.lose_broker(time.time())
        self.changed = bool(self._places)

    def hear(self, message: Message) -> None:
        if not message.topic.startswith(self._prefix) or not message.payload:
            return
        with self.skipping(message.topic):
            if self._take(message.topic.removeprefix(self._prefix).split("/"), message):
                if not message.retained:
                    self._view.hear(message.at)
                self.changed |= self._streams(message.at) != self._shown

    def publish(self) -> None:
        if self._places:
            self._shown = self._streams(time.time())
            streams = [{"name": name, "status": state} for name, state in self._shown.items()]
            self.link.keep("cameras", streams)
            self.link.keep("places", list(self._places))
            self.link.keep("labels", list(self._labels))
            self.link.keep("zones", self._view.zones)

    def spoken_places(self) -> list[str]:
        return [spoken(place) for place in self._places]

    async def sightings(
        self, places: Collection[str], label: str, catch_up: CatchUp
    ) -> dict[str, Any]:
        fault, view, now = await _fault_of(catch_up), self._view, time.time()
        outages = [Outage(fault)] if fault else view.outages(places, now)
        found = [s for s in self._sightings.values() if s.is_a(label) and set(places) & {*s.places}]
        return {
            "sightings": [self._told(s, places, believed=not fault) for s in found],
            "running": not fault and view.status(now) == "online",
            "began": view.began,
            "since": view.since(places),
            "outages": [outage._asdict() for outage in outages],
            "doubts": [outage._asdict() for outage in view.doubts(places)],
            "last_report": view.heard_at if fault else view.last_seeing(places, now),
        }

    async def streams(self, catch_up: CatchUp) -> dict[str, Any]:
        fault, view, now = await _fault_of(catch_up), self._view, time.time()
        streams = {} if fault else self._streams(now)
        cameras = {name: state for name, state in streams.items() if state != "unknown"}
        outages = view.outages(cameras, now)
        return {
            "frigate": "unknown" if fault else view.status(now),
            "cameras": cameras,
            "undetecting": [outage.place for outage in outages if outage.cause == "undetecting"],
            "fault": fault,
            "last_report": view.heard_at,
        }

    async def next_seen(self, places: Collection[str], label: str) -> dict[str, Any]:
        arrival: asyncio.Future[dict[str, Any]] = asyncio.get_running_loop().create_future()
        self._waiters.append(waiter := (places, label, arrival))
        try:
            return await arrival
        finally:
            self._waiters.remove(waiter)

    def _take(self, levels: list[str], message: Message) -> bool:
        """Whether Frigate sent it. Others send it commands under the same prefix."""
        view, text, now, retained = self._view, message.text, message.at, message.retained
        match levels:
            case ["available"] if text in ("online", "offline", "stopped"):
                view.announce(text, now)
            case ["events"] if not retained:
                view.hear(now)
                self._event(message.announcement(), now)
            case ["stats"]:
                for camera, stats in message.announcement()["cameras"].items():
                    if self._learn_camera(camera):
                        view.set_frames(camera, bool(stats["camera_fps"]), now)
                        if (detecting := stats.get("detection_enabled")) is not None:
                            view.set_switch(camera, "detect", bool(detecting), now, retained)
            case [camera, "status", ("detect" | "record" | "audio") as role]:
                if text in ("online", "offline", "disabled") and self._learn_camera(camera):
                    view.set_stream(camera, role, text, now)
            case [camera, ("detect" | "enabled") as switch, "state"] if self._learn_camera(camera):
                view.set_switch(camera, switch, text != "OFF", now, retained)
            case [camera, "zone", zone, "state"] if self._learn_zone(zone, camera):
                view.set_switch(camera, f"zone/{zone}", text != "OFF", now, retained)
            case [place, label] if text.isdigit() and label != "set" and self._learn(place):
                self._learn_label(label)
                if text == "0" and not retained:
                    self._empty(place, label)
            case _:
                return False
        return True

    def _empty(self, place: str, label: str) -> None:
        """Frigate counts none there, whether or not the end of their events gets through."""
        for sighting in self._sightings.values():
            if place in sighting.current and label in ("all", sighting.label):
                zones = [zone for zone in sighting.current if zone != place]
                sighting.current = [] if place == sighting.places[0] else zones

    def _streams(self, now: float) -> dict[str, str]:
        return {camera: self._view.stream(camera, now) for camera in self._view.cameras}

    def _learn(self, place: str) -> bool:
        if place not in self._places and _NAME.fullmatch(place) and len(self._places) < MAX_PLACES:
            self._places[place], self.changed = None, True
        return place in self._places

    def _learn_camera(self, camera: str) -> bool:
        if known := self._learn(camera):
            self._view.cameras[camera] = None
        return known

    def _learn_zone(self, zone: str, camera: str) -> bool:
        known = self._learn_camera(camera) and self._learn(zone)
        if known and camera not in (cameras := self._view.zones.setdefault(zone, [])):
            cameras.append(camera)
            self.changed = True
        return known

    def _learn_label(self, label: str) -> None:
        new = label not in self._labels and label != "all" and _LABEL.fullmatch(label)
        if new and len(self._labels) < MAX_LABELS:
            self._labels[label], self.changed = None, True

    def _event(self, event: Any, now: float) -> None:
        after = event["after"]
        if after.get("false_positive") or not self._learn_camera(camera := after["camera"]):
            return
        key, name = str(after["id"])[:80], after.get("sub_label") or ""
        zones = after.get("current_zones") or []
        visited = (*(after.get("entered_zones") or []), *zones)
        places = [camera, *(zone for zone in visited if self._learn_zone(zone, camera))]
        earlier = self._sightings.pop(key, None)
        ended = event["type"] == "end"
        sighting = self._sightings[key] = Sighting(
            label=str(after["label"])[:40],
            name=" ".join(re.findall(r"[\w']+", name if isinstance(name, str) else name[0]))[:40],
            last_at=min(now, number(after.get("end_time") or after.get("frame_time") or now)),
            heard_at=now,
            places=places,
            current=[] if ended else [camera, *zones],
        )
        self._learn_label(sighting.label)
        if len(self._sightings) > MAX_SIGHTINGS:
            del self._sightings[next(iter(self._sightings))]
        if event["type"] == "new":  # The others also come as a dead camera's objects are ended.
            self._view.set_frames(camera, True, now)
        # One visit is many updates, and a parked car is no arrival.
        for wanted, label, arrival in () if ended or after.get("stationary") else self._waiters:
            before = earlier.places if earlier and earlier.is_a(label) else ()
            entered = set(places).difference(before).intersection(wanted)
            if entered and sighting.is_a(label) and not arrival.done():
                arrival.set_result(self._told(sighting, entered))

    def _told(
        self, sighting: Sighting, places: Collection[str], believed: bool = True
    ) -> dict[str, Any]:
        there = [place for place in sighting.current if place in places]
        place = (there or [place for place in sighting.places if place in places])[0]
        # It may have left during an outage, even one that is over.
        view, now, sources = self._view, time.time(), [sighting.places[0]]
        watched = not view.outages(sources, now) and sighting.heard_at >= view.since(sources)
        recent = now - sighting.last_at < PRESENT_SECONDS
        return {
            "place": place,
            "name": sighting.name,
            "last_at": sighting.last_at,
            "present": bool(there) and believed and watched and recent,
        }


async def _fault_of(catch_up: CatchUp) -> str:
    try:
        await catch_up()
    except CallFailed as error:
        return str(error)
    return ""
