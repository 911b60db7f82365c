"""The calls that goals owe: let through, sent after the commit, and sent again after a crash."""

from collections.abc import Callable, Mapping
from typing import Protocol

from pydantic import ValidationError

from nora.bus.wire import Authority, Call, EffectorSpec, Event, Fault, start_by, surface_of
from nora.errors import CallFailed
from nora.goals import RUNNING, Goal, Owed, Progress, Question, Status
from nora.language.phrasing import lower_first
from nora.settings.governor import Limits
from supervisor import governor
from supervisor.agenda import Agenda
from supervisor.decision import Tool
from supervisor.questions import MODEL, Questions

SURFACE_RETURNS_WITHIN_SECONDS = 30  # Long enough for a busy Pi to restart it.
OUTCOME_RETURNS_WITHIN_SECONDS = 120  # A machine that is cut off goes on with a change.
STOPS_WITHIN_SECONDS = 15


class Bus(Protocol):
    @property
    def effectors(self) -> Mapping[str, EffectorSpec]: ...
    def send(self, call: Call, listener: Callable[[Event], None]) -> None: ...
    def cancel(self, call: Call) -> None: ...


class Dispatch:
    def __init__(self, agenda: Agenda, questions: Questions, bus: Bus, limits: Limits) -> None:
        self._agenda, self._questions, self._bus, self._limits = agenda, questions, bus, limits
        self._owner = {call: goal for goal in agenda.goals.values() for call in goal.owed}
        self._unsent = dict.fromkeys(self._owner)
        self._ready: list[Call] = []
        self._missing_until: dict[str, float] = {}
        self._hung_at: dict[str, float] = {}

    def owe(self, goal: Goal, tool: Tool, authority: Authority | None = None) -> None:
        call = Call(tool.name, tool.args, durable=True, authority=authority, named=tool.named)
        purpose = tool.purpose or lower_first(goal.title)
        goal.owed[call.id] = Owed(
            call=call, purpose=purpose, unasked=tool.unasked, promised=tool.promised
        )
        self._owner[call.id], self._unsent[call.id] = goal, None
        self._agenda.touch(goal)

    def restate(self, goal: Goal) -> None:
        """The person has just steered the goal or answered it, so its calls are wanted now."""
        for owed in goal.owed.values():
            owed.call.paused, owed.call.notes = goal.status == Status.PAUSED, list(goal.notes)
            owed.call.deadline = start_by()
            self._unsent[owed.call.id] = None
            self._hung_at.pop(owed.call.id, None)
        self._agenda.touch(goal)

    def cancel(self, goal: Goal, only_hung: bool = False) -> None:
        # Sent before the commit: after a crash the intent is read again, but the call is not lost.
        for owed in [owed for owed in goal.owed.values() if owed.hung or not only_hung]:
            self._forget(owed.call.id)
            self._bus.cancel(owed.call)

    def withdraw(self, member: Goal, heir: Goal) -> None:
        """Cancel its calls. A change that is under way stays owed, by `heir`, until it ends."""
        for owed in list(member.owed.values()):
            asked = member.question
            not_begun = asked and asked.relayed and asked.call == owed.call.id
            under_way = owed.kind not in (None, "reads") and not owed.hung
            self._forget(owed.call.id)
            if under_way and not not_begun:
                owed.call.cancelled, heir.owed[owed.call.id] = True, owed
                self._owner[owed.call.id], self._unsent[owed.call.id] = heir, None
            else:
                self._bus.cancel(owed.call)

    def give_up(self, owed: Owed) -> None:
        """A cancelled call has not confirmed that it ended."""
        self._bus.cancel(owed.call)
        surface = surface_of(owed.call.effector)
        self._end(owed.call.id, None, f"The {surface} hasn't confirmed it", "timeout")

    def timed(self) -> list[tuple[Goal, Owed, float]]:
        """The calls in flight, each with the moment from which its silence is a hang."""
        return [(g := self._owner[call], g.owed[call], due) for call, due in self._hung_at.items()]

    def stop_timing(self, goal: Goal) -> None:
        for call_id in goal.owed:
            self._hung_at.pop(call_id, None)

    def next_due(self) -> float | None:
        return min([*self._missing_until.values(), *self._hung_at.values()], default=None)

    def prepare(self) -> None:
        """Inside the transaction: choose the calls that go out once it has committed."""
        for call_id in list(self._unsent):
            goal = self._owner[call_id]
            owed = goal.owed[call_id]
            if owed.call.cancelled:
                stop_by = self._agenda.clock.steady() + STOPS_WITHIN_SECONDS
                self._hung_at.setdefault(call_id, stop_by)
            if spec := self._bus.effectors.get(owed.call.effector):
                self._missing_until.pop(call_id, None)
                if self._let_through(goal, owed, spec):
                    del self._unsent[call_id]
                    self._ready.append(owed.call)
            elif goal.status in RUNNING:
                self._await_surface(owed)
            else:
                self._missing_until.pop(call_id, None)

    def send(self, listener: Callable[[Event], None]) -> None:
        ready, self._ready = self._ready, []
        for call in (call for call in ready if call.id in self._owner):
            try:
                self._bus.send(call, listener)
                self._start_timing(call.id)
            except CallFailed as failure:
                gone = failure.code == "gone"
                listener(Event(call.id, "error", str(failure), "gone" if gone else "invalid"))

    def observe(self, event: Event) -> Goal | None:
        """Returns the goal if the event came from the call that it was suspended for."""
        if (goal := self._owner.get(event.id)) is None:
            return None
        owed = goal.owed[event.id]
        if owed.call.cancelled and not event.final:
            return None
        self._hung_at.pop(event.id, None)
        self._agenda.touch(goal)
        revived = owed.hung and event.code != "gone"
        owed.hung = owed.hung and not revived
        if event.code == "gone":
            self._unsent[event.id] = None
        elif event.code == "late":
            goal.stale, owed.kind, owed.approved = owed.kind != "reads", None, False
            self._unsent[event.id] = None
        elif event.kind == "result":
            spec = self._bus.effectors.get(owed.call.effector)
            if spec and spec.endless and goal.pursuit != MODEL:
                goal.cycles, goal.actions = 0, []  # A watch that looks again is not spinning.
            self._end(event.id, event.value, None, None)
        elif event.kind == "error":
            self._end(event.id, None, str(event.value), event.code)
        else:
            try:
                self._hear(goal, owed, event)
            except (ValidationError, TypeError, AttributeError):
                self._bus.cancel(owed.call)
                self._end(event.id, None, f"It sent a malformed {event.kind}", "invalid")
        return goal if revived and goal.status == Status.SUSPENDED else None

    def _hear(self, goal: Goal, owed: Owed, event: Event) -> None:
        if event.kind == "progress":
            goal.progress = Progress.model_validate(event.value)
            self._start_timing(event.id)
            return
        asked = {
            key: event.value[key] for key in ("text", "choices", "about") if key in event.value
        }
        leave = {"kind": "confirm", "relayed": True} if event.value.get("confirm") else {}
        question = Question(call=event.id, **asked, **leave)
        # A goal holds one question. The answer restates its calls, and the others then ask again.
        if goal.question is None and question.text not in owed.call.answers:
            self._questions.pose(goal, question)
            if goal.question is None:
                self.restate(goal)

    def _let_through(self, goal: Goal, owed: Owed, spec: EffectorSpec) -> bool:
        if owed.kind is None:
            if goal.status not in RUNNING:
                return False
            if spec.kind != "reads" and goal.read_only:
                self._end(owed.call.id, None, "That would change something", "refused")
                return False
            if not owed.approved and (leave := self._leave_needed(goal, owed, spec)):
                if goal.question is None:
                    self._questions.pose(goal, leave)
                return False
            owed.kind, owed.call.deadline = spec.kind, start_by()
            self._agenda.touch(goal)
        elif spec.kind == "reads":
            owed.call.deadline = start_by()  # A check never grows stale.
        return True

    def _leave_needed(self, goal: Goal, owed: Owed, spec: EffectorSpec) -> Question | None:
        if spec.kind == "guarded" and self._questions.wants_pin(goal):
            text = f"To {owed.purpose}, I need your PIN."
            return Question(text=text, kind="pin", call=owed.call.id)
        if spec.kind == "guarded" or owed.unasked:
            text = f"Shall I {owed.purpose}?"
        elif spec.kind == "changes" and goal.restored:
            text = f"This comes from a backup. Shall I still {owed.purpose}?"
        elif spec.kind == "changes" and goal.stale and not owed.promised:
            text = f"I was interrupted a while ago. Shall I still {owed.purpose}?"
        else:
            return None
        call, guarded = owed.call.id, spec.kind == "guarded"
        return Question(
            text=text, kind="confirm", choices=["yes", "no"], call=call, guarded=guarded
        )

    def _await_surface(self, owed: Owed) -> None:
        call, now = owed.call, self._agenda.clock.steady()
        surface, sent = surface_of(call.effector), owed.kind not in (None, "reads")
        patience = OUTCOME_RETURNS_WITHIN_SECONDS if sent else SURFACE_RETURNS_WITHIN_SECONDS
        given_up = now >= self._missing_until.setdefault(call.id, now + patience)
        if any(name.startswith(f"{surface}.") for name in self._bus.effectors):
            self._end(call.id, None, f"There is no {call.effector}", "invalid")
        elif given_up and sent:
            lost = f"I lost touch with the {surface}, so I can't tell whether it took effect"
            self._end(call.id, None, lost, "unknown")
        elif given_up:
            self._end(call.id, None, f"The {surface} surface isn't running", "gone")

    def _start_timing(self, call_id: str) -> None:
        goal = self._owner[call_id]
        spec = self._bus.effectors.get(goal.owed[call_id].call.effector)
        seconds = spec and governor.patience(spec, self._limits)
        if seconds and goal.status in RUNNING and goal.question is None and goal.stopping is None:
            self._hung_at[call_id] = self._agenda.clock.steady() + seconds

    def _end(self, call_id: str, value: object, error: str | None, code: Fault | None) -> None:
        goal = self._owner[call_id]
        call = self._forget(call_id)
        self._agenda.record(
            goal, source=call.effector, args=call.args, value=value, error=error, code=code
        )

    def _forget(self, call_id: str) -> Call:
        goal = self._owner.pop(call_id)
        for table in (self._unsent, self._missing_until, self._hung_at):
            table.pop(call_id, None)
        if goal.question and goal.question.call == call_id:
            goal.question = None
        self._agenda.touch(goal)
        return goal.owed.pop(call_id).call
