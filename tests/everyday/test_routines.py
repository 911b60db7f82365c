from types import SimpleNamespace

import pytest

from nora.errors import BadInput, CallFailed
from nora.home import Home
from nora.settings import Settings
from surfaces.lists.surface import ListsSurface


def test_a_phrase_runs_each_request_and_says_what_it_left_out(household):
    home = household("""[routines.good_night]
        phrases = "I'm off to bed"
        do = ["wake me at 6", "frobnicate the wibble", "good night", "say Sleep well"]
    """)
    for said in ("Goodnight, Nora!", "I am off to bed", "run the good night routine"):
        assert home.say(said) == (
            'Alarm set for 6 AM tomorrow. I left out "frobnicate the wibble". I can\'t do that. '
            "The good night routine can't run itself. Sleep well."
        )
    assert len(home.scheduled("alarm")) == 1


def test_a_long_routine_is_not_taken_for_a_stuck_one(household):
    requests = [f"add thing {n} to the shopping list" for n in range(30)]
    home = household(f"[routines.stock]\ndo = {requests}", [ListsSurface])
    home.say("stock")
    assert len(home.cell.get("world/lists/list/shopping")) == 30


def test_on_a_schedule_it_speaks_only_of_problems(household):
    home = household("""[routines.morning]
        when = "every day at 7:30"
        speak = "problems"
        do = ["what time is it", "set a timer for 300 days", "take 400 days off the timer"]
        [routines.evening]
        when = "9:30 pm"
        speak = "problems"
        do = ["what time is it", "wake me on Friday at 6"]
    """)
    assert home.wait(1800) == ""
    assert len(home.scheduled("alarm")) == 1
    assert home.wait(10 * 3600).startswith("I couldn't change the 300 day timer.")
    assert home.say("run evening") == "It's 7:30 AM. Alarm set for 6 AM on Friday."


def test_a_request_can_wait_and_be_cancelled(household):
    home = household(surfaces=[ListsSurface])
    home.say("add tea to the shopping list")
    reply = home.say("clear the shopping list in twenty minutes")
    assert reply == "In 20 minutes, I'll do this: clear the shopping list."
    assert home.cell.get("world/lists/list/shopping") == ["tea"]
    assert home.wait(1200) == "Removed tea from your shopping list."
    home.say("at 11 pm add jam to the shopping list")
    assert home.say("cancel the jam timer").startswith("Cancelled your request to add jam")
    assert home.wait(6000) == ""
    assert not home.cell.items("notes/requests/")


def test_two_orders_in_one_breath(household):
    home = household(surfaces=[ListsSurface])
    reply = home.say("add tea and jam to the shopping list and set a timer for 3 minutes")
    assert reply == "Added tea and jam to your shopping list. Timer set for 3 minutes."


def test_a_request_that_repeats_can_be_listed_and_cancelled(household):
    home = household(surfaces=[ListsSurface])
    home.say("every Friday at noon add fish to the shopping list")
    assert home.say("what's scheduled?") == (
        "You have a request to add fish to the shopping list at 12 PM on Fridays."
    )
    assert home.say("cancel the fish request").startswith("Cancelled")
    assert home.say("what's scheduled?") == "Nothing is scheduled."


def test_words_that_only_a_caller_of_the_clock_scheduled_are_not_obeyed(household):
    home = household(surfaces=[ListsSurface])

    def schedule(authority):
        call = SimpleNamespace(call=SimpleNamespace(id="call", authority=authority))
        setting = home.clock.set(call, "request", "add tea to the list", seconds=5)
        home.loop.run_until_complete(setting)

    with pytest.raises(CallFailed, match="Only a person"):
        schedule("a model's")
    schedule(None)
    home.wait(5)
    assert not home.calls


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ('do = ["x"]\nwhen = "whenever"', "line 3: routines.a.when: write a schedule like"),
        ('do = ["x"]\nwhen = "every 5 seconds"', "every minute at most"),
        ('do = ["x"]\nwhen = "25:00"', "no such time"),
        ("do = []", "routines.a.do"),
        ('do = ["x"]\nwehn = "7:00"', "no such setting"),
    ],
)
def test_a_bad_routine_is_refused_with_its_cause(tmp_path, table, cause):
    with pytest.raises(BadInput, match=cause):
        Settings(Home(tmp_path), f"[routines.a]\n{table}")
