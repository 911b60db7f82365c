"""Requests that are made of other requests: routines, and "turn the fan off in twenty minutes"."""

import re
from datetime import datetime
from functools import lru_cache
from typing import Any

from nora.errors import BadInput
from nora.goals import Goal
from nora.language.durations import numerals
from nora.language.grammar import Match
from nora.language.phrasing import listing, lower_first, sentence
from nora.language.text import is_question, plain
from nora.language.times import take_when
from nora.scheduled import Scheduled
from nora.settings import Settings
from nora.settings.routines import Routine, RoutinesSettings
from supervisor.beliefs import Beliefs
from supervisor.decision import (
    Create,
    Decision,
    Revise,
    begin,
    finish,
    giving_way,
    otherwise,
    qualified,
    say,
    store,
)
from supervisor.questions import MODEL
from supervisor.routing import CANNOT
from supervisor.skill import Request, Skill
from supervisor.skills.clock import MAX_CHARACTERS, schedule_request
from supervisor.skills.home.acting import only_switches_off

_NAMED = re.compile(r"(?:(?:run|start|do|begin|activate) )?(?:(?:the|my|our) )?(.+?)(?: routine)?")
_TIMED = re.compile(
    r"\b(?:in|after|at|every|each) (?:\d|an? |half|noon|midn|quarter|\w*day|morn|even|night|hour)"
)
_AND_THEN = re.compile(
    r"(.{1,200}?) (?:and then|and also|and|then)"
    r" ((?:set|start|add|put|play|remind|wake|cancel|what|is|check) .+)"
)

skill = Skill(offer=lambda beliefs: "run your routines" if _routines(beliefs) else "")


def _routines(beliefs: Beliefs) -> dict[str, Routine]:
    return beliefs.settings.of(RoutinesSettings).by_name


def _key(phrase: str) -> str:
    return numerals(phrase).replace(" ", "")  # "Goodnight" is "good night".


@lru_cache(maxsize=1)
def _by_phrase(settings: Settings) -> dict[str, str]:
    routines = settings.of(RoutinesSettings).by_name.items()
    return {_key(phrase): name for name, each in routines for phrase in (name, *each.phrases)}


def _routine_for(text: str, beliefs: Beliefs) -> str | None:
    phrases, named = _by_phrase(beliefs.settings), _NAMED.fullmatch(numerals(text))
    return phrases.get(_key(text)) or phrases.get(named[1].replace(" ", "") if named else "")


@skill.parses
def hear(text: str, beliefs: Beliefs) -> Match | None:
    if name := _routine_for(text, beliefs):
        return Match(intent=qualified(start), slots={"routine": name})
    if two := _AND_THEN.fullmatch(plain(text)):
        return Match(intent=qualified(both), slots={"parts": [*two.groups()]}, open_ended=True)
    if len(text) <= MAX_CHARACTERS and _TIMED.search(numerals(text)) and not is_question(text):
        return Match(intent=qualified(later), slots={"said": numerals(text)}, open_ended=True)
    return None


@skill.hears(changes=True)
def start(request: Request, beliefs: Beliefs) -> Decision:
    return _begin_routine(request["routine"], beliefs, scheduled=False)


@skill.hears(
    "(what|which) routines (do (i|we|you) have|are there)", "(list|what are) [<the>] routines"
)
def which(_: Request, beliefs: Beliefs) -> Decision:
    if not (names := list(_routines(beliefs))):
        return say("You have no routines. Add them under routines in the settings.")
    return say(f"Your routines: {listing(names, most=12)}.")


@skill.hears(changes=True)
def both(request: Request, beliefs: Beliefs) -> Decision | None:
    """Two requests in one breath, if each is understood by itself."""
    if len(request.intent.text) > MAX_CHARACTERS:
        return None
    first, second = map(beliefs.understand, request["parts"])
    if not any(
        p.last_resort or p.clarification or _for_model(p) or _refuses(p) for p in (first, second)
    ):
        return first + second
    return None


def _for_model(decision: Decision) -> bool:
    return any(isinstance(op, Create) and op.pursuit == MODEL for op in decision.goals)


@skill.hears(changes=True)
def later(request: Request, beliefs: Beliefs) -> Decision | None:
    try:
        when, rest = take_when(request["said"], datetime.fromtimestamp(beliefs.now), strict=True)
    except BadInput:
        return None
    if not (when and rest) or _TIMED.search(rest):
        return None
    now = beliefs.understand(rest)
    if now.clarification:  # Its answer would be acted on at once.
        return otherwise(f"I'm not sure what you mean. {now.clarification.text} Ask me again.")
    if _for_model(now):
        return None
    if not now.goals:
        return giving_way(now) if _refuses(now) else None
    # The words are read again when they fall due, and by then "it" means nothing.
    titles = _titles(now)
    with beliefs.unfocused():
        for words in (rest, *map(lower_first, titles[:1])):
            if _titles(beliefs.understand(words)) == titles:
                return schedule_request(words, when, beliefs)
    return otherwise("Please say that again, with the name of what you mean.")


