"""One effector call that a control on a board asked for."""

from typing import Any

from nora.bus.wire import texts_in
from nora.goals import Goal
from supervisor.beliefs import Beliefs
from supervisor.decision import Decision, Tool, finish
from supervisor.skill import Skill

skill = Skill()


def _as_requested(goal: Goal, beliefs: Beliefs) -> Decision:
    name, args = goal.args["name"], goal.args["args"]
    spec = beliefs.effectors.get(name)
    # The button shows its arguments, so whoever pressed it chose them.
    pressed = Tool(name=name, args=args, purpose=spec.purpose(args) if spec else "")
    pressed.named = texts_in(args)
    return Decision(tools=[pressed])


@skill.reports(_as_requested)
def errand(value: Any, _: Goal, __: Beliefs) -> Decision:
    return finish("Sent.", value)  # Only its surface knows whether it took effect.
