import asyncio

import pytest
import yaml

from benchmarks import routing
from supervisor.decision import Steer, begin, say, store
from supervisor.skill import Skill, Skills
from tests.support import errands
from tests.support.desk import Desk

barns = Skill(names={"barn": "List your barns."})


@barns.hears("how big is {barn}", like=["how big is the {barn}"])
def size(request, _):
    return say(f"The {request['barn']} is big.")


@barns.hears("whitewash {barn}", like=["paint the {barn} white"], changes=True)
def whitewash(request, _):
    return say("Whitewashed.") + store("white", request["barn"])


@pytest.fixture
def farm(tmp_path):
    desk = Desk(tmp_path, skills=Skills([barns]))
    names = ["north dairy", "south dairy", "granary"]
    desk.attach(errands.Errands).offer_names(barn={name: name for name in names})
    return desk


@pytest.mark.slow
def test_the_labelled_turns_go_to_the_right_place(tmp_path, skills):
    turns = asyncio.run(routing.accuracy(tmp_path, skills))["tuning"]
    assert not [text for text, _, _, harmful, _ in turns if harmful]
    assert sum(right for _, _, right, _, _ in turns) >= 0.97 * len(turns)


def test_no_household_sentence_steers_work_that_it_does_not_name(tmp_path, skills, shared_data):
    files = (yaml.safe_load(path.read_text()) for path in shared_data.glob("intents/en/*/*.yaml"))
    sentences = {text for file in files for test in file["tests"] for text in test["sentences"]}

    async def steering():
        desk = routing.staged(tmp_path, ["scan the network", "watch the NAS", "wait"], skills)
        decisions = {text: routing.route(desk, text)[0] for text in sorted(sentences)}
        return [
            text
            for text, decision in decisions.items()
            if any(isinstance(op, Steer) and op.verb != "progress" for op in decision.goals)
        ]

    assert len(sentences) > 1_000 and asyncio.run(steering()) == []


def test_an_ambiguous_name_is_asked_about(farm):
    assert farm.say("how big is the dairy") == "Do you mean the north dairy or the south dairy?"
    assert farm.say("the south one") == "The south dairy is big."


def test_the_subject_carries_over(farm):
    farm.say("how big is the granary")
    assert farm.say("and the north dairy?") == "The north dairy is big."
    farm.say("whitewash it")
    assert farm.cell.get("notes/white") == "north dairy"
    assert farm.say("and the granary") == "I can't do that."


def test_a_paraphrase_is_answered_but_asks_before_it_changes_anything(farm):
    assert farm.say("how large is the granary") == "The granary is big."
    assert farm.say("get the granary painted white") == "Do you mean: paint the granary white?"
    assert farm.cell.get("notes/white") is None
    assert farm.say("yes") == "Whitewashed."


def test_an_unknown_name_is_named(farm):
    assert farm.say("how big is the stable").endswith("I don't know a barn called stable.")


def test_an_afterthought_with_nothing_to_amend_is_a_request(farm):
    assert farm.say("also, how big is the granary") == "The granary is big."


def test_a_request_that_goes_wrong_is_taken_up_only_once(desk):
    desk.begin(begin(errands.stamp, "Stamp it", "it is stamped"))
    desk.supervisor.beliefs.grammar = None
    assert desk.say("what time is it") == "Something went wrong in me."
    desk.restart()
    assert desk.step() == ""
