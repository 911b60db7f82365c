"""Plainer wordings of an utterance, to try when no skill takes it up as it was said."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Literal, NamedTuple

from nora.language import idioms
from nora.language.clauses import request_in
from nora.language.grammar import MAX_WORDS
from nora.language.repairs import repaired
from nora.language.text import is_request, plain, words

Rules = list[tuple[re.Pattern[str], str]]
Nearness = Literal["same", "perhaps", "hinted"]


class Rewording(NamedTuple):
    text: str
    nearness: Nearness


def rewordings(text: str) -> Iterator[Rewording]:
    """The nearest first, and each once."""
    seen = {plain(text), ""}
    for rewording in _rewordings(text) if len(text.split()) <= MAX_WORDS else ():
        if rewording.text not in seen:
            seen.add(rewording.text)
            yield rewording


def _rewordings(text: str) -> Iterator[Rewording]:
    same, perhaps, hinted = _rules()
    if mended := repaired(text):
        yield Rewording(text := mended, "same")
    simplest = []
    for said in filter(None, (plain(text), request_in(text))):
        # "Music, please".
        if words(text) == f"{said} please" and not is_request(said):
            simplest.append(f"i would like {said}")
        yield Rewording(said, "same")
        for pattern, plainer in same:
            said = pattern.sub(plainer, said)
        simplest.append(said := plain(said))
        yield Rewording(said, "same")
    yield from _alternatives(perhaps, simplest, "perhaps")
    yield from _alternatives(hinted, simplest, "hinted")


def _alternatives(rules: Rules, wordings: list[str], nearness: Nearness) -> Iterator[Rewording]:
    for said in dict.fromkeys(wordings):
        for pattern, meant in rules:
            if found := pattern.fullmatch(said):
                yield Rewording(" ".join(found.expand(meant).split()), nearness)


@cache  # Compiled on first use, as most requests need none.
def _rules() -> tuple[Rules, Rules, Rules]:
    def compiled(rules: Iterable[tuple[str, str]]) -> Rules:
        return [(re.compile(pattern), replacement) for pattern, replacement in rules]

    same = [*idioms.MISHEARD.items(), *idioms.SAME.items()]
    return compiled(same), compiled(idioms.PERHAPS), compiled(idioms.HINTED)
