"""A thermostat: its mode, its own on and off if it has one, and one set point or two."""

from typing import Any

from nora.devices import Values
from surfaces.home.adapters.zigbee.device import SETTABLE, Feature, allows
from surfaces.home.adapters.zigbee.reports import lookup, plain
from surfaces.home.adapters.zigbee.setup import Table
from surfaces.home.adapters.zigbee.wiring import Features, Wiring, switch, value_of
from surfaces.home.control import Refused
from surfaces.home.entity import Publication, number

FINEST_STEP = 0.1
_COOLING, _BOTH = ("cool", "dry", "precooling"), ("auto", "heat_cool")


class Thermostat:
    def __init__(self, wiring: Wiring, features: Features) -> None:
        self._wiring, entity = wiring, wiring.entity
        self._mode, self._power = features.get("system_mode", {}), features.get("state", {})
        if self._power and not allows(self._mode, SETTABLE):
            self._mode = {}
        self._modes = {str(raw)[:20]: raw for raw in self._mode.get("values", [])[:20]}
        names = ("current_heating_setpoint", "occupied_heating_setpoint")
        heating = next((features[name] for name in names if name in features), {})
        self._points = [p for p in (heating, features.get("occupied_cooling_setpoint")) if p]
        if self._modes and not self._modes.keys() & {*_COOLING, *_BOTH}:
            del self._points[1:]
        if self._points:
            self._wire_target(*self._points)
        if measured := features.get("local_temperature"):
            wiring.add("temperature", measured, number)
        if self._mode:
            wiring.states(self._mode, self._modes)
            wiring.read("state", [self._mode, self._power], self._state)
            if self._power:
                wiring.keys.add(self._power["property"])
                entity.thing.states = list(dict.fromkeys([*entity.thing.states, "off"]))
        else:
            switch(wiring, features)
        entity.command = self._command

    def _wire_target(self, first: Feature, *others: Feature) -> None:
        wiring, entity = self._wiring, self._wiring.entity
        entity.thing.unit = str(first.get("unit") or "°C")
        lows, highs = zip(*map(_range, self._points), strict=True)
        entity.limits["target"] = min(lows), max(highs)
        # With this option the bridge still speaks Celsius, but rounds to half a degree Fahrenheit.
        fine = wiring.device.options.get("thermostat_unit") == "fahrenheit"
        step = number(first.get("value_step") or 0.5)
        entity.steps["target"] = FINEST_STEP if fine and "occupied" in first["name"] else step
        if allows(first, SETTABLE):
            entity.thing.can = ["target"]
        wiring.read("target", [*self._points, self._mode if others else {}], self._target)

    def _in_use(self, mode: Any) -> list[Feature]:
        if len(self._points) == 1 or not self._mode:
            return self._points[:1]
        if mode is None:
            return []
        if plain(mode) in _BOTH:
            return self._points
        return self._points[1:] if plain(mode) in _COOLING else self._points[:1]

    def _target(self, _: Table) -> float | None:
        """Between two set points, it is the middle."""
        latest = self._wiring.device.reports.latest
        levels = [number(value_of(p, latest)) for p in self._in_use(value_of(self._mode, latest))]
        return sum(levels) / len(levels) if levels else None

    def _state(self, _: Table) -> Any:
        latest, power = self._wiring.device.reports.latest, self._power
        mode = lookup({raw: word for word, raw in self._modes.items()})
        if power.get("property") not in latest:
            return mode(value_of(self._mode, latest))
        words = {power["value_on"]: mode(value_of(self._mode, latest)), power["value_off"]: "off"}
        return lookup(words)(value_of(power, latest))

    def _command(self, change: Values) -> list[Publication]:
        wiring, power, state = self._wiring, self._power, change.get("state")
        switched: Table = {}
        if state and power and self._mode:
            switched = {power["property"]: power["value_off" if state == "off" else "value_on"]}
            if state == "off":
                change = {name: value for name, value in change.items() if name != "state"}
        fields = wiring.fields(change)
        if "target" in change:
            mode = value_of(self._mode, wiring.device.reports.latest | fields)
            fields |= self._set_points(change["target"], self._in_use(mode))
        # Apart, for where one converter serves both, the bridge drops the second.
        return wiring.send(switched, fields)

    def _set_points(self, target: float, points: list[Feature]) -> Table:
        """Two move together, and keep their distance."""
        levels = [target]
        if len(points) != 1:
            latest = self._wiring.device.reports.latest
            if not points or None in (value_of(point, latest) for point in points):
                raise Refused("unknown")
            low, high = (number(value_of(point, latest)) for point in points)
            step = self._wiring.entity.steps["target"]
            shift = round((target - (low + high) / 2) / step) * step
            # Rising, the upper goes first: a thermostat refuses set points that cross.
            order = -1 if shift > 0 else 1
            points, levels = points[::order], [round(v + shift, 2) for v in (low, high)][::order]
        for point, level in zip(points, levels, strict=True):
            if not _range(point)[0] <= level <= _range(point)[1]:
                raise Refused("unable")
        return {point["property"]: level for point, level in zip(points, levels, strict=True)}


def _range(point: Feature) -> tuple[float, float]:
    low, high = (41, 95) if point.get("unit") == "°F" else (5, 35)
    return number(point.get("value_min", low)), number(point.get("value_max", high))
