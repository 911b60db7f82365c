"""What the Voice does by itself, through `nora say` and the other commands."""

import time

import pytest
import soundfile

from device.numbers import digits_in
from device.pin import FREE_TRIES, Pin
from tests.support.appliance import Appliance, eventually
from tests.support.speech import CORI, JOHN, LJ, RATE, spoken


@pytest.fixture(scope="module")
def nora(tmp_path_factory):
    with Appliance(tmp_path_factory.mktemp("typed") / "home") as running:
        yield running.start()


def test_it_says_what_it_can_do_and_how_to_add_more(nora):
    reply = nora.say("what can you do?")
    assert reply.startswith("I can ")
    assert "hosts.csv" in reply
    assert "cameras.csv" in reply
    assert nora.say("say that again") == reply
    assert "I can't do that" in nora.say("bake me a cake")


@pytest.mark.parametrize(
    ("said", "percent"),
    [
        ("set the volume to fifty percent", 50),
        ("volume 3", 30),
        ("volume up", 70),
        ("a bit quieter please", 50),
        ("turn the volume down by 20", 40),
        ("volume 0", 10),
        ("set volume to max", 100),
    ],
)
def test_volume(nora, said, percent):
    nora.call("voice.volume", percent=60)
    assert nora.say(said) == f"Volume {percent} percent."
    assert nora.dump()["keys"]["voice/volume"]["value"] == percent


def test_an_announcement_is_never_obeyed_and_is_told_once_if_missed(nora):
    nora.command("announce", "set a timer for ten minutes")
    assert nora.say("what did I miss?") == "set a timer for ten minutes"
    assert nora.say("did I miss anything?") == "You haven't missed anything."
    assert "set a timer for ten minutes" not in nora.conversation("person")


def test_do_not_disturb_lasts_as_long_as_asked(nora):
    assert "Alarms will still ring" in nora.say("don't disturb me for half an hour")
    until = nora.dump()["keys"]["voice/do-not-disturb"]
    assert until["value"] - until["at"] == pytest.approx(1800, abs=5)
    nora.say("turn off do not disturb")
    assert "voice/do-not-disturb" not in nora.dump()["keys"]


def test_chat_is_the_same_conversation(nora):
    lines = nora.command("chat", input="who are you\nsay that again\n").stdout.splitlines()
    assert lines == ["I'm Nora, the voice of this room."] * 2


def test_voices_are_learnt_told_apart_and_forgotten(nora, tmp_path):
    def recording(text, voice):
        soundfile.write(path := tmp_path / f"{voice}{len(text)}.wav", spoken(text, voice), RATE)
        return path

    lesson = "The quick brown fox jumps over the lazy dog by the river."
    other = "Is the printer working today?"
    nora.command("speakers", "enrol", "John", recording(lesson, JOHN))
    assert (
        nora.command("speakers", "enrol", "Linda", recording(lesson, LJ)).stdout == "John\nLinda\n"
    )
    for voice, name in ((JOHN, "John"), (LJ, "Linda"), (CORI, "unknown")):
        assert nora.command("speakers", "identify", recording(other, voice)).stdout == f"{name}\n"
    assert (
        "less than 2 seconds"
        in nora.command("speakers", "enrol", "X", recording("Hi there.", LJ), check=False).stderr
    )
    assert nora.say("forget John's voice") == "I've forgotten the voice of John."
    assert nora.command("speakers").stdout == "Linda\n"


def test_a_typed_pin_is_never_stored(appliance):
    nora = appliance().start()
    assert "4 to 12 digits" in nora.command("pin", input="12\n", check=False).stderr
    nora.command("pin", input="90210555\n")
    assert nora.say("my pin is 90210555") == "PIN accepted."
    assert "Nora" in nora.say("who are you, PIN 90210555")
    assert eventually(lambda: "grant" in nora.dump()["keys"])
    assert not any(b"90210555" in p.read_bytes() for p in nora.home.rglob("*") if p.is_file())


def test_wrong_pins_lock_out_even_the_right_one(desk):
    pin, now = Pin(desk.voice), time.time()
    pin.set("4821")
    assert not any(pin.try_out("0000", "room", now) for _ in range(FREE_TRIES))
    assert not Pin(desk.voice).try_out("4821", "room", now + 30)
    assert desk.voice.get("grant") is None
    assert pin.try_out("4821", "room", now + 61)


@pytest.mark.parametrize(
    "said", ["4021", "4, 0, 2, 1.", "four oh two one", "It's 40-21", "forty twenty one"]
)
def test_a_pin_as_it_is_spoken(said):
    assert digits_in(said) == "4021"


def test_forgetting_today_reaches_what_the_voice_holds(appliance):
    nora = appliance().start()
    nora.command("announce", "The zebra is back.")
    nora.say("who are you?")
    nora.command("forget", "today")
    assert nora.say("say that again") == "I haven't said anything yet."
    assert nora.say("what did I miss?") == "You haven't missed anything."
