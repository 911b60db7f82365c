"""The parser: which kind of home sentence an utterance is, if any, and what to say if it fails."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import asdict, replace
from functools import partial
from typing import Any

from nora.devices import COLOURS
from nora.language.durations import DURATION, numerals, take_duration
from nora.language.grammar import MAX_WORDS, Match
from nora.language.phrasing import sentence
from nora.language.text import words
from nora.switching import MAX_DELAY_SECONDS
from supervisor.beliefs import Beliefs
from supervisor.decision import Decision, clarify, otherwise, qualified
from supervisor.skill import Request
from supervisor.skills.home import acting, debts, replies, sightings
from supervisor.skills.home.afterthoughts import (
    Utterance,
    only_what_was,
    read_afterthought,
    read_no_restart,
    read_part_of_question,
    read_waiver,
    undoing,
)
from supervisor.skills.home.aliases import read_alias
from supervisor.skills.home.answering import enquire, looking
from supervisor.skills.home.catalogue import Catalogue, catalogue_of, squashed
from supervisor.skills.home.declaration import has_broker, reading, skill
from supervisor.skills.home.doubts import Ambiguous, NotUnderstood, Unfit, Unknown
from supervisor.skills.home.enquiries import read_condition, read_enquiry
from supervisor.skills.home.orders import (
    Incapable,
    Withdrawn,
    clauses_of,
    is_negated,
    order_of,
)
from supervisor.skills.home.targets import Resolver
from supervisor.skills.home.vocabulary import PRONOUNS
from supervisor.skills.home.watches import requested_event, watch
from supervisor.skills.home.wishes import Wish, has_verb

FOLLOW_UP_SECONDS = 60
MOST_QUESTIONS = 2  # About one sentence.

_QUESTION = re.compile(
    r"(is|are|was|were|has|have|did|does|do|what|which|who"
    r"|where|how|hows|tell|let me|check|see|find"
    r"|any\w*|status|state|read|give(?! (?:me|us) (?:some )?light)|list|show|i wonder)\b"
)
_MORE = re.compile(
    r"(?:(?:do the )?same (?:for|with|in)|also) (.+)|(?:do )?(.+?)(?: 1)?( too| as well)"
)
_GOING_ON = ("and ", "now the ")
_MEANT = re.compile(r"(?:no )?(?:and )?(?:sorry )?i meant? (.+)")
_OTHER_VALUE = re.compile(
    rf"(?:no |i meant? |make (?:it|that) |(?:how|what) about |try )+"
    rf"(?:(on|off|{'|'.join(COLOURS)})|(\d+(?: degrees| percent)?))(?: instead)?"
    r"|((?:back )?(?:on|off))(?: again)?"
)
_POLITE = re.compile(r"\b(please|(can|could|would|will) you)\b")
_GERUNDS = {
    "putting": "put",
    "setting": "set",
    "dimming": "dim",
    "closing": "close",
    "making": "make",
}
_WHY = (
    r"(?:it is (?:getting )?(?:too |a bit |so |really |very )?"
    r"(?:dark|bright|cold|hot|warm|stuffy|late|freezing|chilly)(?: in here| outside)?"
    r"|(?:i am|we are) (?:going to bed|off to bed|leaving|home|going out|cold|hot|back)"
    r"|good ?night|i can not see)"
)
_REASON = re.compile(
    rf"^{_WHY} (?:and )?(?:so )?(?:(?:can|could) you )?| (?:and |because )?{_WHY}$"
)
_OTHER_BUSINESS = re.compile(
    r"(?:(?:set|start|cancel)(?: (?!and\b)\S+){0,4} timer|set an alarm|play|pause|remind me|add"
    r"|stop the (?:music|radio)|what|how|is|are|tell me|let me know|check)\b"
)
_AND_OFF_AGAIN = re.compile(
    r"(\bon\b.*?) (?:and then|and|then) (?:turn|switch) (?:it|them)"
    r" (?:back )?off (?:again )?(?:in|after) "
)
# "All the lights and the den" is how a recogniser writes "in the den".
_AND_FOR_IN = re.compile(r"\b((?:the|all) (?:lights|lamps|fans|blinds)) and the (\w+)(?= o\w+$|$)")


@skill.parses
def about_the_home(text: str, beliefs: Beliefs) -> Match | None:
    said = numerals(text)
    if not 0 < said.count(" ") + bool(said) <= MAX_WORDS:
        return None
    catalogue = catalogue_of(beliefs) if has_broker(beliefs) else _NO_HOME
    focus = beliefs.focus.match
    last = focus.slots if focus and focus.intent in skill.handlers else {}
    listed = beliefs.just_found(looking) if "form" in last else None
    spoken_of = listed or last.get("things", last.get("changes", ()))
    recent = catalogue.sorted(catalogue.things.keys() & spoken_of)
    if not (has_broker(beliefs) or has_verb(said)):
        return None
    # The answer to a question about one thing has named it.
    named = last.get("named", [thing.id for thing in recent] if len(recent) == 1 else [])
    named = [] if listed and len(last["things"]) > 1 else named
    if beliefs.now - beliefs.focus.at > FOLLOW_UP_SECONDS:
        last = {}
    resolver = Resolver(catalogue, recent, named=set(named))
    return _understood(Utterance(text, beliefs, resolver, last), MOST_QUESTIONS)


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
    raw, said = utterance.raw, numerals(utterance.raw)
    yield partial(sightings.read_sighting, said, utterance.beliefs)
    asked = raw.rstrip().endswith("?") and not has_verb(said) and not _POLITE.search(words(raw))
    for text in utterance.forms(said, sensors=True):
        if event := requested_event(text):
            yield partial(_watch, *event, utterance)
        elif asked or _QUESTION.match(text) or text.startswith(("temperature", "humidity")):
            yield partial(_enquiry, text, utterance, asked)
        yield partial(read_alias, text, utterance.resolver)
        yield partial(read_waiver, text, utterance)
        yield partial(read_no_restart, text, utterance)
        yield partial(read_part_of_question, text, utterance)
        yield partial(read_afterthought, text, utterance)
    if is_negated(said):
        yield partial(_negated, said, utterance)
    elif not asked:
        for wording in _wordings(raw):
            yield from _orders(wording, utterance)


def _wordings(raw: str) -> Iterator[str]:
    """A comma may be a recogniser's whim, or stand for "and"."""
    pieces = [numerals(raw)]
    if len(parts := re.split(r"[,;]|\.(?= )", raw)) > 1:
        kept = (part for part in map(numerals, parts) if part not in ("", "nora", "thanks", "ok"))
        pieces.append(" and ".join(kept))
    for said in dict.fromkeys(pieces):
        said = _REASON.sub("", said)
        if " mind " in words(raw):
            said = re.sub(r"^\w+ing\b", lambda verb: _GERUNDS.get(verb[0], verb[0][:-3]), said)
        retraction = re.match(r"(no|wait)( and)? (.+)", said)
        yield retraction[3] if retraction and has_verb(retraction[3]) else said


