import csv
import re

import pytest

from tests.support.intents import failures


@pytest.mark.slow
def test_the_public_sentences_have_the_expected_results(shared_data, tmp_path):
    total, wrong = failures(shared_data, tmp_path)
    assert total > 400
    assert sorted(wrong) == ["mute", "unmute"]


def test_the_recorded_commands_are_understood(shared_data, household):
    home = household()
    with (shared_data / "audio/commands/manifest.tsv").open() as manifest:
        said = {row["transcript"] for row in csv.DictReader(manifest, delimiter="\t")}
    ours = "timer|list|date|weather|track|pause|the time|what time"
    for text in sorted(text for text in said if re.search(ours, text, re.IGNORECASE)):
        assert not home.say(text).startswith(("I can't do that", "Something went")), text
