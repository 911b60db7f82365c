"""The Decision as a model writes it: a strict schema, so every field is required."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

MOST_STEPS = 8


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Variable(Strict):
    name: str
    value: str


class CreateOp(Strict):
    op: Literal["create"]
    title: str
    done_when: str
    environment: list[Variable] = Field(max_length=MOST_STEPS)
    may_call: list[str]


class AdoptOp(Strict):
    op: Literal["adopt"]
    done_when: str


class CompleteOp(Strict):
    op: Literal["complete"]
    evidence: list[str]


class FailOp(Strict):
    op: Literal["fail"]


class AnswerOp(Strict):
    op: Literal["answer"]
    text: str


class ToolCall(Strict):
    name: str
    args: str  # A JSON object: a strict schema cannot hold a free-form one.


class Utterance(Strict):
    kind: Literal["inform", "ask"]
    text: str


class Proposal(Strict):
    goals: list[CreateOp | AdoptOp | CompleteOp | FailOp | AnswerOp] = Field(max_length=MOST_STEPS)
    tools: list[ToolCall] = Field(max_length=MOST_STEPS)
    say: list[Utterance] = Field(max_length=2)
    wait: bool


class ModelFault(Exception):
    """A reply that cannot be used. The message completes "The model …"."""

    def __init__(self, message: str, retry_after: float | None = 0) -> None:
        super().__init__(message)
        self.retry_after = retry_after  # None if trying again cannot help.
