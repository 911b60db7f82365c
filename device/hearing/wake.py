"""The always-on stage that listens for the wake word."""

from device.audio.samples import HEARING_RATE, Samples, to_pcm

SHARE_OF_A_CORE = 0.055
RESERVE_SECONDS = 3.0
WINDOW_SECONDS, HOP_SECONDS = 1.9, 1.3
WINDOW = round(WINDOW_SECONDS * HEARING_RATE)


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

        self._model, self._features = (
            MicroWakeWord.from_builtin(Model(word)),
            MicroWakeWordFeatures(),
        )

    def hears(self, samples: Samples) -> bool:
        windows = self._features.process_streaming(to_pcm(samples))
        return sum(bool(self._model.process_streaming(window)) for window in windows) > 0
