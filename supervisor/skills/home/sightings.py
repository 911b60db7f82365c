"""What Frigate has seen: "was anyone at the door?", "tell me when someone is in the drive"."""

import re
from datetime import datetime
from typing import Any

from nora.goals import Goal
from nora.language.durations import take_duration
from nora.language.grammar import Match
from nora.language.phrasing import ago, clock_time, count, listing, lower_first, sentence
from supervisor.beliefs import Beliefs
from supervisor.decision import Decision, begin, call, fail, finish, say
from supervisor.skill import Request, could_not
from supervisor.skills.home.declaration import has_broker, reading, skill
from supervisor.skills.home.frigate_names import called, label_called, one, places_called, where
from supervisor.skills.home.watches import requested_event, resting

_EVENT = re.compile(
    r"(?:(?:is|are|was|were|has|have|did|when (?:was|did)) )?"
    r"(?:there (?:is |been )?|you (?:see|seen) )?(?:(?:an?|any|the) (?!one |body ))?"
    r"(?P<who>\w+(?: \w+){0,2}?)"
    r"(?: (?:is|was|has|last|been|comes?|came|arrives?|appears|shows up|walks|pulls|turns up))*"
    r" (?:at|in|into|on|by|to|near|outside|up) (?P<place>.+?)(?P<today> today)?"
)


def read_sighting(said: str, beliefs: Beliefs) -> Match | None:
    event, repeats = requested_event(said) or ("", False)
    within, text = take_duration(said, after="in the (?:last|past)") or (None, said)
    text = re.sub(
        r"^tell me (if|whether) | (recently|lately|earlier|while (i|we) w\w+ (out|away))$", "", text
    )
    if not event and not re.match(r"is|are|was|were|has|have|did|when|who|tell|any", said):
        return None
    if not (found := _EVENT.fullmatch(event or text)) or not has_broker(beliefs):
        return None
    places = places_called(found["place"], beliefs.world("home/places", []))
    if not places or not (label := label_called(found["who"], beliefs.world("home/labels", []))):
        return None
    if event:
        return reading(await_sighting, places=places, label=label, repeats=repeats)
    return reading(
        ask_sighting, places=places, label=label, within=within, today=bool(found["today"])
    )


@skill.hears()
def ask_sighting(request: Request, _: Beliefs) -> Decision:
    title = f"Find out whether {one(request['label'])} was {where(request['places'])}"
    return begin(recalling, title, "Frigate's events have been read", **request.match.slots)


@skill.pursues
def recalling(goal: Goal, beliefs: Beliefs) -> Decision:
    args, now = goal.args, beliefs.now
    if not goal.results:
        return call("home.sightings", places=args["places"], label=args["label"])
    if error := goal.results[-1].error:
        return fail(f"I can't tell. {sentence(error)}")
    answer, label, at = goal.results[-1].value, args["label"], where(args["places"])
    start = now - args["within"] if args["within"] else _midnight(now) if args["today"] else 0
    seen = [s for s in answer["sightings"] if s["present"] or s["last_at"] >= start]
    if present := [sighting for sighting in seen if sighting["present"]]:
        return finish(sentence(f"{_sighted(present[-1], label, 'is')} now"))
    history = _history(seen, label, now) if seen else ""
    if outages := answer.get("outages"):
        last = history or _last_report(answer["last_report"], now)
        return fail(f"I can't tell now. {sentence(_troubles(outages))} {last}".strip())
    since = max(answer["since"], start)
    broken = answer["since"] > max(start, answer.get("began", answer["since"]))
    if seen:
        missed = broken and seen[-1]["last_at"] < since
        return finish(history + f" I may have missed some before {_time(since, now)}." * missed)
    nobody = "anyone" if label == "person" else one(label)
    said = f"Frigate hasn't reported {nobody} {at} since {_time(since, now)}"
    if broken:
        said += ". I can't tell before that, because of an outage"
    elif answer["since"] > start:
        said += ", when I began listening"
    if doubts := answer.get("doubts"):
        said += f". But {_troubles(doubts)}"
    elif label != "person" and label not in beliefs.world("home/labels", []):
        said += ". It may not be set to look for one"
    return finish(sentence(said))