def _titles(decision: Decision) -> list[str]:
    return [op.title for op in decision.goals if isinstance(op, Create)]


def _refuses(decision: Decision) -> bool:
    return any(line.text.startswith(CANNOT.rstrip(".")) for line in decision.say)


def _begin_routine(name: str, beliefs: Beliefs, scheduled: bool) -> Decision:
    routine = _routines(beliefs)[name]
    quiet = scheduled and routine.speak == "problems"
    return _begin(f"Run the {name} routine", routine.do, quiet, routine=name, late=scheduled)


def _begin(
    title: str, requests: list[str], quiet: bool = False, routine: str = "", late: bool = True
) -> Decision:
    state = {"requests": requests, "quiet": quiet, "routine": routine, "next": 0, "lines": []}
    return begin(run, title, "each request has ended", late=late, **state)


@skill.pursues
def run(goal: Goal, beliefs: Beliefs) -> Decision:
    """One request at a time, each as a sub-goal. One that fails does not stop the rest."""
    args, decision = goal.args, Decision()
    lines, quiet = list(args["lines"]), args["quiet"]
    seen = args.get("seen", 0)
    for result in (result for result in goal.results if int(result.id[1:]) > seen):
        findings, seen = result.value["findings"], int(result.id[1:])
        if not quiet or result.error or (isinstance(findings, dict) and findings.get("trouble")):
            lines.append(result.value["outcome"])
    for number, request in list(enumerate(args["requests"]))[args["next"] :]:
        step, amiss = _step(request, goal, beliefs)
        lines += [line.text for line in step.say if amiss or not quiet]
        decision += Decision(goals=step.goals)
        if any(isinstance(op, Create) for op in step.goals):
            # Waking renews the budget of cycles, which is sized for one request.
            state = {"next": number + 1, "lines": lines, "seen": seen}
            return decision + Decision(goals=[Revise(args=state, wake_in=0)])
    return decision + finish(" ".join(filter(None, lines)) or ("" if quiet else "Done."))


def _step(request: str, goal: Goal, beliefs: Beliefs) -> tuple[Decision, bool]:
    if words := re.fullmatch(r"(?is)say[:,]? (.+)", request):
        return say(sentence(words[1].strip("\"'"))), False
    inner = _routine_for(request, beliefs)
    if inner and inner in _running(goal, beliefs):
        return say(f"The {inner} routine can't run itself."), True
    step = beliefs.understand(request)
    if step.clarification or (step.last_resort and not step.goals) or _refuses(step):
        why = step.clarification.text if step.clarification else step.say[0].text
        return say(f'I left out "{request}". {why}'), True
    return step, False


def _running(goal: Goal, beliefs: Beliefs) -> list[str]:
    above = _running(beliefs.goals[goal.parent], beliefs) if goal.parent else []
    return [*above, goal.args.get("routine", "")]


@skill.notices("clock")
def on_schedule(events: list[dict[str, Any]], beliefs: Beliefs) -> Decision:
    decision = Decision()
    for event in events:
        item, on_time = Scheduled(**event["item"]), not event["missed"]
        busy = item.kind == "routine" and any(
            g.args.get("routine") == item.name for g in beliefs.work
        )
        if item.kind == "routine" and on_time and item.name in _routines(beliefs) and not busy:
            decision += _begin_routine(item.name, beliefs, scheduled=True)
        if item.kind == "request" and beliefs.note(key := f"requests/{item.id}") == item.name:
            # A switch-off was a promise, and is kept however late.
            if on_time or (not item.recurs and only_switches_off(beliefs.understand(item.name))):
                decision += _carry_out(item, beliefs)
            if not item.recurs:
                decision += store(key, None)
    return decision


def _carry_out(request: Scheduled, beliefs: Beliefs) -> Decision:
    decision = _begin(sentence(request.name).rstrip("."), [request.name])
    asked_at, restored_at = (
        beliefs.cell.changed_at(f"notes/{key}") or 0
        for key in (f"requests/{request.id}", "restored")
    )
    for op in (op for op in decision.goals if isinstance(op, Create)):
        op.restored = asked_at < restored_at and not request.recurs
    return decision
