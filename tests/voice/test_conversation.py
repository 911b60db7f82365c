"""The same conversations, on real audio, with both engines."""

import pytest

from device.audio.files import read_recording
from tests.support.appliance import eventually
from tests.support.realtime_server import RealtimeServer
from tests.support.speech import CORI, likeliest, sounds, spoken

LONG_NEWS = (
    "The ferry leaves the harbour at noon, and it calls at every island along the coast. "
    "Bring a warm coat, because the wind turns cold in the afternoon. The journey ends at dusk."
)


@pytest.fixture(params=["local", "openai"])
def person(request, talk):
    with RealtimeServer() as server:
        settings = f'[voice]\nengine = "{request.param}"\nfollow_up = 30'
        yield talk(settings, environment=server.environment)
        assert bool(server.heard) == (request.param == "openai")


def test_only_what_is_addressed_is_answered_or_kept(person):
    person.say("Is the zebra still in the printer room?", 0.5, "Nora was feeding the zebra.", 1)
    assert not sounds(person.played())

    assert person.ask("Nora, is the media server up?") == "The media server is up."
    up, down = "The media server is up.", "The media server is down."
    assert likeliest(person.played(), down, up) == up

    person.say("My uncle keeps a zebra behind his greenhouse.", 1)
    assert person.ask(spoken("Is the printer up?", CORI)) == "The printer is up."
    assert len(person.remarks("person")) == 2
    assert b"zebra" not in person.stored_bytes()


@pytest.mark.parametrize(
    "person", ["local", pytest.param("openai", marks=pytest.mark.slow)], indirect=True
)
def test_pauses_and_interruptions(person):
    assert person.ask("Nora.", 2, "What is the address of the", 0.5, "printer?").endswith(
        "127.0.0.2."
    )

    person.nora.command("announce", LONG_NEWS)
    person.until_speaking()
    [(_, stopped)] = person.say("Stop.", 2.5)
    person.until_idle()
    assert not sounds(person.played(since=stopped + 1.5))
    heard = person.remarks()[-1]
    assert heard["cut_off"]
    assert LONG_NEWS.startswith(heard["text"])

    before = len(person.remarks())
    person.say("Nora, say that again.")
    person.until_speaking()
    person.say("Uh huh.")
    assert person.next_line(before) == LONG_NEWS


def test_a_result_that_was_talked_over_is_told_afterwards(talk):
    person = talk()
    person.nora.command("announce", LONG_NEWS)
    person.until_speaking()
    assert person.ask("Nora, is the printer up?") == "The printer is up."
    eventually(
        lambda: (
            (person.remarks()[-1]["text"], person.remarks()[-1]["cut_off"]) == (LONG_NEWS, False)
        ),
        40,
    )


def test_a_stalled_supervisor_is_not_silence(talk):
    person = talk()
    supervisor = person.nora.part("supervisor")
    supervisor.suspend()
    person.say("Nora, is the printer up?")
    eventually(lambda: [remark["text"] for remark in person.remarks()] == ["One moment."])
    supervisor.resume()
    assert person.next_line(1) == "The printer is up."
    assert [goal["status"] for goal in person.nora.goals()] == ["done"]


def test_muted_it_hears_nothing(talk):
    person = talk()
    assert "microphone is off" in person.ask("Nora, stop listening.")
    assert eventually(lambda: person.cell.get("voice/state") == "muted")
    person.say("Nora, is the printer up?", 1)
    person.nora.call("voice.mute", on=False)
    assert person.ask("Nora, is the media server up?") == "The media server is up."
    assert not any("printer" in remark["text"] for remark in person.remarks("person"))


@pytest.mark.slow
def test_a_voice_is_learnt_by_talking(talk):
    person = talk()
    assert "Say a sentence" in person.ask("Nora, learn my voice, I'm John.")
    lesson = "The quick brown fox jumps over the lazy zebra down by the river."
    assert person.ask(lesson) == "I know your voice now, John."
    assert person.ask("Nora, do you know who I am?") == "You sound like John."
    person.ask("Nora, is the media server up?")
    assert person.cell.tail("intents", 1)[0].value["speaker"] == "John"
    assert b"zebra" not in person.stored_bytes()


@pytest.mark.slow
def test_a_stock_wake_word_replaces_the_name(talk, shared_data):
    person = talk('[voice]\nwake_word = "hey_jarvis"')
    call = read_recording(shared_data / "audio/wake/microwakeword/hey_jarvis_1.wav", 9)
    person.say("Nora, is the printer up?", 1)
    assert person.ask(call, "Is the media server up?") == "The media server is up."
