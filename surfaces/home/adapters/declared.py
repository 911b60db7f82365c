"""Devices on plain topics, as the settings declare them."""

from typing import Any

from nora.devices import OPENINGS, SORT_OF_UNIT, Thing
from nora.settings.home import Declared
from surfaces.home.entity import Adapter, Entity, Link, Message, Reader, at, binary_states, figure

_STATES = {"cover": ("open", "closed"), "lock": ("locked", "unlocked")}
_TWO_STATE_SORTS = OPENINGS | {"motion", "occupancy", "moisture", "smoke", "running"}


class Declarations(Adapter):
    source = "the settings"

    def __init__(self, link: Link, devices: list[Declared]) -> None:
        super().__init__(link)
        self.announce("settings", map(_entity, devices))


def _entity(device: Declared) -> Entity:
    sort = device.sort or SORT_OF_UNIT.get(device.unit, "")
    command = device.command_topic
    report = device.state_topic
    fields = device.model_dump(include={"name", "kind", "room", "unit"})
    thing = Thing(id=f"settings/{device.room}/{device.name}", sort=sort, **fields)
    states = (
        binary_states(sort) if device.kind == "sensor" else _STATES.get(device.kind, ("on", "off"))
    )
    payloads = dict(zip(states, (device.on, device.off), strict=True))
    entity = Entity(thing)
    if command and device.kind != "sensor":
        thing.states = list(states[: 1 if device.kind == "scene" else 2])
        entity.command = lambda change: [(command, payloads[change["state"]])]
        entity.identity = {command}
    words = {s: s for s in states} | {payload.casefold(): s for s, payload in payloads.items()}
    two_state = (sort in _TWO_STATE_SORTS and not device.unit) or "on" in device.model_fields_set
    measures = device.kind == "sensor" and not two_state

    def meaning(value: Any) -> Any:
        return figure(value) if measures else words.get(str(value).casefold())

    def whole(message: Message) -> Any:
        return meaning(message.text)

    if report:
        read = at(*device.field.split("."), then=meaning) if device.field else whole
        entity.readers = [Reader(report, "value" if measures else "state", read)]
    return entity
