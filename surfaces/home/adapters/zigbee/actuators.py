"""Which of a device's `exposes` can be worked, and what kind of thing each is."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from surfaces.home.adapters.zigbee import wiring
from surfaces.home.adapters.zigbee.climate import Thermostat
from surfaces.home.adapters.zigbee.device import SETTABLE, Device, Feature, allows, is_setting
from surfaces.home.adapters.zigbee.reports import plain
from surfaces.home.adapters.zigbee.wiring import Features, Wiring
from surfaces.home.entity import Entity

KINDS: dict[str, Any] = {k: k for k in ("light", "switch", "fan", "cover", "lock")}
KINDS["climate"] = "thermostat"
_WIRERS: dict[str, Callable[[Wiring, Features], object]] = {
    "light": wiring.light,
    "switch": wiring.switch,
    "fan": wiring.fan,
    "cover": wiring.cover,
    "lock": wiring.lock,
    "thermostat": Thermostat,
}
# By sort, how makers describe a relay or a motor that is one.
_DESCRIBED = {
    "garage": r"garage",
    "gate": r"\bgate\b",
    "valve": r"valve|irrigation|sprinkler|water(ing)? timer|gas lock",
    "siren": r"siren|^alarm$|sound and light alarm",
}
_CLASSES = "garage gate door window blind curtain shade shutter awning outlet".split()
_SETTING_ENDPOINT = re.compile(r"led(_\w+)?|backlight|indicator|display|mute|\w+_(mode|settings)")
_BARE_SWITCH = re.compile(r"state|power|(switch|valve)(_?\d)?|gas_valve_state")
_WORKS_IT = re.compile(r"(valve_|fan_)?(state|speed|position)|fan_mode|brightness")


class Part(NamedTuple):
    entity: Entity
    endpoint: str
    keys: set[str]  # Those that it writes.


def actuators(device: Device) -> list[Part]:
    declared = [e for e in device.exposes if e["type"] in KINDS and not _is_option(e)]
    bare = [e for e in device.exposes if e["type"] in ("binary", "enum") and allows(e, SETTABLE)]
    parts = [_part(device, _with_power(e, bare), len(declared) > 1) for e in declared]
    taken = {key for part in parts for key in part.keys}
    more = [made for e in bare if e["property"] not in taken if (made := _whole(device, e, parts))]
    ids = {part.entity.thing.id for part in parts}
    for expose in more:
        part = _part(device, expose, len(declared) + len(more) > 1)
        parts += [] if part.entity.thing.id in ids else [part]
        ids.add(part.entity.thing.id)
    taken = {key for part in parts for key in part.keys}
    for level in (e for e in device.exposes if e["type"] in ("numeric", "enum")):
        works = _WORKS_IT.fullmatch(level.get("name", "")) and allows(level, SETTABLE)
        if works and not is_setting(level) and level["property"] not in taken:
            device.left_out[level["property"]] = "it is a bare value, which Nora does not set"
    if not parts and any(e.get("name") == "warning" for e in device.exposes):
        device.left_out["siren"] = "it takes a timed warning, which Nora does not send"
    return parts


def _is_option(expose: Feature) -> bool:
    """Such as `child_lock` and `window_detection`, which pass for a lock and a switch."""
    properties = [str(feature.get("property")) for feature in expose.get("features", [])]
    stateless = not any(name.startswith("state") for name in properties)
    return expose["type"] in ("switch", "lock") and stateless


def _with_power(expose: Feature, bare: list[Feature]) -> Feature:
    """A `state` beside a thermostat is its on and off."""
    if expose["type"] != "climate":
        return expose
    own = (e for e in bare if e.get("endpoint") == expose.get("endpoint") and e["type"] == "binary")
    return expose | {"features": [*expose["features"], *(e for e in own if e["name"] == "state")]}


def _whole(device: Device, bare: Feature, declared: list[Part]) -> Feature | None:
    """The switch or cover that a lone value stands for, where it is not a setting."""
    name, endpoint = bare.get("name", ""), bare.get("endpoint")
    values = set(map(plain, bare.get("values") or [bare.get("value_on"), bare.get("value_off")]))
    whole: Feature = {"endpoint": endpoint, "features": [bare | {"name": "state"}]}
    if name == "state" and device.is_a("sensor|cloner") and not device.is_a("switch|relay|valve"):
        return None  # It turns the sensing on and off.
    if is_setting(bare) or (declared and name != "state"):
        return None
    pulsed = name in ("state", "trigger", "door") and not {"open", "close"} <= values
    if pulsed and _described(device) in ("garage", "gate"):
        device.left_out["opener"] = "it takes only a pulse, which may open it or close it"
        return None
    if name == "alarm" and _described(device) == "siren" and not device.is_a("detector"):
        return whole | {"type": "switch"} if bare["type"] == "binary" else None
    if not _BARE_SWITCH.fullmatch(name):
        return None
    whole["endpoint"] = endpoint or re.sub(r"\D", "", name)
    if {"open", "close"} <= values:
        levels = (e for e in device.exposes if e.get("name") == "position")
        whole["features"] += [e for e in levels if e.get("endpoint") == endpoint]
        return whole | {"type": "cover"}
    return whole | {"type": "switch"} if bare["type"] == "binary" else None


def _described(device: Device) -> str:
    return next((sort for sort, words in _DESCRIBED.items() if device.is_a(words)), "")


def _part(device: Device, expose: Feature, several: bool) -> Part:
    kind, endpoint = KINDS[expose["type"]], str(expose.get("endpoint") or "")
    suffix = (endpoint[1:] if re.fullmatch(r"\D\d+", endpoint) else endpoint or kind) * several
    part = "_".join(filter(None, (expose["type"], endpoint)))
    name = f"{device.name} {suffix}".strip()
    thing = device.thing(f"{kind}{endpoint}", part, name=name, kind=kind)
    lamp = kind == "light" and device.is_a("indicator|environmental monitor")
    thing.minor |= is_setting(expose) or lamp or bool(_SETTING_ENDPOINT.fullmatch(endpoint))
    own = device.overrides(part)
    if kind in ("switch", "cover") and not thing.minor:
        told = own.get("device_class") or device.overrides().get("device_class")
        alarm = "siren" * (endpoint in ("siren", "alarm", "buzzer"))
        thing.sort = _described(device) or alarm or (told if told in _CLASSES else "")
    if kind == "switch" and own.get("type") == "light" and not thing.sort:
        thing.kind = "light"
    wired = Wiring(Entity(thing, identity={f"{device.reports.topic}/set"}), device)
    _WIRERS[kind](wired, {feature["name"]: feature for feature in expose["features"]})
    return Part(wired.entity, endpoint, wired.keys)
