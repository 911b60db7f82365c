"""Telling an answer to an open question from unrelated talk."""

import re

from nora.goals import Goal, Question, Status
from nora.language.names import Names
from nora.language.text import is_request, plain, words, yes_or_no
from nora.messages import ROOM, Intent
from nora.redaction import redact
from supervisor import steering
from supervisor.beliefs import Beliefs
from supervisor.decision import Decision, say, steer
from supervisor.meaning import Meaning, content_words
from supervisor.reference import ORDINALS

RELATED, RELATED_FRAGMENT = 0.35, 0.15
FRAGMENT_WORDS = 5
_DICTATED = re.compile(r"(the answer is|call it|name it) ")
_FOR_THE_ASKER = re.compile(r"(tell (him|her|them)|say|answer|use|make it) ")
_HEDGED = re.compile(r"(only|if|unless|maybe|perhaps|probably|definitely|either|whatever|any\w*)\b")
_CLAUSE = re.compile(
    r"\b(is|are|was|were|has|have|had|will|i|we|you|he|she|they|it)\b"
    r"|^(the|my|our) \w+ \w+(s|ed) (a|an|the|to|some|\w+ing)\b"
)
_CHOOSING = re.compile(
    r"^((i|we) (would |will |think |guess )*(like|want|prefer|meant?|say|take|have)?"
    r"|go (with|for)|use|make it|do|try|take|pick|choose|say|maybe|probably|it is| |the\b)+(?<= )"
    r"|( one)?( (is|would be|sounds) (fine|good|best|ok|great|nice)| will do| i think| then)?$"
)
_NOD = re.compile(r"(ok|right|all right|cool|great|good|fine|nice|lovely|i see|got it|wow)")
_REFUSAL = re.compile(r"no|nope|nah")
_PRONOUN = re.compile(r"\b(it|them) \w")
_WITHDRAWAL = re.compile(r"(never mind|leave it|do not bother)")
_YES_OR_NO = re.compile(
    r"(^|[.,?!] )(is|are|was|were|am|do|does|did|has|have|can|could|will|would|should|shall|may) ",
    re.IGNORECASE,
)
_SMALL_TALK = re.compile(
    r"(thanks?|thank you|hello|hi|good (morning|afternoon|evening|night)|hang on|hold on|wait"
    r"|(one|just a|a) (moment|second|sec|minute)|let me (think|see|check)|i do not know|no idea)\b"
)


def choice(text: str, choices: list[str]) -> str | None:
    """The one choice that `text` picks, by name or by place."""
    if "yes" in choices and (agreed := yes_or_no(text)) is not None:
        return "yes" if agreed else "no" if "no" in choices else None
    if "yes" in choices:
        return None
    said = _CHOOSING.sub("", plain(text))
    if said == "last" or said in ORDINALS[: len(choices)]:
        return choices[-1 if said == "last" else ORDINALS.index(said)]
    options = Names({option: option for option in choices})
    whole = options.find(plain(text))
    found = whole.values if whole.exact else options.find(said).values
    if not found and not is_request(text) and (meant := content_words(said)):
        found = [option for option in choices if meant <= content_words(option)]
    return found[0] if len(found) == 1 else None


def _asked(beliefs: Beliefs) -> list[tuple[Goal, Question]]:
    """The questions that a person has been asked, latest first."""
    asked = [
        (goal, goal.question)
        for goal in beliefs.goals.values()
        if goal.status == Status.ASKING and goal.question and goal.question.holder is None
    ]
    return sorted(asked, key=lambda pair: -pair[1].put_at)


def _open(beliefs: Beliefs) -> list[tuple[Goal, Question]]:
    """Those of this conversation. What Nora asks by herself, she asks of the room."""
    return [(g, q) for g, q in _asked(beliefs) if (q.conversation or ROOM) == beliefs.conversation]


def asked_since(beliefs: Beliefs) -> bool:
    """Whether a goal has asked something since this conversation last spoke."""
    return any(question.put_at > beliefs.focus.at for _, question in _open(beliefs))


