"""Whatever is said or typed, the parsers of speech answer, and answer quickly."""

import re
from contextlib import suppress
from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.understanding import cases
from device.hearing import addressing
from device.numbers import digits_in
from device.phrases import REFLEXES, STOP
from device.speaking.pronunciation import pronounced, summarised
from nora.errors import BadInput
from nora.language.durations import numerals, take_duration
from nora.language.text import plain
from nora.language.times import take_when
from nora.messages import MAX_UTTERANCE_CHARACTERS, Intent
from supervisor.decision import Decision
from supervisor.skills.sums import arithmetic
from tests.support.family import Family

SENTENCES = [line.rpartition(" >> ")[2].split() for line, _ in cases("tuning")]
ODD = st.sampled_from(
    "0 00 -1 1.5 .5 1/0 24:61 99999999999999999999 1e999 ½ ² ٣ 31st february , ? ... and no".split()
)
WORD = ODD | st.sampled_from([word for said in SENTENCES for word in said]) | st.text(max_size=4)
TIMELY = "at in on every past to half quarter noon am pm next monday may 29 2 12 day week hours"


@st.composite
def garbled(draw):
    """A real request with some words changed: most noise would never get past the first word."""
    said = list(draw(st.sampled_from(SENTENCES)))
    for _ in range(draw(st.integers(1, 3))):
        at = draw(st.integers(0, len(said)))
        said[at : at + draw(st.integers(0, 1))] = draw(st.lists(WORD, max_size=2))
    return " ".join(said)


def made_of(words):
    return st.lists(ODD | st.sampled_from(words.split()), max_size=9).map(" ".join)


@pytest.fixture(scope="module")
def router(tmp_path_factory):
    with Family(tmp_path_factory.mktemp("family")) as family:
        yield family.supervisor.router


@settings(max_examples=800)
@given(garbled() | st.text(max_size=80))
def test_every_skill_takes_any_words(router, text):
    assert isinstance(router.route(Intent(text=text)), Decision)


@pytest.mark.timeout(20)
@pytest.mark.parametrize("opening", ["", "turn on ", "remind me ", "what is ", "add ", "nora, "])
@pytest.mark.parametrize("unit", ["the ", "a, ", "1 ", "and ", "no, ", "m", "1.", "oh ", " ", "-"])
def test_the_longest_utterance_does_not_hang(router, opening, unit):
    text = (opening + unit * MAX_UTTERANCE_CHARACTERS)[: MAX_UTTERANCE_CHARACTERS - 1] + "x"
    assert isinstance(router.route(Intent(text=text)), Decision)
    assert addressing.after_name(text) in (None, "x", text.removeprefix(opening).lstrip(" -"))
    assert not any(pattern.fullmatch(plain(text)) for pattern in (STOP, *REFLEXES.values()))
    assert pronounced(summarised(text).text)


@settings(max_examples=400)
@given(made_of(TIMELY), st.datetimes(datetime(2020, 1, 1), datetime(2060, 1, 1)))
def test_a_time_is_in_the_future_or_refused(text, now):
    if taken := take_duration(numerals(text)):
        assert taken[0] >= 0
    with suppress(BadInput):
        when, _ = take_when(numerals(text), now)
        if when.times:
            assert when.rule(now).after(now) > now


@settings(max_examples=300)
@given(made_of("plus minus times over squared percent of half root ( ) ^ 2 7 0.1 dozen"))
def test_a_sum_has_a_figure_or_is_refused(text):
    with suppress(BadInput):
        if (result := arithmetic.evaluate(text)) is not None:
            assert re.search(r"\d", arithmetic.say_number(result))


@given(garbled() | st.text())
def test_any_text_can_be_spoken_and_holds_a_pin_only_as_digits(text):
    assert "[[" not in pronounced(summarised(text).text)
    assert re.fullmatch("[0-9]*", digits_in(text) or "")
    assert all(addressing.mentions_name(other) for other in addressing.with_name_restored(text))
