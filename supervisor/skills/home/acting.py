"""Carrying out an order: now, after a delay, or for a while."""

import json
from collections.abc import Collection, Iterable
from typing import Any

from nora.devices import Values
from nora.goals import Goal, Result, load_goal
from nora.language.durations import say_duration
from nora.language.phrasing import listing, sentence, upper_first
from nora.messages import Verb
from nora.switching import (
    AT_REST,
    Ruling,
    ending,
    is_switch_off,
    leaves_a_debt,
    putting_back,
    ruling,
)
from supervisor import steering
from supervisor.beliefs import Beliefs
from supervisor.decision import (
    Create,
    Decision,
    End,
    Tool,
    begin,
    fail,
    finish,
    giving_way,
    qualified,
    revise,
    say,
    steer,
    wait_for,
)
from supervisor.skill import Request, could_not
from supervisor.skills.home import debts, replies, restarts
from supervisor.skills.home.catalogue import Catalogue, catalogue_of
from supervisor.skills.home.declaration import skill
from supervisor.skills.home.restarts import Step, change_of

MAX_STEPS, STEPS_AT_ONCE = 100, 20
REACHED = ("done", "moving", "started", "sent")
MISSED = ("silent", "differs", "offline", "unsent")

Report = dict[str, Any]  # What came of it for one thing.


def _steps(changes: dict[str, Values], named: Collection[str], catalogue: Catalogue) -> list[Step]:
    """One call for all that get the same change, and need the same leave."""
    steps: dict[str, Step] = {}
    for key in (key for key in changes if key in catalogue.things):
        thing, change = catalogue.things[key], changes[key]
        alike = [change, ruling(thing, key in named), leaves_a_debt(thing, change)]
        step = steps.setdefault(json.dumps(alike, sort_keys=True), {"devices": [], **change})
        step["devices"].append(key)
    return list(steps.values())


def _errand(step: Step, catalogue: Catalogue) -> str:
    things = [replies.known({"id": key, "name": "device"}, catalogue) for key in step["devices"]]
    return replies.errand(change_of(step), things, catalogue, 60 if things[0].guarded else 3)


def _title(steps: list[Step], catalogue: Catalogue) -> str:
    """One clause for each change, and for each kind of thing that has words of its own."""
    merged: dict[str, Step] = {}
    for step in steps:
        scene = replies.known({"id": step["devices"][0], "name": ""}, catalogue).kind == "scene"
        alike = json.dumps([change_of(step), scene and step["devices"]], sort_keys=True)
        merged.setdefault(alike, {**step, "devices": []})["devices"] += step["devices"]
    return listing([_errand(step, catalogue) for step in merged.values()], most=3)


@skill.hears(changes=True)
def obey(request: Request, beliefs: Beliefs) -> Decision:
    decision = _obeying(request, beliefs)
    if asking := request.get("instead_of"):
        decision += steer(asking, "amend", quiet=True) + steer(asking, "answer", "no")
    if other := request.get("other"):
        decision += giving_way(beliefs.understand(other), False)
    return decision


def _obeying(request: Request, beliefs: Beliefs) -> Decision:
    catalogue, notes = catalogue_of(beliefs), [*filter(None, [request.get("note")])]
    if not catalogue.things.keys() >= request["changes"].keys():
        return say("That device has gone.")
    things, named = catalogue.sorted(request["changes"]), request.get("named", [])
    if barred := [thing for thing in things if thing.guarded and not thing.allowed]:
        what = f"{replies.names(barred, catalogue, 12)} {replies.be(barred)} read-only"
        notes.append(sentence(f"{what} until the owner allows it in the settings"))
    if left := catalogue.sorted(request.get("left_alone", ())):
        notes.append(f"I left {replies.names(left, catalogue, 12)} alone.")
    allowed = {t.id: request["changes"][t.id] for t in things if t.allowed or not t.guarded}
    steps = _steps(allowed, set(named), catalogue)
    if not steps or len(steps) > MAX_STEPS:
        return say(
            "That's too much at once." if steps else " ".join(notes) or "That leaves nothing to do."
        )
    delay, lasting = request.get("delay", 0), request.get("lasting", 0)
    when = f" in {say_duration(delay)}" * bool(delay)
    title = _title(steps, catalogue) + when + f" for {say_duration(lasting)}" * bool(lasting)
    args = {"steps": steps, "named": named, "delay": delay, "lasting": lasting}
    note, promise = " ".join(notes), Decision()
    # A switch-off is promised only once the home has it on disk.
    if delay and (lasting or not _can_be_promised(steps, catalogue)):
        asking = _if_agreed(steps, named, catalogue)
        note, promise = "", say(f"Okay, I'll {title}.{asking} {note}".strip())
    done_when = "the devices have reported the change"
    return promise + begin(switching, upper_first(title), done_when, note=note, **args)


