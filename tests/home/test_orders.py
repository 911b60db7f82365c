"""What is switched for a sentence, and above all what is not."""

from unittest.mock import ANY

import pytest
from hypothesis import given
from hypothesis import strategies as st

from supervisor.skills.home.hearing import about_the_home
from supervisor.skills.home.vocabulary import KNOWN_WORDS
from tests.support import home_corpus
from tests.support.home_talk import Talk

DEVICES = {
    "Study/desk lamp": "light",
    "Study/ceiling light": "light",
    "Kitchen/ceiling light": "light",
    "Kitchen/counter": "dimmer",
    "Kitchen/fan": "fan",
    "Bedroom/night light": "light",
    "Bedroom/fan": "fan",
    "Bedroom/blind": "cover",
    "Lounge/blind": "cover",
    "Lounge/TV lamp": "plain light",
    "Hall/thermostat": "thermostat",
    "porch_light_2": "plain light",
    "Coffee machine": "switch",
    "Fridge plug": "plug",
    "Siren": "switch",
    "Front door": "lock",
    "Garage door": "cover",
}
SMALL_WORDS = ["the", "and", "no", "it", "is", "what", "in", "to", "5", "kitchen", "but", ","]
ON, OFF = {"state": "on"}, {"state": "off"}
DESK, CEILING, COUNTER = "study desk lamp", "study ceiling light", "kitchen counter"
STUDY, KITCHEN = [DESK, CEILING], ["kitchen ceiling light", COUNTER]
LIGHTS = [*STUDY, *KITCHEN, "bedroom night light", "lounge tv lamp", "porch light 2"]
FANS = ["kitchen fan", "bedroom fan"]


def each(names, change):
    return dict.fromkeys(names, change)


def step(**levels):
    return levels | {"relative": True}


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return Talk(tmp_path_factory.mktemp("talk"), DEVICES)


@pytest.fixture
def talk(home):
    home.afresh()
    return home


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("turn off all the lights and the kitchen", each(KITCHEN, OFF)),
        ("Turn on the lights.", each(STUDY, ON)),
        ("Would you mind switching the desk light off, please?", {DESK: OFF}),
        ("It's too dark in here, put the lights on", each(STUDY, ON)),
        ("ceiling light off", {CEILING: OFF}),
        ("turn off the light on the desk", {DESK: OFF}),
        ("turn off the kitchen", each(KITCHEN, OFF)),
        ("kill all the lights", each(LIGHTS, OFF)),
        ("turn on the porch lite too", {"porch light 2": ON}),
        ("turn on the coffee", {"coffee machine": ON}),
        ("turn off the kitchen and bedroom fans", each(FANS, OFF)),
        ("turn off the fan in the kitchen and the bedroom", each(FANS, OFF)),
        ("turn off the lights except the desk", {CEILING: OFF}),
        ("turn off the lights but leave the desk lamp on", {CEILING: OFF}),
        (
            "turn all the lights but the study and the porch off",
            each([*KITCHEN, *LIGHTS[4:6]], OFF),
        ),
        (
            "turn everything off apart from the fridge",
            each([*LIGHTS, *FANS], OFF),
        ),
        ("desk lamp on and kitchen fan off", {DESK: ON, "kitchen fan": OFF}),
        ("turn on the desk lamp and make it blue", {DESK: {"colour": "blue"}}),
        (
            "turn on the counter, the desk lamp and the coffee machine",
            each([COUNTER, DESK, "coffee machine"], ON),
        ),
        ("set a timer for five minutes and turn on the desk lamp", {DESK: ON}),
        ("turn on the desk lamp, no, the counter", {COUNTER: ON}),
        ("turn on the kitchen fan, sorry, the bedroom", {"bedroom fan": ON}),
        ("turn the counter on, I mean off", {COUNTER: OFF}),
        ("set the counter to fifty, no wait, twenty percent", {COUNTER: {"brightness": 20}}),
        ("turn on the kitchen fan, no, the bedroom one", {"bedroom fan": ON}),
        ("set the temperature to twenty one and a half", {"hall thermostat": {"target": 21.5}}),
        ("turn off all but the kitchen lights", each(set(LIGHTS) - set(KITCHEN), OFF)),
        (
            "turn on the counter and then turn it off in ten minutes",
            {COUNTER: ON | {"lasting": 600, "tag": ANY}},
        ),
        ("turn the counter all the way down", {COUNTER: {"brightness": 1}}),
        ("turn off the lights, accept the lamp", {CEILING: OFF}),
        ("a bit dimmer", each(STUDY, step(brightness=-10))),
        ("dim the counter by 30%", {COUNTER: step(brightness=-30)}),
        ("make the desk lamp warmer", {DESK: step(kelvin=-600)}),
        ("make it two degrees warmer", {"hall thermostat": step(target=2)}),
        ("set the heating to 68 Fahrenheit", {"hall thermostat": {"target": 20}}),
        ("set the bedroom fan to low", {"bedroom fan": {"speed": 25}}),
        ("open all the blinds", each(["bedroom blind", "lounge blind"], {"state": "open"})),
        ("put the lounge blind down", {"lounge blind": {"state": "closed"}}),
        ("open the lounge blind halfway", {"lounge blind": {"position": 50}}),
    ],
)
def test_an_order_switches_just_what_it_names(talk, text, expected):
    assert talk.switched(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "don't turn on the lights",
        "never turn off the fridge",
        "I didn't say turn on the lights",
        "turn on the desk lamp, no, don't",
        "the lights are off",
        "I turned the desk lamp on",
        "turning on the lights",
        "desk lamp on?",
        "should I turn off the lights",
        "what if I turn off the fridge",
        "turn on the lights if it's dark",
        "turn on the desk lamp or the counter",
        "how do I turn on the lights",
        "turn on the lights in the attic",
        "turn on the lights in the snug",
        "turn on the toaster",
        "turn on the desk lamp and the toaster",
        "turn on porch light three",
        "turn on the porch light for two",
        "turn off the light at night",
        "turn off all the lights except the aquarium",
        "turn off all the lights except",
        "turn on the lights in the",
        "turn on the red lamp",
        "turn on the TV",
        "turn the desk lamp on off",
        "set the desk lamp to 250 percent",
        "set the kitchen to 20",
        "turn up the kitchen",
        "turn it off",
        "turn both off",
        "turn something on",
        "stop everything",
        "get out",
        "slow down",
        "cool",
        "green light",
        "I want no lights on",
        "turn up the brightness of porch light 3",
        "turn off the brightness",
        "turn the desk lamp red off",
        "open house",
        "set everything to 50 percent",
        "turn off the counter in ten minutes and the desk lamp now",
        "open the curtains in the kitchen",
        "remind me to go out and turn off the lights",
        "turn on the lights tomorrow",
        "turn on the lights at 7",
        "turn off the lights in ten minutes",
        "open the garage door",
        "turn on the siren",
        "unlock everything",
    ],
)
def test_nothing_is_switched(talk, text):
    assert talk.switched(text) == {}


