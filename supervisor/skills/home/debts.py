"""Promised switch-offs. The home surface keeps and pays them; these goals tell of them."""

import json
from collections.abc import Collection
from typing import Any

from nora.devices import Thing
from nora.goals import Goal
from nora.language.phrasing import listing, lower_first, sentence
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


def owed(beliefs: Beliefs) -> dict[str, Any]:
    return dict(beliefs.cell.get("world/home/debts", {}))


def _things(ids: Collection[str], beliefs: Beliefs) -> list[Thing]:
    debts, catalogue = owed(beliefs), catalogue_of(beliefs)
    names = {key: debts.get(key, {}).get("name", "device") for key in ids}
    return [replies.known({"id": key, "name": name}, catalogue) for key, name in names.items()]


def errand(ids: Collection[str], beliefs: Beliefs) -> str:
    debts, alike = owed(beliefs), dict[str, list[str]]()
    for key in ids:
        change = debts.get(key, {}).get("change", {"state": "off"})
        alike.setdefault(json.dumps(change, sort_keys=True), []).append(key)
    errands = [
        replies.errand(json.loads(change), _things(keys, beliefs), catalogue_of(beliefs))
        for change, keys in alike.items()
    ]
    return listing(errands, most=3)


def waiting_for(ids: list[str]) -> Decision:
    return call("home.wait_for_debts", devices=ids)


def await_payment(goal: Goal, beliefs: Beliefs) -> Decision:
    last = goal.results[-1] if goal.results else None
    if last and last.error:
        return fail(could_not(goal, last.error))
    if not last or last.source != "home.wait_for_debts":
        return waiting_for(goal.args["owed"])
    reports = last.value or []
    paid = all(report["verdict"] in ("done", "moving", "sent") for report in reports)
    told = replies.outcomes(reports, catalogue_of(beliefs))
    return Decision(goals=[End(succeeded=paid, outcome=told, findings=reports)])


def settling(ids: list[str], beliefs: Beliefs) -> Decision:
    if not ids:
        return Decision()
    return begin(owing, sentence(errand(ids, beliefs))[:-1], PAID, owed=ids, settle=True)


def adopting(told_of: Collection[str], beliefs: Beliefs) -> Decision:
    debts, orphans, decision = owed(beliefs), dict[str, list[str]](), Decision()
    for key in (key for key in debts if key not in told_of):
        orphans.setdefault(str(debts[key]["due"]), []).append(key)
    for ids in orphans.values():
        title = f"{sentence(errand(ids, beliefs))[:-1]} as promised"
        decision += begin(owing, title, PAID, owed=ids, lent=debts[ids[0]]["lent"])
    return decision


@skill.pursues
def owing(goal: Goal, beliefs: Beliefs) -> Decision:
    if goal.args.get("settle") and not goal.results:
        args = {"devices": goal.args["owed"]}
        return Decision(tools=[Tool(name="home.settle", args=args, promised=True)])
    return await_payment(goal, beliefs)


@skill.tidies(owing)
def pay_now(goal: Goal, beliefs: Beliefs) -> Decision:
    return settling(goal.args["owed"], beliefs)


@skill.objects(owing)
def keep_owing(goal: Goal, verb: Verb, sweeping: bool) -> str:
    if goal.args.get("settle") or (sweeping and not goal.args["lent"]):
        return f'I\'ll still {lower_first(goal.title)}, unless you say "leave it on".'
    return CANNOT_WAIT if verb == "pause" else ""


@skill.hears(changes=True)
def waive(request: Request, beliefs: Beliefs) -> Decision:
    what = replies.names(_things(request["things"], beliefs), catalogue_of(beliefs))
    args = {"devices": request["things"], "waive": True}
    return begin(waiving, f"Leave {what} {request['as']}", PAID, **args)


@skill.reports("home.settle")
def waiving(_: list[str], goal: Goal, __: Beliefs) -> Decision:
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
