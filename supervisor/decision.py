"""What one cycle decides. Skills and the model both produce this, and nothing else.

The functions at the end each make a Decision; add them with `+`.
"""

from collections.abc import Sequence
from typing import Any, Literal

from pydantic import BaseModel

from nora.language.grammar import Match
from nora.messages import Verb


class Create(BaseModel):
    """A new goal. While a goal is being pursued, it is a sub-goal of that one."""

    title: str
    done_when: str
    pursuit: str
    args: dict[str, Any] = {}
    environment: dict[str, Any] = {}
    may_call: list[str] = ["*"]
    restored: bool = False  # Wished for in a backup.


class End(BaseModel):
    succeeded: bool
    outcome: str
    findings: Any = None


class Revise(BaseModel):
    args: dict[str, Any] = {}
    done_when: str = ""
    wake_at: float | None = None
    wake_in: float | None = None


class Steer(BaseModel):
    goal: str
    verb: Verb
    text: str = ""
    args: dict[str, Any] = {}  # An amendment of the goal's arguments, and of its running calls'.
    wakes: bool = False  # The amendment ends its wait.


class Store(BaseModel):
    key: str  # Under `notes/`.
    value: Any  # None deletes it.


class Erase(BaseModel):
    """Remove every record of what was said or done that holds these words."""

    text: str


class Tool(BaseModel):
    name: str
    args: dict[str, Any] = {}
    purpose: str = ""
    unasked: bool = False  # It needs the person's leave, though its effector is not guarded.
    named: list[str] = []  # The arguments that the person chose by name.
    promised: bool = False  # A switch-off: no outage makes it an old wish.


class Say(BaseModel):
    kind: Literal["inform", "ask", "alert"] = "inform"
    text: str
    choices: list[str] = []
    about: str = ""


class Clarification(BaseModel):
    """A question about the request itself. It holds no goal, and lapses if ignored."""

    text: str
    options: dict[str, Match]  # By what the person would call each; "yes" to confirm one.


class Decision(BaseModel):
    goals: list[Create | End | Revise | Steer | Store | Erase] = []
    tools: list[Tool] = []
    say: list[Say] = []
    wait: bool = False
    clarification: Clarification | None = None
    last_resort: bool = False  # Use it only if no other reading of the utterance is taken up.

    def __add__(self, other: "Decision") -> "Decision":
        return Decision(
            goals=self.goals + other.goals,
            tools=self.tools + other.tools,
            say=self.say + other.say,
            wait=self.wait or other.wait,
            clarification=other.clarification or self.clarification,
            last_resort=self.last_resort or other.last_resort,
        )


def say(text: str) -> Decision:
    return Decision(say=[Say(text=text)])


def alert(text: str) -> Decision:
    """Spoken at once, without waiting for a gap."""
    return Decision(say=[Say(kind="alert", text=text)])


def otherwise(text: str) -> Decision:
    return Decision(say=[Say(text=text)], last_resort=True)


def giving_way(decision: Decision, if_so: bool = True) -> Decision:
    """As a last resort, so that a skill with a better claim to the words has them."""
    return decision.model_copy(update={"last_resort": if_so})


def ask(text: str, choices: Sequence[str] = (), about: str = "") -> Decision:
    """Hold the goal until `goal.answers[text]` is there."""
    return Decision(say=[Say(kind="ask", text=text, choices=list(choices), about=about)])


def clarify(text: str, options: dict[str, Match]) -> Decision:
    return Decision(clarification=Clarification(text=text, options=options))


def begin(pursuit: Any, title: str, done_when: str, /, **args: Any) -> Decision:
    """Start a goal. The title reads as an order: "Check the cameras"."""
    name = pursuit if isinstance(pursuit, str) else qualified(pursuit)
    return Decision(goals=[Create(title=title, done_when=done_when, pursuit=name, args=args)])


def send(pursuit: Any, title: str, effector: str, args: dict[str, Any], **kept: Any) -> Decision:
    """Start a goal of one call, for a pursuit that `Skill.reports` made with no effector."""
    return begin(pursuit, title, f"{effector} has answered", effector=effector, args=args, **kept)


def call(effector: str, purpose: str = "", /, **args: Any) -> Decision:
    """`purpose` completes "Shall I …?" if the effector is guarded."""
    return Decision(tools=[Tool(name=effector, args=args, purpose=purpose)])


def finish(outcome: str = "", findings: Any = None) -> Decision:
    """End the goal. The outcome is spoken, or for a sub-goal given to its parent."""
    return Decision(goals=[End(succeeded=True, outcome=outcome, findings=findings)])


def fail(outcome: str) -> Decision:
    return Decision(goals=[End(succeeded=False, outcome=outcome)])


def revise(**args: Any) -> Decision:
    return Decision(goals=[Revise(args=args)])


def wait_until(moment: float) -> Decision:
    return Decision(goals=[Revise(wake_at=moment)], wait=True)


def wait_for(seconds: float) -> Decision:
    """Real seconds, whatever is done to the clock."""
    return Decision(goals=[Revise(wake_in=seconds)], wait=True)


def steer(goal: str, verb: Verb, text: str = "", /, **args: Any) -> Decision:
    return Decision(goals=[Steer(goal=goal, verb=verb, text=text, args=args)])


def store(key: str, value: Any) -> Decision:
    return Decision(goals=[Store(key=key, value=value)])


def erase(text: str) -> Decision:
    return Decision(goals=[Erase(text=text)])


def qualified(function: Any) -> str:
    """The name under which goals store a pursuit. Renaming one needs a migration."""
    return f"{function.__module__.rpartition('.')[2]}.{function.__name__}"
