"""How the attributes of one light, switch, fan, cover or lock are read and written."""

import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from nora.devices import Values
from surfaces.home import colour
from surfaces.home.adapters.zigbee.device import GETTABLE, SETTABLE, Device, Feature, allows
from surfaces.home.adapters.zigbee.reports import Read, lookup, plain
from surfaces.home.adapters.zigbee.setup import Table, filtered
from surfaces.home.entity import MALFORMED, Entity, Publication, number, percent, scaled

FAN_MODES = ("low", "medium", "high", *"123456789")
FOUR_SPEED_FAN = "99432"  # Its mode "on" is the fastest.
_COLOUR_PARTS = ("x", "y", "hue", "saturation")
_TRAVEL = {"open": "open", "close": "closed", "stop": "stopped"}
_MOTION = dict.fromkeys(("opening", "up", "forward"), "opening")
_MOTION |= dict.fromkeys(("closing", "down", "reverse"), "closing")

Convert = Callable[[Any], Any]
Features = dict[str, Feature]  # By name.


class Wiring:
    def __init__(self, entity: Entity, device: Device) -> None:
        self.entity, self.device = entity, device
        self.writers: dict[str, tuple[str, Convert]] = {}  # Sent in this order.
        self.keys: set[str] = set()
        self._gettable: dict[str, None] = {}
        entity.command = lambda change: self.send(self.fields(change))

    def add(self, name: str, feature: Feature, read: Convert, write: Convert | None = None) -> None:
        self.read(name, [feature], lambda fields: read(fields[feature["property"]]))
        if write:
            self.write(name, feature, write)

    def states(self, feature: Feature, words: dict[str, Any]) -> None:
        """Those that it can be put in, each with the device's word for it."""
        self.write("state", feature, words.__getitem__)
        self.entity.thing.states = list(words) if "state" in self.writers else []

    def write(self, name: str, feature: Feature, write: Convert) -> None:
        self.keys.add(feature["property"])
        if allows(feature, SETTABLE):
            self.writers[name] = feature["property"], write
            self.entity.thing.can += [name] * (name != "state")

    def read(self, name: str, features: list[Feature], read: Read, *more: str) -> None:
        """An attribute that follows from any of `features`, and from `more` keys beside them."""
        device, keys = self.device, []
        for feature in filter(None, features):
            if device.publishes(feature):
                keys.append(key := feature["property"])
                self._gettable |= {key: None} if allows(feature, GETTABLE) else {}
        if keys:
            self.entity.readers += device.readers(name, [*keys, *more], read)
        elif any(features):
            device.left_out[name] = "it is not reported, so a change to it cannot be confirmed"
        # With a cache, the answer to one question carries all the other values.
        each = self.entity.thing.kind == "thermostat" or not device.setup.caches
        self.entity.refresh = device.ask(*list(self._gettable)[: None if each else 1])

    def fields(self, change: Values) -> Table:
        writers = self.writers.items()
        return {key: write(change[name]) for name, (key, write) in writers if name in change}

    def send(self, *messages: Table) -> list[Publication]:
        """What the bridge will not report by itself is asked for."""
        device, options = self.device, self.device.options
        device.reports.commanded()
        unreported = [
            key
            for fields in messages
            for key in fields
            if key in self._gettable and self.entity.thing.kind not in ("cover", "lock")
            if options.get("optimistic") is False
            or filtered(options.get("filtered_optimistic"), key)
        ]
        sets = [(f"{device.topic}/set", json.dumps(fields)) for fields in messages if fields]
        return sets + device.ask(*unreported)


def value_of(feature: Feature, fields: Table) -> Any:
    return fields.get(feature["property"]) if feature else None


def switch(wiring: Wiring, features: Features) -> None:
    if state := features.get("state"):
        wiring.add("state", state, lookup({state["value_on"]: "on", state["value_off"]: "off"}))
        wiring.states(state, {"on": state["value_on"], "off": state["value_off"]})


def _share(wiring: Wiring, name: str, level: Feature) -> float:
    full = number(level.get("value_max", 254))
    least = int(level.get("value_min") or 0)
    wiring.add(name, level, lambda v: percent(v, full), lambda v: max(least, scaled(v, full)))
    return full


