"""What an utterance is: a new request, steering for one goal, or an answer to a question.

Readings are tried from the surest to the least sure, and the first that is taken up wins.
"""

import re
from collections.abc import Iterator

from nora.language.grammar import PARSERS, PRONOUNS, Match, kind_of
from nora.language.names import ARTICLES
from nora.language.phrasing import listing, lower_first, the
from nora.language.text import plain, yes_or_no
from nora.messages import Intent
from supervisor import answers, steering
from supervisor.beliefs import Beliefs, Focus
from supervisor.decision import Decision, Steer, Store, begin, clarify, otherwise, say
from supervisor.paraphrase import Paraphrases
from supervisor.questions import MODEL
from supervisor.skill import Request

FOCUS_SECONDS = 300
CLARIFICATION_SECONDS = 60
CANNOT = "I can't do that."
DIRECT = "direct.errand"
_FOLLOW_UP = re.compile(r"(?:(?:what|how) about |same for )?(.+)")


class Router:
    def __init__(self, beliefs: Beliefs, has_model: bool) -> None:
        self._beliefs, self._has_model = beliefs, has_model
        self._paraphrases = Paraphrases(beliefs.skills.examples)
        self._reading: Match | None = None
        beliefs.understand = lambda text: self._interpret(Intent(text=text), in_talk=False)

    def route(self, intent: Intent, stale: bool = False) -> Decision:
        beliefs = self._beliefs
        if beliefs.now - beliefs.focus.at > FOCUS_SECONDS:
            beliefs.focus = Focus()
        self._reading = None
        if intent.effector:
            title = f"Call {intent.effector}"
            decision = begin(
                DIRECT, title, "it has answered", name=intent.effector, args=intent.args
            )
        elif intent.goal and intent.verb:
            decision = steering.by_id(intent.goal, intent.verb, intent.text, beliefs)
        else:
            decision = self._interpret(intent, in_talk=not intent.read_only)
        steers = [op for op in decision.goals if isinstance(op, Steer) and op.verb != "progress"]
        if intent.read_only:
            stores = any(isinstance(op, Store) for op in decision.goals)
            return (
                say("From here I can answer, but not change anything.")
                if steers or stores
                else decision
            )
        if stale and any(op.verb == "answer" for op in steers):
            return Decision()  # An old yes is no leave. The question has been put again.
        self._attend(decision)
        return decision

    def _interpret(self, intent: Intent, in_talk: bool) -> Decision:
        last_resort = None
        for decision in self._readings(intent, in_talk):
            if decision is not None and not decision.last_resort:
                return decision
            last_resort = last_resort or decision
        self._reading = None
        if last_resort:
            return last_resort
        if self._has_model:
            title = " ".join(intent.text.split())[:120]
            return begin(MODEL, title, "the request has been met", request=intent.text)
        return say(CANNOT + (answers.reminder(self._beliefs) if in_talk else ""))

    def _readings(self, intent: Intent, in_talk: bool) -> Iterator[Decision | None]:
        beliefs, text = self._beliefs, intent.text
        matches = [self._with_pronouns(match) for match in beliefs.grammar.match(text)]
        known = [match for match in matches if not match.unknown]
        if in_talk:
            yield self._clarified(intent)
            yield answers.expected(text, beliefs)
            yield steering.amendment(text, beliefs)
        for match in known:
            yield self._handle(intent, match)
        for parser in beliefs.skills.parsers:
            if parsed := parser(text, beliefs):
                yield self._handle(intent, parsed)
        if in_talk:
            yield answers.free_form(text, beliefs, self._paraphrases)
            yield self._followed_up(intent)
            yield steering.amendment_for_model(text, beliefs)
        unknown = [self._unknown_name(match) for match in matches if match.unknown]
        if not any(unknown) and (near := self._paraphrases.match(text, beliefs.grammar)):
            yield self._handle_guess(intent, near)
        yield from unknown

    def _handle(self, intent: Intent, match: Match) -> Decision | None:
        for slot, values in match.ambiguous.items():
            others = {s: v for s, v in match.ambiguous.items() if s != slot}
            options = {
                value: match.model_copy(
                    update={"slots": match.slots | {slot: value}, "ambiguous": others}
                )
                for value in values
            }
            return clarify(
                f"Do you mean {listing([the(value) for value in values], 'or')}?", options
            )
        decision = self._beliefs.skills.handlers[match.intent](
            Request(intent, match), self._beliefs
        )
        if decision is not None:
            self._reading = match
        return decision

    def _handle_guess(self, intent: Intent, match: Match) -> Decision | None:
        """A guess may answer or look, but asks before it changes anything."""
        if not self._beliefs.grammar.phrases[match.intent].changes:
            return self._handle(intent, match)
        example = self._beliefs.skills.examples[match.intent][0].format(**match.slots)
        return clarify(f"Do you mean: {lower_first(example)}?", {"yes": match})

    def _clarified(self, intent: Intent) -> Decision | None:
        focus = self._beliefs.focus
        if not focus.clarification or self._beliefs.now - focus.at > CLARIFICATION_SECONDS:
            return None
        options = focus.clarification.options
        if chosen := answers.choice(intent.text, list(options)):
            return self._handle(intent, options[chosen])
        return (
            say("Okay.")
            if yes_or_no(intent.text) is False and len(plain(intent.text).split()) < 4
            else None
        )

    def _with_pronouns(self, match: Match) -> Match:
        """Fill "is it up?" with the name that was spoken of last."""
        for slot, heard in list(match.unknown.items()):
            if heard in PRONOUNS and (name := self._beliefs.focus.names.get(kind_of(slot))):
                match.slots[slot] = name
                del match.unknown[slot]
        return match

    def _followed_up(self, intent: Intent) -> Decision | None:
        """ "And the printer?" asks the last question again, of something else."""
        grammar, last = self._beliefs.grammar, self._beliefs.focus.match
        said = _FOLLOW_UP.fullmatch(plain(intent.text))
        if not (last and said) or grammar.phrases[last.intent].changes:
            return None
        for slot in last.slots:
            if len(values := grammar.names(kind_of(slot)).find(said[1]).values) == 1:
                return self._handle(
                    intent, Match(intent=last.intent, slots=last.slots | {slot: values[0]})
                )
        return None

    def _unknown_name(self, match: Match) -> Decision | None:
        """Only for what could be a name: a long stretch of words is some other request."""
        slot, heard = next(iter(match.unknown.items()))
        kind, name = kind_of(slot), [word for word in heard.split() if word not in ARTICLES]
        if heard in PRONOUNS and kind not in PARSERS:
            return otherwise(f"Which {kind} do you mean?")
        if (
            kind in PARSERS
            or not 0 < len(name) <= 3
            or match.literal < (8 if self._has_model else 4)
        ):
            return None
        hint = "" if self._beliefs.names(kind) else f" {self._beliefs.skills.names[kind]}"
        return otherwise(f"I can't do that: I don't know a {kind} called {' '.join(name)}.{hint}")

    def _attend(self, decision: Decision) -> None:
        focus, reading = self._beliefs.focus, self._reading
        focus.at, focus.match = self._beliefs.now, reading
        focus.clarification = decision.clarification
        if reading:
            kinds = self._beliefs.skills.names
            named = {kind_of(s): v for s, v in reading.slots.items() if kind_of(s) in kinds}
            focus.names = named or focus.names
            if reading.open_ended:
                focus.match = Match(intent=reading.intent, slots=named)  # Free text is not kept.
