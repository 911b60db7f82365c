"""Goals: what the Supervisor is pursuing, and their lifecycle."""

from enum import StrEnum
from typing import Any, Literal

from pydantic import BaseModel

from nora.bus.wire import Call, Fault, Kind
from nora.cell import Cell
from nora.deadline import Deadline
from nora.errors import NoraError


class Status(StrEnum):
    ACTIVE = "active"
    WAITING = "waiting"
    ASKING = "asking"
    PAUSED = "paused"
    SUSPENDED = "suspended"
    DONE = "done"
    FAILED = "failed"
    STOPPED = "stopped"


class Move(StrEnum):
    PROCEED = "continue"
    BLOCK = "block"
    ASK = "ask about"
    PAUSE = "pause"
    STALL = "suspend"
    RESUME = "resume"
    FINISH = "finish"
    FAIL = "fail"
    STOP = "stop"


_WHILE_RUNNING = {
    Move.PROCEED: Status.ACTIVE,
    Move.BLOCK: Status.WAITING,
    Move.ASK: Status.ASKING,
    Move.PAUSE: Status.PAUSED,
    Move.STALL: Status.SUSPENDED,
    Move.FINISH: Status.DONE,
    Move.FAIL: Status.FAILED,
    Move.STOP: Status.STOPPED,
}
_WHILE_HELD = {Move.RESUME: Status.ACTIVE, Move.STOP: Status.STOPPED}

RUNNING = (Status.ACTIVE, Status.WAITING, Status.ASKING)
HELD = (Status.PAUSED, Status.SUSPENDED)
OPEN = RUNNING + HELD
TRANSITIONS: dict[Status, dict[Move, Status]] = {
    status: _WHILE_RUNNING if status in RUNNING else _WHILE_HELD if status in HELD else {}
    for status in Status
}


def advance(status: Status, move: Move) -> Status:
    if move not in TRANSITIONS[status]:
        raise NoraError(f"Cannot {move} a goal that is {status}.")
    return TRANSITIONS[status][move]


class Progress(BaseModel):
    done: int = 0
    total: int = 0
    outstanding: list[str] = []
    text: str = ""


class Question(BaseModel):
    text: str
    choices: list[str] = []
    about: str = ""
    kind: Literal["open", "confirm", "pin"] = "open"
    call: str | None = None  # The call that waits for the answer; None if the goal itself asks.
    holder: str | None = None  # The goal that is considering it; None once the person has it.
    guarded: bool = True  # Leave for it needs the PIN, if one is set.
    relayed: bool = False  # The call itself asks for this yes, and is told the answer.
    conversation: str | None = None  # The one that it was put to.
    times_put: int = 0
    put_at: float = 0


class Owed(BaseModel):
    """A call that a goal has decided on, and that has not ended."""

    call: Call
    purpose: str = ""  # What to say when asking leave: "unlock the front door".
    kind: Kind | None = None  # Known once it has been let through to its surface.
    approved: bool = False
    unasked: bool = False  # A change that the model chose when the person had only asked to know.
    promised: bool = False  # A switch-off that is still wanted, however late.
    hung: bool = False  # The goal is suspended on its account.


class Result(BaseModel):
    id: str  # Cited as evidence.
    source: str  # An effector's name, or `goal` for a sub-goal.
    args: dict[str, Any] = {}
    value: Any = None
    error: str | None = None
    code: Fault | None = None


class Goal(BaseModel):
    id: str
    title: str
    done_when: str
    status: Status = Status.ACTIVE
    parent: str | None = None
    pursuit: str  # The skill function that pursues it, or `model`.
    args: dict[str, Any] = {}
    origin: int | None = None  # The intent that began it.
    intent: int | None = None  # The latest intent that concerned it.
    conversation: str | None = None  # That intent's. None for what Nora began by herself.
    read_only: bool = False
    stale: bool = False  # Wished for before an outage: ask before changing anything.
    restored: bool = False  # From a backup, so perhaps done since: ask, even to switch off.
    created: float = 0
    progress: Progress | None = None
    findings: Any = None
    outcome: str = ""  # How it ended, or why it is suspended.
    notes: list[str] = []  # Amendments, in the person's words.
    answers: dict[str, str] = {}
    question: Question | None = None
    awaiting: str | None = None  # What it, or a goal below it, has asked the person.
    owed: dict[str, Owed] = {}
    results: list[Result] = []
    wake_at: float | None = None
    countdown: Deadline | None = None  # If `wake_at` stands for a length of time.
    stopping: str | None = None  # What to say once its calls have confirmed that they ended.
    cycles: int = 0  # Charged since the person last spoke of it.
    actions: list[str] = []  # Fingerprints of its latest calls, for the repetition guard.


def open_goals(cell: Cell) -> list[Goal]:
    return [Goal.model_validate(item.value) for item in cell.items("goals/", statuses=OPEN)]


def load_goal(cell: Cell, goal_id: str | None) -> Goal | None:
    stored = cell.get(f"goals/{goal_id}") if goal_id else None
    return Goal.model_validate(stored) if stored else None