def light(wiring: Wiring, features: Features) -> None:
    switch(wiring, features)
    if level := features.get("brightness"):
        _share(wiring, "brightness", level)
    if warmth := features.get("color_temp"):
        wiring.add("kelvin", warmth, colour.reciprocal, colour.reciprocal)
        ends = warmth.get("value_max") or 500, warmth.get("value_min") or 150
        wiring.entity.limits["kelvin"] = colour.reciprocal(ends[0]), colour.reciprocal(ends[1])
    if tint := features.get("color_xy") or features.get("color_hs"):
        key = tint["property"]
        mode, parts = key.replace("color", "color_mode"), {p: f"{key}-{p}" for p in _COLOUR_PARTS}

        def write(name: str) -> dict[str, float]:
            if tint["name"] == "color_xy":
                return dict(zip("xy", colour.xy(name), strict=True))
            return dict(zip(("hue", "saturation"), colour.hs(name), strict=True))

        def read(fields: Table) -> str:
            whole = fields.get(key) or {p: fields[k] for p, k in parts.items() if k in fields}
            if isinstance(whole, str):
                return colour.from_text(whole)
            return colour.from_json(whole, fields.get(mode))

        wiring.write("colour", tint, write)
        wiring.read("colour", [tint], read, mode, *parts.values())


def fan(wiring: Wiring, features: Features) -> None:
    # The speed goes first: where one converter serves both, the bridge drops the second.
    mode, fastest = features.get("mode", {}), ("on",) * (wiring.device.model == FOUR_SPEED_FAN)
    if speed := features.get("speed"):
        wiring.entity.steps["speed"] = max(1, 100 / _share(wiring, "speed", speed))
    elif modes := [name for name in FAN_MODES + fastest if name in mode.get("values", [])]:
        count = len(modes)
        shares = {name: percent(place, count) for place, name in enumerate(modes, 1)}
        wiring.add("speed", mode, lookup(shares), lambda v: modes[scaled(v, count) - 1])
        wiring.entity.steps["speed"] = 100 / count
    switch(wiring, features)


def cover(wiring: Wiring, features: Features) -> None:
    device, state, position = wiring.device, features.get("state", {}), features.get("position", {})
    raws = state.get("values") or [state.get("value_on"), state.get("value_off")]
    words = {_TRAVEL[plain(raw)]: raw for raw in raws if plain(raw) in _TRAVEL}
    told = lookup(_TRAVEL | {"closed": "closed"})
    inverted = _counts_down(device, position)
    motor = {} if device.options.get("invert_cover") else _motor(device, state)

    def opened(raw: Any) -> float | None:
        share = 100 - number(raw) if inverted else number(raw)
        return share if 0 <= share <= 100 else None  # 255 stands for "not calibrated".

    def read(fields: Table) -> Any:
        if moving := lookup(_MOTION)(value_of(motor, fields)):
            return moving
        with suppress(*MALFORMED):
            if (share := opened(value_of(position, fields))) is not None:
                return "open" if share else "closed"
        return told(value_of(state, fields))

    if state:
        wiring.states(state, words)
    wiring.read("state", [state, position, motor], read)
    if position:
        wiring.add("position", position, opened, lambda v: int(100 - v if inverted else v))
    if "tilt" in features:
        device.left_out["tilt"] = "Nora does not tilt slats"


def _counts_down(device: Device, position: Feature) -> bool:
    """Whether 0 is open. Tuya's motors, which cannot be asked, call 0 closed either way."""
    asked_for = bool(device.options.get("invert_cover")) and not device.setup.covers_agree
    return asked_for and allows(position, GETTABLE)


def _motor(device: Device, state: Feature) -> Feature:
    """The value that tells which way it is moving, if that also tells when it has stopped."""
    for expose in device.exposes:
        named = expose.get("name") in ("motor_state", "moving")
        stops = {"stop", "stopped"} & set(map(plain, expose.get("values", [])))
        if named and stops and expose.get("endpoint") == state.get("endpoint"):
            return expose
    return {}


def lock(wiring: Wiring, features: Features) -> None:
    state, bolt = features["state"], features.get("lock_state", {})
    said = lookup({state["value_on"]: "locked", state["value_off"]: "unlocked"})
    felt = lookup({"locked": "locked", "unlocked": "unlocked", "not_fully_locked": "jammed"})

    def read(fields: Table) -> Any:
        word = said(value_of(state, fields))
        if (raw := value_of(bolt, fields)) is None:
            return word
        # "Locked" needs both: they come one after the other where each has its own topic.
        doubted = felt(raw) == "locked" and state["property"] in fields and word != "locked"
        return None if doubted else felt(raw)

    wiring.states(state, {"locked": state["value_on"], "unlocked": state["value_off"]})
    wiring.read("state", [state, bolt], read)
