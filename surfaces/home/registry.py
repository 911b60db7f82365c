"""Every adapter's entities as one home: each device once, named, placed and guarded."""

import re
from collections.abc import Iterable, Mapping, Sequence

from nora.devices import Thing
from nora.errors import CallFailed
from nora.language.rooms import FLOOR
from nora.settings.home import HomeSettings
from surfaces.home.entity import Adapter, Entity
from surfaces.home.naming import name_key, room_in, spoken, tidied

MAX_THINGS = 10_000
MAX_INVENTORY_BYTES = 2_800_000  # With rooms and guards added, it must fit one key of the cell.
_HARMLESS = re.compile(
    r"\b(lights?|lamps?|lighting|fan|heater|bell|chime|camera|leds?|blinds?|curtains?|shades?|child)\b"
)
_GUARDS = {
    "garage doors": r"garage ?(door|opener|motor)|\bgarage( relay| switch| \d)?$",
    "gates": r"\bgates?\b|\bbarrier\b",
    "locks": r"\b(un|door|dead)?(lock|bolt|latch)s?\b|\bstrike\b",
    "alarms": r"\balarm\b|\bsiren\b|\b(dis)?arm\b",
}


def guard_of(thing: Thing) -> str:
    """Which guarded category a thing is in, if any. A plain relay is known only by its name."""
    declared = {"lock": "locks", "alarm": "alarms", "garage": "garage doors", "gate": "gates"}
    if thing.kind in ("sensor", "person", "group", "thermostat"):
        return ""
    if category := declared.get(thing.kind) or declared.get(thing.sort):
        return category
    name = re.sub(r"(?<=[a-z])(?=[A-Z0-9])", " ", thing.full_name).casefold()
    if _HARMLESS.search(name) or (thing.kind == "light" and not re.search("door|gate", name)):
        return ""
    if thing.kind == "cover" and "garage" in name and thing.sort in ("", "door", "shutter"):
        return "garage doors"
    found = next((kind for kind, words in _GUARDS.items() if re.search(words, name)), "")
    return found or ("locks" if thing.kind == "switch" and re.search(r"\bdoor\b", name) else "")


