"""Whisper on CTranslate2, at the cost of the speech and not of Whisper's 30 s window.

The encoder sees only the speech. Left at that, the decoder loops, because it learns that speech
is over from the encoded silence that follows. That silence is the same every time, so it is
encoded once, at set-up, and a thinned copy is appended.
"""

import os
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import ctranslate2
import numpy as np
from tokenizers import Tokenizer

from device.audio.samples import HEARING_RATE, Samples
from device.hearing.spectrum import mel_filters, mel_power
from nora import models

TRAILING_FRAMES, LEAST_FRAMES, MOST_FRAMES = 40, 150, 3000
SILENCE_STRIDE = 4
TOKENS_A_SECOND = 7
MOST_PROMPT_TOKENS = 110
NO_SPEECH = 0.6
_FILTERS = mel_filters(80)
_SOUND_EFFECT = re.compile(r"\[.*?\]|\(.*?\)|\*.*?\*|[♪♫>]")
_INVENTED = re.compile(
    r"(?i)for watching|subscribe|subtitles by|see you (in the )?next|^\W*(you|bye)?\W*$"
)
_LOOP = re.compile(r"(?i)\b([a-z].{2,}?)(?:\W+\1\b){2,}.*|^\W*([a-z][^,.?!]{3,})(?:[,.?!] \2\b)+.*")


class Encoded(NamedTuple):
    frames: Samples
    seconds: float


class Reading(NamedTuple):
    text: str
    score: float  # Mean log-probability of its tokens.


def features(samples: Samples, least_frames: int = LEAST_FRAMES) -> ctranslate2.StorageView:
    frames = min(MOST_FRAMES, max(least_frames, len(samples) // 320 * 2 + TRAILING_FRAMES))
    loud = samples * np.float32(min(30, 0.5 / (np.abs(samples).max(initial=0) + 1e-6)))
    power = np.log10(np.maximum(mel_power(loud, _FILTERS), 1e-10))[:frames]
    padded = np.full((1, len(_FILTERS), frames), power.max() - 8, np.float32)
    padded[0, :, : len(power)] = np.maximum(power, power.max() - 8).T
    return ctranslate2.StorageView.from_array((padded + 4) / 4)


def load(folder: os.PathLike[str], most_threads: int = 4) -> ctranslate2.models.Whisper:
    threads = min(most_threads, len(os.sched_getaffinity(0)))
    return ctranslate2.models.Whisper(os.fspath(folder), compute_type="int8", intra_threads=threads)


class Recogniser:
    def __init__(self, name: str) -> None:
        folder = models.require(name)
        self._model = load(folder)
        self._silence: Samples = np.load(folder / "silence.npy")
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
        special = {token.content: id for id, token in self._tokenizer.added_tokens.items()}
        task = ("en", "transcribe") if self._model.is_multilingual else ()
        self._start = [special[f"<|{name}|>"] for name in ("startoftranscript", *task)]
        self._previous, self._untimed = special["<|startofprev|>"], special["<|notimestamps|>"]
        self._end = special["<|endoftext|>"]
        self._outside = lru_cache(2)(self._tokens_outside)

    def encode(self, samples: Samples) -> Encoded:
        encoded = np.array(self._model.encode(features(samples)))
        return Encoded(encoded, len(samples) / HEARING_RATE)

    def read(
        self, speech: Encoded, prompt: str, beams: int = 1, only: frozenset[str] | None = None
    ) -> list[Reading]:
        """The likeliest first. Empty for noise. `only` limits the words that it may hear."""
        most = 8 + round(speech.seconds * TOKENS_A_SECOND)
        prefix = [*self._prefix(prompt), self._untimed]
        result = self._model.generate(
            self._padded(speech),
            [prefix],
            beam_size=beams,
            num_hypotheses=beams,
            max_length=most + max(most, len(prefix)),  # It never makes more than half of this.
            suppress_tokens=self._outside(only) if only else [-1],
            return_scores=True,
            return_no_speech_prob=True,
        )[0]
        if result.no_speech_prob > NO_SPEECH:
            return []
        texts = (_tidied(self._tokenizer.decode(ids), prompt) for ids in result.sequences_ids)
        readings = map(Reading, texts, result.scores)
        return [reading for reading in readings if reading.text]

    def likelihoods(self, speech: Encoded, prompt: str, texts: Sequence[str]) -> list[float]:
        """The log-probability that each text is what was said."""
        return [float(self.token_likelihoods(speech, prompt, text).sum()) for text in texts]

    def token_likelihoods(self, speech: Encoded, prompt: str, text: str) -> Samples:
        """The log-probability of each token, given the ones before it."""
        (aligned,) = self._model.align(
            self._padded(speech),
            self._prefix(prompt),
            [self._tokens(text)],
            speech.frames.shape[1] * 2,
        )
        return np.asarray(np.log(np.array(aligned.text_token_probs) + 1e-9), np.float32)

    def _tokens_outside(self, known: frozenset[str]) -> list[int]:
        forms = {form for word in known for form in (word, word.capitalize())}
        text = " ".join([*forms, *map(str, range(101)), "1% it's it, it. it? TV"])
        allowed = np.zeros(self._untimed + 1, bool)
        allowed[[*self._tokens(text), self._end]] = True
        return list(np.flatnonzero(~allowed).tolist())

    def _padded(self, speech: Encoded) -> ctranslate2.StorageView:
        after = self._silence[:, speech.frames.shape[1] :: SILENCE_STRIDE]
        return ctranslate2.StorageView.from_array(np.concatenate([speech.frames, after], axis=1))

    def _prefix(self, prompt: str) -> list[int]:
        return [self._previous, *self._tokens(prompt)[-MOST_PROMPT_TOKENS:], *self._start]

    def _tokens(self, text: str) -> list[int]:
        # A device's name must not be read as one of Whisper's control tokens.
        encoding = self._tokenizer.encode(
            f" {text}", add_special_tokens=False, encode_special_tokens=True
        )
        return list(encoding.ids)


def _tidied(text: str, prompt: str) -> str:
    """Less what Whisper makes of noise: sound effects, sign-offs, loops and its own prompt."""
    text = _LOOP.sub(lambda loop: loop[1] or loop[2], _SOUND_EFFECT.sub("", text)).strip(" -")
    recited = text.count(",") >= 2 and text.rstrip(".,") in prompt
    return "" if recited or _INVENTED.search(text) else text
