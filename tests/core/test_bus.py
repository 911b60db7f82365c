import json
import subprocess
import time
from dataclasses import asdict

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nora.bus.wire import MAX_PAYLOAD_BYTES, Call, EffectorSpec, Event
from nora.errors import CallFailed, NoraError
from nora.home import Home
from tests.support.appliance import NORA, Appliance, eventually
from tests.support.json_values import JSON, spoilt
from tests.support.kettle import boiled, plugged_in
from tests.support.wiretap import Wiretap

BOIL = "nora/call/kettle/changes/boil/owner"


@pytest.fixture(scope="module")
def nora(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bus")
    settings = "[display]\nenabled = false"
    with Appliance(folder / "home", settings, environment=plugged_in(folder)) as running:
        yield running.start()


@pytest.fixture(scope="module")
def tap(nora):
    with Wiretap(Home(nora.home), "owner") as tap:
        yield tap


def boil(cup, seconds=0, **fields):
    return asdict(Call("kettle.boil", {"cup": cup, "seconds": seconds}, **fields))


def until_back(nora):
    def back():
        try:
            with nora.client() as client:
                return {"kettle.boil", "voice.say"} <= set(client.effectors)
        except NoraError:
            return False

    eventually(back, 60)


def test_the_schema_decides_how_an_argument_is_read(nora):
    assert nora.call("kettle.boil", cup="007") == "007"
    assert nora.call("kettle.boil", cup="true", seconds=0.01) == "true"


@pytest.mark.parametrize(
    ("effector", "args", "code", "cause"),
    [
        ("kettle.boil", {"seconds": -1}, "invalid", "seconds: Input should be greater"),
        ("kettle.boil", {"mug": 1}, "invalid", "mug"),
        ("kettle.boil", {"cup": "x" * MAX_PAYLOAD_BYTES}, "invalid", "at most"),
        ("kettle.boil", {"cup": json.loads("[" * 300 + "]" * 300)}, "invalid", "malformed"),
        ("kettle.fly", {}, "invalid", "Try: kettle.boil"),
        ("toaster.on", {}, "gone", "No surface called toaster"),
        ("kettle.misbehave", {"how": "hang"}, "timeout", "ran out of time"),
        ("kettle.misbehave", {"how": "crash"}, "failed", "KeyError"),
    ],
    ids=range(8),
)
def test_a_call_that_cannot_succeed_says_why(nora, effector, args, code, cause):
    with nora.client() as client, pytest.raises(CallFailed, match=cause) as failure:
        client.call(effector, **args)
    assert failure.value.code == code


def test_only_the_owner_gets_a_result_that_is_larger_than_a_message(nora):
    assert nora.call("kettle.misbehave", how="huge") == "x" * 3_000_000
    with nora.client() as client:
        reply = client.call("voice.request", effector="kettle.misbehave", args={"how": "huge"})
    assert "larger than 1,900,000 bytes" in reply["lines"][0]


def test_text_that_is_not_valid_still_travels(nora):
    with nora.client() as client:
        assert client.call("kettle.boil", cup="a\udc80") == "a?"
        assert client.call("kettle.misbehave", how="odd") == [None, "?"]


def test_the_time_limit_stands_still_while_a_question_is_open(nora):
    with nora.client() as client:
        slowly = lambda _: time.sleep(0.4) or "vinegar"  # noqa: E731
        assert client.run(Call("kettle.descale"), answer=slowly) == "vinegar"


def test_a_repeated_late_or_cancelled_call_does_not_act(nora, tap):
    once = boil("once")
    assert tap.outcome(BOIL, once) == tap.outcome(BOIL, once)
    for deadline in (time.time() - 1, float("nan")):
        assert tap.outcome(BOIL, boil("late", deadline=deadline))["code"] == "late"
    overtaken = boil("overtaken")
    tap.send(BOIL, overtaken | {"cancelled": True})
    assert tap.outcome(BOIL, overtaken)["code"] == "cancelled"
    tap.send(BOIL, boil("retained"), retain=True)
    tap.send(BOIL, b"", retain=True)
    tap.outcome(BOIL, boil("last"))
    cups = boiled(nora.home)
    assert cups[cups.index("once") :] == ["once", "last"]


def test_a_cancellation_is_not_lost_to_a_timeout_inside_the_effector(nora, tap):
    topic = "nora/call/kettle/reads/simmer/owner"
    for _ in range(20):
        simmering = asdict(Call("kettle.simmer"))
        assert tap.outcome(topic, simmering)["kind"] == "progress"
        tap.send(topic, simmering | {"cancelled": True})
    eventually(lambda: nora.call("kettle.watched") == 0, 5)


def test_a_change_cannot_be_passed_off_as_a_reading(nora, tap):
    disguised = tap.outcome("nora/call/kettle/reads/boil/owner", boil("disguised"))
    assert disguised["code"] == "invalid" and "disguised" not in boiled(nora.home)


@pytest.mark.parametrize(
    ("member", "topic"),
    [
        ("viewer", "nora/call/kettle/changes/boil/viewer"),
        ("viewer", BOIL),
        ("voice", "nora/call/kettle/changes/boil/voice"),
        ("workshop", "nora/call/kettle/guarded/descale/workshop"),
        ("kettle", "nora/surface/voice"),
        ("kettle", "nora/reply/supervisor/network"),
        ("kettle", "nora/cell/kettle"),
    ],
)
def test_the_broker_refuses_what_the_policy_does_not_grant(nora, member, topic):
    with Wiretap(Home(nora.home), member) as tap:
        assert not tap.send(topic, boil("refused"))


def test_a_call_ends_when_its_only_listener_dies(nora):
    watcher = subprocess.Popen([NORA, "call", "kettle.watch"], env=nora.environment)
    with nora.client() as client:
        eventually(lambda: client.call("kettle.watched") == 1)
        watcher.kill()
        watcher.wait()
        eventually(lambda: client.call("kettle.watched") == 0)


def test_no_message_upsets_a_surface_or_the_supervisor(nora, tap):
    pids = [process.pid for process in nora.processes()]
    spec = asdict(EffectorSpec("network.ping", "Ping.", "reads", {}, 1))
    noise = st.binary(max_size=30) | JSON

    with Wiretap(Home(nora.home), "display", ["nora/reply/display/+"]) as surface:

        @settings(max_examples=40)
        @given(
            call=noise | spoilt(boil("fuzz", deadline=0)),
            event=noise | spoilt(asdict(Event("1", "result"))),
            announced=noise
            | spoilt(spec | {"name": "display.a"}).map(lambda s: {"effectors": [s]}),
        )
        def send(call, event, announced):
            tap.send(BOIL, call)
            tap.send("nora/left/owner", call)
            surface.send("nora/reply/supervisor/display", event)
            surface.send("nora/surface/display", announced)

        send()
        surface.send("nora/surface/display", b"")
    assert "127.0.0.1 is up" in nora.say("is 127.0.0.1 up", wait=True)
    assert [process.pid for process in nora.processes()] == pids
    assert nora.log.count("Traceback") <= 1, nora.log  # One is the kettle's own KeyError.


def test_after_a_crash_a_change_is_reported_and_never_repeated(nora, tap):
    done, cut = boil("done", durable=True), boil("cut", 30, durable=True)
    result = tap.outcome(BOIL, done)
    tap.send(BOIL, cut)
    eventually(lambda: "cut" in boiled(nora.home))
    with nora.client() as client, pytest.raises(CallFailed, match="went away"):
        client.run(Call("kettle.watch"), lambda _: nora.part("surfaces").kill())
    until_back(nora)
    assert tap.outcome(BOIL, done) == result
    assert tap.outcome(BOIL, cut)["code"] == "unknown"
    assert boiled(nora.home).count("done") == boiled(nora.home).count("cut") == 1


def test_a_goals_call_outlasts_a_restart_of_the_broker(nora, tap):
    request = {"effector": "kettle.boil", "args": {"cup": "across", "seconds": 1}}
    eventually(lambda: tap.connected)
    tap.send("nora/call/voice/changes/request/owner", asdict(Call("voice.request", request)))
    eventually(lambda: "across" in boiled(nora.home))
    nora.part("mosquitto.conf").kill()
    eventually(lambda: nora.goals()[-1]["status"] == "done")
    assert boiled(nora.home).count("across") == 1
