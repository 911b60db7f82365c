"""Chimes."""

import numpy as np

from device.audio.samples import Samples

RATE = 24_000
NOTE_SECONDS = 0.09


def _notes(*pitches: float) -> Samples:
    times = np.arange(round(NOTE_SECONDS * RATE)) / RATE
    envelope = 0.25 * np.sin(np.pi * times / NOTE_SECONDS) ** 2
    notes = [envelope * np.sin(2 * np.pi * pitch * times) for pitch in pitches]
    return np.concatenate([*notes, times[:600] * 0]).astype(np.float32)


LISTENING, ERROR = _notes(660, 880), _notes(440, 311)
