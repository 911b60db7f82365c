"""Locks and gates: whose yes counts, the PIN, and what a rename or a damaged cell leaves."""

import pytest

from tests.support.appliance import eventually
from tests.support.browser import Screen, page_url
from tests.support.household import Household

DEVICES = {"Front door": "lock", "Back door": "lock", "Lamp": "light", "Relay 4": "switch"}
DEVICES |= {"Garage door relay": "switch", "Gate by the lamp": "switch", "Cellar hatch": "switch"}
OPTIONS = 'allow = ["locks"]\nguard = ["relay 4", "celar hatch"]\n[display]\nport = 0\n'
ASKED, UNLOCKED = "Shall I unlock the front door?", "The front door is unlocked."
UNLOCK = ("Front door", {"state": "UNLOCK"})
PIN = "482913"


@pytest.fixture
def other(nora):
    with nora.client() as client:
        yield client


@pytest.fixture
def pin(client, say):
    client.call("voice.set_pin", pin=PIN)
    yield
    client.call("voice.set_pin", pin="")
    say("stop everything")


def test_a_yes_or_an_it_from_elsewhere_does_nothing(home, nora, say, other):
    assert nora.say("unlock the front door") == ASKED
    with Screen(page_url(nora.home)) as page:
        page.send("say", "yes")
        page.until(lambda view: "anything here" in view["conversation"][-1]["text"])
    assert other.say("yes") == "I haven't asked you anything here."
    assert other.say("unlock it") != ASKED
    assert other.say("cancel that") == 'Shall I stop "unlock the front door"?'
    assert other.say("no") == "Okay."
    assert home.commands == []
    assert nora.say("yes", wait=True) == UNLOCKED
    say("turn on the lamp")
    other.say("turn it off", wait=True)
    assert home.commands == [UNLOCK, ("Lamp", {"state": "ON"})]


def test_two_conversations_each_answer_their_own(home, say, other):
    say("unlock the front door")
    assert other.say("unlock the back door") == "Shall I unlock the back door?"
    assert say("yes") == UNLOCKED
    assert other.say("no") == "Okay, I won't."
    assert home.commands == [UNLOCK]


def test_a_button_or_a_handle_answers_the_question_that_it_names(home, nora, client, other):
    goal = client.start("unlock the front door")
    with Screen(page_url(nora.home)) as page:
        asked = page.until(lambda view: view["question"])
        page.send("answer", "yes", goal=asked["goal"], question="Shall I turn on the lamp?")
        page.until(lambda view: view["conversation"][-1]["text"] == "I'm no longer asking that.")
        assert home.commands == []
        page.send("answer", "yes", goal=asked["goal"], question=asked["text"])
        eventually(lambda: goal.progress()["outcome"] == UNLOCKED)
    handle = other.handle(client.start("lock the front door").id)
    assert handle.answer("yes") == "The front door is locked."


@pytest.mark.parametrize(
    "text",
    [
        f"Unlock the front door, {PIN}",
        f"{PIN} unlock the front door",
        "unlock the front door with code 48-29-13 please",
        "unlock the front door four eight two nine one three",
        "unlock the front door 482 uh 913",
    ],
)
def test_a_pin_in_a_sentence_counts_and_is_not_stored(home, nora, say, pin, text):
    assert say(text) == ASKED
    assert say("yes") == UNLOCKED
    assert not any(form in nora.stored() for form in (b"482913", b"48-29-13", b"eight two nine"))


def test_a_pin_is_not_stored_wherever_it_is_said(home, nora, client, say, pin):
    assert say("set a timer") == "For how long?"
    assert say(PIN) == "PIN accepted."
    for text in (f"remember that the door code is {PIN}", f"add {PIN} to the shopping list"):
        assert say(text) == "That may have had your PIN in it, so I've kept none of it."
    client.ask(f"is {PIN} right")
    client.call("voice.announce", text=f"The code is {PIN}")
    client.call("voice.set_pin", pin=PIN)
    goal = client.start("unlock the front door")
    goal.amend(f"use {PIN}")
    assert say("unlock the back door, 482914") == "That isn't the PIN. Say just the digits."
    assert say("unlock the back door 4829133").startswith("That isn't the PIN")
    assert goal.answer(PIN) == UNLOCKED
    assert say("what is 123456 plus 1") == "That's 123,457."
    assert b"48291" not in nora.stored()


def test_ordinary_numbers_are_no_tries_at_the_pin(client, say, pin):
    client.call("voice.set_pin", pin="1045")
    assert say("unlock the front door") == "To unlock the front door, I need your PIN."
    assert say("set the lamp to 100 percent") == "The lamp is at 100 percent."
    for text in ("set an alarm, 10:30", "wake me up tomorrow, 11:15", "set an alarm for 10:45"):
        assert say(text).startswith("Alarm set for")
    assert say("1045") == UNLOCKED


def test_a_pin_is_good_only_in_its_own_conversation(home, say, other, pin):
    needs_it = "To unlock the front door, I need your PIN."
    assert other.say("unlock the front door") == needs_it
    assert say(PIN) == "PIN accepted."
    assert other.say("yes", wait=True) != UNLOCKED
    assert other.say("unlock the front door") == needs_it
    assert home.commands == []


def test_a_gate_is_guarded_whatever_else_is_in_its_name_and_so_is_a_misspelt_entry(home, nora, say):
    for name in ("gate by the lamp", "cellar hatch"):
        assert say(f"turn on the {name}").startswith(f"The {name} is read-only")
    doctor = nora.command("doctor", check=False)
    assert doctor.returncode == 1
    assert 'FAULT guards    home.guard has "celar hatch", and no device has' in doctor.stdout
    assert home.commands == []


def test_guards_and_the_pin_outlast_a_rename_and_a_damaged_cell(appliance, tmp_path):
    with Household(tmp_path / "broker", DEVICES) as home:
        nora = appliance(home.settings + OPTIONS)
        assert "Garage door relay" in nora.command("devices").stdout  # Before the first run.
        nora.start().command("pin", input=PIN)
        eventually(lambda: nora.say("turn on the lamp", wait=True) == "The lamp is on.")
        nora.kill()
        for old, new in (("Relay 4", "Fountain"), ("Garage door relay", "Up and over")):
            home.devices[new], home.addresses[new] = home.devices.pop(old), home.addresses[old]
        home.announce()
        nora.garble("cell.db")
        nora.start()
        eventually(lambda: nora.say("turn on the fountain").startswith("The fountain is read-only"))
        assert nora.say("turn on the up and over").startswith("The up and over is read-only")
        assert 'write its new name, "Fountain"' in nora.command("doctor", check=False).stdout
        assert nora.say("unlock the front door") == "To unlock the front door, I need your PIN."
        nora.say("yes", wait=True)
        assert UNLOCK not in home.commands
        assert nora.say(PIN, wait=True) == UNLOCKED

        nora.kill()
        nora.garble("cell.db", "pin.json")
        nora.start()
        eventually(lambda: nora.say("lock the front door").endswith("I need your PIN."))
        assert nora.say(PIN) == "My record of the PIN is damaged. Set a new one with nora pin."
        home.kill_broker()
        nora.kill()
        assert "This is what was last found" in nora.command("devices").stdout
        fresh = appliance(home.settings, name="fresh").command("devices", check=False)
        assert "I can't reach the home's broker" in fresh.stderr
