"""How each component of Home Assistant's discovery is read and commanded. Lights are apart."""

from collections.abc import Callable
from typing import Any

from nora.devices import SORT_OF_UNIT, Kind
from surfaces.home.adapters.announced import Config
from surfaces.home.adapters.lights import light
from surfaces.home.entity import (
    Entity,
    Publication,
    binary_states,
    figure,
    number,
    one_each,
    percent,
    scaled,
)

Setters = dict[str, Callable[[Any], Publication]]


def _states(
    entity: Entity, config: Config, commands: dict[str, str], reports: dict[str, str]
) -> Setters:
    """`commands` gives each state's payload, and `reports` each state as it is reported."""
    words = {reported: state for state, reported in reports.items()}
    entity.readers += config.reader(
        "state", "state_topic", "state_value_template value_template", words.get
    )
    if not config.topic("command_topic"):
        return {}
    send = config.sender("command_topic", "command_template")
    entity.thing.states = list(commands)
    return {"state": lambda state: send(commands[state], action=commands[state])}


def _settable(entity: Entity, setters: Setters) -> None:
    entity.command = one_each(setters)
    entity.thing.can = [name for name in setters if name != "state"]


def _power(entity: Entity, config: Config) -> Setters:
    commands = {state: config.text(f"payload_{state}", state.upper()) for state in ("on", "off")}
    reports = {state: config.text(f"state_{state}", payload) for state, payload in commands.items()}
    return _states(entity, config, commands, reports)


def _switch(entity: Entity, config: Config) -> None:
    _settable(entity, _power(entity, config))


def _scene(entity: Entity, config: Config) -> None:
    _settable(entity, _states(entity, config, {"on": config.text("payload_on", "ON")}, {}))


def _fan(entity: Entity, config: Config) -> None:
    setters = _power(entity, config)
    floor = config.number("speed_range_min", 1) - 1
    span = config.number("speed_range_max", 100) - floor
    entity.steps["speed"] = max(1, 100 / span)
    entity.readers += config.reader(
        "speed",
        "percentage_state_topic",
        "percentage_value_template",
        lambda v: percent(number(v) - floor, span),
    )
    if config.topic("percentage_command_topic"):
        send = config.sender("percentage_command_topic", "percentage_command_template")
        setters["speed"] = lambda share: send(int(floor) + scaled(share, span))
    _settable(entity, setters)


def _travel(entity: Entity, config: Config, stoppable: bool) -> Setters:
    commands = {
        "open": config.text("payload_open", "OPEN"),
        "closed": config.text("payload_close", "CLOSE"),
    }
    if config.get("payload_stop", stoppable):
        commands["stopped"] = config.text("payload_stop", "STOP")
    states = ("open", "closed", "opening", "closing", "stopped")
    return _states(entity, config, commands, {s: config.text(f"state_{s}", s) for s in states})


def _cover(entity: Entity, config: Config) -> None:
    setters = _travel(entity, config, stoppable=True)
    shut = config.number("position_closed", 0)
    span = config.number("position_open", 100) - shut

    def position(text: str) -> int:
        return min(100, max(0, round((number(text) - shut) * 100 / span)))

    where = "position_topic", "position_template"
    entity.readers += config.reader("position", *where, position)
    if not config.topic("state_topic"):
        entity.readers += config.reader(
            "state", *where, lambda v: "open" if position(v) else "closed"
        )
    if config.topic("set_position_topic"):
        send = config.sender("set_position_topic", "set_position_template")
        ends = {"position_open": shut + span, "position_closed": shut}
        setters["position"] = lambda share: send(
            round(shut + share * span / 100), position=share, **ends
        )
    _settable(entity, setters)


def _valve(entity: Entity, config: Config) -> None:
    entity.thing.sort = "valve"
    if not config.flag("reports_position"):
        _settable(entity, _travel(entity, config, stoppable=False))
        return
    ends = {
        "position_topic": config.get("state_topic"),
        "position_template": config.get("value_template"),
    }
    ends |= {
        "set_position_topic": config.get("command_topic"),
        "state_topic": None,
        "payload_stop": None,
    }
    ends |= {
        "payload_open": config.get("position_open", 100),
        "payload_close": config.get("position_closed", 0),
    }
    _cover(entity, Config(config.values | ends))


