"""A promised switch-off is paid, through a real Nora and a real broker."""

import json

import pytest

from tests.support.appliance import eventually
from tests.support.household import Household
from tests.support.jumping_clock import jumping_clock

DEVICES = {"Heater": "plug", "Fan": "fan", "Hall/thermostat": "thermostat", "Door": "lock"}
OPTIONS = 'allow = ["locks"]\nanswer_seconds = 0.5\n[display]\nport = 0\n'
ON, OFF = ("Heater", {"state": "ON"}), ("Heater", {"state": "OFF"})
PROMISE = "The heater is on. I'll turn off the heater in {}."


@pytest.fixture(autouse=True)
def nothing_is_left_owed(nora):
    yield
    eventually(lambda: not owed(nora))


def owed(nora):
    path = nora.home / "debts.json"
    return json.loads(path.read_text()) if path.exists() else []


def test_it_is_paid_when_due(home, say):
    assert say("heater on for 1 second") == f"{PROMISE.format('1 second')} The heater is off."
    assert home.commands == [ON, OFF]


@pytest.mark.parametrize("stop", ["stop everything", "cancel that", "cancel the heater timer"])
def test_a_stop_pays_it_at_once(home, client, say, stop):
    assert client.say("turn the heater on for ten minutes") == PROMISE.format("10 minutes")
    assert say(stop) == "Stopped: turn on the heater for 10 minutes. The heater is off."
    assert home.commands == [ON, OFF]


def test_a_boost_goes_back_to_the_setting_before_the_first(home, client, told):
    client.say("set the heating to 24 for an hour")
    boost = client.start("set the heating to 26 for an hour")
    assert told("set to 26").endswith("I'll set the hall thermostat to 20 degrees in 1 hour.")
    boost.stop()
    eventually(lambda: len(home.commands) == 3)
    assert [change["current_heating_setpoint"] for _, change in home.commands] == [24, 26, 20]


def test_only_leave_it_on_waives_it(home, nora, client, say):
    client.say("turn the heater on for ten minutes")
    assert say("pause that") == 'That switch-off can\'t wait. Cancel it, or say "leave it on".'
    assert say("don't turn off the heater").endswith('unless you say "leave it on".')
    assert say("turn on the heater") == "The heater is on."
    assert len(owed(nora)) == 1
    assert say("leave it on") == "Okay, I'll leave the heater on."
    eventually(lambda: say("stop everything") == "There's nothing to stop.")
    assert home.commands == [ON, ON]


def test_a_later_switch_off_outlasts_stop_everything_but_can_be_withdrawn(home, client, say):
    assert (
        client.say("turn the fan off in 20 minutes") == "Okay, I'll turn off the fan in 20 minutes."
    )
    still = 'I\'ll still turn off the fan, unless you say "leave it on".'
    assert say("stop everything") == still
    assert say("cancel the fan timer") == "Stopped: turn off the fan in 20 minutes."
    assert home.commands == []


def test_stopping_one_order_leaves_anothers_promise(home, nora, client, say):
    client.say("turn the heater off in 20 minutes")
    assert (
        say("turn on all the switches for a minute") == "Shall I turn on the heater for 1 minute?"
    )
    say("cancel that")
    assert len(owed(nora)) == 1
    assert say("keep the heater on") == "Okay, I'll leave the heater on."
    assert home.commands == []


def test_each_promise_keeps_its_own_time(home, nora, client, told):
    later = client.start("turn off the heater in 3 hours")
    client.say("turn on the heater for 2 seconds")
    client.say("turn off the heater in 1 hour")
    client.say("undo that")
    assert told("is off") == "The heater is off."
    assert later.stop() == "Stopped: turn off the heater in 3 hours."
    assert home.commands == [ON, OFF]


def test_neither_undo_nor_a_nudge_makes_it_permanent(home, client, say):
    client.say("turn on the heater for an hour")
    say("turn off the heater")
    assert say("undo that") == "The heater is on."
    client.say("set the heating to 25 for an hour")
    assert say("turn it up one degree") == "The hall thermostat is set to 26 degrees."
    say("stop everything")
    assert home.states["Heater"]["state"] == "OFF"
    assert home.states["Hall/thermostat"]["current_heating_setpoint"] == 20


def test_the_end_of_a_boost_raises_nothing_that_was_turned_down_since(home, client, say):
    say("set the fan to 40 percent")
    client.say("set the fan to 100 percent for an hour")
    client.say("set the heating to 25 for an hour")
    say("turn off the fan")
    say("set the heating to 16")
    say("stop everything")
    assert home.states["Fan"]["state"] == "OFF"
    assert home.states["Hall/thermostat"]["current_heating_setpoint"] == 16


def test_a_stop_never_starts_anything(home, client, say):
    say("turn on the heater")
    reply = client.say("turn the heater off for an hour")
    assert reply == "The heater is off. I'll turn on the heater in 1 hour."
    assert say("stop everything").endswith("So I won't turn on the heater.")
    assert home.commands == [ON, OFF]


