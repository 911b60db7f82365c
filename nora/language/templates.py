"""Every way in which a text fits each of many templates, in time that does not grow with them.

hassil parses the templates. Its own matcher spends milliseconds on each wildcard, so they are
walked here, and only those whose required words are all present.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from itertools import islice
from typing import NamedTuple

from hassil import (
    Alternative,
    Expression,
    ListReference,
    Permutation,
    RuleReference,
    Sentence,
    Sequence,
    TextChunk,
    parse_sentence,
)

from nora.errors import BadInput

MOST_FITS = 1_000  # Of one template: several wildcards in a row can split a text in very many ways.


class Fit(NamedTuple):
    end: int = 0
    literal: int = 0  # Letters matched by the template's own words.
    slots: tuple[tuple[str, str], ...] = ()


Step = Callable[[str, list[Fit]], list[Fit]]


class Templates:
    def __init__(self, sentences: Iterable[tuple[str, str]], rules: Mapping[str, str]) -> None:
        """Each sentence comes with the label that its fits are reported under."""
        compiled = [(label, *_compile(text, tuple(rules.items()))) for label, text in sentences]
        self._steps = [(label, step) for label, step, _ in compiled]
        # A template needs one fragment from each of its clauses, and is filed under the rarest.
        self._clauses = [clauses for _, _, clauses in compiled]
        uses = Counter(part for clauses in self._clauses for clause in clauses for part in clause)
        self._fragments = ["", *uses]
        self._filed: dict[str, list[int]] = defaultdict(list)
        commonness = cache(lambda clause: sum(uses[part] / len(part) for part in clause))
        for index, clauses in enumerate(self._clauses):
            for fragment in min(clauses, key=commonness, default=[""]):
                self._filed[fragment].append(index)

    def fits(self, text: str) -> Iterator[tuple[str, Fit]]:
        present = {fragment for fragment in self._fragments if fragment in text}
        padded = text + " "
        for index in sorted({i for part in present for i in self._filed.get(part, ())}):
            if not any(map(present.isdisjoint, self._clauses[index])):
                label, step = self._steps[index]
                yield from ((label, fit) for fit in step(padded, [Fit()]) if fit.end >= len(text))


@cache
def _compile(
    template: str, rules: tuple[tuple[str, str], ...]
) -> tuple[Step, frozenset[frozenset[str]]]:
    tree, parsed = parse_sentence(template.replace("-", " ")), _parsed(rules)

    def step(node: Expression) -> Step:
        match node:
            case TextChunk():
                return _words(node.text.casefold())
            case ListReference():
                return _wildcard(node.slot_name, node.is_end_of_word)
            case RuleReference() if node.rule_name in parsed:
                return step(parsed[node.rule_name].expression)
            case Alternative():
                return _any_of(*map(step, node.items))
            case Sequence():
                return _in_turn(*map(step, node.items))
            case Permutation():
                orders = [Sequence([first, rest]) for first, rest in node.iterate_permutations()]
                return step(Alternative([*orders]) if orders else TextChunk())
        raise BadInput(f'The sentence "{template}" uses a rule that the grammar does not have')

    return step(tree.expression), tree.get_required_clauses(parsed)


@cache
def _parsed(rules: tuple[tuple[str, str], ...]) -> dict[str, Sentence]:
    return {name: parse_sentence(rule) for name, rule in rules}


@cache  # Templates have much in common, and share their steps.
def _words(chunk: str) -> Step:
    """A space stands for a word boundary, so that an option left out leaves no gap."""
    body = " ".join(chunk.split())
    before, after = chunk.startswith(" "), chunk.endswith(" ")
    letters = len(body) - body.count(" ")

    def step(text: str, fits: list[Fit]) -> list[Fit]:
        found = []
        for end, literal, slots in fits:
            start = _past_boundary(text, end) if before else end
            if start >= 0 and text.startswith(body, start):
                end = _past_boundary(text, start + len(body)) if after else start + len(body)
                if end >= 0:
                    found.append(Fit(end, literal + letters, slots))
        return found

    return step


def _past_boundary(text: str, at: int) -> int:
    """-1 inside a word. The text ends in a space, which also serves as the one before it."""
    return at if text[at - 1] == " " else at + 1 if text[at] == " " else -1


@cache
def _wildcard(slot: str, ends_word: bool) -> Step:
    def step(text: str, fits: list[Fit]) -> list[Fit]:
        ends = [i for i, letter in enumerate(text) if letter == " " or not ends_word]
        splits = (
            Fit(end, fit.literal, (*fit.slots, (slot, heard)))
            for fit in fits
            for end in ends
            if end > fit.end and (heard := text[fit.end : end].strip())
        )
        return list(islice(splits, MOST_FITS))

    return step


@cache
def _any_of(*steps: Step) -> Step:
    return lambda text, fits: list(dict.fromkeys(fit for s in steps for fit in s(text, fits)))


@cache
def _in_turn(*steps: Step) -> Step:
    def step(text: str, fits: list[Fit]) -> list[Fit]:
        for each in steps:
            if not (fits := each(text, fits)):
                break
        return fits

    return steps[0] if len(steps) == 1 else step
