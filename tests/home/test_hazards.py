"""Smoke, gas, CO and leaks, through a real Nora and a real broker."""

import time

import pytest

from tests.support.appliance import eventually
from tests.support.home_talk import Talk
from tests.support.household import BASE

DEVICES = {"Hall/smoke alarm": "smoke", "Kitchen/gas detector": "gas", "Boiler/CO alarm": "co"}
DEVICES |= {"Cellar/leak sensor": "leak", "Rain gauge": "leak", "Lamp": "light"}
DEVICES |= {"Dead sensor": "leak", "Door": "lock"}
OPTIONS = 'allow = ["locks"]\nno_alerts = ["rain gauge"]\n[display]\nport = 0\n'
SMOKE = "Warning! The hall smoke alarm is detecting smoke."


def warnings(nora):
    return [g for g in nora.goals() if g["title"].startswith("Warn") and g["status"] == "waiting"]


@pytest.mark.parametrize(
    ("name", "field", "said", "what"),
    [
        ("Hall/smoke alarm", "smoke", "hall smoke alarm", "smoke"),
        ("Kitchen/gas detector", "gas", "kitchen gas detector", "gas"),
        ("Boiler/CO alarm", "carbon_monoxide", "boiler CO alarm", "carbon monoxide"),
        ("Cellar/leak sensor", "water_leak", "cellar leak sensor", "a leak"),
    ],
)
def test_it_alerts_with_no_watch_until_it_is_clear(home, nora, told, name, field, said, what):
    home.report("Rain gauge", water_leak=True)
    home.report(name, **{field: True})
    assert told("Warning") == f"Warning! The {said} is detecting {what}."
    assert [line["kind"] for line in told.lines()] == ["alert"]
    home.report(name, **{field: False})
    assert told("clear") == f"The {said} is clear now."
    assert warnings(nora) == []


def test_anyone_can_acknowledge_it_and_it_stays_quiet_until_it_trips_again(home, nora, say, told):
    home.report("Hall/smoke alarm", smoke=True)
    told(SMOKE)
    assert say("stop everything").startswith("I'll go on warning you")
    assert say("stop") == "Okay. I'll tell you when the hall smoke alarm is clear."
    home.report("Hall/smoke alarm", smoke=True)
    home.report("Hall/smoke alarm", smoke=False)
    told("is clear now")
    assert len(told.lines("Warning")) == 1
    home.report("Hall/smoke alarm", smoke=True)
    assert told("Warning", times=2) == SMOKE
    home.report("Hall/smoke alarm", smoke=False)
    eventually(lambda: not warnings(nora))


@pytest.mark.parametrize(
    ("words", "reply"),
    [
        ("okay", "Okay. I'll tell you when the hall smoke alarm is clear."),
        ("yes", "Shall I unlock the door?"),
    ],
)
def test_the_reply_to_a_warning_is_no_yes_to_an_earlier_question(home, say, told, words, reply):
    assert say("unlock the door") == "Shall I unlock the door?"
    home.report("Hall/smoke alarm", smoke=True)
    told(SMOKE)
    assert say(words).endswith(reply)
    home.report("Hall/smoke alarm", smoke=False)
    told("is clear now")
    say("stop everything")
    assert home.commands == []


def test_an_okay_to_other_news_is_no_yes_either(home, client, say, told):
    client.say("tell me when the lamp is on")
    told("I'll tell you")
    say("unlock the door")
    home.report("Lamp", state="ON")
    told("The lamp is on")
    say("okay")
    say("stop everything")
    assert home.commands == []


def test_talk_of_something_else_does_not_silence_it(home, nora, client, say, told):
    home.report("Hall/smoke alarm", smoke=True)
    told(SMOKE)
    client.say("turn on the lamp for ten minutes")
    assert say("cancel that").endswith("The lamp is off.")
    say("thanks")
    assert len(warnings(nora)) == 1
    home.report("Hall/smoke alarm", smoke=False)
    told("is clear now")


def test_a_brief_trip_and_one_dated_by_a_slow_clock_are_told(home, told, delivered):
    for smoke in (True, False):
        home.report("Hall/smoke alarm", smoke=smoke)
    assert "smoke alarm" in told("detect")
    for leak in (False, True):
        slow = {"water_leak": leak, "last_seen": (time.time() - 7200) * 1000}
        home.publish(f"{BASE}/Cellar/leak sensor", slow)
        delivered()
        time.sleep(0.2)
    assert told("leak") == "Warning! The cellar leak sensor is detecting a leak."
    home.report("Cellar/leak sensor", water_leak=False)
    told("leak sensor is clear")


def test_a_dead_sensors_replay_is_silent_and_one_marked_offline_is_heard(home, told):
    home.publish(f"{BASE}/Dead sensor", {"water_leak": True, "last_seen": "2020-01-01T00:00:00Z"})
    home.publish(f"{BASE}/Kitchen/gas detector/availability", "offline")
    home.report("Kitchen/gas detector", gas=True, last_seen=time.time() * 1000)
    assert told("Warning") == "Warning! The kitchen gas detector is detecting gas."
    home.report("Kitchen/gas detector", gas=False, last_seen=time.time() * 1000)
    told("clear")
    assert told.lines("leak") == []


@pytest.mark.parametrize(
    ("text", "name", "field", "news"),
    [
        ("tell me if the smoke alarm goes off", "Hall/smoke alarm", "smoke", "detecting smoke"),
        (
            "let me know when the smoke detector sounds",
            "Hall/smoke alarm",
            "smoke",
            "detecting smoke",
        ),
        ("tell me if the leak sensor goes off", "Cellar/leak sensor", "water_leak", "wet"),
    ],
)
def test_an_alarm_that_goes_off_sounds(home, client, delivered, text, name, field, news):
    home.report(name, **{field: False, "last_seen": time.time() * 1000})
    del home.states[name]["last_seen"]
    delivered()
    watch = client.start(text)
    eventually(lambda: "wait_for" in str(watch.progress()["owed"]))
    home.report(name, **{field: False})
    delivered()
    assert watch.progress()["status"] == "waiting"
    home.report(name, **{field: True})
    assert watch.wait(20)["outcome"].endswith(f"is {news}.")
    home.report(name, **{field: False})


def test_a_lamp_that_goes_off_is_dark(client):
    watch = client.start("tell me if the lamp goes off")
    assert watch.progress()["title"] == "Tell you when the lamp is off"
    watch.stop()


def test_it_is_repeated_and_says_when_the_sensor_is_out_of_reach(tmp_path):
    talk = Talk(tmp_path, DEVICES)
    sensor = next(key for key, thing in talk.things.items() if thing.sort == "smoke")
    talk.world.put("world/home/hazards", {sensor: {"at": time.time(), "seen": True}})
    talk.world.append("events/home", {"hazard": sensor, "tripped": True})
    assert talk.step() == SMOKE
    assert talk.wait(30) == "Warning! The hall smoke alarm is still detecting smoke."
    talk.restart()
    talk.world.put("world/home/hazards", {sensor: {"at": time.time(), "seen": False}})
    assert talk.wait(30).endswith("and I can't tell whether it has cleared.")
    assert talk.say("cancel the seven o'clock alarm") == "You have no alarms."
    assert talk.say("okay, got it").startswith("Okay. I'll tell you when")
    assert talk.wait(30) == ""
