"""What a device only reports."""

import re
from collections.abc import Callable
from typing import Any

from nora.devices import OPENINGS
from surfaces.home.adapters.zigbee.device import (
    GETTABLE,
    PUBLISHED,
    SETTABLE,
    Device,
    Feature,
    allows,
    is_setting,
)
from surfaces.home.adapters.zigbee.reports import lookup, plain
from surfaces.home.entity import Entity, binary_states, figure, number

SORTS = {
    "contact": "opening",
    "garage_door_contact": "garage",
    "occupancy": "motion",
    "presence": "motion",
    "illuminance_lux": "illuminance",
    "battery_low": "battery",
    "co2": "carbon_dioxide",
    "local_temperature": "temperature",
    # A meter, or soil. These words alone are the sorts of alarms.
    "gas": "gas_level",
    "smoke": "smoke_level",
    "carbon_monoxide": "carbon_monoxide_level",
    "moisture": "soil_moisture",
}
# By sort: what makers call the alarm, and how they describe a device that calls it only "alarm".
HAZARDS = {
    "smoke": (r"smoke(_alarm_\d|(_sensor)?_state)?", r"smoke (sensor|detector|alarm)"),
    "gas": (r"gas(_alarm_\d|(_sensor)?_state)?", r"gas (sensor|detector|alarm)"),
    "carbon_monoxide": (r"carbon_monoxide(_alarm_\d)?|co_state", r"monoxide"),
    "moisture": (
        r"(active_)?water_leak(_alarm_\d|age_state)?|\w+_leak_detect|water_sensor",
        r"water leak|flood (sensor|detector)",
    ),
}
_BARE_ALARM = re.compile(r"alarm(_\d|_status)?")
_ALARMED = {"alarm": "on", "water_leakage_yes": "on"}
_ALARMED |= dict.fromkeys(("normal", "none", "water_leakage_no"), "off")
# Some definitions call a shut window "on", so a value that is a word is taken at its word.
_WORDS = {"open": "open", "opened": "open", "close": "closed", "closed": "closed"}
_WORDS |= {"lock": "locked", "unlock": "unlocked"}
# Older versions, and many definitions since, give these no category.
_DIAGNOSTIC = re.compile(
    r"(?i)(^|_)(battery|tamper|test|fault|faults|error|calibrat\w+|update|uptime|lifetime|muted"
    r"|lifecycle|outage|schedule|limit|code|id|version|sensitivity|led|indicator|action|trouble"
    r"|silenced|child_lock|setpoint|(device|cpu|internal)_?temperature|temperature_f)(_|$)"
    r"|^(voltage|current|window|window_open)$"
)
_SECRET = re.compile(r"pin_?code|(action|admin|user|credential|pairing)_code|password")


def sensors(device: Device, taken: set[str], alone: bool) -> list[Entity]:
    """`taken` are read as part of something else. `alone`: nothing else bears its name."""
    wanted = {e["property"]: e for e in device.exposes if _is_reading(e)}
    for key, expose in list(wanted.items()):
        what = expose.get("name", key)
        better = {"illuminance": "illuminance_lux", "battery_low": "battery"}.get(what)
        if key in taken or (better and key.replace(what, better) in wanted):
            del wanted[key]
    hazards = _hazards(device, wanted)
    made = {key: _sensor(device, expose, hazards.get(key)) for key, expose in wanted.items()}
    for key in [key for key in made if not device.publishes(wanted[key])]:
        if not made.pop(key).thing.minor:
            device.left_out[key] = "filtered_attributes keeps it from being reported"
    flags = [k for k in made if k in hazards or wanted[k]["type"] == "binary"]
    flags.sort(key=lambda key: key not in hazards and _what(wanted[key]) not in SORTS)
    # The device is known by this reading: "the back door".
    main = next((key for key in flags if alone and not made[key].thing.minor), None)
    if main:
        made[main] = _sensor(device, wanted[main], hazards.get(main), main=True)
    return list(made.values())


def _is_reading(expose: Feature) -> bool:
    if expose["type"] not in ("numeric", "binary", "enum", "text"):
        return False
    key = expose["property"]
    unwanted = key in ("linkquality", "action") or _SECRET.search(key)
    return expose["access"] & (PUBLISHED | SETTABLE) == PUBLISHED and not unwanted


def _what(expose: Feature) -> str:
    """Its name is its key less any endpoint, unless the maker has used it for something else."""
    key: str = expose["property"]
    return str(name) if key.startswith(name := expose.get("name", key)) else key


def _hazards(device: Device, wanted: dict[str, Feature]) -> dict[str, str]:
    """The sort of each reading that tells of smoke, gas, carbon monoxide or a leak."""
    flags = {
        key: _what(expose)
        for key, expose in wanted.items()
        if expose["type"] == "binary"
        or (expose["type"] == "enum" and "on" in map(lookup(_ALARMED), expose["values"]))
    }
    named = {
        key: sort
        for sort, (names, _) in HAZARDS.items()
        for key, what in flags.items()
        if re.fullmatch(names, what) and not (sort == "moisture" and device.is_a(r"\brain"))
    }
    described = [sort for sort, (_, words) in HAZARDS.items() if device.is_a(words)]
    if named or not described:
        return named
    return {key: described[0] for key, what in flags.items() if _BARE_ALARM.fullmatch(what)}


def _sensor(device: Device, expose: Feature, hazard: str | None, main: bool = False) -> Entity:
    key, what = expose["property"], _what(expose)
    label = key.replace("_lux", "").replace("_", " ")
    named = main or device.name.casefold().endswith(label)
    name = device.name if named else f"{device.name} {label}"
    sort = hazard or SORTS.get(what, what)
    if sort in OPENINGS:
        told = str(device.overrides(key).get("device_class")).removesuffix("_door")
        sort = told if told in OPENINGS else sort
    minor = is_setting(expose) or bool(_DIAGNOSTIC.search(what))
    thing = device.thing(key, key, name=name, kind="sensor", sort=sort, minor=minor)
    thing.minor &= not hazard and sort not in ("power", "energy")
    read: Callable[[Any], Any]
    if expose["type"] == "binary":
        attribute, words = "state", _two_states(expose, sort)
        read = lookup(words)
        thing.sort = "lock" if "locked" in words.values() else sort
    elif hazard:
        attribute, read = "state", lookup(_ALARMED)
    else:
        attribute, read = "value", number if expose["type"] == "numeric" else figure
        thing.unit = str(expose.get("unit") or "")
        if (sort, thing.unit) == ("power", "kW"):  # Whether an appliance is at work goes by watts.
            thing.unit, read = "W", lambda kilowatts: round(number(kilowatts) * 1000, 3)
    readers = device.readers(attribute, [key], lambda f: None if f[key] is None else read(f[key]))
    asked = allows(expose, GETTABLE) and not thing.minor
    return Entity(thing, readers, refresh=device.ask(key) if asked else [])


def _two_states(expose: Feature, sort: str) -> dict[Any, str]:
    pair = expose["value_on"], expose["value_off"]
    if all(plain(raw) in _WORDS for raw in pair):
        return {raw: _WORDS[plain(raw)] for raw in pair}
    if _what(expose).endswith("contact"):
        # Contact is true when shut, whichever of its values the definition calls on.
        return {False: "open", "OFF": "open", True: "closed", "ON": "closed"}
    return dict(zip(pair, binary_states(sort), strict=True))
