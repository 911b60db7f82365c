"""Steering one goal, and what to say about it."""

import re
from collections import Counter

from nora.goals import HELD, RUNNING, Goal, Status, load_goal
from nora.language.grammar import Match
from nora.language.phrasing import listing, lower_first, sentence
from nora.language.text import is_question, is_request, plain, words
from nora.messages import Verb
from supervisor.beliefs import Beliefs
from supervisor.decision import Decision, clarify, say, steer
from supervisor.meaning import content_words
from supervisor.questions import MODEL

AMENDABLE = 5  # The latest goals of each kind, so that many goals do not slow every reply.
REPORTED_ALOUD = 4
OFFERED_ALOUD = 5
CHOSEN = "work.chosen"
LATELY = 12  # Goals.
_AMENDING = re.compile(
    r"(also|and also|actually|instead|only|skip|leave out|ignore|make (it|that|them|sure)|but"
    r"|do not|no need to|include|mention|without|not|it (should|must|needs|has to))\b"
    r"|.* (too|as well|instead)$"
)
_EDITING = re.compile(r".*\b(make|add|put|change|keep|take|remove|sign|shorten|use)\b")
_CONTINUING = re.compile(r"(and|with|for|no|preferably|ideally|nothing|something|just)\b")
DONE: dict[Verb, str] = {"pause": "Paused", "resume": "Resumed", "stop": "Stopped"}


def in_focus(beliefs: Beliefs) -> Goal | None:
    """The open goal that the talk was last about."""
    return beliefs.goals.get(beliefs.focus.goal or "")


def root_of(goal: Goal, beliefs: Beliefs) -> Goal:
    return root_of(beliefs.goals[goal.parent], beliefs) if goal.parent else goal


def objection(goal: Goal, verb: Verb, beliefs: Beliefs, sweeping: bool = False) -> str:
    """Why it is not to be paused or stopped, if it is not. `sweeping`: with everything else."""
    objector = beliefs.skills.objectors.get(goal.pursuit)
    return objector(goal, verb, sweeping, beliefs) if objector and verb in ("pause", "stop") else ""


def is_standing(goal: Goal, beliefs: Beliefs) -> bool:
    """A watch or a schedule, which the person has long stopped thinking of."""
    specs = (beliefs.effectors.get(owed.call.effector) for owed in goal.owed.values())
    return bool(goal.wake_at) or any(spec and spec.endless for spec in specs)


def lately_ended(beliefs: Beliefs) -> list[Goal]:
    last = beliefs.note("last-goal", 0)
    ids = (f"g{number}" for number in range(max(1, last - LATELY + 1), last + 1))
    ended = (load_goal(beliefs.cell, goal_id) for goal_id in ids if goal_id not in beliefs.goals)
    return [goal for goal in ended if goal and goal.parent is None]


def candidates(verb: Verb, beliefs: Beliefs) -> list[Goal]:
    """The goals that a verb could sensibly be meant for."""
    statuses = {"pause": RUNNING, "resume": HELD}.get(verb, (*RUNNING, *HELD))
    return [goal for goal in beliefs.work if goal.status in statuses]


def task(goal: Goal) -> str:
    return lower_first(goal.title)


def apply(goal: Goal, verb: Verb, text: str, beliefs: Beliefs) -> Decision:
    if verb == "progress":
        return say(progress(goal)) + steer(goal.id, verb)
    if verb == "amend":
        return _amend(goal, text, beliefs) or say(f'I can\'t change "{task(goal)}" in that way.')
    if verb == "answer":
        asked = goal.status in (Status.ASKING, Status.SUSPENDED)
        return steer(goal.id, verb, text) if asked else say("I haven't asked anything about that.")
    if goal not in candidates(verb, beliefs):
        return say(f"That is already {'running' if verb == 'resume' else goal.status}.")
    if reason := objection(goal, verb, beliefs):
        return say(reason)
    return say(f"{DONE[verb]}: {task(goal)}.") + steer(goal.id, verb)


def by_id(goal_id: str, verb: Verb, text: str, beliefs: Beliefs) -> Decision:
    if goal := beliefs.goals.get(goal_id):
        return apply(root_of(goal, beliefs), verb, text, beliefs)
    ended = load_goal(beliefs.cell, goal_id)
    return say(progress(ended) if ended else f"I have no goal {goal_id}.")


