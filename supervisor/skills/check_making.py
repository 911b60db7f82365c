"""Keeping a request that only looks at something, as a check with a name of its own."""

import re
from typing import Any

from nora.goals import Goal, load_goal
from nora.language.names import ARTICLES
from supervisor.beliefs import Beliefs
from supervisor.decision import (
    Create,
    Decision,
    Tool,
    begin,
    finish,
    otherwise,
)
from supervisor.questions import MODEL
from supervisor.skill import Request, Skill
from supervisor.skills.workshop import EXAMPLE, report

LONGEST_NAME_WORDS = 6
MAKE = "(make|create|add|define|set up) [me]"
NAME_IT = "((call|name) (that|it|this)|(save|keep|store|remember) (that|it|this) as)"

skill = Skill(offer=lambda _: "keep a check under a name that you choose")


def _only_call(work: Create, beliefs: Beliefs) -> Tool | None:
    """What the goal would look at, found by asking its pursuit, which is pure."""
    if (pursuit := beliefs.skills.pursuits.get(work.pursuit)) is None:
        return None
    tools = pursuit(Goal(id="", **work.model_dump()), beliefs).tools
    spec = beliefs.effectors.get(tools[0].name) if len(tools) == 1 else None
    return tools[0] if spec and spec.kind == "reads" and not spec.endless else None


def _define(work: Create, heard: str, beliefs: Beliefs) -> Decision | None:
    words = heard.split()
    title = " ".join(words[1:] if words[1:] and words[0] in ARTICLES else words)
    if len(words) > LONGEST_NAME_WORDS or not (probe := _only_call(work, beliefs)):
        return None
    wording = work.model_dump(include={"title", "pursuit", "args"})
    args = {"probe": probe.name, "args": probe.args, "description": work.title, "wording": wording}
    return begin(making, f"Make the {title}", "it has been tried and kept", name=title, **args)


@skill.hears(
    f"{{probing}} [and] [then] {NAME_IT} {{title}}",
    f"{MAKE} a [new] check (called|named) {{title}} (that|which|to) {{probing}}",
    changes=True,
)
def define(request: Request, beliefs: Beliefs) -> Decision | None:
    order = re.sub(r"^(check|ping|test)s ", r"\1 ", request["probing"])
    if order.endswith((" and", " then")):
        return None  # Another reading has the join in its place.
    meant = beliefs.understand(order)
    if len(meant.goals) == 1 and isinstance(work := meant.goals[0], Create):
        made = _define(work, request["title"], beliefs)
        if made or work.pursuit == MODEL:
            return made
    if not (request["title"].endswith("check") or re.match(r"check |ping |test ", order)):
        return None
    if meant.clarification:
        return otherwise(f"{meant.clarification.text} Say it all again, with the one you mean.")
    if meant.say and not meant.goals:  # Such as which name is unknown.
        return otherwise(f"{meant.say[0].text.strip()} I've made no check.")
    return otherwise(f"I can only make a check of something that I look at. {EXAMPLE}")


@skill.hears(f"{NAME_IT} {{title}}", changes=True)
def define_latest(request: Request, beliefs: Beliefs) -> Decision | None:
    """Only as the next thing said: "call it Fred" may be about anything."""
    focus, title = beliefs.focus, request["title"]
    goal = load_goal(beliefs.cell, focus.goal) if focus.goal else None
    if goal and not goal.question and (focus.goal_at >= focus.at or title.endswith("check")):
        work = Create(**goal.model_dump(include={"title", "done_when", "pursuit", "args"}))
        if made := _define(work, title, beliefs):
            return made
    return otherwise(f"Which check is that? {EXAMPLE}") if title.endswith("check") else None


@skill.reports("workshop.define_check")
def making(made: dict[str, Any], goal: Goal, beliefs: Beliefs) -> Decision:
    saved = "I've saved that as" if made["version"] == 1 else "That now replaces"
    found = report(goal.args["wording"], made["trial"]["result"], goal, beliefs)
    return finish(f"{found} {saved} the {goal.args['name']}.", made)
