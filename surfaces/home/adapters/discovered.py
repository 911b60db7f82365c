"""What every entity of Home Assistant's discovery has: a name, an identity and signs of life."""

import re
from collections.abc import Iterator

from nora.devices import Thing
from surfaces.home.adapters.announced import Config, as_list, spelt_out
from surfaces.home.adapters.components import COMPONENTS
from surfaces.home.entity import Entity, Reader, hardware

MAX_SIGNS = 10
_UNUSED = {
    "device_automation": "a trigger has no state",
    "event": "an event has no state",
    "tag": "a tag has no state",
    "button": "a button cannot confirm what it did",
    "update": "firmware updates are not for the voice",
    "water_heater": "Nora would take a water heater for the room's heating",
}
_UNUSED |= dict.fromkeys(
    ("number", "select", "text", "date", "time", "datetime"), "a setting is not for the voice"
)
_ANONYMOUS = re.compile(
    r"(?i)((rgb\w* )?(light|relay|switch|cover|output|channel))( \d+)?|thermostat|fan|lock"
    r"|valve|siren"
)
# Older bridges and firmware announce their own controls with no category.
_BRIDGE_TOPIC = re.compile(
    r"/bridge/(request|config|info|state)\b|/commands/MQTTto\w+/config$|/SYStoMQTT$"
)
_UPKEEP = re.compile(
    r"(?i)child.?lock|permit.?join|safe.?mode|(?<![a-z])(pairing|restart|reboot|erase|reset)\b"
)
# Z-Wave JS UI ends each name with the last level of its topic, and gives some the wrong class.
_ZWAVE_SUFFIX = re.compile(r"_(position|barrier_state|climate|(?:rgb_)?dimmer)(?=(_\d+)?$)")
_ZWAVE_SORTS = {
    "co": "carbon_monoxide",
    "co_alarm": "carbon_monoxide",
    "gas_alarm": "gas",
    "contact": "opening",
}
_ZWAVE_SETTINGS = ("volume_dimmer", "sound_switch")  # A siren's volume, as a light or a fan.


def entity_of(place: str, component: str, config: Config) -> Entity:
    if component not in COMPONENTS:
        raise ValueError(_UNUSED.get(component, f"Nora does not handle a {component[:40]}"))
    if config.get("group") and component != "light":
        raise ValueError("it is a group, which could take an order past a member's guard")
    _check_encoding(config)
    kind, wire = COMPONENTS[component]
    device, last = _device(config), place.rpartition("/")[2]
    sort = config.text("device_class").replace("garage_door", "garage")
    thing = Thing(id=place, name="", kind=kind, sort=sort, room=device.text("suggested_area"))
    thing.device = Config(spelt_out(device.get("child_device") or {})).text("name")
    thing.device = thing.device or device.text("name")
    thing.binary = component == "binary_sensor"
    fallback = config.text("default_entity_id").rpartition(".")[2] or config.text("object_id")
    thing.name = _name(config.text("name"), thing) or fallback or last
    thing.minor = _is_minor(thing, config)
    if config.is_zwave:
        _mend_zwave(thing, re.sub(r"_\d+$", "", last))
    entity = Entity(thing)
    wire(entity, config)
    if not (entity.readers or thing.states or thing.can):
        lacks = "it has neither a state topic nor a command topic"
        raise ValueError(next(iter(config.unused.values()), lacks))
    topics = config.topic("state_topic"), config.topic("command_topic")
    entity.identity = {*_addresses(device), *topics} - {""}
    entity.readers += _availability(config)
    return entity


def mark_of(component: str, config: Config) -> str:
    """What stays the same when it is renamed. ESPHome's unique ids repeat between devices."""
    if not (unique := config.text("unique_id")):
        return ""
    topic = config.topic("command_topic") or config.topic("state_topic")
    owner = next(iter(_addresses(_device(config))), topic)
    return f"{component} {unique[:120]} {owner[:120]}"


def _device(config: Config) -> Config:
    return Config(spelt_out(config.get("device") or {}))


def _addresses(device: Config) -> list[str]:
    connected = (address for _, address in as_list(device.get("connections")))
    return [hardware(one) for one in [*as_list(device.get("identifiers")), *connected][:10]]


def _check_encoding(config: Config) -> None:
    encoding = config.text("encoding", "utf-8")
    if not encoding and any(key.endswith("template") for key in config.values):
        raise ValueError("its templates read raw bytes")
    try:
        if "ON".encode(encoding or "utf-8") == b"ON":
            return
    except LookupError:
        pass
    raise ValueError(f"its payloads are encoded as {encoding[:20]}")


def _name(own: str, thing: Thing) -> str:
    """Home Assistant puts the device's name first. People do only where they must."""
    device = thing.device
    if not own:
        told = thing.binary or thing.sort.replace("_", " ") in device.casefold()
        return f"{device} {thing.sort}".strip() if thing.kind == "sensor" and not told else device
    needs_device = _ANONYMOUS.fullmatch(own) or (thing.kind == "sensor" and " " not in own)
    generic = own.casefold().replace(" ", "_") == thing.sort
    return (
        f"{device} {own}"
        if (needs_device or generic) and device.casefold() not in own.casefold()
        else own
    )


def _is_minor(thing: Thing, config: Config) -> bool:
    shown = config.flag("enabled_by_default", True) and config.flag("visible_by_default", True)
    if config.get("entity_category") or not shown:
        return True
    topics = config.topic("command_topic"), config.topic("state_topic")
    upkeep = thing.kind in ("switch", "lock", "sensor") and _UPKEEP.search(thing.name)
    return bool(thing.sort == "battery" or upkeep or any(map(_BRIDGE_TOPIC.search, topics)))


def _mend_zwave(thing: Thing, part: str) -> None:
    thing.minor |= part in _ZWAVE_SETTINGS
    if thing.binary:
        thing.sort = _ZWAVE_SORTS.get(part, thing.sort)
    elif thing.kind != "sensor" and (bare := _ZWAVE_SUFFIX.sub("", thing.name)) != thing.name:
        # The settings may know it by its whole name.
        thing.name, thing.aliases = bare, [thing.name.replace("_", " ")[:80]]


def _availability(config: Config) -> Iterator[Reader]:
    single = {
        "topic": config.get("availability_topic"),
        "value_template": config.get("availability_template"),
    }
    if len(listed := as_list(config.get("availability")) or [single]) > MAX_SIGNS:
        raise ValueError(f"it has more than {MAX_SIGNS} availability topics")
    for place, entry in enumerate(listed):
        sign = Config({"~": config.get("~")} | spelt_out(entry))
        words = {"online": True, "offline": False}
        for source in (config, sign):
            words[source.text("payload_available", "online")] = True
            words[source.text("payload_not_available", "offline")] = False
        attribute = {"all": f"online {place}", "any": f"online any {place}"}.get(
            config.text("availability_mode"), "online"
        )
        yield from sign.reader(attribute, "topic", "value_template", words.get)
