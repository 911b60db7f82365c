"""Matching an utterance against the skills' sentences.

Sentences are hassil templates. A `{slot}` is named for its kind: one that a surface offers names
for, `number`, `address`, or anything else for free text. A trailing digit tells two apart.
"""

from collections.abc import Callable
from typing import Any

from pydantic import BaseModel

from nora.language import values
from nora.language.names import Found, Names
from nora.language.templates import Fit, Templates
from nora.language.text import plain

MAX_WORDS = 40
PRONOUNS = frozenset({"it", "its", "that", "this", "that one", "this one"})
PARSERS: dict[str, Callable[[str], str | None]] = {
    "number": values.number,
    "address": values.address,
}
RULES = {
    "the": "(the|my|our)",
    "tell": "(tell me|let me know|do you know|find out|remind me|i (want|need|would like) to know)",
    "whether": "(<tell>|check [to see]|see|look|verify|i (wonder|was wondering)) (if|whether)",
    "give": "(what is|tell me|give me|get [me]|show me|look up|find|remind me of|do you know)",
}

_NO_NAMES = Names({})


class Phrase(BaseModel):
    intent: str
    sentences: list[str]
    changes: bool = False  # Acting on half of such a sentence could do harm.
    names: list[str] = []  # Its slots' kinds that must be known names.


class Vocabulary(BaseModel):
    """The `grammar` key."""

    phrases: list[Phrase] = []
    names: dict[str, dict[str, str]] = {}
    words: list[str] = []  # Every word that some skill listens for, names aside.
    usual: list[str] = []  # Plain requests, some with a `{kind}` of name.


class Match(BaseModel):
    intent: str
    slots: dict[str, Any] = {}  # A name's value, or free text.
    unknown: dict[str, str] = {}  # Slots that should hold a name or a number, and what they held.
    ambiguous: dict[str, list[str]] = {}
    guessed: bool = False  # A name or the wording was only near.
    open_ended: bool = False  # It has free text, so more words may belong to it.
    literal: int = 0  # Characters matched by the template's own words.


def kind_of(slot: str) -> str:
    return slot.rstrip("0123456789")


class Grammar:
    def __init__(self, vocabulary: Vocabulary, previous: "Grammar | None" = None) -> None:
        self.vocabulary = vocabulary
        self.phrases = {phrase.intent: phrase for phrase in vocabulary.phrases}
        known = previous.vocabulary.names if previous else {}
        self._names: dict[str, Names] = {
            kind: previous.names(kind) if previous and known.get(kind) == names else Names(names)
            for kind, names in vocabulary.names.items()
        }
        sentences = ((p.intent, sentence) for p in vocabulary.phrases for sentence in p.sentences)
        unchanged = previous is not None and previous.phrases == self.phrases
        self._templates: Templates = (
            previous._templates if previous and unchanged else Templates(sentences, RULES)
        )

    def names(self, kind: str) -> Names:
        return self._names.get(kind) or _NO_NAMES

    def match(self, text: str) -> list[Match]:
        """Every reading, best first. Those with an unknown name come last."""
        text = plain(text)
        if not 0 < len(text.split()) <= MAX_WORDS:
            return []
        return sorted(
            (self._reading(*found) for found in dict.fromkeys(self._templates.fits(text))),
            key=lambda m: (bool(m.unknown), m.guessed, bool(m.ambiguous), -m.literal),
        )

    def _reading(self, intent: str, fit: Fit) -> Match:
        match = Match(intent=intent, literal=fit.literal, slots={}, unknown={}, ambiguous={})
        for slot, heard in fit.slots:
            self._fill(match, slot, heard)
        return match

    def _fill(self, match: Match, slot: str, heard: str) -> None:
        kind = kind_of(slot)
        if kind in PARSERS:
            value = PARSERS[kind](heard)
            found = Found([value] if value else [], exact=True)
        elif kind in self.phrases[match.intent].names:
            found = Found([], False) if heard in PRONOUNS else self.names(kind).find(heard)
        else:
            match.slots[slot], match.open_ended = heard, True
            return
        if not found.values:
            match.unknown[slot] = heard
            return
        match.guessed |= not found.exact
        match.slots[slot] = found.values[0]
        if len(found.values) > 1:
            match.ambiguous[slot] = found.values
