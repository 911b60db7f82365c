"""Zigbee2MQTT: the lists and the settings that each bridge retains."""

from collections.abc import Callable
from typing import Any

from nora.settings.home import checked_topic
from surfaces.home.adapters.zigbee.bridge import Bridge
from surfaces.home.adapters.zigbee.setup import Setup, table
from surfaces.home.entity import MAX_LIST_BYTES, Adapter, Entity, Link, Message

MAX_BRIDGES = 20
BASE_LEVELS = 4  # A base topic of more levels is found only if the settings name it.
UNNAMED = "zigbee_names"
UNLISTED = "Zigbee2MQTT's devices"


class Zigbee(Adapter):
    source = "Zigbee2MQTT"

    def __init__(self, link: Link, bases: list[str]) -> None:
        super().__init__(link)
        self._bridges: dict[str, Bridge] = {}
        self._awaited = tuple(f"{base}/" for base in bases)  # Until a list of devices has come.
        self._unnamed: dict[str, str] = dict(table(link.recall(UNNAMED)))
        anywhere = ["+/" * levels + "bridge/devices" for levels in range(1, BASE_LEVELS + 1)]
        link.subscribe([*(f"{base}/#" for base in bases), *anywhere])

    def connected(self) -> None:
        for bridge in self._bridges.values():
            self._ask(bridge)

    def disconnected(self) -> None:
        for bridge in self._bridges.values():
            bridge.run.restart()

    def hear(self, message: Message) -> None:
        if self._awaited and message.topic.startswith(self._awaited):
            self._awaited = ()
            why = "no list of them has come: with force_disable_retain, restart Zigbee2MQTT"
            self.skip(UNLISTED, why)
        base, found, subject = message.topic.rpartition("/bridge/")
        if not found or subject not in ("devices", "groups", "info", "state"):
            return
        if base not in self._bridges:
            if len(self._bridges) >= MAX_BRIDGES:
                self.skip("further bridges", f"Nora follows {MAX_BRIDGES} at most")
                return
            self._bridges[base] = Bridge(base, self._unnamed)
        bridge = self._bridges[base]
        if subject == "state":
            if not message.retained:
                bridge.run.restart(message.at)
                if b"online" in message.payload and not bridge.run.setup.replays:
                    self._ask(bridge)
        elif bridge.digests.get(subject) != (digest := hash(message.payload)):
            bridge.digests[subject] = digest
            with self.skipping(message.topic):
                self._take(bridge, subject, message)

    def _take(self, bridge: Bridge, subject: str, message: Message) -> None:
        told = message.announcement(MAX_LIST_BYTES) if message.payload else None
        if subject == "info":
            setup = Setup() if told is None else Setup.of(told)
            if setup == bridge.run.setup:
                return  # It is sent again for each second that pairing is open.
            bridge.run.setup = setup
        elif isinstance(told, list | None):
            bridge.lists[subject] = told or []
            self.link.subscribe([f"{checked_topic(bridge.base)}/#"])
        else:
            raise ValueError("it is not a list")
        if subject != "groups" and "devices" in bridge.lists:
            self._devices(bridge)
        self._each(f"{bridge.base} groups", bridge.lists.get("groups", []), bridge.group)

    def _devices(self, bridge: Bridge) -> None:
        self._awaited, named, asked = (), len(self._unnamed), bridge.questions
        self.skipped.pop(UNLISTED, None)
        bridge.begin_list()
        self._each(bridge.base, bridge.lists["devices"], bridge.device)
        for what, why in bridge.left_out.items():
            self.skip(f"{what} ({bridge.base})", why)
        if len(self._unnamed) > named:
            self.link.keep(UNNAMED, self._unnamed)
        if bridge.questions != asked:
            self._ask(bridge)

    def _each(self, key: str, listed: list[Any], make: Callable[[Any], list[Entity]]) -> None:
        self.skipped = {what: why for what, why in self.skipped.items() if f"({key})" not in what}
        entities = []
        for place, entry in enumerate(listed):
            name = entry.get("friendly_name") if isinstance(entry, dict) else None
            with self.skipping(f"{str(name or f'entry {place + 1}')[:80]} ({key})"):
                entities += make(entry)
        self.announce(key, entities)

    def _ask(self, bridge: Bridge) -> None:
        for question in bridge.questions:
            self.link.publish(*question)
