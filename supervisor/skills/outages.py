"""Watching a host or a camera, and saying how long it has been as it is."""

import re
from typing import Any

from nora.goals import Goal
from nora.language.phrasing import ago, clock_time, count, sentence, the
from nora.language.text import words
from supervisor.beliefs import Beliefs
from supervisor.decision import Decision, begin, call, fail, finish, qualified, say
from supervisor.skill import Request, Skill, could_not
from supervisor.skills.camera_words import camera_name, state_of
from supervisor.skills.cameras import yielding
from supervisor.skills.network import verdict_on

NOTIFY = "(tell me|let me know|(notify|alert|warn|ping) me|say)"
FIRST_SIGHT_SECONDS = 1
UNWATCHED_SECONDS = 900  # With a longer gap between two looks, anything may have happened.
DAY = 86_400

skill = Skill()


def _each(*sentences: str) -> list[str]:
    slots = (
        "{host}",
        "{address}",
        "{camera} (camera|cam)",
        "{camera}",
        "<the> internet [connection]",
    )
    return [sentence.replace("{it}", slot) for slot in slots for sentence in sentences]


def _subject(request: Request) -> dict[str, str]:
    if camera := request.get("camera"):
        return {"surface": "cameras", "name": camera}
    return {
        "surface": "network",
        "name": request.get("host") or request.get("address", "the internet"),
    }


def _spoken(subject: dict[str, Any]) -> str:
    return (camera_name if subject["surface"] == "cameras" else the)(subject["name"])


def _look(subject: dict[str, Any]) -> Decision:
    if subject["surface"] == "cameras":
        return call("cameras.check", cameras=[subject["name"]])
    return call("network.ping", host=subject["name"])


def _latest(goal: Goal) -> dict[str, Any]:
    value = goal.results[-1].value
    return dict(value[0] if isinstance(value, list) else value)


def _state(status: dict[str, Any]) -> str:
    return verdict_on(status) if "address" in status else state_of(status)


def _news(status: dict[str, Any]) -> str:
    name = (the if "address" in status else camera_name)(status["name"])
    return sentence(f"{name} is back up") if status["ok"] else _state(status)


def _watch(request: Request, beliefs: Beliefs, until: str, news: str) -> Decision | None:
    args = _subject(request) | {"until": until}
    name = _spoken(args)
    promise = news.format(name)
    if any(goal.pursuit == qualified(watching) and goal.args == args for goal in beliefs.work):
        return say(f"I'm already watching {name}.")
    started = begin(watching, f"Watch {name}", f"you have been told {promise}", **args)
    return yielding(say(f"I'll tell you {promise}.") + started, request, beliefs)


@skill.hears(
    *_each(
        f"{NOTIFY} (when|once|as soon as) {{it}} "
        "is (back [(up|online)]|up|online|working|reachable) [again]",
        f"{NOTIFY} (when|once|as soon as|if) {{it}} "
        "(comes (back [(up|online)]|up|online)|responds|answers) [again]",
        f"{NOTIFY} (when|once) {{it}} [camera's] back [(up|online)]",
        f"(watch|keep an eye on) {{it}} and {NOTIFY} when it (is|comes) (back [up]|up)",
        f"{NOTIFY} (when|once) {{it}} is",
        "wait for {it} to come (back [(up|online)]|up|online)",
    )
)
def when_back(request: Request, beliefs: Beliefs) -> Decision | None:
    return _watch(request, beliefs, "up", "when {} is back")


@skill.hears(
    *_each(
        f"{NOTIFY} (if|when) {{it}} [ever] (goes (down|offline)|drops [(out|off)]|fails|dies"
        "|stops (working|responding|answering)) [again]",
        f"{NOTIFY} when {{it}} is (down|offline)",
    )
)
def if_down(request: Request, beliefs: Beliefs) -> Decision | None:
    return _watch(request, beliefs, "down", "if {} goes down")


@skill.hears(
    *_each(
        "(watch|monitor|keep watching|keep an eye on) {it}",
        f"{NOTIFY} (whenever|every time|each time) {{it}} goes (down|offline)",
    )
)
def keep_watch(request: Request, beliefs: Beliefs) -> Decision | None:
    return _watch(request, beliefs, "stopped", "whenever {} goes down or comes back")


