import pytest

from tests.support.home_talk import Talk

DEVICES = {
    "Kitchen/fridge": "plug",
    "Garage/chest freezer plug": "switch",
    "Kitchen/fridge light": "light",
    "Kitchen/kettle": "plug",
    "Hall/EcoBee": "thermostat",
}


@pytest.fixture
def talk(tmp_path):
    return Talk(tmp_path, DEVICES)


def test_everything_begins_with_the_lights_and_a_named_plug_is_switched_at_once(talk):
    assert talk.switched("turn everything off").keys() == {"kitchen fridge light"}
    assert talk.switched("turn off the fridge") == {"kitchen fridge": {"state": "off"}}


@pytest.mark.parametrize("heard", ["Inko Bee", "inkobe"])
def test_a_garbled_name_is_read_but_never_switched(talk, heard):
    (call,) = talk.hear(f"what is the {heard} set to?")
    assert [talk.things[key].name for key in call.args["devices"]] == ["EcoBee"]
    assert talk.switched(f"turn off the {heard}") == {}
