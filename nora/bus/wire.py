"""What travels on the bus. Plain dataclasses, so that short commands need not import pydantic.

nora/surface/<surface>                           retained Announcement; empty once it is gone
nora/call/<surface>/<kind>/<effector>/<caller>   Call
nora/reply/<caller>/<surface>                    Event
nora/left/<caller>                               the session of a caller that has gone
nora/cell/<paired surface>                       a Request to the gateway
"""

import json
import os
import time
from dataclasses import dataclass, field
from typing import Any, Literal

from nora.errors import CallFailed

MAX_PAYLOAD_BYTES = 1_900_000  # Just under Mosquitto 2.1's default packet limit.
MAX_RESULT_BYTES = 128_000_000  # In parts, to the owner. Every list that Nora accepts fits.
START_WITHIN_SECONDS = 15

Kind = Literal["reads", "changes", "guarded"]
Fault = Literal["failed", "invalid", "refused", "late", "timeout", "cancelled", "gone", "unknown"]


@dataclass
class EffectorSpec:
    name: str  # surface.effector
    description: str
    kind: Kind
    parameters: dict[str, Any]  # JSON schema
    timeout: float | None  # Seconds of running, not counting pauses and open questions.
    endless: bool = False  # A watch: silence from it is not a hang.

    def purpose(self, args: dict[str, Any]) -> str:
        """Completes "Shall I …?" with the call itself, rather than anyone's account of it."""
        action = self.description.partition("\n")[0].partition(". ")[0].rstrip(".")
        values = ", ".join(f"{name} {value}" for name, value in args.items())
        return action[:1].lower() + action[1:] + (f": {values}" if values else "")


@dataclass
class Announcement:
    effectors: list[EffectorSpec]


@dataclass
class Authority:
    """What a model's work may do. It travels with a call that makes calls of its own."""

    effectors: list[str]
    hosts: list[str]  # Those that the owner listed or named.

    def objection(self, spec: EffectorSpec, args: dict[str, Any]) -> str | None:
        if spec.name not in self.effectors:
            return f"{spec.name} is not allowed for this goal"
        allowed = {host.casefold() for host in self.hosts}
        for name, schema in spec.parameters.get("properties", {}).items():
            is_host = any(kind.get("format") == "host" for kind in schema.get("anyOf", [schema]))
            if is_host and args.get(name) and str(args[name]).casefold() not in allowed:
                return f"{args[name]} is not a host that the owner listed or named"
        return None


def surface_of(effector: str) -> str:
    return effector.partition(".")[0]


def texts_in(args: dict[str, Any]) -> list[str]:
    lists = (value if isinstance(value, list) else [value] for value in args.values())
    return [value for values in lists for value in values if isinstance(value, str)]


def start_by() -> float:
    return time.time() + START_WITHIN_SECONDS


@dataclass
class Call:
    """The whole wanted state of a call. To steer, answer or cancel it, send it again changed."""

    effector: str
    args: dict[str, Any] = field(default_factory=dict)
    id: str = field(default_factory=lambda: os.urandom(8).hex())
    deadline: float = field(default_factory=start_by)  # It is dropped if it arrives later.
    durable: bool = False  # The caller may send it again after a crash of either side.
    paused: bool = False
    cancelled: bool = False
    notes: list[str] = field(default_factory=list)  # Amendments, in the person's words.
    answers: dict[str, str] = field(default_factory=dict)  # By the text of the question.
    authority: Authority | None = None
    named: list[str] = field(default_factory=list)  # Arguments that a person chose by name.
    conversation: str = ""  # Whose talk it is part of, if not just its connection's.
    session: str = ""  # The connection that sent it.

    def answer(self, question: str, text: str) -> None:
        self.answers[question], self.deadline = text, start_by()


@dataclass
class Event:
    id: str
    kind: Literal["progress", "question", "result", "error", "part"]
    value: Any = None
    code: Fault | None = None

    @property
    def final(self) -> bool:
        return self.kind in ("result", "error")

    def result(self) -> Any:
        if self.kind == "error":
            raise CallFailed(str(self.value), self.code or "failed")
        return self.value


def in_parts(event: Event) -> list[bytes]:
    """A result too large for one message, as `part` events that end with an empty one."""
    if not MAX_PAYLOAD_BYTES < len(payload := encode(event)) <= MAX_RESULT_BYTES:
        return []
    text, size = payload.decode(), MAX_PAYLOAD_BYTES // 5  # A character takes 4 bytes at most.
    parts = (text[start : start + size] for start in range(0, len(text), size))
    return [encode(Event(event.id, "part", part)) for part in (*parts, "")]


def encode(message: Announcement | Call | Event) -> bytes:
    # File names and arguments can hold lone surrogates, which are not JSON to a strict reader.
    return json.dumps(message, default=vars, ensure_ascii=False).encode(errors="replace")
