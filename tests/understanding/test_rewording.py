import pytest
from hypothesis import given
from hypothesis import strategies as st

from nora.language.clauses import request_in
from nora.language.repairs import is_withdrawn, repaired
from nora.language.rewording import rewordings

TALK = "turn add the a to no sorry I mean 5 ten pm it , . oh list tomorrow not um on"


@pytest.mark.parametrize(
    ("said", "meant"),
    [
        ("add oat milk, no, Marmite to the list", "add Marmite to the list"),
        ("add tea to the list, I mean coffee", "add coffee to the list"),
        ("remind me on Friday, sorry, Monday to vote", "remind me on Monday to vote"),
        ("ping the NAS, no, the mail server", "ping the mail server"),
        ("set it to twenty, er, nineteen", "set it to nineteen"),
        ("play Blur. No, wait. Play Pulp.", "Play Pulp"),
        ("remind me to say sorry to Sam", None),
        ("add no added sugar squash", None),
    ],
)
def test_a_correction_takes_the_place_of_what_it_corrects(said, meant):
    assert repaired(said) == meant


@pytest.mark.parametrize(
    ("said", "request_"),
    [
        ("I'm done with the iron, turn it off", "turn the iron off"),
        ("the baby is asleep so dim the lights", "dim the lights"),
        ("she said, dim the lights", None),
        ("if it rains, close the window", None),
        ("we leave at six, lock the door", None),
    ],
)
def test_a_remark_is_left_out_only_if_it_changes_nothing(said, request_):
    assert request_in(said) == request_


@given(st.lists(st.sampled_from(TALK.split()), max_size=14).map(" ".join) | st.text(max_size=80))
def test_any_text_has_few_rewordings_and_none_is_empty(text):
    found = [rewording.text for rewording in rewordings(text)]
    assert len(found) == len(set(found)) < 20 and all(found)
    assert not is_withdrawn(text) or len(text) > 5