@given(
    st.sampled_from(
        ["turn on the lights", "close the lounge blind", "set the counter to 10 percent"]
    ),
    st.sampled_from(
        ["not", "don't", "never", "if", "whether", "yesterday", "maybe", "attic", "why"]
    ),
    st.integers(0, 6),
)
def test_one_word_that_is_not_accounted_for_stops_an_order(home, order, word, place):
    said = order.split()
    said.insert(place, word)
    home.afresh()
    assert home.switched(" ".join(said)) == {}


@given(st.lists(st.sampled_from([*sorted(KNOWN_WORDS), *SMALL_WORDS * 4]), max_size=9))
def test_no_jumble_of_words_breaks_the_parser(home, said):
    match = about_the_home(" ".join(said), home.supervisor.beliefs)
    assert match is None or match.intent in home.supervisor.beliefs.skills.handlers


def test_it_is_what_was_last_spoken_of(talk):
    talk.hear("is the counter on")
    assert talk.switched("turn it on") == {COUNTER: ON}
    assert talk.switched("a bit brighter") == {COUNTER: step(brightness=10)}
    assert talk.switched("turn the light back on") == {COUNTER: ON}
    assert talk.switched("turn it back off") == {COUNTER: OFF}
    assert talk.switched("and the desk lamp too") == {DESK: OFF}
    assert DESK not in talk.switched("turn everything else off")
    talk.hear("what time is it")
    assert talk.switched("turn it on") == {}


@pytest.mark.parametrize(
    ("text", "question", "answer", "expected"),
    [
        (
            "turn on the fan",
            "Do you mean the kitchen fan or the bedroom fan?",
            "the bedroom one",
            {"bedroom fan": ON},
        ),
        ("turn on the fan", "Do you mean", "both", each(FANS, ON)),
        ("close the blinds", "In which room?", "the lounge", {"lounge blind": {"state": "closed"}}),
        (
            "close the blinds",
            "In which room?",
            "in the lounge",
            {"lounge blind": {"state": "closed"}},
        ),
        ("turn on the TV", "Do you mean the TV lamp?", "yes", {"lounge tv lamp": ON}),
        ("turn on the TV", "Do you mean the TV lamp?", "no", {}),
    ],
)
def test_doubt_gets_a_question(talk, text, question, answer, expected):
    assert talk.switched(text) == {}
    assert talk.reply.startswith(question)
    assert talk.switched(answer) == expected


def test_a_delayed_order_outlasts_a_restart_and_can_be_cancelled(talk):
    talk.hear("turn the kitchen fan on in twenty minutes")
    assert talk.reply == "Okay, I'll turn on the kitchen fan in 20 minutes."
    talk.hear("turn on the counter in half an hour")
    talk.restart()
    assert "kitchen fan in 20 minutes" in talk.say("what are you watching")
    talk.hear("cancel the counter timer")
    talk.wait(1190)
    assert talk.calls == []
    talk.wait(700)
    assert [call.args["state"] for call in talk.calls] == ["on"]


def test_with_no_room_set_the_lights_are_not_guessed(tmp_path):
    talk = Talk(tmp_path, DEVICES, room="")
    assert talk.switched("turn on the lights") == {}
    assert talk.switched("kitchen") == each(KITCHEN, ON)


def test_with_no_broker_it_says_how_to_set_one(desk):
    assert "home.broker" in desk.say("turn on the kitchen lights")


def test_home_assistants_sentences(tmp_path, shared_data):
    verdicts = home_corpus.score(tmp_path, shared_data / "intents/en")
    assert verdicts["wrong"] == []
    assert len(verdicts["missed"]) <= 0.05 * len(verdicts["right"]), verdicts["missed"]


def test_sentences_of_other_domains_are_left_to_others(talk, shared_data):
    sentences = list(home_corpus.other_sentences(shared_data / "intents/en"))
    readings = {text: about_the_home(text, talk.supervisor.beliefs) for text in sentences}
    assert len(sentences) > 300
    claimed = [
        text for text, match in readings.items() if match and match.intent != "hearing.decline"
    ]
    assert [text for text in claimed if not readings[text].slots.get("delay")] == []
