"""Through a real Nora and broker: discovered and declared devices, and what ends a belief."""

import json

import pytest

from nora.cell import Cell
from nora.home import Home
from tests.support.appliance import eventually

DEVICES = {}
OPTIONS = """answer_seconds = 0.4
[[home.devices]]
name = "pond pump"
command_topic = "pond/pump"
state_topic = "pond/pump"
[[home.devices]]
name = "shed"
kind = "sensor"
unit = "°C"
state_topic = "shed/temperature"
[[home.devices]]
name = "cellar sensor"
kind = "sensor"
sort = "leak"
state_topic = "cellar/leak"
[[home.devices]]
name = "shed lock"
kind = "lock"
state_topic = "shed/lock"
[[home.devices]]
name = "side door"
kind = "sensor"
sort = "door"
state_topic = "radio"
on = "A1"
off = "A2"
"""
FROM_VALUE = "{{ value_json.value }}"


def stored(nora, key, default):
    cell = Cell.open(Home(nora.home), "owner")
    value = cell.get(f"world/home/{key}", default)
    cell.close()
    return value


def things(nora):
    return {thing["id"]: thing for thing in stored(nora, "things", [])}


@pytest.fixture
def announce(home, nora, delivered):
    def publish(key, config, retain=True):
        home.publish(f"homeassistant/{key}/config", config, retain)
        eventually(lambda: key in things(nora))
        delivered()

    return publish


@pytest.fixture
def report(home, delivered):
    def publish(topic, *payloads):
        for payload in payloads:
            home.publish(topic, payload)
        delivered()

    return publish


def sent(home, topic):
    return [text for heard, text in home.heard if heard == topic]


def test_a_lock_that_is_no_longer_locked_is_never_called_locked(announce, report, say):
    lock = {"name": "Back door", "stat_t": "back/s", "cmd_t": "back/c", "stat_jam": "STUCK"}
    announce("lock/back", lock)
    unknown = (
        "I can't tell now: I have no state from the back door."
        " At its last report, just now, it was locked."
    )
    for payload, reply in (
        ("STUCK", "No, the back door is jammed."),
        ("OPEN", "No, the back door is open."),
        ("None", unknown),
        ("MOTOR_FAULT", unknown),
    ):
        report("back/s", "LOCKED", payload)
        assert say("is the back door locked") == reply
    report("back/s", "STUCK")
    assert say("is the back door unlocked") == "The back door is jammed."
    report("shed/lock", "locked", "None")
    assert say("is the shed lock locked") == unknown.replace("back door", "shed lock")


def test_a_reading_ends_with_nan(announce, report, say):
    sensor = {"name": "Loft temperature", "stat_t": "loft", "unit_of_meas": "°C"}
    announce("sensor/loft", sensor)
    for topic, name in (("loft", "loft temperature"), ("shed/temperature", "shed")):
        report(topic, "18.0", "nan")
        assert say(f"how warm is the {name}") == (
            f"I can't tell now: I have no reading from the {name}."
            " At its last report, just now, it was 18 degrees."
        )
        report(topic, "19")
        assert say(f"how warm is the {name}") == f"The {name} is 19 degrees."


def test_a_hub_that_goes_takes_its_reports_with_it(announce, report, say):
    lamp = {"name": "Attic lamp", "stat_t": "attic/s", "cmd_t": "attic/c", "avty_t": "hub"}
    announce("light/attic", lamp)
    report("attic/s", "ON")
    report("hub", "offline")
    last = "At its last report, just now, it was on."
    assert say("is the attic lamp on") == f"I can't tell now: the attic lamp is offline. {last}"
    report("hub", "online")
    assert say("is the attic lamp on") == (
        f"I can't tell now: I have no state from the attic lamp. {last}"
    )


def test_her_own_message_confirms_nothing_but_the_same_from_a_device_does(home, announce, say):
    announce("switch/mister", {"name": "Mister", "stat_t": "mist/+", "cmd_t": "mist/set"})
    for name, topic in (("pond pump", "pond/pump"), ("mister", "mist/set")):
        assert say(f"turn on the {name}") == f"I sent it, but the {name} didn't answer."
        assert say(f"is the {name} on") == f"I've had no report from the {name}."

        def answer_once(text, topic=topic):
            del home.answers[topic]
            home.publish(topic, text)

        home.answers[topic] = answer_once
        assert say(f"turn on the {name}") == f"The {name} is on."


def test_a_thermostats_unit_follows_from_its_readings(home, nora, announce, say):
    home.publish("den/now", "68", retain=True)
    home.answers["den/set"] = lambda text: home.publish("den/target", text)
    topics = {"curr_temp_t": "den/now", "temp_cmd_t": "den/set", "temp_stat_t": "den/target"}
    announce("climate/den", {"name": "Den thermostat", "min_temp": 5, "max_temp": 40} | topics)
    eventually(lambda: things(nora)["climate/den"]["unit"] == "°F")
    for order, degrees in (("73 Fahrenheit", 73), ("70 degrees", 70), ("22 Celsius", 72)):
        reply = say(f"set the den thermostat to {order}")
        assert reply == f"The den thermostat is set to {degrees} degrees."
    assert sent(home, "den/set") == ["73", "70", "72"]


