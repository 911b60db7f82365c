"""Model calls in the background: no cycle waits for one, and a new intent cancels them all."""

import asyncio
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from datetime import date
from typing import Any

from nora.errors import DiskFull
from nora.goals import RUNNING, Goal, Move, Status
from nora.language.phrasing import count
from nora.settings.governor import Limits
from nora.settings.model import ModelSettings
from supervisor.agenda import Agenda
from supervisor.beliefs import Beliefs
from supervisor.decision import Decision
from supervisor.dispatch import Dispatch
from supervisor.executive import Executive, Occasion, explain
from supervisor.model import context
from supervisor.model.proposal import AnswerOp, ModelFault, Proposal
from supervisor.model.vetting import vet
from supervisor.questions import MODEL, Questions

AT_ONCE = 4
FAULTS_IN_A_ROW = 3
AFTER_INTENT_SECONDS = 0.3  # The reply to the person goes out before any prompt is built.

Think = Callable[[list[Any]], Coroutine[Any, Any, Proposal]]


@dataclass
class _Setback:
    count: int = 0
    reason: str = ""
    wait: float = 0


class Deliberator:
    def __init__(
        self,
        beliefs: Beliefs,
        agenda: Agenda,
        questions: Questions,
        executive: Executive,
        dispatch: Dispatch,
        think: Think | None,
        wake: Callable[[], None],
    ) -> None:
        self._beliefs, self._agenda, self._questions = beliefs, agenda, questions
        self._executive, self._dispatch, self._think, self._wake = executive, dispatch, think, wake
        # By goal. A goal that has asked something is thought about only to find the answer.
        self._tasks: dict[str, asyncio.Task[Proposal]] = {}
        self._setbacks: dict[str, _Setback] = {}
        self._interrupted: set[str] = set()

    def is_thinking(self, goal: Goal) -> bool:
        """Also true while the goal must wait for a free place."""
        return goal.id in self._tasks or (goal.pursuit == MODEL and not self._has_room(goal))

    def _has_room(self, goal: Goal) -> bool:
        """A call in flight is charged when it ends, so it must already count against the budget."""
        root, goals = self._agenda.root(goal), self._agenda.goals
        in_flight = sum(id in goals and self._agenda.root(goals[id]) is root for id in self._tasks)
        affordable = not in_flight or root.cycles + in_flight < self._budget
        return affordable and len(self._tasks) < AT_ONCE

    def interrupt(self) -> None:
        """The person goes first. Each cycle starts again, with what they said in view."""
        self._interrupted = set(self._tasks)
        for task in self._tasks.values():
            if not task.cancel():
                task.exception()  # A reply that is in already is just as out of date.
        self._tasks.clear()

    def deliberate(self, goal: Goal) -> None:
        if obstacle := self._obstacle():
            self._executive.suspend(goal, obstacle)
        else:
            self._start(goal, thinker=goal)

    def consult(self) -> bool:
        """Show each rising question to the goal that holds it. True if one moved on at once."""
        moved = False
        for goal in self._agenda.goals.values():
            holder = goal.question.holder if goal.question and goal.status in RUNNING else None
            if holder and goal.id not in self._tasks and self._has_room(goal):
                if self._obstacle() or self._agenda.root(goal).cycles >= self._budget:
                    self._questions.pass_up(goal)
                    moved = True
                else:
                    self._start(goal, thinker=self._agenda.goals[holder])
        return moved

    def collect(self, govern: Callable[[Decision, Occasion], None]) -> None:
        for goal_id in self._tasks.keys() - self._agenda.goals.keys():
            self._tasks.pop(goal_id).cancel()
        for goal_id in [goal_id for goal_id, task in self._tasks.items() if task.done()]:
            task, goal = self._tasks.pop(goal_id), self._agenda.goals.get(goal_id)
            fault = task.exception()
            if goal and goal.question and goal.question.holder:
                self._take_answer(goal, None if fault else task.result())
            elif goal and goal.status == Status.ACTIVE and goal.stopping is None:
                try:
                    allowed = context.authority(goal, self._agenda.root(goal), self._beliefs)
                    decision = vet(task.result(), goal, allowed, self._beliefs)
                    govern(decision, Occasion(goal, authority=allowed))
                    self._setbacks.pop(goal.id, None)
                except ModelFault as error:
                    self._set_back(goal, error)
                except DiskFull:
                    raise
                except Exception as error:
                    self._set_back(goal, ModelFault(f"overstepped: {explain(error)}"))

    @property
    def _budget(self) -> int:
        return self._beliefs.settings.of(Limits).cycles

    def _obstacle(self) -> str | None:
        if self._think is None:
            return "It needs a model, and none is set up."
        cap = self._beliefs.settings.of(ModelSettings).daily_calls
        return (
            None if self._calls_today() < cap else f"I've used today's {count(cap, 'model call')}."
        )

    def _calls_today(self) -> int:
        today = str(date.fromtimestamp(self._beliefs.now))
        return int(self._beliefs.note("model-calls", {}).get(today, 0))

    def _start(self, goal: Goal, thinker: Goal) -> None:
        today = str(date.fromtimestamp(self._beliefs.now))
        setback, beliefs = self._setbacks.get(goal.id, _Setback()), self._beliefs
        delay = max(setback.wait, AFTER_INTENT_SECONDS * (goal.id in self._interrupted))
        self._interrupted.discard(goal.id)

        async def think() -> Proposal:
            """It runs after the cycle has committed, and is charged only if it gets this far."""
            assert self._think
            await asyncio.sleep(delay)
            if goal.id not in self._agenda.goals or self._obstacle():
                raise ModelFault("is over its daily limit")
            with beliefs.cell.transaction(synced=False):
                beliefs.cell.put("notes/model-calls", {today: self._calls_today() + 1})
            allowed = context.authority(thinker, self._agenda.root(goal), beliefs)
            return await self._think(
                context.messages(thinker, beliefs, allowed, goal.question, setback.reason)
            )

        self._tasks[goal.id] = task = asyncio.create_task(think())
        task.add_done_callback(lambda _: self._wake())

    def _take_answer(self, goal: Goal, proposal: Proposal | None) -> None:
        assert goal.question
        root, choices = self._agenda.root(goal), goal.question.choices
        root.cycles += 1
        answers = [op.text for op in proposal.goals if isinstance(op, AnswerOp)] if proposal else []
        if answers and answers[0] and (not choices or answers[0] in choices):
            self._questions.answer(goal, answers[0])
            self._dispatch.restate(goal)
        else:
            self._questions.pass_up(goal)

    def _set_back(self, goal: Goal, fault: ModelFault) -> None:
        setback = self._setbacks.setdefault(goal.id, _Setback())
        setback.count += 1
        setback.reason = str(fault)
        setback.wait = fault.retry_after or 0
        self._agenda.root(goal).cycles += 1
        self._agenda.touch(goal)
        self._agenda.cell.trace("model fault", goal=goal.id, cause=str(fault))
        if fault.retry_after is None or setback.count >= FAULTS_IN_A_ROW:
            del self._setbacks[goal.id]
            if str(fault) == "refused":
                self._executive.end(goal, Move.FAIL, "I couldn't do that. The model refused.")
            else:
                self._executive.suspend(goal, f"The model {fault}.")
