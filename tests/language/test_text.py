import pytest

from nora.language.phrasing import ago, count, listing, lower_first, the
from nora.language.text import is_request, is_unfinished, plain, words, yes_or_no


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("What’s the N.A.S. at?", "what is the nas at"),
        ("Don't set it to 1,000%!", "do not set it to 1000 percent"),
        ("Ping 10.0.0.1 at 7:30.", "ping 10.0.0.1 at 7:30"),
        ("it is -5°", "it is minus 5 degrees"),
        ("whats   on line", "what is online"),
    ],
)
def test_words(text, expected):
    assert words(text) == expected


def test_politeness_goes_unless_it_is_all_there_is():
    assert plain("Hey Nora, could you, uh, check the cameras for me, please") == "check the cameras"
    assert plain("Hello") == "hello"


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("Yes, please.", True),
        ("yeah go ahead, thank you", True),
        ("yes, but not the garage", None),
        ("thanks", None),
        ("yesterday", None),
        ("nothing much", None),
        ("No thanks", False),
        ("", None),
    ],
)
def test_yes_or_no(text, verdict):
    assert yes_or_no(text) is verdict


def test_the_form_of_an_utterance():
    assert is_request("turn it off") and is_request("Is it off?") and not is_request("it is off")
    assert is_unfinished("turn off the") and not is_unfinished("turn off the lamp")


def test_phrasing():
    assert listing(list("abc"), "or") == "a, b or c"
    assert listing(list("abcde"), most=2) == "a, b and 3 more"
    assert (count(1, "job"), count(0, "job"), ago(7_300)) == ("1 job", "0 jobs", "2 hours ago")
    assert (the("NAS"), the("Sam's phone")) == ("the NAS", "Sam's phone")
    assert (lower_first("Check it."), lower_first("NAS check")) == ("check it", "NAS check")
