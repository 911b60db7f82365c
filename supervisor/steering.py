"""Which goal the person means, and what to say about steering it."""

import re
from collections import Counter

from nora.goals import HELD, RUNNING, Goal, Status, load_goal
from nora.language.names import Names
from nora.language.phrasing import listing, lower_first, sentence
from nora.language.text import plain, words
from nora.messages import Verb
from supervisor.beliefs import Beliefs
from supervisor.decision import Decision, say, steer
from supervisor.meaning import content_words
from supervisor.questions import MODEL

_GENERIC = content_words(
    "job task work goal request thing stuff doing running current business all both every"
)
_JOBS = content_words("job task work goal request check scan search watch")
AMENDABLE = 5  # The latest goals of each kind, so that many goals do not slow every reply.
LATELY = 12  # Goals.
_AMENDING = re.compile(
    r"(also|and also|actually|instead|only|skip|leave out|ignore|make (it|that|sure)|but|do not"
    r"|no need to|include|mention)\b|.* (too|as well|instead)$"
)
DONE: dict[Verb, str] = {"pause": "Paused", "resume": "Resumed", "stop": "Stopped"}


def named(description: str, goals: list[Goal]) -> list[Goal]:
    """The goals whose titles hold every word of the description, or one that sounds like it."""
    wanted = content_words(description) - _GENERIC
    if not wanted:
        return []
    titles = {goal.id: content_words(goal.title) for goal in goals}
    vocabulary = Names({word: word for title in titles.values() for word in title})
    heard = [set(vocabulary.find(word).values) for word in wanted - {"check"} or wanted]
    fitting = [goal for goal in goals if all(word & titles[goal.id] for word in heard)]
    # "The camera check" is "Check the cameras" sooner than "Check the garden camera".
    exact = [goal for goal in fitting if titles[goal.id] - {"check"} == wanted - {"check"}]
    return exact or fitting


def is_vague(description: str) -> bool:
    return not content_words(description) - _GENERIC


def is_work(description: str) -> bool:
    """Whether it speaks of a job at all: "the camera check" does, "the music" does not."""
    return bool(content_words(description) & _JOBS)


def in_focus(beliefs: Beliefs) -> Goal | None:
    """The open goal that the talk was last about."""
    return beliefs.goals.get(beliefs.focus.goal or "")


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
    return say(f"{DONE[verb]}: {task(goal)}.") + steer(goal.id, verb)


def by_id(goal_id: str, verb: Verb, text: str, beliefs: Beliefs) -> Decision:
    if goal := beliefs.goals.get(goal_id):
        while goal.parent:
            goal = beliefs.goals[goal.parent]
        return apply(goal, verb, text, beliefs)
    ended = load_goal(beliefs.cell, goal_id)
    return say(progress(ended) if ended else f"I have no goal {goal_id}.")


def progress(goal: Goal) -> str:
    title, report = goal.title.rstrip(".?!"), goal.progress
    match goal.status:
        case Status.DONE | Status.FAILED:
            return f"That has ended. {goal.outcome}".strip()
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
    goals = [goal for goal in beliefs.work if goal.pursuit == MODEL]
    if not goals or not (_AMENDING.match(plain(text)) or _AMENDING.match(words(text))):
        return None
    mentioned = [goal for goal in goals if content_words(goal.title) & content_words(text)]
    focused = [goal for goal in goals if goal.id == beliefs.focus.goal and not by_name]
    meant = mentioned if len(mentioned) == 1 else focused
    return _amend(meant[0], text, beliefs) if meant else None
