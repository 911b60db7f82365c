"""A Tasmota device's readings, from the sample of them that it announces."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from nora.devices import Thing
from surfaces.home.entity import UNKNOWN, Entity, NoValue, Reader, at, number

MAX_READINGS = 100
FOLLOWING = (1, 2, 9, 10, 15, 16)  # The SwitchModes in which an input has a state.


class Measure(NamedTuple):
    sort: str
    unit: str
    minor: bool = False
    adds: bool = False  # Its channels or phases have a total.


MEASURES = {
    "Temperature": Measure("temperature", "C"),
    "DewPoint": Measure("dew_point", "C", minor=True),
    "Humidity": Measure("humidity", "%"),
    "Moisture": Measure("moisture", "%"),
    "Pressure": Measure("pressure", "hPa"),
    "Illuminance": Measure("illuminance", "lx"),
    "CarbonDioxide": Measure("carbon_dioxide", "ppm"),
    "eCO2": Measure("carbon_dioxide", "ppm"),
    "TVOC": Measure("voc", "ppb"),
    "PM2.5": Measure("pm25", "µg/m³"),
    "PM10": Measure("pm10", "µg/m³"),
    "Distance": Measure("distance", "cm"),
    "Weight": Measure("weight", "kg"),
    "Battery": Measure("battery", "%", minor=True),
    "Power": Measure("power", "W", adds=True),
    "ActivePower": Measure("power", "W", adds=True),
    "Total": Measure("energy", "kWh", adds=True),
    "Voltage": Measure("voltage", "V", minor=True),
    "Current": Measure("current", "A", minor=True),
}
_OWN_HEAT = Measure("device_temperature", "C", minor=True)
# By a measure's usual unit: the field that names another, and each unit's size and zero.
_UNITS: dict[str, tuple[str, dict[str, tuple[float, float]]]] = {
    "C": ("TempUnit", {"C": (1, 0), "F": (5 / 9, 32)}),
    "hPa": ("PressureUnit", {"hPa": (1, 0), "mmHg": (1.33322, 0), "inHg": (33.8639, 0)}),
}

Path = tuple[str, ...]


class Sensors:
    def __init__(
        self, mac: str, config: dict[str, Any], stat: str, tele: str, sample: dict[str, Any]
    ) -> None:
        self._mac, self._config, self._sample = mac, config, sample
        self._stat, self._tele = stat, tele
        self.left_out: list[str] = []

    def entities(self, outputs: Sequence[str], power: Callable[[Any], Any]) -> list[Entity]:
        """`outputs` are the names of its relays, and `power` reads its words for on and off."""
        groups = {
            name: values
            for name, values in self._sample.items()
            if isinstance(values, dict) and not name.startswith("Shutter")
        }
        found = [each for name, values in groups.items() for each in _measured((name,), values)]
        # In a relay that meters power, the analogue probe is on its own board.
        inside = ("ESP32", "ANALOG") if "ENERGY" in groups else ("ESP32",)
        found = [
            (path, _OWN_HEAT if path[0] in inside and measure.unit == "C" else measure, value)
            for path, measure, value in found
        ]
        if others := groups.keys() - {path[0] for path, _, _ in found}:
            self.left_out.append(f"Nora does not handle its {', '.join(sorted(others))} readings")
        sorts = Counter(measure.sort for _, measure, _ in found)
        made = (
            entity
            for path, measure, value in found
            for entity in self._channels(path, measure, value, sorts[measure.sort] > 1, outputs)
        )
        modes = enumerate((self._config.get("swc") or [])[:32], 1)
        inputs = [self._input(nth, power) for nth, mode in modes if mode in FOLLOWING]
        return [*islice(made, MAX_READINGS), *inputs]

    def _channels(
        self, path: Path, measure: Measure, value: Any, shared: bool, outputs: Sequence[str]
    ) -> Iterator[Entity]:
        """A list has a reading for each relay, or for each phase."""
        key, said = ".".join(part[:40] for part in path), measure.sort.replace("_", " ")
        pin = path[-1][-1] * (path[-1] not in MEASURES)
        owner = " ".join(filter(None, [str(self._config["dn"]), *(*path[:-1], pin) * shared]))
        channels = len(value) if isinstance(value, list) and len(value) > 1 else 0
        by_relay = measure.adds and channels == len(outputs) > 1
        whole = f"{owner} total {said}" if by_relay and owner in outputs else f"{owner} {said}"
        yield self._entity(key, whole, path, measure, slice(None if measure.adds else 1))
        for nth in range(not measure.adds, channels):
            name = f"{outputs[nth]} {said}" if by_relay else f"{owner} {said} {nth + 1}"
            part = measure._replace(minor=not by_relay)
            yield self._entity(f"{key}.{nth + 1}", name, path, part, slice(nth, nth + 1))

    def _entity(self, key: str, name: str, path: Path, measure: Measure, part: slice) -> Entity:
        field, scales = _UNITS.get(measure.unit, ("", {}))
        unit = self._sample.get(field, measure.unit) if field else measure.unit

        def reading(report: Any) -> float:
            if path[0] not in report and self._would_hold(report, path[0]):
                raise NoValue("the firmware leaves out a probe that has stopped answering")
            value = report
            for step in path:
                value = value[step]
            if not (parts := (value if isinstance(value, list) else [value])[part]):
                raise NoValue("it no longer has this channel")
            total = sum(map(number, parts))
            # SetOption8 and SetOption24 take effect with no new announcement.
            if field and (now := report.get(field, unit)) != unit:
                (size, zero), (own_size, own_zero) = scales[now], scales[unit]
                return round((total - zero) * size / own_size + own_zero, 2)
            return round(total, 6)

        thing = Thing(id=f"{self._mac}/{key}", name=name, kind="sensor", sort=measure.sort)
        thing.unit = f"°{unit}" if measure.unit == "C" else unit
        thing.minor = measure.minor
        return Entity(thing, self._readers("value", reading))

    def _would_hold(self, report: dict[str, Any], group: str) -> bool:
        """Not if it is an event, such as a Zigbee device's, nor for a sensor heard by radio."""
        known = {name.partition("-")[0] for name in self._sample}  # A lone probe has no number.
        groups = (name for name, value in report.items() if isinstance(value, dict))
        event = any(name.partition("-")[0] not in known for name in groups)
        return "Time" in report and not event and "RSSI" not in self._sample[group]

    def _input(self, nth: int, power: Callable[[Any], Any]) -> Entity:
        """A switch that SetOption114 detaches. The firmware has already applied any inversion."""
        usual = f"Switch{nth}"
        key = self._config["swn"][nth - 1] or usual
        name = f"{self._config['dn']} input {nth}" if key == usual else key
        thing = Thing(id=f"{self._mac}/input{nth}", name=name, kind="sensor", minor=key == usual)
        # A double press is an action too, and says nothing of the state.
        acted = at(key, "Action", then=lambda word: None if power(word) is UNKNOWN else power(word))
        actions = [Reader(self._stat + end, "state", acted) for end in ("RESULT", usual.upper())]
        return Entity(thing, self._readers("state", lambda report: power(report[key])) + actions)

    def _readers(self, attribute: str, read: Callable[[Any], Any]) -> list[Reader]:
        return [
            Reader(f"{self._tele}SENSOR", attribute, lambda message: read(message.json)),
            Reader(f"{self._stat}STATUS10", attribute, at("StatusSNS", then=read)),
        ]


def _measured(path: Path, values: dict[str, Any]) -> Iterator[tuple[Path, Measure, Any]]:
    for key, value in values.items():
        if isinstance(value, dict):
            yield from _measured((*path, key), value) if len(path) == 1 else ()
        # An analogue input's key ends in the number of its pin.
        elif measure := MEASURES.get(re.sub(r"\d$", "", key) if path == ("ANALOG",) else key):
            yield (*path, key), measure, value
