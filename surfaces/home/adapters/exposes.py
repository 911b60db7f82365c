"""What one of Zigbee2MQTT's `exposes` becomes."""

import json
from collections.abc import Callable, Iterator
from typing import Any

from nora.devices import Thing, Values
from surfaces.home import colour
from surfaces.home.entity import (
    Entity,
    Message,
    Reader,
    at,
    binary_states,
    figure,
    number,
    percent,
    scaled,
)

PUBLISHED, SETTABLE, GETTABLE = 1, 2, 4

KINDS: dict[str, Any] = {k: k for k in ("light", "switch", "fan", "cover", "lock")}
KINDS["climate"] = "thermostat"
SORTS = {
    "contact": "opening",
    "occupancy": "motion",
    "presence": "motion",
    "water_leak": "moisture",
    "illuminance_lux": "illuminance",
    "battery_low": "battery",
    "co2": "carbon_dioxide",
    "soil_moisture": "moisture",
}
FAN_MODES = ("low", "medium", "high")

Feature = dict[str, Any]


def sensors(
    exposes: list[Feature], topic: str, address: str, name: str, alone: bool
) -> Iterator[Entity]:
    readable = (e for e in exposes if e["type"] in ("numeric", "binary", "enum", "text"))
    wanted = {
        e["property"]: e for e in readable if e["access"] & (PUBLISHED | SETTABLE) == PUBLISHED
    }
    for unwanted in ("linkquality", "action", "illuminance" if "illuminance_lux" in wanted else ""):
        wanted.pop(unwanted, None)
    if "battery" in wanted:
        wanted.pop("battery_low", None)
    for key, expose in wanted.items():
        what = expose.get("name", key)
        sort = SORTS.get(what, what)
        minor = bool(expose.get("category")) or sort in ("battery", "tamper", "device_temperature")
        minor &= sort not in ("power", "energy")
        thing = Thing(id=f"{address}/{key}"[:120], name=name, kind="sensor", sort=sort, minor=minor)
        if expose["type"] == "binary":
            words = binary_states(sort)
            # Contact is true when shut, whichever of its values the definition calls on.
            pair = (False, True) if what == "contact" else (expose["value_on"], expose["value_off"])
            reader = Reader(topic, "state", at(key, then=dict(zip(pair, words, strict=True)).get))
        else:
            reader = Reader(topic, "value", at(key, then=figure))
            thing.unit = str(expose.get("unit") or "")
        label = key.replace("_lux", "").replace("_", " ")
        if alone and expose["type"] == "binary" and not minor:
            alone = False  # The device is known by this reading: "the back door".
        elif not name.casefold().endswith(label):
            thing.name = f"{name} {label}"
        ask = [(f"{topic}/get", json.dumps({key: ""}))] if expose["access"] & GETTABLE else []
        yield Entity(thing, [reader], refresh=[] if minor else ask)


class _Wiring:
    """Collects, for one expose, how each attribute is read and written."""

    def __init__(self, entity: Entity, topic: str) -> None:
        self.entity, self._topic = entity, topic
        self._writers: dict[str, tuple[str, Callable[[Any], Any]]] = {}
        entity.command = self._command

    def add(
        self, name: str, feature: Feature, read: Callable[[Any], Any], write: Any = None
    ) -> None:
        key, access = feature["property"], feature.get("access", 7)
        self.entity.readers.append(Reader(self._topic, name, at(key, then=read)))
        if write and access & SETTABLE:
            self._writers[name] = key, write
            self.entity.thing.can = [known for known in self._writers if known != "state"]
        if access & GETTABLE and not self.entity.refresh:
            self.entity.refresh = [(f"{self._topic}/get", json.dumps({key: ""}))]

    def states(self, feature: Feature, words: dict[str, Any]) -> None:
        self.add("state", feature, {raw: word for word, raw in words.items()}.get, words.get)
        self.entity.thing.states = list(words) if "state" in self._writers else []

    def read(self, name: str, read: Callable[[Message], Any]) -> None:
        """Later readers of an attribute overrule earlier ones."""
        self.entity.readers.append(Reader(self._topic, name, read))

    def _command(self, change: Values) -> list[tuple[str, str]]:
        writers = self._writers.items()
        fields = {key: write(change[name]) for name, (key, write) in writers if name in change}
        return [(f"{self._topic}/set", json.dumps(fields))]


