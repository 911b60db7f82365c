"""People speaking, for `nora run --mic`, and what came out of `--speaker`."""

import time
from functools import cache

import numpy as np
import soundfile

from device.audio.files import WAV_HEADER_BYTES
from device.audio.samples import HEARING_RATE as RATE
from device.audio.samples import from_pcm, resampled, to_pcm
from device.hearing.recogniser import Recogniser
from device.speaking.synthesiser import Synthesiser
from nora import models

JOHN, CORI, LJ = "en_US-john-medium", "en_GB-cori-high", "en_US-ljspeech-medium"
VOICED, HISS = 0.02, 0.001


_voice = cache(Synthesiser)


@cache
def spoken(text, voice=JOHN, pace=1.0):
    """At half volume, the same every time, up to just after its last voiced sample."""
    speaker = _voice(voice)
    speaker.scales = [0, pace, 0]
    whole = speaker.whole(text)
    samples = resampled(whole / (2 * np.abs(whole).max()), speaker.rate, RATE)
    loud = np.flatnonzero(np.abs(samples) > VOICED)
    return samples[max(0, loud[0] - 160) : loud[-1] + 480]


class Scene:
    """A recording to be: `Scene().say("Nora, what time is it?").wait(3)`."""

    def __init__(self, lead_in=0.6):
        self._parts, self.spans = [], []  # Each thing said: its first and last voiced moment.
        self.background = np.zeros(1, np.float32)  # Repeated under all of it.
        self.wait(lead_in)

    @property
    def seconds(self):
        return sum(map(len, self._parts)) / RATE

    def say(self, what, voice=JOHN):
        """Text, or samples."""
        samples = spoken(what, voice) if isinstance(what, str) else what
        loud = np.flatnonzero(np.abs(samples) > VOICED) / RATE + self.seconds
        self.spans.append((loud[0], loud[-1]))
        self._parts.append(samples)
        return self

    def wait(self, seconds):
        self._parts.append(np.zeros(max(0, round(seconds * RATE)), np.float32))
        return self

    def samples(self):
        whole = np.concatenate(self._parts)
        whole += np.resize(self.background, len(whole))
        return whole + np.random.default_rng(0).normal(0, HISS, len(whole)).astype(np.float32)

    def save(self, path):
        soundfile.write(path, self.samples(), RATE)
        return path


def play(nora, scene, during=lambda: None):
    """Run an Appliance on the scene until it exits. Returns what the loudspeaker played."""
    mic, speaker = nora.home.with_suffix(".mic.wav"), nora.home.with_suffix(".speaker.wav")
    nora.start("--mic", scene.save(mic), "--speaker", speaker)
    during()
    assert nora.process.wait(scene.seconds + 90) == 0, nora.log
    assert "Traceback" not in nora.log, nora.log
    nora.kill()
    return soundfile.read(speaker, dtype="float32")[0]


def sounds(samples, gap=0.7):
    """The first and last voiced moment of each stretch of sound."""
    loud = np.flatnonzero(np.abs(samples) > VOICED)
    stretches = np.split(loud, np.flatnonzero(np.diff(loud) > gap * RATE) + 1)
    return [(part[0] / RATE, part[-1] / RATE) for part in stretches if len(part)]


@cache
def _recogniser():
    return Recogniser(models.RECOGNISER)


def transcript(samples, prompt="Nora, the media server, the printer and the cameras.", gap=0.7):
    """What a listener would hear in the loudspeaker's sound."""
    listener = _recogniser()
    parts = (samples[int(a * RATE) : int(b * RATE) + 1600] for a, b in sounds(samples, gap))
    readings = (listener.read(listener.encode(np.pad(part, 1600)), prompt) for part in parts)
    return " ".join(reading[0].text for reading in readings if reading)


class LiveMicrophone:
    """`--mic` for a test that must wait for Nora before it says the next thing.

    Nora reads the file half a second ahead of the clock, so what is written beyond that is heard.
    """

    AHEAD_SECONDS = 1.0

    def __init__(self, nora, seconds=170):
        self._nora, self._path = nora, nora.home.with_suffix(".mic.wav")
        self._speaker = nora.home.with_suffix(".speaker.wav")
        Scene(seconds).save(self._path)
        nora.start("--mic", self._path, "--speaker", self._speaker)

    @property
    def now(self):
        return time.monotonic() - self._nora.ready_at

    def say(self, *parts):
        """Texts, samples and pauses in seconds. Returns their spans, once they have been heard."""
        scene = Scene(0)
        for part in parts:
            scene.wait(part) if isinstance(part, int | float) else scene.say(part)
        pcm, start = to_pcm(scene.samples()), self.now + self.AHEAD_SECONDS
        with self._path.open("r+b") as file:
            file.seek(WAV_HEADER_BYTES + 2 * round(start * RATE))
            file.write(pcm)
        time.sleep(max(0, start + scene.seconds - self.now))
        return [(start + first, start + last) for first, last in scene.spans]

    def played(self, since=0):
        data = self._speaker.read_bytes()[WAV_HEADER_BYTES:]
        return from_pcm(data[: len(data) // 2 * 2])[round(since * RATE) :]


def likeliest(samples, *texts):
    """Which text the last stretch of sound says. Surer than a transcript of so few words."""
    start, end = sounds(samples)[-1]
    speech = _recogniser().encode(np.pad(samples[int(start * RATE) : int(end * RATE) + 1600], 1600))
    scores = _recogniser().likelihoods(speech, "Nora says.", texts)
    return texts[np.argmax(scores)] if max(scores) > -15 else None
