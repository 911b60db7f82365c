"""Recognising a request that no template covers, by its nearness to a skill's examples."""

import re
from collections.abc import Mapping, Sequence

from nora.language.grammar import MAX_WORDS, Grammar, Match
from nora.language.text import is_question, plain
from supervisor.meaning import Meaning, content_words

NEAR = 0.72
NEAR_WITH_NO_MODEL = 0.66  # A model would answer a stranger question better than a guess does.
_NEGATED_ORDER = re.compile(r"(do not|never|no need to|stop) ")
# Requests about the same things that no skill means. Being nearer to one of these is no match.
_UNMEANT = [
    f"{verb} {thing}"
    for verb in ("turn off", "turn on", "restart", "delete", "buy", "add", "fix", "update", "move")
    for thing in ("the server", "the camera", "the cameras")
] + [
    "how full is the disk on the server",
    "what is the password of the server",
    "what is the password of the camera",
    "show me the camera",
    "record from the camera",
    "what time is it in another city",
    "what time does the shop open",
    "how are you",
    "what should I cook",
    "what should I watch",
    "where can I buy it",
    "how much does it cost",
    "what is on my calendar",
    "what happened on this day in history",
    "how do I set up the wifi",
    "what is the wifi password",
    "why does it rain",
]
_STAND_INS = {"host": "server"}


class Paraphrases:
    def __init__(self, examples: Mapping[str, Sequence[str]], meaning: Meaning) -> None:
        self.meaning = meaning
        self._examples = [
            (intent, example, frozenset(re.findall(r"{(\w+)}", example)))
            for intent, sentences in examples.items()
            for example in sentences
        ]

    def match(self, text: str, grammar: Grammar, near: float = NEAR) -> Match | None:
        said = plain(text)
        if not 1 < len(said.split()) <= MAX_WORDS or _NEGATED_ORDER.match(said):
            return None
        best: tuple[float, Match | None] = (near, None)
        for general, slots in self._generalised(said, grammar):
            if slots and len(content_words(general)) < 2 and not is_question(general):
                continue  # A name alone asks for nothing.
            fitting = [(i, e) for i, e, kinds in self._examples if kinds == slots.keys()]
            sentences = [e.format(**{k: _STAND_INS.get(k, k) for k in slots}) for _, e in fitting]
            scores = (
                self.meaning.similarities(general, [*sentences, *_UNMEANT]) if fitting else [0.0]
            )
            index = scores.index(max(scores))
            if index < len(fitting) and scores[index] > best[0]:
                best = scores[index], Match(intent=fitting[index][0], slots=slots, guessed=True)
        return best[1]

    def _generalised(self, said: str, grammar: Grammar) -> list[tuple[str, dict[str, str]]]:
        """The sentence with a household name replaced by its kind; as it is, if it has none."""
        readings = []
        for kind in grammar.vocabulary.names:
            found = list(grammar.names(kind).within(said))
            if len(found) == 1 and len(found[0][1]) == 1:
                (run, (value,)), word = found[0], _STAND_INS.get(kind, kind)
                general = re.sub(rf"\b{re.escape(run)}( {word})?\b", word, said)
                readings.append((general, {kind: value}))
        return readings or [(said, {})]
