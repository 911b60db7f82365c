"""Who is speaking: Resemblyzer's encoder, in numpy. A match personalises and never authorises."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from device.audio.samples import HEARING_RATE, Samples, level
from device.hearing.spectrum import mel_filters, mel_power
from nora import models
from nora.cell import Cell
from nora.errors import BadInput

PRINTS = "secret/voice/speakers"
LAYERS, PART_FRAMES, MOST_PARTS = 3, 160, 24
TRAINED_LEVEL = 0.0316  # -30 dBFS
MATCH, LEAD = 0.73, 0.02
LEAST_ENROLMENT_SECONDS = 2
MOST_SPEAKERS = 50
_FILTERS = mel_filters(40)


class Speaker(NamedTuple):
    name: str | None = None
    confidence: float = 0


class Speakers:
    def __init__(self, cell: Cell) -> None:
        self._cell = cell
        self.prints: dict[str, list[float]] = cell.get(PRINTS, {})

    def enrol(self, name: str, voiceprint: Samples) -> None:
        """Enrolling a name again refines its print."""
        name = self._stored_name(name) or name
        if name not in self.prints and len(self.prints) >= MOST_SPEAKERS:
            raise BadInput(f"I can tell {MOST_SPEAKERS} voices apart at most")
        blended = _unit(voiceprint + np.array(self.prints.get(name, 0), np.float32))
        self._save(self.prints | {name: blended.round(5).tolist()})

    def forget(self, name: str) -> None:
        if (stored := self._stored_name(name)) is None:
            raise BadInput(f"I don't know the voice of {name}")
        self._save({other: kept for other, kept in self.prints.items() if other != stored})

    def identify(self, samples: Samples) -> Speaker:
        """Safe on another thread."""
        if not (prints := self.prints):
            return Speaker()
        scores = np.array(list(prints.values())) @ self.voiceprint(samples)
        best, second = [*sorted(scores, reverse=True), 0][:2]
        sure = best >= MATCH and best - second >= LEAD
        return Speaker(list(prints)[scores.argmax()], round(float(best), 2)) if sure else Speaker()

    def voiceprint(self, samples: Samples) -> Samples:
        speech = without_pauses(samples)
        mels = mel_power(speech * np.float32(TRAINED_LEVEL / (level(speech) + 1e-9)), _FILTERS)
        length = min(PART_FRAMES, len(mels))
        count = min(MOST_PARTS, 1 + round((len(mels) - length) / (PART_FRAMES / 2)))
        starts = np.linspace(0, len(mels) - length, count).astype(int)
        return _unit(self._encode(np.stack([mels[s : s + length] for s in starts], 1)).mean(axis=0))

    @cached_property
    def _weights(self) -> dict[str, Samples]:
        return dict(np.load(models.require(models.SPEAKERS) / "weights.npz"))

    def _encode(self, steps: Samples) -> Samples:
        weights = self._weights
        for layer in range(LAYERS):
            bias = weights[f"lstm.bias_ih_l{layer}"] + weights[f"lstm.bias_hh_l{layer}"]
            inputs = steps @ weights[f"lstm.weight_ih_l{layer}"].T + bias
            recurrent = weights[f"lstm.weight_hh_l{layer}"].T
            hidden = memory = np.zeros((steps.shape[1], len(recurrent)), np.float32)
            outputs = []
            for step in inputs:
                admit, keep, candidate, emit = np.split(step + hidden @ recurrent, 4, axis=1)
                memory = _sigmoid(keep) * memory + _sigmoid(admit) * np.tanh(candidate)
                outputs.append(hidden := _sigmoid(emit) * np.tanh(memory))
            steps = np.stack(outputs)
        return _unit(np.maximum(hidden @ weights["linear.weight"].T + weights["linear.bias"], 0))

    def _stored_name(self, name: str) -> str | None:
        return next((known for known in self.prints if known.casefold() == name.casefold()), None)

    def _save(self, prints: dict[str, list[float]]) -> None:
        with self._cell.transaction():
            self._cell.put(PRINTS, prints)
            self._cell.put("voice/speakers", list(prints))
        self.prints = prints


def without_pauses(samples: Samples) -> Samples:
    frames = samples[: len(samples) // 480 * 480].reshape(-1, 480)
    levels = np.sqrt((frames**2).mean(axis=1))
    near_speech = np.convolve(levels > levels.max(initial=0) * 0.04, np.ones(3), "same") > 0
    return frames[near_speech[: len(frames)]].reshape(-1) if near_speech.any() else samples


def is_enough_to_enrol(samples: Samples) -> bool:
    long_enough = len(samples) >= LEAST_ENROLMENT_SECONDS * HEARING_RATE and samples.any()
    return bool(
        long_enough and len(without_pauses(samples)) >= LEAST_ENROLMENT_SECONDS * HEARING_RATE
    )


def _sigmoid(values: Samples) -> Samples:
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * values), np.float32)


def _unit(vectors: Samples) -> Samples:
    return np.asarray(
        vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9), np.float32
    )
