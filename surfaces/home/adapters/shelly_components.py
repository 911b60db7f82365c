"""A Shelly that speaks RPC, and the things that its components are."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from nora.devices import Kind, Thing, Values
from surfaces.home.adapters.shelly_devices import (
    ALARM_NAMES,
    LONGEST_SLEEP_SECONDS,
    let_sleep,
    mac_in,
    name_in,
    presence,
)
from surfaces.home.entity import (
    UNKNOWN,
    Entity,
    Message,
    Publication,
    Reader,
    at,
    figure,
    hardware,
    number,
    one_of,
)

STATUS, CONFIG, ORDER = 1, 2, 3  # The ids of Nora's requests.
MAX_PARTS = 64
BURST_SECONDS = 2
_KEY = re.compile(r"([a-z0-9]{1,30}):(\d{1,3})")
# By component: its RPC class, its kind, and its level with the field that reports it.
_ACTUATORS: dict[str, tuple[str, Kind, str, str]] = {
    "switch": ("Switch", "switch", "", ""),
    "cover": ("Cover", "cover", "position", "current_pos"),
    **{
        name.lower(): (name, "light", "brightness", "brightness")
        for name in ("Light", "RGB", "RGBW", "CCT", "RGBCCT")
    },
}


class Measure(NamedTuple):
    path: tuple[str, ...]
    sort: str
    unit: str = ""  # Empty, if it is on or off.


_MEASURES = {
    **dict.fromkeys(("switch", "pm1"), Measure(("apower",), "power", "W")),
    "em1": Measure(("act_power",), "power", "W"),
    "em": Measure(("total_act_power",), "power", "W"),
    "temperature": Measure(("tC",), "temperature", "°C"),
    "humidity": Measure(("rh",), "humidity", "%"),
    "illuminance": Measure(("lux",), "illuminance", "lx"),
    "voltmeter": Measure(("voltage",), "voltage", "V"),
    "devicepower": Measure(("battery", "percent"), "battery", "%"),
    "smoke": Measure(("alarm",), "smoke"),
    "flood": Measure(("alarm",), "moisture"),
    "input": Measure(("state",), "input"),  # The firmware has already applied `invert`.
}
_HOUSEKEEPING = frozenset({"script", "emdata", "em1data", "bthomedevice"})
_on_or_off = one_of({True: "on", False: "off"})


class Device:
    def __init__(self, prefix: str, caller: str, description: Values | None = None) -> None:
        self.prefix, self.mac, self._source = prefix, "", f"{caller}/{prefix}"
        self.answered = False
        # All that its things are made from, and no reading: it seldom changes.
        self.description: Values = description or {"parts": {}, "config": {}, "period": 0}
        self._burst: Values = {}
        self._burst_at = 0.0

    @property
    def sleeps(self) -> bool:
        parts = self.description["parts"]
        components = {key.partition(":")[0] for key in parts}
        on_battery = parts.get("devicepower:0") or components & {"smoke", "flood"}
        on_battery = on_battery or self.prefix.lower().startswith(("shellyplusht", "shellyht"))
        return bool(self.description["period"] or on_battery) and not components & _ACTUATORS.keys()

    def request(self, method: str, request_id: int, **params: Any) -> Publication:
        call = {"id": request_id, "src": self._source, "method": method, "params": params}
        return f"{self.prefix}/rpc", json.dumps(call)

    def learn(self, status: Values, whole: bool = False) -> bool:
        """Whether its description changed. A whole status drops the parts of another profile."""
        parts = {} if whole else dict(self.description["parts"])
        for key, values in status.items():
            room = key in parts or len(parts) < MAX_PARTS
            if room and (found := _KEY.fullmatch(key)) and isinstance(values, dict):
                parts[key] = _is_able(found[1], values, parts.get(key))
                if found[1] == "input" and values.keys() & {"percent", "counts"}:
                    parts["analogue or counting input"] = False
        period = (status.get("sys") or {}).get("wakeup_period", self.description["period"])
        return self._describe(parts=parts, period=max(0, number(period or 0)))

    def configure(self, config: Values) -> bool:
        system = config.get("sys") or {}
        about, uses = system.get("device") or {}, system.get("ui_data") or {}
        named = [key for key in config if _KEY.fullmatch(key) and config[key].get("name")]
        types = (uses.get("consumption_types") or [])[:MAX_PARTS]
        return self._describe(
            config={
                "name": str(about.get("name") or "")[:200],
                "mac": hardware(about.get("mac") or "")[:40],
                "names": {key: str(config[key]["name"])[:200] for key in named[:MAX_PARTS]},
                "lights": [
                    n for n, use in enumerate(types) if str(use).lower().startswith("light")
                ],
                "fahrenheit": (config.get("ht_ui") or {}).get("temperature_unit") == "F",
            }
        )

    def overlay(self, news: Values, now: float) -> None:
        """Of each topic, only the last message is read for a thing that has just been found.

        A sensor that wakes sends several at once, and its alarm may be in the first.
        """
        if now - self._burst_at > BURST_SECONDS:
            self._burst, self._burst_at = {}, now
        for key, values in news.items():
            if key.partition(":")[0] in _MEASURES and isinstance(values, dict):
                self._burst[key] = self._burst.get(key, {}) | values

    def unhandled(self) -> list[str]:
        components = {key.partition(":")[0] for key in self.description["parts"]}
        return sorted(components - {*_ACTUATORS, *_MEASURES, *_HOUSEKEEPING})

    def entities(self, stem: str) -> Iterator[Entity]:
        config = self.description["config"]
        device = config.get("name") or name_in(self.prefix)
        macs = mac_in(self.prefix) | {self.mac, config.get("mac", "")} - {""}
        for key, able in self.description["parts"].items():
            component, name = key.partition(":")[0], self._name(key, device)
            made = [self._sensor(stem, key, name)] if able and component in _MEASURES else []
            made += [self._actuator(stem, key, name, able)] if component in _ACTUATORS else []
            for entity in made:
                entity.thing.device = name if component in _ACTUATORS else device
                entity.identity = macs | {f"{self.prefix}/rpc"}
                if self.sleeps:
                    let_sleep(entity, self.description["period"] or LONGEST_SLEEP_SECONDS)
                else:
                    entity.refresh = [self.request("Shelly.GetStatus", STATUS)]
                    entity.readers.append(presence(self.prefix))
            yield from made

    def _describe(self, **news: Any) -> bool:
        before, self.description = self.description, self.description | news
        return before != self.description

    def _name(self, key: str, device: str) -> str:
        component, _, channel = key.partition(":")
        alike = _ACTUATORS if component in _ACTUATORS else (component,)
        peers = sorted(other for other in self.description["parts"] if other.split(":")[0] in alike)
        nth = int(channel) + 1 if component in _ACTUATORS else peers.index(key) + 1
        named = self.description["config"].get("names", {}).get(key)
        return named or (f"{device} {nth}" if len(peers) > 1 else device)

    def _readers(self, key: str, name: str, *path: str, then: Callable[[Any], Any]) -> list[Reader]:
        return [
            Reader(f"{self.prefix}/status/{key}", name, at(*path, then=then)),
            Reader(f"{self.prefix}/events/rpc", name, at("params", key, *path, then=then)),
            Reader(f"{self._source}/rpc", name, at("result", key, *path, then=then)),
        ]

    def _sensor(self, stem: str, key: str, name: str) -> Entity:
        path, sort, unit = _MEASURES[key.partition(":")[0]]
        if unit == "°C" and self.description["config"].get("fahrenheit"):  # As its display shows.
            path, unit = ("tF",), "°F"
        said = ALARM_NAMES.get(sort, sort)
        if key.startswith("switch") or said not in name.lower().split():
            name = f"{name} {said}"
        thing = Thing(id=f"{stem}/{key}/{sort}", name=name, kind="sensor", sort=sort, unit=unit)
        thing.minor = sort in ("battery", "input", "voltage")

        def read(values: Any) -> Any:
            if sort == "moisture" and values.get("errors") and not values.get("alarm"):
                return UNKNOWN  # With its cable unplugged it says that it is dry.
            for step in path:
                values = values[step]
            return figure(values) if unit else _on_or_off(values)

        def notified(message: Message) -> Any:
            recent = 0 <= message.at - self._burst_at <= BURST_SECONDS
            earlier = self._burst.get(key, {}) if recent else {}
            return read(earlier | message.json["params"].get(key, {}))

        status, notice, answer = self._readers(key, "value" if unit else "state", then=read)
        readers = [status, notice._replace(read=notified), answer]
        if sort == "temperature":  # A value in the old unit must not outlast a change of unit.
            shown = at("result", "ht_ui", "temperature_unit", then=lambda letter: f"°{letter}")
            readers.append(answer._replace(read=lambda m: None if shown(m) == unit else UNKNOWN))
        return Entity(thing, readers)

    def _actuator(self, stem: str, key: str, name: str, able: bool) -> Entity:
        component, _, channel = key.partition(":")
        method, kind, level, field = _ACTUATORS[component]
        if kind == "switch" and int(channel) in self.description["config"].get("lights", ()):
            kind = "light"
        thing = Thing(id=f"{stem}/{key}", name=name, kind=kind)
        thing.can = [level] if level and (able or kind != "cover") else []
        if kind == "cover":
            thing.states = ["open", "closed", "stopped"]
            words = {word: word for word in (*thing.states, "opening", "closing")}
            readers = self._readers(key, "state", "state", then=one_of(words))
        else:
            thing.states = ["on", "off"]
            readers = self._readers(key, "state", "output", then=_on_or_off)
        readers += self._readers(key, level, field, then=number) if thing.can else []

        def command(change: Values) -> list[Publication]:
            if kind != "cover":
                levels = {name: change[name] for name in thing.can if name in change}
                verb, params = "Set", {"on": change["state"] == "on"} | levels
            elif "position" in change:
                verb, params = "GoToPosition", {"pos": change["position"]}
            else:
                verb = {"open": "Open", "closed": "Close", "stopped": "Stop"}[change["state"]]
                params = {}
            order = self.request(f"{method}.{verb}", ORDER, id=int(channel), **params)
            # It notifies only of a change, and would be silent if it was already as asked.
            return [order, self.request("Shelly.GetStatus", STATUS)]

        return Entity(thing, readers, command)


def _is_able(component: str, values: Values, before: bool | None) -> bool:
    """Whether it has its reading, or for a cover a position. A status may be partial."""
    if component == "cover":
        return bool(values.get("pos_control", before is not False))
    if component == "input":  # One that is set up as a button has no state.
        return isinstance(values["state"], bool) if "state" in values else bool(before)
    return bool(before) or (component in _MEASURES and _MEASURES[component].path[0] in values)
