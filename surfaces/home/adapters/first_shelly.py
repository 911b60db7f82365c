"""The first generation of Shelly devices, under `shellies/`."""

import json
import re
from collections.abc import Iterator

from nora.devices import Thing, Values
from nora.settings.home import checked_topic
from surfaces.home.adapters.shelly import mac_in, presence
from surfaces.home.entity import (
    Adapter,
    Entity,
    Link,
    Message,
    Publication,
    Reader,
    at,
    binary_states,
    figure,
    number,
    one_each,
)

_CHANNEL = re.compile(
    r"shellies/([^/]+)/(?:(relay|roller)/(\d)|(light|white|color)/(\d)/status|(relay/\d/power|sensor/\w+))"
)
# By the last level of a first-generation topic: the sort, and the unit or the payloads.
_FIRST_SENSORS: dict[str, tuple[str, str | tuple[str, str]]] = {
    "power": ("power", "W"),
    "temperature": ("temperature", "°C"),
    "humidity": ("humidity", "%"),
    "battery": ("battery", "%"),
    "lux": ("illuminance", "lx"),
    "state": ("opening", ("open", "close")),
    "flood": ("moisture", ("true", "false")),
}


class FirstShelly(Adapter):
    """These devices list no channels, so each is learnt from its first report."""

    source = "Shelly"

    def __init__(self, link: Link) -> None:
        super().__init__(link)
        link.subscribe(["shellies/#"])

    def hear(self, message: Message) -> None:
        topic = message.topic
        if not topic.startswith("shellies/"):
            return
        if topic.endswith("/online") and message.text == "true":
            with self.skipping(topic):
                self.link.publish(checked_topic(topic.removesuffix("online") + "command"), "update")
        if not (found := _CHANNEL.fullmatch(topic)):
            return
        if not message.payload:
            self.announce(topic, [])
        elif topic not in self.entities:
            with self.skipping(topic):
                self.announce(topic, self._learn(found, message))

    def _learn(self, found: re.Match[str], message: Message) -> Iterator[Entity]:
        device, kind, topic = found[1], found[2] or found[4], checked_topic(message.topic)
        channel = int(found[3] or found[5] or 0)
        name = f"{device} {channel + 1}" if channel else device
        entity = Entity(Thing(id=topic, name=name, kind="sensor", device=device))
        entity.identity = mac_in(device) | {topic}
        entity.refresh = [(f"shellies/{device}/command", "update")]
        if kind == "relay":
            entity.thing.kind, entity.thing.states = "switch", ["on", "off"]
            entity.readers = [
                Reader(
                    topic,
                    "state",
                    lambda m: {"on": "on", "off": "off", "overpower": "off"}.get(m.text),
                )
            ]
            entity.command = lambda change: [(f"{topic}/command", change["state"])]
        elif kind == "roller":
            _roller(entity, topic)
        elif kind:
            _dimmer(entity, topic, "gain" if message.json.get("mode") == "color" else "brightness")
        elif (reading := topic.rpartition("/")[2]) in _FIRST_SENSORS:
            _first_sensor(entity, topic, *_FIRST_SENSORS[reading])
        else:
            return
        entity.readers.append(presence(f"shellies/{device}"))
        yield entity


def _roller(entity: Entity, topic: str) -> None:
    verbs = {"open": "open", "closed": "close", "stopped": "stop"}
    entity.thing.kind, entity.thing.states, entity.thing.can = "cover", list(verbs), ["position"]

    def position(message: Message) -> float:
        if (share := number(message.text)) < 0:
            raise ValueError("it is not calibrated")
        return share

    entity.readers = [
        Reader(topic, "state", lambda m: {"open": "opening", "close": "closing"}.get(m.text)),
        Reader(f"{topic}/pos", "position", position),
        Reader(f"{topic}/pos", "state", lambda m: "open" if position(m) else "closed"),
    ]
    entity.command = one_each(
        {
            "state": lambda state: (f"{topic}/command", verbs[state]),
            "position": lambda share: (f"{topic}/command/pos", str(share)),
        }
    )


def _dimmer(entity: Entity, topic: str, level: str) -> None:
    entity.thing.kind = "light"
    entity.thing.states = ["on", "off"]
    entity.thing.can = ["brightness"]
    entity.readers = [
        Reader(topic, "state", at("ison", then=lambda on: "on" if on else "off")),
        Reader(topic, "brightness", at(level, then=number)),
    ]

    def command(change: Values) -> list[Publication]:
        fields = {"turn": change["state"]} | (
            {level: change["brightness"]} if "brightness" in change else {}
        )
        return [(topic.removesuffix("status") + "set", json.dumps(fields))]

    entity.command = command


def _first_sensor(entity: Entity, topic: str, sort: str, form: str | tuple[str, str]) -> None:
    thing = entity.thing
    thing.sort, thing.minor = sort, sort == "battery"
    if isinstance(form, str):
        thing.name, thing.unit = f"{thing.name} {sort}", form
        entity.readers = [Reader(topic, "value", lambda message: figure(message.text))]
    else:
        words = dict(zip(form, binary_states(sort), strict=True))
        entity.readers = [Reader(topic, "state", lambda message: words.get(message.text))]
