import pytest
from hypothesis import given
from hypothesis import strategies as st

from device import turns
from device.attention import Attention
from device.hearing import addressing
from device.hearing.crowd import Crowd
from device.hearing.wake import SHARE_OF_A_CORE, Allowance
from device.turns import Event, State, Turns
from device.utterance import Standing, Utterance

FRAME = 0.032


def events(pattern, patience=turns.COMPLETE):
    """`#` is a voiced frame."""
    machine, found = Turns(), []
    for number, mark in enumerate(pattern, 1):
        if event := machine.advance(mark == "#", number * FRAME):
            found.append(event)
        if machine.state is State.LULL:
            machine.patience = patience
    return found


def test_a_pause_of_400_ms_stays_inside_the_turn():
    spoken = "#" * 20 + "." * 13 + "#" * 10 + "." * 30
    assert events(spoken) == [Event.ONSET, Event.LULL, Event.RESUMED, Event.LULL, Event.END]


def test_no_turn_ends_before_it_has_been_judged():
    assert events("#" * 10 + "." * 500, patience=None) == [Event.ONSET, Event.LULL]


def test_a_turn_is_overdue_only_while_it_is_unjudged():
    machine = Turns()
    machine.advance(True, 1)
    machine.advance(False, 1.1)
    assert [machine.is_overdue(now) for now in (2, 3)] == [False, True]
    assert [machine.is_overdue(now, in_crowd=True) for now in (1.2, 1.4)] == [False, True]
    machine.patience = turns.COMPLETE
    assert not machine.is_overdue(3)


def test_speech_that_never_stops_is_capped():
    assert Event.END in events("#" * round((turns.LONGEST_TURN_SECONDS + 1) / FRAME))


@given(st.text("#.", max_size=300))
def test_every_turn_that_begins_ends(pattern):
    found = events(pattern + "." * 40)
    assert found.count(Event.ONSET) == found.count(Event.END)
    assert bool(found) == ("#" in pattern)


@pytest.mark.parametrize(
    ("heard", "asked"),
    [
        ("Nora, is the NAS up?", "is the NAS up?"),
        ("Nora is the NAS up?", "is the NAS up?"),
        ("Hey Norah. Turn off the lamp.", "Turn off the lamp."),
        ("What time is it, Nora?", "What time is it"),
        ("and that's the news. Nora, stop.", "stop."),
        ("Nora? Nora, what time is it?", "what time is it?"),
        ("Nora.", ""),
        ("Nora is coming tomorrow.", None),
        ("Nora said to turn off the lights.", None),
        ("I told Nora to turn off the lights.", None),
        ("Nora's lamp is on.", None),
        ("Is the NAS up?", None),
        ("Laura, turn off the lights.", None),
    ],
)
def test_the_name_addresses_only_when_it_calls(heard, asked):
    assert addressing.after_name(heard) == asked


def request(attention, text, now, familiar=True, ringing=False):
    utterance = Utterance(attention.standing(now, False, ringing), [], now)
    return attention.request_in(text, utterance, lambda _: familiar)


@pytest.fixture
def attention():
    return Attention(follow_up=8, by_name=True, open_minded=False)


def test_the_window_counts_from_the_end_of_playback(attention):
    attention.took_request(0, named=True, understood=True)
    attention.spoke(20, "The NAS is up.", invites_reply=True, asked=False)
    assert request(attention, "And the printer?", 27)
    assert not request(attention, "I fed the cat.", 27, familiar=False)
    assert not request(attention, "And the printer?", 29)


def test_a_late_echo_is_never_a_turn(attention):
    attention.spoke(10, "I'm Nora, the voice of this room.", invites_reply=True, asked=False)
    assert request(attention, "Nora, the voice of this room.", 11) is None


def test_a_trace_of_echo_is_too_short_to_be_a_sentence(attention):
    def over_speech(text, seconds):
        utterance = Utterance(Standing.FOLLOWING, [], 0, over_speech=True, voiced_seconds=seconds)
        return attention.request_in(text, utterance, lambda _: True)

    assert over_speech("Read them all.", 0.2) is None
    assert over_speech("Thank you.", 0.4) is None
    assert over_speech("Stop.", 0.2) == "Stop."
    assert over_speech("Read them all.", 0.6) == "Read them all."


def test_a_few_garbled_words_over_nora_silence_it_and_are_not_kept(attention):
    utterance = Utterance(Standing.FOLLOWING, [], 0, over_speech=True, voiced_seconds=1)
    assert attention.request_in("Or a pea quite.", utterance, lambda _: False) == "Stop."
    assert attention.request_in("Mm-hmm.", utterance, lambda _: False) is None


def test_the_name_at_a_lull_may_turn_out_to_be_talk_about_nora(attention):
    utterance = Utterance(Standing.OVERHEARD, [], 50)
    assert attention.request_in("Nora is...", utterance, lambda _: True)
    assert attention.request_in("Nora is coming tomorrow.", utterance, lambda _: True) is None


def test_a_television_cannot_keep_the_window_open(attention):
    attention.took_request(0, named=True, understood=False)
    for now in (5, 10):
        assert attention.standing(now, False, False) is Standing.FOLLOWING
        attention.took_request(now, named=False, understood=False)
        attention.spoke(now + 1, "I can't do that.", invites_reply=True, asked=False)
    assert attention.standing(12, False, False) is Standing.OVERHEARD


def test_a_ringing_alarm_admits_only_what_silences_it(attention):
    assert request(attention, "Stop!", 50, ringing=True) == "Stop!"
    assert request(attention, "Unlock the door.", 50, ringing=True) is None


@pytest.mark.parametrize(("television", "stays_voiced"), [(0.03, False), (0, True)])
def test_a_turn_ends_when_only_the_television_is_left(television, stays_voiced):
    crowd = Crowd()
    for level in [television] * 200 + [0.1] * 30:
        crowd.overhear(level > 0, level)
    assert all(crowd.foreground(True, level) for level in [0.1, 0.03, 0.03] * 10)
    assert [crowd.foreground(True, 0.03) for _ in range(20)][-1] == stays_voiced


def test_overheard_speech_gets_a_bounded_share_of_a_core():
    allowance, spent = Allowance(), 0
    for tenth in range(36_000):
        if allowance.left(tenth / 10) > 0:
            allowance.spend(0.2)
            spent += 0.2
    assert spent / 3600 == pytest.approx(SHARE_OF_A_CORE, rel=0.05)
