"""The ear and the recogniser on real sound, faster than real time."""

import asyncio
from types import SimpleNamespace

import numpy as np
import pytest

from benchmarks import recordings
from device.attention import Attention
from device.audio.samples import BLOCK
from device.hearing import addressing
from device.hearing.ear import FRAME_SECONDS, Ear
from device.hearing.lexicon import STYLE, Lexicon, may_replace
from device.hearing.recogniser import Recogniser
from device.hearing.transcriber import Heard, Transcriber
from device.hearing.wake import Spotter
from device.listener import Listener
from nora import models
from nora.cell import Cell
from nora.policy import SUPERVISOR
from tests.support.speech import CORI, JOHN, Scene, spoken


@pytest.fixture(scope="module")
def recogniser():
    return Recogniser(models.RECOGNISER)


def test_long_noise_does_not_deafen_the_ear(shared_data):
    scene = Scene(6)
    for clip in recordings.commands()[:12]:
        scene.say(recordings.at_level(clip.samples)).wait(5)
    recordings.add_noise(scene, 10)
    ear, sound = Ear(), scene.samples()
    blocks = np.split(sound[: len(sound) // BLOCK * BLOCK], len(sound) // BLOCK)
    voiced = [frame.voiced for block in blocks for frame in ear.frames(block, None)]
    moments = np.flatnonzero(voiced) * FRAME_SECONDS
    heard = [((moments > start) & (moments < end)).sum() >= 10 for start, end in scene.spans]
    assert sum(heard) >= 10


@pytest.mark.parametrize(
    ("said", "voice", "taken_for", "holds"),
    [
        ("Nora, what time is it?", CORI, "Nora, what time is it?", True),
        ("Okay Nora.", JOHN, "Okay Nora.", True),
        ("Hey Nora, is it raining?", JOHN, "Pain Nora is it raining?", True),
        ("Ask Nora is it raining.", JOHN, "Ask Nora is it raining.", False),
        ("Zero.", JOHN, "Nora, zero.", False),
        ("Turn off the lights.", CORI, "Hey Nora, turn off the lights.", False),
    ],
)
def test_the_name_must_be_heard_without_the_prompt(recogniser, said, voice, taken_for, holds):
    speech = recogniser.encode(Scene().say(spoken(said, voice)).samples())
    heard = Heard(taken_for, taken_for, -0.3, speech, "")
    checked = asyncio.run(Transcriber(recogniser, None, None).with_name_checked(heard))
    assert (addressing.after_name(checked.text) is not None) == holds


@pytest.mark.parametrize(
    ("said", "taken_for", "sure"),
    [
        ("Turn on the lamp at fifty percent.", "Turn on the lamp at 50%.", True),
        ("Turn on the lamp at fifty percent.", "Turn on the lamp at 80%.", False),
        ("Turn on the lamp at fifty percent.", "Turn off the lamp at 50%.", False),
        ("Turn off the lights in the house.", "Turn off the lights in the house.", True),
        ("Turn off the lights in the office.", "Turn off the lights in the house.", False),
        ("Turn off everything.", "Turn off everything.", True),
    ],
)
def test_a_change_is_doubted_if_its_extent_or_its_switch_is_unclear(
    recogniser, said, taken_for, sure
):
    speech = recogniser.encode(Scene().say(said).samples())
    heard, transcriber = Heard("", "", 0, speech, STYLE), Transcriber(recogniser, None, None)
    assert asyncio.run(transcriber.is_sure_of_change(heard, taken_for)) == sure


@pytest.mark.parametrize(
    ("heard", "rival", "allowed"),
    [
        ("Set kitchen ice to green.", "Set kitchen lights to green.", True),
        ("It's the back door lot.", "Is the back door locked?", True),
        ("I turn on the lamp.", "Turn on the lamp.", False),
        ("The hall light is on.", "The hall lights on.", False),
        ("Turn off the lamb.", "Turn on the lamp.", False),
        ("Turn off the lights in the conservatory upstairs.", "Turn off the lights", False),
    ],
)
def test_a_second_hearing_keeps_the_sense(heard, rival, allowed):
    assert may_replace(heard, rival) == allowed


def test_unclear_speech_is_tried_as_the_usual_request_that_it_sounds_like(desk):
    cell = Cell.open(desk.home, SUPERVISOR)
    names = {"device": dict.fromkeys(["Fish Tank", "Reading Nook", "Kettle"], "")}
    cell.put("grammar", {"usual": desk.supervisor.beliefs.skills.usual, "names": names})
    lexicon = Lexicon(cell)
    lexicon.refresh()
    assert "Turn on the fish tank." in lexicon.usual_requests_like("Torn on the fist hank.")
    assert not lexicon.usual_requests_like("My uncle keeps bees.")


def test_the_name_is_spotted_when_a_busy_device_takes_its_sound_late():
    request = "Nora, could you tell me whether the media server in the cupboard is up"
    sound = Scene().say(request).samples()[: -8 * BLOCK]
    mouth, mixer = SimpleNamespace(speech=None), SimpleNamespace(is_playing=lambda _: False)

    async def all_at_once():
        transcriber, attention = Transcriber(None, Spotter(), None), Attention(8, True, False)
        listener = Listener(transcriber, None, attention, mouth, mixer, None, asyncio.create_task)
        for start in range(0, len(sound) - BLOCK, BLOCK):
            listener.hear(sound[start : start + BLOCK], None)
        await asyncio.wait(asyncio.all_tasks() - {asyncio.current_task()})
        return listener.utterance

    assert asyncio.run(all_at_once()).suspected