def _can_be_promised(steps: list[Step], catalogue: Catalogue) -> bool:
    return all(
        is_switch_off(change_of(step)) and _ruling(step, (), catalogue) < Ruling.GUARDED
        for step in steps
    )


def only_switches_off(decision: Decision) -> bool:
    orders = [op for op in decision.goals if isinstance(op, Create)]
    return bool(orders) and all(
        order.pursuit == qualified(switching)
        and not order.args["lasting"]
        and all(is_switch_off(change_of(step)) for step in order.args["steps"])
        for order in orders
    )


@skill.pursues
def switching(goal: Goal, beliefs: Beliefs) -> Decision:
    """The steps go out in waves. What needs no leave is done and told first."""
    catalogue, args = catalogue_of(beliefs), goal.args
    delay, seen = args.get("delay", 0), args.get("seen", 0)
    if args.get("owing") and not args["steps"]:
        return debts.await_payment(goal, beliefs)
    if args.get("dropped"):
        return finish()
    if delay and (args["lasting"] or not _can_be_promised(args["steps"], catalogue)):
        return revise(delay=0, late=True) + wait_for(delay)
    fresh = [r for r in goal.results[args.get("earlier", 0) :] if int(r.id[1:]) > seen]
    answered = [result.args["devices"] for result in fresh]
    state: dict[str, Any] = {
        "steps": [step for step in args["steps"] if step["devices"] not in answered],
        "reports": [*args.get("reports", ()), *(each for r in fresh for each in r.value or ())],
        "errors": [*args.get("errors", ()), *(result.error for result in fresh if result.error)],
        "seen": max([seen, *(int(result.id[1:]) for result in fresh)]),
        "quiet": False,
    }
    told = "" if args.get("quiet") else _account(fresh, goal, catalogue)
    outranked, dropping = _outranked(fresh, goal, beliefs)
    if args["lasting"]:  # A second "off for a while" takes the first one's end over.
        state["inherited"] = args.get("inherited", {}) | outranked
    elif outranked:
        told = f"{told} So I won't {_title(_steps(outranked, (), catalogue), catalogue)}.".strip()
    if calls := _next_wave(state["steps"], goal, beliefs) + _retries(fresh, goal, beliefs):
        return dropping + say(told) + revise(**state) + Decision(tools=calls)
    # A crash can take the report of a start, but not its debt.
    unsure = args["lasting"] and any(result.code == "unknown" for result in fresh)
    if not (state["reports"] or unsure):
        return fail(could_not(goal, state["errors"][0]))
    return dropping + _what_follows(goal, state, f"{told} {args['note']}".strip(), unsure, beliefs)


def _outranked(
    results: list[Result], goal: Goal, beliefs: Beliefs
) -> tuple[dict[str, Values], Decision]:
    """The restarts that these switch-offs come before, and what drops them."""
    offs = [r for r in results if r.args.get("state") in AT_REST]
    ids = {each["id"] for r in offs for each in r.value or () if each["verdict"] != "left"}
    delay = goal.args.get("delay", 0)
    waiting = restarts.pending(beliefs, delay) if ids else {}
    outranked = {key: change for key, change in waiting.items() if key in ids}
    return outranked, restarts.drop(outranked, beliefs, delay)


