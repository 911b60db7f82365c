"""Changing things, and finding out from their own reports what came of it."""

import asyncio
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any, Literal

from nora.devices import Thing, Values
from nora.settings.home import HomeSettings
from nora.switching import OPPOSITES, ending
from surfaces.home import colour
from surfaces.home.broker import Broker
from surfaces.home.entity import MALFORMED, Entity, Publication
from surfaces.home.states import States

REFRESH_SECONDS = 0.8
MAX_REFRESHED = 100  # More questions at once would jam a Zigbee network.
LOCK_PATIENCE = 4
MOTOR_SECONDS = 1
TOLERANCE = {"brightness": 2, "position": 3, "speed": 2, "kelvin": 150, "target": 0.26}
RANGES = {"brightness": (1, 100), "speed": (1, 100), "position": (0, 100), "kelvin": (1500, 9000)}

Verdict = Literal[
    "done",  # It reported what was asked.
    "moving",  # It reported that it is on its way.
    "started",  # A motor that may say nothing until it is there. A failure is told later.
    "promised",
    "left",  # It was not named, and nobody said yes.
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
    owed: Values = field(default_factory=dict)  # What will end it, if it is for a while.


class Refused(Exception):
    def __init__(self, verdict: Verdict) -> None:
        self.verdict = verdict


class Control:
    def __init__(
        self,
        broker: Broker,
        states: States,
        options: HomeSettings,
        on_stall: Callable[[Outcome], None],
    ) -> None:
        self._broker, self._states, self._options, self._on_stall = (
            broker,
            states,
            options,
            on_stall,
        )
        self._travels: dict[str, asyncio.Task[None]] = {}
        self._modes: dict[str, str] = {}  # What each thermostat was last seen doing.
        self.asked: set[str] = set()  # How they were, before a change, on this connection.

    async def refresh(self, entities: list[Entity], seconds: float = REFRESH_SECONDS) -> None:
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
        ids = [entity.thing.id for entity in asked]
        await states.until(ids, seconds if blank else seconds / 4, lambda _, told: bool(told))

    async def change(
        self,
        entities: list[Entity],
        change: Values,
        relative: bool,
        owe: Callable[[list[Outcome]], None] | None = None,
    ) -> list[Outcome]:
        """With `owe` it is for a while, and that is called before anything is sent."""
        by_id = {entity.thing.id: entity for entity in entities}
        await self._broker.check()
        if relative or owe or change.get("state") == "toggle":
            await self.refresh(entities)
        else:  # So that it can be undone. One that does not answer is not waited for again.
            blank = [e for k, e in by_id.items() if k not in self.asked and not self._is_known(k)]
            self.asked.update(by_id)
            await self.refresh(blank, REFRESH_SECONDS / 2)
        plans = {k: self._plan(e, change, relative, bool(owe)) for k, e in by_id.items()}
        outcomes = {key: outcome for key, (outcome, _) in plans.items()}
        if owe:
            owe([outcome for outcome, publications in plans.values() if publications])
        for key, (outcome, publications) in plans.items():
            if publications:
                self._send(by_id[key], outcome, publications)

        def settled(thing: str, reported: Values) -> bool:
            return _take(by_id[thing], outcomes[thing], reported) in ("done", "moving")

        awaited = [thing for thing, outcome in outcomes.items() if outcome.verdict == "silent"]
        seconds = max(
            (self._patience(by_id[thing], outcomes[thing]) for thing in awaited), default=0
        )
        await self._states.until(awaited, seconds, settled)
        for thing in awaited:
            if _travels(by_id[thing], outcome := outcomes[thing]) and outcome.verdict != "done":
                outcome.verdict = "moving" if outcome.verdict == "moving" else "started"
                following = self._follow(by_id[thing], deepcopy(outcome))
                self._travels[thing] = asyncio.create_task(following)
        return list(outcomes.values())

    def _is_known(self, thing: str) -> bool:
        return bool(self._states.values(thing).keys() - {"online"})

    def _patience(self, entity: Entity, outcome: Outcome) -> float:
        seconds = self._options.answer_seconds
        if entity.thing.kind in ("lock", "alarm"):
            return seconds * LOCK_PATIENCE
        return min(seconds, MOTOR_SECONDS) if _travels(entity, outcome) else seconds

    def _plan(
        self, entity: Entity, change: Values, relative: bool, for_a_while: bool
    ) -> tuple[Outcome, list[Publication]]:
        before = self._states.values(entity.thing.id)
        outcome = Outcome(entity.thing.id, entity.thing.full_name, before=before)
        try:
            if not before.pop("online", True):
                raise Refused("offline")
            if entity.thing.kind == "thermostat":
                change = self._with_mode(entity.thing, change, before.get("state", "off"))
            outcome.wanted = _wanted(entity, change, relative, before)
            if not (publications := entity.command(outcome.wanted)):
                raise Refused("unable")
            outcome.owed = ending(outcome.wanted, before) if for_a_while else {}
            if for_a_while and not outcome.owed:
                raise Refused("unknown")
            if "state" in outcome.owed and outcome.owed["state"] not in entity.thing.states:
                outcome.owed = {}
                raise Refused("unable")
            return outcome, publications
        except Refused as refusal:
            outcome.verdict, outcome.limits = refusal.verdict, entity.limits.get("target")
        except MALFORMED:
            outcome.verdict = "unable"
        return outcome, []

    def _with_mode(self, thing: Thing, change: Values, mode: str) -> Values:
        """ "On" must not start the heating of a unit that was cooling."""
        if mode != "off":
            self._modes[thing.id] = mode
        if change.get("state") != "on":
            return change
        modes = (self._modes.get(thing.id), "heat", "auto", "heat_cool", "cool")
        return change | {"state": next((m for m in modes if m in thing.states), "on")}

    def _send(self, entity: Entity, outcome: Outcome, publications: list[Publication]) -> None:
        if travel := self._travels.pop(outcome.id, None):
            travel.cancel()
        if not all(self._broker.publish(*publication) for publication in publications):
            outcome.verdict = "unsent"
        elif outcome.wanted.keys() - {reader.attribute for reader in entity.readers}:
            outcome.verdict = "sent"

    async def _follow(self, entity: Entity, outcome: Outcome) -> None:
        """Wait for a cover to get there, for as long as it shows progress, and then ask it."""

        def arrived(_: str, reported: Values) -> bool:
            return _take(entity, outcome, reported) == "done"

        async def arrives_within(seconds: float) -> bool:
            await self._states.until([outcome.id], seconds, arrived)
            return outcome.verdict == "done"

        seen = None
        while seen != outcome.reported and (seen is None or outcome.verdict == "moving"):
            seen = dict(outcome.reported)
            if not await arrives_within(self._options.travel_seconds):
                for publication in entity.refresh:
                    self._broker.publish(*publication)
                await arrives_within(self._options.answer_seconds)
        del self._travels[outcome.id]
        if outcome.verdict != "done":
            self._on_stall(outcome)


def _travels(entity: Entity, outcome: Outcome) -> bool:
    return entity.thing.kind == "cover" and outcome.wanted.get("state") != "stopped"


def _take(entity: Entity, outcome: Outcome, reported: Values) -> Verdict:
    outcome.reported |= {k: v for k, v in reported.items() if not k.startswith("online")}
    outcome.verdict = _judge(entity, outcome)
    return outcome.verdict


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
    if position is not None and _agrees("position", goal, position):
        return "done"
    if state == ("opening" if goal > start else "closing"):
        return "moving"
    if position is None:
        return None
    start = outcome.before.setdefault("position", position)
    return "moving" if abs(goal - position) < abs(goal - start) else "differs"
