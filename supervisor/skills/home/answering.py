"""Answering a question from what the devices last reported."""

from collections import Counter
from typing import Any

from nora.devices import Condition, Thing
from nora.goals import Goal
from nora.language.phrasing import ago, listing, lower_first, sentence, the
from supervisor.beliefs import Beliefs
from supervisor.decision import Decision, begin, call, fail, finish, say
from supervisor.skill import Request
from supervisor.skills.home import replies
from supervisor.skills.home.catalogue import Catalogue, catalogue_of
from supervisor.skills.home.declaration import has_broker, skill

SUMMARY = "world/home/devices"  # What "put that on a board" then shows.
LISTED = 40
DESCRIBED = 5
_SHOWN = {"light": ("state", "brightness"), "fan": ("state", "speed")}

Report = tuple[Thing, dict[str, Any]]


@skill.hears()
def enquire(request: Request, beliefs: Beliefs) -> Decision:
    beliefs.consulted[SUMMARY] = None
    catalogue = catalogue_of(beliefs)
    things = catalogue.sorted(catalogue.things.keys() & request["things"])
    title = f"Look at {replies.names(things, catalogue)}"
    return begin(looking, title, "their latest reports are known", **request.match.slots)


@skill.hears(
    "(what|which) (devices|things) (do you (have|know [about]|see)|(can|do) you control|are there)",
    "what can you (control|switch)",
    "(list|<give>) [all] (the|my|your) [smart] devices",
    "how many devices (are there|do (i|we|you) have)",
)
def inventory(_: Request, beliefs: Beliefs) -> Decision | None:
    if not has_broker(beliefs):
        return None
    beliefs.consulted[SUMMARY] = None
    kinds = Counter(t.kind for t in catalogue_of(beliefs).things.values() if not t.minor)
    counts = [replies.counted(number, kind) for kind, number in kinds.most_common()]
    return say(f"I know of {listing(counts)}." if counts else "I haven't found any devices yet.")


@skill.pursues
def looking(goal: Goal, beliefs: Beliefs) -> Decision:
    if not goal.results:
        return call("home.read", devices=goal.args["things"])
    if error := goal.results[-1].error:
        return fail(f"I can't tell. {sentence(error)}")
    catalogue, form = catalogue_of(beliefs), goal.args["form"]
    reports = [(replies.known(values, catalogue), values) for values in goal.results[-1].value]
    if form == "value":
        lines = [
            describe(*report, catalogue, goal.args["aspect"]) for report in reports[:DESCRIBED]
        ]
        more = len(reports) - DESCRIBED
        return finish(" ".join(lines) + (f" There are {more} more." if more > 0 else ""))
    condition = Condition(**goal.args["condition"])
    if len(reports) == 1 and form in ("is", "all"):
        return finish(_yes_or_no(*reports[0], condition, catalogue))
    return finish(_survey(reports, form, condition, catalogue))


def wording(condition: Condition, thing: Thing) -> str:
    """Completes "… is …"."""
    if condition.state:
        sensed = thing.binary and condition.state in ("on", "off")
        said = replies.state_of(thing, {"state": condition.state}) if sensed else condition.state
        return "running" if said == "on" and thing.sort == "power" else said
    side, limit = (
        ("below", condition.below) if condition.above is None else ("above", condition.above)
    )
    return f"{side} {replies.figure(round(limit or 0, 3), thing.unit)}"


def describe(thing: Thing, values: dict[str, Any], catalogue: Catalogue, aspect: str = "") -> str:
    name, verb = replies.names([thing], catalogue), replies.be([thing])
    shown = _SHOWN.get(thing.kind) if aspect in ("", "target") else ("state", aspect)
    told = {k: v for k, v in values.items() if thing.kind == "sensor" or not shown or k in shown}
    state = replies.state_of(thing, told)
    if thing.kind == "light" and state.startswith("at "):
        state = f"on, {state}"
    if thing.kind == "thermostat" and aspect != "target" and "temperature" in values:
        measured = f"reads {replies.figure(values['temperature'], '°C')}"
        verb, state = (measured, "") if aspect else (f"{measured} and is", state)
    elif thing.sort == "power" and "value" in values and thing.device:
        name, verb = the(catalogue.label(thing).removesuffix(" power")), "is drawing"
    elif not state:
        offline = values.get("online") is False
        return sentence(f"{name} {verb} offline" if offline else f"I've had no report from {name}")
    said = f"{verb} {state}".strip().removesuffix(" and is") + replies.with_age(values["age"])
    if values.get("online") is False:
        return sentence(f"{name} {replies.be([thing])} offline. Its last report was that it {said}")
    return sentence(f"{name} {said}")


