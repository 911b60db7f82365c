"""Carrying out an order: now, after a delay, or for a while."""

import json
from collections.abc import Iterable
from typing import Any

from nora.devices import Values
from nora.goals import Goal, Result, load_goal
from nora.language.durations import say_duration
from nora.language.phrasing import listing, lower_first, sentence
from supervisor.beliefs import Beliefs
from supervisor.decision import (
    Decision,
    End,
    begin,
    call,
    fail,
    giving_way,
    revise,
    say,
    wait_until,
)
from supervisor.skill import Request, could_not
from supervisor.skills.home import replies
from supervisor.skills.home.catalogue import Catalogue, catalogue_of
from supervisor.skills.home.declaration import skill

MAX_STEPS = 12
REACHED = ("done", "moving", "sent")

Step = dict[str, Any]  # The arguments of one call.


def _steps(changes: dict[str, Values], catalogue: Catalogue) -> list[Step]:
    """One call for all that get the same change. Guarded things go apart."""
    steps: dict[str, Step] = {}
    for key, change in changes.items():
        alike = json.dumps([change, catalogue.things[key].guarded], sort_keys=True)
        steps.setdefault(alike, {"devices": [], **change})["devices"].append(key)
    return list(steps.values())


def _errand(step: Step, catalogue: Catalogue) -> str:
    things = [replies.known({"id": key, "name": "device"}, catalogue) for key in step["devices"]]
    change = {name: value for name, value in step.items() if name != "devices"}
    return replies.errand(change, things, catalogue, 60 if things[0].guarded else 3)


@skill.hears(changes=True)
def obey(request: Request, beliefs: Beliefs) -> Decision:
    decision = _obeying(request, beliefs)
    if other := request.get("other"):
        decision += giving_way(beliefs.understand(other), False)
    return decision


def _obeying(request: Request, beliefs: Beliefs) -> Decision:
    catalogue, notes = catalogue_of(beliefs), []
    if not catalogue.things.keys() >= request["changes"].keys():
        return say("That device has gone.")
    things = catalogue.sorted(request["changes"])
    if barred := [thing for thing in things if thing.guarded and not thing.allowed]:
        what = f"{replies.names(barred, catalogue, 12)} {replies.be(barred)} read-only"
        notes.append(sentence(f"{what} until the owner allows it in the settings"))
    if left := catalogue.sorted(request.get("left_alone", ())):
        notes.append(f"I left {replies.names(left, catalogue, 12)} alone.")
    allowed = {t.id: request["changes"][t.id] for t in things if t.allowed or not t.guarded}
    steps = _steps(allowed, catalogue)
    if not steps or len(steps) > MAX_STEPS:
        return say(
            "That's too much at once." if steps else " ".join(notes) or "That leaves nothing to do."
        )
    title = listing([_errand(step, catalogue) for step in steps], most=3)
    delay, lasting = request.get("delay", 0), request.get("lasting", 0)
    title += f" in {say_duration(delay)}" * bool(delay) + f" for {say_duration(lasting)}" * bool(
        lasting
    )
    args = {"steps": steps, "due": delay and beliefs.now + delay, "lasting": lasting}
    promise = say(" ".join([f"Okay, I'll {title}.", *notes])) if delay else Decision()
    done_when = "the devices have reported the change"
    note = "" if delay else " ".join(notes)
    return promise + begin(switching, sentence(title)[:-1], done_when, note=note, **args)


@skill.pursues
def switching(goal: Goal, beliefs: Beliefs) -> Decision:
    catalogue, args = catalogue_of(beliefs), goal.args
    if (args["due"] or 0) > beliefs.now:
        return wait_until(args["due"])
    results = goal.results[args.get("earlier", 0) :]
    free = [step for step in args["steps"] if not _is_guarded(step, catalogue)]
    guarded = [step for step in args["steps"] if step not in free]
    # What needs no leave is done and told first, so that a question holds up neither.
    if len(results) < len(free):
        return _calls("home.set", free, catalogue)
    if len(results) < len(args["steps"]):
        so_far = say(_account(results, catalogue)) if results else Decision()
        return so_far + _calls("home.set_guarded", guarded, catalogue)
    reports = [report for result in results for report in result.value or ()]
    errors = [result.error for result in results if result.error]
    if not reports:
        return fail(could_not(goal, errors[0]))
    untold = results[len(free) :] if guarded else results
    told = f"{_account(untold, catalogue)} {args['note']}".strip()
    if args["lasting"] and (back := _steps(reversal(reports, surely=False), catalogue)):
        due = beliefs.now + args["lasting"]
        later = listing([_errand(step, catalogue) for step in back], most=3)
        next_stage = revise(steps=back, due=due, lasting=0, note="", earlier=len(goal.results))
        return (
            say(f"{told} I'll {lower_first(later)} in {say_duration(args['lasting'])}.")
            + next_stage
            + wait_until(due)
        )
    reached = not errors and all(report["verdict"] in REACHED for report in reports)
    return Decision(goals=[End(succeeded=reached, outcome=told, findings=reports)])


def _is_guarded(step: Step, catalogue: Catalogue) -> bool:
    return any(
        thing.guarded for thing in catalogue.sorted(catalogue.things.keys() & step["devices"])
    )


def _calls(effector: str, steps: list[Step], catalogue: Catalogue) -> Decision:
    return sum((call(effector, _errand(step, catalogue), **step) for step in steps), Decision())


def _account(results: list[Result], catalogue: Catalogue) -> str:
    reports = [report for result in results for report in result.value or ()]
    errors = dict.fromkeys(sentence(result.error) for result in results if result.error)
    return " ".join([replies.outcomes(reports, catalogue), *errors]).strip()


def reversal(reports: Iterable[dict[str, Any]], surely: bool = True) -> dict[str, Values]:
    """The changes that put things back. Unless `surely`, on is simply followed by off."""
    opposite = {"on": "off", "off": "on", "open": "closed", "closed": "open", "unlocked": "locked"}
    changes = {}
    for report in reports:
        wanted, before = report["wanted"], report["before"]
        if report["verdict"] not in (*REACHED, "silent") or not wanted:
            continue
        back = {name: before[name] for name in wanted if name in before}
        if (
            not surely
            and (wanted.keys() == {"state"} or not back)
            and wanted.get("state") in opposite
        ):
            back = {"state": opposite[wanted["state"]]}
        elif back.get("state") == "off" or back.keys() == {"state"}:
            back = {"state": back["state"]}
        else:
            back.pop("state", None)
        if back:
            changes[report["id"]] = back
    return changes


def last_reports(beliefs: Beliefs) -> list[dict[str, Any]]:
    goal = load_goal(beliefs.cell, beliefs.focus.goal or "")
    return list(goal.findings or []) if goal and goal.pursuit.endswith(".switching") else []
