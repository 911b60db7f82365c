"""Where one person's turn begins and ends. Pure; time is an argument.

A short lull starts the recognition. What was understood then sets how long the silence must last,
and speech that resumes before that belongs to the same turn.
"""

from enum import Enum, auto

LULL_SECONDS = 0.06
LONGEST_TURN_SECONDS = 20

# Silence that ends a turn.
OVERHEARD = 0.3  # Not for Nora. The sooner it ends, the sooner the name can begin a new one.
COMPLETE = 0.6  # Outlasts the pause in "turn off the lamp… in the kitchen".
UNCLEAR = 0.8
UNFINISHED = 1.7


class Event(Enum):
    ONSET = auto()
    LULL = auto()
    RESUMED = auto()
    END = auto()


class State(Enum):
    QUIET = auto()
    SPEECH = auto()
    LULL = auto()


TRANSITIONS = {
    (State.QUIET, Event.ONSET): State.SPEECH,
    (State.SPEECH, Event.LULL): State.LULL,
    (State.LULL, Event.RESUMED): State.SPEECH,
    (State.LULL, Event.END): State.QUIET,
}


class Turns:
    def __init__(self) -> None:
        self.state = State.QUIET
        self.started = self.last_voice = 0.0
        self.patience: float | None = None  # None until the lull has been judged.

    def advance(self, voiced: bool, now: float) -> Event | None:
        event = self._event(voiced, now)
        if event:
            self.state = TRANSITIONS[self.state, event]
        if event is Event.ONSET:
            self.started = now
        if event in (Event.ONSET, Event.RESUMED):
            self.patience = None
        if voiced and self.state is State.SPEECH:
            self.last_voice = now
        return event

    def is_overdue(self, now: float, in_crowd: bool = False) -> bool:
        """The silence would end any turn, but the lull has not been judged yet.

        In a crowd it is enough that it might: what passes for silence there may be a new call.
        """
        unjudged = self.state is State.LULL and self.patience is None
        return unjudged and now - self.last_voice >= (OVERHEARD if in_crowd else UNFINISHED)

    def _event(self, voiced: bool, now: float) -> Event | None:
        silent_for, overlong = now - self.last_voice, now - self.started >= LONGEST_TURN_SECONDS
        if self.state is State.QUIET:
            return Event.ONSET if voiced else None
        if self.state is State.SPEECH:
            return Event.LULL if overlong or (not voiced and silent_for >= LULL_SECONDS) else None
        if voiced and not overlong:
            return Event.RESUMED
        return Event.END if self.patience is not None and silent_for >= self.patience else None
