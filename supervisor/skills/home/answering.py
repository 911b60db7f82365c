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
LAST_REPORTS = "world/home/last_reports"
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
    catalogue, form = catalogue_of(beliefs), goal.args["form"]
    if error := goal.results[-1].error:
        return fail(f"I can't tell. {sentence(error)} {_before_outage(goal, beliefs)}".strip())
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
    # "Them" then means those that she listed.
    listed = [t.id for t, values in reports if _holds(t, values, condition) is (form != "all")]
    return finish(_survey(reports, form, condition, catalogue), listed)


def _before_outage(goal: Goal, beliefs: Beliefs) -> str:
    catalogue, kept = catalogue_of(beliefs), beliefs.cell.get(LAST_REPORTS, {})
    reports = []
    for thing in catalogue.sorted(catalogue.things.keys() & kept.keys() & {*goal.args["things"]}):
        last = kept[thing.id]
        reports.append((thing, {"last": last | {"age": last["at"] and beliefs.now - last["at"]}}))
    if len(goal.args["things"]) == 1 == len(reports):
        return _last_report(reports[0][0], reports[0][1]["last"], goal.args["aspect"], catalogue)
    return _last_heard(reports, len(goal.args["things"]))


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
    """A value that has ended is told as the last report, never as the present."""
    name, asked = replies.names([thing], catalogue), _attribute(thing, aspect)
    last, offline = values.get("last"), values.get("online") is False
    subject, said = _reading(thing, values, catalogue, aspect)
    if offline and said:  # It has reported since, though nothing says that it is back.
        last = values
    elif said and asked not in (last or ()):
        age = values.get("ages", {}).get(asked, values["age"])
        return sentence(f"{subject} {said}{replies.with_age(age)}")
    if offline:
        why = f"{name} {replies.be([thing])} offline"
    elif last:
        why = f"I have no {'reading' if thing.unit else 'state'} from {name}"
    else:
        return sentence(f"I've had no report from {name}")
    return f"I can't tell now: {why}. {_last_report(thing, last or {}, aspect, catalogue)}".strip()


def _attribute(thing: Thing, aspect: str) -> str:
    """The one that a question is chiefly about."""
    if thing.kind == "sensor":
        return "state" if thing.binary else "value"
    return aspect or ("temperature" if thing.kind == "thermostat" else "state")


def _reading(
    thing: Thing, values: dict[str, Any], catalogue: Catalogue, aspect: str, past: bool = False
) -> tuple[str, str]:
    """A subject, and what is said of it: nothing if the values do not tell."""
    name, verb = replies.names([thing], catalogue), "was" if past else replies.be([thing])
    shown = _SHOWN.get(thing.kind) if aspect in ("", "target") else ("state", aspect)
    told = {k: v for k, v in values.items() if thing.kind == "sensor" or not shown or k in shown}
    state = replies.state_of(thing, told)
    if thing.kind == "light" and state.startswith("at ") and "state" in values:
        state = f"on, {state}"
    if thing.kind == "thermostat" and aspect != "target" and "temperature" in values:
        measured = f"{'read' if past else 'reads'} {replies.figure(values['temperature'], '°C')}"
        return name, f"{measured} and {verb} {state}" if state and not aspect else measured
    if thing.sort == "power" and "value" in values and thing.device:
        name = the(catalogue.label(thing).removesuffix(" power"))
        verb = "was drawing" if past else "is drawing"
    return name, state and f"{verb} {state}"


def _last_report(thing: Thing, last: dict[str, Any], aspect: str, catalogue: Catalogue) -> str:
    if not (said := _reading(thing, last, catalogue, aspect, past=True)[1]):
        return ""
    when = "of unknown age" if last["age"] is None else ago(last["age"])
    return f"At its last report, {when}, it {said}."


def _holds(thing: Thing, values: dict[str, Any], condition: Condition) -> bool | None:
    if condition.state in ("online", "offline"):
        return condition.holds(values)
    if thing.sort == "power" and condition.state in ("on", "finished") and "value" in values:
        return None
    if condition.state == "unlocked" and values.get("state") in ("jammed", "locking", "unlocking"):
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


def _untold(reports: list[Report], catalogue: Catalogue) -> str:
    things = [thing for thing, _ in reports]
    line = f"I can't tell about {replies.names(things, catalogue, DESCRIBED)}"
    if all(values.get("online") is False for _, values in reports):
        line += f", which {replies.be(things)} offline"
    return f"{line}. {_last_heard(reports, len(reports))}".strip()


def _last_heard(reports: list[Report], among: int) -> str:
    ages = [age for _, v in reports if (age := v.get("last", {}).get("age")) is not None]
    whose = "Its" if among == 1 else "Their"
    return f"{whose} last report was {ago(min(ages))}." if ages else ""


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

    untold = [report for report in reports if _holds(*report, condition) is None]
    if not yes and not no:
        if any({"last", "state"} & v.keys() or v.get("online") is False for _, v in untold):
            return _untold(untold, catalogue)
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
        lines.append(_untold(untold, catalogue))
    relied = {thing.id for thing in ((no if form == "all" else yes) or yes + no)}
    ages = [values["age"] for thing, values in reports if thing.id in relied]
    if condition.state not in ("online", "offline"):
        if None in ages:
            lines.append("I don't know how old some of those reports are.")
        elif max(ages) >= replies.OLD_SECONDS:
            lines.append(f"The oldest report is from {ago(max(ages))}.")
    return " ".join(lines)
