"""A home that release 2976de2 stored in mid-work, as its `nora backup` saved it.

It was told of a fact, a list, a timer, an alias, a board and a watch, and then: "turn on the heater
for ten minutes", "turn on the pump for two hours", "turn everything on in three hours" and "unlock
the front door". Its PIN is 482913.
"""

import time
import zipfile
from pathlib import Path

import pytest

from tests.support.appliance import eventually
from tests.support.household import Household
from tests.support.jumping_clock import jumping_clock

BACKUP = Path(__file__).with_name("v1-backup.zip")
STORED_AT = 1_799_096_300
DEVICES = {"Heater": "plug", "Pump": "switch", "Saw": "switch", "Lamp": "light"}
DEVICES |= {"Front door": "lock", "Window": "contact"}
OFF = {"state": "OFF"}


@pytest.fixture
def stored(appliance, tmp_path):
    """The household, a Nora that has not been started, and a way to set her clock."""
    set_ahead, environment = jumping_clock(tmp_path)
    with Household(tmp_path / "broker", DEVICES) as home:
        settings = f'{home.settings}allow = ["locks"]\n[display]\nport = 0\n'
        nora = appliance(settings, environment=environment)
        yield home, nora, lambda hours: set_ahead(STORED_AT + hours * 3600 - time.time())


def check_what_was_kept(nora):
    assert "in the shed" in nora.say("where is the spare key")
    assert "milk" in nora.say("what is on the shopping list", wait=True)
    assert "pizza timer has" in nora.say("how long is left on the timer")
    assert "tell you when the window is open" in nora.say("what are you watching")
    assert len(nora.call("display.boards")) == 1
    assert eventually(lambda: nora.say("is the glow globe on", wait=True) == "No, the lamp is off.")


def test_it_opens_whole_and_its_promises_are_kept(stored):
    home, nora, set_hours_later = stored
    zipfile.ZipFile(BACKUP).extract("cell.db", nora.home)
    set_hours_later(1)
    nora.start()
    eventually(lambda: home.commands == [("Heater", OFF)])
    check_what_was_kept(nora)
    assert nora.say("cancel the pump timer", wait=True).endswith("The pump is off.")
    assert nora.say("482913", wait=True) == "The front door is unlocked."
    assert (nora.home / "pin.json").exists()

    home.commands.clear()
    set_hours_later(3.01)
    nora.say("what time is it")
    asked = "Shall I turn on the heater, the pump and the saw?"
    eventually(lambda: asked in nora.conversation("nora"))
    assert home.commands == []


def test_its_backup_restores_whole_and_switches_nothing(stored):
    home, nora, set_hours_later = stored
    set_hours_later(4)
    nora.command("restore", BACKUP)
    nora.start()
    check_what_was_kept(nora)
    assert "This comes from a backup. Shall I still turn off the heater?" in nora.conversation(
        "nora"
    )
    assert home.commands == []
