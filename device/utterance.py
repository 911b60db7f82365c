"""What one person is saying, while they say it."""

from dataclasses import dataclass, field
from enum import Enum, auto

import numpy as np

from device.audio.samples import Samples
from device.conversation import Exchange
from device.hearing.speakers import Speaker
from nora.messages import MAX_UTTERANCE_CHARACTERS, Intent


class Standing(Enum):
    """Why speech without the wake word may be for Nora."""

    OVERHEARD = auto()  # It is not.
    RINGING = auto()  # Only if it silences the alarm.
    FOLLOWING = auto()  # Nora has just spoken: if it is about things that Nora deals in.
    SUMMONED = auto()  # The name came just before, or Nora has asked something.


@dataclass
class Utterance:
    standing: Standing
    frames: list[Samples]
    began: float
    # The name, once it has been heard; or first words that the VAD may have missed in noise.
    before: list[Samples] = field(default_factory=list)
    over_speech: bool = False  # It began while Nora was speaking.
    voiced_seconds: float = 0
    in_crowd: bool = False  # Other talk goes on behind it.
    suspected: bool = False  # A glance caught something like the name.
    unglanced: int = 0  # Frames.
    glances: int = 0
    cost: float = 0  # CPU seconds spent before it was known to be for Nora.
    named: bool = False
    request: str | None = None  # None: not for Nora. Empty: the name alone.
    offer: Exchange | None = None  # The latest tentative intent.
    speaker: Speaker = field(default_factory=Speaker)
    doubted: bool = False  # "On" could as well have been "off", or a level another.
    garbled: bool = False  # A few words over Nora, only taken for "stop".
    stages: dict[str, float] = field(default_factory=dict)

    @property
    def audio(self) -> Samples:
        return np.concatenate(self.frames)

    @property
    def whole_audio(self) -> Samples:
        return np.concatenate([*self.before, *self.frames])

    @property
    def is_attended(self) -> bool:
        return self.standing is not Standing.OVERHEARD or self.suspected or self.named

    @property
    def is_answered(self) -> bool:
        return self.offer is not None and self.offer.goals is not None and not self.offer.deferred

    def intent(self, request: str, tentative: bool = False) -> Intent:
        text, (name, confidence) = request[:MAX_UTTERANCE_CHARACTERS], self.speaker
        return Intent(
            text=text, via="voice", tentative=tentative, speaker=name, confidence=confidence
        )
