"""Changing things, and finding out from their own reports what came of it."""

from dataclasses import dataclass, field
from typing import Any, Literal

from nora.devices import Values
from surfaces.home import colour
from surfaces.home.broker import Broker
from surfaces.home.entity import MALFORMED, Entity
from surfaces.home.states import States

REFRESH_SECONDS = 0.8
MAX_REFRESHED = 100  # More questions at once would jam a Zigbee network.
LOCK_PATIENCE = 4
TOLERANCE = {"brightness": 2, "position": 3, "speed": 2, "kelvin": 150, "target": 0.26}
RANGES = {"brightness": (1, 100), "speed": (1, 100), "position": (0, 100), "kelvin": (1500, 9000)}
OPPOSITES = {"on": "off", "open": "closed", "locked": "unlocked"}
OPPOSITES |= {second: first for first, second in OPPOSITES.items()}

Verdict = Literal[
    "done",  # It reported what was asked.
    "moving",  # It reported that it is on its way.
    "sent",  # It has no way to report that.
    "silent",
    "differs",  # It reported something else.
    "offline",
    "unable",
    "unknown",  # A relative change, of something whose present value is not known.
    "range",
    "unsent",
]


@dataclass
class Outcome:
    id: str
    name: str
    verdict: Verdict = "silent"
    wanted: Values = field(default_factory=dict)
    before: Values = field(default_factory=dict)
    reported: Values = field(default_factory=dict)  # Since the command.
    limits: tuple[float, float] | None = None


class Refused(Exception):
    def __init__(self, verdict: Verdict) -> None:
        self.verdict = verdict


class Control:
    def __init__(self, broker: Broker, states: States, answer_seconds: float) -> None:
        self._broker, self._states, self._answer_seconds = broker, states, answer_seconds

    async def refresh(self, entities: list[Entity]) -> None:
        """Ask those that have not reported since the connection began, and can be asked."""
        states = self._states
        unheard = [e for e in entities if e.refresh and not states.reported_at(e.thing.id)]
        asked = [e for e in unheard if states.values(e.thing.id).get("online", True)][
            :MAX_REFRESHED
        ]
        for publication in dict.fromkeys(p for entity in asked for p in entity.refresh):
            self._broker.publish(*publication)
        # A retained value is an answer of sorts, so only those without one are worth a long wait.
        blank = any(not states.values(e.thing.id).keys() - {"online"} for e in asked)
        seconds = REFRESH_SECONDS if blank else REFRESH_SECONDS / 4
        await states.until([entity.thing.id for entity in asked], seconds, lambda *_: True)

    async def change(self, entities: list[Entity], change: Values, relative: bool) -> list[Outcome]:
        if relative or change.get("state") == "toggle":
            await self.refresh(entities)
        await self._broker.check()
        outcomes = {e.thing.id: self._send(e, change, relative) for e in entities}
        by_id = {entity.thing.id: entity for entity in entities}

        def settled(thing: str, reported: Values) -> bool:
            outcome = outcomes[thing]
            outcome.reported |= {k: v for k, v in reported.items() if not k.startswith("online")}
            outcome.verdict = _judge(by_id[thing], outcome)
            return outcome.verdict in ("done", "moving")

        awaited = [thing for thing, outcome in outcomes.items() if outcome.verdict == "silent"]
        slow = any(by_id[thing].thing.kind in ("lock", "alarm") for thing in awaited)
        seconds = self._answer_seconds * (LOCK_PATIENCE if slow else 1)
        await self._states.until(awaited, seconds, settled)
        return list(outcomes.values())

    def _send(self, entity: Entity, change: Values, relative: bool) -> Outcome:
        before = self._states.values(entity.thing.id)
        outcome = Outcome(entity.thing.id, entity.thing.full_name, before=before)
        try:
            if not before.pop("online", True):
                raise Refused("offline")
            outcome.wanted = _wanted(entity, change, relative, before)
            publications = entity.command(outcome.wanted)
            if not publications:
                raise Refused("unable")
        except Refused as refusal:
            outcome.verdict, outcome.limits = refusal.verdict, entity.limits.get("target")
        except MALFORMED:
            outcome.verdict = "unable"
        else:
            if not all(self._broker.publish(*publication) for publication in publications):
                outcome.verdict = "unsent"
            elif outcome.wanted.keys() - {reader.attribute for reader in entity.readers}:
                outcome.verdict = "sent"
        return outcome


