"""The words and names that this household's Nora knows, as an aid to hearing."""

from collections.abc import Sequence
from itertools import chain, zip_longest
from string import ascii_letters

from jellyfish import metaphone
from rapidfuzz import fuzz, process

from nora.cell import Cell
from nora.language.text import is_question, is_request, plain, words
from nora.language.values import digits

NAMES_PROMPT_CHARACTERS = 260
LONGEST_NAME_WORDS = 3
FAMILIAR_SHARE = 0.6
STYLE = "Nora, set a timer. Pause. Hey Nora, turn off the lights. What's the weather?"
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

    def refresh(self) -> None:
        if (written := self._cell.changed_at("grammar")) == self._read_at:
            return
        self._read_at, grammar = written, self._cell.get("grammar", {})
        # In turns, so that hundreds of one kind leave room for the other kinds.
        mixed = chain.from_iterable(zip_longest(*grammar.get("names", {}).values()))
        spoken = (name.replace("_", " ").replace("/", " ") for name in mixed if name)
        self.names = list({name.casefold(): name for name in spoken}.values())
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
            near = process.extract(
                heard, self.names, scorer=fuzz.ratio, processor=metaphone, limit=2, score_cutoff=50
            )
            rewritten += [
                " ".join([*said[:start], name + mark, *said[end:]]) for name, _, _ in near
            ]
        return rewritten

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
