"""What Frigate has seen: "was anyone at the door?", "tell me when someone is in the drive"."""

import re
from datetime import datetime
from typing import Any

from nora.goals import Goal
from nora.language.durations import take_duration
from nora.language.grammar import Match
from nora.language.phrasing import ago, clock_time, count, listing, lower_first, sentence, the
from supervisor.beliefs import Beliefs
from supervisor.decision import Decision, begin, call, fail, finish, say
from supervisor.skill import Request, could_not
from supervisor.skills.home.catalogue import tokens
from supervisor.skills.home.declaration import has_broker, reading, skill
from supervisor.skills.home.watches import requested_event, resting

_LABELS = {
    "any ?(?:one|body)|some ?(?:one|body)|who|(?:a |any )?(?:person|people|visitors?)": "person",
    "(?:a |any |the )?(?:car|vehicle)s?": "car",
    "(?:a |any |the )?(?:package|parcel)s?": "package",
    **{f"(?:a |any |the )?{name}s?": name for name in ("dog", "cat", "bird", "bicycle", "fox")},
}
_WHO = "(?:" + "|".join(f"({words})" for words in _LABELS) + ")"
_EVENT = re.compile(
    r"(?:(?:is|are|was|were|has|have|did|when (?:was|did))"
    rf" )?(?:there (?:is |been )?|you (?:see|seen) )?{_WHO}"
    r"(?: (?:is|was|has|last|been|comes?|came|arrives?|appears|shows up|walks|pulls|turns up))*"
    r" (?:at|in|into|on|by|to|near|outside|up) (?P<place>.+?)(?P<today> today)?"
)


def read_sighting(said: str, beliefs: Beliefs) -> Match | None:
    event, repeats = requested_event(said) or ("", False)
    within, text = take_duration(said, after="in the (?:last|past)") or (None, said)
    text = re.sub(
        r"^tell me (if|whether) | (recently|lately|earlier|while (i|we) w\w+ (out|away))$", "", text
    )
    if not (found := _EVENT.fullmatch(event or text)) or not has_broker(beliefs):
        return None
    heard = set(tokens(found["place"])) - {"the", "camera", "cam"}
    known = beliefs.world("home/places", [])
    exact = [place for place in known if heard == set(tokens(place)) - {"camera", "cam"}]
    if not (places := exact or [place for place in known if heard and heard <= set(tokens(place))]):
        return None
    label = next(name for name, said in zip(_LABELS.values(), found.groups(), strict=False) if said)
    if event:
        return reading(await_sighting, places=places, label=label, repeats=repeats)
    if not re.match(r"is|are|was|were|has|have|did|when|who|tell|any", said):
        return None
    return reading(
        ask_sighting, places=places, label=label, within=within, today=bool(found["today"])
    )


def _who(label: str) -> str:
    return "someone" if label == "person" else f"a {label}"


def _where(places: list[str]) -> str:
    return "at " + listing([the(place.replace("_", " ")) for place in places], "or")


@skill.hears()
def ask_sighting(request: Request, _: Beliefs) -> Decision:
    title = f"Find out whether {_who(request['label'])} was {_where(request['places'])}"
    return begin(recalling, title, "Frigate's events have been read", **request.match.slots)


@skill.pursues
def recalling(goal: Goal, beliefs: Beliefs) -> Decision:
    args, now = goal.args, beliefs.now
    if not goal.results:
        return call("home.sightings", places=args["places"], label=args["label"])
    if error := goal.results[-1].error:
        return fail(f"I can't tell. {sentence(error)}")
    answer, who = goal.results[-1].value, _who(args["label"])
    start = now - args["within"] if args["within"] else _midnight(now) if args["today"] else 0
    seen = [s for s in answer["sightings"] if s["present"] or s["last_at"] >= start]
    if not seen:
        if not answer["running"]:
            return fail("I can't tell. Frigate isn't running.")
        since = max(answer["since"], start)
        when = clock_time(since) if now - since < 20 * 3600 else ago(now - since)
        listened = ", when I began listening" if answer["since"] > start else ""
        nobody = "anyone" if args["label"] == "person" else who
        return finish(
            f"Frigate hasn't reported {nobody} {_where(args['places'])} since {when}{listened}."
        )
    latest = seen[-1]
    where, who = _where([latest["place"]]), latest["name"] or who
    if latest["present"]:
        return finish(sentence(f"{who} is {where} now"))
    earlier = (
        f" There {'was' if len(seen) == 2 else 'were'} {count(len(seen) - 1, 'earlier sighting')}."
        * (len(seen) > 1)
    )
    return finish(sentence(f"{who} was {where} {ago(now - latest['last_at'])}") + earlier)


def _midnight(now: float) -> float:
    return datetime.fromtimestamp(now).replace(hour=0, minute=0, second=0).timestamp()


@skill.hears(changes=True)
def await_sighting(request: Request, _: Beliefs) -> Decision:
    event = f"{_who(request['label'])} is {_where(request['places'])}"
    title = f"Tell you {'whenever' if request['repeats'] else 'when'} {event}"
    started = begin(awaiting, title, f"Frigate reports that {event}", **request.match.slots)
    return say(f"I'll {lower_first(title)}.") + started


@skill.pursues
def awaiting(goal: Goal, beliefs: Beliefs) -> Decision:
    if not goal.results or goal.args.get("told") == goal.results[-1].id:
        return call("home.wait_for_sighting", places=goal.args["places"], label=goal.args["label"])
    if (result := goal.results[-1]).error:
        return fail(could_not(goal, result.error))
    who = result.value["name"] or _who(goal.args["label"])
    return resting(goal, beliefs, sentence(f"{who} is {_where([result.value['place']])}"))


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
def asking_frigate(status: dict[str, Any], _: Goal, __: Beliefs) -> Decision:
    if status["frigate"] != "online":
        unheard = status["frigate"] == "unknown"
        return finish(
            "I've heard nothing from Frigate." if unheard else f"Frigate is {status['frigate']}."
        )
    cameras = status["cameras"]
    bad = [
        f"{the(name.replace('_', ' '))} is {state}"
        for name, state in cameras.items()
        if state != "online"
    ]
    good = f", and reports {count(len(cameras), 'camera')} online" if cameras else ""
    return finish(
        f"Frigate is running, but says that {listing(bad)}."
        if bad
        else f"Frigate is running{good}."
    )
