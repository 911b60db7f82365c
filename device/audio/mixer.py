"""Everything that the loudspeaker plays. The sound card's thread pulls; the event loop fills."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable

import numpy as np

from device.audio.samples import Resampler, Samples, silence

RATE = 48_000
DUCKED = {"music": 0.12, "alarm": 0.25}


class Track:
    """One sound. Each piece and each pause is stamped, so that a file on a clock is exact."""

    def __init__(self, role: str, rate: int, on_end: Callable[[], None]) -> None:
        self.role, self._rate, self._on_end = role, rate, on_end
        self.gain = 1.0
        self.urgent = role == "alarm"  # It is heard however low the volume was left.
        self._pieces: deque[tuple[Samples, float]] = deque()
        self._resamplers: dict[int, Resampler] = {}
        self._added = self._played = 0
        self._paused_at: float | None = None
        self._complete = self.ended = False

    @property
    def added(self) -> float:
        return self._added / self._rate

    @property
    def played(self) -> float:
        return self._played / self._rate

    @property
    def left(self) -> float:
        """Seconds still to play. Endless while more may be added."""
        return self.added - self.played if self._complete else math.inf

    def add(self, samples: Samples, rate: int) -> None:
        if rate not in self._resamplers:
            self._resamplers[rate] = Resampler(rate, self._rate)
        converted = self._resamplers[rate](samples)
        self._added += len(converted)
        self._pieces.append((converted, time.monotonic()))

    def complete(self) -> None:
        self._complete = True

    def pause(self) -> None:
        self._paused_at = self._paused_at or time.monotonic()

    def resume(self) -> None:
        self._paused_at = None

    def stop(self) -> None:
        self.ended = True

    def pull(self, count: int, at: float) -> Samples:
        block, filled = silence(count), 0
        if self._paused_at is not None and self._paused_at <= at:
            return block
        while filled < count and self._pieces and self._pieces[0][1] <= at:
            samples, stamp = self._pieces.popleft()
            used = min(count - filled, len(samples))
            block[filled : filled + used] = samples[:used]
            filled += used
            if used < len(samples):
                self._pieces.appendleft((samples[used:], stamp))
        self._played += filled
        if self._complete and not self._pieces:
            self.ended = True
            self._on_end()
        return block


class Mixer:
    def __init__(self, rate: int) -> None:
        self.rate, self.volume = rate, 100
        self.is_heard = True  # False while there is no loudspeaker to pull it.
        self.attentive = False  # Somebody is speaking to Nora.
        self._tracks: list[Track] = []
        self._lock = threading.Lock()

    def open(self, role: str, on_end: Callable[[], None] = lambda: None) -> Track:
        """`on_end` runs on the sound card's thread."""
        track = Track(role, self.rate, on_end)
        track.gain = self._gain(track)
        with self._lock:
            self._tracks.append(track)
        return track

    def play(self, samples: Samples, rate: int) -> None:
        track = self.open("chime")
        track.add(samples, rate)
        track.complete()

    def is_playing(self, role: str) -> bool:
        return any(track.role == role and not track.ended for track in self._tracks)

    def pull(self, count: int, at: float) -> Samples:
        """The block that starts to sound at the monotonic time `at`."""
        with self._lock:
            tracks = self._tracks = [track for track in self._tracks if not track.ended]
        block = silence(count)
        for track in tracks:
            gain = self._gain(track)
            # Down at once, and back up over half a second.
            gain = min(gain, track.gain + 2 * count / self.rate)
            block += track.pull(count, at) * np.linspace(track.gain, gain, count, dtype=np.float32)
            track.gain = gain
        return block

    def _gain(self, track: Track) -> float:
        role, volume = track.role, max(self.volume, 40) if track.urgent else self.volume
        talk = self.attentive or self.is_playing("speech")
        ducked = talk or (role == "music" and self.is_playing("alarm"))
        return (volume / 100) ** 2 * (DUCKED.get(role, 1) if ducked else 1)
