"""The open goals. The one writer of `goals/` and `say`."""

import json
import re
import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from pydantic_core import to_json

from nora.cell import Cell
from nora.deadline import Now, boot_id, since_boot
from nora.errors import NoraError
from nora.goals import OPEN, RUNNING, Goal, Move, Result, advance, open_goals
from nora.messages import ROOM, Line
from supervisor.decision import Create

MAX_OPEN_GOALS = 2_000
MAX_DEPTH = 4
RESULTS_KEPT = 24
RESULTS_BYTES = 2_500_000  # More than any one message, and less than a key may hold.
IMAGE = re.compile(r'"(data:image/[^"]+)"')
LINE_SECONDS = 12 * 3600  # A result that waited longer is better asked for again.


class Clock(NamedTuple):
    wall: Callable[[], float] = time.time
    steady: Callable[[], float] = since_boot  # For waits: the wall clock of a Pi can jump.

    def now(self) -> Now:
        return Now(self.wall(), self.steady(), boot_id())


class Agenda:
    def __init__(self, cell: Cell, clock: Clock) -> None:
        self.cell, self.clock = cell, clock
        self.goals = {goal.id: goal for goal in open_goals(cell)}
        self._children: dict[str, list[Goal]] = {goal_id: [] for goal_id in self.goals}
        for goal in self.goals.values():
            if goal.parent:
                self._children[goal.parent].append(goal)
        self.changed = dict(self.goals)
        self.speakers: dict[str, set[str]] = {}  # The goals that spoke in this step, by to whom.
        self.announced_at = 0.0  # Of the latest alert, or line that answered nobody.

    def create(self, op: Create, parent: Goal | None, **fields: Any) -> Goal:
        if len(self.goals) >= MAX_OPEN_GOALS:
            raise NoraError(f"I already have {MAX_OPEN_GOALS} things to do")
        if parent and len(list(self.lineage(parent))) >= MAX_DEPTH:
            raise NoraError(f"Goals can be nested only {MAX_DEPTH} deep")
        number = self.cell.get("notes/last-goal", 0) + 1
        self.cell.put("notes/last-goal", number)
        if parent:
            inherited = {"read_only", "stale", "restored"}
            fields = {"parent": parent.id} | parent.model_dump(include=inherited)
        described = op.model_dump(include={"title", "done_when", "pursuit", "args"})
        goal = Goal(id=f"g{number}", created=self.clock.wall(), **described, **fields)
        goal.origin, goal.restored = goal.intent, goal.restored or op.restored
        outer = self.cell.enter(parent.id) if parent else self.cell
        outer.create_child(goal.id, environment=op.environment, may_call=op.may_call)
        self.goals[goal.id], self._children[goal.id] = goal, []
        if parent:
            self._children[parent.id].append(goal)
        self.touch(goal)
        return goal

    def touch(self, goal: Goal) -> None:
        self.changed[goal.id] = goal

    def move(self, goal: Goal, move: Move) -> None:
        goal.status = advance(goal.status, move)
        self.touch(goal)
        if goal.status not in OPEN:
            del self.goals[goal.id], self._children[goal.id]
            if goal.parent:
                self._children[goal.parent].remove(goal)

    def record(self, goal: Goal, **result: Any) -> None:
        """Only the goal holds an image, and only until it ends."""
        described = json.loads(IMAGE.sub('"(image)"', to_json(result).decode()))
        seq = self.cell.append("observations", {"goal": goal.id, **described})
        goal.results = [*goal.results, Result(id=f"r{seq}", **result)][-RESULTS_KEPT:]
        room = RESULTS_BYTES
        for kept in reversed(goal.results):
            if (room := room - len(to_json(kept.value))) < 0:
                kept.value = None
        self.touch(goal)

    def discard(self, goal_ids: list[str]) -> None:
        """Leave no record of ended goals."""
        for goal_id in goal_ids:
            self.changed.pop(goal_id, None)
            self.cell.delete(f"goals/{goal_id}")

    def erase(self, text: str) -> None:
        self.save()
        self.cell.expunge(text)

    def lineage(self, goal: Goal) -> Iterator[Goal]:
        """The goal, its parent, and so on up."""
        yield goal
        if goal.parent:
            yield from self.lineage(self.goals[goal.parent])

    def root(self, goal: Goal) -> Goal:
        return list(self.lineage(goal))[-1]

    def family(self, goal: Goal) -> list[Goal]:
        """Its open descendants, deepest first, and then itself."""
        return [*(g for child in self._children[goal.id] for g in self.family(child)), goal]

    def blocked(self, goal: Goal) -> bool:
        return bool(goal.owed or goal.question or goal.wake_at or self._children[goal.id])

    def settle(self) -> None:
        """Give each changed goal, and those above it, the status that its state implies."""
        changed = [goal for goal in self.changed.values() if goal.status in OPEN]
        for goal in {g.id: g for child in changed for g in self.lineage(child)}.values():
            risen = [g.question for g in self.family(goal) if g.question and not g.question.holder]
            goal.awaiting = max(risen, key=lambda question: question.put_at).text if risen else None
            self.touch(goal)
            if goal.status not in RUNNING:
                continue
            if risen:
                self.move(goal, Move.ASK)
            else:
                self.move(goal, Move.BLOCK if self.blocked(goal) else Move.PROCEED)

    def save(self) -> None:
        self.settle()
        for goal in self.changed.values():
            self.cell.put(f"goals/{goal.id}", goal)
        self.changed = {}

    def say(
        self, text: str, goal: Goal | None = None, seconds: float = LINE_SECONDS, **line: Any
    ) -> None:
        if goal:
            root = self.root(goal)
            line = {
                "goal": root.id,
                "intent": root.intent,
                "conversation": root.conversation,
            } | line
            if text and not root.read_only:
                self.speakers.setdefault(root.conversation or ROOM, set()).add(root.id)
        if not text:
            return
        now = self.clock.wall()
        if line.get("kind") == "alert" or not (goal or line.get("intent")):
            self.announced_at = now
        self.cell.append("say", Line(text=text, expires=now + seconds, **line))