def _lock(entity: Entity, config: Config) -> None:
    commands = {
        "locked": config.text("payload_lock", "LOCK"),
        "unlocked": config.text("payload_unlock", "UNLOCK"),
    }
    reports = {s: config.text(f"state_{s}", s.upper()) for s in ("locked", "unlocked", "jammed")}
    _settable(entity, _states(entity, config, commands, reports))


def _alarm(entity: Entity, config: Config) -> None:
    """Nora never holds a panel's code, so a panel that wants one can only be read."""

    def state(text: str) -> str | None:
        known = text in ("disarmed", "arming", "triggered", "pending")
        return "armed" if text.startswith("armed") else text if known else None

    commands = {
        "armed": config.text("payload_arm_away", "ARM_AWAY"),
        "disarmed": config.text("payload_disarm", "DISARM"),
    }
    setters = {} if config.get("code") else _states(entity, config, commands, {})
    entity.readers = config.reader("state", "state_topic", "value_template", state)
    _settable(entity, setters)


def _climate(entity: Entity, config: Config) -> None:
    thing, setters = entity.thing, Setters()
    thing.unit = f"°{config.text('temperature_unit', 'C')}"
    modes = [str(m)[:20] for m in config.get("modes", ["auto", "off", "cool", "heat"])[:20]]
    for attribute, topic, source, then in (
        ("temperature", "current_temperature_topic", "current_temperature_template", number),
        ("target", "temperature_state_topic", "temperature_state_template", number),
        ("state", "mode_state_topic", "mode_state_template", {m: m for m in modes}.get),
    ):
        entity.readers += config.reader(attribute, topic, f"{source} value_template", then)
    if config.topic("mode_command_topic"):
        thing.states = modes
        setters["state"] = config.sender("mode_command_topic", "mode_command_template")
    if config.topic("temperature_command_topic"):
        setters["target"] = config.sender(
            "temperature_command_topic", "temperature_command_template"
        )
    entity.limits["target"] = config.number("min_temp", -50), config.number("max_temp", 120)
    entity.steps["target"] = config.number("temp_step", 0.1)
    _settable(entity, setters)


def _sensor(entity: Entity, config: Config) -> None:
    thing = entity.thing
    thing.unit = config.text("unit_of_measurement")
    thing.sort = thing.sort or SORT_OF_UNIT.get(thing.unit, "")
    entity.readers += config.reader("value", "state_topic", "value_template", figure)


def _binary_sensor(entity: Entity, config: Config) -> None:
    payloads = config.text("payload_on", "ON"), config.text("payload_off", "OFF")
    words = dict(zip(payloads, binary_states(entity.thing.sort), strict=True))
    entity.readers += config.reader("state", "state_topic", "value_template", words.get)


def _tracker(entity: Entity, config: Config) -> None:
    home = config.text("payload_home", "home")
    entity.readers += config.reader(
        "state", "state_topic", "value_template", lambda zone: "home" if zone == home else "away"
    )


def _siren(entity: Entity, config: Config) -> None:
    entity.thing.sort = "alarm"
    plain = '{"state": "{{ value }}"}'
    _switch(entity, Config({"command_template": plain} | config.values))


COMPONENTS: dict[str, tuple[Kind, Callable[[Entity, Config], None]]] = {
    "light": ("light", light),
    "switch": ("switch", _switch),
    "siren": ("switch", _siren),
    "scene": ("scene", _scene),
    "fan": ("fan", _fan),
    "cover": ("cover", _cover),
    "valve": ("cover", _valve),
    "lock": ("lock", _lock),
    "alarm_control_panel": ("alarm", _alarm),
    "climate": ("thermostat", _climate),
    "sensor": ("sensor", _sensor),
    "binary_sensor": ("sensor", _binary_sensor),
    "device_tracker": ("person", _tracker),
}
