"""One effector call that a control on a board asked for."""

from nora.goals import Goal
from supervisor.beliefs import Beliefs
from supervisor.decision import Decision, call, fail, finish
from supervisor.skill import Skill, could_not

skill = Skill()


@skill.pursues
def errand(goal: Goal, beliefs: Beliefs) -> Decision:
    name, args = goal.args["name"], goal.args["args"]
    if not goal.results:
        spec = beliefs.effectors.get(name)
        return call(name, spec.purpose(args) if spec else "", **args)
    result = goal.results[-1]
    if result.error is not None:
        return fail(could_not(goal, result.error))
    return finish("Sent.", result.value)  # Only its surface knows whether it took effect.