def _what_follows(
    goal: Goal, state: dict[str, Any], told: str, unsure: bool, beliefs: Beliefs
) -> Decision:
    """Every step has been answered. The goal ends, or waits for what will put things back."""
    reports, delay, lasting = state["reports"], goal.args.get("delay", 0), goal.args["lasting"]
    owed = any(report.get("owed") for report in reports) and (delay or lasting)
    catalogue, ends = catalogue_of(beliefs), _endings(reports, state, lasting, beliefs)
    # What may have been off all along is started only by name, or after a yes.
    named = [r["id"] for r in reports if r["id"] in ends and r["before"]]
    named += [key for key in _named(goal) if key in ends]
    if back := _steps(ends, named, catalogue):
        told += f" I'll {_title(back, catalogue)} in {say_duration(lasting)}."
        told += _if_agreed(back, named, catalogue)
    elif not (owed or unsure):
        fine = all(report["verdict"] in (*REACHED, "left") for report in reports)
        ended = End(succeeded=fine and not state["errors"], outcome=told, findings=reports)
        return Decision(goals=[ended])
    state |= {"note": "", "done": reports, "reports": [], "errors": [], "steps": back}
    state |= {"owing": bool(owed or unsure), "delay": 0, "lasting": 0}
    if not back:
        return say(told) + revise(**state) + debts.waiting_for(goal)
    return say(told) + revise(**state, named=named, late=True) + wait_for(lasting)


def _if_agreed(steps: list[Step], named: Collection[str], catalogue: Catalogue) -> str:
    asks = any(_ruling(step, named, catalogue) > Ruling.FREE for step in steps)
    return " I'll ask you first." * asks


def _named(goal: Goal) -> Collection[str]:
    if "named" in goal.args:
        return set(goal.args["named"])
    # Release 0.1 kept no record of it. What she is putting back, she had switched herself.
    everything = _devices(goal.args["steps"])
    return everything if goal.args.get("earlier") or len(everything) == 1 else ()


def _devices(steps: list[Step]) -> list[str]:
    return [key for step in steps for key in step["devices"]]


def _ruling(step: Step, named: Collection[str], catalogue: Catalogue) -> Ruling:
    things = catalogue.sorted(catalogue.things.keys() & step["devices"])
    return max((ruling(thing, thing.id in named) for thing in things), default=Ruling.FREE)


def _is_unattended(goal: Goal, beliefs: Beliefs) -> bool:
    """Whether it was asked for earlier, so that nobody may be there to hear of a failure."""
    root = steering.root_of(goal, beliefs)
    return bool(goal.args.get("late") or goal.args.get("due") or root.args.get("late"))


def _next_wave(steps: list[Step], goal: Goal, beliefs: Beliefs) -> list[Tool]:
    catalogue, named, args = catalogue_of(beliefs), _named(goal), goal.args
    rulings = [_ruling(step, named, catalogue) for step in steps]
    wave = [step for step, each in zip(steps, rulings, strict=True) if each == min(rulings)]
    calls = []
    for step in wave[:STEPS_AT_ONCE]:
        thing = replies.known({"id": step["devices"][0], "name": "device"}, catalogue)
        effector = "home.set_guarded" if min(rulings) >= Ruling.GUARDED else "home.set"
        tool = Tool(name=effector, args=dict(step), purpose=_errand(step, catalogue))
        tool.named = [key for key in step["devices"] if key in named]
        tool.promised = is_switch_off(change_of(step)) and _is_unattended(goal, beliefs)
        if args.get("delay"):
            tool.name = "home.promise"
            tool.args |= {"after": args["delay"], "tag": debts.tag_of(goal)}
        elif args["lasting"] and leaves_a_debt(thing, change_of(step)):
            tool.args |= {"lasting": args["lasting"], "tag": debts.tag_of(goal)}
            tool.purpose += f" for {say_duration(args['lasting'])}"
        calls.append(tool)
    return calls


def _retries(results: list[Result], goal: Goal, beliefs: Beliefs) -> list[Tool]:
    """A switch-off that was promised for now and did not get through becomes a debt."""
    calls = []
    for result in results if _is_unattended(goal, beliefs) else ():
        if result.source != "home.set" or not is_switch_off(change_of(result.args)):
            continue
        tried = [report["id"] for report in result.value or () if report["verdict"] in MISSED]
        if missed := result.args["devices"] if result.error else tried:
            args = {"devices": missed, "state": result.args["state"], "after": 0}
            named = [key for key in missed if key in tried or key in _named(goal)]
            calls.append(Tool(name="home.promise", args=args, named=named, promised=True))
    return calls


def _account(results: list[Result], goal: Goal, catalogue: Catalogue) -> str:
    reports = [report for result in results for report in result.value or ()]
    errors = dict.fromkeys(sentence(result.error) for result in results if result.error)
    lines = [replies.outcomes(reports, catalogue), *errors]
    delay, lasting = goal.args.get("delay", 0), goal.args["lasting"]
    owed = _steps({r["id"]: r["owed"] for r in reports if r.get("owed")}, (), catalogue)
    if owed and (delay or lasting):
        promise = f"I'll {_title(owed, catalogue)} in {say_duration(delay or lasting)}."
        lines = [f"Okay, {promise}", *lines] if delay else [*lines, promise]
    return " ".join(filter(None, lines))


