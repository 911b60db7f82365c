"""Through a real Nora and a real broker: it says what devices reported, and guards what it must."""

import json
import signal
import time

import pytest

from nora.cell import Cell
from nora.errors import CallFailed
from nora.home import Home
from tests.support.appliance import eventually
from tests.support.household import BASE

DEVICES = {
    "Study/desk lamp": "light",
    "Study/ceiling light": "dimmer",
    "Kitchen/window": "contact",
    "Lounge/blind": "cover",
    "pump": "switch",
    "heater": "switch",
    "Washer": "plug",
    "Freezer": "temperature",
    "Cellar/probe": "temperature",
    "Hall/motion": "motion",
    "Front door": "lock",
    "Garden gate": "switch",
    "Side gate": "switch",
}
GROUPS = {"Outdoors kit": ["pump", "Garden gate"]}
OPTIONS = 'allow = ["locks", "garden gate"]\nanswer_seconds = 1\nfinished_seconds = 0.5\n'


def status(client, goal):
    return client.handle(goal.id).progress()["status"]


def watching(client, text):
    goal = client.start(text)
    eventually(lambda: "wait_for" in json.dumps(goal.progress()["owed"]))
    client.call("home.read", ask=False)  # Calls reach a surface in order.
    return goal


def test_a_light_is_switched_adjusted_and_put_back(home, nora, say):
    assert nora.say("turn on the desk lamp", wait=True) == "The desk lamp is on."
    assert say("make it green") == "The desk lamp is green."
    assert say("a bit dimmer") == "The desk lamp is at 40 percent."
    assert say("undo that") == "The desk lamp is at 50 percent."
    assert say("turn it back off") == "The desk lamp is off."
    assert home.commands[-1] == ("Study/desk lamp", {"state": "OFF"})


def test_an_exception_that_comes_late_puts_that_one_back(home, say):
    say("turn on the lights")
    say("turn off the lights")
    assert say("except the desk") == "The desk lamp is on."
    assert home.states["Study/ceiling light"]["state"] == "OFF"


def test_a_retained_or_old_report_confirms_nothing(home, say):
    home.report("pump", retain=True, state="ON")
    home.silent.add("pump")
    assert (
        say("turn on the pump and the heater")
        == "The heater is on. I sent it, but the pump didn't answer."
    )
    home.silent.clear()
    home.states["pump"]["last_seen"] = "2020-01-01T00:00:00Z"
    assert say("turn off the pump") == "I sent it, but the pump didn't answer."
    del home.states["pump"]["last_seen"]


def test_a_contrary_report_and_a_slow_blind_are_told_as_they_are(home, client, delivered):
    home.report("heater", state="OFF")
    home.report("Lounge/blind", position=0)
    home.silent |= {"heater", "Lounge/blind"}
    delivered()
    for name, text, report, told in (
        ("heater", "turn on the heater", {}, "I sent it, but the heater is still off."),
        ("Lounge/blind", "open the blind", {"position": 10}, "The lounge blind is opening."),
    ):
        home.on_command = lambda name=name, report=report: home.report(name, **report)
        assert client.say(text, wait=True) == told
    home.on_command = lambda: None


def test_nothing_is_sent_to_an_offline_device(home, say, delivered):
    home.publish(f"{BASE}/heater/availability", "offline")
    delivered()
    assert say("turn on the heater") == "The heater is offline."
    offline = say("which devices are offline")
    home.publish(f"{BASE}/heater/availability", {"state": "online"})
    assert (offline, home.commands) == ("The heater is offline.", [])


def test_what_a_bridge_said_ends_when_it_goes_offline(home, nora, say, delivered):
    def row():
        rows = Cell.open(Home(nora.home), "owner").get("world/home/devices", [])
        return next(((r["state"], r["value"]) for r in rows if r["name"] == "ceiling light"), None)

    home.report("Study/ceiling light", state="ON", brightness=127)
    home.report("Cellar/probe", temperature=9, last_seen=(time.time() - 400) * 1000)
    home.publish(f"{BASE}/bridge/state", {"state": "offline"})
    delivered()
    assert say("is the ceiling light on") == (
        "I can't tell now: the ceiling light is offline."
        " At its last report, just now, it was on, at 50 percent."
    )
    assert say("how warm is it in the cellar") == (
        "I can't tell now: the probe temperature is offline."
        " At its last report, 6 minutes ago, it was 9 degrees."
    )
    assert say("what's on") == (
        "I can't tell about 7 devices, which are offline. Their last report was just now."
    )
    eventually(lambda: row() == ("offline", None))
    home.states["Study/ceiling light"]["state"] = "OFF"  # Switched meanwhile, unseen.
    home.publish(f"{BASE}/bridge/state", {"state": "online"}, retain=True)
    delivered()
    assert say("is the ceiling light on") == "No, the ceiling light is off."


def test_an_old_reading_is_given_with_its_age(home, say, delivered):
    home.report("Cellar/probe", temperature=11.5, battery=5, last_seen=(time.time() - 7300) * 1000)
    delivered()
    assert say("how warm is it in the cellar").endswith("is 11.5 degrees, as of 2 hours ago.")
    assert say("what's low on battery").startswith("The probe is low on battery.")


