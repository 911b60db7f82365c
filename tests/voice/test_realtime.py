"""What is particular to the `openai` engine."""

import os
import threading

import pytest

from device.realtime import tools
from tests.support.appliance import eventually, free_port
from tests.support.realtime_server import RealtimeServer
from tests.support.speech import likeliest, transcript

OPENAI = '[voice]\nengine = "openai"\n'
STORY = "Once upon a time a small boat sailed far across the sea, " * 3 + "and came home."


@pytest.mark.slow
def test_an_interrupted_reply_is_cut_to_what_was_played(talk):
    with RealtimeServer(lambda heard, _: STORY if "story" in heard else "Certainly.") as server:
        person = talk(OPENAI + "openai_idle = 8", environment=server.environment)
        person.say("The zebra is in the garden.", 1)
        assert not server.sessions

        person.say("Nora, tell me a story.")
        person.until_speaking()
        person.say("Stop.")
        [cut] = eventually(lambda: server.sent("conversation.item.truncate"))
        assert 300 < cut["audio_end_ms"] < 7000
        assert person.remarks()[-1]["cut_off"]
        assert STORY.startswith(person.remarks()[-1]["text"])
        assert list(person.cell.get("voice/usage").values()) == [100]
        eventually(lambda: not server.sessions[0].is_open)


def test_facts_are_neither_invented_nor_changed(talk):
    with RealtimeServer(lambda *_: "The printer is down.") as server:
        server.read_out = lambda text: text.replace("up", "down")
        person = talk(OPENAI, environment=server.environment)
        assert person.ask("Nora, is the printer up?") == "The printer is up."
        up, down = "The printer is up.", "The printer is down."
        assert likeliest(person.played(), down, up) == up
        assert "down" not in transcript(person.played()).lower()


def test_the_conversation_outlives_its_session(talk):
    with RealtimeServer() as server:
        person = talk(OPENAI, environment=server.environment)
        person.ask("Nora, is the printer up?")
        server.before_response = lambda session: session is server.sessions[0] and session.expire()
        assert person.ask("Nora, is the media server up?") == "The media server is up."
        assert "The printer is up." in server.sessions[1].history
        assert len(person.nora.goals()) == 2


def test_the_tools_of_a_dropped_reply_never_run(talk):
    release = threading.Event()

    def brain(heard, _):
        if "printer" in heard:
            return lambda: release.wait(30) and ("register_intent", {"text": "is the printer up"})
        return "register_intent", {"text": "is the media server up"}

    with RealtimeServer(brain) as server:
        person = talk(OPENAI, environment=server.environment)
        person.say("Nora, is the printer up?")
        eventually(lambda: server.heard)
        person.say("Nora, I meant the media server.")
        eventually(lambda: server.sent("response.cancel"))
        release.set()
        assert person.next_line(0) == "The media server is up."
        assert len(person.nora.goals()) == 1


@pytest.mark.parametrize(
    ("settings", "environment", "cause"),
    [
        ("", {"OPENAI_API_KEY": "sk-wrong-0123456789"}, "did not accept my key"),
        ("", {"OPENAI_BASE_URL": "http://127.0.0.1:{closed}/v1"}, "can't reach OpenAI"),
        ("openai_daily_tokens = 0", {}, "allowance"),
    ],
)
@pytest.mark.slow
def test_the_local_engine_takes_over_and_says_so_once(talk, settings, environment, cause):
    with RealtimeServer() as server:
        broken = {name: value.format(closed=free_port()) for name, value in environment.items()}
        person = talk(OPENAI + settings, environment=server.environment | broken)
        assert cause in person.ask("Nora, is the printer up?")
        assert person.next_line(1) == "The printer is up."
        assert person.ask("Nora, is the media server up?") == "The media server is up."


def test_steering_tools_stay_bounded(desk):
    desk.offer("network.ping")
    counts = []
    for number in range(1, 51):
        desk.say(f"is 127.0.0.{number} up")
        counts.append(len(offered := tools.tools_for(desk.voice)))
    assert counts[:4] == [5, 6, 7, 8]
    assert set(counts[4:]) == {8}
    assert [tool.goal for tool in offered.values() if tool.goal] == ["g48", "g49", "g50"]
    assert len(tools.look_up(desk.voice, tools.LookUp(what="goals"))) < 3_500


@pytest.mark.skipif(
    not (os.environ.get("NORA_TEST_OPENAI") and os.environ.get("OPENAI_API_KEY")),
    reason="set NORA_TEST_OPENAI=1 and OPENAI_API_KEY to use the real service",
)
def test_against_the_real_service(talk):
    person = talk(OPENAI, environment={"OPENAI_API_KEY": os.environ["OPENAI_API_KEY"]})
    assert person.ask("Nora, is the printer up?") == "The printer is up."
    assert person.cell.get("voice/usage")
