"""Taking Nora's own sound out of the microphone without touching the voice over it.

WebRTC's canceller suppresses whatever shares a frequency with the echo, which under music is the
whole request. This only subtracts: a partitioned frequency-domain Kalman filter learns the room,
and a phase-locked loop follows the drift between the loudspeaker's clock and the microphone's.
"""

from collections import deque

import numpy as np

from device.audio.samples import BLOCK, Samples, level, silence

PARTITIONS = 16  # Of one block each: the longest echo, with the sound card's delay.
FIRST_DOUBT = 0.3  # About each gain of the room, before anything is known.
ROOM_CHANGE = 2e-3  # Per block, as a share of each gain's power.
PHASE_GAIN, DRIFT_GAIN = 0.3, 0.01
MOST_SLIP = 0.3  # Samples per block.
LOST = 1.3  # Subtracting makes it this much louder: the path has changed, so start again.
EARLY_BLOCKS = 2  # A busy sound card can hand over an echo before the sound that caused it.
GOOD, TRUSTED_BLOCKS = 0.25, 500  # Having left no more than this, it is trusted for so long.
TINY = 1e-9

_RADIANS = np.pi * np.arange(BLOCK + 1) / BLOCK


def _spectrum(block: Samples) -> np.ndarray:
    return np.fft.rfft(np.concatenate([silence(BLOCK), block]))


class Subtractor:
    def __init__(self) -> None:
        self._played = np.zeros((PARTITIONS, BLOCK + 1), complex)
        self._last_played = silence(BLOCK)
        self._noise = np.zeros(BLOCK + 1)
        self._drift = 0.0
        self._held = deque([silence(BLOCK)] * EARLY_BLOCKS)
        self._since_good = TRUSTED_BLOCKS
        self.echo_level = 0.0
        self._forget()

    @property
    def works(self) -> bool:
        """It does not in a room whose echo comes later than it can reach."""
        return self._since_good < TRUSTED_BLOCKS

    def _forget(self) -> None:
        self._room = np.zeros_like(self._played)
        self._doubt = np.full(self._room.shape, FIRST_DOUBT)
        self._power_in = self._power_out = TINY

    def __call__(self, captured: Samples, played: Samples) -> Samples:
        self._held.append(captured)
        captured = self._held.popleft()
        latest = np.fft.rfft(np.concatenate([self._last_played, played]))
        self._played, self._last_played = np.vstack([latest, self._played[:-1]]), played
        echo = np.fft.irfft((self._room * self._played).sum(axis=0))[BLOCK:].astype(np.float32)
        rest = captured - echo
        self._power_in += 0.1 * (float(captured @ captured) - self._power_in)
        self._power_out += 0.1 * (float(rest @ rest) - self._power_out)
        self._since_good = 0 if self._power_out < GOOD * self._power_in else self._since_good + 1
        self.echo_level = max(level(echo), 0.9 * self.echo_level)
        if self._power_out > LOST * self._power_in:
            self._forget()
            return captured
        error = _spectrum(rest)
        self._noise += 0.5 * (np.abs(error) ** 2 - self._noise)
        self._learn(error)
        self._follow_drift(error, _spectrum(echo))
        return rest

    def _learn(self, error: np.ndarray) -> None:
        """Where somebody speaks, the noise is high and little is learnt."""
        power = np.abs(self._played) ** 2
        step = self._doubt / ((self._doubt * power).sum(axis=0) + 2 * self._noise + TINY)
        change = np.fft.irfft(step * self._played.conj() * error)[:, :BLOCK]
        self._room += np.fft.rfft(change, 2 * BLOCK)
        gains = np.abs(self._room) ** 2
        self._doubt *= 1 - 0.5 * step * power
        self._doubt += ROOM_CHANGE * (gains + gains.mean(axis=0) - self._doubt)

    def _follow_drift(self, error: np.ndarray, echo: np.ndarray) -> None:
        slope = -1j * _RADIANS * echo  # How the echo would change if it came a sample later.
        weight = 1 / (self._noise + 0.02 * np.abs(echo) ** 2 + TINY)
        sureness = weight @ np.abs(slope) ** 2 + 30
        late = float(np.clip(weight @ (error * slope.conj()).real / sureness, -1, 1))
        self._drift = float(np.clip(self._drift + DRIFT_GAIN * late, -MOST_SLIP, MOST_SLIP))
        taps = np.fft.rfft(np.fft.irfft(self._room)[:, :BLOCK].ravel())
        radians = np.linspace(0, np.pi, len(taps))
        moved = np.fft.irfft(taps * np.exp(-1j * radians * (self._drift + PHASE_GAIN * late)))
        self._room = np.fft.rfft(moved.reshape(PARTITIONS, BLOCK), 2 * BLOCK)
