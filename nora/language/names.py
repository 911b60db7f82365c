"""Finding the household's names in what a recogniser made of them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from jellyfish import metaphone
from rapidfuzz import fuzz, process

from nora.language.text import words
from nora.language.values import SOUNDS_LIKE, digits

ARTICLES = frozenset({"the", "a", "an", "my", "our", "your"})
SPELT_ALIKE = 80
SOUNDS_AND_SPELT_ALIKE = 55
LONGEST_NAME_WORDS = 6


class Found(NamedTuple):
    values: list[str]  # Several if the name is ambiguous.
    exact: bool


@lru_cache(maxsize=1_024)
def _tokens(name: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=\d)|[.-]", " ", words(name).replace("'s", "s"))
    tokens = re.sub(r"\bnumber (?=\d)", "", digits(spaced)).split()  # As "#1" is said.
    return tokens[1:] if len(tokens) > 1 and tokens[0] in ARTICLES else tokens


def _sound(word: str) -> str:
    """Many accents end "printer" as they end "printa"."""
    return str(metaphone(re.sub(r"[eo]r$", "a", word)))


def _alike(heard: list[str], known: list[str]) -> bool:
    """Judged on the words that differ, or "mail server" would pass for "media server"."""
    if [t for t in heard if t.isdigit()] != [t for t in known if t.isdigit()]:
        return False
    said = "".join(token for token in heard if token not in known)
    meant = "".join(token for token in known if token not in heard)
    sound_alike = _sound(said) == _sound(meant)
    return fuzz.ratio(said, meant) >= (SOUNDS_AND_SPELT_ALIKE if sound_alike else SPELT_ALIKE)


class Names:
    """One kind of name, each spoken form with the value that it stands for."""

    def __init__(self, values: Mapping[str, str]) -> None:
        self._values: dict[str, list[str]] = defaultdict(list)
        self._tokens: dict[str, list[str]] = {}
        self._containing: dict[str, set[str]] = defaultdict(set)
        for name, value in values.items():
            tokens = _tokens(name)
            key = "".join(tokens)
            self._values[key].append(value)
            self._tokens[key] = tokens
            for token in tokens:
                self._containing[token].add(key)
        self._keys = list(self._tokens)
        self._longest = max(map(len, self._keys), default=0)
        self._recall = lru_cache(maxsize=64)(self._search)  # Many templates hold the same words.

    def find(self, heard: str) -> Found:
        """The whole name, else those that it is a part of, else those that sound like it."""
        values, exact = self._recall(heard)
        return Found(list(values), exact)

    def _search(self, heard: str) -> Found:
        tokens = _tokens(heard)
        if not 0 < sum(map(len, tokens)) <= 2 * self._longest:
            return Found([], False)
        if (key := "".join(tokens)) in self._values:
            return self._found([key], exact=True)
        partial = set.intersection(*(self._containing.get(token, set()) for token in tokens))
        if partial and not all(t.isdigit() or t in ARTICLES for t in tokens):
            return self._found(sorted(partial), exact=False)
        numbered = [*tokens[:-1], SOUNDS_LIKE.get(tokens[-1], tokens[-1])]
        near = process.extract(key, self._keys, scorer=fuzz.ratio, limit=8, score_cutoff=50)
        alike = [
            known
            for known, _, _ in near
            if tokens != numbered == self._tokens[known]
            or any(_alike(variant, self._tokens[known]) for variant in (tokens, numbered))
        ]
        return self._found(alike, exact=False)

    def within(self, text: str) -> Iterator[tuple[str, list[str]]]:
        """Each run of words in `text` that is exactly a name, longest first, with its values."""
        rest = text.split()
        while rest:
            for length in range(min(LONGEST_NAME_WORDS, len(rest)), 0, -1):
                run = " ".join(rest[:length])
                if rest[0] not in ARTICLES and (key := "".join(_tokens(run))) in self._values:
                    yield run, self._values[key]
                    break
            rest = rest[length:]

    def _found(self, keys: list[str], exact: bool) -> Found:
        return Found(list(dict.fromkeys(v for key in keys for v in self._values[key])), exact)