def _wanted(entity: Entity, change: Values, relative: bool, before: Values) -> Values:
    thing, wanted = entity.thing, dict(change)
    if wanted.get("colour") == "white" and "kelvin" in thing.can:
        del wanted["colour"]
        wanted["kelvin"] = 4000
    if wanted.keys() - {"state", *thing.can}:
        raise Refused("unable")
    if not relative and 0 in (wanted.get("brightness"), wanted.get("speed")):
        wanted = {"state": "off"}
    for name in wanted.keys() & TOLERANCE.keys():
        if relative and before.get("state") == "off" and name in ("brightness", "speed"):
            if wanted[name] < 0:
                return {"state": "off"}  # Dimming must not light a dark room.
            before = before | {name: 0}
        wanted[name] = _level(entity, name, wanted[name], before if relative else None)
    if thing.kind in ("light", "fan"):
        wanted = {"state": "on"} | wanted
    if wanted.get("state") == "toggle":
        if before.get("state") not in OPPOSITES:
            raise Refused("unknown")
        wanted["state"] = OPPOSITES[before["state"]]
    if thing.kind == "thermostat" and wanted.get("state") == "on":
        modes = (before.get("state"), "heat", "auto", "heat_cool", "cool")
        wanted["state"] = next((m for m in modes if m != "off" and m in thing.states), "on")
    if "state" in wanted and wanted["state"] not in thing.states:
        raise Refused("unable")
    return wanted


def _level(entity: Entity, name: str, level: float, relative_to: Values | None) -> float:
    low, high = entity.limits.get(name) or RANGES.get(name, (-50, 120))
    step = entity.steps.get(name)
    if relative_to is not None:
        if name not in relative_to:
            raise Refused("unknown")
        least = max(abs(level), step or 0)
        level = relative_to[name] + (least if level > 0 else -least)
    elif name == "target" and not low <= level <= high:
        raise Refused("range")
    if step:
        level = max(round(level / step), name == "speed") * step
    level = round(min(high, max(low, level)), 1 if name == "target" else None)
    return int(level) if level == int(level) else level


def _agrees(name: str, wanted: Any, reported: Any) -> bool:
    if name == "colour":
        return colour.alike(wanted, reported)
    return bool(
        abs(wanted - reported) <= TOLERANCE[name] if name in TOLERANCE else wanted == reported
    )


def _judge(entity: Entity, outcome: Outcome) -> Verdict:
    wanted, reported = outcome.wanted, outcome.reported
    if entity.thing.kind == "cover" and (verdict := _judge_travel(outcome)):
        return verdict
    if all(n in reported and _agrees(n, value, reported[n]) for n, value in wanted.items()):
        return "done"
    if (wanted.get("state"), reported.get("state")) == ("armed", "arming"):
        return "moving"
    return "differs" if reported.keys() & wanted.keys() else "silent"


def _judge_travel(outcome: Outcome) -> Verdict | None:
    """A cover is "open" from its first inch, so its position is believed before its state."""
    wanted, reported = outcome.wanted, outcome.reported
    state, position = reported.get("state"), reported.get("position")
    if wanted.get("state") == "stopped":
        return "done" if reported and state not in ("opening", "closing") else "silent"
    goal = wanted.get("position", 100 if wanted.get("state") == "open" else 0)
    start = outcome.before.get("position", 0 if goal else 100)
    if state == ("opening" if goal > start else "closing"):
        return "moving"
    if position is None:
        return None
    if _agrees("position", goal, position):
        return "done"
    start = outcome.before.setdefault("position", position)
    return "moving" if abs(goal - position) < abs(goal - start) else "differs"