def _sighted(sighting: dict[str, Any], label: str, verb: str) -> str:
    return f"{sighting['name'] or one(label)} {verb} {where([sighting['place']])}"


def _history(seen: list[dict[str, Any]], label: str, now: float) -> str:
    latest = sentence(f"{_sighted(seen[-1], label, 'was')} {ago(now - seen[-1]['last_at'])}")
    earlier = count(len(seen) - 1, "earlier sighting")
    return latest + f" There {'was' if len(seen) == 2 else 'were'} {earlier}." * (len(seen) > 1)


def _troubles(outages: list[dict[str, str]]) -> str:
    def trouble(cause: str, place: str) -> str:
        if not place:
            return cause
        if cause == "undetecting":
            return f"detection is off {where([place])}"
        name = called(place)
        return f"{name if re.search('(?i)cam', name) else f'{name} camera'} is {cause}"

    return listing([trouble(**outage) for outage in outages])


def _last_report(moment: float | None, now: float) -> str:
    return f"The last report was {ago(now - moment)}." if moment else ""


def _time(moment: float, now: float) -> str:
    return clock_time(moment) if now - moment < 20 * 3600 else ago(now - moment)


def _midnight(now: float) -> float:
    return datetime.fromtimestamp(now).replace(hour=0, minute=0, second=0).timestamp()


@skill.hears(changes=True)
def await_sighting(request: Request, _: Beliefs) -> Decision:
    event = f"{one(request['label'])} is {where(request['places'])}"
    title = f"Tell you {'whenever' if request['repeats'] else 'when'} {event}"
    started = begin(awaiting, title, f"Frigate reports that {event}", **request.match.slots)
    return say(f"I'll {lower_first(title)}.") + started


@skill.pursues
def awaiting(goal: Goal, beliefs: Beliefs) -> Decision:
    if not goal.results or goal.args.get("told") == goal.results[-1].id:
        return call("home.wait_for_sighting", places=goal.args["places"], label=goal.args["label"])
    if (result := goal.results[-1]).error:
        return fail(could_not(goal, result.error))
    who = result.value["name"] or one(goal.args["label"])
    return resting(goal, beliefs, sentence(f"{who} is {where([result.value['place']])}"))


@skill.hears(
    "(is|how is) frigate [(running|up|working|online|ok|doing|recording)]",
    "[(<give>)] [the] (frigate status|status of frigate)",
    "what does frigate (say|report) [about the (cameras|streams)]",
    "are [all] (frigate's|the frigate) (streams|cameras) (up|working|online|ok)",
)
def frigate_status(_: Request, beliefs: Beliefs) -> Decision | None:
    return (
        begin(asking_frigate, "Ask about Frigate", "its status is known")
        if has_broker(beliefs)
        else None
    )


@skill.reports("home.streams")
def asking_frigate(status: dict[str, Any], _: Goal, beliefs: Beliefs) -> Decision:
    if (state := status["frigate"]) != "online":
        last = _last_report(status.get("last_report"), beliefs.now)
        if fault := status.get("fault"):
            return fail(f"I can't tell now. {sentence(fault)} {last}".strip())
        unheard = "I can't tell now." if last else "I've heard nothing from Frigate."
        said = {"unknown": unheard, "silent": "Frigate has gone silent."}
        return finish(f"{said.get(state, f'Frigate is {state}.')} {last}".strip())
    cameras = status["cameras"]
    bad = [f"{called(name)} is {state}" for name, state in cameras.items() if state != "online"]
    if undetecting := status.get("undetecting"):
        bad.append(f"detection is off at {listing([called(name) for name in undetecting])}")
    good = f", and reports {count(len(cameras), 'camera')} online" if cameras else ""
    return finish(
        f"Frigate is running, but says that {listing(bad)}."
        if bad
        else f"Frigate is running{good}."
    )
