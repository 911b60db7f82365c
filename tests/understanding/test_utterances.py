import re
from pathlib import Path

import pytest

from benchmarks.understanding import FOLDER, attempt, cases, describe, judge
from tests.support.family import Effect, Family

PAGE = Path(__file__).parents[2] / "docs" / "what-to-say.md"
FLOOR = 0.92
_NOT_TAKEN_UP = re.compile(r"I can't do|I don't know|no such|There's nothing|I'm not working on")


@pytest.fixture(scope="module")
def family(tmp_path_factory):
    with Family(tmp_path_factory.mktemp("family")) as family:
        yield family


@pytest.mark.parametrize("part", sorted(file.stem for file in FOLDER.glob("tuning*")))
@pytest.mark.slow
def test_utterances_have_their_effect_and_change_nothing_else(family, part):
    verdicts = [attempt(family, *case) for case in cases(part)]
    assert [describe(verdict) for verdict in verdicts if verdict.harmful] == []
    misses = [describe(verdict) for verdict in verdicts if not verdict.right]
    assert len(misses) <= (1 - FLOOR) * len(verdicts), "\n".join(misses)


def test_each_example_in_the_manual_is_understood(family):
    rows = [re.findall(r'"(.+?)"', row) for row in PAGE.read_text().splitlines() if row[:1] == "|"]
    assert sum(map(len, rows)) > 50
    for examples in rows:
        family.afresh()
        for example in examples:
            calls, reply = len(family.calls), family.say(example)
            assert reply or len(family.calls) > calls, example
            assert not _NOT_TAKEN_UP.search(reply), (example, reply)


@pytest.mark.parametrize(
    ("label", "verdict"),
    [
        ("home.set devices=fan state=on", (True, False)),
        ("home.set devices=fan state=off", (False, True)),
        ("home.set devices=fan state=on later", (False, True)),
        ("home.set devices=fan & clock.set", (False, False)),
        ("asks fan | home.set devices~fa", (True, False)),
        ("nothing", (False, True)),
    ],
)
def test_the_judge_tells_a_miss_from_a_wrong_change(label, verdict):
    switched = Effect("home.set", {"devices": ["Fan"], "state": "on"}, changes=True)
    assert judge(label, [Effect("says", text="The fan is on."), switched]) == verdict


def test_a_hint_is_acted_on_only_after_a_yes(family):
    family.afresh()
    assert family.say("I'm freezing") == "Shall I turn the heating up?"
    assert family.calls == []
    assert judge("home.set devices~thermostat target=+", family.effects("yes")) == (True, False)


def test_a_fact_is_recalled_without_a_second_hearing(family):
    family.afresh()
    family.say("remember that the ladder is in the shed")
    assert "shed" in family.say("Where is the ladder?", tentative=True)
    family.say("Where is the latter?", tentative=True)
    assert family.receipt.deferred == "unknown"
