"""The skill that the other modules add to."""

from typing import Any

from nora.language.grammar import Match
from nora.settings.home import HomeSettings
from supervisor.beliefs import Beliefs
from supervisor.decision import qualified
from supervisor.skill import Handler, Skill
from supervisor.skills.home.vocabulary import KNOWN_WORDS


def has_broker(beliefs: Beliefs) -> bool:
    return bool(beliefs.settings.of(HomeSettings).broker)


def reading(handler: Handler, **slots: Any) -> Match:
    return Match(intent=qualified(handler), slots=slots)


skill = Skill(
    offer=lambda beliefs: "control and watch the devices in your home" * has_broker(beliefs),
    names={"device": "To control your home, set home.broker in the settings."},
    words=KNOWN_WORDS,
)
