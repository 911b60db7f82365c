"""Promised switch-offs. The home surface keeps and pays them; these goals tell of them."""

import json
from typing import Any

from nora.deadline import Deadline, Now, read_clocks
from nora.devices import Thing
from nora.goals import Goal
from nora.language.phrasing import listing, lower_first, sentence, upper_first
from nora.messages import Verb
from nora.switching import is_harmless
from supervisor.beliefs import Beliefs
from supervisor.decision import Decision, End, Tool, alert, begin, call, fail, finish, say
from supervisor.skill import Request, could_not
from supervisor.skills.home import replies
from supervisor.skills.home.catalogue import catalogue_of
from supervisor.skills.home.declaration import skill

CANNOT_WAIT = 'That switch-off can\'t wait. Cancel it, or say "leave it on".'
PAID = "no switch-off is owed to them"

Debt = dict[str, Any]  # As the home surface keeps it.


def owed(beliefs: Beliefs) -> list[Debt]:
    return list(beliefs.cell.get("world/home/debts", []))


def seconds_left(debt: Debt) -> float:
    seconds, after = debt["due"]
    return Deadline(seconds, Now(*after)).left(read_clocks())


def errand(debts: list[Debt], beliefs: Beliefs) -> str:
    catalogue, alike = catalogue_of(beliefs), dict[str, dict[str, Thing]]()
    for debt in debts:
        things = alike.setdefault(json.dumps(debt["change"], sort_keys=True), {})
        things[debt["id"]] = replies.known(debt, catalogue)
    errands = [replies.errand(json.loads(c), [*ts.values()], catalogue) for c, ts in alike.items()]
    return listing(errands, most=3)


def tag_of(goal: Goal) -> str:
    """Ids begin again in a new cell, and debts outlast the cell."""
    return str(goal.args.get("tag") or f"{goal.id} {goal.created:.3f}")


def owed_by(goal: Goal, beliefs: Beliefs) -> list[Debt]:
    return [debt for debt in owed(beliefs) if debt["tag"] == tag_of(goal)]


def waiting_for(goal: Goal) -> Decision:
    return call("home.wait_for_debts", tag=tag_of(goal))


def await_payment(goal: Goal, beliefs: Beliefs) -> Decision:
    last = goal.results[-1] if goal.results else None
    if last and last.error:
        return fail(could_not(goal, last.error))
    if not last or last.source != "home.wait_for_debts":
        return waiting_for(goal)
    reports = last.value or []
    paid = all(report["verdict"] in ("done", "moving", "sent") for report in reports)
    told = replies.outcomes(reports, catalogue_of(beliefs))
    return Decision(goals=[End(succeeded=paid, outcome=told, findings=reports)])


@skill.pursues
def owing(goal: Goal, beliefs: Beliefs) -> Decision:
    if goal.args.get("settle") and not goal.results:
        settle = Tool(name="home.settle", args={"tag": tag_of(goal)}, promised=True)
        return Decision(tools=[settle])
    return await_payment(goal, beliefs)


@skill.tidies(owing)
def settling(goal: Goal, beliefs: Beliefs) -> Decision:
    """Even with nothing owed yet: its call may be on its way."""
    task = errand(owed_by(goal, beliefs), beliefs) or f"call off {lower_first(goal.title)}"
    return begin(owing, upper_first(task), PAID, tag=tag_of(goal), settle=True)


@skill.objects(owing)
def keep_promise(goal: Goal, verb: Verb, sweeping: bool, beliefs: Beliefs) -> str:
    if not (debts := owed_by(goal, beliefs)):
        return ""
    # "Stop everything" must neither cut a PC early, nor leave a heater on for good.
    spared = sweeping and not any(debt["lent"] for debt in debts)
    if spared or goal.args.get("settle"):
        return f'I\'ll still {errand(debts, beliefs)}, unless you say "leave it on".'
    return CANNOT_WAIT if verb == "pause" else ""


@skill.notices("home")
def adopt_debts(event: dict[str, Any], beliefs: Beliefs) -> Decision:
    """Each debt has a goal, so that it is listed and can be stopped, whoever ran it up."""
    if "debts" not in event:
        return Decision()
    told_of, orphans = set(map(tag_of, beliefs.goals.values())), dict[str, list[Debt]]()
    for debt in owed(beliefs):
        if debt["tag"] not in told_of:
            orphans.setdefault(debt["tag"], []).append(debt)
    titles = {
        tag: f"{upper_first(errand(its, beliefs))} as promised" for tag, its in orphans.items()
    }
    return sum((begin(owing, title, PAID, tag=tag) for tag, title in titles.items()), Decision())


@skill.hears(changes=True)
def waive(request: Request, beliefs: Beliefs) -> Decision:
    catalogue, debts = catalogue_of(beliefs), {debt["id"]: debt for debt in owed(beliefs)}
    things = [replies.known(debts[key], catalogue) for key in request["things"] if key in debts]
    what = replies.names(things, catalogue) or "it"
    return begin(waiving, f"Leave {what} {request['as']}", PAID, devices=request["things"])


@skill.reports("home.waive")
def waiving(_: None, goal: Goal, __: Beliefs) -> Decision:
    return finish(f"Okay, I'll {lower_first(goal.title)}.")


@skill.notices("home")
def trouble(event: dict[str, Any], beliefs: Beliefs) -> Decision:
    catalogue = catalogue_of(beliefs)
    if stalled := event.get("stalled"):
        return say(replies.stalled(stalled, catalogue))
    if not (unpaid := event.get("unpaid")):
        return Decision()
    things = [replies.known(each, catalogue) for each in unpaid]
    outcomes = [each["outcome"] for each in unpaid if each["outcome"]]
    why = replies.outcomes(outcomes, catalogue) or sentence(event["error"])
    task = replies.errand(event["change"], things, catalogue)
    tell = say if all(map(is_harmless, things)) else alert
    return tell(f"I promised to {task}. {why} I'll keep trying.")
