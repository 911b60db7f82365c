import pytest

from nora.messages import Intent
from supervisor.decision import begin, call
from supervisor.governor import Verdict, action_of, on_proposal
from tests.support.errands import repeat


def answer_every_call(desk):
    said = ""
    while desk.statuses == ["waiting"]:
        said = desk.emit("result")
    return said


@pytest.mark.parametrize(
    ("actions", "verdict"),
    [
        ("A", Verdict.PROCEED),
        ("AA", Verdict.REPEATING),
        ("ABA", Verdict.PROCEED),
        ("ABAB", Verdict.REPEATING),
        ("ABAC", Verdict.PROCEED),
        ("CABAB", Verdict.REPEATING),
    ],
)
def test_repetition_guard(actions, verdict):
    assert on_proposal(actions[-1], actions[:-1]) == verdict


def test_an_action_is_the_same_in_any_order():
    one, two = call("a.b", x=1, y=2), call("a.c")
    assert action_of(one + two) == action_of(two + call("a.b", y=2, x=1)) != action_of(one)


@pytest.mark.parametrize(
    ("labels", "calls", "cause"),
    [("a", 1, "same thing"), ("ab", 3, "same thing"), ("abc", 12, "many steps")],
)
def test_spinning_is_suspended_and_a_new_intent_refills_the_budget(desk, labels, calls, cause):
    desk.begin(begin(repeat, "Build the control", "it works", labels=labels))
    said = answer_every_call(desk)
    assert "build the control" in said and cause in said
    assert (desk.statuses, len(desk.calls)) == (["suspended"], calls)
    desk.say("try again")
    answer_every_call(desk)
    assert len(desk.calls) == 2 * calls


def test_a_slow_call_is_waited_for_uncharged_and_unrepeated(desk):
    desk.say("survey the house")
    for done in range(30):
        assert desk.wait(500) + desk.emit("progress", {"done": done, "total": 30}) == ""
    assert (len(desk.calls), desk.goals[0].cycles) == (1, 1)
    assert desk.emit("result", ["attic"]) == "I saw the attic."


@pytest.fixture
def hung(desk):
    desk.say("survey the house")
    desk.emit("progress", {"done": 2, "total": 3, "outstanding": ["the attic"]})
    assert desk.wait(599) == ""
    assert "nothing from the attic" in desk.wait(2)
    assert desk.statuses == ["suspended"] and len(desk.calls) == 1
    return desk


def test_a_hung_call_surfaces_and_a_retry_replaces_it(hung):
    assert hung.supervisor.step() is None
    hung.restart()
    hung.say("try again")
    old, new = hung.calls[-2:]
    assert old.cancelled and not new.cancelled and old.id != new.id


def test_a_call_that_seemed_hung_may_yet_finish(hung):
    assert hung.emit("result", ["attic"]) == "I saw the attic."


def test_neither_a_pause_nor_a_watch_is_a_hang(desk):
    desk.offer("errands.stamp", endless=True)
    desk.say("survey the house")
    desk.say("pause that")
    desk.begin(begin(repeat, "Watch the door", "it is stopped", labels="a"))
    assert desk.wait(86_400) == ""
    for _ in range(20):
        desk.emit("result")
    assert desk.statuses == ["paused", "waiting"]


def test_a_call_is_sent_again_under_the_same_id_after_a_crash(desk):
    desk.say("stamp it")
    desk.restart()
    desk.step()
    assert desk.calls[0].id == desk.calls[1].id
    assert desk.emit("result") == "Stamped."
    desk.restart()
    assert desk.step() == "" and len(desk.calls) == 2


def test_after_an_outage_a_check_goes_ahead_but_a_change_asks(desk):
    desk.voice.append("intents", Intent(text="survey the house"))
    desk.voice.append("intents", Intent(text="stamp it"))
    assert "Shall I still stamp it?" in desk.wait(3_600)
    assert [call.effector for call in desk.calls] == ["errands.survey"]
    desk.say("yes")
    assert desk.calls[-1].effector == "errands.stamp"


def test_a_missing_surface_is_waited_for_and_then_reported(desk):
    desk.effectors.clear()
    assert desk.say("survey the house") == ""
    assert "errands surface isn't running" in desk.wait(31)


def test_a_faulty_skill_fails_only_its_own_goal(desk):
    assert "Something went wrong" in desk.begin(begin(repeat, "Divide", "done", labels=""))
    assert desk.say("what time is it").startswith("It's")


def test_large_results_neither_overflow_the_goal_nor_leave_images_on_disk(desk):
    desk.begin(begin(repeat, "Look about", "it is seen", labels="abc"))
    for _ in range(4):
        desk.emit("result", {"image": "data:image/jpeg;base64," + "A" * 1_500_000})
    assert desk.statuses == ["waiting"]
    assert desk.cell.tail("observations", 1)[0].value["value"] == {"image": "(image)"}


def test_a_change_whose_surface_vanished_is_not_said_to_have_failed(desk):
    desk.say("stamp it")
    desk.effectors.clear()
    assert desk.emit("error", "It went away", code="gone") + desk.wait(60) == ""
    said = desk.wait(61)
    assert "can't tell whether" in said and "couldn't" not in said
