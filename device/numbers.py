"""Runs of digits in a sentence, however they were typed or heard: "48-21", "four eight two one"."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from nora.language.text import plain
from nora.language.values import SOUNDS_LIKE, digits, number

MOST_PIECES = 24  # Of one number: twelve digits, or "four thousand eight hundred and twenty one".
_SOUNDS_LIKE = SOUNDS_LIKE | {"o": "zero", "oh": "zero"}
_LEAD_IN = re.compile(r"^((it|that) is |(my |the )?(pin|code)( number| code)?( is)? )+")
_PIECE = re.compile(r"\d+|[^\W\d_]+")
_HESITATIONS = frozenset({"uh", "um", "er", "erm", "ah"})
_JOINERS = frozenset({"and", "double", "triple"})


class Run(NamedTuple):
    digits: str
    start: int
    end: int


def digits_in(text: str) -> str | None:
    """The digits, if the text is nothing but a PIN."""
    said = _LEAD_IN.sub("", plain(re.sub(r"(?<=\d)[.,:-](?=\d)", "", text)).replace("-", " "))
    return _read(said.split())


def runs_in(text: str, lengths: range) -> Iterator[Run]:
    """Each stretch of whole pieces that makes so many digits, the longest of a place first."""
    for group in _groups(text):
        for first in range(len(group)):
            for last in reversed(range(first, min(len(group), first + MOST_PIECES))):
                pieces = group[first : last + 1]
                words = [piece[0].casefold() for piece in pieces]
                # "To 2700" and "for 100" are not five digits and four.
                spelt_out = all(len(word) < 3 or not word.isdecimal() for word in words)
                if not spelt_out and not _SOUNDS_LIKE.keys().isdisjoint(words):
                    continue
                if (found := _read(words)) and len(found) in lengths:
                    yield Run(found, pieces[0].start(), pieces[-1].end())


def _groups(text: str) -> Iterator[list[re.Match[str]]]:
    group: list[re.Match[str]] = []
    for piece in _PIECE.finditer(text):
        word = piece[0].casefold()
        if word in _SOUNDS_LIKE or word in _JOINERS or digits(word).isdecimal():
            group.append(piece)
        elif group and word not in _HESITATIONS:
            yield group
            group = []
    yield group


def _read(words: list[str]) -> str | None:
    said = " ".join(_SOUNDS_LIKE.get(word, word) for word in words)
    said = re.sub(r"\b(double|triple) (\w+)", _repeated, said)
    found = number(re.sub(r"\d", lambda digit: str(int(digit[0])), said))
    return found if found and found.isdecimal() else None


def _repeated(found: re.Match[str]) -> str:
    return " ".join([found[2]] * (2 if found[1] == "double" else 3))