def _orders(said: str, utterance: Utterance) -> Iterator[Callable[[], Match | None]]:
    said, other = _apart_from_other_business(_AND_OFF_AGAIN.sub(r"\1 for ", said))
    follows = said.startswith("do the ") or _OTHER_VALUE.fullmatch(said)
    if _QUESTION.match(said) and not follows:
        return
    extras: dict[str, Any] = {}
    for name, lead in (("delay", "in|after"), ("lasting", "for(?: the next)?")):
        if found := take_duration(said, after=lead):
            if re.search(rf"\S+ \S+ (?:{lead}) {DURATION} (and|then)\b(?! \d| a half)", said):
                return  # The time may be for only the first half of the sentence.
            extras[name], said = found
    for text in utterance.forms(said, sensors=False):
        yield partial(_order, text, extras, utterance, other)


def _apart_from_other_business(said: str) -> tuple[str, str]:
    """ "Turn off the lamp and set a timer": the rest of the sentence is another skill's."""
    for joint in re.finditer(r" and (?:then |also )?", said):
        before, after = said[: joint.start()], said[joint.end() :]
        if _OTHER_BUSINESS.match(after):
            return before, after
        # "Remind me to go out and turn off the lamp" is all one reminder.
        if (
            _OTHER_BUSINESS.match(before)
            and has_verb(after)
            and not re.search(r"^add|\b(to|if|when|how|what)\b", before)
        ):
            return after, before
    return said, ""


