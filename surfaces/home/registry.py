"""Every adapter's entities as one home: each device once, named, placed and guarded."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Self

from rapidfuzz import fuzz

from nora.devices import Thing
from nora.errors import CallFailed
from nora.language.rooms import FLOOR
from nora.settings.home import HomeSettings
from surfaces.home.entity import Adapter, Entity
from surfaces.home.guards import CATEGORIES, Guard, Guards, declared_guard, guard_of
from surfaces.home.naming import hazard_in, name_key, room_in, spoken, tidied

MAX_THINGS = 10_000
MAX_INVENTORY_BYTES = 2_800_000  # With rooms and guards added, it must fit one key of the cell.
NEARLY = 80  # How alike a name must be for a misspelt guard to hold it all the same.


class Registry:
    def __init__(
        self,
        adapters: Sequence[Adapter],  # The most trusted first.
        settings: HomeSettings,
        aliases: Mapping[str, str],
        remembered: Guards | None = None,
    ) -> None:
        self.entities: dict[str, Entity] = {}
        self.things: dict[str, Thing] = {}
        self.skipped = {what: why for adapter in adapters for what, why in adapter.skipped.items()}
        self._settings = settings
        self.unmatched: list[tuple[str, str]] = []  # Settings' entries that name no device.
        self._guards: dict[str, str] = {}  # From another announcement, or another part of a device.
        self._merge(adapters)
        self._tell_apart()
        self._named = self._index()
        for name in settings.ignore:
            for thing in self._listed(name, "ignore"):
                self.skipped[thing.full_name] = "the settings ignore it"
                self.things.pop(thing.id, None)
                self.entities.pop(thing.id, None)
        self._place()
        self._guard(remembered or {})
        self.quiet = {t.id for name in settings.no_alerts for t in self._listed(name, "no_alerts")}
        for alias, thing_id in aliases.items():
            if owner := self.things.get(thing_id):
                owner.aliases = [*owner.aliases, alias]
        self._named = self._index()

    @classmethod
    def of(cls, things: Iterable[Thing]) -> Self:
        """Things that were placed and guarded before. They can be named, but not reached."""
        registry = cls([], HomeSettings(), {})
        registry.things = {thing.id: thing for thing in things}
        registry._named = registry._index()
        return registry

    def find(self, names: Iterable[str]) -> list[Thing]:
        """All that goes by any of these ids or whole names."""
        return self.members(thing for name in names for thing in self._known(name))

    def one(self, name: str) -> Thing:
        """The one thing to change that goes by an id or a whole name."""
        things = self._known(name)
        if len(things) > 1:
            things = [thing for thing in things if thing.kind != "sensor"] or things
            things = [t for t in things if name_key(t.name) == name_key(name)] or things
        if len(things) > 1:
            options = ", ".join(f"{thing.full_name} ({thing.id})" for thing in things[:6])
            raise CallFailed(f"{name} could be any of: {options}", "invalid")
        return things[0]

    def members(self, things: Iterable[Thing]) -> list[Thing]:
        """A group stands for its members."""
        ids = (key for t in things for key in (t.members if t.kind == "group" else [t.id]))
        return [self.things[key] for key in dict.fromkeys(ids) if key in self.things]

    def is_shared(self, thing: Thing) -> bool:
        """Whether its name alone does not say which it is."""
        same = self._named.get(name_key(thing.name), [])
        return sum(name_key(other.name) == name_key(thing.name) for other in same) > 1

    def _called(self, name: str) -> list[Thing]:
        return [self.things[name]] if name in self.things else self._named.get(name_key(name), [])

    def _known(self, name: str) -> list[Thing]:
        if not (things := self._called(name)):
            raise CallFailed(f"I don't know a device called {name[:80]}", "invalid")
        return things

    def _merge(self, adapters: Sequence[Adapter]) -> None:
        claimed: dict[str, list[Thing]] = {}
        size = 0
        for adapter in adapters:
            claims: dict[str, list[Thing]] = {}
            for entity in (entity for made in adapter.entities.values() for entity in made):
                thing = tidied(entity.thing)
                read = (reader.attribute for reader in entity.readers)
                thing.binary = thing.kind == "sensor" and "state" in read
                if thing.binary and not (thing.sort or thing.minor):
                    thing.sort = hazard_in(thing.name)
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

    def _tell_apart(self) -> None:
        """A serial number stays in a name if nothing else distinguishes it."""
        alike: dict[tuple[str, str], list[Thing]] = {}
        for thing in self.things.values():
            alike.setdefault((thing.room, name_key(thing.name)), []).append(thing)
        for things in (things for things in alike.values() if len(things) > 1):
            announced = [self.entities[thing.id].thing for thing in things]
            names = [spoken(each.name.rpartition("/")[2]) for each in announced]
            for thing, each, name in zip(things, announced, names, strict=True):
                if len(set(names)) > 1:
                    thing.name, thing.device = name, spoken(each.device.rpartition("/")[2])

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
        if not (things := self._called(name)):
            self.skipped[f"{name} (in home.{setting})"] = "no device has that name"
            self.unmatched.append((setting, name))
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

    def _guard(self, remembered: Guards) -> None:
        things, settings = self.things, self._settings
        for thing in self.members(t for name in settings.safe for t in self._listed(name, "safe")):
            thing.safe = True
        self.guards = {k: g for k, g in remembered.items() if g.entry in ("", *settings.guard)}
        for thing in things.values():
            if category := guard_of(thing) or self._guards.get(thing.id):
                self._hold(thing, category)
        held = self._entries() | self._heirs() | self.guards
        categories = {
            kind for kind in CATEGORIES for name in settings.allow if name_key(name) == kind
        }
        named = (name for name in settings.allow if name_key(name) not in CATEGORIES)
        allowed = {thing.id for name in named for thing in self._listed(name, "allow")}
        for thing in (things[key] for key in held if key in things):
            guard = held[thing.id]
            if not thing.safe or guard.entry or declared_guard(thing) or thing.id in self._guards:
                thing.guarded, thing.safe = True, False
                thing.allowed = thing.id in allowed or guard.category in categories
        for thing in (thing for thing in things.values() if thing.members):
            thing.members = [member for member in thing.members if member in things]
            parts = [thing, *(things[member] for member in thing.members)]
            if thing.kind == "scene" and (inside := [part for part in parts if part.guarded]):
                thing.guarded, thing.allowed = True, all(part.allowed for part in inside)

    def _hold(self, thing: Thing, category: str, entry: str = "") -> None:
        entry = entry or (self.guards[thing.id].entry if thing.id in self.guards else "")
        identity = sorted(self.entities[thing.id].identity)
        self.guards[thing.id] = Guard(
            category=category, entry=entry, kind=thing.kind, identity=identity
        )

    def _entries(self) -> Guards:
        """Hold what `home.guard` names. Returns what an entry that names nothing may have meant."""
        near: Guards = {}
        for entry in self._settings.guard:
            listed = self._listed(entry, "guard")
            for thing in (thing for thing in self.members(listed) if thing.states):
                self._hold(thing, guard_of(thing) or self._guards.get(thing.id, "other"), entry)
            if not listed:
                alike = (k for k in self._named if fuzz.ratio(k, name_key(entry)) >= NEARLY)
                meant = self.members(thing for key in alike for thing in self._named[key])
                near |= {t.id: Guard(category="other", entry=entry) for t in meant if t.states}
        return near

    def _heirs(self) -> Guards:
        """Guarded hardware that is now announced under another id."""
        lost = {
            (identity, guard.kind): guard
            for key, guard in self.guards.items()
            if key not in self.things
            for identity in guard.identity
        }
        return {
            key: lost[identity, entity.thing.kind]
            for key, entity in (self.entities.items() if lost else ())
            for identity in entity.identity
            if (identity, entity.thing.kind) in lost
        }
