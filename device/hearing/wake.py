"""The always-on stage that listens for the wake word."""

import json

import numpy as np

from device.audio.samples import HEARING_RATE, Samples, to_pcm
from device.hearing import recogniser
from nora import models

SHARE_OF_A_CORE = 0.045
RESERVE_SECONDS = 2.0
WINDOW_SECONDS, HOP_SECONDS = 1.7, 1.1
WINDOW = round(WINDOW_SECONDS * HEARING_RATE)
SPOTTED_TOKENS = 8
NEAR_MISS = 4.5  # How far, in log-probability, the name may trail the word that was chosen.
_PROMPT = [
    "<|startofprev|>",
    *"ĠNora , Ġstop . ĠHey ĠNora , Ġgo Ġon .".split(),  # Ġ is a space.
    "<|startoftranscript|>",
    "<|notimestamps|>",
]


class Spotter:
    """The smallest Whisper with a small vocabulary. The recogniser confirms what it suspects."""

    def __init__(self) -> None:
        folder = models.require(models.SPOTTER)
        self._model = recogniser.load(folder, most_threads=1)
        self._name = json.loads((folder / "vocabulary.json").read_text()).index("ĠNora")

    def suspects_name(self, samples: Samples) -> bool:
        (result,) = self._model.generate(
            recogniser.features(samples),
            [_PROMPT],
            beam_size=1,
            max_length=len(_PROMPT) + SPOTTED_TOKENS,
            return_logits_vocab=True,
        )
        steps = (np.array(logits).reshape(-1) for logits in result.logits[0])
        return any(step.max() - step[self._name] < NEAR_MISS for step in steps)


class Allowance:
    """CPU time that may go on speech that nobody has addressed to Nora. Pure.

    A quiet room leaves it full, and everything is heard with care. A television runs it down, and
    then speech is only glanced at: first where it begins after a pause, as a call does.
    """

    def __init__(self) -> None:
        self._seconds, self._at = RESERVE_SECONDS, 0.0

    def left(self, now: float) -> float:
        """As a share of the reserve."""
        self._seconds = min(RESERVE_SECONDS, self._seconds + (now - self._at) * SHARE_OF_A_CORE)
        self._at = now
        return self._seconds / RESERVE_SECONDS

    def spend(self, seconds: float) -> None:
        self._seconds = max(-RESERVE_SECONDS / 4, self._seconds - seconds)


class StockWord:
    """One of microWakeWord's words."""

    def __init__(self, word: str) -> None:
        from pymicro_wakeword import MicroWakeWord, MicroWakeWordFeatures, Model

        self._model = MicroWakeWord.from_builtin(Model(word))
        self._features = MicroWakeWordFeatures()

    def hears(self, samples: Samples) -> bool:
        windows = self._features.process_streaming(to_pcm(samples))
        return sum(bool(self._model.process_streaming(window)) for window in windows) > 0