def progress(goal: Goal) -> str:
    title, report = goal.title.rstrip(".?!"), goal.progress
    match goal.status:
        case Status.DONE | Status.FAILED:
            # The timer that it set may still be running, and what it found may have changed.
            ended = "I've done that." if goal.status == Status.DONE else "That has ended."
            return f"{ended} At the time I said: {goal.outcome}" if goal.outcome else ended
        case Status.STOPPED:
            return f"{title}: stopped."
        case Status.SUSPENDED:
            return f"{title}: stuck. {goal.outcome}"
        case Status.ASKING:
            return f"{title}: waiting for your answer. {goal.awaiting}"
    parts = ["paused"] if goal.status == Status.PAUSED else []
    if report and report.total:
        parts.append(f"{report.done} of {report.total} done")
    if report and report.outstanding:
        left = report.total - report.done
        names = listing(report.outstanding) if left <= len(report.outstanding) else ""
        parts.append(f"still waiting for {names or f'{left}, among them {report.outstanding[0]}'}")
    if report and report.text:
        parts.append(report.text)
    return sentence(f"{title}: {', '.join(parts) or 'still working on it'}")


def which(verb: Verb, goals: list[Goal]) -> Decision:
    options = {
        task(goal): Match(intent=CHOSEN, slots={"goal": goal.id, "verb": verb}) for goal in goals
    }
    if len(options) == 1:
        ((name, match),) = options.items()
        return clarify(f'Shall I {verb} "{name}"?', {"yes": match})
    return clarify(f"Which one: {listing(list(options), 'or', OFFERED_ALOUD)}?", options)


def report(goals: list[Goal]) -> Decision:
    if not goals:
        return say("I'm not working on anything.")
    lines = [progress(goal) for goal in goals[-REPORTED_ALOUD:]]
    if len(goals) > REPORTED_ALOUD:
        lines.insert(0, f"I have {len(goals)} jobs. Here are the latest.")
    focus = steer(goals[0].id, "progress") if len(goals) == 1 else Decision()
    return say(" ".join(lines)) + focus


def _amend(goal: Goal, text: str, beliefs: Beliefs) -> Decision | None:
    if goal.pursuit == MODEL:
        return say("I'll take that into account.") + steer(goal.id, "amend", text)
    amender = beliefs.skills.amenders.get(goal.pursuit)
    return amender(goal, text, beliefs) if amender else None


def amendment(text: str, beliefs: Beliefs) -> Decision | None:
    """Each skill knows what can be changed about its own goals. The latest goal is asked first."""
    goals = sorted(beliefs.work, key=lambda goal: (goal.id != beliefs.focus.goal, -goal.created))
    offered: Counter[str] = Counter()
    for goal in (goal for goal in goals if goal.pursuit in beliefs.skills.amenders):
        offered[goal.pursuit] += 1
        if offered[goal.pursuit] <= AMENDABLE and (decision := _amend(goal, text, beliefs)):
            return decision
    return None


def amendment_for_model(text: str, beliefs: Beliefs, by_name: bool = False) -> Decision | None:
    """An afterthought goes to the model's goal that it mentions, or to the one just spoken of."""
    goals = [goal for goal in beliefs.work if goal.pursuit == MODEL and not goal.read_only]
    if not goals or (is_question(text) and not _AMENDING.match(plain(text))):
        return None
    said, focus = words(text), beliefs.focus
    amending = _AMENDING.match(plain(text)) or _AMENDING.match(said)
    # "The letter" is the one being written; "a letter" is another.
    mentions = content_words(text if amending else " ".join(re.findall(r"\bthe (\w+)", said)))
    mentioned = [goal for goal in goals if content_words(goal.title) & mentions]
    if len(mentioned) == 1 and (amending or _EDITING.match(said) or not is_request(text)):
        return _amend(mentioned[0], text, beliefs)
    continuing = focus.goal_at >= focus.at and _CONTINUING.match(said) and not is_request(text)
    if (amending or continuing) and not by_name and (goal := in_focus(beliefs)) and goal in goals:
        return _amend(goal, text, beliefs)
    return None
