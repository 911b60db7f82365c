"""What the entries of one bridge's lists become: devices, groups and scenes."""

import json
import re
from functools import partial
from typing import Any

from nora.devices import Thing
from nora.settings.home import checked_topic
from surfaces.home.adapters.zigbee.actuators import actuators
from surfaces.home.adapters.zigbee.device import Device, command_topic
from surfaces.home.adapters.zigbee.reports import Run
from surfaces.home.adapters.zigbee.sensors import sensors
from surfaces.home.adapters.zigbee.setup import table
from surfaces.home.entity import Entity, Message, Publication, Reader, hardware

MAX_UNNAMED = 1_000


class Bridge:
    def __init__(self, base: str, unnamed: dict[str, str]) -> None:
        self.base, self.run = base, Run()
        self.digests: dict[str, int] = {}
        self.lists: dict[str, list[Any]] = {}  # Of devices, and of groups.
        self.left_out: dict[str, str] = {}
        self.questions: list[Publication] = []  # Their answers are needed before any command.
        self._unnamed = unnamed  # By address, what Nora calls it.
        self._parts: dict[str, list[tuple[str, str]]] = {}  # Each actuator's endpoint and id.
        self._endpoints: dict[str, Any] = {}
        self._online = Reader(f"{base}/bridge/state", "online bridge", is_online)

    def begin_list(self) -> None:
        self.left_out, self.questions, self._parts, self._endpoints = {}, [], {}, {}

    def device(self, entry: Any) -> list[Entity]:
        device = Device(entry, self.base, self.run)
        listed_as, topic = device.name, device.reports.topic
        if hardware(listed_as) == device.address:
            device.name = self._name_for(device, entry.get("description"))
        parts = actuators(device)
        entities = [part.entity for part in parts]
        taken = {key for part in parts for key in part.keys}
        entities += sensors(device, taken, alone=all(e.thing.minor for e in entities))
        self.left_out |= {f"{listed_as[:80]} {k[:40]}": why for k, why in device.left_out.items()}
        if not entities:
            raise ValueError("it has nothing to switch or to read")
        self._parts[device.address] = [(part.endpoint, part.entity.thing.id) for part in parts]
        self._endpoints[device.address] = entry.get("endpoints")
        pinged = device.options.get("availability")
        available = is_online if (device.setup.pings if pinged is None else pinged) else _if_news
        for entity in entities:
            thing = entity.thing
            if device.name != listed_as:  # Settings may cite it by its address.
                thing.aliases += {listed_as, listed_as + thing.name.removeprefix(device.name)}
            if thing.kind == "thermostat" and "cool" in thing.states:
                self.questions += entity.refresh  # The mode decides which set point is meant.
            entity.hears_empty = True
            entity.identity |= {device.address, topic}
            entity.dated = partial(device.reports.dated, sensor=thing.kind == "sensor")
            entity.readers += [Reader(f"{topic}/availability", "online", available), self._online]
        return entities + self._scenes(device)

    def group(self, group: Any) -> list[Entity]:
        """Its members are commanded one by one: the bridge only guesses at a group's states."""
        name, key = group["friendly_name"], f"{self.base}/group{group['id']}"[:80]
        members = list(dict.fromkeys(i for m in group["members"] for i in self._member(m)))
        if not members:
            raise ValueError("the group has no members that can be switched")
        thing = Thing(id=key, name=name, kind="group", members=members)
        alias = table(self.run.setup.groups, str(group["id"]), "homeassistant").get("name")
        thing.aliases = [alias[:80]] if isinstance(alias, str) else []
        # A scene reaches whatever is in the group, whichever endpoint Nora takes it for.
        addresses = (hardware(member["ieee_address"]) for member in group["members"])
        reached = [i for address in addresses for _, i in self._parts.get(address, [])]
        topic = command_topic(self.base, name, group["id"])
        scenes = [self._scene(s, topic, key, reached) for s in group.get("scenes", [])]
        return [Entity(thing, identity={checked_topic(f"{self.base}/{name}")}), *scenes]

    def _name_for(self, device: Device, note: Any) -> str:
        """One that was never named goes by what it is. Its number is its own for good."""
        for given in (device.overrides().get("name"), note):
            if isinstance(given, str) and 0 < len(given.split()) <= 5:
                return given.strip()
        if device.address not in self._unnamed:
            what = re.split(r" with | for |[,(:]", device.description.lower().replace("/", " "))[0]
            words = [word for word in what.split() if word.isalpha() and word != "zigbee"]
            name = f"unnamed {' '.join(words[-4:]) or 'device'}"
            if len(self._unnamed) >= MAX_UNNAMED:
                raise ValueError("it has no name")
            same = sum(known.rstrip(" 0123456789") == name for known in self._unnamed.values())
            self._unnamed[device.address] = f"{name} {same + 1}" if same else name
        return self._unnamed[device.address]

    def _member(self, member: Any) -> list[str]:
        address, place = hardware(member["ieee_address"]), str(int(member.get("endpoint", 1)))
        parts = self._parts.get(address, [])
        told = table(self._endpoints.get(address), place).get("name")  # Since version 2.
        named = [i for end, i in parts if (end == told if told else end.lstrip("l") == place)]
        if len(parts) > 1 and not named:
            raise ValueError("Nora cannot tell which endpoint of a device is in the group")
        return named or [i for _, i in parts]

    def _scenes(self, device: Device) -> list[Entity]:
        members, made = [i for _, i in self._parts[device.address]], dict[str, Entity]()
        for place, endpoint in table(self._endpoints[device.address]).items():
            topic = f"{device.topic}/{int(place)}" if len(members) > 1 else device.topic
            for scene in endpoint.get("scenes", []):
                named = scene | {"name": f"{device.name} {scene['name']}"}
                entity = self._scene(named, topic, device.address, members)
                entity.thing.id += f".{place}" * (entity.thing.id in made)
                made[entity.thing.id] = entity
        return list(made.values())

    def _scene(self, scene: Any, topic: str, owner: str, members: list[str]) -> Entity:
        key, recall = f"{owner}/scene{int(scene['id'])}", json.dumps({"scene_recall": scene["id"]})
        thing = Thing(id=key, name=scene["name"], kind="scene", states=["on"], members=members)
        return Entity(thing, [self._online], command=lambda _: [(f"{topic}/set", recall)])


def is_online(message: Message) -> bool | None:
    state = message.json["state"] if isinstance(message.json, dict) else message.text
    return {"online": True, "offline": False}.get(state)


def _if_news(message: Message) -> bool | None:
    """When availability is turned off, the broker keeps its last word for ever."""
    return None if message.retained else is_online(message)
