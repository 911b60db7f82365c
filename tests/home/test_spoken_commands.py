"""The recorded commands, with the names that they were recorded with."""

import csv
import re

from tests.support.home_talk import Talk

DEVICES = {
    "Kitchen/Bed Light": "light",
    "Office/Standing Light": "plain light",
    "Office/spot": "light",
    "Office/EcoBee": "thermostat",
    "Kitchen/probe": "temperature",
    "Office/Sliding Door": "cover",
    "Office/window": "cover",
    "Kitchen/window": "cover",
    "Office/curtains": "cover",
    "Office/blinds": "cover",
    "Front Door": "lock",
    "Office/TV": "switch",
    "Kitchen/TV": "switch",
    "Outdoor Humidity": "humidity",
}
OTHERS = re.compile("timer|time|date|weather|List|nevermind|next|pause|resume|skip|Mood|Party")


def test_each_one_about_the_home_is_understood(tmp_path, shared_data):
    with (shared_data / "audio/commands/manifest.tsv").open() as manifest:
        said = {row["transcript"] for row in csv.DictReader(manifest, delimiter="\t")}
    said.add("What is the Eco Bee temperature?")
    talk, missed = Talk(tmp_path, DEVICES, "office", 'allow = ["locks"]'), []
    for text in sorted(text for text in said if not OTHERS.search(text)):
        talk.afresh()
        calls = talk.hear(text)
        effector = "home.read" if text.lower().startswith(("is", "what")) else "home.set"
        if [call.effector for call in calls] != [effector] and not talk.reply.startswith("Shall I"):
            missed.append((text, talk.reply))
    assert missed == []
