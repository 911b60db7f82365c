"""Carrying out a Decision that the governor has passed."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, field

from nora.bus.wire import Authority
from nora.deadline import Deadline
from nora.errors import Forbidden, NoraError
from nora.goals import HELD, OPEN, RUNNING, Goal, Move, Question, Status
from nora.language.phrasing import lower_first, sentence
from supervisor.agenda import Agenda
from supervisor.decision import Create, Decision, End, Erase, Revise, Steer, Store
from supervisor.dispatch import Dispatch
from supervisor.questions import Questions

WISH_SECONDS = 120  # A wish to change something that is older than this needs confirming.
REPLY_SECONDS = 60  # An answer such as the time is wrong if it is spoken much later.
_CHANGES = (Steer, Store, Erase)
_PASSED_ON = ("intent", "conversation", "read_only", "stale")
_ENDED = ("cancelled", "unknown")  # Unknown: its surface has restarted since.

log = logging.getLogger(__name__)


def explain(error: Exception) -> str:
    """What to tell the person of a fault. One that was not foreseen is logged."""
    if isinstance(error, NoraError):
        return str(error)
    log.error("A step failed", exc_info=error)
    return "Something went wrong in me"


@dataclass
class Occasion:
    """Why a Decision was made: for a goal, or for an intent."""

    goal: Goal | None = None
    intent: int | None = None
    conversation: str | None = None
    read_only: bool = False
    stale: bool = False
    authority: Authority | None = None
    concerned: list[str] = field(default_factory=list)  # Filled in: goals begun or steered.
    begun: list[str] = field(default_factory=list)
    subjects: list[str] = field(default_factory=list)  # Those, and any that were only asked about.


class Executive:
    def __init__(self, agenda: Agenda, dispatch: Dispatch, questions: Questions) -> None:
        self._agenda, self._dispatch, self._questions = agenda, dispatch, questions
        self.on_stop: Callable[[Goal], Decision] = lambda _: Decision()
        self._left_undone: list[tuple[Decision, Goal]] = []

    def apply(self, decision: Decision, occasion: Occasion) -> None:
        agenda, goal = self._agenda, occasion.goal
        if goal and goal.read_only and any(isinstance(op, _CHANGES) for op in decision.goals):
            raise Forbidden("That would change something")
        for erased in (op for op in decision.goals if isinstance(op, Erase)):
            agenda.erase(erased.text)
        steered = {op.goal: op.verb for op in decision.goals if isinstance(op, Steer)}
        stopped = [
            agenda.goals[k] for k, verb in steered.items() if verb == "stop" and k in agenda.goals
        ]
        for each in stopped:
            self._withdraw(each)
        # "Stopped" waits until it is true.
        if lingering := [each for each in stopped if each.owed and not goal]:
            for each in lingering:
                each.stopping = " ".join(line.text for line in decision.say)
        else:
            self._say(decision, occasion)
        for tool in decision.tools:
            assert goal, "A call needs a goal to own it: use `begin`."
            self._dispatch.owe(goal, tool, occasion.authority)
        for op in sorted(decision.goals, key=lambda op: isinstance(op, End)):
            match op:
                case Create():
                    fields = {name: getattr(occasion, name) for name in _PASSED_ON}
                    occasion.begun.append(begun := agenda.create(op, goal, **fields).id)
                    occasion.concerned.append(begun)
                    occasion.subjects.append(begun)
                case Steer() if op.goal in agenda.goals:
                    occasion.subjects.append(root := agenda.root(agenda.goals[op.goal]).id)
                    if op.verb != "progress":
                        occasion.concerned.append(root)
                        self._steer(agenda.goals[op.goal], op, occasion, len(steered) == 1)
                case Store(value=None):
                    agenda.cell.delete(f"notes/{op.key}")
                case Store():
                    agenda.cell.put(f"notes/{op.key}", op.value)
                case Revise() if goal:
                    self._revise(goal, op)
                case End() if goal and goal.status in RUNNING:
                    goal.findings = op.findings
                    self.end(goal, Move.FINISH if op.succeeded else Move.FAIL, op.outcome)
        self.tidy_up(None if goal else occasion)

    def tidy_up(self, occasion: Occasion | None = None) -> None:
        """Begin what stopped goals must not leave undone. It is no sub-goal, and outlasts them."""
        undone, self._left_undone = self._left_undone, []
        for decision, root in undone:
            self.apply(decision, occasion or Occasion(conversation=root.conversation))

    def conclude_stop(self, goal: Goal) -> None:
        """Its cancelled calls have all ended. One line stands for all that were stopped with it."""
        others = [
            other
            for other in self._agenda.goals.values()
            if other is not goal and other.stopping and other.intent == goal.intent
        ]
        line = "" if others else goal.stopping or ""
        if faults := [r.error for r in goal.results if r.error and r.code not in _ENDED]:
            line = f'I tried to stop "{lower_first(goal.title)}". {sentence(faults[0])}'
            for other in others:
                other.stopping = ""
        self.end(goal, Move.STOP, line)

    def end(self, goal: Goal, move: Move, outcome: str = "") -> None:
        """Its sub-goals and calls end with it. A sub-goal reports to its parent, not aloud."""
        agenda = self._agenda
        goal.outcome = outcome
        if goal.parent:
            report = {"outcome": outcome, "findings": goal.findings}
            error = None if move == Move.FINISH else outcome or "It was stopped"
            agenda.record(
                agenda.goals[goal.parent],
                source="goal",
                args={"title": goal.title},
                value=report,
                error=error,
            )
        else:
            agenda.say(outcome, goal)
        for member in agenda.family(goal):
            if move == Move.STOP or member is not goal:
                self._note_stop(member)
            self._dispatch.cancel(member)
            member.question = member.awaiting = None
            member.results = []  # `observations` has them.
            agenda.move(member, move if member is goal else Move.STOP)

    def suspend(self, goal: Goal, cause: str) -> None:
        root = self._agenda.root(goal)
        if root.status not in RUNNING:
            return
        for member in self._agenda.family(root):
            self._dispatch.stop_timing(member)
            self._agenda.move(member, Move.STALL)
        root.outcome = cause
        task = lower_first(root.title)
        self._agenda.say(f'I\'m stuck on "{task}". {cause} Say "try again" to go on.', root)

    def resume(self, root: Goal) -> None:
        """A call that had hung is given up, so that its goal can try afresh."""
        for member in self._agenda.family(root):
            self._dispatch.cancel(member, only_hung=True)
            if member.status in HELD:
                self._agenda.move(member, Move.RESUME)
            self._questions.restart(member)
            self._dispatch.restate(member)
        root.outcome = ""

    def _say(self, decision: Decision, occasion: Occasion) -> None:
        agenda, goal = self._agenda, occasion.goal
        for line in decision.say:
            if goal and line.kind == "ask":
                asked = Question(text=line.text, choices=line.choices, about=line.about)
                self._questions.pose(goal, asked)
            elif goal:
                agenda.say(line.text, goal, kind=line.kind)
            elif occasion.intent:
                reply = {"intent": occasion.intent, "conversation": occasion.conversation}
                agenda.say(line.text, None, REPLY_SECONDS, kind=line.kind, **reply)
            else:
                agenda.say(line.text, kind=line.kind)

    def _revise(self, goal: Goal, op: Revise) -> None:
        goal.args |= op.args
        goal.done_when = op.done_when or goal.done_when
        goal.wake_at, goal.countdown = op.wake_at, None
        if op.wake_in is not None:
            goal.countdown = Deadline(op.wake_in, now := self._agenda.clock.now())
            goal.wake_at = now.wall + op.wake_in
        self._agenda.touch(goal)

    def _note_stop(self, goal: Goal) -> None:
        if goal.stopping is None:
            self._left_undone.append((self.on_stop(goal), self._agenda.root(goal)))
            goal.stopping = ""

    def _withdraw(self, goal: Goal) -> None:
        """Stop all of it but the wait for its changes to end."""
        for member in self._agenda.family(goal):
            self._note_stop(member)
            self._dispatch.withdraw(member, goal)
            member.question = member.awaiting = member.wake_at = member.countdown = None
            member.results = []
            if member is not goal:
                self._agenda.move(member, Move.STOP)
        if goal.owed and goal.status in HELD:
            self._agenda.move(goal, Move.RESUME)

    def _steer(self, goal: Goal, op: Steer, occasion: Occasion, alone: bool) -> None:
        root = self._agenda.root(goal)
        root.intent = occasion.intent or root.intent
        if alone and op.verb != "pause":  # "Resume everything" takes nobody's question over.
            root.conversation = occasion.conversation or root.conversation
        family = self._agenda.family(root)
        if goal.stopping is not None:
            if op.verb == "stop" and not goal.owed:
                self.end(goal, Move.STOP)
            return
        match op.verb:
            case "pause" if root.status in RUNNING:
                for member in family:
                    self._agenda.move(member, Move.PAUSE)
            case "resume":
                self.resume(root)
            case "amend":
                goal.notes = [*goal.notes, op.text][-10:]
                goal.args |= op.args
                if op.wakes:
                    goal.wake_at = goal.countdown = None
                for owed in goal.owed.values():
                    owed.call.args |= {k: v for k, v in op.args.items() if k in owed.call.args}
                if root.status == Status.SUSPENDED:
                    self.resume(root)
            case "answer":
                self._answer(goal, op.text)
        for member in (member for member in family if member.status in OPEN):
            member.cycles, member.actions = 0, []
            member.stale = member.stale and op.verb == "answer"
            self._dispatch.restate(member)

    def _answer(self, goal: Goal, text: str) -> None:
        root = self._agenda.root(goal)
        asking = [g for g in self._agenda.family(goal) if g.question and not g.question.holder]
        if goal in asking and goal is not root:
            asking = [goal]
        if not asking:
            return
        asker = max(asking, key=lambda goal: goal.question.put_at if goal.question else 0)
        if not self._questions.answer(asker, text):
            self.end(root, Move.STOP, "Okay, I won't.")
        elif root.status == Status.SUSPENDED:
            self.resume(root)
