"""Speech that corrects or takes back what it has just asked for."""

import re

from nora.language.text import is_command, plain, words
from nora.language.values import digits

MOST_WORDS = 32

_CUE = (
    r"(?:no|nope|wait|sorry|actually|oops|oh|hang on|hold on|i meant?|(?:or )?rather"
    r"|scratch that|make (?:that|it)|let's say|on second thoughts?)\b"
)
_BREAK = r"\s*[,.;?!…—]+\s*"
# A lone "no" or "sorry" needs a pause on both sides: "no sugar" and "say sorry" correct nothing.
_MARKER = re.compile(
    rf"(?i)(?<=\w)(?:{_BREAK}(?!oh\b(?!\W+{_CUE}))(?:{_CUE}(?={_BREAK}|\s{_CUE})"
    r"|(?:sorry|actually|i meant?|or rather|make that)\b)"
    r"|(?<!what)\si mean(?! (?:it|that)\b)"
    r"|(?<!say)(?<!\bam)(?<!'m)(?<!\bis)(?<!\bbe)(?<!\bso)(?<!play)"
    r"\s(?-i:sorry)(?! (?:to|for|about|that|by|i|and|card|note)\b)"
    r"|\s(?:no,? (?:wait|sorry|i meant?|actually)|(?:sorry|wait),? (?:no|i meant?))\b)"
    rf"(?:\W+{_CUE})*\W+(?=\w)"
)
_HESITANT = re.compile(r"(?i)(\w+)\W+(?:u+[hm]+|e+r+m?)\W+(?=(\w+))")
_TAKEN_BACK = re.compile(
    rf"(?P<asked>.+?) (?:(?:{_CUE} )+(?:forget (?:it|that)|cancel(?: that)?|leave it|no|maybe not"
    r"|do not(?: bother| do (?:it|that)| worry)?|(?:i am |just |only )*(?:kidding|joking))"
    rf"|(?<!called )(?<!album )(?<!song )(?<! is )(?:{_CUE} )*(?:never mind|scratch that"
    r"|ignore that|i (?:have )?changed my mind))"
)
_SECOND_THOUGHT = re.compile(r"(?:i|we|it|that|there|they) (?!mean|want|need|would)|do not ")
_LINKS = frozenset({"to", "on", "in", "at", "for", "from", "off", "of", "with", "about"})
_SMALL = _LINKS | {"the", "a", "an", "my", "our", "some", "and", "by", "is", "are", "that", "me"}
_DAY = r"to(?:day|morrow|night)|(?:mon|tues|wednes|thurs|fri|satur|sun)day"
_KINDS = [re.compile(kind) for kind in (_DAY, r"(?:second|minute|hour|day|week)s?", "[ap]m")]
_ADVERBIAL = re.compile(
    rf"(?:to|on|onto|off|from|in) (?:the|my|our) |(?:at|in|for) (?:\d|half|an )|(?:on )?(?:{_DAY})"
)


def is_withdrawn(text: str) -> bool:
    """ "Set a timer, no, never mind"; "add milk, no, we have some"."""
    if found := _TAKEN_BACK.fullmatch(words(re.sub(r"(?i)[,.] no[.!]*$", " no no", text))):
        asked = plain(found["asked"])
        # "Stop the check, never mind" says one thing twice.
        twice = re.match("stop|cancel|forget", asked) and " not" not in found[0]
        return " " in asked and is_command(asked) and not twice
    marker = _MARKER.search(text)
    if not (marker and re.search(r"(?i)\bno\b", marker[0]) and is_command(text)):
        return False
    return bool(_SECOND_THOUGHT.match(words(text[marker.end() :])))


def swallows_correction(text: str, taken: str) -> bool:
    """Whether free text that was taken from `text` holds its "no, sorry" as if it were meant."""
    if not (marker := _MARKER.search(text)):
        return False
    around = f"{words(marker[0])} {plain(text[marker.end() :]).partition(' ')[0]}"
    return digits(around) in digits(words(taken))


def repaired(text: str) -> str | None:
    """With each correction put in the place of what it corrects, and all else as it was written."""
    text = _HESITANT.sub(
        lambda m: f"{m[1]}, no, " if all(map(_is_number, m.groups())) else m[0], text
    )
    first, *repairs = _MARKER.split(re.sub(r"(?i)\b(?:u+[hm]+|e+rm?|h+m+), ", "", text))
    if not repairs or len(text.split()) > MOST_WORDS:
        return None
    for repair in repairs:
        repair = re.sub(r"(?i)^not [^,]+, (?:but )?|, not [^,]+$|[.?!]+$", "", repair)
        whole = is_command(repair) and " " in repair
        first = repair if whole else " ".join(_spliced(first.split(), repair.split()))
    return first


def _spliced(said: list[str], repair: list[str]) -> list[str]:
    """People go back to the start of a phrase, so a repair mostly echoes what it replaces."""
    old, new = [words(word) for word in said], [words(word) for word in repair]
    if not new:
        return said
    numbers = [i for i, word in enumerate(old) if _is_number(word)]
    again = [i for i in range(len(old)) if len(new) > 2 and old[i : i + 2] == new[:2]]
    if again and len(old) - again[-1] <= len(new):
        start, end = again[-1], len(old)
    elif numbers and _is_number(new[0]):
        start, end = numbers[-1], numbers[-1] + 1
        while start - 1 in numbers:
            start -= 1
        if not _is_number(new[-1]):  # It brings its own unit.
            end = _phrase_end(old, end)
    elif len(new) == 1 and (akin := _akin(old, new[0])):
        start, end = akin[-1], akin[-1] + 1
    elif new[0] in old and new[-1] not in old[: old.index(new[0])]:
        echoes = [i for i, word in enumerate(old) if word == new[0]]
        ending = [i for i in echoes if new[-1] in old[i:]]
        start = (ending or echoes)[-1]
        end = old.index(new[-1], start) + 1 if ending else _phrase_end(old, start + 1)
    else:
        end = old.index(new[-1]) + 1 if new[-1] in old else _end_of_object(old, new)
        start = end - 1
        while start > 1 and not _bounds(said[start - 1]):
            start -= 1
    if start and old[start - 1 : start + 1] in (["a", new[0]], ["an", new[0]]):
        start -= not _is_number(new[0])  # The noun again, with no article.
    return [*said[:start], *repair, *said[end:]]


def _akin(said: list[str], word: str) -> list[int]:
    """Where there is another unit, day or half of the day."""
    kinds = [kind for kind in _KINDS if kind.fullmatch(word)]
    return [i for i, other in enumerate(said) if any(kind.fullmatch(other) for kind in kinds)]


def _end_of_object(said: list[str], repair: list[str]) -> int:
    """ "Add tea to the list, I mean coffee": a bare noun replaces neither a place nor a time."""
    if _LINKS.isdisjoint(repair):
        for start in range(2, len(said)):
            if _ADVERBIAL.match(digits(" ".join(said[start:]))):
                return start
    return len(said)


def _phrase_end(said: list[str], start: int) -> int:
    return next((i for i in range(start, len(said)) if said[i] in _LINKS), len(said))


def _bounds(word: str) -> bool:
    return word.endswith(",") or words(word) in _SMALL or is_command(word)


def _is_number(word: str) -> bool:
    return digits(word.casefold())[:1].isdigit()
