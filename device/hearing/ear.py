"""Echo cancellation and voice activity: blocks go in, and frames come out, voiced or not."""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from pywebrtc_audio import AudioProcessor

from device.audio.samples import BLOCK_SECONDS, HEARING_RATE, Fifo, Samples, level, silence
from device.hearing.subtraction import Subtractor
from nora import models
from nora.inference import open_session

FRAME, CONTEXT = 512, 64  # Silero's sizes at 16 kHz.
FRAME_SECONDS = FRAME / HEARING_RATE
LEAD_IN_FRAMES = 14  # Silero is sure of speech only some way into it.
ONSET, EXPECTED_ONSET, ONSET_OVER_ECHO, CONTINUING = 0.5, 0.2, 0.6, 0.3
NO_SPEECH, AFRESH_FRAMES = 0.15, 60
ECHO_TAIL_SECONDS = 1.2  # Covers a Bluetooth loudspeaker's delay.
VOICE_TAIL_SECONDS = 0.5
LEFT_OF_MUSIC = 0.12  # Of its echo, at most, after subtraction. A singer is not a speaker.
LEFT_OF_VOICE = 0.25
CONVERGING_SECONDS = 1.5
FLOOR_FRAMES = 90
BELOW_PEAK, ABOVE_FLOOR, STANDS_OUT = 0.05, 1.6, 8
STIRRED, NOISY = 1.2, 0.003
BRIDGED_SECONDS = 0.4
LEAST_LEVEL, LEAST_LEVEL_OVER_ECHO = 0.0005, 0.004


class Frame(NamedTuple):
    samples: Samples
    voiced: bool


class Detector:
    """Silero: the probability that a frame is speech."""

    def __init__(self) -> None:
        self._session = open_session(models.require(models.VAD) / "model.onnx")
        self._inputs = {"state": np.zeros((2, 1, 128), np.float32), "sr": np.array(HEARING_RATE)}
        self._context, self._speechless = silence(CONTEXT), 0

    def __call__(self, frame: Samples) -> float:
        self._inputs["input"] = np.concatenate([self._context, frame])[None]
        probability, self._inputs["state"] = self._session.run(None, self._inputs)
        self._context = frame[-CONTEXT:]
        self._speechless = 0 if probability[0, 0] > NO_SPEECH else self._speechless + 1
        # After some seconds of noise its state takes everything for noise, soft speech included.
        if self._speechless % AFRESH_FRAMES == AFRESH_FRAMES - 1:
            self._inputs["state"] = np.zeros_like(self._inputs["state"])
        return float(probability[0, 0])


class Ear:
    def __init__(self) -> None:
        self._detect, self._judged, self._kept = Detector(), Fifo(), Fifo()
        self._canceller = AudioProcessor(echo_cancellation=True, noise_suppression=True)
        self._since_sound = ECHO_TAIL_SECONDS
        self._sound_heard = 0.0
        self._levels: deque[float] = deque(maxlen=FLOOR_FRAMES)
        self._earlier = 0.0  # The last frame's probability of speech.
        self._peak, self._since_speech = 0.0, BRIDGED_SECONDS
        self._speaking = self.expectant = self.music = self.own_voice = False
        self._subtractor, self._since_voice, self._leftover = Subtractor(), 0.0, 0.0

    @property
    def hears_echo(self) -> bool:
        return self._since_sound < ECHO_TAIL_SECONDS

    def frames(self, captured: Samples, played: Samples | None) -> Iterator[Frame]:
        """`played` is None where the microphone cannot hear the loudspeaker."""
        sounding = played is not None and level(played) > LEAST_LEVEL
        self._since_sound = 0 if sounding else self._since_sound + BLOCK_SECONDS
        self._sound_heard += BLOCK_SECONDS * sounding
        # Only then: it costs as much as the rest, and its noise filter blurs quiet words.
        judged = kept = captured
        if played is not None and self.hears_echo:
            judged, kept = self._without_echo(captured, played)
        self._judged.put(judged)
        self._kept.put(kept)
        while len(self._kept) >= FRAME:
            yield Frame(self._kept.take(FRAME), self._is_voiced(self._judged.take(FRAME)))

    def _without_echo(self, captured: Samples, played: Samples) -> tuple[Samples, Samples]:
        """What to judge as voiced or not, and what to recognise.

        WebRTC's canceller leaves no trace of Nora's own voice, but eats into the person's.
        Subtraction spares them: it serves under music, and wherever much is left after it.
        """
        cancelled: Samples = self._canceller.process(captured, played)
        subtracted, echo = self._subtractor(captured, played), self._subtractor.echo_level
        self._since_voice = 0 if self.own_voice else self._since_voice + BLOCK_SECONDS
        gentle = self.music and self._subtractor.works and self._since_voice > VOICE_TAIL_SECONDS
        self._leftover = LEFT_OF_MUSIC * echo * gentle
        spoken_over = self._subtractor.works and level(subtracted) > LEFT_OF_VOICE * echo
        judged = subtracted if gentle else cancelled
        return judged, subtracted if spoken_over else judged

    def _is_voiced(self, samples: Samples) -> bool:
        """Silero's verdict lingers after speech; the level tells at once that it has stopped."""
        self._levels.append(loudness := level(samples))
        floor = sorted(self._levels)[len(self._levels) // 8]
        # A room's steady hum needs no model, and is nearly all that Nora ever hears.
        stirred = loudness > floor * STIRRED or self._since_speech < BRIDGED_SECONDS
        probability = self._detect(samples) if stirred else 0
        # In a noisy room, a clatter passes for speech for one frame, but seldom for two.
        wary = floor > NOISY and not self._speaking
        sure, self._earlier = min(probability, self._earlier if wary else 1), probability
        self._speaking = sure >= self._threshold(loudness, floor)
        self._peak = max(self._peak * 0.98, loudness * self._speaking)
        self._since_speech = 0 if self._speaking else self._since_speech + FRAME_SECONDS
        if self.hears_echo and self._sound_heard < CONVERGING_SECONDS:
            return False
        least = max(LEAST_LEVEL_OVER_ECHO, self._leftover) if self.hears_echo else LEAST_LEVEL
        if self._speaking:
            faint = max(self._peak * BELOW_PEAK, min(floor * ABOVE_FLOOR, self._peak / 3))
            return loudness > max(least, faint)
        # In a hard room Silero loses whole words in mid-sentence.
        still_loud = loudness > max(least, self._peak / 3, floor * STANDS_OUT / 2)
        return still_loud and self._since_speech < BRIDGED_SECONDS

    def _threshold(self, loudness: float, floor: float) -> float:
        if self._speaking:
            return CONTINUING
        if self.hears_echo:
            return ONSET_OVER_ECHO
        return EXPECTED_ONSET if self.expectant and loudness > floor * STANDS_OUT else ONSET
