"""Telling a person from a television that never pauses: the person is louder. Pure."""

from collections import deque

KNOWN_FRAMES, LEAST_FRAMES = 300, 60
UNSURE_FRAMES = 55  # The latest ones may hold the call itself.
STEADY_SHARE = 0.5
RECENT_FRAMES, PAUSE_FRAMES = 130, 20
MARGIN, CLEARLY_LOUDER = 1.1, 1.3
HANGOVER_FRAMES = 8  # Soft syllables sink below the television.
BLIND_FRAMES = 60  # How long a caller who is no louder is taken to go on.


class Crowd:
    def __init__(self) -> None:
        self._heard: deque[float] = deque(maxlen=KNOWN_FRAMES)  # Zero where nobody spoke.
        self._level: float | None = None
        self._credit, self._forgotten = 0, False

    @property
    def is_talking(self) -> bool:
        return bool(self._level)

    def overhear(self, voiced: bool, level: float) -> bool:
        """A frame while nobody is talking with Nora."""
        self._heard.append(level * voiced)
        self._level, self._forgotten = None, False
        return voiced

    def foreground(self, voiced: bool, level: float) -> bool:
        """A frame of an exchange with Nora: whether it is voiced above what was overheard."""
        if self._level is None:
            self._level = self._measure()
        if not self._level:
            return voiced
        self._credit = max(self._credit - 1, HANGOVER_FRAMES * (voiced and level > self._level))
        return self._credit > 0

    def forget_call(self) -> None:
        """The latest frames were the person, and must not count as the television next time."""
        for _ in range(min(UNSURE_FRAMES, len(self._heard)) * (not self._forgotten)):
            self._heard.pop()
        self._forgotten = True

    def _measure(self) -> float:
        before, latest = list(self._heard)[:-UNSURE_FRAMES], list(self._heard)[-UNSURE_FRAMES:]
        # Talk that paused before the call has lulls of its own, and needs none of this.
        recent = "".join("#" if level else "." for level in self._heard)[-RECENT_FRAMES:]
        steady = sum(map(bool, before)) >= STEADY_SHARE * len(before)
        if len(before) < LEAST_FRAMES or not steady or "." * PAUSE_FRAMES in recent:
            return 0
        level = MARGIN * sorted(before)[len(before) * 99 // 100]
        self._credit = 2 * HANGOVER_FRAMES if max(latest) > CLEARLY_LOUDER * level else BLIND_FRAMES
        return level