def actuator(expose: Feature, topic: str, address: str, name: str, several: bool) -> Entity:
    kind, endpoint = KINDS[expose["type"]], str(expose.get("endpoint") or "")
    suffix = (endpoint[1:] if endpoint[1:].isdigit() else endpoint or kind) if several else ""
    key = f"{address}/{kind}{endpoint}"[:120]
    entity = Entity(Thing(id=key, name=f"{name} {suffix}", kind=kind), identity={f"{topic}/set"})
    wiring, features = _Wiring(entity, topic), {f["name"]: f for f in expose["features"]}
    if (state := features.get("state")) and kind != "cover":
        words = ("locked", "unlocked") if kind == "lock" else ("on", "off")
        wiring.states(state, {words[0]: state["value_on"], words[1]: state["value_off"]})
    if wire := _WIRERS.get(kind):
        wire(wiring, features)
    return entity


def _light(wiring: _Wiring, features: dict[str, Feature]) -> None:
    if level := features.get("brightness"):
        full = number(level.get("value_max", 254))
        wiring.add("brightness", level, lambda v: percent(v, full), lambda v: scaled(v, full))
    if warmth := features.get("color_temp"):
        wiring.add("kelvin", warmth, colour.reciprocal, colour.reciprocal)
        ends = warmth.get("value_max", 500), warmth.get("value_min") or 150
        wiring.entity.limits["kelvin"] = colour.reciprocal(ends[0]), colour.reciprocal(ends[1])
    if tint := features.get("color_xy") or features.get("color_hs"):

        def write(name: str) -> dict[str, float]:
            if tint["name"] == "color_xy":
                return dict(zip("xy", colour.xy(name), strict=True))
            return dict(zip(("hue", "saturation"), colour.hs(name), strict=True))

        key = tint["property"]
        mode = key.replace("color", "color_mode")
        wiring.add("colour", tint, lambda _: None, write)
        wiring.read("colour", lambda m: colour.from_json(m.json[key], m.json.get(mode)))


def _fan(wiring: _Wiring, features: dict[str, Feature]) -> None:
    mode = features.get("mode", {})
    if speed := features.get("speed"):
        full = number(speed.get("value_max", 254))
        wiring.add("speed", speed, lambda v: percent(v, full), lambda v: scaled(v, full))
        wiring.entity.steps["speed"] = max(1, 100 / full)
    elif modes := [name for name in FAN_MODES if name in mode.get("values", [])]:
        count = len(modes)
        wiring.add(
            "speed",
            mode,
            lambda v: percent(modes.index(v) + 1, count),
            lambda v: modes[scaled(v, count) - 1],
        )
        wiring.entity.steps["speed"] = 100 / count


def _cover(wiring: _Wiring, features: dict[str, Feature]) -> None:
    if state := features.get("state"):
        wiring.states(state, {"open": "OPEN", "closed": "CLOSE", "stopped": "STOP"})
    if position := features.get("position"):
        wiring.add("position", position, number, int)
        wiring.read(
            "state", at(position["property"], then=lambda v: "open" if number(v) else "closed")
        )


def _lock(wiring: _Wiring, features: dict[str, Feature]) -> None:
    if bolt := features.get("lock_state"):
        words = {"locked": "locked", "unlocked": "unlocked", "not_fully_locked": "jammed"}
        wiring.read("state", at(bolt["property"], then=words.get))


def _thermostat(wiring: _Wiring, features: dict[str, Feature]) -> None:
    entity = wiring.entity
    names = ("current_heating_setpoint", "occupied_heating_setpoint", "occupied_cooling_setpoint")
    if target := next((features[name] for name in names if name in features), None):
        wiring.add("target", target, number, lambda degrees: degrees)
        entity.limits["target"] = (
            number(target.get("value_min", 5)),
            number(target.get("value_max", 35)),
        )
        entity.steps["target"] = number(target.get("value_step", 0.5))
        entity.thing.unit = str(target.get("unit") or "°C")
    if measured := features.get("local_temperature"):
        wiring.add("temperature", measured, number)
    if mode := features.get("system_mode"):
        wiring.states(mode, {str(name)[:20]: name for name in mode["values"][:20]})


_WIRERS = {"light": _light, "fan": _fan, "cover": _cover, "lock": _lock, "thermostat": _thermostat}
