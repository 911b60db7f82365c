"""Home Assistant's MQTT discovery: one entity to a topic, or a whole device."""

import re
from collections.abc import Iterator
from typing import Any

from nora.devices import Thing
from surfaces.home.adapters.announced import Config, spelt_out
from surfaces.home.adapters.components import COMPONENTS
from surfaces.home.entity import Adapter, Entity, Link, Message, Reader, hardware

MAX_COMPONENTS = 200
OWN_PREFIX = "nora_"
_UNUSED = {
    "device_automation": "a trigger has no state",
    "event": "an event has no state",
    "button": "a button cannot confirm what it did",
    "update": "firmware updates are not for the voice",
    "number": "a setting is not for the voice",
    "select": "a setting is not for the voice",
}
_ANONYMOUS = re.compile(
    r"(?i)((rgb\w* )?(light|relay|switch|cover|output|channel))( \d+)?|thermostat|fan|lock"
)


class Discovery(Adapter):
    source = "Home Assistant discovery"

    def __init__(self, link: Link, prefix: str) -> None:
        super().__init__(link)
        self._prefix = f"{prefix}/"
        self._digests: dict[str, int] = {}
        link.subscribe([f"{prefix}/+/+/config", f"{prefix}/+/+/+/config"])

    def hear(self, message: Message) -> None:
        topic = message.topic
        if not (topic.endswith("/config") and topic.startswith(self._prefix)):
            return
        key = topic.removeprefix(self._prefix).removesuffix("/config")[:200]
        if re.search(f"/{OWN_PREFIX}[0-9a-f]{{8}}/", key):
            return  # Nora itself, or another: its mute switch is not one of "the switches".
        if key in self.entities and self._digests.get(key) == hash(message.payload):
            return
        self._digests.pop(key, None)
        self.announce(key, [])
        with self.skipping(key):
            if message.payload:
                self.announce(key, self._entities(key, spelt_out(message.announcement())))
                self._digests[key] = hash(message.payload)

    def _entities(self, key: str, config: dict[str, Any]) -> Iterator[Entity]:
        component = key.partition("/")[0]
        if component != "device":
            yield _entity(key, component, config)
            return
        if len(parts := config["components"]) > MAX_COMPONENTS:
            raise ValueError(f"it has more than {MAX_COMPONENTS} components")
        shared = {name: value for name, value in config.items() if name != "name"}
        for name, part in parts.items():
            with self.skipping(f"{key}/{name}"):
                if len(own := spelt_out(part)) > 1:  # The platform alone removes the entity.
                    yield _entity(f"{key}/{name}"[:250], own["platform"], shared | own)


def _entity(key: str, component: str, values: dict[str, Any]) -> Entity:
    if component not in COMPONENTS:
        raise ValueError(_UNUSED.get(component, f"Nora does not handle a {component[:40]}"))
    config, device = Config(values), spelt_out(values.get("device") or {})
    kind, wire = COMPONENTS[component]
    sort = config.text("device_class").replace("garage_door", "garage")
    thing = Thing(id=key, name="", kind=kind, sort=sort, room=device.get("suggested_area") or "")
    thing.device = str(device.get("name") or "")
    thing.minor = bool(config.get("entity_category")) or not config.flag("enabled_by_default", True)
    thing.binary = component == "binary_sensor"
    thing.name = _name(config.text("name"), thing) or key.rpartition("/")[2]
    thing.minor |= sort == "battery" or bool(re.search("(?i)child.?lock", thing.name))
    entity = Entity(thing)
    wire(entity, config)
    if not (entity.readers or thing.states or thing.can):
        raise ValueError("it has neither a state topic nor a command topic")
    identifiers = device.get("identifiers") or []
    addresses = [identifiers] if isinstance(identifiers, str) else list(identifiers)
    addresses += [address for _, address in device.get("connections") or []]
    entity.identity = {*map(hardware, addresses[:10]), config.topic("state_topic")} - {""}
    entity.identity |= {config.topic("command_topic")} - {""}
    entity.readers += _availability(config)
    return entity


def _name(own: str, thing: Thing) -> str:
    """Home Assistant puts the device's name first. People do only where they must."""
    device = thing.device
    if not own:
        told = thing.binary or thing.sort.replace("_", " ") in device.casefold()
        return f"{device} {thing.sort}" if thing.kind == "sensor" and not told else device
    needs_device = _ANONYMOUS.fullmatch(own) or (thing.kind == "sensor" and " " not in own)
    generic = own.casefold().replace(" ", "_") == thing.sort
    return (
        f"{device} {own}"
        if (needs_device or generic) and device.casefold() not in own.casefold()
        else own
    )


def _availability(config: Config) -> Iterator[Reader]:
    single = {
        "topic": config.get("availability_topic"),
        "value_template": config.get("availability_template"),
    }
    listed = config.get("availability") or [single]
    inherited = {k: config.get(k) for k in ("~", "payload_available", "payload_not_available")}
    for place, entry in enumerate([listed] if isinstance(listed, dict) else listed[:5]):
        sign = Config(inherited | spelt_out(entry))
        words = {
            sign.text("payload_available", "online"): True,
            sign.text("payload_not_available", "offline"): False,
        }
        attribute = f"online {place}" if config.text("availability_mode") == "all" else "online"
        yield from sign.reader(attribute, "topic", "value_template", words.get)
