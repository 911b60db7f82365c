"""Thermostats in Home Assistant's discovery."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from nora.devices import Values
from surfaces.home.adapters.announced import Config, Setters, as_list, meaning, settable
from surfaces.home.entity import UNKNOWN, Entity, Publication, is_nothing, number

_MODES = ["auto", "off", "cool", "heat", "dry", "fan_only"]
_USUAL_RANGE = {"°C": (7, 35), "°F": (45, 95), "": (-50, 120)}
_SET_POINTS = {"heat": "temperature_low", "cool": "temperature_high"}
# No room is kept above the first in Celsius, or below the second in Fahrenheit.
HOTTEST_CELSIUS, COLDEST_FAHRENHEIT = 45, 39


def likely_unit(low: float | None, high: float | None, reading: float | None) -> str:
    """Empty if it cannot be told, as with a boiler that runs from 30 to 80."""
    hot = reading is not None and reading > HOTTEST_CELSIUS
    cold = reading is not None and reading < COLDEST_FAHRENHEIT
    if high is not None and high <= HOTTEST_CELSIUS:
        return "°F" if hot else "°C"  # Z-Wave JS UI gives every thermostat a range in Celsius.
    if low is not None and low > COLDEST_FAHRENHEIT and (high is None or high >= 80):
        return "°F"
    return "°C" if cold else "°F" if hot and (high is None or high >= 85) else ""


class _Scale:
    """A thermostat's unit, range and step. Home Assistant has its own unit to fall back on."""

    def __init__(self, entity: Entity, config: Config) -> None:
        self._entity, self._config = entity, config
        self._ends = [
            config.number(key, 0) if config.text(key) else None for key in ("min_temp", "max_temp")
        ]
        self._named = config.text("temperature_unit").lstrip("°").upper()
        if self._named not in ("", "C", "F"):
            raise ValueError("its temperature_unit is neither C nor F")
        self._seen: dict[str, float] = {}
        self._take(f"°{self._named}" if self._named else self._likely())

    def reading(self, attribute: str) -> Callable[[str], float]:
        def read(text: str) -> float:
            self._seen[attribute] = degrees = number(text)
            if not self._named and (unit := self._likely()) not in ("", self._entity.thing.unit):
                self._take(unit)
                self._config.on_change()
            return degrees

        return read

    def _likely(self) -> str:
        # The set point first: a faulty probe may read anything.
        reading = self._seen.get("target") or self._seen.get("temperature") or None
        return likely_unit(self._ends[0], self._ends[1], reading)

    def _take(self, unit: str) -> None:
        entity, config, (low, high) = self._entity, self._config, self._ends
        if unit == "°F" and high is not None and high <= HOTTEST_CELSIUS:
            low, high = (None if end is None else round(end * 1.8 + 32) for end in self._ends)
        usual = _USUAL_RANGE[unit]
        entity.thing.unit = unit
        entity.limits["target"] = (
            usual[0] if low is None else low,
            usual[1] if high is None else high,
        )
        precision = config.number("precision", 1 if unit == "°F" else 0.1)
        entity.steps["target"] = config.number("temp_step", precision)


def climate(entity: Entity, config: Config) -> None:
    scale, setters = _Scale(entity, config), Setters()
    modes = [str(mode)[:20] for mode in as_list(config.get("modes", _MODES))[:20]]
    _read(entity, config, "temperature", "current_temperature", scale.reading("temperature"))
    _read(entity, config, "state", "mode_state", meaning({mode: mode for mode in modes}))
    if config.topic("mode_command_topic"):
        entity.thing.states = modes
        setters["state"] = _sender(config, "mode")
    single = config.topic("temperature_command_topic")
    if single:
        setters["target"] = _sender(config, "temperature")
    settable(entity, setters)
    working = [mode for mode in modes if mode != "off"]
    paired = any(config.topic(f"{key}_command_topic") for key in _SET_POINTS.values())
    both = next((mode for mode in ("heat_cool", "auto") if mode in modes), "")
    if paired and not single:
        _add_set_points(entity, config, scale, working, _SET_POINTS)
    elif paired and both and config.topic("mode_state_topic"):
        # It has the pair for that mode, and one set point for the rest.
        keys = {mode: "temperature" for mode in ("", *modes) if mode != both}
        _add_set_points(entity, config, scale, working, keys)
    else:
        _read(entity, config, "target", "temperature_state", scale.reading("target"))
    if config.topic("power_command_topic"):
        _add_power(entity, config, working)


def _read(
    entity: Entity, config: Config, attribute: str, key: str, then: Callable[[str], Any]
) -> None:
    templates = f"{key}_template value_template"
    entity.readers += config.reader(attribute, f"{key}_topic", templates, then)


def _sender(config: Config, key: str) -> Callable[..., Publication]:
    return config.sender(f"{key}_command_topic", f"{key}_command_template")


def _add_set_points(
    entity: Entity, config: Config, scale: _Scale, working: list[str], keys: dict[str, str]
) -> None:
    """Of several set points, the target is the one that `keys` gives for the mode."""
    used = dict.fromkeys(keys.values())
    senders = {key: _sender(config, key) for key in used if config.topic(f"{key}_command_topic")}
    only = working[0] if len(working) == 1 else ""
    mode, degrees, others = only, dict[str | None, Any](), entity.command

    def read_mode(text: str) -> Any:
        nonlocal mode
        mode = only or ("" if is_nothing(text) else text)
        return degrees.get(keys.get(mode), UNKNOWN)

    def set_point(key: str) -> Callable[[str], Any]:
        def read(text: str) -> Any:
            degrees[key] = UNKNOWN
            with suppress(ValueError):
                degrees[key] = scale.reading("target")(text)
            return degrees[key] if key == keys.get(mode) else None

        return read

    def command(change: Values) -> list[Publication]:
        rest = others({name: value for name, value in change.items() if name != "target"})
        if "target" not in change:
            return rest
        key, target = keys.get(only or change.get("state", mode), ""), change["target"]
        return [*rest, *making_room(key, target), senders[key](target)] if key in senders else []

    def making_room(key: str, target: float) -> list[Publication]:
        """The low one must stay below the high one, so the other moves on with the same gap."""
        other = next((each for each in senders if each != key), "")
        own, its = degrees.get(key), degrees.get(other)
        if not (isinstance(own, float) and isinstance(its, float)):
            return []
        if target < its if key == _SET_POINTS["heat"] else target > its:
            return []
        low, high = entity.limits["target"]
        return [senders[other](round(min(high, max(low, target + its - own)), 1))]

    for key in used:
        _read(entity, config, "target", f"{key}_state", set_point(key))
    _read(entity, config, "target", "mode_state", read_mode)
    entity.thing.can, entity.command = ["target"], command
    if not only:
        config.unused["two set points"] = "Nora sets no temperature in a mode that uses both"


def _add_power(entity: Entity, config: Config, working: list[str]) -> None:
    send, others = _sender(config, "power"), entity.command
    usual = ["heat"] if "heat" in working else working[:1]
    entity.thing.states = list(dict.fromkeys(["off", *(entity.thing.states or usual)]))

    def command(change: Values) -> list[Publication]:
        if change.get("state") == "off":  # Its mode is left alone, for when it is next powered.
            return [send(config.text("payload_off", "OFF"))]
        return [send(config.text("payload_on", "ON"))] * ("state" in change) + others(change)

    entity.command = command
