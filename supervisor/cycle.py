"""The cycle: events in, one Decision each, all committed together, and then the calls go out.

Nothing here waits, sleeps or touches the network, so tests drive it with their own clock.
"""

from collections import deque
from collections.abc import Callable

from nora.bus.wire import Event, surface_of
from nora.cell import Cell, Entry
from nora.errors import DiskFull
from nora.goals import RUNNING, Goal, Status
from nora.language.grammar import Grammar, Vocabulary
from nora.language.phrasing import listing
from nora.settings import Settings
from nora.settings.governor import Limits
from supervisor import governor
from supervisor.agenda import Agenda, Clock
from supervisor.beliefs import Beliefs
from supervisor.decision import Decision, fail
from supervisor.dispatch import Bus, Dispatch
from supervisor.executive import WISH_SECONDS, Executive, Occasion, explain
from supervisor.focus import Focuses
from supervisor.governor import Verdict
from supervisor.intake import Intake
from supervisor.model.deliberator import Deliberator, Think
from supervisor.questions import MODEL, Questions
from supervisor.routing import Router
from supervisor.skill import Skills, could_not

CLOCK_CHECK_SECONDS = 30  # While a goal waits for a time of day, in case the clock jumps.
STUCK = {
    Verdict.REPEATING: "I keep trying the same thing.",
    Verdict.OVER_BUDGET: "I've taken many steps and still can't see that it's done.",
}


