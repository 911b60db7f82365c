import pytest

from supervisor.decision import begin
from tests.support.errands import BRINGING, enquire


@pytest.fixture
def asked(desk):
    desk.say("email Sam about the barbecue")
    assert desk.emit("question", {"text": BRINGING, "about": "bringing"}) == BRINGING
    return desk


def test_a_question_rises_two_levels_and_the_answer_comes_down(asked):
    assert asked.statuses == ["asking", "asking"]
    asked.say("I'm bringing burgers")
    assert asked.calls[-1].answers == {BRINGING: "I'm bringing burgers"}
    assert asked.emit("result", "burgers") == "I told sam: burgers"
    assert asked.statuses == ["done", "done"]


def test_a_caller_that_knows_the_answer_spares_the_person(desk):
    desk.say("email mum about the barbecue")
    assert desk.emit("question", {"text": BRINGING, "about": "bringing"}) == ""
    assert desk.calls[-1].answers == {BRINGING: "a salad"}


@pytest.mark.parametrize(
    "text",
    [
        "what time is it",
        "thanks",
        "hang on",
        "order a taxi",
        "survey the house",
        "the cat has been sick on the stairs again",
        "do not forget that the bins go out on Friday",
    ],
)
def test_unrelated_talk_is_not_the_answer(asked, text):
    asked.say(text)
    assert asked.statuses[:2] == ["asking", "asking"]
    asked.say("Yes, some potato salad")
    assert asked.goals[1].answers == {BRINGING: "Yes, some potato salad"}


def test_a_nod_at_something_else_is_not_the_answer(asked):
    asked.say("what time is it")
    asked.say("okay")
    assert asked.statuses == ["asking", "asking"]


def test_never_mind_withdraws_the_request_and_is_not_sent_as_the_answer(asked):
    asked.say("never mind")
    assert asked.statuses == ["stopped", "stopped"] and not asked.calls[-1].answers


def test_an_unanswered_question_is_put_once_more_then_expires_and_can_be_resumed(asked):
    asked.say("survey the house")
    assert asked.wait(91) == f"I still need to know. {BRINGING}"
    assert "Nobody answered" in asked.wait(91)
    assert asked.wait(91) == ""
    assert asked.statuses == ["suspended", "suspended", "waiting"]
    assert BRINGING in asked.say("what is stuck?")
    assert BRINGING in asked.say("try again")
    asked.say("sausages")
    assert asked.calls[-1].answers == {BRINGING: "sausages"} and not asked.calls[-1].cancelled


def test_progress_repeats_a_question_from_further_down(asked):
    assert BRINGING in asked.say("what was the question?")


def test_each_of_two_open_questions_gets_its_own_answer(asked):
    colour = {"question": "Red or blue?", "choices": ["red", "blue"]}
    asked.begin(begin(enquire, "Paint the fence", "it is painted", **colour))
    asked.say("I'll bring lemonade")
    assert asked.say("blue, please") == "Thanks. You said: blue"
    assert asked.goals[1].answers == {BRINGING: "I'll bring lemonade"}


@pytest.mark.parametrize(("answer", "calls"), [("yes", 1), ("no", 0), ("yes, but not those", 0)])
def test_a_guarded_call_needs_a_plain_yes(desk, answer, calls):
    assert desk.say("shred the papers") == "Shall I shred the papers?"
    desk.say(answer)
    assert len([call for call in desk.calls if not call.cancelled]) == calls


def test_a_yes_after_other_talk_is_no_leave(desk):
    desk.say("shred the papers")
    desk.say("what time is it")
    assert desk.say("yes") == "Shall I shred the papers?"
    assert not desk.calls
    desk.say("yes")
    assert len(desk.calls) == 1


def test_a_malformed_question_ends_only_its_own_call(desk):
    desk.say("survey the house")
    assert "malformed" in desk.emit("question", {"choices": 3})
