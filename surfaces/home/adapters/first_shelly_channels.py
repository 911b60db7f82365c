"""The things that a first-generation Shelly's channels are."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from nora.devices import Thing, Values
from surfaces.home.adapters.shelly_devices import (
    ALARM_NAMES,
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
    binary_states,
    figure,
    number,
    one_each,
    one_of,
)

BROKEN = 999  # What a probe reads when it is unplugged.


class Sensor(NamedTuple):
    sort: str
    unit: str = ""
    on: tuple[str, ...] = ()
    off: tuple[str, ...] = ()
    sleeps: bool = False


# By the last word of a topic.
SENSORS = {
    "power": Sensor("power", "W"),
    "ext_temperature": Sensor("temperature", "°C"),  # Fahrenheit has a topic of its own.
    "adc": Sensor("voltage", "V"),
    "ext_humidity": Sensor("humidity", "%"),
    **dict.fromkeys(("input", "ext_switch"), Sensor("input", on=("1",), off=("0",))),
    "gas": Sensor("gas", on=("mild", "heavy"), off=("none", "test")),
    "concentration": Sensor("concentration", "ppm"),
    "temperature": Sensor("temperature", "°C", sleeps=True),
    "humidity": Sensor("humidity", "%", sleeps=True),
    "battery": Sensor("battery", "%", sleeps=True),
    "lux": Sensor("illuminance", "lx", sleeps=True),
    "state": Sensor("opening", on=("open",), off=("close",), sleeps=True),
    "flood": Sensor("moisture", on=("true",), off=("false",), sleeps=True),
    "smoke": Sensor("smoke", on=("true",), off=("false",), sleeps=True),
    "motion": Sensor("motion", on=("true",), off=("false",)),
}
_MINOR = ("battery", "input", "concentration", "voltage")


def last_word(subject: str) -> str:
    return [level for level in subject.split("/") if not level.isdigit()][-1]


def entities(prefix: str, stem: str, facts: dict[str, str]) -> Iterator[Entity]:
    device, unit = name_in(prefix), f"°{facts.get('unit', 'C')}"
    for subject, mode in facts.items():
        if subject in ("mac", "unit"):
            continue
        topic, word = f"{prefix}/{subject}", last_word(subject)
        channel = int(next((level for level in subject.split("/") if level.isdigit()), 0))
        name = f"{device} {channel + 1}" if channel else device
        made = [entity := Entity(Thing(id=f"{stem}/{subject}", name=name, kind="sensor"))]
        if subject == "status":
            made = list(_motion(entity.thing, topic, mode.split(), unit))
        elif word == "status":
            _dimmer(entity, topic, mode)
        elif word == "relay":
            _relay(entity, topic)
        elif word == "roller":
            _roller(entity, topic, calibrated=not mode)
        else:
            sensor = SENSORS[word]
            _sensor(entity, topic, sensor._replace(unit=unit) if word == "temperature" else sensor)
        for entity in made:
            entity.thing.device = device
            entity.identity = mac_in(prefix) | {topic, facts.get("mac", topic)}
            if word in SENSORS and SENSORS[word].sleeps:
                let_sleep(entity)
            else:
                entity.refresh = [(f"{prefix}/command", "update")]
                entity.readers.append(presence(prefix))
        yield from made


def _text(then: Callable[[str], Any]) -> Callable[[Message], Any]:
    return lambda message: then(message.text)


def _relay(entity: Entity, topic: str) -> None:
    entity.thing.kind, entity.thing.states = "switch", ["on", "off"]
    words = {"on": "on", "off": "off", "overpower": "off"}
    entity.readers = [Reader(topic, "state", _text(one_of(words)))]
    entity.command = lambda change: [(f"{topic}/command", change["state"])]


def _roller(entity: Entity, topic: str, calibrated: bool) -> None:
    verbs = {"open": "open", "closed": "close", "stopped": "stop"}
    entity.thing.kind, entity.thing.states = "cover", list(verbs)
    moving = False

    def travel(word: str) -> Any:
        """At rest it repeats `stop`, and only its position says more."""
        nonlocal moving
        was_moving, moving = moving, word != "stop"
        if word == "stop":
            return "stopped" if was_moving or not calibrated else None
        return {"open": "opening", "close": "closing"}.get(word, UNKNOWN)

    def position(text: str) -> Any:
        return UNKNOWN if number(text) < 0 else number(text)

    def at_rest(text: str) -> str | None:
        return None if moving or number(text) < 0 else "open" if number(text) else "closed"

    entity.readers = [Reader(topic, "state", _text(travel))]
    if calibrated:
        entity.thing.can = ["position"]
        entity.readers += [
            Reader(f"{topic}/pos", "position", _text(position)),
            Reader(f"{topic}/pos", "state", _text(at_rest)),
        ]
    entity.command = one_each(
        {
            "state": lambda state: (f"{topic}/command", verbs[state]),
            "position": lambda share: (f"{topic}/command/pos", str(share)),
        }
    )


def _dimmer(entity: Entity, topic: str, level: str) -> None:
    entity.thing.kind, entity.thing.states = "light", ["on", "off"]
    entity.thing.can = ["brightness"]

    def brightness(message: Message) -> float:
        return number(message.json["gain" if message.json.get("mode") == "color" else "brightness"])

    entity.readers = [
        Reader(topic, "state", at("ison", then=one_of({True: "on", False: "off"}))),
        Reader(topic, "brightness", brightness),
    ]

    def command(change: Values) -> list[Publication]:
        fields = {"turn": change["state"]} | (
            {level: change["brightness"]} if "brightness" in change else {}
        )
        return [(topic.removesuffix("status") + "set", json.dumps(fields))]

    entity.command = command


def _label(thing: Thing, sensor: Sensor) -> Thing:
    sort, said = sensor.sort, ALARM_NAMES.get(sensor.sort, sensor.sort)
    thing.sort, thing.unit, thing.minor = sort, sensor.unit, sort in _MINOR
    if sensor.unit or (sort != "opening" and said not in re.split(r"[\W_]", thing.name.lower())):
        thing.name = f"{thing.name} {said}"
    return thing


def _sensor(entity: Entity, topic: str, sensor: Sensor) -> None:
    _label(entity.thing, sensor)
    if not sensor.unit:
        on, off = binary_states(sensor.sort)
        words = dict.fromkeys(sensor.on, on) | dict.fromkeys(sensor.off, off)
        entity.readers = [Reader(topic, "state", _text(one_of(words)))]
        return
    probe = sensor.sort in ("temperature", "humidity")

    def value(text: str) -> Any:
        return UNKNOWN if probe and figure(text) == BROKEN else figure(text)

    entity.readers = [Reader(topic, "value", _text(value))]
    if probe and sensor.sleeps:
        error = topic.rpartition("/")[0] + "/error"
        entity.readers.append(Reader(error, "value", lambda m: None if m.text == "0" else UNKNOWN))
    if sensor.sort == "temperature" and sensor.sleeps:  # Or an old value would take a new unit.
        info = topic.removesuffix("sensor/temperature") + "info"
        entity.readers.append(Reader(info, "value", at("tmp", then=_valid)))


def _valid(reading: Values) -> Any:
    return UNKNOWN if reading.get("is_valid") is False else figure(reading["value"])


def _motion(whole: Thing, topic: str, fields: list[str], unit: str) -> Iterator[Entity]:
    """Shelly Motion puts all its readings in one message."""
    parts = {
        "motion": (SENSORS["motion"], at("motion", then=one_of({True: "on", False: "off"}))),
        "lux": (SENSORS["lux"], at("lux", then=figure)),
        "bat": (SENSORS["battery"], at("bat", then=figure)),
        "tmp": (Sensor("temperature", unit), at("tmp", "value", then=figure)),
    }
    for field in fields:
        sensor, read = parts[field]
        thing = _label(whole.model_copy(update={"id": f"{whole.id}/{sensor.sort}"}), sensor)
        yield Entity(thing, [Reader(topic, "value" if sensor.unit else "state", read)])
