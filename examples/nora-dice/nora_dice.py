"""A plug-in: the surface throws a die, and the skill asks it to."""

import random
from typing import Annotated

from pydantic import Field

from nora.goals import Goal
from nora.surface import Surface, reads
from supervisor.beliefs import Beliefs
from supervisor.decision import Decision, begin, finish
from supervisor.skill import Request, Skill


class Dice(Surface):
    name = "dice"

    @reads()
    async def roll(self, sides: Annotated[int, Field(ge=2, le=100)] = 6) -> int:
        """Throw one die."""
        return random.randint(1, sides)


skill = Skill(offer=lambda _: "roll dice")


@skill.hears("(roll|throw) (a|the) [{number} sided] (die|dice)")
def asked(request: Request, beliefs: Beliefs) -> Decision:
    usual = beliefs.settings.plugins.get("dice", {}).get("sides", 6)
    return begin(rolled, "Roll a die", "it has landed", sides=request.get("number", usual))


@skill.reports("dice.roll")
def rolled(face: int, goal: Goal, _: Beliefs) -> Decision:
    return finish(f"It's a {face} out of {goal.args['sides']}.")