class Supervisor:
    def __init__(
        self,
        cell: Cell,
        settings: Settings,
        skills: Skills,
        bus: Bus,
        wake: Callable[[], None],
        think: Think | None = None,
        clock: Clock = Clock(),  # noqa: B008 (immutable)
    ) -> None:
        self.cell, self._bus, self._clock, self._wake = cell, bus, clock, wake
        self._limits = limits = settings.of(Limits)
        self._agenda = agenda = Agenda(cell, clock)
        self._questions = questions = Questions(agenda, limits)
        self._dispatch = dispatch = Dispatch(agenda, questions, bus, limits)
        self.executive = executive = Executive(agenda, dispatch, questions)
        self._events: deque[Event] = deque()
        self._names_written: dict[str, float | None] | None = None
        grammar = Grammar(Vocabulary(phrases=skills.phrases))
        self.beliefs = Beliefs(cell, settings, skills, grammar, agenda.goals)
        self._focuses = Focuses(self.beliefs)
        executive.on_stop = self._left_undone
        self.router = Router(self.beliefs, has_model=think is not None)
        self._model = Deliberator(self.beliefs, agenda, questions, executive, dispatch, think, wake)
        self._intake = Intake(
            self.beliefs, self._focuses, agenda, self.router, executive, self._model
        )
        with cell.transaction():
            self._recover()

    def step(self) -> float | None:
        """Run every cycle that is due. Returns the seconds until one will be due unprompted."""
        self.beliefs.effectors, self.beliefs.now = self._bus.effectors, self._clock.wall()
        self.beliefs.announced_at = self._agenda.announced_at
        intents = self.cell.unread("intents")
        self.beliefs.consulted.clear()
        with self.cell.transaction(synced=self._must_last(intents)):
            self._learn_names()
            for entry in intents:
                self._intake.take(entry)
            with self.beliefs.unfocused():
                self._notice()
                while self._events:
                    self._observe(self._events.popleft())
                self._keep_time()
                self._model.collect(self._govern)
                while self._pursue():
                    pass
            self._attend()
            self._agenda.save()
        self._dispatch.send(self._post)
        return self._seconds_until_due()

    def _must_last(self, intents: list[Entry]) -> bool:
        """Progress, and speech that may yet be taken back, are not worth a wait for the disk."""
        slight = [entry.value.get("tentative") for entry in intents]
        slight += [event.kind == "progress" for event in self._events]
        return not (slight and all(slight))

    def _attend(self) -> None:
        """A goal that has just spoken is what "it" and "that" now mean."""
        while self._agenda.speakers:
            conversation, speakers = self._agenda.speakers.popitem()
            self._focuses.turn_to(conversation)
            focus = self.beliefs.focus
            focus.goal = speakers.pop() if len(speakers) == 1 else None
            focus.goal_at = self.beliefs.now
            self._focuses.save()

    def _left_undone(self, goal: Goal) -> Decision:
        tidier = self.beliefs.skills.tidiers.get(goal.pursuit)
        return tidier(goal, self.beliefs) if tidier else Decision()

    def _post(self, event: Event) -> None:
        self._events.append(event)
        self._wake()

    def _recover(self) -> None:
        now = self._clock.wall()
        self._follow_countdowns()
        for goal in self._agenda.goals.values():
            last_sign = max(self.cell.changed_at(f"goals/{goal.id}") or 0, goal.wake_at or 0)
            watching = any(owed.kind == "reads" for owed in goal.owed.values())
            # A watch acts on what it sees from now on, so its wish does not age.
            goal.stale |= now - last_sign > WISH_SECONDS and not (
                watching and goal.pursuit != MODEL
            )
            self._questions.restart(goal)
        self._agenda.save()

    def _learn_names(self) -> None:
        """Keep the grammar in step with the names that the surfaces offer."""
        surfaces = {surface_of(name) for name in self._bus.effectors}
        # One that is restarting, or has yet to start, keeps its names.
        surfaces |= set(self._names_written or self.beliefs.note("surfaces", ()))
        written = {name: self.cell.changed_at(f"world/{name}/names") for name in sorted(surfaces)}
        if written == self._names_written:
            return
        self._names_written = written
        skills = self.beliefs.skills
        vocabulary = Vocabulary(phrases=skills.phrases, words=skills.words, usual=skills.usual)
        for surface in written:
            for kind, names in self.beliefs.world(f"{surface}/names", {}).items():
                vocabulary.names.setdefault(kind, {}).update(names)
        self.beliefs.grammar = Grammar(vocabulary, previous=self.beliefs.grammar)
        if self.cell.get("grammar") != vocabulary.model_dump():
            self.cell.put("grammar", vocabulary)
            self.cell.put("notes/surfaces", list(written))

    def _notice(self) -> None:
        noticers = self.beliefs.skills.noticers
        for surface in {surface for surface, _ in noticers}:
            for entry in self.cell.unread(f"events/{surface}"):
                occasion = Occasion(stale=self._clock.wall() - entry.at > WISH_SECONDS)
                for noticer in (noticer for source, noticer in noticers if source == surface):
                    try:
                        self.executive.apply(noticer(entry.value, self.beliefs), occasion)
                    except DiskFull:
                        raise
                    except Exception as error:
                        explain(error)
                self.cell.advance(f"events/{surface}", entry.seq)

    def _observe(self, event: Event) -> None:
        if goal := self._dispatch.observe(event):
            self.executive.resume(self._agenda.root(goal))  # It was slow, not hung.

    def _keep_time(self) -> None:
        for goal, owed, hung_at in self._dispatch.timed():
            verdict = governor.while_blocked(hung_at, self._clock.steady())
            if verdict == Verdict.HUNG and owed.call.cancelled:
                self._dispatch.give_up(owed)
            elif verdict == Verdict.HUNG and goal.status in RUNNING:
                owed.hung = True
                waiting = listing(goal.progress.outstanding) if goal.progress else ""
                what = waiting or f"the {surface_of(owed.call.effector)}"
                self._suspend(goal, verdict, f"I've had nothing from {what} for too long.")
        for goal in self._questions.expired():
            assert goal.question
            if goal.question.relayed:  # Silence is a no, and the rest of a routine must not wait.
                self._questions.answer(goal, "no")
                self._dispatch.restate(goal)
                continue
            self._suspend(
                goal, Verdict.UNANSWERED, f"Nobody answered my question: {goal.question.text}"
            )
        self._follow_countdowns()
        for goal in self._agenda.goals.values():
            if goal.wake_at and goal.wake_at <= self._clock.wall() and goal.status in RUNNING:
                goal.wake_at, goal.countdown, goal.cycles, goal.actions = None, None, 0, []
                self._agenda.touch(goal)

    def _follow_countdowns(self) -> None:
        now = self._clock.now()
        for goal in self._agenda.goals.values():
            if goal.countdown:
                goal.wake_at = now.wall + goal.countdown.left(now)

    def _pursue(self) -> bool:
        """One cycle for each goal that can move. False once none can."""
        self.executive.tidy_up()
        self._dispatch.prepare()
        self._agenda.settle()
        moved = self._model.consult()
        for goal in [goal for goal in self._agenda.goals.values() if goal.status == Status.ACTIVE]:
            if goal.status == Status.ACTIVE and goal.stopping is not None:
                self.executive.conclude_stop(goal)
                moved = True
            if goal.status != Status.ACTIVE or self._model.is_thinking(goal):
                continue
            moved = True
            verdict = governor.before_cycle(self._payer(goal).cycles, self._limits)
            if verdict != Verdict.PROCEED:
                self._suspend(goal, verdict, STUCK[verdict])
            elif goal.pursuit == MODEL:
                self._model.deliberate(goal)
            else:
                self._follow_skill(goal)
        return moved

    def _follow_skill(self, goal: Goal) -> None:
        try:
            pursuit = self.beliefs.skills.pursuits[goal.pursuit]
            self._govern(pursuit(goal, self.beliefs), Occasion(goal))
        except DiskFull:
            raise
        except Exception as error:
            self.executive.apply(fail(could_not(goal, explain(error))), Occasion(goal))

    def _govern(self, decision: Decision, occasion: Occasion) -> None:
        goal, action = occasion.goal, governor.action_of(decision)
        assert goal
        self._payer(goal).cycles += 1
        self._agenda.touch(goal)
        if action and governor.on_proposal(action, goal.actions) == Verdict.REPEATING:
            self._suspend(goal, Verdict.REPEATING, STUCK[Verdict.REPEATING])
            return
        if action:
            goal.actions = [*goal.actions, action][-governor.ACTIONS_KEPT :]
        self.cell.trace("decision", goal=goal.id, calls=[tool.name for tool in decision.tools])
        self.executive.apply(decision, occasion)

    def _payer(self, goal: Goal) -> Goal:
        """A model's sub-goals draw on one budget, or it could mint more by making them."""
        return self._agenda.root(goal) if goal.pursuit == MODEL else goal

    def _suspend(self, goal: Goal, verdict: Verdict, cause: str) -> None:
        self.cell.trace("verdict", goal=goal.id, verdict=verdict)
        self.executive.suspend(goal, cause)

    def _seconds_until_due(self) -> float | None:
        steady, wall = self._clock.steady(), self._clock.wall()
        waits = [
            due - steady for due in (self._dispatch.next_due(), self._questions.next_due()) if due
        ]
        waits += [
            min(goal.wake_at - wall, CLOCK_CHECK_SECONDS)
            for goal in self._agenda.goals.values()
            if goal.wake_at and goal.status in RUNNING
        ]
        return max(0, min(waits)) if waits else None
