import numpy as np
import pytest

from device.audio.samples import BLOCK, HEARING_RATE, level
from device.hearing.subtraction import Subtractor

SECONDS = 8


def through_a_room(delay, drift):
    """Noise for music, its reverberant echo on a drifting clock, and a voice in the last second."""
    random, count = np.random.default_rng(0), SECONDS * HEARING_RATE
    played = np.convolve(random.normal(0, 0.02, count), np.hanning(8))[:count]
    room = random.normal(0, 0.05, 1_200) * np.exp(-np.arange(1_200) / 200)
    times = np.arange(count)
    echo = np.interp(times * (1 - drift) - delay, times, np.convolve(played, room)[:count], left=0)
    voice = level(echo) * np.sin(0.2 * times) * (times > count - HEARING_RATE)
    subtractor = Subtractor()
    blocks = zip(
        *(x.astype(np.float32).reshape(-1, BLOCK) for x in (echo + voice, played)), strict=True
    )
    return subtractor, np.concatenate([subtractor(*pair) for pair in blocks]), echo, voice


@pytest.mark.parametrize(("delay", "drift"), [(1_000, 0), (1_000, 1.5e-4), (-300, -1e-4)])
def test_the_echo_goes_and_the_voice_stays(delay, drift):
    subtractor, heard, echo, voice = through_a_room(delay, drift)
    fault = (heard[2 * BLOCK :] - voice[: -2 * BLOCK])[-HEARING_RATE:]
    assert subtractor.works
    assert level(fault) < level(echo) / 6


def test_it_knows_when_the_echo_is_out_of_reach():
    assert not through_a_room(HEARING_RATE // 2, 0)[0].works
