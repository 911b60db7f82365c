"""What the Voice and the Supervisor leave for each other in the cell."""

from typing import Any, Literal

from pydantic import BaseModel, Field

MAX_UTTERANCE_CHARACTERS = 2_000

Verb = Literal["amend", "answer", "pause", "resume", "stop", "progress"]


class Intent(BaseModel):
    """An entry of `intents`. Its position in the stream is its id."""

    text: str = Field(default="", max_length=MAX_UTTERANCE_CHARACTERS)
    goal: str | None = None  # With `verb`: steering that needs no routing.
    verb: Verb | None = None
    effector: str | None = None  # With `args`: one call, under the same guards as a spoken request.
    args: dict[str, Any] = {}
    retracts: int | None = None  # The person had not finished: drop what that intent began.
    tentative: bool = False  # The person may go on: take it up only if that can do no harm.
    read_only: bool = False
    via: Literal["voice", "text"] = "text"
    speaker: str | None = None
    confidence: float = 0  # In who spoke.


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


class Remark(BaseModel):
    """An entry of `conversation`."""

    who: Literal["person", "nora"]
    text: str
    cut_off: bool = False  # `text` is only the part that was heard.