def test_questions_over_the_whole_home(home, say, delivered):
    for name in ("Study/desk lamp", "Study/ceiling light", "pump", "heater", "Washer"):
        home.report(name, state="ON" if name == "pump" else "OFF", last_seen=time.time() * 1000)
        del home.states[name]["last_seen"]
    home.report("Kitchen/window", contact=False, last_seen=time.time() * 1000)
    home.report("Hall/motion", occupancy=True, last_seen=time.time() * 1000)
    delivered()
    assert say("what's on?") == "The pump is on."
    assert say("is anything on in the study") == "None of the 2 study lights is on."
    assert say("are all the lights off") == "Yes, they're all off."
    assert say("did I leave any windows open") == "Yes, the kitchen window is open."
    assert say("is anyone in the hall").startswith("Yes")


def test_a_lock_needs_a_yes(home, say):
    assert say("unlock the front door") == "Shall I unlock the front door?"
    assert say("no") == "Okay, I won't."
    assert home.commands == []
    say("unlock the front door")
    assert say("yes") == "The front door is unlocked."


def test_a_failure_is_told_before_leave_is_asked_for_the_rest(home, say):
    home.silent.add("pump")
    reply = say("turn on the pump and lock the front door")
    assert reply == "I sent it, but the pump didn't answer. Shall I lock the front door?"
    assert say("yes") == "The front door is locked."


def test_guarded_things_are_not_reached_by_a_group_a_scene_or_everything(home, client, say):
    say("turn everything off")
    assert say("yes").endswith("I left the garden gate and the side gate alone.")
    assert say("turn on the outdoors kit") == "Shall I turn on the pump?"
    assert say("yes") == "The pump is on. Shall I turn on the garden gate?"
    say("no")
    assert "read-only" in say("turn on the side gate")
    scene = {"id": 1, "name": "Welcome"}
    member = {"ieee_address": home.addresses["Garden gate"], "endpoint": 1}
    groups = [{"id": 9, "friendly_name": "Way in", "members": [member], "scenes": [scene]}]
    home.publish(f"{BASE}/bridge/groups", groups)
    eventually(lambda: say("activate welcome").endswith("scene, which reaches the garden gate?"))
    say("no")
    for effector, name in [
        *(("set", n) for n in ("front door", "Way in", "Welcome")),
        ("set_guarded", "side gate"),
    ]:
        with pytest.raises(CallFailed) as refusal:
            client.call(f"home.{effector}", devices=[name], state="on")
        assert refusal.value.code == "refused"
    assert not {"Garden gate", "Side gate", "Way in", "Front door"} & dict(home.commands).keys()


def test_a_watch_fires_on_a_fresh_report_only(home, client, delivered):
    home.report("Freezer", temperature=-18, last_seen=time.time() * 1000)
    delivered()
    goal = watching(client, "tell me if the freezer goes above minus ten")
    home.report("Freezer", temperature=-2, last_seen="2020-01-01T00:00:00Z")
    home.report("Freezer", temperature=-11, last_seen=time.time() * 1000)
    home.report("Freezer", temperature=-8.5)
    assert goal.wait(20)["outcome"] == "The freezer temperature is minus 8.5 degrees."


def test_a_washer_has_finished_once_it_has_run_and_gone_quiet(home, client):
    goal = watching(client, "tell me when the washer finishes")
    home.report("Washer", power=0, last_seen=time.time() * 1000)
    assert goal.wait(1)["status"] == "waiting"
    home.report("Washer", power=900)
    home.report("Washer", power=2)
    assert goal.wait(20)["outcome"] == "The washer has finished."


def test_a_watch_is_listed_and_cancelled(client, say):
    goal = watching(client, "let me know when the kitchen window closes")
    assert "kitchen window is closed" in say("what are you watching?")
    say("stop watching the window")
    assert status(client, goal) == "stopped"


def test_names_change_live_and_aliases_are_taught(home, nora, say):
    home.devices["Study/globe"] = "dimmer"
    home.announce()
    eventually(lambda: say("turn on the globe") == "The globe is on.")
    assert "learnt" in say("call the globe the moon lamp")
    assert say("turn off the moon lamp") == "The globe is off."
    assert {"globe", "moon lamp"} <= Cell.open(Home(nora.home), "voice").get("grammar")["names"][
        "device"
    ].keys()
    del home.devices["Study/globe"]
    home.announce()
    eventually(lambda: "don't know" in say("turn on the globe"))


def test_no_command_waits_in_a_frozen_broker(home, say, delivered):
    home.broker.send_signal(signal.SIGSTOP)
    try:
        assert "broker isn't answering" in say("turn on the pump")
    finally:
        home.broker.send_signal(signal.SIGCONT)
    eventually(lambda: say("turn on the heater") == "The heater is on.")
    assert "pump" not in dict(home.commands)


def test_no_command_is_delivered_after_an_outage_and_states_are_forgotten(
    home, client, say, delivered
):
    goal = watching(client, "tell me when the front door is unlocked")
    home.report("Freezer", temperature=-20, last_seen=time.time() * 1000)
    delivered()
    home.kill_broker()
    assert "broker" in say("turn on the pump")
    assert say("how cold is the freezer") == (
        "I can't tell. I can't reach the home's broker."
        " At its last report, just now, it was minus 20 degrees."
    )
    home.start_broker()
    eventually(lambda: say("turn on the heater") == "The heater is on.")
    assert "pump" not in dict(home.commands)
    assert say("how cold is the freezer") == (
        "I can't tell now: I have no reading from the freezer temperature."
        " At its last report, just now, it was minus 20 degrees."
    )
    home.report("Front door", state="LOCK")
    home.report("Front door", state="UNLOCK")
    assert goal.wait(20)["outcome"] == "The front door is unlocked."
