import random

import pytest
from hassil import Alternative, Group, ListReference, RuleReference, parse_sentence
from hypothesis import given
from hypothesis import strategies as st

from nora.errors import BadInput
from nora.language.grammar import RULES, Grammar, Phrase, Vocabulary
from nora.language.templates import MOST_FITS, Templates
from supervisor.skill import Skills

HOSTS = ["NAS", "media server", "mail server", "porch_light_2"]


def grammar(*sentences):
    phrases = [Phrase(intent=text, sentences=[text], names=["host"]) for text in sentences]
    return Grammar(Vocabulary(phrases=phrases, names={"host": {name: name for name in HOSTS}}))


def spoken(node, dice):
    match node:
        case Alternative():
            return spoken(dice.choice(node.items), dice)
        case Group():
            return "".join(spoken(item, dice) for item in node.items)
        case RuleReference():
            return spoken(parse_sentence(RULES[node.rule_name]).expression, dice)
        case ListReference():
            return "zig zag"
    return node.text


def test_every_skills_template_fits_the_sentences_that_it_stands_for():
    written = [text for phrase in Skills.installed().phrases for text in phrase.sentences]
    templates, dice = Templates(((text, text) for text in written), RULES), random.Random(0)
    for template in written:
        tree = parse_sentence(template.replace("-", " ")).expression
        for text in (" ".join(spoken(tree, dice).casefold().split()) for _ in range(4)):
            assert template in dict(templates.fits(text)), text


@pytest.mark.parametrize(
    ("template", "text", "fits"),
    [
        ("turn [the] light[s] on", "turn lights on", True),
        ("turn [the] light[s] on", "turn thelight on", False),
        ("turn [the] light[s] on", "turn the light one", False),
        ("turn [the] light[s] on", "return the light on", False),
        ("go (up;left)", "go left up", True),
        ("go (up;left)", "go left left", False),
        ("{x} is up", "is up", False),
        ("play {x}", "playground", False),
        ("{x} up", "backup", False),
    ],
)
def test_templates_match_whole_words(template, text, fits):
    assert bool(list(Templates([("", template)], {}).fits(text))) == fits


def test_a_mistyped_rule_is_named():
    with pytest.raises(BadInput, match="teh"):
        grammar("ping <teh> {host}")


@pytest.mark.parametrize(
    ("text", "slots", "guessed"),
    [
        ("Nora, could you ping the NAS, please?", {"host": "NAS"}, False),
        ("um, ping the the media server", {"host": "media server"}, False),
        ("ping porch light two", {"host": "porch_light_2"}, False),
        ("ping porch lite too", {"host": "porch_light_2"}, True),
        ("ping NAS eighty one twenty three", {"host": "NAS", "number": "8123"}, False),
        ("what's the NAS's address", {"host": "NAS"}, False),
        ("ping ten dot zero dot zero dot one", {"address": "10.0.0.1"}, False),
    ],
)
def test_speech_as_it_comes(text, slots, guessed):
    sentences = "ping {host} [{number}]", "ping {address}", "what is {host}'s address"
    best = grammar(*sentences).match(text)[0]
    assert (best.slots, best.guessed, best.unknown) == (slots, guessed, {})


@pytest.mark.parametrize("name", ["the web server", "porch light three", "it"])
def test_another_name_is_not_taken_for_a_known_one(name):
    assert grammar("ping {host}").match(f"ping {name}")[0].unknown == {"host": name}


def test_part_of_several_names_is_ambiguous():
    (match,) = grammar("ping {host}").match("ping the server")
    assert match.ambiguous == {"host": ["mail server", "media server"]}


def test_many_wildcards_cannot_make_endless_readings():
    assert len(grammar("{a} {b} {c} {d} {e} {f}").match("word " * 40)) <= MOST_FITS


@given(st.text(max_size=200))
def test_any_text_can_be_matched(text):
    for match in grammar("ping {host}", "{what} {number}", "{address}").match(text):
        assert all(match.slots.values())
