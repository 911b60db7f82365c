"""Goals of one call, whose effector is chosen when the goal begins."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from nora.goals import Goal, load_goal
from supervisor.beliefs import Beliefs
from supervisor.decision import Decision, begin, call, fail, qualified
from supervisor.skill import Pursuit, Reporter, Skill, could_not


def errand(skill: Skill) -> Callable[[Reporter], Pursuit]:
    """Like `Skill.reports`, for a goal begun by `send`."""

    def register(reporter: Reporter) -> Pursuit:
        @wraps(reporter)
        def pursuit(goal: Goal, beliefs: Beliefs) -> Decision:
            if not goal.results:
                return call(goal.args["effector"], **goal.args["args"])
            if (result := goal.results[-1]).error is not None:
                return fail(could_not(goal, result.error))
            return reporter(result.value, goal, beliefs)

        return skill.pursues(pursuit)

    return register


def send(
    pursuit: Pursuit, title: str, effector: str, args: dict[str, Any], **kept: Any
) -> Decision:
    done_when = f"{effector} has answered"
    return begin(pursuit, title, done_when, effector=effector, args=args, **kept)


def just_found(pursuit: Pursuit, beliefs: Beliefs) -> Any:
    """The findings of such a goal, if the last thing said began it."""
    focus = beliefs.focus
    goal = load_goal(beliefs.cell, focus.goal) if focus.goal_at >= focus.at else None
    return goal.findings if goal and goal.pursuit == qualified(pursuit) else None


def giving_way(decision: Decision, if_so: bool = True) -> Decision:
    """As a last resort, so that a skill with a better claim to the words has them."""
    return decision.model_copy(update={"last_resort": if_so})
