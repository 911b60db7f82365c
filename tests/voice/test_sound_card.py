"""Real PyAudio streams, in the virtual room."""

import subprocess

import pytest

from tests.support.appliance import NORA, eventually
from tests.support.network import Lan
from tests.support.room import VirtualRoom
from tests.support.speech import RATE, Scene, likeliest, play, spoken, transcript


@pytest.fixture
def room():
    with VirtualRoom() as virtual:
        yield virtual


def state(nora):
    return nora.dump()["keys"].get("voice/state", {}).get("value")


def test_true_answers_with_no_internet_by_file_and_by_sound_card(appliance, room):
    with Lan() as lan:
        hosts = f"name,address\nmedia server,{lan.add('media').address}\nprinter,{lan.unused}\n"
        nora = appliance("", {"hosts.csv": hosts}, environment=room.environment, prefix=lan.prefix)
        scene = Scene().say("Nora, is the media server up?").wait(5).say("Nora, is the printer up?")
        played, second = play(nora, scene), round(scene.spans[1][0] * RATE)
        up, down = "The media server is up.", "The media server is down."
        assert likeliest(played[:second], down, up) == up
        assert "is down" in transcript(played[second:]).lower()

        nora.start(audio=True)
        loudspeaker = room.record()
        room.speak(spoken("Nora, is the media server up?"))
        eventually(lambda: nora.conversation("nora").count("The media server is up.") == 2, 40)
        eventually(lambda: likeliest(loudspeaker(), down, up) == up)
        assert len(nora.conversation("person")) == 3


def test_it_starts_without_a_card_and_finds_one_that_comes_and_goes(appliance, room):
    room.unplug()
    nora = appliance(environment=room.environment).start(audio=True)
    assert "no sound card" in nora.log
    assert "Nora" in nora.say("who are you?")
    voice = nora.part("device").pid
    for _ in range(2):
        eventually(lambda: state(nora) == "no microphone")
        room.plug_in()
        eventually(lambda: state(nora) == "idle")
        before = len(nora.conversation("person"))
        room.speak(spoken("Nora, who are you?"))
        eventually(lambda before=before: len(nora.conversation("person")) > before)
        room.unplug()
    assert nora.part("device").pid == voice


def test_mic_test_shows_what_was_heard(appliance, room):
    nora = appliance(environment=room.environment)
    assert "default: " in nora.command("mic-test", "--list").stdout
    assert (
        "no free microphone called usb"
        in nora.command("mic-test", "--microphone=usb", check=False).stderr
    )
    command = [NORA, "mic-test", "--seconds=7"]
    with subprocess.Popen(command, env=nora.environment, stdout=subprocess.PIPE, text=True) as test:
        assert "Say something" in test.stdout.readline()
        room.speak(spoken("The kettle is boiling."))
        shown = test.stdout.read()
    assert "kettle is boiling" in shown.lower()
    assert "fine" in shown


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "No such file"),
        (b"", "cannot be read as sound"),
        (b"RIFFxx", "cannot be read as sound"),
    ],
)
def test_a_bad_recording_is_refused_by_name(appliance, tmp_path, content, cause):
    if content is not None:
        (tmp_path / "in.wav").write_bytes(content)
    done = appliance().command("run", "--mic", tmp_path / "in.wav", check=False)
    assert done.returncode == 1
    assert "in.wav" in done.stderr
    assert cause in done.stderr