def _changed(reports: Iterable[Report]) -> list[Report]:
    return [r for r in reports if r["verdict"] in (*REACHED, "silent") and r["wanted"]]


def _endings(
    reports: Iterable[Report], state: dict[str, Any], lasting: float, beliefs: Beliefs
) -> dict[str, Values]:
    """For what was changed for a while and left no debt, such as what was turned off."""
    if not lasting:
        return {}
    ends = {
        r["id"]: ending(r["wanted"], r["before"]) for r in _changed(reports) if not r.get("owed")
    }
    ends, off = ends | state["inherited"], restarts.off_by_then(lasting, beliefs)
    return {key: change for key, change in ends.items() if change and key not in off}


def reversal(beliefs: Beliefs) -> dict[str, Values]:
    """For each thing that the last order changed, what puts it back: nothing if that is unknown."""
    goal = load_goal(beliefs.cell, beliefs.focus.goal or "")
    if not goal or goal.pursuit != qualified(switching):
        return {}
    reports = goal.args.get("done") or goal.findings or goal.args.get("reports", ())
    return {r["id"]: putting_back(r["wanted"], r["before"]) for r in _changed(reports)}


def asked_about(goal: Goal) -> dict[str, Values]:
    """The changes that its open question asks leave for, unless they are guarded."""
    question = goal.question if goal.pursuit == qualified(switching) else None
    if not (question and question.relayed and question.call):
        return {}
    args = goal.owed[question.call].call.args
    change = {
        name: value
        for name, value in change_of(args).items()
        if name not in ("after", "lasting", "tag")
    }
    return dict.fromkeys(args["devices"], change)


def is_timed(goal: Goal) -> bool:
    timed = goal.wake_at or any(map(goal.args.get, ("delay", "lasting", "owing")))
    return goal.pursuit == qualified(debts.owing) or bool(
        timed and goal.pursuit == qualified(switching)
    )


def outlook(beliefs: Beliefs) -> str:
    """What Nora is waiting to switch, soonest first."""
    catalogue, owed = catalogue_of(beliefs), dict[tuple[str, int], list[debts.Debt]]()
    for debt in debts.owed(beliefs):
        owed.setdefault((debt["tag"], round(debts.seconds_left(debt))), []).append(debt)
    plans = [(left, debts.errand(its, beliefs)) for (_, left), its in owed.items()]
    for goal in beliefs.goals.values():
        if goal.pursuit == qualified(switching) and goal.wake_at and goal.args["steps"]:
            plans.append((round(goal.wake_at - beliefs.now), _title(goal.args["steps"], catalogue)))
    told = [
        f"{task} in {say_duration(left if left < 120 else round(left / 60) * 60)}"
        if left > 0
        else f"{task} as soon as I can"
        for left, task in sorted(plans)
    ]
    return f"I'll {listing(told, most=5)}." if told else ""


@skill.tidies(switching)
def pay_up(goal: Goal, beliefs: Beliefs) -> Decision:
    args = goal.args
    offs = [step for step in args["steps"] if step.get("state") in (None, "off", "closed")]
    if offs and args.get("earlier") and goal.wake_at:  # Release 0.1 kept the debt in the goal.
        title = upper_first(_title(offs, catalogue_of(beliefs)))
        now = {"steps": offs, "named": _devices(offs), "lasting": 0, "late": True, "note": ""}
        return begin(switching, title, goal.done_when, **now)
    may_owe = args.get("owing") or ((args.get("delay") or args["lasting"]) and not goal.wake_at)
    decision = debts.settling(goal, beliefs) if may_owe else Decision()
    if args.get("done") and args["steps"]:
        decision += say(f"So I won't {_title(args['steps'], catalogue_of(beliefs))}.")
    return decision


@skill.objects(switching)
def keep_promise(goal: Goal, verb: Verb, sweeping: bool, beliefs: Beliefs) -> str:
    if verb == "pause" and goal.args.get("earlier"):
        return debts.CANNOT_WAIT
    return debts.keep_promise(goal, verb, sweeping, beliefs)
