"""How each component of Home Assistant's discovery is read and commanded. The larger are apart."""

import json
from collections.abc import Callable
from typing import Any

from nora.devices import SORT_OF_UNIT, Kind
from surfaces.home.adapters.announced import Config, Setters, as_list, meaning, member, settable
from surfaces.home.adapters.climate import climate
from surfaces.home.adapters.covers import cover, valve
from surfaces.home.adapters.lights import light
from surfaces.home.entity import (
    UNKNOWN,
    Entity,
    Lapse,
    Reader,
    binary_states,
    figure,
    is_nothing,
    number,
    percent,
    scaled,
)

_LOCK_STATES = ("jammed", "opening", "open", "locking", "unlocking", "unlocked", "locked")
_ALARM_STATES = ("disarmed", "arming", "disarming", "triggered", "pending")
_WAYS_TO_ARM = ("arm_away", "arm_home", "arm_night", "arm_vacation", "arm_custom_bypass")
_NEEDS_A_CODE = "it needs a code, which Nora never holds"
# By sort and unit: the unit that the rest of Nora knows, a factor and an offset.
_CONVERSIONS = {
    ("temperature", "C"): ("°C", 1, 0),
    ("temperature", "F"): ("°F", 1, 0),
    ("temperature", "K"): ("°C", 1, -273.15),
    ("power", "mW"): ("W", 0.001, 0),
    ("power", "MW"): ("kW", 1000, 0),
}


def _read_state(entity: Entity, config: Config, read: Callable[[str], Any]) -> None:
    templates = "state_value_template value_template"
    entity.readers += config.reader("state", "state_topic", templates, read)


def _commands(entity: Entity, config: Config, payloads: dict[str, str]) -> Setters:
    if not (config.topic("command_topic") and payloads):
        return {}
    send = config.sender("command_topic", "command_template")
    entity.thing.states = list(payloads)
    return {"state": lambda state: send(payloads[state], action=payloads[state], code=None)}


def _on_and_off(config: Config) -> tuple[dict[str, str], Callable[[str], Any]]:
    """The payloads that switch it, and what reads its reports."""
    payloads = {state: config.text(f"payload_{state}", state.upper()) for state in ("on", "off")}
    reports = {state: config.text(f"state_{state}") or said for state, said in payloads.items()}
    return payloads, meaning(reports, shared=not config.is_zwave)


def _power(entity: Entity, config: Config) -> Setters:
    payloads, read = _on_and_off(config)
    _read_state(entity, config, read)
    return _commands(entity, config, payloads)


def _switch(entity: Entity, config: Config) -> None:
    settable(entity, _power(entity, config))


def _humidifier(entity: Entity, config: Config) -> None:
    entity.thing.sort = entity.thing.sort or "humidifier"
    config.unused["target humidity"] = "Nora only switches a humidifier on and off"
    _switch(entity, config)


def _siren(entity: Entity, config: Config) -> None:
    entity.thing.sort = "siren"
    payloads, read = _on_and_off(config)
    _read_state(
        entity, config, lambda text: read(said) if (said := member(text, "state")) else None
    )
    if not config.topic("command_topic"):
        return
    off = "command_off_template" if config.get("command_off_template") else "command_template"
    keys = {"on": "command_template", "off": off}
    senders = {state: config.sender("command_topic", key) for state, key in keys.items()}

    def send(state: str) -> Any:
        said = payloads[state]
        value = said if config.get(keys[state]) else json.dumps({"state": said})
        return senders[state](value, state=said)

    entity.thing.states = list(payloads)
    settable(entity, {"state": send})


def _scene(entity: Entity, config: Config) -> None:
    config |= {"command_template": None}  # Home Assistant has none for a scene.
    settable(entity, _commands(entity, config, {"on": config.text("payload_on", "ON")}))


def _fan(entity: Entity, config: Config) -> None:
    setters = _power(entity, config)
    key, floor = "percentage", config.number("speed_range_min", 1) - 1
    span = config.number("speed_range_max", 100) - floor
    names: list[str] = []
    if config.topic("speed_command_topic") and not config.topic("percentage_command_topic"):
        # Named speeds are gone from Home Assistant, but Z-Wave JS UI still announces them.
        usual = ["low", "medium", "high"]
        offered = [name for name in usual if name in as_list(config.get("speeds", usual))]
        names = [config.text(f"payload_{name}_speed", name) for name in offered or usual]
        key, floor, span = "speed", 0, len(names)
    if span < 1:
        raise ValueError("its speed_range_max is below its speed_range_min")

    def read(text: str) -> Any:
        level = names.index(text) + 1 if names else number(text) - floor
        reset = level > span or text == config.text("payload_reset_percentage")
        return UNKNOWN if reset else percent(level, span)

    entity.steps["speed"] = max(1, 100 / span)
    entity.readers += config.reader("speed", f"{key}_state_topic", f"{key}_value_template", read)
    if config.topic(f"{key}_command_topic"):
        send = config.sender(f"{key}_command_topic", f"{key}_command_template")
        setters["speed"] = lambda share: send(
            names[scaled(share, span) - 1] if names else int(floor) + scaled(share, span)
        )
    elif config.topic("preset_mode_command_topic"):
        config.unused["presets"] = "Nora sets a fan's speed only by number"
    settable(entity, setters)


