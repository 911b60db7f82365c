"""Steering in words that no sentence foresaw, read from its cues and the goal that it mentions.

Nora acts only if cues and the goal's own words account for all that was said. Else she asks.
"""

import re

from nora.goals import Goal
from nora.language.text import is_question, plain, words
from nora.messages import Verb
from supervisor import reference, steering
from supervisor.beliefs import Beliefs
from supervisor.decision import Decision
from supervisor.meaning import content_words

# In order: "stop for a moment" is a pause.
_CUES: dict[Verb, re.Pattern[str]] = {
    "pause": re.compile(
        r"\b(paus\w+|suspend|on hold|hold (off|fire)|a (rest|break|breather)|for (now|later)"
        r"|for a (bit|while|moment|minute|second)|can wait|(until|till) later)\b"
    ),
    "resume": re.compile(
        r"\b(resum\w+|unpause|continue|carry on|keep going|back (to|on)|pick \w* ?up|going again)\b"
    ),
    "stop": re.compile(
        r"\b(stop|cancel|abort|abandon|scrap|forget|never mind|give up|changed my mind|enough"
        r"|(no longer|not) (need\w*|want\w*|interested|necessary|bothered|matter|care)"
        r"|no (need|point)|do not (bother|worry))\b"
    ),
}
_PROGRESS = re.compile(
    r"\b(going|far|long(er)?|finish\w*|done|progress\w*|still|yet|getting|coming|left|status|soon"
    r"|news|update|stuck|happening|jobs|tasks|working)\b"
)
_NEGATED = re.compile(r"\b(not|never) (stop|cancel|pause|forget|give up|resume|continue)\b")
_CONDITIONAL = re.compile(r"\b(if|when|unless|after|once|before|tomorrow|tonight|at \w+)\b")
_FILLER = content_words(
    "no yes ok oh so well wait hang now then just let leave give put get got have has had go make"
    " actually really sorry thanks thank nora please all right there here up off out more anymore"
    " longer after again second thoughts think want like need could may might not take been much"
    " many along nearly almost next time from by very quite still already"
)


def steering_in(text: str, beliefs: Beliefs) -> Decision | None:
    said, work = words(text), beliefs.work
    if not work:
        return None
    if is_question(text) or (text.rstrip().endswith("?") and said == plain(text)):
        return _progress(said, beliefs) if _PROGRESS.search(said) else None
    verb = next((verb for verb, cue in _CUES.items() if cue.search(said)), None)
    if verb is None or _NEGATED.search(said) or _CONDITIONAL.search(said):
        return None
    for cue in _CUES.values():
        said = cue.sub("", said)
    goals, unexplained = _subject(said, steering.candidates(verb, beliefs), beliefs)
    if not goals or unexplained > 2:
        return None
    # A stop cannot be undone, and a lone "for now" may have meant one.
    foreign = not beliefs.is_ours(goals[0]) and not content_words(said) - _FILLER
    if len(goals) > 1 or foreign or unexplained > (verb != "stop"):
        return steering.which(verb, goals)
    return steering.apply(goals[0], verb, "", beliefs)


def _progress(said: str, beliefs: Beliefs) -> Decision | None:
    goals, unexplained = _subject(_PROGRESS.sub("", said), beliefs.work, beliefs)
    of_noras = reference.is_work(said) or re.search(r"\b(you|it|that)\b", said)
    return steering.report(goals) if goals and unexplained <= bool(of_noras) else None


def _subject(said: str, goals: list[Goal], beliefs: Beliefs) -> tuple[list[Goal], int]:
    """The goals that are meant, and how many words that leaves unexplained."""
    mentioned, rest = reference.mentioned(content_words(said) - _FILLER, goals)
    if mentioned or rest:
        return mentioned, len(rest)
    focus = steering.in_focus(beliefs)
    return [focus] if focus and focus in goals else goals, 0
