"""The words and names that this household's Nora knows, as an aid to hearing."""

import re
from collections.abc import Sequence
from itertools import chain, zip_longest
from string import ascii_letters
from typing import Any

from jellyfish import metaphone
from rapidfuzz import fuzz, process

from nora.cell import Cell
from nora.language.phrasing import sentence
from nora.language.text import is_question, is_request, is_statement, plain, words
from nora.language.values import digits

NAMES_PROMPT_CHARACTERS = 260
LONGEST_NAME_WORDS = 3
FAMILIAR_SHARE = LEAST_SHARE_KEPT = 0.6
NAMES_TRIED, REQUESTS_TRIED = 5, 2
LIKE_A_NAME, LIKE_A_REQUEST = 50, 62  # In sound, out of 100.
STYLE = "Nora, set a timer. Pause. Hey Nora, turn off the lights. What's the weather?"
_POLARITY = frozenset("on off not no never lock unlock open close up down".split())
_COMMON = frozenset(
    "a an the my our your this that it is are was be of to for in on at and or i you me we can"
    " could would will do did does not please what how have has with like get some".split()
)


class Lexicon:
    def __init__(self, cell: Cell) -> None:
        self._cell = cell
        self._read_at: float | None = None
        self.names: list[str] = []
        self.words: frozenset[str] = frozenset()
        self._kinds: dict[str, list[str]] = {}
        self._usual: list[str] = []

    def refresh(self) -> None:
        if (written := self._cell.changed_at("grammar")) == self._read_at:
            return
        self._read_at, grammar = written, self._cell.get("grammar", {})
        self._usual = grammar.get("usual", [])
        self._kinds = {
            kind: [re.sub("[_/]", " ", name) for name in names]
            for kind, names in grammar.get("names", {}).items()
        }
        # In turns, so that hundreds of one kind leave room for the other kinds.
        mixed = filter(None, chain.from_iterable(zip_longest(*self._kinds.values())))
        self.names = list({name.casefold(): name for name in mixed}.values())
        self.words = frozenset([*grammar.get("words", []), *words(" ".join(self.names)).split()])

    def prompt(self, first: Sequence[str] = ()) -> str:
        """`first` are the likeliest names, or the answers that a question expects."""
        listed = ", ".join(dict.fromkeys([*first, *self.names[:100]]))
        if len(listed) > NAMES_PROMPT_CHARACTERS:
            listed = listed[:NAMES_PROMPT_CHARACTERS].rpartition(",")[0]
        return f"{listed}. {STYLE}".removeprefix(". ")

    def spellings(self, expected: Sequence[str]) -> frozenset[str]:
        """Every known word, as it is written."""
        return self.words | _COMMON | {*" ".join([*self.names, *expected, "Nora"]).split()}

    def strangers(self, text: str, expected: Sequence[str] = ()) -> list[str]:
        said, wanted = digits(plain(text)).split(), _COMMON.union(words(" ".join(expected)).split())
        return [w for w in said if w not in self.words and w not in wanted and not w[0].isdigit()]

    def with_names(self, text: str) -> list[str]:
        """The text with its run of unknown words as each of the names nearest in sound."""
        said = text.split()
        odd = [place for place, word in enumerate(said) if self.strangers(word)]
        if not odd or odd[-1] - odd[0] >= LONGEST_NAME_WORDS:
            return []
        rewritten = []
        for start, end in {(odd[0], min(len(said), odd[-1] + more)) for more in (1, 2)}:
            heard, mark = " ".join(said[start:end]), said[end - 1].lstrip(ascii_letters)
            near = _nearest(heard, self.names, fuzz.ratio, 2, LIKE_A_NAME)
            rewritten += [" ".join([*said[:start], name + mark, *said[end:]]) for name in near]
        return rewritten

    def usual_requests_like(self, text: str) -> list[str]:
        """The skills' plain requests, with this home's names, that sound most like the text."""
        requests = [request for request in self._usual if "{" not in request]
        for kind, names in self._kinds.items():
            slot = f"{{{kind}}}"
            requests += [
                request.replace(slot, name.lower() if name.istitle() else name)
                for name in _nearest(text, names, fuzz.partial_ratio, NAMES_TRIED, 0)
                for request in self._usual
                if slot in request
            ]
        nearest = _nearest(text, requests, fuzz.ratio, REQUESTS_TRIED, LIKE_A_REQUEST)
        return [sentence(request + "?" * is_question(request)) for request in nearest]

    def concerns_the_home(self, text: str) -> bool:
        said = f" {words(text)} "
        is_order = is_request(text) and not is_question(text) and not self.strangers(text)
        return is_order or any(f" {words(name)} " in said for name in self.names)

    def is_familiar(self, text: str) -> bool:
        """Whether speech without the name is about things that Nora deals in."""
        telling = [word for word in plain(text).split() if word not in _COMMON]
        if not telling:
            return is_request(text)
        known = 1 - len(self.strangers(text)) / len(telling)
        # An order may carry words of its own: "remind me to water the geraniums".
        opens_well = is_request(text) and not self.strangers(" ".join(telling[:1]))
        return known >= FAMILIAR_SHARE or (opens_well and known >= FAMILIAR_SHARE / 2)


def is_in_style(request: str) -> bool:
    """Whether it is one of the prompt's own example requests."""
    return plain(request) in map(plain, re.split(r"(?<=[.?]) ", STYLE))


def may_replace(heard: str, rival: str) -> bool:
    """A second hearing may not reverse what was said, cut it short, or make an order of a remark.

    A likelihood cannot tell these: they differ by one faint sound, or have fewer words to miss.
    """
    reverses = not _POLARITY.intersection(words(heard).split()) <= {*words(rival).split()}
    stops_short = len(_sound(rival)) < LEAST_SHARE_KEPT * len(_sound(heard))
    return not (reverses or stops_short or (is_statement(heard) and not is_question(rival)))


def _sound(text: str) -> str:
    """Its consonants as they are said. A recogniser is unsure where words part."""
    return str(metaphone(text)).replace(" ", "")


def _nearest(text: str, others: list[str], scorer: Any, most: int, least: int) -> list[str]:
    found = process.extract(
        text, others, scorer=scorer, processor=_sound, limit=most, score_cutoff=least
    )
    return [other for other, _, _ in found]
