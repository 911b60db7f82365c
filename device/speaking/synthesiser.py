"""Piper."""

import asyncio
import json
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from piper import PiperConfig, PiperVoice

from device.audio.samples import Samples, silence
from device.speaking.pronunciation import clauses, pronounced
from nora import models
from nora.inference import open_session

AUDIBLE = 0.02
PAUSE_SECONDS = 0.12
CACHED_CLAUSES = 64


class Piece(NamedTuple):
    text: str  # The words that begin with this piece, if any.
    samples: Samples
    rate: int


class Synthesiser:
    def __init__(self, name: str) -> None:
        folder = models.require(name)
        config = PiperConfig.from_dict(json.loads((folder / "voice.json").read_text()))
        self._voice = PiperVoice(
            session=open_session(folder / "voice.onnx", threads=2), config=config
        )
        self.rate: int = config.sample_rate
        self.clause = lru_cache(CACHED_CLAUSES)(self._clause)
        self._thread = ThreadPoolExecutor(1)

    async def speak(self, text: str) -> AsyncIterator[Piece]:
        for clause in clauses(text):
            samples = await asyncio.wrap_future(self._thread.submit(self.clause, clause))
            yield Piece(clause, samples, self.rate)

    def _clause(self, text: str) -> Samples:
        sentences = [chunk.audio_float_array for chunk in self._voice.synthesize(pronounced(text))]
        samples = np.concatenate([*sentences, silence(round(PAUSE_SECONDS * self.rate))])
        onset = int((np.abs(samples) > AUDIBLE).argmax())
        return samples[max(0, onset - self.rate // 100) :]
