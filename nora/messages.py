"""What the Voice and the Supervisor leave for each other in the cell."""

from typing import Any, Literal, Self

from pydantic import BaseModel, Field

from nora.cell import Cell

MAX_UTTERANCE_CHARACTERS = 2_000
ROOM = "room"  # The microphone's conversation. Each page and each client has another.

Verb = Literal["amend", "answer", "pause", "resume", "stop", "progress"]


def focus_key(conversation: str) -> str:
    return "notes/focus" if conversation == ROOM else f"notes/focus/{conversation}"


class Intent(BaseModel):
    """An entry of `intents`. Its position in the stream is its id."""

    text: str = Field(default="", max_length=MAX_UTTERANCE_CHARACTERS)
    goal: str | None = None  # With `verb`: steering that needs no routing.
    verb: Verb | None = None
    question: str = ""  # With an answer: it is for this question of the goal, and no later one.
    effector: str | None = None  # With `args`: one call, under the same guards as a spoken request.
    args: dict[str, Any] = {}
    retracts: int | None = None  # The person had not finished: drop what that intent began.
    tentative: bool = False  # The person may go on: take it up only if that can do no harm.
    read_only: bool = False
    via: Literal["voice", "text"] = "text"
    conversation: str = ROOM
    speaker: str | None = None
    confidence: float = 0  # In who spoke.

    @classmethod
    def of(cls, conversation: str, **fields: Any) -> Self:
        via: Literal["voice", "text"] = "voice" if conversation == ROOM else "text"
        return cls(conversation=conversation, via=via, **fields)


class Receipt(BaseModel):
    """An entry of `receipts`: the Supervisor has taken an intent up."""

    intent: int
    goals: list[str] = []  # Those that it began or steered.
    # Why nothing was done with a tentative intent: it was understood but must wait, or it was not.
    deferred: Literal["complete", "unknown"] | None = None


class Line(BaseModel):
    """An entry of `say`."""

    kind: Literal["inform", "ask", "alert"] = "inform"
    text: str
    expires: float
    intent: int | None = None
    goal: str | None = None
    choices: list[str] = []  # Expected answers, to help the recogniser.
    wants_pin: bool = False
    conversation: str | None = None  # None if it is for whoever is there.


class Remark(BaseModel):
    """An entry of `conversation`."""

    who: Literal["person", "nora"]
    text: str
    cut_off: bool = False  # `text` is only the part that was heard.
    conversation: str | None = None


def recent_remarks(cell: Cell, conversation: str, now: float) -> list[dict[str, Any]]:
    """For a model: the last hour of one conversation, with what was said to anyone."""
    recent = (entry.value for entry in cell.tail("conversation", 100) if now - entry.at < 3600)
    return [remark for remark in recent if remark.get("conversation") in (None, conversation)]
