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
    # None that opens or unlocks: those are never guessed at.
    usual=[
        *(f"turn {state} the {{device}}" for state in ("on", "off")),
        *(f"turn {state} the {{room}} lights" for state in ("on", "off")),
        *(f"is the {{device}} {state}" for state in ("on", "off", "open", "closed", "locked")),
        "activate {device}",
        "what's the {device}",
        "what's the temperature of the {device}",
        "what's the temperature in the {room}",
        "which lights are on",
    ],
)
