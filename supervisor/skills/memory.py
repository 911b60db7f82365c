"""Remembering what the person says to, in their own words. Each fact is a key of `notes/facts/`."""

import hashlib
import re

from jellyfish import metaphone

from nora.cell import room
from nora.errors import DiskFull
from nora.language.grammar import Match
from nora.language.phrasing import count, listing, retold, sentence
from nora.language.text import is_question, plain, words
from nora.settings.model import ModelSettings
from supervisor.beliefs import Beliefs
from supervisor.decision import Decision, clarify, erase, otherwise, qualified, say, store
from supervisor.meaning import content_words
from supervisor.skill import Request, Skill

MOST_FACTS = 500
LONGEST_FACT = 500
TOLD_ALOUD = 5

_TO_KEEP = (
    r"remember|do not forget|(keep|bear) in mind|(make|take|save|keep|leave) a note"
    r"|note|memori[sz]e"
)
_KEEP = re.compile(
    rf"(also )?({_TO_KEEP}) (?!(to(?! self)|me|(that|the) time (i|we|s?he|they|you|when)"
    r"|my (voice|name)$|where|what|when|who|how)\b)"
)
_LEAD_IN = re.compile(
    r".*?\b(remember|forget|in mind|note|memori[sz]e)\b(\W+(for me|please|down|to self))*"
    r"(\W+(that|this(?=\s*[:,]))(?!['’]))?[\s:,]+",
    re.IGNORECASE | re.DOTALL,
)
_COURTESY = re.compile(r"(\W+(please|thanks|thank you|for me|nora))*[\s.!?]*$", re.IGNORECASE)
_ASKS = re.compile(r"(tell me|remind me|do you (know|remember|recall)|remember)\b")
_FILLER = content_words(
    "put keep kept leave left say said tell told remind remember recall know find hide hid store"
    " live get got go again about has have had name called many much kind there stuff"
)
# A newer fact of one of these shapes, about the same thing, is a correction of the older.
_PLACE = re.compile(
    r"(.+?) (?:is|are) (?:now |kept )?(?:in|on|under|behind|at|inside|beside|next to|by) "
)
_ATTRIBUTE = re.compile(r"(.+\b(?:password|code|number|combination|birthday|address|size|day)) is ")

skill = Skill(
    offer=lambda _: "remember things for you",
    words=words(f"{_TO_KEEP} where when who which recall").split(),
)


@skill.parses
def _statement_to_keep(text: str, _: Beliefs) -> Match | None:
    if not _KEEP.match(plain(text)) or not (lead_in := _LEAD_IN.match(text)):
        return None
    fact = _COURTESY.sub("", " ".join(text[lead_in.end() :].split())[: 2 * LONGEST_FACT])
    return Match(intent=qualified(remember), slots={"fact": fact}, open_ended=True)


@skill.hears(changes=True)
def remember(request: Request, beliefs: Beliefs) -> Decision:
    fact, facts = request["fact"], _facts(beliefs)
    if len(words(fact).split()) < 3 and len(content_words(fact)) < 2:
        return otherwise('Tell me all of it, such as "remember that the key is in the shed".')
    if len(fact) > LONGEST_FACT:
        return say(f"That's too long to remember: I keep {LONGEST_FACT} letters at most.")
    key, topic = hashlib.sha256(words(fact).encode()).hexdigest()[:16], _topic(fact)
    outdated = [k for k, old in facts.items() if topic and k != key and _topic(old) == topic]
    if len(facts) >= MOST_FACTS and not outdated and key not in facts:
        return say(f"I already remember {MOST_FACTS} things. Tell me to forget one first.")
    try:
        room.require(beliefs.cell.store, len(fact.encode()))
    except DiskFull as refusal:
        return say(str(refusal))
    instead = " That replaces what you told me before." if outdated else ""
    reply = say(f"I'll remember that {_retold(fact)}.{instead}")
    return _dropping(outdated, facts) + store(f"facts/{key}", fact) + reply


@skill.parses
def _question(text: str, beliefs: Beliefs) -> Match | None:
    if not (is_question(text) or _ASKS.match(plain(text))):
        return None
    if _about(said := plain(text), _facts(beliefs)):
        # A fact accounts for every word, so a second hearing would find nothing better.
        return Match(intent=qualified(recall), literal=len(said))
    return Match(intent=qualified(recall), slots={"topic": said}, open_ended=True)


@skill.hears()
def recall(request: Request, beliefs: Beliefs) -> Decision | None:
    """A last resort, since what Nora can see for itself beats what it was once told."""
    if not request.get("topic"):
        return otherwise(_told(_about(plain(request.intent.text), _facts(beliefs))))
    lost = re.match(r"where (is|are|did i \w+) (the|my|our) ", request["topic"])
    if lost and not beliefs.settings.of(ModelSettings).name:
        return otherwise("I don't know. You haven't told me.")
    return None


