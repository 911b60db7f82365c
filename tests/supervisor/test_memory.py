import pytest

from supervisor.skills import memory


def facts(desk):
    return [item.value for item in desk.cell.items("notes/facts/")]


@pytest.mark.parametrize(
    ("told", "asked", "answer"),
    [
        (
            "Remember that the spare key is in the shed.",
            "Where's the spare key?",
            "the spare key is in the shed",
        ),
        (
            "Nora, please remember my car is on level 3",
            "where did I leave my car",
            "your car is on level 3",
        ),
        ("remember that my name is Sam", "what's my name", "your name is Sam"),
        (
            "remember: the gate code is 4711#B, thanks",
            "what's the gate code",
            "the gate code is 4711#B",
        ),
        (
            "don't forget that Zoë is allergic to nuts",
            "what did I tell you about Zoë",
            "Zoë is allergic to nuts",
        ),
        (
            "make a note that the bins go out on Friday",
            "when do the bins go out",
            "the bins go out on Friday",
        ),
        (
            "remember that the spare key is in the shed",
            "where are the spair keys",
            "the spare key is in the shed",
        ),
    ],
)
def test_a_fact_is_told_back_after_a_restart(desk, told, asked, answer):
    assert desk.say(told) == f"I'll remember that {answer}."
    desk.restart()
    assert desk.say(asked) == f"You told me that {answer}."


def test_a_question_about_something_else_gets_no_fact(desk):
    desk.say("remember that the spare key is in the shed")
    assert "shed" not in desk.say("where is the car key") + desk.say("who has the shed roof")


def test_a_new_place_replaces_the_old_but_another_fact_does_not(desk):
    desk.say("remember that the spare key is in the shed")
    desk.say("remember that the spare key is blue")
    assert "replaces" in desk.say("remember that the spare key is under the mat")
    assert facts(desk) == ["the spare key is blue", "the spare key is under the mat"]


@pytest.mark.parametrize("text", ["remember to buy milk", "remember that", "do you remember me"])
def test_what_is_no_fact_is_not_kept(desk, text):
    desk.say(text)
    assert not facts(desk)


@pytest.mark.parametrize(
    "text",
    [
        "forget that",
        "forget where my passport is",
        "forget what I told you about the passport",
        "forget that my passport is in the zanzibar box",
    ],
)
def test_forgetting_removes_the_words_from_the_disk(desk, text):
    desk.say("remember that the bins go out on Friday")
    desk.say("Remember that my passport is in the Zanzibar box.")
    assert desk.say(text) == "I've forgotten it."
    assert facts(desk) == ["the bins go out on Friday"]
    assert not any(b"anzibar" in file.read_bytes() for file in desk.home.root.glob("cell.db*"))


def test_forgetting_asks_when_it_could_be_either(desk):
    desk.say("remember that the spare key is in the shed")
    desk.say("remember that the car key is on the hook")
    assert desk.say("forget about the key").startswith("Which one")
    desk.say("the car key")
    assert facts(desk) == ["the spare key is in the shed"]
    assert desk.say("forget everything you remember") == "Shall I forget 1 thing?"
    desk.say("yes")
    assert not facts(desk)


def test_forget_everything_asks_and_leaves_the_work_alone(desk):
    desk.say("survey the house")
    desk.say("remember that the spare key is in the shed")
    assert desk.say("forget everything").endswith("?")
    assert desk.statuses == ["waiting"] and facts(desk)


def test_limits_are_stated_and_lose_nothing(desk, monkeypatch):
    monkeypatch.setattr(memory, "MOST_FACTS", 1)
    assert "too long" in desk.say("remember that it is " + "very " * 200 + "long")
    desk.say("remember that the spare key is in the shed")
    assert "already remember 1" in desk.say("remember that the bins go out on Friday")
    assert facts(desk) == ["the spare key is in the shed"]
