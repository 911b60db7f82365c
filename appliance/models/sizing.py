"""Choosing the recogniser by how fast this machine runs it."""

import time

import numpy as np

from appliance.models.catalogue import fetch
from nora import models

# For a 2 s command, over all cores. CPU time, so that a busy moment does not decide it.
MOST_CPU_SECONDS = 1.6


def choose_recogniser() -> None:
    from device.audio.samples import HEARING_RATE
    from device.hearing.lexicon import STYLE
    from device.hearing.recogniser import Recogniser

    recogniser = Recogniser(models.RECOGNISER)
    noise = np.random.default_rng(0).normal(0, 0.1, 2 * HEARING_RATE).astype(np.float32)
    recogniser.encode(noise)
    before = time.process_time()
    recogniser.likelihoods(speech := recogniser.encode(noise), STYLE, [STYLE])
    recogniser.read(speech._replace(seconds=0), STYLE)
    seconds = time.process_time() - before
    fetch(chosen := models.RECOGNISER if seconds <= MOST_CPU_SECONDS else models.LIGHT_RECOGNISER)
    models.folder(models.CHOICE).write_text(chosen)
    print(f"A command takes {seconds:.2f} s of CPU with {models.RECOGNISER}: using {chosen}")