@skill.hears(
    "what (did i (tell you|say)|have i told you|do you (remember|recall)) about {topic}",
    "do you (remember|recall) anything about {topic}",
)
def recall_about(request: Request, beliefs: Beliefs) -> Decision:
    found = _about(request["topic"], _facts(beliefs))
    return say(_told(found)) if found else otherwise("You haven't told me anything about that.")


@skill.hears(
    "what [(else|things)] (do you remember|have you remembered|are you remembering)",
    "what (did i (ask|tell)|have i (asked|told)) you to remember",
    "(list|read [me]|tell me) (your (notes|memories)|(what|everything) you remember)",
)
def recall_all(_: Request, beliefs: Beliefs) -> Decision:
    facts = _facts(beliefs)
    return say(_told(facts) if facts else "You haven't asked me to remember anything.")


@skill.hears(
    "forget [(that|about)] {topic}",
    "([you] do not|no) need to remember {topic} [(any more|anymore)]",
    "(forget|delete|erase) (what|everything) (i (said|told you)|you (know|remember)) about {topic}",
    "(delete|erase|remove) (the|my|your) (note|fact|memory) (about|on|of|that) {topic}",
    changes=True,
)
def forget(request: Request, beliefs: Beliefs) -> Decision | None:
    facts = _facts(beliefs)
    found = _about(request["topic"], facts, by_sound=False)
    if not found:
        named = content_words(request["topic"]) - _FILLER
        return otherwise("I don't remember anything about that.") if named else None
    if len(found) == 1 or " everything " in f" {words(request.intent.text)} ":
        return _forgotten(list(found), facts)
    options = {_retold(fact): _choice([key]) for key, fact in found.items()}
    return clarify(f"Which one: {listing(list(options), 'or', TOLD_ALOUD)}?", options)


@skill.hears("(forget|delete|erase|scratch|cancel|undo) (that|it|this)", changes=True)
def forget_that(_: Request, beliefs: Beliefs) -> Decision | None:
    last, kept = beliefs.focus.match, beliefs.notes_under("facts")
    if not (last and kept) or last.intent != qualified(remember):
        return None
    latest = max(kept, key=lambda key: kept[key].at)
    return (
        _forgotten([latest], _facts(beliefs)) if kept[latest].at >= beliefs.focus.at - 1 else None
    )


@skill.hears(
    "(forget|delete|erase) everything (you remember|i [have] (told you|asked you to remember))",
    "forget [about] everything",
    "(forget|delete|erase|clear) [all] [of] your (notes|memories|memory)",
    changes=True,
)
def forget_all(_: Request, beliefs: Beliefs) -> Decision:
    if not (facts := _facts(beliefs)):
        return otherwise("I don't remember anything.")
    return clarify(f"Shall I forget {count(len(facts), 'thing')}?", {"yes": _choice(list(facts))})


@skill.hears(changes=True)
def forget_chosen(request: Request, beliefs: Beliefs) -> Decision:
    facts = _facts(beliefs)
    return _forgotten([key for key in request["keys"] if key in facts], facts)


def _choice(keys: list[str]) -> Match:
    return Match(intent=qualified(forget_chosen), slots={"keys": keys})


def _facts(beliefs: Beliefs) -> dict[str, str]:
    return {key: item.value for key, item in beliefs.notes_under("facts").items()}


def _about(topic: str, facts: dict[str, str], by_sound: bool = True) -> dict[str, str]:
    """The facts that hold every word of the topic, or else words that sound the same."""
    said = content_words(topic)
    if not (wanted := said - _FILLER or said & content_words("name")):
        return {}
    found = {key: fact for key, fact in facts.items() if wanted <= content_words(fact)}
    if found or not by_sound or len(wanted) < 2:
        return found
    return {
        key: fact
        for key, fact in facts.items()
        if len(missing := wanted - (held := content_words(fact))) == 1
        and metaphone(min(missing)) in set(map(metaphone, held)) - {""}
    }


def _topic(fact: str) -> tuple[bool, frozenset[str]] | None:
    shape = (place := _PLACE.match(words(fact))) or _ATTRIBUTE.match(words(fact))
    subject = content_words(shape[1]) if shape else None
    return (bool(place), subject) if subject else None


def _retold(fact: str) -> str:
    return re.sub(r"^(The|A|An|Our)\b", lambda found: found[0].lower(), retold(fact))


def _told(facts: dict[str, str]) -> str:
    latest = [_retold(fact) for fact in reversed(facts.values())]
    more = f" And {count(len(latest) - TOLD_ALOUD, 'other thing')}." * (len(latest) > TOLD_ALOUD)
    return sentence(f"You told me that {'; and that '.join(latest[:TOLD_ALOUD])}") + more


def _dropping(keys: list[str], facts: dict[str, str]) -> Decision:
    decision = Decision()
    for key in keys:
        decision += store(f"facts/{key}", None)
        decision = sum(map(erase, {facts[key], _retold(facts[key]), words(facts[key])}), decision)
    return decision


def _forgotten(keys: list[str], facts: dict[str, str]) -> Decision:
    what = "it" if len(keys) == 1 else count(len(keys), "thing")
    return _dropping(keys, facts) + say(f"I've forgotten {what}.")
