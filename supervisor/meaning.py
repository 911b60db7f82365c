"""How alike two sentences are in meaning."""

import re
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Any

from nora import memory, models
from nora.language.text import words

MAX_TOKENS = 64
_ENDING = re.compile(r"(?<=\w{2})(?:([^\Wls])\1(?:ing|ed)|(?<=\w{3})(?:ing|ed|es|e|(?<!s)s))$")
_EMPTY = frozenset(
    "the a an my our your this that these those it its them one ones of for to on in at with about"
    " is are was were be am do does did i you we me us what which where who when how and or"
    " whether if should shall would will can any anything thing".split()
)


@lru_cache(maxsize=4_096)
def content_words(text: str) -> frozenset[str]:
    """Rough stems, so that "checking the cameras" meets "the camera check"."""
    kept = (word.removesuffix("'s") for word in words(text).split() if word not in _EMPTY)
    return frozenset(_ENDING.sub(r"\1", word) for word in kept)


class Meaning:
    """MiniLM sentence embeddings. It loads on first use: most requests never need it."""

    def __init__(self) -> None:
        self._embed = lru_cache(maxsize=2_000)(self._embed_afresh)

    def similarities(self, text: str, others: Sequence[str]) -> list[float]:
        vector = self._embed(text)
        return [float(vector @ self._embed(other)) for other in others]

    @cached_property
    def _model(self) -> tuple[Any, Any]:
        from tokenizers import Tokenizer

        from nora.inference import open_session

        folder = models.require(models.MEANING)
        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
        session = open_session(folder / "model_quantized.onnx")
        memory.give_back()  # Loading leaves 13 MB of freed memory with us.
        return tokenizer, session

    def _embed_afresh(self, text: str) -> Any:
        import numpy as np

        tokenizer, session = self._model
        ids = np.array([tokenizer.encode(text, padding=None).ids[:MAX_TOKENS]])
        inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        vector = session.run(None, inputs)[0][0].mean(axis=0)
        return vector / np.linalg.norm(vector)
