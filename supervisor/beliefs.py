"""What a deliberator may look at. Nothing here changes anything."""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel

from nora.bus.wire import EffectorSpec
from nora.cell import Cell, Item
from nora.goals import Goal, load_goal
from nora.language.grammar import Grammar, Match
from nora.messages import ROOM
from nora.settings import Settings
from supervisor.decision import Clarification, Decision, qualified
from supervisor.meaning import Meaning

if TYPE_CHECKING:
    from supervisor.skill import Skills

FOCUS_SECONDS = 300


class Focus(BaseModel):
    """What the talk has just been about, for "it", "that" and "what about…"."""

    at: float = 0
    match: Match | None = None
    goal: str | None = None
    goal_at: float = 0  # When either side last spoke of that goal.
    names: dict[str, Any] = {}  # The latest value of each kind.
    clarification: Clarification | None = None
    consulted: list[str] = []  # The keys and prefixes that the latest answer was made from.


@dataclass
class Beliefs:
    cell: Cell
    settings: Settings
    skills: "Skills"
    grammar: Grammar
    goals: dict[str, Goal]  # The open ones, oldest first.
    effectors: Mapping[str, EffectorSpec] = field(default_factory=dict)
    focus: Focus = field(default_factory=Focus)
    conversation: str = ROOM  # Whose focus that is.
    now: float = 0
    said_at: float = math.inf  # When the intent in hand was written.
    announced_at: float = 0  # When Nora last broke in with an alert, or with news.
    consulted: dict[str, None] = field(default_factory=dict)  # In order, since it was cleared.
    meaning: Meaning = field(default_factory=Meaning)
    # Routes an utterance as if it had been said, for skills that are made of other requests.
    understand: Callable[[str], Decision] = lambda _: Decision()

    def world(self, key: str, default: Any = None) -> Any:
        return self._get(f"world/{key}", default)

    def world_under(self, prefix: str) -> dict[str, Item]:
        return self._under(f"world/{prefix}/")

    def note(self, key: str, default: Any = None) -> Any:
        return self._get(f"notes/{key}", default)

    def notes_under(self, prefix: str) -> dict[str, Item]:
        return self._under(f"notes/{prefix}/")

    def names(self, kind: str) -> list[str]:
        """The values of a kind of name."""
        return list(dict.fromkeys(self.grammar.vocabulary.names.get(kind, {}).values()))

    def has(self, surface: str) -> bool:
        return any(name.startswith(f"{surface}.") for name in self.effectors)

    def just_found(self, pursuit: Any) -> Any:
        """The findings of such a goal, if the last thing said began it."""
        focus = self.focus
        goal = load_goal(self.cell, focus.goal) if focus.goal_at >= focus.at else None
        return goal.findings if goal and goal.pursuit == qualified(pursuit) else None

    @property
    def work(self) -> list[Goal]:
        """The open goals that the person asked for, oldest first."""
        return [goal for goal in self.goals.values() if goal.parent is None]

    def let_focus_lapse(self) -> None:
        if self.now - max(self.focus.at, self.focus.goal_at) > FOCUS_SECONDS:
            self.focus = Focus()

    def is_ours(self, goal: Goal) -> bool:
        """Whether a bare "it" could mean it: it is this conversation's work, or nobody's."""
        return goal.conversation in (None, self.conversation)

    @contextmanager
    def unfocused(self) -> Iterator[None]:
        """For words that are read later, such as a routine's: in them, "it" means nothing."""
        focus, self.focus = self.focus, Focus()
        try:
            yield
        finally:
            self.focus = focus

    def _get(self, key: str, default: Any) -> Any:
        self.consulted[key] = None
        return self.cell.get(key, default)

    def _under(self, prefix: str) -> dict[str, Item]:
        self.consulted[prefix] = None
        return {item.key.removeprefix(prefix): item for item in self.cell.items(prefix)}