@skill.pursues
def watching(goal: Goal, _: Beliefs) -> Decision:
    """A first look, so that Nora does not call something back that was never away."""
    args, until = goal.args, goal.args["until"]
    if not goal.results:
        return _look(args)
    if error := goal.results[-1].error:
        return fail(could_not(goal, error))
    if goal.results[-1].value == []:
        return fail(could_not(goal, "it is no longer listed"))
    status = _latest(goal)
    if goal.results[-1].source.endswith(".watch"):
        return finish(_news(status), status)
    if until == "up" and status["ok"]:
        return finish(sentence(f"{_spoken(args)} is already up"), status)
    if until == "down" and status["ok"] is False:
        return finish(f"It already has. {_state(status)}", status)
    parameter = "camera" if args["surface"] == "cameras" else "host"
    watch = call(f"{args['surface']}.watch", **{parameter: args["name"]}, until=until)
    return watch + say(_state(status)) if until == "stopped" and not status["ok"] else watch


@skill.notices("network")
@skill.notices("cameras")
def changed(event: dict[str, Any], _: Beliefs) -> Decision:
    return say(_news(event["changed"]))


@skill.hears(
    *_each(
        "(how long|for how long|since when) has {it} been (down|up|offline|online|out) [for]",
        "how long was {it} (down|offline|out) [for]",
        "when did {it} (go (down|offline)|come back [(up|online)]|stop working)",
        "when was {it} last (up|down|online|offline|seen|working)",
        "(has {it} been (down|offline)|how (often|many times) (has|did) {it} (gone|go|been) down)"
        " [(today|lately|recently)]",
    )
)
def how_long(request: Request, beliefs: Beliefs) -> Decision | None:
    args = _subject(request)
    counting = bool(re.search(r"\b(often|times)\b|^has\b", words(request.intent.text)))
    started = begin(
        dating, f"Check {_spoken(args)}", "its state is dated", counting=counting, **args
    )
    return yielding(started, request, beliefs)


@skill.reports(lambda goal, _: _look(goal.args))
def dating(_: Any, goal: Goal, beliefs: Beliefs) -> Decision:
    status, now = _latest(goal), beliefs.now
    if status["ok"] is None:
        return fail(_state(status))
    spells = beliefs.world(f"{goal.args['surface']}/history/{status['name']}", [])
    outcome = _history(status, _spoken(goal.args), spells, now)
    if goal.args["counting"]:
        outages = sum(not spell["ok"] and now - spell["seen"] < DAY for spell in spells)
        outcome = f"I have seen {count(outages, 'outage')} in the last day. {outcome}"
    return finish(outcome, status)


def _history(status: dict[str, Any], name: str, spells: list[dict[str, Any]], now: float) -> str:
    """Nora knows only what she saw when she looked, and says so."""
    state, other = ("up", "down") if status["ok"] else ("down", "up")
    if not spells or spells[-1]["seen"] - spells[-1]["since"] < FIRST_SIGHT_SECONDS:
        said = f"{name} is {state}, but I don't know since when."
    else:
        since = spells[-1]["since"]
        clock = f", since {clock_time(since)}" if 60 <= now - since < DAY / 2 else ""
        said = f"As far as I have seen, {name} has been {state} for {_span(now - since)}{clock}."
        said += " I wasn't watching all that time." * (spells[-1].get("gap", 0) > UNWATCHED_SECONDS)
    if len(spells) > 1:
        length = spells[-1]["since"] - spells[-2]["since"]
        said += f" I last saw it {other} {ago(now - spells[-2]['seen'])}."
        watched = spells[-1]["since"] - spells[-2]["seen"] <= UNWATCHED_SECONDS
        said += f" That lasted about {_span(length)}." * (status["ok"] and watched)
    return sentence(said)


def _span(seconds: float) -> str:
    return ago(seconds).removesuffix(" ago") if seconds >= 60 else count(round(seconds), "second")
