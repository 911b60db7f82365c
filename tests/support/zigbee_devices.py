"""Entries of Zigbee2MQTT's lists, in the shapes that its converters give them."""

from tests.support.household import address


def value(name, access=7, kind="numeric", key=None, **more):
    return {"type": kind, "name": name, "property": key or name, "access": access, **more}


def flag(name, access=1, on=True, off=False, **more):
    return value(name, access, "binary", value_on=on, value_off=off, **more)


def choice(name, values, access=7, **more):
    return value(name, access, "enum", values=values.split(), **more)


def part(kind, *features, endpoint=None):
    if endpoint:
        ends = {"endpoint": endpoint}
        features = [f | ends | {"property": f"{f['property']}_{endpoint}"} for f in features]
    return {"type": kind, "features": list(features), "endpoint": endpoint}


def set_point(name, **more):
    return value(name, **{"unit": "°C", "value_min": 7, "value_max": 30, "value_step": 0.5} | more)


def entry(name, *exposes, number=0, description="", model="", **more):
    definition = {"exposes": list(exposes), "description": description, "model": model}
    return {
        "friendly_name": name or address(number),
        "ieee_address": address(number),
        "definition": definition,
        **more,
    }


def info(options=None, converters="25.0.0", availability=True, **advanced):
    """`options` are by device number."""
    devices = {address(number): own for number, own in (options or {}).items()}
    config = {"advanced": advanced, "devices": devices, "availability": {"enabled": availability}}
    return {"config": config, "zigbee_herdsman_converters": {"version": converters}}


POWER = flag("state", 7, "ON", "OFF")
SWITCH = part("switch", POWER)
LIGHT = part(
    "light",
    POWER,
    value("brightness", value_max=254),
    value("color_xy", kind="composite", key="color"),
)
TRAVEL = choice("state", "OPEN CLOSE STOP", 3)
COVER = part("cover", TRAVEL, value("position"))
LOCK = part(
    "lock",
    flag("state", 7, "LOCK", "UNLOCK"),
    choice("lock_state", "not_fully_locked locked unlocked", 1),
)
HEAT_PUMP = part(
    "climate",
    set_point("occupied_heating_setpoint"),
    set_point("occupied_cooling_setpoint"),
    value("local_temperature", 5),
    choice("system_mode", "off heat cool auto"),
)
TEMPERATURE = value("temperature", 1, unit="°C")