def by_id(intent: Intent, beliefs: Beliefs) -> Decision:
    """A button or a handle answers from any conversation, but only the question that it names."""
    goal = beliefs.goals.get(intent.goal or "")
    if goal and intent.question not in ("", goal.awaiting, redact(goal.awaiting or "")):
        return say("I'm no longer asking that.")
    if goal and intent.via == "voice" and not beliefs.is_ours(goal):  # A model's reading of speech.
        return steer(goal.id, "resume")
    return steering.by_id(intent.goal or "", "answer", intent.text, beliefs)


def stray(text: str, beliefs: Beliefs) -> Decision | None:
    """A yes or a no, while only others have been asked anything."""
    bare = _verdict(text) or _REFUSAL.fullmatch(plain(text))
    if not (others := _asked(beliefs) if bare and not _open(beliefs) else []):
        return None
    for goal, question in others:
        just_shown = steering.root_of(goal, beliefs).id == beliefs.focus.goal
        if question.conversation is None or just_shown:
            return steer(goal.id, "resume")  # It is put afresh, here.
    return say("I haven't asked you anything here.")


def _answer(goal: Goal, question: Question, text: str) -> Decision:
    acknowledgement = say("Thanks.") if question.kind == "open" else Decision()
    return acknowledgement + steer(goal.id, "answer", text)


def _verdict(text: str) -> bool | None:
    """`yes_or_no`, except that an order such as "don't check the garage" is not a no."""
    order = words(text).startswith("do not ") and len(plain(text).split()) > 4
    return None if order else yes_or_no(text)


def is_nod(text: str) -> bool:
    return bool(_NOD.fullmatch(plain(text)))


def is_talked_over(asked_at: float, text: str, beliefs: Beliefs) -> bool:
    """Whether Nora has since said something else that this could be the reply to."""
    return asked_at < beliefs.announced_at or (asked_at < beliefs.focus.goal_at and is_nod(text))


def expected(text: str, beliefs: Beliefs) -> Decision | None:
    """One of the choices of an open question, or a yes or no to one that invites it."""
    verdict = _verdict(text)
    for goal, question in _open(beliefs):
        just_asked = question.put_at >= beliefs.focus.at
        just_asked &= not is_talked_over(question.put_at, text, beliefs)
        heard = question.put_at <= beliefs.said_at  # It may have been put again since this yes.
        if verdict and not just_asked and is_nod(text):
            return None
        if verdict is False and not just_asked and _PRONOUN.search(plain(text)):
            return None  # "Leave it on" is about whatever has been spoken of since.
        if question.kind != "open":
            if verdict and question.kind == "confirm":
                # After other talk, a bare yes could be about anything: leave is asked afresh.
                return (
                    _answer(goal, question, "yes")
                    if just_asked and heard
                    else steer(goal.id, "resume")
                )
            if verdict is False:
                return _answer(goal, question, "no")
        elif question.choices:
            if chosen := choice(text, question.choices):
                return _answer(goal, question, chosen)
        elif _DICTATED.match(plain(text)):
            return _answer(goal, question, text)
        elif verdict is not None and _YES_OR_NO.search(question.text):
            return None if _WITHDRAWAL.match(words(text)) else _answer(goal, question, text)
    return None


def free_form(text: str, beliefs: Beliefs, meaning: Meaning) -> Decision | None:
    """A statement or a fragment that fits a question. A request is never an answer."""
    asked = [(g, q) for g, q in _open(beliefs) if q.kind == "open" and not q.choices]
    said = plain(text)
    directed = bool(_FOR_THE_ASKER.match(said))
    aside = _SMALL_TALK.match(said) or is_nod(text)
    if not asked or aside or (is_request(text) and not directed):
        return None
    scores = meaning.similarities(text, [question.text for _, question in asked])
    score, (goal, question) = max(zip(scores, asked, strict=True), key=lambda pair: pair[0])
    fragment = len(said.split()) <= FRAGMENT_WORDS and not _CLAUSE.search(said)
    just_asked = question.put_at >= beliefs.focus.at
    shares_words = bool(content_words(said) & content_words(question.text))
    fits = score >= (RELATED_FRAGMENT if fragment or just_asked else RELATED) or shares_words
    if directed or fits or (just_asked and (fragment or _HEDGED.match(said))):
        return _answer(goal, question, text)
    return None


def reminder(beliefs: Beliefs) -> str:
    return "".join(f" I'm still waiting to hear: {q.text}" for _, q in _open(beliefs)[:1])
