"""The public recordings in ../shared/data/audio, and the household that they speak of."""

import csv
import sys
from contextlib import contextmanager
from typing import NamedTuple

import jiwer
import numpy as np
import yaml

from device.audio.files import read_recording
from device.audio.samples import level
from device.hearing.ear import FRAME, Detector
from nora.errors import BadInput
from nora.language.text import words
from nora.language.values import digits
from tests.support.appliance import SHARED, Appliance
from tests.support.household import Household
from tests.support.speech import RATE, Scene

AUDIO = SHARED / "data/audio"
SPEECH_LEVEL = 0.06
OPENER = "Nora, who are you?"
_KINDS = {
    "climate": "thermostat",
    "sensor": "humidity",
    "script": "scene",
    "media_player": "switch",
}


class Clip(NamedTuple):
    samples: np.ndarray
    transcript: str
    speaker: str


def clips(folder, kind=None):
    if not AUDIO.is_dir():
        sys.exit(f"This needs the recordings in {AUDIO}")
    with (AUDIO / folder / "manifest.tsv").open() as manifest:
        rows = [
            row for row in csv.DictReader(manifest, delimiter="\t") if kind in (None, row["kind"])
        ]
    found = []
    for row in rows:
        try:
            samples = read_recording(AUDIO / folder / row["file"], 600)
            found.append(Clip(samples, row["transcript"], row["speaker"]))
        except BadInput as damaged:
            print(f"Left out {damaged}")
    return found


def commands(kind="human"):
    """A timer that would ring during the run goes last."""
    return sorted(clips("commands", kind), key=lambda clip: "seconds" in clip.transcript)


def longest_speech(samples):
    """From 0.1 s before Silero's longest span (400 ms least silence, no padding) to its end."""
    detect = Detector()
    chances = np.array(
        [detect(frame) for frame in samples[: len(samples) // FRAME * FRAME].reshape(-1, FRAME)]
    )
    voiced = np.flatnonzero(chances >= min(0.35, chances.max()))
    spans = np.split(voiced, np.flatnonzero(np.diff(voiced) > 0.4 * RATE / FRAME) + 1)
    sure = [span[(chances[span] >= min(0.5, chances[span].max())).argmax() :] for span in spans]
    span = max(sure, key=lambda span: (chances[span].max() >= 0.5, span[-1] - span[0]))
    return samples[max(0, span[0] * FRAME - RATE // 10) : (span[-1] + 1) * FRAME]


def in_follow_up(requests, gap=5):
    """A scene with each request inside the follow-up window, and their places in its spans.

    Each has its own opener, so that a long reply or a miss does not decide the next one.
    """
    scene, places = Scene(), []
    for request in requests:
        scene.say(OPENER).wait(3.2)
        places.append(len(scene.spans))
        scene.say(request).wait(gap)
    return scene, places


def add_noise(scene, decibels, noise=None):
    """By default kitchen noise, under the whole scene, that far below speech `at_level`."""
    noise = clips("noise")[0].samples if noise is None else noise
    scene.background = noise * np.float32(SPEECH_LEVEL / level(noise) / 10 ** (decibels / 20))


def at_level(samples):
    return samples * np.float32(min(SPEECH_LEVEL / level(samples), 0.95 / np.abs(samples).max()))


@contextmanager
def household(folder, files=None, settings=""):
    """An Appliance, not yet started, with the names of fixtures.yaml as its devices."""
    fixtures = yaml.safe_load((AUDIO / "commands/fixtures.yaml").read_text())["fixtures"]
    devices = {
        entity["name"]: _KINDS.get(entity["domain"], entity["domain"])
        for entity in fixtures["entities"]
        if entity["domain"] not in ("weather", "todo")
    }
    devices |= {f"{area['name']}/light": "light" for area in fixtures["areas"]}
    with Household(folder / "broker", devices | {"lamp": "light"}) as home:
        settings = f'room = "office"\n{home.settings}{settings}'
        with Appliance(folder / "home", settings, files) as nora:
            yield nora, home


def heard_in(nora, scene):
    """What Nora took each thing in the scene to be; empty if it was not taken as a request."""
    remarks = nora.dump()["streams"].get("conversation", [])
    said = [
        (e["at"] - nora.ready_on_the_wall, e["value"]["text"])
        for e in remarks
        if e["value"]["who"] == "person"
    ]
    return by_span(scene, said)


def by_span(scene, said):
    """Of texts with their times, the last one during or after each thing in the scene."""
    limits = [start for start, _ in scene.spans[1:]] + [np.inf]
    return [
        next((text for at, text in reversed(said) if start < at < limit), "")
        for (start, _), limit in zip(scene.spans, limits, strict=True)
    ]


def word_error_rate(references, hypotheses):
    """Without case or punctuation, with contractions spelt out and numbers as digits."""
    return jiwer.wer(
        *([digits(words(text)) for text in texts] for texts in (references, hypotheses))
    )
