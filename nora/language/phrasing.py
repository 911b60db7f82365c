"""Putting things into words."""

import re
import time
from collections.abc import Sequence
from datetime import datetime

MOST_LISTED = 60  # The Voice shortens a long list again when it speaks it.
_SECOND_PERSON = {
    "i am": "you are",
    "i'm": "you're",
    "i was": "you were",
    "i": "you",
    "me": "you",
    "my": "your",
    "mine": "yours",
    "myself": "yourself",
}
_FIRST_PERSON = re.compile(rf"(?i)\b({'|'.join(_SECOND_PERSON)})\b(?!-)")


def listing(items: Sequence[str], joiner: str = "and", most: int = MOST_LISTED) -> str:
    """ "a, b and c"; past `most`, the rest are counted."""
    if len(items) > most + 1:
        items = [*items[:most], f"{len(items) - most} more"]
    return f"{', '.join(items[:-1])} {joiner} {items[-1]}" if len(items) > 1 else "".join(items)


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number} {noun if number == 1 else plural or noun + 's'}"


def sentence(text: str) -> str:
    text = text.strip()
    return upper_first(text) + ("" if text.endswith((".", "?", "!")) else ".")


def upper_first(text: str) -> str:
    return text[:1].upper() + text[1:]


def retold(text: str) -> str:
    """The person's words as Nora says them back: "my keys" are "your keys"."""
    return _FIRST_PERSON.sub(lambda found: _SECOND_PERSON.get(found[0].lower(), found[0]), text)


def lower_first(text: str) -> str:
    """For a title inside a sentence. An acronym keeps its capitals."""
    return (text if text[1:2].isupper() else text[:1].lower() + text[1:]).rstrip(".?!")


def the(name: str) -> str:
    """No article before an address or a possessive."""
    bare = any(mark in name for mark in ".:'") or name.lower().startswith(("the ", "localhost"))
    return name if bare else f"the {name}"


def ago(seconds: float) -> str:
    for unit, length in (("day", 86_400), ("hour", 3_600), ("minute", 60)):
        if seconds >= length:
            return f"{count(int(seconds // length), unit)} ago"
    return "just now"


def clock_time(moment: float | None = None) -> str:
    return f"{datetime.fromtimestamp(time.time() if moment is None else moment):%-I:%M %p}"
