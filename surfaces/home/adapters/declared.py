"""Devices on plain topics, as the settings declare them."""

from typing import Any

from nora.devices import OPENINGS, SORT_OF_UNIT, Thing
from nora.settings.home import Declared
from surfaces.home.adapters.announced import meaning
from surfaces.home.entity import (
    Adapter,
    Entity,
    Link,
    Message,
    Reader,
    at,
    binary_states,
    figure,
)

_STATES = {"cover": ("open", "closed"), "lock": ("locked", "unlocked")}
_ALARMS = {"smoke", "gas", "carbon_monoxide", "moisture"}
_TWO_STATE_SORTS = OPENINGS | _ALARMS | {"motion", "occupancy", "running"}
_SPELLINGS = dict.fromkeys(("leak", "water", "water_leak", "flood"), "moisture")
_SPELLINGS |= {"co": "carbon_monoxide", "fire": "smoke", "gas_leak": "gas", "garage_door": "garage"}
_OTHER_STATES = {"cover": "opening closing stopped", "lock": "jammed open locking unlocking"}
# An alarm must not go unheard because its payloads were left at their defaults.
_SENSED = dict.fromkeys(("true", "1", "yes", "alarm", "detected", "wet", "leak", "smoke"), "on")
_SENSED |= dict.fromkeys(("false", "0", "no", "clear", "dry", "ok", "normal"), "off")


class Declarations(Adapter):
    source = "the settings"

    def __init__(self, link: Link, devices: list[Declared]) -> None:
        super().__init__(link)
        self.announce("settings", map(_entity, devices))


def _entity(device: Declared) -> Entity:
    sort = "_".join(device.sort.lower().split()) or SORT_OF_UNIT.get(device.unit, "")
    if not device.unit:  # With one, "water" is a meter.
        sort = _SPELLINGS.get(sort, sort)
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
    words = {s: s for s in (*states, *_OTHER_STATES.get(device.kind, "").split())}
    if sort in _ALARMS and not {"on", "off"} & device.model_fields_set:
        words |= _SENSED
    words |= {payload.casefold(): state for state, payload in payloads.items()}
    otherwise = meaning(payloads, shared=device.kind not in _OTHER_STATES)
    two_state = (sort in _TWO_STATE_SORTS and not device.unit) or "on" in device.model_fields_set
    measures = device.kind == "sensor" and not two_state

    def understood(value: Any) -> Any:
        if measures:
            return figure(value, device.unit)
        return words.get(str(value).casefold()) or otherwise(str(value))

    def whole(message: Message) -> Any:
        return understood(message.text)

    if report:
        read = at(*device.field.split("."), then=understood) if device.field else whole
        entity.readers = [Reader(report, "value" if measures else "state", read)]
    return entity
