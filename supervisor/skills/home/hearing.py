"""The parser: which kind of home sentence an utterance is, if any, and what to say if it fails."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from typing import Any

from nora.language.durations import numerals, take_duration
from nora.language.grammar import MAX_WORDS, Match
from nora.language.phrasing import sentence
from nora.language.text import words
from supervisor.beliefs import Beliefs
from supervisor.decision import Decision, clarify, otherwise, qualified
from supervisor.skill import Request
from supervisor.skills.home import acting, replies, sightings
from supervisor.skills.home.aliases import read_alias
from supervisor.skills.home.answering import enquire
from supervisor.skills.home.catalogue import Catalogue, catalogue_of, respelt
from supervisor.skills.home.declaration import has_broker, reading, skill
from supervisor.skills.home.enquiries import read_condition, read_enquiry
from supervisor.skills.home.orders import Incapable, Withdrawn, clauses_of, is_negated, order_of
from supervisor.skills.home.targets import Ambiguous, NotUnderstood, Resolver, Unfit, Unknown
from supervisor.skills.home.vocabulary import PRONOUNS
from supervisor.skills.home.watches import requested_event, watch
from supervisor.skills.home.wishes import Wish, has_verb

FOLLOW_UP_SECONDS = 60
MAX_DELAY_SECONDS = 7 * 86_400
MOST_QUESTIONS = 2  # About one sentence.

_QUESTION = re.compile(
    r"(is|are|was|were|has|have|did|does|do|what|which|who|where|how|hows|tell|let me|check|see|find"
    r"|any\w*|status|state|read|give|list|show|i wonder)\b"
)
_UNDO = re.compile(
    r"(no )?(undo( that| it)?|(put|change|set|turn|switch) (it|that|them) back( (to )?(how|as|the way) \w+ \w+)?)"
)
_MORE = re.compile(r"(?:(?:do the )?same (?:for|with|in)|also) (.+)|(.+ (?:too|as well))")
_SPARING = re.compile(r"(?:no )?(?:except(?: for)?|not|apart from) (.+)")


@dataclass
class Utterance:
    raw: str
    beliefs: Beliefs
    resolver: Resolver
    last: dict[str, Any]  # The slots of the sentence before, if it was about the home.

    @property
    def catalogue(self) -> Catalogue:
        return self.resolver.catalogue

    def forms(self, text: str, sensors: bool) -> list[str]:
        """With names protected from the grammar, and then without: "the light a bit dimmer"."""
        said = respelt(re.sub(r"\b(that|this) 1\b", "it", text))
        return list(dict.fromkeys([self.catalogue.marked(said, sensors), " ".join(said)]))


@skill.parses
def about_the_home(text: str, beliefs: Beliefs) -> Match | None:
    said = numerals(text)
    if not 0 < said.count(" ") + bool(said) <= MAX_WORDS:
        return None
    catalogue = catalogue_of(beliefs) if has_broker(beliefs) else _NO_HOME
    focus = beliefs.focus.match
    last = focus.slots if focus and focus.intent in skill.handlers else {}
    recent = catalogue.sorted(catalogue.things.keys() & last.get("things", last.get("changes", ())))
    if not (has_broker(beliefs) or has_verb(said)):
        return None
    if beliefs.now - beliefs.focus.at > FOLLOW_UP_SECONDS:
        last = {}
    return _understood(Utterance(text, beliefs, Resolver(catalogue, recent), last), MOST_QUESTIONS)


def _understood(utterance: Utterance, questions_left: int) -> Match | None:
    faults: list[NotUnderstood] = []
    for attempt in _attempts(utterance):
        try:
            if match := attempt():
                return match
        except Withdrawn:
            return reading(decline, text="Okay, I won't.")
        except Ambiguous as doubt:
            return _question(doubt, utterance, questions_left)
        except NotUnderstood as fault:
            faults.append(fault)
    excuse = next(filter(None, (_excuse(fault, utterance) for fault in faults)), None)
    return reading(decline, text=excuse) if excuse else None


def _attempts(utterance: Utterance) -> Iterator[Callable[[], Match | None]]:
    said = numerals(utterance.raw)
    if sighting := sightings.read_sighting(said, utterance.beliefs):
        yield lambda: sighting
    asked = utterance.raw.rstrip().endswith("?") and not has_verb(said)
    for text in utterance.forms(said, sensors=True):
        if event := requested_event(text):
            yield lambda: _watch(*event, utterance)  # noqa: B023 (called before the next turn)
        elif asked or _QUESTION.match(text) or text.startswith(("temperature", "humidity")):
            yield lambda: _enquiry(text, utterance, asked)  # noqa: B023
        yield lambda: read_alias(text, utterance.resolver)  # noqa: B023
        yield lambda: _afterthought(text, utterance)  # noqa: B023
    if is_negated(said):
        yield lambda: _negated(said, utterance)
    elif not _QUESTION.match(said) or said.startswith("do the same"):
        if asked and not re.match(r"(can|could|would|will) |.*\bplease\b", words(utterance.raw)):
            return
        pieces = re.split(r"[,;]|\.(?= )", utterance.raw)
        listed = " and ".join(
            p for p in map(numerals, pieces) if p not in ("", "nora", "thanks", "ok")
        )
        for form in dict.fromkeys([said, listed] if len(pieces) > 1 else [said]):
            yield from _orders(
                re.sub(
                    r"^(no|wait)( and)? (?=\w+ )",
                    lambda m: "" if has_verb(form[m.end() :]) else m[0],
                    form,
                ),
                utterance,
            )  # noqa: B023


def _orders(said: str, utterance: Utterance) -> Iterator[Callable[[], Match | None]]:
    times = {}
    for name, lead in (("delay", "in|after"), ("lasting", "for(?: the next)?")):
        if found := take_duration(said, after=lead):
            times[name], said = found
    for text in utterance.forms(said, sensors=False):
        yield lambda: _order(text, times, utterance)  # noqa: B023


def _order(text: str, times: dict[str, float], utterance: Utterance) -> Match:
    before = None
    more = _MORE.fullmatch(text)
    if "wish" in utterance.last and (more or words(utterance.raw).startswith("and ")):
        before, text = Wish(**utterance.last["wish"]), (more[1] or more[2]) if more else text
    clauses = clauses_of(text, utterance.resolver, before)
    order = order_of(clauses, utterance.resolver)
    if times and len({id(clause.wish) for clause in clauses}) > 1:
        raise Unknown("Please give me timed orders one at a time.")
    if not all(0 < seconds <= MAX_DELAY_SECONDS for seconds in times.values()):
        raise Unknown("I can wait from a second to a week.")
    left = [thing.id for thing in order.left_alone]
    return reading(
        acting.obey, changes=order.changes, left_alone=left, wish=asdict(order.wish), **times
    )


def _negated(said: str, utterance: Utterance) -> Match | None:
    wanted = re.sub(r"^.*?\b(not(?: ever)?|never|to) ", "", said)
    with suppress(Ambiguous, Withdrawn):
        _order(utterance.forms(wanted, sensors=False)[0], {}, utterance)
    pending = [g for g in utterance.beliefs.work if g.pursuit == qualified(acting.switching)]
    still = (
        f" I'm still due to {pending[0].title.lower()}, unless you cancel that." if pending else ""
    )
    return reading(
        decline, text=f"Okay, I'm not doing that now.{still}" if still else "Okay, I won't."
    )


def _watch(event: str, repeats: bool, utterance: Utterance) -> Match:
    widely = bool(re.search(r"\b(an?|any\w*) ", event))
    condition, things = read_condition(event, utterance.resolver, widely)
    if re.search(r"\b(all|every\w*|both)\b", event):
        raise NotUnderstood
    ids = [thing.id for thing in things]
    return reading(watch, things=ids, condition=condition.model_dump(), repeats=repeats)


def _enquiry(text: str, utterance: Utterance, asked: bool) -> Match:
    enquiry = read_enquiry(text, utterance.resolver, asked)
    condition = enquiry.condition and enquiry.condition.model_dump()
    ids = [thing.id for thing in enquiry.things]
    return reading(
        enquire, things=ids, form=enquiry.form, condition=condition, aspect=enquiry.aspect
    )


def _afterthought(text: str, utterance: Utterance) -> Match | None:
    """What only makes sense straight after another sentence about the home."""
    last, resolver = utterance.last, utterance.resolver
    sparing = _SPARING.fullmatch(text)
    if "changes" in last and (sparing or _UNDO.fullmatch(text)):
        back = acting.reversal(acting.last_reports(utterance.beliefs))
        spared = resolver.spared(sparing[1]) if sparing else back.keys()
        if not (changes := {key: change for key, change in back.items() if key in spared}):
            raise Unknown("I don't know how that was before, so I can't put it back.")
        return reading(acting.obey, changes=changes)
    about = re.fullmatch(r"(?:what|how) about (.+)", text)
    if "form" in last and (about or words(utterance.raw).startswith("and ")):
        kinds = {(t.kind, t.sort) for t in resolver.recent}
        tag = last["aspect"] or next(iter(kinds), ("", ""))[0]
        things = resolver.things(
            about[1] if about else text,
            lambda t: (
                (t.kind, t.sort) in kinds
                or t.id in resolver.catalogue.tagged[tag]
                or (not last["aspect"] and t.states == resolver.recent[0].states != [])
            ),
            tag,
            True,
        )
        return reading(enquire, **last | {"things": [thing.id for thing in things]})
    return None


def _question(doubt: Ambiguous, utterance: Utterance, questions_left: int) -> Match:
    options = {}
    for name, things in doubt.options.items() if questions_left else ():
        resolver = replace(
            utterance.resolver, picks=utterance.resolver.picks | {doubt.phrase: things}
        )
        if match := _understood(replace(utterance, resolver=resolver), questions_left - 1):
            options[name] = match.model_dump(exclude_defaults=True)
    if not options:
        return reading(decline, text="Several of those names are unclear. Please say them in full.")
    return reading(which, question=doubt.question, options=options)


def _excuse(fault: NotUnderstood, utterance: Utterance) -> str | None:
    catalogue, said = utterance.catalogue, numerals(utterance.raw)
    ordered = bool(
        re.match(r"(turn|switch) (on|off) |(turn|switch) .* (on|off)$|dim |(un)?lock ", said)
    )
    if isinstance(fault, Incapable):
        pronoun = not PRONOUNS.isdisjoint(said.split())
        what = replies.names(fault.things, catalogue)
        beyond = fault.wish.number is not None and any(thing.can for thing in fault.things)
        reply = f"{what} can't be set to that" if beyond else f"{what} can't do that"
        return (
            sentence(reply)
            if has_verb(said) and (ordered or not pronoun or fault.wish.attribute)
            else None
        )
    if isinstance(fault, Unfit) and len(fault.things) == 1 and re.match("is |are ", said):
        return sentence(f"{replies.names(fault.things, catalogue)} doesn't report that")
    spoken_to = (
        has_verb(said)
        or _QUESTION.match(said)
        or re.match("call|rename|when i|not|except|undo", said)
    )
    if not (
        isinstance(fault, Unknown)
        and spoken_to
        and (fault.homely or (ordered and catalogue.things))
    ):
        return None
    if not has_broker(utterance.beliefs):
        return f"I can't do that. {skill.names['device']}" if has_verb(said) else None
    if trouble := utterance.beliefs.world("home/broker", {}).get("fault"):
        return sentence(trouble)
    return fault.reply if catalogue.things else "I haven't found any devices in the home yet."


@skill.hears()
def decline(request: Request, _: Beliefs) -> Decision:
    return otherwise(request["text"])


@skill.hears()
def which(request: Request, _: Beliefs) -> Decision:
    return clarify(
        request["question"], {name: Match(**m) for name, m in request["options"].items()}
    )


@skill.notices("home")
def index_early(_: object, beliefs: Beliefs) -> Decision:
    """So that the first request after a change does not wait for the index."""
    catalogue_of(beliefs)
    return Decision()


_NO_HOME = Catalogue([])