class Registry:
    def __init__(
        self,
        adapters: Sequence[Adapter],  # The most trusted first.
        settings: HomeSettings,
        aliases: Mapping[str, str],
    ) -> None:
        self.entities: dict[str, Entity] = {}
        self.things: dict[str, Thing] = {}
        self.skipped = {what: why for adapter in adapters for what, why in adapter.skipped.items()}
        self._settings = settings
        self._guards: dict[str, str] = {}
        self._merge(adapters)
        self._named = self._index()
        for name in settings.ignore:
            for thing in self._listed(name, "ignore"):
                self.skipped[thing.full_name] = "the settings ignore it"
                self.things.pop(thing.id, None)
                self.entities.pop(thing.id, None)
        self._place()
        self._guard()
        for alias, thing_id in aliases.items():
            if owner := self.things.get(thing_id):
                owner.aliases = [*owner.aliases, alias]
        self._named = self._index()

    def find(self, names: Iterable[str], to_change: bool = False) -> list[Thing]:
        """Things by id or by whole name. A group stands for its members."""
        found: dict[str, Thing] = {}
        for name in names:
            things = (
                [self.things[name]] if name in self.things else self._named.get(name_key(name), [])
            )
            if to_change and len(things) > 1:
                things = [thing for thing in things if thing.kind != "sensor"]
                things = [t for t in things if name_key(t.name) == name_key(name)] or things
            if not things:
                raise CallFailed(f"I don't know a device called {name[:80]}", "invalid")
            if to_change and len(things) > 1:
                options = ", ".join(f"{thing.full_name} ({thing.id})" for thing in things[:6])
                raise CallFailed(f"{name} could be any of: {options}", "invalid")
            for thing in things:
                ids = thing.members if thing.kind == "group" else [thing.id]
                found |= {member: self.things[member] for member in ids}
        return list(found.values())

    def _merge(self, adapters: Sequence[Adapter]) -> None:
        claimed: dict[str, list[Thing]] = {}
        size = 0
        for adapter in adapters:
            claims: dict[str, list[Thing]] = {}
            for entity in (entity for made in adapter.entities.values() for entity in made):
                thing = tidied(entity.thing)
                read = (reader.attribute for reader in entity.readers)
                thing.binary = thing.kind == "sensor" and "state" in read
                if twins := [twin for key in entity.identity for twin in claimed.get(key, ())]:
                    self._absorb(thing, twins)
                elif not thing.name:
                    self.skipped[thing.id] = "it has no name that can be said"
                elif len(self.things) >= MAX_THINGS or size > MAX_INVENTORY_BYTES:
                    self.skipped["further devices"] = "the home is larger than Nora's limits"
                else:
                    size += len(thing.model_dump_json(exclude_defaults=True).encode())
                    self.things[thing.id], self.entities[thing.id] = thing, entity
                    for key in entity.identity:
                        claims.setdefault(key, []).append(thing)
            claimed |= claims
            # The relay behind a garage door is often announced beside it.
            for parts in claims.values():
                for part in (p for p in parts if p.kind in ("cover", "lock") and guard_of(p)):
                    relays = (p.id for p in parts if p.kind in ("switch", "scene"))
                    self._guards |= dict.fromkeys(relays, guard_of(part))

    def _absorb(self, double: Thing, twins: list[Thing]) -> None:
        """The second announcement may know the room, or that a relay opens a gate."""
        what = f"{double.device or double.name} ({double.source})"
        self.skipped[what] = f"it is also announced by {twins[0].source}"
        guard = "" if double.minor else guard_of(double)
        for twin in twins:
            twin.room = twin.room or double.room
            if guard and twin.kind in ("switch", "cover", double.kind):
                self._guards[twin.id] = guard

    def _index(self) -> dict[str, list[Thing]]:
        named: dict[str, list[Thing]] = {}
        for thing in self.things.values():
            names = (thing.name, thing.full_name, thing.device, f"{thing.room} {thing.device}")
            for key in {
                name_key(name) for name in (*names[: 4 if thing.device else 2], *thing.aliases)
            }:
                named.setdefault(key, []).append(thing)
        return named

    def _listed(self, name: str, setting: str) -> list[Thing]:
        things = [self.things[name]] if name in self.things else self._named.get(name_key(name), [])
        if not things:
            self.skipped[f"{name} (in home.{setting})"] = "no device has that name"
        return things

    def _place(self) -> None:
        settings = self._settings
        for room, names in settings.rooms.items():
            for thing in (thing for name in names for thing in self._listed(name, "rooms")):
                thing.room = spoken(room)
        spellings = {name_key(t.room): t.room for t in self.things.values() if t.room}
        spellings |= {name_key(room): spoken(room) for room in settings.rooms}
        floors = {
            name_key(room): floor for floor, rooms in settings.floors.items() for room in rooms
        }
        spellings = {room: room for room in floors} | spellings
        for thing in self.things.values():
            room = thing.room or room_in(thing.name, spellings) or room_in(thing.device, spellings)
            thing.room = spellings.setdefault(name_key(room), room)
            named = FLOOR.match(thing.full_name)
            thing.floor = floors.get(name_key(room), thing.floor or (named[0] if named else ""))

    def _guard(self) -> None:
        things, guards = self.things, self._guards
        guards |= {t.id: guard for t in things.values() if (guard := guard_of(t))}
        for name in self._settings.guard:
            for thing in self._listed(name, "guard"):
                ids = thing.members if thing.kind == "group" else [thing.id]
                guards |= {
                    i: guards.get(i, "other") for i in ids if i in things and things[i].states
                }
        allow = self._settings.allow
        categories = {kind for kind in _GUARDS for name in allow if name_key(name) == kind}
        named = (name for name in allow if name_key(name) not in _GUARDS)
        allowed = {thing.id for name in named for thing in self._listed(name, "allow")}
        for thing in (things[i] for i in guards if i in things):
            thing.guarded = True
            thing.allowed = thing.id in allowed or guards[thing.id] in categories
        for thing in (thing for thing in things.values() if thing.members):
            thing.members = [member for member in thing.members if member in things]
            parts = [thing, *(things[member] for member in thing.members)]
            if thing.kind == "scene" and (held := [part for part in parts if part.guarded]):
                thing.guarded, thing.allowed = True, all(part.allowed for part in held)
