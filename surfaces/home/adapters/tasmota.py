"""Tasmota's own discovery: `tasmota/discovery/<MAC>/config` and `/sensors`."""

from collections.abc import Callable, Iterator
from typing import Any

from nora.devices import COLOURS, Thing
from nora.settings.home import checked_topic
from surfaces.home import colour
from surfaces.home.entity import (
    Adapter,
    Entity,
    Link,
    Message,
    Publication,
    Reader,
    at,
    figure,
    hardware,
    number,
    one_each,
)

PREFIX = "tasmota/discovery/"
RELAY, LIGHT, SHUTTER = 1, 2, 3
FAN_SPEEDS = 3
MAX_READINGS = 100
MEASURES = {
    "Temperature": ("temperature", "°C"),
    "Humidity": ("humidity", "%"),
    "Pressure": ("pressure", "hPa"),
    "Illuminance": ("illuminance", "lx"),
    "CarbonDioxide": ("carbon_dioxide", "ppm"),
    "Power": ("power", "W"),
    "Total": ("energy", "kWh"),
    "Voltage": ("voltage", "V"),
    "Current": ("current", "A"),
}


class Tasmota(Adapter):
    source = "Tasmota"

    def __init__(self, link: Link) -> None:
        super().__init__(link)
        self._announced: dict[str, dict[str, Any]] = {}
        link.subscribe([f"{PREFIX}+/config", f"{PREFIX}+/sensors"])

    def hear(self, message: Message) -> None:
        if not message.topic.startswith(PREFIX):
            return
        mac, _, subject = message.topic.removeprefix(PREFIX)[:80].partition("/")
        with self.skipping(message.topic):
            parts = self._announced.pop(mac, {})
            self.announce(mac, [])
            parts[subject] = message.announcement(16_000) if message.payload else None
            if any(parts.values()) and len(self._announced) < 5_000:
                self._announced[mac] = parts
            if config := parts.get("config"):
                self.announce(
                    mac, _Device(config).entities((parts.get("sensors") or {}).get("sn", {}))
                )


