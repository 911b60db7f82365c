"""Speech that may not have ended is taken up only where that can do no harm."""

import pytest

from supervisor.decision import begin
from supervisor.meaning import Meaning
from supervisor.skill import Skill, Skills
from tests.support import errands
from tests.support.desk import Desk

looking = Skill(names={"barn": ""})


@looking.hears("inspect {barn}")
def inspect(request, _):
    return begin(errands.survey, f"Inspect {request['barn']}", "it is seen", rooms=[])


@pytest.fixture
def desk(tmp_path, skills, monkeypatch):
    monkeypatch.setattr(Meaning, "similarities", lambda *_: pytest.fail("embeddings were used"))
    desk = Desk(tmp_path, skills=Skills([*skills.each, looking]), think=pytest.fail)
    desk.attach(errands.Errands).offer_names(barn={"old dairy": "old dairy"})
    desk.say("survey the house")
    desk.say("shred the papers")
    return desk


@pytest.mark.parametrize(
    ("text", "deferred"),
    [
        ("stamp it", "complete"),
        ("yes", "complete"),
        ("skip the garage", "complete"),
        ("pause the survey", "complete"),
        ("survey the big", "complete"),
        ("remember that the key is in", "complete"),
        ("inspect the new stable", "unknown"),
        ("cancel the fish check", "unknown"),
        ("could you find out why the", "unknown"),
        ("write me a poem", "unknown"),
    ],
)
def test_a_deferred_intent_leaves_no_mark(desk, text, deferred):
    before = desk.cell.items(), desk.cell.read("trace"), len(desk.calls)
    assert desk.say(text, tentative=True) == ""
    assert desk.receipt.deferred == deferred
    assert (desk.cell.items(), desk.cell.read("trace"), len(desk.calls)) == before


def test_a_harmless_question_is_answered(desk):
    assert desk.say("what time is it", tentative=True).startswith("It's")
    assert desk.receipt.deferred is None


def test_a_retraction_undoes_the_work_and_the_change_of_subject(desk):
    desk.say("inspect the old dairy", tentative=True)
    assert desk.receipt.goals == ["g3"]
    assert desk.say("", retracts=desk.last_intent) == ""
    assert desk.calls[-1].cancelled and len(desk.goals) == 2
    desk.say("yes")
    assert desk.calls[-1].effector == "errands.shred"
