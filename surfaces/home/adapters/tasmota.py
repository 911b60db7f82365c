"""Tasmota's own discovery: `tasmota/discovery/<MAC>/config` and `/sensors`."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

from nora.devices import COLOURS, Thing
from nora.settings.home import checked_topic
from surfaces.home import colour
from surfaces.home.adapters.tasmota_sensors import Sensors
from surfaces.home.entity import (
    Adapter,
    Entity,
    Link,
    Message,
    Publication,
    Reader,
    at,
    hardware,
    number,
    one_each,
    one_of,
)

PREFIX = "tasmota/discovery/"
MAX_DEVICES, MAX_KEPT = 5_000, 50
RELAY, LIGHT, SHUTTER = 1, 2, 3
COLD_WARM, RGB, RGBW, RGB_COLD_WARM = 2, 3, 4, 5
INVERTED, LOCKED = 1, 2  # Bits of a shutter's options.
ALL_LIGHTS, SEPARATE_CHANNELS, NARROW_WHITES = "30", "68", "82"  # SetOptions.
FAN_SPEEDS = 3
# With SetOption4 a command is answered under its own name, less any index but POWER's.
_LIGHT_ANSWERS = ("DIMMER", "CHANNEL", "COLOR", "HSBCOLOR", "CT", "WHITE")
_UNANNOUNCED = "it is online but sends no Tasmota discovery, which SetOption19 0 turns on"
_SHARED = (
    "another Tasmota has its Topic, and would take its orders. Change one, or clear the retained"
    " announcement of one that has gone"
)

Setters = dict[str, Callable[[Any], Publication]]


class Tasmota(Adapter):
    source = "Tasmota"

    def __init__(self, link: Link) -> None:
        super().__init__(link)
        self._announced: dict[str, dict[str, Any]] = {}
        self._wills: set[str] = set()
        self._topics: dict[str, str] = {}  # By MAC, where it takes commands.
        self._listeners: dict[str, set[str]] = defaultdict(set)  # The other way round.
        # Under SetOption104 nothing is retained, and a device announces itself only as it starts.
        self._kept: dict[str, str] = link.recall("tasmota") or {}
        link.subscribe([f"{PREFIX}+/config", f"{PREFIX}+/sensors", "tele/+/LWT"])
        for topic, text in self._kept.items():
            self._take(Message(topic, text.encode()))

    def hear(self, message: Message) -> None:
        topic = message.topic
        if topic.startswith(PREFIX):
            self._keep(message, self._take(message) and not message.retained)
        elif topic.startswith("tele/") and topic.endswith("/LWT") and topic not in self._wills:
            with self.skipping(topic):
                if message.text == "Online":
                    raise ValueError(_UNANNOUNCED)

    def _keep(self, message: Message, wanted: bool) -> None:
        kept = {topic: text for topic, text in self._kept.items() if topic != message.topic}
        if wanted and len(kept) < 2 * MAX_KEPT:
            kept[message.topic] = message.text
            self.link.subscribe([message.topic])  # If the broker has kept it, it now says so.
        if kept != self._kept:
            self._kept = kept
            self.link.keep("tasmota", kept)

    def _take(self, message: Message) -> bool:
        """Whether it was a sound announcement."""
        mac, _, subject = message.topic.removeprefix(PREFIX)[:80].partition("/")
        with self.skipping(message.topic):
            checked_topic(message.topic)
            parts = self._announced.pop(mac, {})
            self.announce(mac, [])
            self.skipped.pop(PREFIX + mac, None)
            former = self._listeners[self._topics.pop(mac, "")]
            former.discard(mac)
            self._show_all(former)
            parts[subject] = message.announcement(16_000) if message.payload else None
            if any(parts.values()) and len(self._announced) < MAX_DEVICES:
                self._announced[mac] = parts
            if subject == "sensors" and f"{PREFIX}{mac}/config" in self.skipped:
                return False  # That fault is listed once.
            if config := parts.get("config"):
                device = _Device(config)
                self._wills.add(device.will)
                self.skipped.pop(device.will, None)
                self._show(mac, device, parts)
                self._topics[mac] = device.command
                sharing = self._listeners[device.command]
                sharing.add(mac)
                if len(sharing) > 1:
                    self._show_all(sharing)
            return bool(message.payload)
        return False

    def _show(self, mac: str, device: "_Device", parts: dict[str, Any]) -> None:
        self.announce(mac, device.entities((parts.get("sensors") or {}).get("sn", {})))
        self.skipped.pop(PREFIX + mac, None)
        if device.left_out:
            self.skip(PREFIX + mac, f"{parts['config']['dn']}: {'; '.join(device.left_out)}")

    def _show_all(self, macs: set[str]) -> None:
        """These share a topic. Under one name, they are taken for a device and its replacement."""
        devices = {mac: self._announced[mac] for mac in macs if mac in self._announced}
        names = {str((each["config"]["dn"], each["config"]["fn"])) for each in devices.values()}
        for mac, parts in devices.items():
            if len(names) == 1:
                self._show(mac, _Device(parts["config"]), parts)
            else:
                self.announce(mac, [])
                self.skip(PREFIX + mac, f"{str(parts['config']['dn'])[:40]}: {_SHARED}")


class _Device:
    def __init__(self, config: dict[str, Any]) -> None:
        self._config, self._mac = config, hardware(config["mac"])[:40]
        command, stat, tele = config["tp"]
        full_topic = config["ft"][:200]
        self._stat, self._tele = self._base(full_topic, stat), self._base(full_topic, tele)
        # The firmware gives commands a prefix even where FullTopic has none.
        self.command = self._base(
            full_topic + "/%prefix%" * ("%prefix%" not in full_topic), command
        )
        self._off, self._on = config["state"][:2]
        if self._on.upper() in (self._off.upper(), "OFF") or self._off.upper() == "ON":
            raise ValueError("its StateText makes on and off alike, or swaps them")
        self._power = one_of({self._on: "on", self._off: "off"})
        self._relays = list(config["rl"][:32])
        self.will = f"{self._tele}LWT"
        self.left_out: list[str] = []

    def entities(self, readings: dict[str, Any]) -> list[Entity]:
        config, relays, made = self._config, self._relays, []
        for place, kind in enumerate(relays):
            if kind == SHUTTER and (nth := relays[: place + 1].count(SHUTTER)) % 2:
                made.append(self._shutter(place, nth // 2 + 1))
            elif kind in (RELAY, LIGHT) and not (config.get("if") and place):
                made.append(self._relay(place))
        outputs = [entity.thing.name for entity in made]
        made += [self._fan()] if config.get("if") else []
        sensors = Sensors(self._mac, config, self._stat, self._tele, readings)
        sensed = sensors.entities(outputs, self._power)
        self.left_out += sensors.left_out
        if not made and not sensed:
            self.left_out.append("it has no relay, light, shutter or reading that Nora handles")
        signs = {config["onln"]: True, config["ofln"]: False}
        presence = Reader(self.will, "online", lambda message: signs.get(message.text))
        # In deep sleep it says that it is offline. Its readings hold, but it takes no command.
        for entity in made if config.get("dslp") else made + sensed:
            entity.readers.append(presence)
        for entity in () if config.get("dslp") else sensed:
            entity.refresh = [(f"{self.command}STATUS", "10")]
        for entity in made + sensed:
            entity.thing.device = str(config["dn"])
            entity.identity = {self._mac, self._mac[-6:], f"{self.command}POWER"}
        return made + sensed

    def _base(self, topic: str, prefix: str) -> str:
        config = self._config
        fills = {"prefix": prefix, "topic": config["t"], "hostname": config["hn"]}
        for name, value in (fills | {"id": config["mac"]}).items():
            topic = topic.replace(f"%{name}%", value[:100])[:600]
        return checked_topic(topic.replace("#", "").replace("//", "/").removesuffix("/") + "/")

    def _entity(self, place: int, kind: Any, suffix: str = "") -> Entity:
        names = self._config["fn"]
        own = names[place] if place < len(names) else None
        name = own if own and not own.startswith("Tasmota") else f"{self._config['dn']} {suffix}"
        thing = Thing(id=f"{self._mac}/{kind}{place + 1}", name=name.strip(), kind=kind)
        return Entity(thing, refresh=[(f"{self.command}STATE", "")])

    def _read(self, entity: Entity, attribute: str, key: str, then: Callable[[Any], Any]) -> None:
        answers = ["RESULT", "STATE", key.upper(), *_LIGHT_ANSWERS * (entity.thing.kind == "light")]
        topics = dict.fromkeys([f"{self._tele}STATE", *(self._stat + name for name in answers)])
        entity.readers += [Reader(topic, attribute, at(key, then=then)) for topic in topics]

    def _setter(
        self, command: str, write: Callable[[Any], Any] = str
    ) -> Callable[[Any], Publication]:
        return lambda value: (self.command + command, str(write(value)))

    def _relay(self, place: int) -> Entity:
        config, dimmable = self._config, self._relays[place] == LIGHT
        several = sum(map(bool, self._relays)) > 1
        is_light = dimmable or config["so"].get(ALL_LIGHTS) or config.get("if")
        entity = self._entity(place, "light" if is_light else "switch", str(place + 1) * several)
        words = {self._on: "on", self._off: "off"}
        for key in (f"POWER{place + 1}", *["POWER"] * (place == 0)):
            self._read(entity, "state", key, self._power)
            if self._stat != self.command:  # Or a bare word there may be anyone's command.
                entity.readers.append(
                    Reader(self._stat + key, "state", lambda m: words.get(m.text))
                )
        power = f"POWER{place + 1}" if several or place else "POWER"
        setters = {"state": self._setter(power, {"on": self._on, "off": self._off}.get)}
        if dimmable and config["lt_st"]:
            setters |= self._levels(entity, place)
        entity.thing.states, entity.thing.can = ["on", "off"], list(setters)[1:]
        entity.command = one_each(setters)
        return entity

    def _levels(self, entity: Entity, place: int) -> Setters:
        config, options = self._config, self._config["so"]
        channels, dimmer, rest = config["lt_st"], "Dimmer", ""
        if options.get(SEPARATE_CHANNELS):
            channels, dimmer = 1, f"Channel{place + 1}"
        elif channels >= RGBW and self._relays.count(LIGHT) == 2:  # Split, by SetOption37.
            if place == self._relays.index(LIGHT):
                channels, dimmer, rest = RGB, "Dimmer1", "="  # That leaves the whites as they are.
            else:
                channels, dimmer = channels - RGB, "Dimmer2"
        # A Tuya dimmer fades by itself, and Dimmer3 does not fade.
        command = "Dimmer3" if config.get("ty") and dimmer == "Dimmer" else dimmer
        setters = {"brightness": self._setter(command)}
        self._read(entity, "brightness", dimmer, number)
        if channels in (COLD_WARM, RGB_COLD_WARM):
            setters["kelvin"] = self._setter("CT", colour.reciprocal)
            entity.limits["kelvin"] = (2632, 5000) if options.get(NARROW_WHITES) else (2000, 6500)
            self._read(entity, "kelvin", "CT", colour.reciprocal)
        if channels >= RGB:
            setters["colour"] = self._setter(
                "Color2", lambda name: bytes(COLOURS[name]).hex().upper() + rest
            )
            self._read(entity, "colour", "Color", colour.from_text)
        return setters

    def _shutter(self, place: int, nth: int) -> Entity:
        entity, key = self._entity(place, "cover", str(nth) * (nth > 1)), f"Shutter{nth}"
        listed = self._config.get("sho") or []
        options = listed[nth - 1] if nth <= len(listed) else 0

        def position(value: Any) -> float:
            return 100 - number(value) if options & INVERTED else number(value)

        def state(report: Any) -> str:
            here = position(report["Position"])
            if not number(report["Direction"]):
                return "open" if here else "closed"
            # The firmware inverts Position and Target, but not Direction.
            ahead = position(report.get("Target", report["Position"])) - here
            return "opening" if (ahead or report["Direction"]) > 0 else "closing"

        for topic, path in (
            (f"{self._stat}RESULT", ()),
            (f"{self._stat}SHUTTER", ()),
            (f"{self._tele}SENSOR", ()),
            (f"{self._stat}STATUS10", ("StatusSNS",)),
        ):
            entity.readers += [
                Reader(topic, "position", at(*path, key, "Position", then=position)),
                Reader(topic, "state", at(*path, key, then=state)),
            ]
        verbs = {"open": "Open", "closed": "Close", "stopped": "Stop"}
        setters = {
            "state": lambda state: (f"{self.command}Shutter{verbs[state]}{nth}", ""),
            "position": self._setter(f"ShutterPosition{nth}", lambda share: round(position(share))),
        }
        entity.thing.states, entity.thing.can = list(verbs), ["position"]
        entity.refresh = [(f"{self.command}STATUS", "10")]
        if options & LOCKED:
            self.left_out.append(f"ShutterLock{nth} keeps its shutter from moving")
        else:
            entity.command = one_each(setters)
        return entity

    def _fan(self) -> Entity:
        entity = self._entity(8, "fan", "fan")
        self._read(entity, "state", "FanSpeed", lambda speed: "on" if speed else "off")
        self._read(entity, "speed", "FanSpeed", lambda speed: round(speed * 100 / FAN_SPEEDS))
        entity.thing.states, entity.thing.can = ["on", "off"], ["speed"]
        entity.steps["speed"] = 100 / FAN_SPEEDS
        send = self._setter("FanSpeed", lambda share: round(share * FAN_SPEEDS / 100))
        entity.command = lambda change: [send(change.get("speed", 33 * (change["state"] == "on")))]
        return entity
