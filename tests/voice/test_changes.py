"""Spoken requests that change the world: never half of one, and never without the PIN."""

import pytest

from tests.support.household import Household

DEVICES = {"Study/lamp": "light", "Kitchen/lamp": "light", "Front door": "lock"}


@pytest.fixture
def home(tmp_path):
    with Household(tmp_path / "broker", DEVICES) as household:
        yield household


def test_half_a_command_switches_nothing(talk, home):
    person = talk(f'room = "study"\n{home.settings}')
    person.ask("Nora, turn on the lamp", 0.4, "in the kitchen.")
    assert home.commands == [("Kitchen/lamp", {"state": "ON"})]


def test_the_pin_unlocks_and_is_kept_nowhere(talk, home):
    person = talk(f'{home.settings}allow = ["locks"]')
    person.nora.command("pin", input="7359\n")
    assert "PIN" in person.ask("Nora, unlock the front door.")
    assert "isn't the PIN" in person.ask("Two, two, two, two.")
    assert not home.commands
    assert "unlocked" in person.ask("Seven, three, five, nine.")
    assert home.commands == [("Front door", {"state": "UNLOCK"})]
    said = str(
        [[entry.value for entry in person.cell.read(name)] for name in ("intents", "conversation")]
    )
    assert not any(part in said.lower() for part in ("seven", "735", "7, 3", "7 3", "7-3"))
