"""Piper, streamed: a clause is planned whole, and its sound is then made a little at a time."""

import asyncio
import json
import os
import time
from collections import OrderedDict
from collections.abc import AsyncIterator, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
from piper import PiperConfig, PiperVoice

from device.audio.samples import Samples, silence
from device.speaking.pronunciation import clauses, pronounced
from nora import models
from nora.inference import open_session

AUDIBLE, PEAK = 0.02, 0.7
PAUSE_SECONDS = 0.12
FIRST_FRAMES, MOST_FRAMES, MARGIN_FRAMES = 16, 96, 10  # A frame is about 12 ms.
GROWTH = 1.5
CACHED_CLAUSES, LONGEST_CACHED = 48, 40


class Piece(NamedTuple):
    text: str  # The words that begin with this piece, if any.
    samples: Samples
    rate: int


class Synthesiser:
    def __init__(self, name: str) -> None:
        folder, threads = models.require(name), min(2, len(os.sched_getaffinity(0)))
        config = PiperConfig.from_dict(json.loads((folder / "voice.json").read_text()))
        self._encoder = open_session(folder / "encoder.onnx", threads)
        self._decoder = open_session(folder / "decoder.onnx", threads)
        self._piper = PiperVoice(session=self._encoder, config=config)
        self.rate: int = config.sample_rate
        # A little steadier and slower than Piper's own, which makes short lines clearer.
        self.scales = [0.75 * config.noise_scale, 1.1 * config.length_scale, config.noise_w_scale]
        self._cache: OrderedDict[str, Samples] = OrderedDict()
        self._thread = ThreadPoolExecutor(1)
        self._pace = 0.1  # Seconds that a second of sound takes to make.
        self._gain = 1.0  # Voices differ in loudness, and a stream cannot be scaled afterwards.
        self._gain = PEAK / float(np.abs(self.whole("Hello, how are you?")).max())

    async def speak(self, text: str) -> AsyncIterator[Piece]:
        for clause in clauses(text):
            if clause in self._cache:
                self._cache.move_to_end(clause)
                yield Piece(clause, self._cache[clause], self.rate)
                continue
            chunks, made = self._chunks(clause), list[Samples]()
            while (
                chunk := await asyncio.wrap_future(self._thread.submit(next, chunks, None))
            ) is not None:
                yield Piece("" if made else clause, chunk, self.rate)
                made.append(chunk)
            if len(clause) <= LONGEST_CACHED:
                self._cache[clause] = np.concatenate(made)
            if len(self._cache) > CACHED_CLAUSES:
                self._cache.popitem(last=False)

    def whole(self, clause: str) -> Samples:
        return np.concatenate(list(self._chunks(clause)))

    def _chunks(self, clause: str) -> Iterator[Samples]:
        audible = False
        for phonemes in filter(None, self._piper.phonemize(pronounced(clause))):
            for chunk in self._sound(self._plan(phonemes)):
                loud = np.abs(chunk) > AUDIBLE
                if audible or loud.any():
                    yield chunk if audible else chunk[max(0, loud.argmax() - self.rate // 100) :]
                    audible = True
        yield silence(round(PAUSE_SECONDS * self.rate))

    def _plan(self, phonemes: list[str]) -> Samples:
        ids = np.array([self._piper.phonemes_to_ids(phonemes)])
        scales = np.array(self.scales, np.float32)
        inputs = {"input": ids, "input_lengths": np.array([ids.size]), "scales": scales}
        return np.asarray(self._encoder.run(None, inputs)[0])

    def _sound(self, plan: Samples) -> Iterator[Samples]:
        """Each chunk is made with a margin on both sides, so that the joins cannot be heard."""
        name, start, size = self._decoder.get_inputs()[0].name, 0, self._first_frames
        while start < plan.shape[2]:
            before, began = min(start, MARGIN_FRAMES), time.monotonic()
            window = plan[:, :, start - before : start + size + MARGIN_FRAMES]
            sound = self._decoder.run(None, {name: window})[0].reshape(window.shape[2], -1)
            self._pace += ((time.monotonic() - began) * self.rate / sound.size - self._pace) / 4
            yield sound[before : before + size].reshape(-1) * np.float32(self._gain)
            start, size = start + size, min(MOST_FRAMES, round(size * GROWTH))

    @property
    def _first_frames(self) -> int:
        """Enough to play while the next chunk is made, twice over: more on a slower machine."""
        needed = 4 * MARGIN_FRAMES * self._pace / max(0.1, 1 - 2 * GROWTH * self._pace)
        return min(MOST_FRAMES, max(FIRST_FRAMES, round(needed)))