def test_a_thermostat_whose_unit_cannot_be_told_is_set_in_bare_degrees(home, announce, say):
    announce("climate/barn", {"name": "Barn thermostat", "temp_cmd_t": "barn/set"})
    assert say("set the barn thermostat to 73 Fahrenheit") == (
        "I can't tell whether the barn thermostat counts in Celsius or Fahrenheit, so I've changed"
        ' nothing. For Celsius, say "set the barn thermostat to 22.8 degrees".'
        ' For Fahrenheit, "set the barn thermostat to 73 degrees".'
    )
    assert say("turn the barn thermostat down by 5 Celsius").endswith(
        'For Fahrenheit, "turn the barn thermostat down by 9 degrees".'
    )
    assert say("set the barn thermostat to 22.8 degrees") == (
        "I sent it, but the barn thermostat can't confirm that."
    )
    assert sent(home, "barn/set") == ["22.8"]


def test_motion_clears_by_itself_and_a_sleeper_is_believed_until_it_expires(
    announce, report, client, say
):
    motion = {"name": "Porch motion", "dev_cla": "motion", "stat_t": "porch", "off_dly": 1}
    announce("binary_sensor/porch", motion)
    for name, seconds in (("Pantry", 3600), ("Larder", 1)):
        sensor = {"name": f"{name} temperature", "stat_t": "cold", "unit_of_meas": "°C"}
        announce(f"sensor/{name}", sensor | {"exp_aft": seconds})
    watch = client.start("tell me when the porch motion is clear")
    eventually(lambda: "wait_for" in json.dumps(watch.progress()["owed"]))
    report("cold", "7")
    report("porch", "ON")
    assert watch.wait(20)["outcome"] == "The porch motion is clear."
    assert say("how warm is the pantry temperature") == "The pantry temperature is 7 degrees."
    assert say("how warm is the larder temperature") == (
        "I can't tell now: the larder temperature is offline."
        " At its last report, just now, it was 7 degrees."
    )


def test_a_declared_leak_sensor_is_a_binary_moisture_sensor(nora, report, client):
    thing = things(nora)["settings//cellar sensor"]
    assert (thing["sort"], thing["binary"]) == ("moisture", True)
    for payload, state in (("ON", "on"), ("false", "off"), ("1", "on"), ("OFF", "off")):
        report("cellar/leak", payload)
        assert client.call("home.read", devices=[thing["id"]])[0]["state"] == state


def test_another_sensors_code_on_a_shared_topic_ends_nothing(report, say):
    report("radio", "A1", "B7")
    assert say("is the side door open") == "Yes, the side door is open."


def test_a_zwave_blind_whose_position_comes_through_value_template(home, announce, report, say):
    blind = {
        "name": "Snug-Blind_position", "device": {"identifiers": ["node7"], "name": "Snug-Blind"},
        "unique_id": "zwavejs2mqtt_0x1_7-38-0-currentValue", "device_class": "blind",
        "command_topic": "z/7/set", "set_position_topic": "z/7/set", "position_topic": "z/7",
        "value_template": "{{ value_json.value | round(0) }}", "position_open": 99,
        "position_closed": 0, "payload_open": 99, "payload_close": 0,
    }  # fmt: skip
    announce("cover/Snug-Blind/position", blind)
    home.answers["z/7/set"] = lambda text: home.publish("z/7", {"time": 1, "value": int(text)})
    report("z/7", {"value": 0})
    assert say("is the snug blind open") == "No, the snug blind is closed."
    assert say("open the snug blind") == "The snug blind is open."
    assert say("set the snug blind to 80 percent") == "The snug blind is 80 percent open."
    assert sent(home, "z/7/set") == ["99", "79"]


def test_a_state_topic_with_wildcards_is_heard_through_any_gateway(announce, report, say):
    sensor = {"name": "Greenhouse temperature", "stat_t": "+/+/BTtoMQTT/A4C138AABBCC"}
    sensor |= {"unit_of_meas": "°C", "val_tpl": "{{ value_json.tempc | is_defined }}"}
    announce("sensor/A4C138AABBCC-tempc", sensor)
    report("home/gateway1/BTtoMQTT/A4C138AABBCC", {"tempc": 20})
    report("home/gateway2/BTtoMQTT/A4C138AABBCC", {"tempc": 24.5}, {"rssi": -80})
    report("home/gateway2/BTtoMQTT/A4C138000000", {"tempc": 3})
    assert say("how warm is the greenhouse") == "The greenhouse temperature is 24.5 degrees."


def test_what_is_left_out_is_listed_with_its_reason(nora, announce):
    blind = {"name": "Venetian", "cmd_t": "v/c", "tilt_cmd_t": "v/tilt"}
    announce("cover/venetian", blind)
    listed = "Skipped, because Nora does not tilt slats:\n  tilt of Venetian (cover/venetian)"
    assert listed in nora.command("devices").stdout


def test_an_unretained_announcement_outlasts_a_kill_and_a_rename(home, nora, announce):
    def lamp(name):
        return {
            "name": name, "unique_id": "zwavejs2mqtt_0x1_9-37-0", "device": {"identifiers": "n9"},
            "state_topic": f"z/{name}", "command_topic": f"z/{name}/set",
            "payload_on": True, "payload_off": False, "value_template": FROM_VALUE,
        }  # fmt: skip

    announce("light/Globe/light", lamp("Globe"), retain=False)
    home.publish("homeassistant/light/Lantern/light/config", lamp("Lantern"))
    kept = ["homeassistant/light/Lantern/light/config"]  # And none of those that are retained.
    eventually(lambda: list(stored(nora, "announcements", {})["unretained"]) == kept)
    home.answers["z/Lantern/set"] = lambda _: home.publish("z/Lantern", {"value": True})
    assert nora.restart().say("turn on the lantern", wait=True) == "The lantern is on."
    assert sent(home, "z/Lantern/set") == ["True"]
    assert things(nora)["light/Globe/light"]["name"] == "Lantern"
    assert sent(home, "homeassistant/status") == []
