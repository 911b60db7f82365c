"""Zigbee2MQTT: the device list that a bridge retains, and each device's `exposes`."""

import json
from collections.abc import Callable
from datetime import datetime
from typing import Any

from nora.devices import Thing
from nora.settings.home import checked_topic
from surfaces.home.adapters.exposes import KINDS, Feature, actuator, sensors
from surfaces.home.entity import (
    MALFORMED,
    MAX_LIST_BYTES,
    Adapter,
    Entity,
    Link,
    Message,
    Reader,
    hardware,
    number,
)

CLOCK_SKEW_SECONDS = 60
REPLAY_SECONDS = 5  # A bridge that has just started sends its cache as if it were news.
_SIGNS = ("state", "availability")


class Zigbee(Adapter):
    source = "Zigbee2MQTT"

    def __init__(self, link: Link, bases: list[str]) -> None:
        super().__init__(link)
        self._bridges: dict[str, Bridge] = {}
        link.subscribe([*(f"{base}/#" for base in bases), "+/bridge/devices"])

    def hear(self, message: Message) -> None:
        base, found, subject = message.topic.rpartition("/bridge/")
        if not found or subject not in ("devices", "groups", "state") or len(self._bridges) > 20:
            return
        bridge = self._bridges.setdefault(base, Bridge(base))
        if subject == "state":
            bridge.started = 0 if message.retained else message.at
        elif bridge.digests.get(subject) != (digest := hash(message.payload)):
            bridge.digests[subject] = digest
            with self.skipping(message.topic):
                listed = message.announcement(MAX_LIST_BYTES) if message.payload else []
                if not isinstance(listed, list):
                    raise ValueError("it is not a list")
                self.link.subscribe([f"{checked_topic(base)}/#"])
                if subject == "devices":
                    self._devices(bridge, listed)
                else:
                    bridge.groups = listed
                self._groups(bridge)

    def _each(self, key: str, listed: list[Any], make: Callable[[Any], list[Entity]]) -> None:
        self.skipped = {what: why for what, why in self.skipped.items() if f"({key})" not in what}
        entities = []
        for place, entry in enumerate(listed):
            name = entry.get("friendly_name") if isinstance(entry, dict) else None
            with self.skipping(f"{str(name or f'entry {place + 1}')[:80]} ({key})"):
                entities += make(entry)
        self.announce(key, entities)

    def _devices(self, bridge: "Bridge", listed: list[Any]) -> None:
        bridge.endpoints = {}
        self._each(bridge.base, listed, bridge.device)

    def _groups(self, bridge: "Bridge") -> None:
        self._each(f"{bridge.base} groups", bridge.groups, bridge.group)


class Bridge:
    def __init__(self, base: str) -> None:
        self.base, self.started = base, 0.0
        self.digests: dict[str, int] = {}
        self.groups: list[Any] = []
        self.endpoints: dict[str, list[tuple[str, str]]] = {}  # Each actuator's name and id.

    def device(self, device: Any) -> list[Entity]:
        if device.get("type") == "Coordinator":
            raise ValueError("it is the coordinator")
        if device.get("disabled"):
            raise ValueError("it is disabled in Zigbee2MQTT")
        if not device.get("definition"):
            raise ValueError("Zigbee2MQTT does not support it, or is still interviewing it")
        name, address = device["friendly_name"], hardware(device["ieee_address"])[:40]
        topic, exposes = checked_topic(f"{self.base}/{name}"), device["definition"]["exposes"][:200]
        parts = [e for e in exposes if e["type"] in KINDS and not _is_setting(e)]
        entities = [actuator(e, topic, address, name, len(parts) > 1) for e in parts]
        ends = zip(parts, entities, strict=True)
        self.endpoints[address] = [(str(e.get("endpoint", "")), made.thing.id) for e, made in ends]
        entities += sensors(exposes, topic, address, name, alone=not parts)
        if not entities:
            raise ValueError("it has nothing to switch or to read")
        for entity in entities:
            entity.thing.device = name
            entity.identity |= {address, topic}
            entity.dated = self._dated_reading if entity.thing.kind == "sensor" else _dated
            entity.readers += [
                Reader(f"{topic}/availability", "online", _is_online),
                Reader(f"{self.base}/bridge/state", "online bridge", _is_online),
            ]
        self._add_scenes(device, entities, topic)
        return entities

    def group(self, group: Any) -> list[Entity]:
        """Its members are commanded one by one: the bridge only guesses at a group's states."""
        name, key = group["friendly_name"], f"{self.base}/group{group['id']}"[:80]
        topic = checked_topic(f"{self.base}/{name}")
        members = list(dict.fromkeys(i for m in group["members"] for i in self._member(m)))
        if not members:
            raise ValueError("the group has no members that can be switched")
        whole = Entity(Thing(id=key, name=name, kind="group", members=members), identity={topic})
        # A scene reaches whatever is in the group, whichever endpoint Nora takes it for.
        addresses = (hardware(member["ieee_address"]) for member in group["members"])
        reached = [i for address in addresses for _, i in self.endpoints.get(address, [])]
        return [whole, *(_scene(s, topic, key, reached) for s in group.get("scenes", []))]

    def _member(self, member: Any) -> list[str]:
        parts = self.endpoints.get(hardware(member["ieee_address"]), [])
        place = int(member.get("endpoint", 1))
        named = [i for end, i in parts if len(parts) == 1 or end.lstrip("l") == str(place)]
        if not named and parts:
            raise ValueError("Nora cannot tell which endpoint of a device is in the group")
        return named

    def _add_scenes(self, device: Any, entities: list[Entity], topic: str) -> None:
        address = hardware(device["ieee_address"])[:40]
        members = [thing for _, thing in self.endpoints[address]]
        for endpoint in (device.get("endpoints") or {}).values():
            for scene in endpoint.get("scenes", []):
                named = scene | {"name": f"{device['friendly_name']} {scene['name']}"}
                entities.append(_scene(named, topic, address, members))

    def _dated_reading(self, message: Message) -> float:
        replayed = message.at - self.started < REPLAY_SECONDS and _last_seen(message) is None
        return 0 if replayed and message.topic.rpartition("/")[2] not in _SIGNS else _dated(message)


def _last_seen(message: Message) -> float | None:
    try:
        seen = message.json.get("last_seen")
        if seen is None:
            return None
        return (
            datetime.fromisoformat(seen).timestamp()
            if isinstance(seen, str)
            else number(seen) / 1000
        )
    except MALFORMED:
        return None


def _dated(message: Message) -> float:
    seen = _last_seen(message)
    if seen is not None and (message.retained or message.at - seen > CLOCK_SKEW_SECONDS):
        return min(seen, message.at)
    return 0 if message.retained else message.at


def _is_online(message: Message) -> bool | None:
    state = message.json["state"] if isinstance(message.json, dict) else message.text
    return {"online": True, "offline": False}.get(state)


def _is_setting(expose: Feature) -> bool:
    properties = [str(feature.get("property")) for feature in expose.get("features", [])]
    if expose["type"] in ("switch", "lock"):
        return not any(name.startswith("state") for name in properties)  # Such as `child_lock`.
    return False


def _scene(scene: Any, topic: str, owner: str, members: list[str]) -> Entity:
    key, recall = f"{owner}/scene{int(scene['id'])}", json.dumps({"scene_recall": scene["id"]})
    thing = Thing(id=key, name=scene["name"], kind="scene", states=["on"], members=members)
    return Entity(thing, command=lambda _: [(f"{topic}/set", recall)])