class _Device:
    def __init__(self, config: dict[str, Any]) -> None:
        self._config, self._mac = config, hardware(config["mac"])[:40]
        self._command, self._stat, self._tele = map(self._base, config["tp"])
        self._off, self._on = config["state"][:2]

    def entities(self, readings: dict[str, Any]) -> list[Entity]:
        config, made = self._config, []
        relays = list(config["rl"][:32])
        for place, kind in enumerate(relays):
            if kind == SHUTTER and (nth := relays[: place + 1].count(SHUTTER)) % 2:
                made.append(self._shutter(place, nth // 2 + 1))
            elif kind in (RELAY, LIGHT) and not (config.get("if") and place):
                made.append(self._relay(place, kind, several=sum(map(bool, relays)) > 1))
        made += [self._fan()] if config.get("if") else []
        made += list(self._sensors(readings))[:MAX_READINGS]
        signs = {config["onln"]: True, config["ofln"]: False}
        for entity in made:
            entity.thing.device = str(config["dn"])
            entity.identity = {self._mac, self._mac[-6:], f"{self._command}POWER"}
            entity.readers.append(Reader(f"{self._tele}LWT", "online", lambda m: signs.get(m.text)))
        return made

    def _base(self, prefix: str) -> str:
        config, topic = self._config, self._config["ft"][:200]
        fills = {
            "prefix": prefix,
            "topic": config["t"],
            "hostname": config["hn"],
            "id": config["mac"][-6:],
        }
        for name, value in fills.items():
            topic = topic.replace(f"%{name}%", value[:100])[:600]
        return checked_topic(topic.rstrip("/") + "/")

    def _entity(self, place: int, kind: Any, suffix: str = "") -> Entity:
        names = self._config["fn"]
        own = names[place] if place < len(names) else None
        name = own if own and not own.startswith("Tasmota") else f"{self._config['dn']} {suffix}"
        thing = Thing(id=f"{self._mac}/{kind}{place + 1}", name=name, kind=kind)
        return Entity(thing, refresh=[(f"{self._command}STATE", "")])

    def _read(self, entity: Entity, attribute: str, *path: str, then: Callable[[Any], Any]) -> None:
        # With SetOption4, a command is answered on a topic of its own name.
        answers = ("RESULT", "STATE", path[0].upper())
        topics = (f"{self._tele}STATE", *(self._stat + name for name in answers))
        entity.readers += [Reader(topic, attribute, at(*path, then=then)) for topic in topics]

    def _setter(
        self, command: str, write: Callable[[Any], Any] = str
    ) -> Callable[[Any], Publication]:
        return lambda value: (self._command + command, str(write(value)))

    def _relay(self, place: int, relay: int, several: bool) -> Entity:
        is_light = relay == LIGHT or self._config["so"].get("30") or self._config.get("if")
        entity = self._entity(place, "light" if is_light else "switch", str(place + 1) * several)
        words = {self._on: "on", self._off: "off"}
        for key in (f"POWER{place + 1}", *["POWER"] * (place == 0)):
            self._read(entity, "state", key, then=words.get)
            entity.readers.append(Reader(self._stat + key, "state", lambda m: words.get(m.text)))
        power = f"POWER{place + 1}" if several or place else "POWER"
        setters = {"state": self._setter(power, {"on": self._on, "off": self._off}.get)}
        channels = (
            self._config["lt_st"] if relay == LIGHT and self._config["rl"].count(LIGHT) == 1 else 0
        )
        if channels:
            setters["brightness"] = self._setter("Dimmer")
            self._read(entity, "brightness", "Dimmer", then=number)
        if channels in (2, 5):
            setters["kelvin"] = self._setter("CT", colour.reciprocal)
            entity.limits["kelvin"] = (2000, 6500)
            self._read(entity, "kelvin", "CT", then=colour.reciprocal)
        if channels >= 3:
            setters["colour"] = self._setter(
                "Color2", lambda name: bytes(COLOURS[name]).hex().upper()
            )
            self._read(entity, "colour", "Color", then=colour.from_text)
        entity.thing.states, entity.thing.can = ["on", "off"], list(setters)[1:]
        entity.command = one_each(setters)
        return entity

    def _shutter(self, place: int, nth: int) -> Entity:
        entity, key = self._entity(place, "cover", str(nth) * (nth > 1)), f"Shutter{nth}"
        options = self._config.get("sho") or []
        inverted = nth <= len(options) and options[nth - 1] & 1

        def position(value: Any) -> float:
            return 100 - number(value) if inverted else number(value)

        def state(report: Any) -> str:
            at_rest = "open" if position(report["Position"]) else "closed"
            return {1: "opening", -1: "closing"}.get(report["Direction"], at_rest)

        for topic, path in (
            (f"{self._stat}RESULT", ()),
            (f"{self._tele}SENSOR", ()),
            (f"{self._stat}STATUS10", ("StatusSNS",)),
        ):
            entity.readers.append(
                Reader(topic, "position", at(*path, key, "Position", then=position))
            )
            entity.readers.append(Reader(topic, "state", at(*path, key, then=state)))
        verbs = {"open": "Open", "closed": "Close", "stopped": "Stop"}
        setters = {
            "state": lambda state: (f"{self._command}Shutter{verbs[state]}{nth}", ""),
            "position": self._setter(f"ShutterPosition{nth}", lambda share: round(position(share))),
        }
        entity.thing.states, entity.thing.can = list(verbs), ["position"]
        entity.command, entity.refresh = one_each(setters), [(f"{self._command}STATUS", "10")]
        return entity

    def _fan(self) -> Entity:
        entity = self._entity(8, "fan", "fan")
        self._read(entity, "state", "FanSpeed", then=lambda speed: "on" if speed else "off")
        self._read(entity, "speed", "FanSpeed", then=lambda speed: round(speed * 100 / FAN_SPEEDS))
        entity.thing.states, entity.thing.can = ["on", "off"], ["speed"]
        entity.steps["speed"] = 100 / FAN_SPEEDS
        send = self._setter("FanSpeed", lambda share: round(share * FAN_SPEEDS / 100))
        entity.command = lambda change: [send(change.get("speed", 33 * (change["state"] == "on")))]
        return entity

    def _sensors(self, readings: dict[str, Any]) -> Iterator[Entity]:
        groups = {group: values for group, values in readings.items() if isinstance(values, dict)}
        for group, key in ((g, k) for g, values in groups.items() for k in values if k in MEASURES):
            sort, unit = MEASURES[key]
            unit = f"°{readings.get('TempUnit', 'C')}" if sort == "temperature" else unit
            shared = sum(key in values for values in groups.values()) > 1
            name = f"{self._config['dn']} {group * shared} {sort.replace('_', ' ')}"
            thing = Thing(
                id=f"{self._mac}/{group[:40]}.{key}", name=name, kind="sensor", sort=sort, unit=unit
            )
            thing.minor = sort in ("voltage", "current") or group == "ESP32"
            readers = [
                Reader(f"{self._tele}SENSOR", "value", at(group, key, then=figure)),
                Reader(f"{self._stat}STATUS10", "value", at("StatusSNS", group, key, then=figure)),
            ]
            yield Entity(thing, readers, refresh=[(f"{self._command}STATUS", "10")])
