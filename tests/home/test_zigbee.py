"""Zigbee2MQTT's options and odd devices, through a running Nora."""

import json

import pytest

from tests.support.appliance import Appliance, eventually
from tests.support.household import Household
from tests.support.zigbee_devices import (
    HEAT_PUMP,
    LIGHT,
    LOCK,
    SWITCH,
    TEMPERATURE,
    entry,
    flag,
    info,
)

BARN, HOUSE = "farm/barn/zigbee", "house"
BRIDGES = {
    BARN: (
        info(output="attribute"),
        [entry("Hay lamp", LIGHT, number=1), entry("Dairy", TEMPERATURE, number=2)],
    ),
    HOUSE: (
        info(cache_state_send_on_startup=False),
        [
            entry("Pond pump", flag("state", 3, "ON", "OFF"), number=3),
            entry("Heat pump", HEAT_PUMP, number=4),
            entry("cellar/light/0002/wall", LIGHT, number=5),
            entry("", SWITCH, number=6, description="Smart plug (with power monitoring)"),
            entry("Front door", LOCK, number=7),
        ],
    ),
}


class Farm:
    """Two bridges, whose devices report what they were sent."""

    def __init__(self, home):
        self.home, self.sent = home, []
        self.states = {f"{HOUSE}/Heat pump": {"system_mode": "cool"}}
        for base, (settings, devices) in BRIDGES.items():
            home.publish(f"{base}/bridge/info", settings, retain=True)
            home.publish(f"{base}/bridge/devices", devices, retain=True, qos=1).wait_for_publish(20)
            for topic in (f"{base}/{device['friendly_name']}" for device in devices):
                home.answers[f"{topic}/set"] = lambda text, topic=topic: self._obey(topic, text)
                home.answers[f"{topic}/get"] = lambda _, topic=topic: self.report(topic)

    def _obey(self, topic, text):
        self.sent.append((topic, json.loads(text)))
        self.report(topic, **json.loads(text))

    def report(self, topic, **changes):
        state = self.states[topic] = self.states.get(topic, {}) | changes
        if topic.startswith(BARN):
            for key, told in state.items():
                self.home.publish(f"{topic}/{key}", str(told))
        else:
            self.home.publish(topic, state)


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    folder = tmp_path_factory.mktemp("zigbee")
    with Household(folder / "broker") as home:
        farm = Farm(home)
        with Appliance(folder / "nora", home.settings) as nora, nora.start().client() as client:
            eventually(lambda: len(client.call("home.read", ask=False)) == 7)
            yield home, nora, client, farm


@pytest.fixture
def farm(running):
    running[3].sent.clear()
    return running[3]


def test_a_topic_for_each_value_under_a_deep_base_topic(farm, say, delivered):
    assert say("set the hay lamp to 50%") == "The hay lamp is at 50 percent."
    assert farm.sent == [(f"{BARN}/Hay lamp", {"state": "ON", "brightness": 127})]
    farm.report(f"{BARN}/Dairy", temperature=4.5)
    delivered()
    assert say("what is the dairy temperature") == "The dairy temperature is 4.5 degrees."


def test_a_bare_state_is_a_switch(farm, say):
    assert say("turn on the pond pump") == "The pond pump is on."
    assert farm.sent == [(f"{HOUSE}/Pond pump", {"state": "ON"})]


def test_the_mode_picks_the_set_point(farm, say, delivered):
    assert say("set the heat pump to 24 degrees") == "The heat pump is set to 24 degrees."
    farm.report(f"{HOUSE}/Heat pump", system_mode="heat")
    delivered()
    assert say("set the heat pump to 19 degrees") == "The heat pump is set to 19 degrees."
    assert [fields for _, fields in farm.sent] == [
        {"occupied_cooling_setpoint": 24},
        {"occupied_heating_setpoint": 19},
    ]


@pytest.mark.parametrize("words", ["the cellar lights", "the wall light in the cellar"])
def test_a_number_in_a_name_is_not_its_room(farm, say, words):
    assert say(f"turn on {words}") == "The wall light 2 is on."
    assert farm.sent == [(f"{HOUSE}/cellar/light/0002/wall", {"state": "ON"})]


def test_an_unnamed_device_goes_by_what_it_is(farm, say):
    assert say("turn on the unnamed smart plug") == "The unnamed smart plug is on."
    assert farm.sent == [(f"{HOUSE}/0x0000000000000007", {"state": "ON"})]


def test_a_lock_that_jams_is_no_longer_locked(farm, say, delivered):
    farm.report(f"{HOUSE}/Front door", state="LOCK", lock_state="locked")
    delivered()
    assert say("is the front door locked") == "Yes, the front door is locked."
    farm.report(f"{HOUSE}/Front door", lock_state="not_fully_locked")
    delivered()
    assert say("is the front door locked") == "No, the front door is jammed."


def test_what_a_bridge_said_ends_when_it_goes(farm, client, delivered):
    farm.report(f"{BARN}/Dairy", temperature=6)
    farm.home.publish(f"{BARN}/bridge/state", "offline")
    delivered()
    (told,) = client.call("home.read", devices=["Dairy"])
    farm.home.publish(f"{BARN}/bridge/state", "online")
    assert (told["online"], "value" in told, told["last"]["value"]) == (False, False, 6)
