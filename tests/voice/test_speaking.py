from datetime import datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from device.audio.mixer import Mixer
from device.outbox import Outbox, Pending, Urgency, is_quiet
from device.speaking.pronunciation import clauses, pronounced, summarised
from device.speaking.synthesiser import Synthesiser
from nora import models
from nora.language.phrasing import listing
from nora.messages import Line
from nora.settings.voice import VoiceSettings


@pytest.mark.parametrize(
    ("written", "said"),
    [
        ("It is at 192.168.1.205.", "It is at 1 92 dot 1 68 dot 1 dot 2 oh 5."),
        ("A Reolink RLC-810A.", "A Reolink R-L-C 8 10 eigh."),
        ("It's 7:05 PM.", "It's 7 oh 5 PM."),
        ("It's -3.5 °C and 45%.", "It's minus 3.5 degrees and 45 percent."),
        ("It uses 1 W, 12 ms away.", "It uses 1 watt, 12 milliseconds away."),
        ("1920x1080 at 15 fps", "1920 by 1080 at 15 frames a second"),
        ("nas.example.org on port 8123", "nas dot example dot org on port 81 23"),
        ("Due 2027-03-22.", "Due March 22nd, 2027."),
        (
            "**Yes**:\n- see [this](http://a.example/b)\n- or http://c.example/d",
            "Yes: see this. or a link.",
        ),
        ("porch_light_2 [[hɛloʊ]]", "porch light 2 hɛloʊ"),
    ],
)
def test_it_is_said_as_a_person_would(written, said):
    assert pronounced(written) == said


def test_a_long_list_is_summarised_and_its_rest_kept():
    names = [f"camera {letter}" for letter in "ABCDEFGHIJKL"]
    text, rest = summarised(f"Offline: {listing(names)}. That's all.")
    assert text == f"Offline: {', '.join(names[:5])} and 7 more. That's all."
    assert rest == f"{listing(names[5:])}."
    assert summarised(listing(names[:7])).rest == ""


@given(st.text(max_size=300))
def test_clauses_lose_no_word(text):
    assert " ".join(clauses(text)).split() == text.split()
    assert "[[" not in pronounced(summarised(text).text)


def test_streamed_sound_has_no_seams():
    voice = Synthesiser(models.VOICE)
    plan = voice._plan(voice._piper.phonemize("The garden camera is not answering.")[0])
    whole = voice._decoder.run(None, {voice._decoder.get_inputs()[0].name: plan})[0].reshape(-1)
    assert np.abs(np.concatenate(list(voice._sound(plan))) - whole * voice._gain).max() < 0.02


def pending(text, urgency, expires=100):
    return Pending(line=Line(text=text, expires=expires, goal="g1"), urgency=urgency)


def test_alerts_go_first_and_results_wait_for_a_gap():
    outbox = Outbox()
    for urgency in (Urgency.RESULT, Urgency.ANSWER, Urgency.ALERT):
        outbox.add(pending(urgency.name, urgency))
    told = []
    while line := outbox.next(0, Urgency.ANSWER, quiet=False):
        told.append(line.line.text)
        outbox.remove(line)
    assert told == ["ALERT", "ANSWER"]
    assert outbox.next(0, Urgency.RESULT, quiet=False).line.text == "RESULT"


def test_quiet_hours_hold_results_and_not_alerts():
    outbox = Outbox(waiting=[pending("news", Urgency.RESULT), pending("fire", Urgency.ALERT)])
    assert outbox.next(0, Urgency.RESULT, quiet=True).line.text == "fire"
    assert [line.text for line in outbox.missed] == ["news"]


@pytest.mark.parametrize(("hour", "quiet"), [(21, False), (22, True), (3, True), (7, False)])
def test_quiet_hours_span_midnight(desk, hour, quiet):
    settings = VoiceSettings(quiet_hours=["22:00", "07:00"])
    assert is_quiet(desk.voice, settings, datetime(2027, 1, 4, hour)) == quiet


def test_music_ducks_under_talk_and_comes_back():
    mixer = Mixer(16_000)
    mixer.open("music").add(np.full(32_000, 0.5, np.float32), 16_000)
    levels = []
    for mixer.attentive in (False, True, False):
        levels.append([mixer.pull(320, np.inf) for _ in range(30)][-1][-1])
    assert levels == pytest.approx([0.5, 0.06, 0.5])
