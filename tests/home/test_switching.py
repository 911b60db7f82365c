"""The switching policy, through a real Nora and a real broker."""

import pytest

from nora.errors import CallFailed
from tests.support.appliance import eventually
from tests.support.household import BASE, Household
from tests.support.model_server import ModelServer, call, complete, step

LAMPS = ["Study/desk lamp", "Study/floor lamp", "Lounge/table lamp", "Lounge/corner lamp"]
PLUGS = ["UPS", "PC", "Oxygen concentrator", "Oven", "Saw"]
DEVICES = dict.fromkeys(LAMPS, "light") | dict.fromkeys(PLUGS, "switch")
DEVICES |= {"Bedroom/fan": "fan", "Fairy lights": "switch", "Hall/thermostat": "thermostat"}
DEVICES |= {"Lounge/blind": "cover", "Driveway": "cover", "Roller door": "cover"}
DEVICES |= {"Front Door": "contact", "Front Door Lock": "lock"}
GROUPS = {"Workbench": ["Saw", "Study/desk lamp"]}
OPTIONS = """safe = ["fairy lights"]
answer_seconds = 0.5
travel_seconds = 2
[routines.bedtime]
do = ["turn off the PC", "turn everything off", "say good night"]
"""
FREE = {*LAMPS, "Bedroom/fan", "Fairy lights"}
ALL_PLUGS = "the UPS, the PC, the oxygen concentrator, the oven and the saw"


@pytest.fixture
def lit(home, delivered):
    """Sets which devices are on."""

    def only(*names):
        for name in (*FREE, *PLUGS):
            home.report(name, state="ON" if name in names else "OFF")
        delivered()

    return only


def on(home):
    return {name for name, state in home.states.items() if state.get("state") == "ON"}


def test_everything_off_reaches_lights_and_fans_and_names_the_plugs(home, say, lit):
    lit(*FREE, *PLUGS)
    assert say("turn off everything") == f"6 devices are off. Shall I turn off {ALL_PLUGS}?"
    assert on(home) == set(PLUGS)
    assert say("no") == f"I left {ALL_PLUGS} alone."
    assert dict(home.commands).keys() == FREE


def test_the_command_prints_the_question_that_follows_the_lights(nora, say, lit):
    lit(*FREE, *PLUGS)
    printed = nora.command("say", "turn off everything").stdout
    say("no")
    assert printed.splitlines() == ["6 devices are off.", f"Shall I turn off {ALL_PLUGS}?"]


def test_them_means_those_that_she_listed(home, say, lit):
    lit(*LAMPS[:2])
    say("which lights are on")
    say("turn them off")
    assert dict(home.commands).keys() == set(LAMPS[:2])


@pytest.mark.parametrize(
    ("answer", "reply", "left"),
    [
        ("yes", "5 switches are off.", set()),
        ("yes but not the UPS and the PC", "The oxygen concentrator, the oven and the saw are off.",
         {"UPS", "PC"}),
        ("just the saw", "The saw is off.", set(PLUGS) - {"Saw"}),
    ],
)  # fmt: skip
def test_the_answer_says_which_plugs(home, say, lit, answer, reply, left):
    lit(*PLUGS)
    say("turn off everything")
    assert (say(answer), on(home)) == (reply, left)


def test_everything_on_starts_no_machine_and_opens_no_pairing(home, say, client, lit):
    request = f"{BASE}/bridge/request/permit_join"
    pairing = {"name": "Permit join", "command_topic": request, "entity_category": "config"}
    home.publish("homeassistant/switch/bridge/permit_join/config", pairing)
    eventually(lambda: _is_known(client, "permit join"))
    lit()
    seen = []
    home.client.message_callback_add(request, lambda *heard: seen.append(heard))
    assert say("turn everything on") == f"6 devices are on. Shall I turn on {ALL_PLUGS}?"
    assert on(home) == FREE
    say("yes")
    assert (
        say("turn off all the switches")
        == f"The fairy lights are off. Shall I turn off {ALL_PLUGS}?"
    )
    say("yes")
    assert seen == []


def _is_known(client, name):
    try:
        return client.call("home.read", devices=[name], ask=False)
    except CallFailed:
        return None


@pytest.mark.parametrize("again", ["turn it back on", "turn everything back on", "undo that"])
def test_back_on_is_as_each_was(home, say, lit, again):
    lit("PC", "Study/desk lamp")
    say("turn off everything")
    say("yes")
    assert on(home) == set()
    assert "?" not in say(again)
    assert on(home) == {"PC", "Study/desk lamp"}


def test_undo_restores_a_level_a_colour_and_a_position(home, say, delivered):
    home.report("Study/desk lamp", state="ON", color_temp=370, color_mode="color_temp")
    home.report("Lounge/blind", state="OPEN", position=40)
    delivered()
    say("make the desk lamp red")
    say("undo that")
    assert home.commands[-1] == ("Study/desk lamp", {"state": "ON", "color_temp": 370})
    say("close the lounge blind")
    say("put it back")
    assert home.commands[-1] == ("Lounge/blind", {"position": 40})


def test_a_unit_comes_on_in_the_mode_that_it_was_in(home, client, say):
    unit = {"name": "Den unit", "mode_command_topic": "den/set", "mode_state_topic": "den/mode"}
    home.answers["den/set"] = lambda mode: home.publish("den/mode", mode)
    home.publish("homeassistant/climate/den/config", unit | {"modes": ["off", "heat", "cool"]})
    eventually(lambda: _is_known(client, "den unit"))
    say("set the den unit to cool mode")
    say("turn off the den unit")
    assert say("turn on the den unit") == "The den unit is in cool mode."


