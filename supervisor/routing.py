"""What an utterance is: a new request, steering for one goal, or an answer to a question.

Readings are tried from the surest to the least sure, and the first that is taken up wins.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from nora.language.grammar import PARSERS, PRONOUNS, Match, kind_of
from nora.language.names import ARTICLES
from nora.language.phrasing import listing, lower_first, the
from nora.language.repairs import is_withdrawn, repaired, swallows_correction
from nora.language.rewording import rewordings
from nora.language.text import plain, yes_or_no
from nora.messages import Intent
from supervisor import answers, gist, steering
from supervisor.beliefs import Beliefs
from supervisor.decision import Create, Decision, Steer, begin, clarify, otherwise, say
from supervisor.paraphrase import NEAR, NEAR_WITH_NO_MODEL, Paraphrases
from supervisor.questions import MODEL
from supervisor.skill import Parser, Request

CLARIFICATION_SECONDS = 60
MOST_CONSULTED = 20
CARRIED = {"result"}  # Free text is not kept in the focus, but a sum's result is.
CANNOT = "I can't do that."
READ_ONLY = "From here I can answer, but not change anything."
DIRECT, RECALL, VERBATIM = "direct.errand", "memory.recall", "commands.free_form"
_FOLLOW_UP = re.compile(r"(?:(?:what|how) about |same for )?(.+?)(?: one)?(?: then)?")
_REASON = re.compile(r"[,;.] (?=(?:it|that|they|we|i)\b)| because ", re.IGNORECASE)
_AFTERTHOUGHT = re.compile(r"^also | (too|as well|also|instead)$")

Deferral = Literal["complete", "unknown"]


class Reading(NamedTuple):
    decision: Decision
    match: Match | None = None
    consulted: Sequence[str] = ()
    replies: bool = False  # To something that Nora asked.


class Router:
    def __init__(self, beliefs: Beliefs, has_model: bool) -> None:
        self._beliefs, self._has_model = beliefs, has_model
        self.paraphrases = Paraphrases(beliefs.skills.examples, beliefs.meaning)
        self._may_guess = True
        self._reads_hints = True
        beliefs.understand = self._understand

    def route(self, intent: Intent, stale: bool = False) -> Decision | Deferral:
        self._may_guess = not intent.tentative
        reading = self._read(intent)
        decision, match = reading.decision, reading.match
        if intent.tentative and (deferral := "unknown" if stale else self._deferral(reading)):
            return deferral
        if intent.read_only:
            return say(READ_ONLY) if self._changes(decision, match) else decision
        if stale and _answers(decision):
            return Decision()  # An old yes is no leave. The question has been put again.
        self._attend(reading)
        return decision

    def _understand(self, text: str) -> Decision:
        """Part of a sentence hints at nothing: "it is dark at five" asks for no light at five."""
        before, self._reads_hints = self._reads_hints, False
        try:
            return self._interpret(Intent(text=text), False).decision
        finally:
            self._reads_hints = before

    def _read(self, intent: Intent) -> Reading:
        if name := intent.effector:
            return Reading(
                begin(DIRECT, f"Call {name}", "it has answered", name=name, args=intent.args)
            )
        if intent.goal and intent.verb == "answer":
            return Reading(answers.by_id(intent, self._beliefs))
        if intent.goal and intent.verb:
            return Reading(steering.by_id(intent.goal, intent.verb, intent.text, self._beliefs))
        return self._interpret(intent, in_talk=not intent.read_only)

    def _changes(self, decision: Decision, match: Match | None) -> bool:
        looks = (
            isinstance(op, Create) or (isinstance(op, Steer) and op.verb == "progress")
            for op in decision.goals
        )
        return not all(looks) or bool(match and self._beliefs.grammar.phrases[match.intent].changes)

    def _deferral(self, reading: Reading) -> Deferral | None:
        """Why speech that may yet go on must wait, if it must."""
        decision, match = reading.decision, reading.match
        if match is None:
            return "complete" if reading.replies or decision.goals else "unknown"
        # A refusal may be of a name that is only half said, or that a second hearing gets right.
        refusal = decision.last_resort and not decision.goals and (match.slots or not match.literal)
        unsafe = reading.replies or match.open_ended or self._changes(decision, match)
        if refusal or (match.guessed and unsafe):
            return "unknown"
        return "complete" if unsafe or decision.clarification else None

    def _interpret(self, intent: Intent, in_talk: bool) -> Reading:
        if is_withdrawn(intent.text):
            return Reading(otherwise("Okay, I won't."), replies=True)
        matches = self._matches(intent.text)
        reading = _first_claim(self._sure_readings(intent, matches, in_talk))
        if reading and _mishears_correction(intent.text, reading):
            mended = intent.model_copy(update={"text": repaired(intent.text) or ""})
            return self._interpret(mended, in_talk)
        unclaimed = in_talk and (reading is None or reading.decision.last_resort)
        if unclaimed and (stray := answers.stray(intent.text, self._beliefs)):
            return Reading(stray, replies=True)
        # A last resort that had only some of the words in its template may yet be outbid.
        doubtful = reading is None or (
            _declines(reading) and bool(reading.match and reading.match.open_ended)
        )
        if doubtful and self._may_guess:
            reading = _first_claim(self._guesses(intent, matches, in_talk), reading)
        elif reading and _declines(reading) and self._may_guess:
            reading = _first_claim([self._reworded(intent, in_talk)], reading)
        if reading:
            return reading
        if self._has_model and self._may_guess:
            title = " ".join(intent.text.split())[:120]
            return Reading(begin(MODEL, title, "the request has been met", request=intent.text))
        return Reading(say(CANNOT + (answers.reminder(self._beliefs) if in_talk else "")))

    def _matches(self, text: str) -> list[Match]:
        return [self._with_pronouns(match) for match in self._beliefs.grammar.match(text)]

    def _reworded(self, intent: Intent, in_talk: bool) -> Reading | None:
        """The first plainer wording that is taken up. What was only hinted at is offered."""
        excuse = None
        for text, nearness in rewordings(intent.text):
            if nearness != "same" and not self._reads_hints:
                break
            plainer = intent.model_copy(update={"text": text})
            steers = in_talk and nearness == "same"
            reading = _first_claim(self._requests(plainer, self._matches(text), steers))
            if reading is None:
                continue
            if _declines(reading):
                recalled = reading.match and reading.match.intent == RECALL
                excuse = excuse or (reading if nearness == "same" or recalled else None)
            elif nearness != "hinted":
                return reading
            elif reading.match and reading.decision.goals:
                return Reading(clarify(f"Shall I {text}?", {"yes": reading.match}))
        return excuse

    def _sure_readings(
        self, intent: Intent, matches: list[Match], in_talk: bool
    ) -> Iterator[Reading | None]:
        if in_talk:
            yield self._clarified(intent)
            yield _plainly(answers.expected(intent.text, self._beliefs), replies=True)
        yield from self._requests(intent, matches, in_talk)

    def _requests(
        self, intent: Intent, matches: list[Match], in_talk: bool
    ) -> Iterator[Reading | None]:
        beliefs, text = self._beliefs, intent.text
        yield from self._parsed(intent, beliefs.skills.first_parsers)
        if in_talk:
            yield _plainly(steering.amendment(text, beliefs))
        yield from self._by_skills(intent, matches)
        if (bare := _AFTERTHOUGHT.sub("", plain(text))) != plain(text):
            if in_talk:
                yield _plainly(steering.amendment_for_model(text, beliefs, by_name=True))
            # With nothing to amend, "also check the printer" is a request of its own.
            yield from self._by_skills(
                intent.model_copy(update={"text": bare}), beliefs.grammar.match(bare)
            )

    def _by_skills(self, intent: Intent, matches: list[Match]) -> Iterator[Reading | None]:
        yield from (self._handle(intent, match) for match in matches if not match.unknown)
        yield from self._parsed(intent, self._beliefs.skills.parsers)

    def _parsed(self, intent: Intent, parsers: list[Parser]) -> Iterator[Reading | None]:
        for parser in parsers:
            if parsed := parser(intent.text, self._beliefs):
                yield self._handle(intent, parsed)

    def _guesses(
        self, intent: Intent, matches: list[Match], in_talk: bool
    ) -> Iterator[Reading | None]:
        beliefs, text = self._beliefs, intent.text
        if in_talk:
            yield _plainly(answers.free_form(text, beliefs, beliefs.meaning))
            yield self._followed_up(intent)
            if reason := _REASON.search(text):
                yield _plainly(steering.amendment(text[: reason.start()], beliefs))
        yield _plainly(gist.steering_in(text, beliefs))
        if in_talk:
            yield _plainly(steering.amendment_for_model(text, beliefs))
        if reworded := self._reworded(intent, in_talk):
            yield reworded
            if reworded.decision.goals:
                return
        strange = [match for match in matches if match.unknown]
        unknown = next(filter(None, (self._unknown_name(m, strange) for m in strange)), None)
        nearness = NEAR if self._has_model else NEAR_WITH_NO_MODEL
        if not unknown and (near := self.paraphrases.match(text, beliefs.grammar, nearness)):
            yield self._handle_guess(intent, near)
        yield _plainly(unknown)

    def _handle(self, intent: Intent, match: Match) -> Reading | None:
        for slot, values in match.ambiguous.items():
            others = {s: v for s, v in match.ambiguous.items() if s != slot}
            options = {
                value: match.model_copy(
                    update={"slots": match.slots | {slot: value}, "ambiguous": others}
                )
                for value in values
            }
            names = listing([the(value) for value in values], "or", most=6)
            return Reading(clarify(f"Do you mean {names}?", options))
        beliefs = self._beliefs
        beliefs.consulted.clear()
        decision = beliefs.skills.handlers[match.intent](Request(intent, match), beliefs)
        if decision is None:
            return None
        return Reading(decision, match, list(beliefs.consulted)[:MOST_CONSULTED])

    def _handle_guess(self, intent: Intent, match: Match) -> Reading | None:
        """A guess may answer or look, but asks before it changes anything."""
        reading = self._handle(intent, match)
        if reading is None or not self._beliefs.grammar.phrases[match.intent].changes:
            return reading
        if not reading.decision.goals:
            return None
        example = self._beliefs.skills.examples[match.intent][0].format(**match.slots)
        return Reading(clarify(f"Do you mean: {lower_first(example)}?", {"yes": match}))

    def _clarified(self, intent: Intent) -> Reading | None:
        focus = self._beliefs.focus
        if not focus.clarification or self._beliefs.now - focus.at > CLARIFICATION_SECONDS:
            return None
        options = focus.clarification.options
        if "yes" in options and answers.asked_since(self._beliefs):
            return None
        chosen = answers.choice(intent.text, list(options))
        if chosen == "yes" and answers.is_talked_over(focus.at, intent.text, self._beliefs):
            again = Reading(Decision(clarification=focus.clarification), replies=True)
            return None if answers.is_nod(intent.text) else again
        if chosen:
            if reading := self._handle(intent, options[chosen]):
                reading.decision.last_resort = False
            return reading and reading._replace(replies=True)
        declined = yes_or_no(intent.text) is False and len(plain(intent.text).split()) < 4
        return Reading(say("Okay."), replies=True) if declined else None

    def _with_pronouns(self, match: Match) -> Match:
        """Fill "is it up?" with the name that was spoken of last."""
        for slot, heard in list(match.unknown.items()):
            if heard in PRONOUNS and (name := self._beliefs.focus.names.get(kind_of(slot))):
                match.slots[slot] = name
                del match.unknown[slot]
        return match

    def _followed_up(self, intent: Intent) -> Reading | None:
        """ "And the printer?" asks the last question again, of something else."""
        grammar, last = self._beliefs.grammar, self._beliefs.focus.match
        said = _FOLLOW_UP.fullmatch(plain(intent.text))
        if not (last and said) or grammar.phrases[last.intent].changes:
            return None
        for slot in last.slots:
            if len(values := grammar.names(kind_of(slot)).find(said[1]).values) == 1:
                slots = last.slots | {slot: values[0]}
                return self._handle(intent, Match(intent=last.intent, slots=slots))
        return None

    def _unknown_name(self, match: Match, rivals: list[Match]) -> Decision | None:
        """Only for what could be a name: a long stretch of words is some other request."""
        slot, heard = next(iter(match.unknown.items()))
        if kind_of(slot) in PARSERS:
            return None
        tied = (m.unknown.items() for m in rivals if m.literal == match.literal)
        kinds = {kind_of(s) for unknown in tied for s, h in unknown if h == heard} - PARSERS.keys()
        kind, name = listing(sorted(kinds), "or"), [w for w in heard.split() if w not in ARTICLES]
        if heard in PRONOUNS:
            return otherwise(f"Which {kind} do you mean?")
        if not 0 < len(name) <= 3 or match.literal < (8 if self._has_model else 4):
            return None
        hints = [self._beliefs.skills.names[k] for k in sorted(kinds) if not self._beliefs.names(k)]
        refusal = f"I can't do that: I don't know a {kind} called {' '.join(name)}."
        return otherwise(" ".join([refusal, *filter(None, hints)]))

    def _attend(self, reading: Reading) -> None:
        focus, match = self._beliefs.focus, reading.match
        focus.at, focus.clarification = self._beliefs.now, reading.decision.clarification
        if not match and _answers(reading.decision):
            return  # The talk is still about what the question was about.
        focus.match, focus.consulted = match, list(reading.consulted)
        if match:
            kinds = self._beliefs.skills.names
            named = {kind_of(s): v for s, v in match.slots.items() if kind_of(s) in kinds}
            focus.names = named or focus.names
            if match.open_ended:
                kept = {slot: match.slots[slot] for slot in match.slots.keys() & CARRIED}
                focus.match = Match(intent=match.intent, slots=named | kept)


def _answers(decision: Decision) -> bool:
    return any(isinstance(op, Steer) and op.verb == "answer" for op in decision.goals)


def _plainly(decision: Decision | None, replies: bool = False) -> Reading | None:
    return None if decision is None else Reading(decision, replies=replies)


def _declines(reading: Reading) -> bool:
    decision = reading.decision
    return decision.last_resort and not (decision.goals or decision.clarification)


def _mishears_correction(text: str, reading: Reading) -> bool:
    slots = reading.match.slots.values() if reading.match else ()
    verbatim = reading.match and reading.match.intent == VERBATIM
    return not verbatim and any(swallows_correction(text, s) for s in slots if isinstance(s, str))


def _first_claim(
    readings: Iterable[Reading | None], fallback: Reading | None = None
) -> Reading | None:
    """Among last resorts, one that does something beats one that only says that it cannot."""
    fallbacks = [fallback] if fallback else []
    for reading in filter(None, readings):
        if not reading.decision.last_resort:
            return reading
        fallbacks.append(reading)
    acting = (r for r in fallbacks if r.decision.goals or r.decision.clarification)
    return next(acting, fallbacks[0] if fallbacks else None)
