"""Inside the Voice, sound is mono float32 between -1 and 1."""

import numpy as np
import soxr
from numpy.typing import NDArray

Samples = NDArray[np.float32]
HEARING_RATE = 16_000
BLOCK_SECONDS = 0.02
BLOCK = round(HEARING_RATE * BLOCK_SECONDS)


def silence(count: int) -> Samples:
    return np.zeros(count, np.float32)


def from_pcm(data: bytes) -> Samples:
    return np.frombuffer(data, "<i2").astype(np.float32) / np.float32(32768)


def to_pcm(samples: Samples) -> bytes:
    return (np.clip(samples, -1, 1) * 32767).astype("<i2").tobytes()


def level(samples: Samples) -> float:
    return float(np.sqrt(samples @ samples / max(1, len(samples))))


def resampled(samples: Samples, source: int, target: int) -> Samples:
    return samples if source == target else np.asarray(soxr.resample(samples, source, target))


class Resampler:
    """For sound that comes in pieces. It holds back a few milliseconds."""

    def __init__(self, source: int, target: int) -> None:
        self._stream = (
            None if source == target else soxr.ResampleStream(source, target, 1, quality="LQ")
        )

    def __call__(self, samples: Samples) -> Samples:
        return np.asarray(self._stream.resample_chunk(samples)) if self._stream else samples


class Fifo:
    def __init__(self) -> None:
        self._samples = silence(0)

    def __len__(self) -> int:
        return len(self._samples)

    def put(self, samples: Samples) -> None:
        self._samples = np.concatenate([self._samples, samples]) if len(self) else samples

    def take(self, most: int) -> Samples:
        taken, self._samples = self._samples[:most], self._samples[most:]
        return taken
