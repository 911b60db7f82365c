"""Home Assistant's MQTT discovery: one entity to a topic, or a whole device."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from surfaces.home.adapters.announced import Config, as_list, spelt_out
from surfaces.home.adapters.discovered import entity_of, mark_of
from surfaces.home.adapters.remembered import Remembered
from surfaces.home.entity import MALFORMED, Adapter, Entity, Link, Message, Reader

MAX_COMPONENTS = 200
OWN_PREFIX = "nora_"


class Discovery(Adapter):
    source = "Home Assistant discovery"

    def __init__(self, link: Link, prefix: str) -> None:
        super().__init__(link)
        self._prefix = f"{prefix}/"
        self._digests: dict[str, int] = {}
        self._retained: set[str] = set()  # The announcements that the broker keeps.
        self._listed: dict[str, list[str]] = {}  # What each has put among the skipped.
        self._places: dict[str, str] = {}  # By id: the announcement that a thing comes from.
        self._gauges: dict[str, dict[tuple[str, str], Reader]] = {}  # By topic. See `hear`.
        self._remembered = Remembered(link)
        link.subscribe([f"{prefix}/+/+/config", f"{prefix}/+/+/+/config"])
        for topic, announcement in list(self._remembered.announcements.items()):
            if key := self._key(topic):
                self._take(key, Message(topic, json.dumps(announcement).encode(), retained=True))

    def hear(self, message: Message) -> None:
        topic = message.topic
        # A thermostat's readings may tell its unit, which is wanted before it is listed.
        for reader in self._gauges.get(topic, {}).values():
            with suppress(*MALFORMED):
                reader.read(message)
        if not (key := self._key(topic)) or _is_migrating(message):
            return
        if message.retained:
            self._retained.add(key)
            self._remembered.drop(topic)
        if key in self.entities and self._digests.get(key) == hash(message.payload):
            return
        self._take(key, message)
        if key not in self.entities:
            self._remembered.drop(topic)
            if not message.payload:
                self._retained.discard(key)
        elif key not in self._retained:
            # Only a new subscription shows whether a message that came live was also retained.
            self.link.subscribe([topic])
            if not self._remembered.keep(topic, message.json):
                self._skip(key, f"{key} (after a restart)", "Nora has no room to keep it")

    def _key(self, topic: str) -> str:
        if not (topic.endswith("/config") and topic.startswith(self._prefix)):
            return ""
        key = topic.removeprefix(self._prefix).removesuffix("/config")[:200]
        # Nora itself, or another: its mute switch is not one of "the switches".
        own = re.search(f"/{OWN_PREFIX}[0-9a-f]{{8}}/", key)
        return "" if own or key.count("/") not in (1, 2) else key

    def _take(self, key: str, message: Message) -> None:
        self._digests.pop(key, None)
        for what in self._listed.pop(key, ()):
            self.skipped.pop(what[:200], None)
        self.announce(key, [])
        with self.skipping(key):
            if message.payload:
                config = spelt_out(message.announcement())
                self.announce(key, self._entities(key, config, live=not message.retained))
                self._digests[key] = hash(message.payload)

    def _skip(self, key: str, what: str, reason: str) -> None:
        self._listed.setdefault(key, []).append(what)
        self.skip(what, reason)

    def _entities(self, key: str, config: dict[str, Any], live: bool) -> Iterator[Entity]:
        component = key.partition("/")[0]
        if component != "device":
            yield from self._entity(key, key, component, config, live)
            return
        for name, part, shared in _parts(config):
            place = f"{key}/{name}"[:250]
            self._listed.setdefault(key, []).append(place)
            with self.skipping(place):
                if len(own := spelt_out(part)) > 1:  # The platform alone removes the entity.
                    alone = {"availability": None} if "availability_topic" in own else {}
                    values = shared | alone | own
                    yield from self._entity(key, place, own["platform"], values, live)

    def _entity(
        self, key: str, place: str, component: str, values: dict[str, Any], live: bool
    ) -> Iterator[Entity]:
        config = Config(values, on_change=lambda: setattr(self, "changed", True))
        entity = entity_of(place, component, config)
        thing = entity.thing
        if mark := mark_of(component, config):
            entity.identity.add(mark)
            thing.id, latest = self._remembered.identify(mark, place, live)
            if (other := self._places.get(thing.id, key)) != key and other in self.entities:
                if latest != place:
                    raise ValueError("it has since been announced on another topic")
                self._displace(thing.id, other)
            self._places[thing.id] = key
        for part, reason in config.unused.items():
            self._skip(key, f"{part} of {thing.name[:80]} ({place[:80]})", reason)
        if thing.kind == "thermostat" and not config.get("temperature_unit"):
            for reader in entity.readers:
                self._gauges.setdefault(reader.topic, {})[thing.id, reader.attribute] = reader
        yield entity

    def _displace(self, thing: str, key: str) -> None:
        self._digests.pop(key, None)
        self.announce(key, [entity for entity in self.entities[key] if entity.thing.id != thing])
        if key not in self.entities:
            self._remembered.drop(f"{self._prefix}{key}/config")


def _is_migrating(message: Message) -> bool:
    """It is about to be announced in the other form, and stays as it is until then."""
    said = message.json if len(message.payload) < 100 else None
    return isinstance(said, dict) and "migrate_discovery" in spelt_out(said)


def _parts(config: dict[str, Any]) -> list[tuple[str, Any, dict[str, Any]]]:
    """Each component of a device and of its children, with the options that it inherits."""
    shared = {name: value for name, value in config.items() if name not in ("name", "unique_id")}
    children = [spelt_out(child) for child in as_list(config.get("child_devices"))]
    own = config.get("components", {}) if children else config["components"]
    parts = [(name, part, shared) for name, part in own.items()]
    for child in children:
        within = shared | {"device": config.get("device", {}) | {"child_device": child}}
        parts += [(name, part, within) for name, part in child["components"].items()]
    if len(parts) > MAX_COMPONENTS:
        raise ValueError(f"it has more than {MAX_COMPONENTS} components")
    return parts
