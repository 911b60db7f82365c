"""The only things that the Realtime model can do. They are made afresh for each turn."""

import json
import re
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

from nora.cell import Cell
from nora.goals import Goal, open_goals
from nora.messages import MAX_UTTERANCE_CHARACTERS, Verb
from nora.redaction import redact

NAMED_GOALS = 3
LOOK_UP_CHARACTERS = 3_000


class Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid")


class RegisterIntent(Arguments):
    """Hand over anything to be done, checked or known about this home, or the time. Nora then
    speaks the result by herself."""

    text: str = Field(
        min_length=1, max_length=MAX_UTTERANCE_CHARACTERS, description="The person's request"
    )


class Steer(Arguments):
    verb: Verb
    text: str = Field(
        default="", max_length=MAX_UTTERANCE_CHARACTERS, description="For amend and answer"
    )


class SteerGoal(Steer):
    """Steer any goal by its id, which look_up gives."""

    id: str


class LookUp(Arguments):
    """Read what is already known. It changes nothing and checks nothing."""

    what: Literal["goals", "world", "remembered"]
    containing: str = Field(default="", description="Only entries with this word")


class IdentifySpeaker(Arguments):
    """Who is speaking, if their voice is known. It gives no authority."""


class Authenticate(Arguments):
    """Have Nora ask for the PIN. You never hear it."""


class Tool(NamedTuple):
    arguments: type[Arguments]
    description: str
    goal: str | None = None


def tools_for(cell: Cell) -> dict[str, Tool]:
    """However many goals are open, there are at most eight."""
    fixed: dict[str, type[Arguments]] = {
        "register_intent": RegisterIntent,
        "look_up": LookUp,
        "identify_speaker": IdentifySpeaker,
        "authenticate": Authenticate,
    }
    work = [goal for goal in open_goals(cell) if goal.parent is None]
    if len(work) > NAMED_GOALS:
        fixed["steer_goal"] = SteerGoal
    tools = {
        name: Tool(kind, " ".join((kind.__doc__ or "").split())) for name, kind in fixed.items()
    }
    return tools | dict(map(_named, work[-NAMED_GOALS:]))


def schemas(tools: dict[str, Tool]) -> list[dict[str, Any]]:
    return [
        {
            "type": "function",
            "name": name,
            "description": tool.description,
            "parameters": tool.arguments.model_json_schema(),
        }
        for name, tool in tools.items()
    ]


def look_up(cell: Cell, wanted: LookUp) -> str:
    """The latest entries, within a fixed size."""
    prefix = {"goals": "goals/", "world": "world/", "remembered": "notes/facts/"}[wanted.what]
    found, size = [], 0
    for item in sorted(cell.items(prefix), key=lambda item: -item.at):
        shown = ("id", "title", "status", "progress", "outcome")
        value = {key: item.value[key] for key in shown} if wanted.what == "goals" else item.value
        entry = json.dumps({"key": item.key, "value": value, "at": round(item.at)})
        if (
            wanted.containing.casefold() in entry.casefold()
            and size + len(entry) < LOOK_UP_CHARACTERS
        ):
            found.append(entry)
            size += len(entry)
    return redact(f"[{', '.join(found)}]")


def _named(goal: Goal) -> tuple[str, Tool]:
    slug = "_".join(re.findall(r"[a-z0-9]+", goal.title.lower()))[:40]
    asking = f" It asks: {goal.question.text}" if goal.question else ""
    description = f"Steer the goal {json.dumps(goal.title)}, now {goal.status}.{asking}"
    return f"steer_{slug}_{goal.id}", Tool(Steer, description, goal.id)
