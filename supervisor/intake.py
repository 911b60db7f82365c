"""Taking up the person's intents, each exactly once, and leaving a receipt for each."""

from nora.cell import Entry
from nora.errors import DiskFull
from nora.goals import Move
from nora.language.phrasing import sentence
from nora.messages import Intent, Receipt
from supervisor.agenda import Agenda
from supervisor.beliefs import Beliefs, Focus
from supervisor.decision import Decision, say
from supervisor.executive import REPLY_SECONDS, WISH_SECONDS, Executive, Occasion, explain
from supervisor.focus import Focuses
from supervisor.model.deliberator import Deliberator
from supervisor.routing import Router

MOST_CHOICES = 12  # They only prompt the recogniser.


class Intake:
    def __init__(
        self,
        beliefs: Beliefs,
        focuses: Focuses,
        agenda: Agenda,
        router: Router,
        executive: Executive,
        model: Deliberator,
    ) -> None:
        self._beliefs, self._agenda, self._router = beliefs, agenda, router
        self._executive, self._model, self._cell = executive, model, agenda.cell
        self._focuses = focuses
        # The latest intent that was taken up in the talk, with the focus as it was before.
        self._undo: tuple[Intent, Occasion, Focus] | None = None

    def take(self, entry: Entry) -> None:
        intent, age = Intent.model_validate(entry.value), self._agenda.clock.wall() - entry.at
        occasion = Occasion(None, entry.seq, intent.conversation, intent.read_only)
        occasion.stale = age > WISH_SECONDS
        receipt, self._beliefs.said_at = Receipt(intent=entry.seq), entry.at
        try:
            if intent.retracts:
                self._retract(intent.retracts)
            else:
                self._respond(intent, occasion, receipt)
        except DiskFull:
            raise
        except Exception as error:
            # The cursor must move on, or this intent would crash every restart.
            if intent.tentative:
                receipt.deferred = "unknown"
            else:
                self._executive.apply(say(sentence(explain(error))), occasion)
        receipt.goals = occasion.concerned
        self._cell.append("receipts", receipt)
        self._cell.advance("intents", entry.seq)
        self._agenda.settle()

    def _respond(self, intent: Intent, occasion: Occasion, receipt: Receipt) -> None:
        self._focuses.turn_to(intent.conversation)
        before = self._beliefs.focus.model_copy()
        decision = self._router.route(intent, occasion.stale)
        if not isinstance(decision, Decision):
            receipt.deferred = decision
            return
        self._executive.apply(decision, occasion)
        if asked := decision.clarification:
            choices = ["yes", "no"] if "yes" in asked.options else [*asked.options][:MOST_CHOICES]
            line = {"kind": "ask", "intent": occasion.intent, "choices": choices}
            line["conversation"] = intent.conversation
            self._agenda.say(asked.text, None, REPLY_SECONDS, **line)
        if intent.read_only:
            return
        self._undo, focus = (intent, occasion, before), self._beliefs.focus
        self._model.interrupt()
        if occasion.subjects:
            focus.goal = occasion.subjects[0] if len(set(occasion.subjects)) == 1 else None
            focus.goal_at = focus.at
        self._focuses.save()
        reading = focus.match.intent if focus.match else None
        self._cell.trace(
            "decision", intent=occasion.intent, reading=reading, goals=occasion.concerned
        )

    def _retract(self, seq: int) -> None:
        for goal in self._beliefs.work:
            if goal.origin == seq:
                self._executive.end(goal, Move.STOP)
        if self._undo and self._undo[1].intent == seq:
            intent, occasion, focus = self._undo
            self._focuses.turn_to(intent.conversation)
            self._beliefs.focus = focus
            self._focuses.save()
            if intent.tentative:  # It changed nothing, so it need leave no record.
                self._agenda.discard(occasion.begun)