def _lock(entity: Entity, config: Config) -> None:
    reports = {state: config.text(f"state_{state}", state.upper()) for state in _LOCK_STATES}
    _read_state(entity, config, meaning(reports))
    if config.get("code_format"):
        config.unused["commands"] = _NEEDS_A_CODE
        return
    payloads = {
        "locked": config.text("payload_lock", "LOCK"),
        "unlocked": config.text("payload_unlock", "UNLOCK"),
    }
    settable(entity, _commands(entity, config, payloads))


def _alarm(entity: Entity, config: Config) -> None:
    other = meaning({state: state for state in _ALARM_STATES})
    _read_state(entity, config, lambda text: "armed" if text.startswith("armed") else other(text))
    features = as_list(config.get("supported_features", list(_WAYS_TO_ARM)))
    actions = {"armed": next((way for way in _WAYS_TO_ARM if way in features), "")}
    payloads = {}
    for state, action in (actions | {"disarmed": "disarm"}).items():
        if config.get("code") and config.flag(f"code_{state.removesuffix('ed')}_required", True):
            config.unused["commands"] = _NEEDS_A_CODE
        elif action:
            payloads[state] = config.text(f"payload_{action}", action.upper())
    settable(entity, _commands(entity, config, payloads))


def _expiry(entity: Entity, config: Config) -> None:
    """A sensor that sleeps is believed for `expire_after` seconds, and is then offline."""
    if (seconds := config.number("expire_after", 0)) > 0 and config.topic("state_topic"):
        entity.readers.append(Reader(config.topic("state_topic"), "online heard", lambda _: True))
        entity.lapses["online heard"] = Lapse(seconds, False)


def _sensor(entity: Entity, config: Config) -> None:
    thing = entity.thing
    unit = config.text("unit_of_measurement").strip().replace("º", "°").replace("μ", "µ")
    thing.sort = thing.sort or SORT_OF_UNIT.get(unit, "")
    thing.unit, factor, offset = _CONVERSIONS.get((thing.sort, unit), (unit, 1, 0))

    def read(text: str) -> Any:
        value = figure(text, unit)
        return value * factor + offset if isinstance(value, float) else value

    entity.readers += config.reader("value", "state_topic", "value_template", read)
    _expiry(entity, config)


def _binary_sensor(entity: Entity, config: Config) -> None:
    on, off = binary_states(entity.thing.sort)
    reports = {on: config.text("payload_on", "ON"), off: config.text("payload_off", "OFF")}
    _read_state(entity, config, meaning(reports, shared=not config.is_zwave))
    if config.text("off_delay"):
        entity.lapses["state"] = Lapse(config.number("off_delay", 0), off)
    _expiry(entity, config)


def _tracker(entity: Entity, config: Config) -> None:
    def read(zone: str) -> Any:
        if zone == config.text("payload_home") or zone.casefold() == "home":
            return "home"
        return UNKNOWN if zone == config.text("payload_reset") or is_nothing(zone) else "away"

    if config.topic("json_attributes_topic") and not config.topic("state_topic"):
        raise ValueError("it reports only coordinates, and Nora does not know where home is")
    _read_state(entity, config, read)


COMPONENTS: dict[str, tuple[Kind, Callable[[Entity, Config], None]]] = {
    "light": ("light", light),
    "switch": ("switch", _switch),
    "humidifier": ("switch", _humidifier),
    "siren": ("switch", _siren),
    "scene": ("scene", _scene),
    "fan": ("fan", _fan),
    "cover": ("cover", cover),
    "valve": ("cover", valve),
    "lock": ("lock", _lock),
    "alarm_control_panel": ("alarm", _alarm),
    "climate": ("thermostat", climate),
    "sensor": ("sensor", _sensor),
    "binary_sensor": ("sensor", _binary_sensor),
    "device_tracker": ("person", _tracker),
}
