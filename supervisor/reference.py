"""Which goals a description means: "the camera check", "watching the NAS", "the first one"."""

import re
from functools import lru_cache

from jellyfish import metaphone

from nora.goals import Goal
from nora.language.names import Names
from supervisor.meaning import content_words

ORDINALS = ("first", "second", "third", "fourth", "fifth")

_JOBS = content_words("job task work goal request")
_GENERIC = _JOBS | content_words(
    "thing stuff doing running current business all both every everything whole just said asked"
    " up more longer"
)
# People seldom name an activity with the verb that began it.
_ACTIVITIES = {
    stem: activity
    for activity, synonyms in {
        "check": "check test probe inspection inspect ping",
        "watch": "watch monitor keep eye wait tell telling notify alert notification know let",
        "find": "find look search hunt research",
        "scan": "scan sweep",
        "write": "write draft",
    }.items()
    for stem in content_words(synonyms)
}
_ALL = re.compile(r"(all|both|every|everything|them|those|these)\b")
_EXCEPT = re.compile(r" (?:except(?: for)?|but(?: not)?|apart from|other than) ")
_ORDINAL = re.compile(rf"(?:the )?({'|'.join(ORDINALS)}|last|latest)(?: one| job| task| thing)?")
_SHARED_PREFIX = 6  # "summary" and "summarise".


def is_work(description: str) -> bool:
    """Whether it speaks of a job at all: "the camera check" does, "the music" does not."""
    said = content_words(description)
    return bool(said & _JOBS or {_ACTIVITIES.get(word) for word in said} - {None, "write"})


def is_vague(description: str) -> bool:
    """Whether it leaves open what the job is about, as "that job" and "looking" do."""
    return not _parts(description)[1]


def is_any_job(description: str) -> bool:
    return not any(_parts(description))


def several(description: str, goals: list[Goal]) -> list[Goal]:
    """The goals, if it means each of a number: "both watches", "the scan and the check"."""
    first, *excepted = _EXCEPT.split(description, maxsplit=1)
    if _ALL.match(first):
        spared = _each(excepted[0], goals) if excepted else []
        included = goals if is_any_job(first) else named(first, goals)
        return [goal for goal in included if goal not in spared] if spared or not excepted else []
    return _each(description, goals) if " and " in description else []


def named(description: str, goals: list[Goal]) -> list[Goal]:
    """The goals whose titles hold all that it is about, or words that sound like it."""
    if place := _ORDINAL.fullmatch(description):
        return goals[ORDINALS.index(place[1]) :][:1] if place[1] in ORDINALS else goals[-1:]
    activities, subject = _parts(description)
    titles = [(goal, *_parts(goal.title)) for goal in goals]
    if not subject:
        return [goal for goal, does, _ in titles if activities & does]
    known = frozenset(word for _, does, about in titles for word in does | about)
    heard = [{word} if word in known else _resembling(word, known) for word in subject]
    if len(subject) == 1 and not activities:  # With no other word to go on, it must sound the same.
        (word,) = subject
        heard = [{near for near in heard[0] if _same(near, word)}]
    fitting = [title for title in titles if all(word & (title[1] | title[2]) for word in heard)]
    fitting = [title for title in fitting if activities & title[1]] or fitting
    # "The camera check" is "Check the cameras" sooner than "Check the garden camera".
    exact = [goal for goal, _, about in fitting if len(about) == len(subject)]
    return exact or [goal for goal, _, _ in fitting]


def mentioned(said: frozenset[str], goals: list[Goal]) -> tuple[list[Goal], set[str]]:
    """The goals that share most with some content words, and the words that they do not share."""
    stems = {_ACTIVITIES.get(word, word) for word in said - _GENERIC}
    shared = [stems & set.union(*_parts(goal.title)) for goal in goals]
    most = max(shared, key=len, default=set())
    best = [goal for goal, common in zip(goals, shared, strict=True) if len(common) == len(most)]
    # "Watching the printer" is not the watch on the NAS.
    return best if most and (stems == most or most - {*_ACTIVITIES.values()}) else [], stems - most


def _each(description: str, goals: list[Goal]) -> list[Goal]:
    found = [named(part, goals) for part in re.split(r" and | (?=the )", description)]
    return [each[0] for each in found] if all(len(each) == 1 for each in found) else []


@lru_cache(maxsize=4_096)
def _parts(text: str) -> tuple[set[str], set[str]]:
    """Its activities, and what they are about."""
    said = content_words(text) - _GENERIC
    return {_ACTIVITIES[word] for word in said if word in _ACTIVITIES}, set(
        said - _ACTIVITIES.keys()
    )


def _same(one: str, other: str) -> bool:
    spelt_alike = one[:_SHARED_PREFIX] == other[:_SHARED_PREFIX]
    return spelt_alike or (metaphone(one) == metaphone(other) != "" and len(one) > 4)


def _resembling(word: str, known: frozenset[str]) -> set[str]:
    akin = {other for other in known if _same(other, word)}
    return akin or set(_sounds(known).find(word).values)


@lru_cache(maxsize=4)
def _sounds(known: frozenset[str]) -> Names:
    return Names({word: word for word in known})
