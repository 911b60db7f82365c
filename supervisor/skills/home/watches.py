"""Watches: goals that wait, at no cost, on one call that ends when a device reports."""

import re
from typing import Any

from nora.devices import RUNNING_WATTS, Condition
from nora.goals import Goal
from nora.language.phrasing import listing, lower_first, sentence
from nora.language.text import plain
from supervisor import reference, steering
from supervisor.beliefs import Beliefs
from supervisor.decision import (
    Create,
    Decision,
    begin,
    call,
    fail,
    finish,
    revise,
    say,
    wait_for,
)
from supervisor.skill import Request, could_not
from supervisor.skills.home import debts, replies
from supervisor.skills.home.acting import is_timed, switching
from supervisor.skills.home.answering import describe, wording
from supervisor.skills.home.catalogue import catalogue_of
from supervisor.skills.home.declaration import skill

REST_SECONDS = 5  # Before a repeating watch looks again.

_TELL = (
    r"(?:(?:tell|notify|alert|warn|ping|call) (?:me|us)|let (?:me|us)"
    r" know|say(?: something)?|announce|shout|give me a shout)"
)
_WHEN = r"(when|once|as soon as|if|whenever|every time|each time)"
_FORMS = (
    re.compile(rf"{_TELL} {_WHEN} (?P<event>.+)"),
    re.compile(rf"{_WHEN} (?P<event>.+?)(?: then)? {_TELL}"),
    re.compile(
        rf"(?:watch|monitor|keep an eye on) (?P<it>.+?) and {_TELL} {_WHEN} it (?P<event>.+)"
    ),
)
_CALLED_OFF = re.compile(
    r"(?:cancel|(?:stop|delete|remove|forget)(?=.* timer\b)) (?:the timer (?:on|for) )?"
    r"(the .+?)(?: timer)?"
)


def requested_event(text: str) -> tuple[str, bool] | None:
    """The event that a watch is asked for, and whether it is to repeat."""
    for form in _FORMS:
        if found := form.fullmatch(text):
            when = next(group for group in found.groups() if re.fullmatch(_WHEN, group))
            event = f"{found.groupdict().get('it', '')} {found['event']}".strip()
            # "Tell me if the door is open" is a question.
            now = (
                when == "if"
                and text.startswith("tell")
                and re.search(r"\b(is|are)\b(?!.*\b(opened|left|ever)\b)", event)
            )
            return None if now else (event, when.endswith(("ever", "time")))
    return None


@skill.hears(changes=True)
def watch(request: Request, beliefs: Beliefs) -> Decision:
    catalogue, condition = catalogue_of(beliefs), Condition(**request["condition"])
    things = catalogue.sorted(request["things"])
    what = replies.names(things, catalogue)
    what = f"any of {what}" if len(things) > 1 else what
    if things[0].sort == "power" and condition.state:
        what = what.removesuffix(" power")
    event = (
        f"{what} {'has' if condition.state == 'finished' else 'is'} {wording(condition, things[0])}"
    )
    title = f"Tell you {'whenever' if request['repeats'] else 'when'} {event}"
    if any(goal.title == title for goal in beliefs.work):
        return say("I'm already watching for that.")
    return begin(
        watching, title, f"a fresh report shows that {event}", event=event, **request.match.slots
    )


def resting(goal: Goal, beliefs: Beliefs, news: str, **args: Any) -> Decision:
    """Tell the news, and end the watch unless it repeats."""
    if not goal.args["repeats"]:
        return finish(news)
    return say(news) + revise(told=goal.results[-1].id, **args) + wait_for(REST_SECONDS)


@skill.pursues
def watching(goal: Goal, beliefs: Beliefs) -> Decision:
    args, catalogue = goal.args, catalogue_of(beliefs)
    condition = Condition(**args["condition"])
    if not goal.results or args.get("told") == goal.results[-1].id:
        return call("home.read", devices=args["things"])
    result = goal.results[-1]
    if result.source == "home.wait_for":
        if result.error:
            return fail(could_not(goal, result.error))
        thing = replies.known(result.value, catalogue)
        if condition.state in ("finished", "offline", "online") and len(args["things"]) == 1:
            return resting(goal, beliefs, sentence(args["event"]))
        if condition.state in ("offline", "online"):
            return resting(
                goal, beliefs, sentence(f"{replies.names([thing], catalogue)} is {condition.state}")
            )
        return resting(goal, beliefs, describe(thing, result.value | {"age": 0}, catalogue))
    readings = {values["id"]: values for values in result.value or ()}
    already = [key for key in args["things"] if _meets(condition, readings.get(key, {}))]
    wait = call("home.wait_for", devices=args["things"], already=already, **condition.model_dump())
    if "told" in args:
        return wait
    promise = f"I'll {lower_first(goal.title)}."
    if result.error:
        promise = f"{sentence(result.error)} Once it's back, {promise}"
    elif already and len(readings) == 1 and condition.state != "finished":
        now = describe(
            replies.known(readings[already[0]], catalogue), readings[already[0]], catalogue
        )
        promise = f"{now} I'll tell you the next time it happens."
    return say(promise) + wait


def _meets(condition: Condition, values: dict[str, Any]) -> bool:
    if condition.state == "finished":  # It has to be seen running first.
        watts = values.get("value")
        if isinstance(watts, int | float):
            return bool(watts * (1000 if values.get("unit") == "kW" else 1) < RUNNING_WATTS)
        return condition.holds(values) is not False
    # A value of unknown age may be long out of date.
    return bool(condition.holds(values)) and (values["age"] is not None or bool(condition.state))


@skill.hears(
    "what are you (watching|monitoring|looking out) [for]",
    "(list|what are|show [me]|tell me) [all] [(the|my|your)] watches",
    "(what|which) watches (are (there|running|set)|do (i|you) have)",
    "are you watching [for] anything",
)
def list_watches(_: Request, beliefs: Beliefs) -> Decision:
    goals = [goal for goal in beliefs.work if steering.is_standing(goal, beliefs)]
    tasks = listing([steering.task(goal) for goal in goals])
    return say(f"I'm waiting to {tasks}." if goals else "I'm not watching for anything.")


@skill.hears(
    "(cancel|stop|delete|remove|forget) {subject} timer",
    "(cancel|stop|delete|remove|forget) the timer (on|for) {subject}",
    changes=True,
)
def cancel_delayed(request: Request, beliefs: Beliefs) -> Decision | None:
    delayed = [g for g in beliefs.work if is_timed(g)]
    goals = reference.named(request["subject"], delayed)
    return steering.apply(goals[0], "stop", "", beliefs) if len(goals) == 1 else None


@skill.amends(switching)
def cancel_part(goal: Goal, text: str, beliefs: Beliefs) -> Decision | None:
    """Calling off one device's switch-off leaves those that were promised with it."""
    found = _CALLED_OFF.fullmatch(plain(text))
    promised = {d["id"] for d in debts.owed_by(goal, beliefs) if not d["lent"]} if found else set()
    if not found or len(promised) < 2:
        return None
    decision = beliefs.understand(f"leave {found[1]} on")
    waived = {
        k for op in decision.goals if isinstance(op, Create) for k in op.args.get("devices", ())
    }
    return decision if waived and waived < promised else None
