"""Questions rise from an effector or a sub-goal, goal by goal, until someone can answer."""

from collections.abc import Iterator

from nora import policy
from nora.goals import RUNNING, Goal, Question
from nora.language.text import yes_or_no
from nora.settings.governor import Limits
from supervisor.agenda import Agenda

MODEL = "model"
TIMES_PUT = 2


class Questions:
    def __init__(self, agenda: Agenda, limits: Limits) -> None:
        self._agenda, self._limits = agenda, limits
        self._due: dict[str, float] = {}  # By the asking goal.

    def pose(self, goal: Goal, question: Question) -> None:
        """Only the person can give leave. Anything else is first tried against what is known."""
        goal.question = question
        self._agenda.touch(goal)
        if question.kind != "open":
            self._put(goal)
        elif (known := self._known(goal, question)) is not None:
            self.answer(goal, known)
        else:
            callers = list(self._agenda.lineage(goal))
            self._offer(goal, callers if question.call else callers[1:])

    def pass_up(self, goal: Goal) -> None:
        """Its holder could not answer."""
        assert goal.question and goal.question.holder
        self._offer(goal, list(self._agenda.lineage(self._agenda.goals[goal.question.holder]))[1:])

    def answer(self, goal: Goal, text: str) -> bool:
        """Send the answer down. False if it refuses the leave that was asked for."""
        question, goal.question = goal.question, None
        assert question
        self._due.pop(goal.id, None)
        self._agenda.touch(goal)
        owed = goal.owed.get(question.call or "")
        if question.kind == "open":
            goal.answers[question.text] = text
            if owed:
                owed.call.answers[question.text] = text
        elif owed and question.relayed:
            owed.call.answers[question.text] = "yes" if yes_or_no(text) else "no"
        elif owed:
            agreed = yes_or_no(text)
            if agreed is False or not (agreed or question.kind == "pin"):
                return False
            # Without the PIN, if one is set, the call is held again and asks for it.
            owed.approved = not (question.guarded and self.wants_pin(goal))
            goal.stale, goal.restored = False, False
        return True

    def wants_pin(self, goal: Goal) -> bool:
        """Whether one is set, and has not just been given in the goal's own conversation."""
        cell, talk = self._agenda.cell, self._agenda.root(goal).conversation
        if not (cell.get("voice/has-pin") or (cell.store.home.root / policy.PIN_FILE).exists()):
            return False
        grant = cell.item("grant")
        fresh = grant and policy.grant_holds(grant.at, self._agenda.clock.wall())
        return not (grant and fresh and grant.value == talk)

    def restart(self, goal: Goal) -> None:
        """After a restart or a resumption, the person hears the question afresh."""
        if goal.question and goal.question.holder is None and goal.status in RUNNING:
            goal.question.times_put = 0
            self._put(goal)

    def next_due(self) -> float | None:
        return min(self._due.values(), default=None)

    def expired(self) -> Iterator[Goal]:
        """Put overdue questions once more, and yield the goals whose second chance has passed."""
        now = self._agenda.clock.steady()
        for goal_id in [goal_id for goal_id, due in self._due.items() if due <= now]:
            del self._due[goal_id]
            goal = self._agenda.goals.get(goal_id)
            if goal and goal.question and goal.status in RUNNING:
                if goal.question.times_put < TIMES_PUT:
                    self._put(goal)
                else:
                    yield goal

    def _known(self, goal: Goal, question: Question) -> str | None:
        for asker in self._agenda.lineage(goal):
            if question.text in asker.answers:
                return asker.answers[question.text]
        known = self._agenda.cell.enter(goal.id).environment.get(question.about)
        return None if known is None else str(known)

    def _offer(self, goal: Goal, callers: list[Goal]) -> None:
        """A skill knows no more than its environment, so only a model is worth consulting."""
        assert goal.question
        goal.question.holder = next((c.id for c in callers if c.pursuit == MODEL), None)
        self._agenda.touch(goal)
        if goal.question.holder is None and goal.status in RUNNING:
            self._put(goal)

    def _put(self, goal: Goal) -> None:
        question, seconds = goal.question, self._limits.question_seconds
        assert question
        text = f"I still need to know. {question.text}" if question.times_put else question.text
        question.times_put += 1
        question.conversation = self._agenda.root(goal).conversation
        question.put_at = self._agenda.clock.wall()
        self._due[goal.id] = self._agenda.clock.steady() + seconds
        self._agenda.touch(goal)
        pin = question.kind == "pin"
        self._agenda.say(text, goal, seconds, kind="ask", choices=question.choices, wants_pin=pin)
