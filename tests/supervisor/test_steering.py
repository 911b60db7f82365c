import pytest

from nora.errors import NoraError
from nora.goals import OPEN, TRANSITIONS, Move, Status, advance
from supervisor.decision import begin, say
from supervisor.skill import Skill, Skills
from tests.support import errands
from tests.support.desk import Desk


@pytest.fixture
def busy(desk):
    desk.say("survey the house")
    desk.say("survey the barn")
    return desk


def test_an_ended_goal_never_moves_again():
    assert all(bool(TRANSITIONS[status]) == (status in OPEN) for status in Status)
    with pytest.raises(NoraError, match="Cannot resume a goal that is done"):
        advance(Status.DONE, Move.RESUME)


def test_each_verb_reaches_the_running_call_across_restarts(desk):
    desk.say("survey the house")
    assert desk.say("pause the house survey") == "Paused: survey the house."
    assert desk.calls[-1].paused
    desk.restart()
    desk.step()
    assert desk.statuses == ["paused"] and desk.calls[-1].paused
    assert desk.say("skip the garage") == "Skipping the garage."
    assert desk.say("carry on with the house") == "Resumed: survey the house."
    assert (desk.calls[-1].paused, desk.calls[-1].args) == (False, {"rooms": ["attic", "cellar"]})
    assert desk.calls[-1].notes == ["skip the garage"]
    assert desk.say("cancel the survey") == "Stopped: survey the house."
    assert desk.calls[-1].cancelled and len({call.id for call in desk.calls}) == 1


def test_progress_says_what_the_call_reported(desk):
    desk.say("survey the house")
    desk.emit("progress", {"done": 2, "total": 3, "outstanding": ["the attic"]})
    expected = "Survey the house: 2 of 3 done, still waiting for the attic."
    assert desk.say("How's it going?") == desk.say("what are you working on") == expected


def test_progress_of_what_has_just_ended_is_its_outcome(desk):
    desk.say("survey the house")
    desk.emit("result", ["cellar"])
    assert desk.say("are you done yet") == "I've done that. At the time I said: I saw the cellar."


def test_that_is_the_goal_last_spoken_of(busy):
    busy.say("how is the house survey going")
    busy.say("stop that")
    assert busy.statuses == ["stopped", "waiting"]


@pytest.mark.parametrize(
    ("answer", "statuses"),
    [
        ("the barn", ["waiting", "stopped"]),
        ("the first one", ["stopped", "waiting"]),
        ("both", ["stopped", "stopped"]),
        ("never mind", ["waiting", "waiting"]),
        ("what time is it", ["waiting", "waiting"]),
    ],
)
def test_with_no_goal_in_focus_nora_asks_which(busy, answer, statuses):
    busy.wait(400)
    assert busy.say("stop that") == "Which one: survey the house or survey the barn?"
    busy.say(answer)
    assert busy.statuses == statuses


def test_everything_is_steered_at_once(busy):
    assert busy.say("pause everything") == "Paused 2 jobs."
    assert busy.say("stop everything") == "Stopped 2 jobs."
    assert busy.say("stop everything") == "There's nothing to stop."


def test_cancel_that_after_a_change_does_not_hit_a_bystander(desk):
    desk.say("survey the house")
    desk.say("stamp it")
    desk.emit("result")
    assert desk.say("cancel that") == 'Shall I stop "survey the house"?'
    assert desk.statuses == ["waiting", "done"]


@pytest.mark.parametrize("text", ["never mind", "stop", "forget it", "cancel the flight"])
def test_a_passing_word_leaves_an_old_watch_alone(desk, text):
    desk.offer("errands.survey", endless=True)
    desk.say("survey the house")
    desk.wait(3_600)
    desk.say(text)
    assert desk.statuses == ["waiting"]


def test_never_mind_takes_back_what_was_just_asked_for(busy):
    busy.say("never mind")
    assert busy.statuses == ["waiting", "stopped"]


@pytest.mark.parametrize("text", ["stop", "pause", "cancel", "never mind", "stop the house"])
def test_a_bare_verb_gives_way_to_another_skill(tmp_path, skills, text):
    bell = Skill()

    @bell.hears("(stop|pause|cancel|never mind) [{what}]")
    def hush(*_):
        return say("Hushed.")

    desk = Desk(tmp_path, skills=Skills([*skills.each, bell]))
    desk.attach(errands.Errands)
    desk.say("survey the house")
    assert desk.say(text) == "Hushed."
    assert desk.statuses == ["waiting"]


def test_try_again_repeats_a_request_that_failed(desk):
    desk.say("survey the house")
    assert "couldn't" in desk.emit("error", "It is dark", code="failed")
    desk.say("try again")
    assert desk.statuses == ["failed", "waiting"]


def test_stopping_a_goal_ends_its_sub_goals_and_their_calls(desk):
    desk.say("email Sam about the barbecue")
    desk.say("", goal="g1", verb="stop")
    assert desk.statuses == ["stopped", "stopped"] and desk.calls[-1].cancelled


def test_steering_by_id_is_honest_about_what_it_cannot_do(desk):
    desk.begin(begin(errands.stamp, "Stamp it", "it is stamped"))
    assert desk.say("in red", goal="g1", verb="amend") == 'I can\'t change "stamp it" in that way.'
    assert desk.say("", goal="g1", verb="resume") == "That is already running."
    assert desk.say("", goal="g9", verb="stop") == "I have no goal g9."


@pytest.mark.parametrize(
    "text", ["stop the survey", "stamp it", "remember that the key is in the shed"]
)
def test_the_read_only_side_changes_nothing(desk, text):
    desk.say("survey the house")
    assert "not change anything" in desk.say(text, read_only=True)
    assert desk.statuses == ["waiting"] and len(desk.calls) == 1
    assert not desk.cell.items("notes/facts/")


def test_asking_for_progress_leaves_the_result_with_whoever_began_it(desk):
    desk.say("survey the house")
    began = desk.last_intent
    assert "still working" in desk.say("how is the survey going", read_only=True)
    assert desk.receipt.goals == []
    desk.say("how is the survey going")
    desk.emit("result", ["attic"])
    assert desk.cell.tail("say", 1)[0].value["intent"] == began