def test_both_lamps_are_two(home, say, lit):
    lit(*LAMPS)
    assert say("turn off both lamps") == "The desk lamp and the floor lamp are off."
    say("are the lounge lamps on")
    assert say("turn off both lamps") == "The table lamp and the corner lamp are off."


def test_both_of_four_elsewhere_is_a_question(appliance, tmp_path):
    with Household(tmp_path / "broker", dict.fromkeys(LAMPS, "light")) as home:
        nora = appliance(f"{home.settings}[display]\nport = 0").start()
        assert eventually(lambda: nora.say("turn off both lamps") == "There are 4. Which two?")
        assert home.commands == []
        assert nora.say("the lounge", wait=True) == "The table lamp and the corner lamp are off."


@pytest.mark.parametrize(
    ("text", "reply"),
    [
        ("turn on the saw", "The saw is on."),
        ("turn on the concentrator", "The oxygen concentrator is on."),
        ("turn on the oven and the PC", "The PC and the oven are on."),
        ("set the heating to 21", "The hall thermostat is set to 21 degrees."),
        ("turn on the workbench", "The desk lamp is on. Shall I turn on the saw?"),
        ("turn on the oxigen concentrater", "Shall I turn on the oxygen concentrator?"),
        ("open all the blinds", "The lounge blind is open. Shall I open the driveway?"),
        ("open the doors", "Shall I open the roller door?"),
        ("turn on all the plugs", f"The fairy lights are on. Shall I turn on {ALL_PLUGS}?"),
    ],
)
def test_what_was_named_needs_no_question(say, lit, text, reply):
    lit()
    assert say(text) == reply
    say("no")


def test_them_is_no_name(home, say, lit):
    lit("Saw", "Study/desk lamp")
    say("what is on")
    assert say("turn them off") == "The desk lamp is off. Shall I turn off the saw?"
    say("no")
    assert on(home) == {"Saw"}
    say("is the saw on")
    assert say("turn it off") == "The saw is off."


def test_a_routine_switches_what_it_names_asks_about_the_rest_and_goes_on(home, say, lit):
    lit(*FREE, *PLUGS)
    assert say("bedtime").endswith(f"Shall I turn off {ALL_PLUGS}?")
    assert say("no").endswith("Good night.")
    assert on(home) == set(PLUGS) - {"PC"}


def test_silence_is_a_no_and_the_routine_goes_on(appliance, tmp_path):
    routine = '[routines.night]\ndo = ["turn everything off", "turn on the lamp"]\n'
    with Household(tmp_path / "broker", {"Lamp": "light", "UPS": "plug"}) as home:
        quick = "[governor]\nquestion_seconds = 0.3\n[display]\nport = 0"
        nora = appliance(home.settings + routine + quick).start()
        eventually(lambda: nora.say("is the lamp on", wait=True).startswith("No"))
        nora.say("night")
        eventually(lambda: len(home.commands) == 2)
        assert home.commands == [("Lamp", {"state": "OFF"}), ("Lamp", {"state": "ON"})]


def test_a_group_in_a_call_names_none_of_its_plugs(home, client, lit):
    lit()
    with pytest.raises(CallFailed, match=r"needs to know: Shall I turn on the saw\?"):
        client.call("home.set", devices=["Workbench"], state="on")
    assert client.call("home.set", devices=["Saw"], state="on")[0]["verdict"] == "done"
    assert dict(home.commands).keys() == {"Saw"}


def test_a_model_cannot_name_a_plug_or_answer_for_the_person(appliance, tmp_path):
    devices = {"Heater": "plug", "Lamp": "light"}
    switch = step(call("home.set", devices=["Heater", "Lamp"], state="on"))
    agree = step(goals=[{"op": "answer", "text": "yes"}])

    def reply(asked):
        return agree if "pending_question" in asked.situation else complete("That is that.")

    with Household(tmp_path / "broker", devices) as home, ModelServer(switch, reply) as model:
        nora = appliance(f"{home.settings}{model.settings}[display]\nport = 0").start()
        assert nora.say("make the place cosy", wait=True) == "Shall I turn on the heater?"
        assert home.commands == []
        assert nora.say("no", wait=True) == "That is that."
        assert home.commands == [("Lamp", {"state": "ON"})]


def test_the_verb_picks_between_a_door_and_its_lock(home, say, delivered):
    home.report("Front Door", contact=False)
    home.report("Front Door Lock", state="LOCK")
    delivered()
    assert say("is the front door locked?") == "Yes, the front door lock is locked."
    assert say("is the front door open?") == "Yes, the front door is open."
    assert say("is it locked?") == "Yes, the front door lock is locked."
    assert say("unlock the front door").startswith("The front door lock is read-only")


def test_a_slow_blind_is_opening_and_is_spoken_of_again_only_if_it_fails(
    home, say, told, delivered
):
    home.report("Lounge/blind", state="CLOSE", position=0)
    home.report("Driveway", state="CLOSE", position=0)
    home.silent |= {"Lounge/blind", "Driveway"}
    delivered()
    assert say("open the lounge blind") == "I'm opening the lounge blind."
    home.report("Lounge/blind", state="OPEN", position=100)
    assert say("open the driveway") == "I'm opening the driveway."
    assert told("never") == "I was opening the driveway, but it never answered."
    assert len(told.lines("blind")) == 1


def test_asking_how_a_watch_is_going_does_not_wait_for_it(nora):
    with nora.client() as client:
        watch = client.start("tell me when the front door closes")
        assert client.say("how is it going", wait=True).endswith("still working on it.")
        watch.stop()
