"""Smoke, gas, carbon monoxide and leaks: told at once, and again until answered or clear."""

import re
from typing import Any

from nora.goals import Goal
from nora.language.grammar import Match
from nora.language.phrasing import clock_time, listing, sentence, the
from nora.language.text import plain, words
from nora.messages import Verb
from nora.settings.home import HomeSettings
from supervisor import steering
from supervisor.beliefs import Beliefs
from supervisor.decision import (
    Decision,
    alert,
    begin,
    finish,
    qualified,
    revise,
    say,
    steer,
    wait_for,
)
from supervisor.skill import Request
from supervisor.skills.home.catalogue import catalogue_of
from supervisor.skills.home.declaration import reading, skill

SLOWER_AFTER_REPEATS, SLOWER = 20, 4
SENSED = {
    "smoke": "smoke",
    "gas": "gas",
    "carbon_monoxide": "carbon monoxide",
    "moisture": "a leak",
}
_ACKNOWLEDGEMENT = re.compile(
    r"((ok|all right|thanks|thank you|stop|cancel|(be )?quiet|shut up|hush|(that is )?enough"
    r"|(?P<plainly>(i )?got it|i know|i heard( you)?|understood|acknowledged?|silence|dismiss"
    r"|(it is )?(a )?false alarm))"
    r"( it| that| (the|that) (?P<which>(\w+ ){0,3})(alarm|alert|warning))? ?)+"
)


def _warnings(beliefs: Beliefs) -> list[Goal]:
    return [goal for goal in beliefs.work if goal.pursuit == qualified(warning)]


@skill.notices("home")
def notice_hazard(event: dict[str, Any], beliefs: Beliefs) -> Decision:
    if not (sensor := event.get("hazard")):
        return Decision()
    thing = (things := catalogue_of(beliefs).things).get(sensor)
    name, what = "a sensor", "danger"
    if thing:
        # The reading is called "smoke", and its device is what hangs on the wall.
        name = the(thing.model_copy(update={"name": thing.device or thing.name}).label(True))
        what = SENSED.get(thing.sort, what)
    open_already = [goal for goal in _warnings(beliefs) if goal.args["sensor"] == sensor]
    if not event["tripped"]:
        if any(not goal.args["repeats"] for goal in open_already):
            return Decision()  # Its trip has yet to be told.
        stops = sum((steer(goal.id, "stop") for goal in open_already), Decision())
        # One device may sense two things.
        others = {things[k].device for k in beliefs.world("home/hazards", {}) if k in things}
        news = f"no longer detecting {what}" if thing and thing.device in others else "clear now"
        return stops + (alert if open_already else say)(sentence(f"{name} is {news}"))
    if open_already:
        return Decision()
    title, done_when = f"Warn you that {name} has detected {what}", "it is clear, or acknowledged"
    return begin(warning, title, done_when, sensor=sensor, name=name, what=what, repeats=0)


@skill.pursues
def warning(goal: Goal, beliefs: Beliefs) -> Decision:
    name, what, repeats = (goal.args[key] for key in ("name", "what", "repeats"))
    hazard = beliefs.world("home/hazards", {}).get(goal.args["sensor"])
    if hazard is None:  # It cleared before it could be told.
        return alert(sentence(f"{name} detected {what}, but no longer does")) + finish()
    if not hazard["seen"] or (repeats and not beliefs.has("home")):
        when = f" at {clock_time(hazard['at'])}" if hazard["at"] else ""
        news = f"{name} detected {what}{when}, and I can't tell whether it has cleared"
    else:
        news = f"{name} is {'still ' * bool(repeats)}detecting {what}"
        news += "" if hazard["at"] else ", but I don't know how old that report is"
    seconds = beliefs.settings.of(HomeSettings).alert_seconds
    seconds *= SLOWER if repeats >= SLOWER_AFTER_REPEATS else 1
    return (
        alert(f"Warning! {sentence(news)}")
        + revise(repeats=repeats + 1, told_at=beliefs.now)
        + wait_for(seconds)
    )


@skill.objects(warning)
def keep_warning(goal: Goal, verb: Verb, sweeping: bool, _: Beliefs) -> str:
    still = f'I\'ll go on warning you about {goal.args["name"]} until you say "got it".'
    return still if sweeping or verb == "pause" else ""


@skill.parses_first
def hear_acknowledgement(text: str, beliefs: Beliefs) -> Match | None:
    """A warning is for everyone, so anyone may answer it."""
    if len(text) > 100 or not (warnings := _warnings(beliefs)):
        return None
    if not (found := _ACKNOWLEDGEMENT.fullmatch(plain(text) or words(text))):
        return None
    # "Cancel the seven o'clock alarm" is not about the smoke, nor is thanks for something else.
    described, focus = set((found["which"] or "").split()), beliefs.focus
    meant = [g for g in warnings if described <= {*words(g.title).split(), "fire", "water", "co"}]
    other_work = steering.in_focus(beliefs) not in (None, *warnings)
    if not (
        found["plainly"] or found["which"] is not None or (found[0] == "stop" and not other_work)
    ):
        meant = [goal for goal in meant if goal.args.get("told_at", 0) >= focus.at]
    return reading(acknowledge, goals=[goal.id for goal in meant]) if meant else None


@skill.hears(changes=True)
def acknowledge(request: Request, beliefs: Beliefs) -> Decision:
    goals = [goal for goal in _warnings(beliefs) if goal.id in request["goals"]]
    names = listing(list(dict.fromkeys(goal.args["name"] for goal in goals)))
    stops = sum((steer(goal.id, "stop") for goal in goals), Decision())
    return (
        say(f"Okay. I'll tell you when {names} {'is' if len(goals) == 1 else 'are'} clear.") + stops
    )