def _order(text: str, times: dict[str, float], utterance: Utterance, other: str = "") -> Match:
    before, restored = None, {}
    if (found := _AND_FOR_IN.search(text)) and squashed(found[2]) in utterance.catalogue.places:
        text = _AND_FOR_IN.sub(r"\1 in the \2", text)
    more, meant = _MORE.fullmatch(text), _MEANT.fullmatch(text)
    if utterance.last.get("wish") and (more or meant or words(utterance.raw).startswith(_GOING_ON)):
        before = Wish(**utterance.last["wish"])
        text = meant[1] if meant else (more[1] or more[2] + more[3]) if more else text
        restored = undoing(utterance.beliefs) if meant else {}
    if utterance.last.get("wish") and (value := _OTHER_VALUE.fullmatch(text)):
        text = f"set it to {value[2]}" if value[2] else f"turn it {value[1] or value[3]}"
    clauses = clauses_of(text, utterance.resolver, before)
    order = order_of(clauses, utterance.resolver)
    if times and len({id(clause.wish) for clause in clauses}) > 1:
        raise Unknown("Please give me timed orders one at a time.")
    if not all(0 < seconds <= MAX_DELAY_SECONDS for seconds in times.values()):
        raise Unknown("I can wait from a second to a week.")
    note = only_what_was(order, utterance) if re.search(r"\b(back|again)\b", text) else ""
    slots: dict[str, Any] = {"things": list(order.changes), "changes": restored | order.changes}
    slots |= {"named": [*order.named, *restored], "note": note}
    slots |= {"left_alone": [thing.id for thing in order.left_alone], "other": other}
    # "And the fan too" after a timed order would otherwise be done at once.
    slots |= {**times, "wish": None if times else asdict(order.wish)}
    return reading(acting.obey, **slots)


def _negated(said: str, utterance: Utterance) -> Match | None:
    wanted = re.sub(r"^.*?\b(not(?: ever)?|never|to) ", "", said)
    with suppress(Ambiguous, Withdrawn):
        _order(utterance.forms(wanted, sensors=False)[0], {}, utterance)
    beliefs, still = utterance.beliefs, ""
    if owed := debts.owed(beliefs):
        still = f' I\'m still due to {debts.errand(owed, beliefs)}, unless you say "leave it on".'
    elif pending := [g for g in beliefs.work if g.pursuit == qualified(acting.switching)]:
        still = f" I'm still due to {pending[0].title.lower()}, unless you cancel that."
    return reading(
        decline, text=f"Okay, I'm not doing that now.{still}" if still else "Okay, I won't."
    )


def _watch(event: str, repeats: bool, utterance: Utterance) -> Match:
    event = re.sub(r"\bswitches (?=on$|off$)", "turns ", event)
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


def _question(doubt: Ambiguous, utterance: Utterance, questions_left: int) -> Match:
    options = {}
    for name, things in doubt.options.items() if questions_left else ():
        resolver = replace(
            utterance.resolver, picks=utterance.resolver.picks | {doubt.phrase: things}
        )
        said = (thing.id for thing in things if utterance.catalogue.label(thing) in doubt.question)
        resolver.confirmed = {*resolver.confirmed, *said}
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