def test_off_for_a_while_ends_as_it_was_before(home, say):
    say("turn on the fan")
    say("turn off the heater")
    home.commands.clear()
    say("turn off the fan and the heater for 1 second")
    assert [name for name, change in home.commands if change == {"state": "ON"}] == ["Fan"]


@pytest.mark.parametrize(
    "later", ["turn off the heater", "leave it off", "turn off the heater in 5 minutes"]
)
def test_a_later_switch_off_drops_the_restart(client, say, later):
    say("turn on the heater")
    client.say("turn off the heater for an hour")
    assert client.say("what's scheduled") == "I'll turn on the heater in 1 hour."
    assert client.say(later).endswith("So I won't turn on the heater.")
    assert "turn on" not in client.say("what's scheduled")
    client.say("leave the heater on")
    eventually(lambda: say("stop everything") == "There's nothing to stop.")


def test_leave_it_off_is_no_answer_to_an_older_question(client, say):
    say("unlock the door")
    say("turn on the heater")
    client.say("turn off the heater for an hour")
    assert client.say("leave it off") == "The heater is off. So I won't turn on the heater."
    assert say("no") == "Okay, I won't."


def test_a_second_off_for_a_while_moves_the_restart(home, client, say):
    say("turn on the heater")
    client.say("turn off the heater for an hour")
    say("turn off the heater for 1 second")
    assert home.commands == [ON, OFF, OFF, ON]
    assert say("what's scheduled") == "Nothing is scheduled."


def test_nothing_is_restarted_after_its_promised_end(client, say):
    client.say("turn on the heater for ten minutes")
    assert say("turn off the heater for an hour") == "The heater is off."
    assert say("what's scheduled") == "I'll turn off the heater in 10 minutes."
    say("stop everything")


@pytest.mark.parametrize("words", ["cancel the fan timer", "stop the timer on the fan"])
def test_cancelling_one_devices_switch_off_keeps_the_others(client, say, words):
    client.say("turn off the heater and the fan in 20 minutes")
    assert say(words) == "Okay, I'll leave the fan on."
    assert say("do I have any timers").endswith("I'll turn off the heater in 20 minutes.")
    say("leave the heater on")


def test_a_backup_names_the_promise_that_it_leaves_out(nora, client, say, tmp_path):
    client.say("turn on the heater for an hour")
    told = nora.command("backup", tmp_path / "nora.zip").stdout
    assert "Left out (a promised switch-off, which only this home will make): Heater" in told
    say("stop everything")


def test_one_yes_covers_unlocking_for_a_while_and_its_end(home, say):
    assert say("unlock the door for 1 second") == "Shall I unlock the door for 1 second?"
    assert say("yes").endswith("The door is locked.")


def test_it_outlasts_an_outage_and_a_silent_device(home, client, told):
    client.say("turn the heater on for 1 second")
    home.kill_broker()
    away = "I promised to turn off the heater. I can't reach the home's broker. I'll keep trying."
    assert told("promised") == away
    home.silent.add("Heater")
    home.start_broker()
    eventually(lambda: OFF in home.commands)
    home.silent.clear()
    home.report("Heater", state="ON")
    assert told("is off") == "The heater is off."
    assert home.states["Heater"]["state"] == "OFF"


def test_a_request_for_later_keeps_what_it_meant(client, say):
    client.say("turn on the heater")
    assert say("turn it off at 3 am").endswith("I'll do this: turn off the heater.")
    (request,) = client.call("clock.upcoming")
    client.call("clock.cancel", ids=[request["id"]])


def test_clock_jumps_kills_and_a_lost_cell_neither_hasten_nor_drop_it(appliance, tmp_path):
    set_ahead, environment = jumping_clock(tmp_path)
    with Household(tmp_path / "broker", DEVICES | {"Lamp": "light"}) as home:
        nora = appliance(home.settings + OPTIONS, environment=environment).start()
        eventually(lambda: nora.say("turn on the heater", wait=True) == "The heater is on.")
        nora.say("turn the fan off in 20 minutes")
        nora.say("turn the lamp on in 20 minutes")
        nora.say("turn off the heater at 3 am")
        set_ahead(2 * 86_400)
        nora.say("what time is it")
        # Its time of day has passed, and a switch-off is owed however late.
        eventually(lambda: OFF in home.commands)
        # Killed before she has seen it confirmed, she would rightly send it again.
        eventually(lambda: "The heater is off." in nora.conversation("nora"))
        nora.restart()
        assert nora.say("turn the heater on for 3 seconds") == PROMISE.format("3 seconds")
        nora.kill()
        set_ahead(0)
        nora.garble("cell.db")
        nora.start()
        eventually(lambda: len(home.commands) == 4)
        assert home.commands == [ON, OFF, ON, OFF]
        eventually(lambda: "turn off the fan as promised" in nora.say("what are you watching"))
