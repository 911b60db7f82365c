"""Running, listing, showing and removing the effectors that have been made."""

import json
import re
from typing import Any

from nora.goals import Goal
from nora.language.excerpt import excerpt
from nora.language.grammar import MAX_WORDS, Match
from nora.language.phrasing import count, listing, lower_first, sentence
from nora.language.text import plain, yes_or_no
from nora.language.values import number
from supervisor.beliefs import Beliefs
from supervisor.decision import (
    Decision,
    ask,
    begin,
    call,
    clarify,
    fail,
    finish,
    qualified,
    say,
)
from supervisor.skill import Request, Skill, could_not

EXAMPLE = 'Say, for one: "check port 80 on the router and call that the web check".'
CHECK = "{check} check"
RUN = f"(run|do|start|try|perform|repeat|rerun|redo) {CHECK} [(again|once more)]"
MADE = "[(saved|named|custom|made)] (checks|effectors)"
REMOVE = "(remove|delete|forget [about]|get rid of|erase)"
_LOOSE = re.compile(
    r"(?:(?P<verb>run|do|check on|check|remove|delete|get rid of|describe) )?"
    r"(?P<name>.+?)(?: check)?(?: again)?"
)

skill = Skill(names={"check": ""})


def _latest(name: str, beliefs: Beliefs) -> dict[str, Any]:
    """Empty if it has been removed since it was named."""
    return dict(beliefs.world(f"workshop/made/{name}", [{}])[-1])


def _spoken(name: str, beliefs: Beliefs) -> str:
    return f"the {_latest(name, beliefs).get('title') or name.replace('_', ' ')}"


def report(wording: dict[str, Any], value: Any, goal: Goal, beliefs: Beliefs) -> str:
    """In the words of the skill that the check was made from, if there is one."""
    if pursuit := beliefs.skills.pursuits.get(wording.get("pursuit", "")):
        seen = goal.results[-1].model_copy(update={"value": value})
        decision = pursuit(goal.model_copy(update=wording | {"results": [seen]}), beliefs)
        if outcome := "".join(getattr(op, "outcome", "") for op in decision.goals):
            return outcome
    return f"It gave: {excerpt([_in_words(value)])}"


def _in_words(value: Any) -> str:
    if isinstance(value, dict):
        return (
            ", ".join(f"{k.replace('_', ' ')} {_in_words(v)}" for k, v in value.items())
            or "nothing"
        )
    if isinstance(value, list):
        return "; ".join(map(_in_words, value)) or "nothing"
    return {"true": "yes", "false": "no", "null": "nothing"}.get(json.dumps(value), str(value))


@skill.parses
def loosely(text: str, beliefs: Beliefs) -> Match | None:
    """Without the word "check", the name has to be exact."""
    if not beliefs.grammar.vocabulary.names.get("check") or len(text.split()) > MAX_WORDS:
        return None
    said = _LOOSE.fullmatch(plain(text))
    found = beliefs.grammar.names("check").find(said["name"] if said else "")
    if not (said and found.exact and len(found.values) == 1):
        return None
    name, verb = found.values[0], said["verb"]
    if verb in ("run", "do") and _latest(name, beliefs).get("kind") == "changes":
        handler = act
    elif verb or said[0].endswith(" check"):
        removes = verb in ("remove", "delete", "get rid of")
        handler = remove if removes else show if verb == "describe" else run
    else:
        return None  # A name alone may be the answer to some question.
    return Match(intent=qualified(handler), slots={"check": name})


def _confirm(verb: str, request: Request, beliefs: Beliefs) -> Decision:
    sure = request.match.model_copy(update={"guessed": False})
    return clarify(f"Shall I {verb} {_spoken(request['check'], beliefs)}?", {"yes": sure})


def _begin_run(name: str, beliefs: Beliefs) -> Decision:
    return begin(running, f"Run {_spoken(name, beliefs)}", "it has given its result", name=name)


