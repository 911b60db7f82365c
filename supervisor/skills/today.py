"""The time and the date."""

from datetime import datetime

from nora.language.phrasing import clock_time
from supervisor.beliefs import Beliefs
from supervisor.decision import Decision, say
from supervisor.skill import Request, Skill

skill = Skill(offer=lambda _: "tell the time and the date")


@skill.hears(
    "[<tell>] what time (is it|it is) [here]",
    "[(<give>|<tell>|do you have|have you got|got)] [the] [(current|local|exact)] time",
    "<tell> what the time is",
    "how late is it",
    like=["what time is it"],
)
def time_now(_: Request, beliefs: Beliefs) -> Decision:
    return say(f"It's {clock_time(beliefs.now)}.")


@skill.hears(
    "[(<give>|<tell>)] [the] [(current|today's|todays)] date [today]",
    "[<tell>] (what|which) (day|date) [of the (week|month)] (is it|it is|is today) [today]",
    "what is (today|the day [today])",
    like=["what is the date today"],
)
def date_today(_: Request, beliefs: Beliefs) -> Decision:
    return say(f"It's {datetime.fromtimestamp(beliefs.now):%A, %B %-d, %Y}.")
