"""The end of "off for an hour". It starts something unattended, so any switch-off outranks it."""

from collections.abc import Collection
from typing import Any

from nora.devices import Values
from nora.goals import Goal
from nora.switching import is_switch_off
from supervisor.beliefs import Beliefs
from supervisor.decision import Decision, Steer
from supervisor.skills.home import debts

Step = dict[str, Any]  # The arguments of one call.


def change_of(step: Step) -> Values:
    return {name: value for name, value in step.items() if name != "devices"}


def _waiting(beliefs: Beliefs, after: float) -> list[Goal]:
    return [
        goal
        for goal in beliefs.goals.values()
        if goal.pursuit == "acting.switching" and goal.args.get("done")
        if (goal.wake_at or 0) > beliefs.now + after
    ]


def pending(beliefs: Beliefs, after: float = 0) -> dict[str, Values]:
    """What Nora is waiting to start again, more than `after` seconds from now."""
    steps = (step for goal in _waiting(beliefs, after) for step in goal.args["steps"])
    starts = (step for step in steps if not is_switch_off(change_of(step)))
    return {key: change_of(step) for step in starts for key in step["devices"]}


def drop(ids: Collection[str], beliefs: Beliefs, after: float = 0) -> Decision:
    decision = Decision()
    for goal in _waiting(beliefs, after) if ids else ():
        steps = [
            step | {"devices": kept}
            for step in goal.args["steps"]
            if (kept := [key for key in step["devices"] if key not in ids])
        ]
        if steps != goal.args["steps"]:
            args = {"steps": steps, "dropped": not steps}
            decision.goals.append(Steer(goal=goal.id, verb="amend", args=args, wakes=not steps))
    return decision


def off_by_then(seconds: float, beliefs: Beliefs) -> set[str]:
    """What is promised to be off by then, and so must not be started again."""
    return {debt["id"] for debt in debts.owed(beliefs) if debts.seconds_left(debt) <= seconds}