def _holds(thing: Thing, values: dict[str, Any], condition: Condition) -> bool | None:
    if condition.state in ("online", "offline"):
        return condition.holds(values)
    if thing.sort == "power" and condition.state in ("on", "finished") and "value" in values:
        return None
    return None if values.get("online") is False else condition.holds(values)


def _yes_or_no(
    thing: Thing, values: dict[str, Any], condition: Condition, catalogue: Catalogue
) -> str:
    holds = _holds(thing, values, condition)
    if condition.state in ("online", "offline"):
        name = _device(thing, catalogue)
        if holds is None:
            return sentence(f"{name} doesn't report whether it's online")
        return (
            f"{'Yes' if holds else 'No'}, {name} is {'online' if values['online'] else 'offline'}."
        )
    brief = {k: v for k, v in values.items() if k not in ("brightness", "speed")}
    line = describe(thing, brief, catalogue)
    if holds is None:
        return line
    return (
        f"{'Yes' if holds else 'No'}, {line if thing.kind == 'person' else lower_first(line) + '.'}"
    )


def _device(thing: Thing, catalogue: Catalogue) -> str:
    whole = thing.model_copy(update={"name": thing.device}) if thing.device else thing
    return the(catalogue.label(whole))


def _survey(reports: list[Report], form: str, condition: Condition, catalogue: Catalogue) -> str:
    by_verdict: dict[bool | None, list[Thing]] = {True: [], False: [], None: []}
    for thing, values in reports:
        by_verdict[_holds(thing, values, condition)].append(thing)
    yes, no, unknown = by_verdict[True], by_verdict[False], by_verdict[None]
    state = wording(condition, reports[0][0])
    whole_devices = condition.state in ("online", "offline", "low")
    state = state.replace("low", "low on battery") if condition.state == "low" else state

    def named(things: list[Thing]) -> str:
        if whole_devices and len(things) <= LISTED:
            return listing([_device(thing, catalogue) for thing in things])
        return replies.names(things, catalogue, LISTED)

    if not yes and not no:
        return f"I can't tell: I have no report from {replies.names(unknown, catalogue)}."
    if form == "all" and no:
        line = f"No, {named(no)} {replies.be(no)} not {state}"
    elif form == "all" and not unknown:
        line = f"Yes, they're all {state}"
    elif yes:
        lead = {"any": "Yes, ", "count": f"{len(yes)}: "}.get(form, "")
        line = f"{lead}{named(yes)} {replies.be(yes)} {state}"
    else:
        heard = " that I've heard from" * bool(unknown)
        line = f"none of the {replies.names(no, catalogue, 0)}{heard} is {state}"
        if whole_devices or len(no) == 1:
            line = f"no device{heard} is {state}"
        if len(reports) == 1:
            line = f"{'No, ' * (form == 'any')}{named(no)} {replies.be(no)} not {state}"
    lines = [sentence(line)]
    if unknown:
        lines.append(f"I can't tell about {replies.names(unknown, catalogue, DESCRIBED)}.")
    relied = {thing.id for thing in ((no if form == "all" else yes) or yes + no)}
    ages = [values["age"] for thing, values in reports if thing.id in relied]
    if condition.state not in ("online", "offline"):
        if None in ages:
            lines.append("I don't know how old some of those reports are.")
        elif max(ages) >= replies.OLD_SECONDS:
            lines.append(f"The oldest report is from {ago(max(ages))}.")
    return " ".join(lines)
