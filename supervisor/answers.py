"""Telling an answer to an open question from unrelated talk."""

import re

from nora.goals import Goal, Question, Status
from nora.language.names import Names
from nora.language.text import is_request, plain, words, yes_or_no
from supervisor.beliefs import Beliefs
from supervisor.decision import Decision, say, steer
from supervisor.meaning import Meaning, content_words

ORDINALS = ("first", "second", "third", "fourth", "fifth")
RELATED, RELATED_FRAGMENT = 0.35, 0.15
FRAGMENT_WORDS = 5
_FOR_THE_ASKER = re.compile(r"(tell (him|her|them)|say|the answer is|answer|use|call it|name it) ")
_CLAUSE = re.compile(r"\b(is|are|was|were|has|have|had|will|i|we|you|he|she|they|it)\b")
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
    said = re.sub(r"^(i meant? |use |make it )?(the )?| one$", "", plain(text))
    if said == "last" or said in ORDINALS[: len(choices)]:
        return choices[-1 if said == "last" else ORDINALS.index(said)]
    found = Names({option: option for option in choices}).find(said).values
    if not found and not is_request(text) and (meant := content_words(said)):
        found = [option for option in choices if meant <= content_words(option)]
    return found[0] if len(found) == 1 else None


def _open(beliefs: Beliefs) -> list[tuple[Goal, Question]]:
    """The questions that the person has been asked, latest first."""
    asked = [
        (goal, goal.question)
        for goal in beliefs.goals.values()
        if goal.status == Status.ASKING and goal.question and goal.question.holder is None
    ]
    return sorted(asked, key=lambda pair: -pair[1].put_at)


def _answer(goal: Goal, question: Question, text: str) -> Decision:
    acknowledgement = say("Thanks.") if question.kind == "open" else Decision()
    return acknowledgement + steer(goal.id, "answer", text)


def expected(text: str, beliefs: Beliefs) -> Decision | None:
    """One of the choices of an open question."""
    for goal, question in _open(beliefs):
        if question.kind == "pin" and yes_or_no(text) is False:
            return _answer(goal, question, "no")
        if chosen := question.choices and choice(text, question.choices):
            # After other talk, a bare yes could be about anything: leave must be asked afresh.
            if (
                question.kind == "confirm"
                and chosen == "yes"
                and beliefs.focus.at > question.put_at
            ):
                return steer(goal.id, "resume")
            return _answer(goal, question, chosen)
        if not question.choices and question.kind == "open" and yes_or_no(text) is not None:
            return _answer(goal, question, text)
    return None


def free_form(text: str, beliefs: Beliefs, meaning: Meaning) -> Decision | None:
    """A statement or a fragment that fits a question. A request is never an answer."""
    asked = [(g, q) for g, q in _open(beliefs) if q.kind == "open" and not q.choices]
    said = plain(text)
    directed = bool(_FOR_THE_ASKER.match(said) or re.match(r"(yes|yeah|no|nope) ", words(text)))
    if not asked or _SMALL_TALK.match(said) or (is_request(text) and not directed):
        return None
    scores = meaning.similarities(text, [question.text for _, question in asked])
    score, (goal, question) = max(zip(scores, asked, strict=True), key=lambda pair: pair[0])
    fragment = len(said.split()) <= FRAGMENT_WORDS and not _CLAUSE.search(said)
    just_asked = question.put_at >= beliefs.focus.at
    shares_words = bool(content_words(said) & content_words(question.text))
    fits = score >= (RELATED_FRAGMENT if fragment else RELATED) or shares_words
    if directed or fits or (fragment and just_asked):
        return _answer(goal, question, text)
    return None


def reminder(beliefs: Beliefs) -> str:
    return "".join(f" I'm still waiting to hear: {q.text}" for _, q in _open(beliefs)[:1])
