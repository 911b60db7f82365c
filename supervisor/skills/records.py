"""Forgetting what was said, and telling of faults in Nora itself."""

from typing import Any

from nora.goals import Goal
from nora.policy import DATA
from nora.settings.data import DataSettings
from supervisor.beliefs import Beliefs
from supervisor.decision import Decision, alert, begin, finish, say
from supervisor.skill import Request, Skill

_ERASE = "(forget [about]|delete|erase|wipe|clear|remove)"
_SAID = (
    "(everything|all|all of what|what|anything|the things) [that] "
    "(i|we|you) [have] (said|say|asked|told|talked|spoke|spoken|discussed|heard) [(to|about)] [you]"
)
_HISTORY = "(conversation|conversations|chat|history|conversation history|requests|voice history)"

skill = Skill(offer=lambda beliefs: "forget what was said today" * beliefs.has(DATA))


@skill.hears(
    f"{_ERASE} [(everything|all) [(from|about|of|for)]] today",
    f"{_ERASE} {_SAID} today",
    f"{_ERASE} (everything that|what) (happened|was said) today",
    f"{_ERASE} (todays|today's|today is) {_HISTORY}",
    f"{_ERASE} [<the>|your] {_HISTORY} [(from|of|for)] today",
    like=["forget everything I said today"],
    changes=True,
)
def forget_today(_: Request, __: Beliefs) -> Decision:
    return begin(forgetting, "Forget today", "today's history is erased")


@skill.hears(
    f"{_ERASE} [all] [of] (<the>|your) [(whole|entire)] ([conversation] history|conversations)",
    f"{_ERASE} (everything|all) [that] (i|we) [have] ever (said|asked) [to] [you]",
    changes=True,
)
def forget_all(_: Request, __: Beliefs) -> Decision:
    return begin(forgetting, "Forget our history", "all history is erased", everything=True)


@skill.reports("data.forget")
def forgetting(_: int, goal: Goal, beliefs: Beliefs) -> Decision:
    what = "all our conversations" if goal.args else "today's conversation"
    working = any(other.id != goal.id for other in beliefs.work)
    kept = " and work that is still going on" * working
    return finish(f"I've forgotten {what}, apart from what you asked me to keep{kept}.")


@skill.hears(
    "how long do you (keep|store|remember) (what i say|[<the>] (conversations|history|data))",
    "do you (record|store|keep|save) (me|what i say|audio|[<the>] (voice|conversations))",
)
def retention(_: Request, beliefs: Beliefs) -> Decision:
    days = beliefs.settings.of(DataSettings).days
    return say(
        f"I keep no audio. I keep the words said to me for up to {days:g} day{'s' * (days != 1)}. "
        'Say "forget today" to erase today\'s.'
    )


@skill.notices(DATA)
def trouble(event: Any, _: Beliefs) -> Decision:
    if event["kind"] == "unstarted":
        return say(f"My {event['surface']} part didn't start. The command nora doctor says why.")
    if event["kind"] == "full":
        return alert(
            "My disk is full. Please free some space, or I'll soon be unable to save things."
        )
    lost = (
        "I lost our recent conversation, and any request that I hadn't started on."
        if event["whole"]
        else "I lost the work that I was doing, and may have lost timers and things you told me."
    )
    return alert(f"My memory file was damaged, so I've set it aside and made a new one. {lost}")