@skill.hears(
    RUN,
    f"(how is|how about) {CHECK}",
    f"what does {CHECK} say",
    f"(does|is) {CHECK} (pass|passing|ok)",
)
def run(request: Request, beliefs: Beliefs) -> Decision | None:
    name = request["check"]
    return _begin_run(name, beliefs) if _latest(name, beliefs).get("kind") == "reads" else None


@skill.hears(RUN, changes=True)
def act(request: Request, beliefs: Beliefs) -> Decision | None:
    """Like `run`, for one that can change things: a question or a guess does not set it off."""
    if _latest(name := request["check"], beliefs).get("kind") != "changes":
        return None
    return _confirm("run", request, beliefs) if request.match.guessed else _begin_run(name, beliefs)


@skill.pursues
def running(goal: Goal, beliefs: Beliefs) -> Decision:
    effector = f"workshop.{goal.args['name']}"
    if goal.results:
        if (result := goal.results[-1]).error is not None:
            return fail(could_not(goal, result.error))
        wording = _latest(goal.args["name"], beliefs).get("wording", {})
        return finish(report(wording, result.value, goal, beliefs), result.value)
    schema = beliefs.effectors[effector].parameters if effector in beliefs.effectors else {}
    args = {}
    for name in schema.get("required", []):
        if (question := f"What should I use for {name.replace('_', ' ')}?") not in goal.answers:
            return ask(question)
        args[name] = _argument(goal.answers[question], schema["properties"][name], beliefs)
    return call(effector, lower_first(goal.title), **args)


def _argument(answer: str, schema: dict[str, Any], beliefs: Beliefs) -> Any:
    said = answer.strip().rstrip(".?!")
    if schema["type"] == "array":
        parts = re.split(r",? and |, ?", said)
        return [_argument(part, schema["items"], beliefs) for part in parts]
    if schema.get("format") == "host":
        hosts = beliefs.grammar.names("host").find(said).values
        return hosts[0] if len(hosts) == 1 else said
    if schema["type"] == "boolean":
        return yes_or_no(said)
    return said if schema["type"] == "string" else number(plain(said)) or said


@skill.hears(
    f"(what|which) {MADE} (do (you|i|we) (have|know)|are there|can (you|i) run)",
    f"(what|which) {MADE} (have|did) (you|i|we) (made|make|save[d]|define[d]|create[d]|got)",
    f"(list|tell me|show me|what are) [all] [(<the>|your)] {MADE}",
    f"(do (i|we|you) have|are there) any {MADE}",
)
def list_made(_: Request, beliefs: Beliefs) -> Decision:
    if not (made := [_spoken(name, beliefs) for name in beliefs.world_under("workshop/made")]):
        return say(f"I have no saved checks. {EXAMPLE}")
    return say(f"I have {count(len(made), 'saved check')}: {listing(made, most=10)}.")


@skill.hears(
    f"(show [me]|describe|explain|tell me about|what is [in] <the>) {CHECK}",
    f"what does {CHECK} (do|check|test|look at)",
    f"how does {CHECK} work",
)
def show(request: Request, beliefs: Beliefs) -> Decision | None:
    if not (made := _latest(request["check"], beliefs)):
        return None
    told = f"The {made['title']}, version {made['version']}: {sentence(made['description'])}"
    effect = "only looks" if made["kind"] == "reads" else "can change things"
    return say(
        f"{told} It is code that the model wrote, and it {effect}." if made["code"] else told
    )


@skill.hears(f"{REMOVE} {CHECK}", f"{REMOVE} [the] check [(called|named)] {{check}}", changes=True)
def remove(request: Request, beliefs: Beliefs) -> Decision:
    if request.match.guessed:
        return _confirm("remove", request, beliefs)
    name = request["check"]
    return begin(removing, f"Remove {_spoken(name, beliefs)}", "it is gone", name=name)


@skill.reports("workshop.remove")
def removing(_: str, goal: Goal, __: Beliefs) -> Decision:
    return finish(f"I've removed {goal.title.removeprefix('Remove ')}.")
