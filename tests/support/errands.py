"""A plug-in surface and skill whose work is slow, asks and hangs to order."""

import asyncio
import re
from pathlib import Path

from nora.bus.invocation import Invocation
from nora.language.text import plain
from nora.surface import Surface, changes, guarded, reads
from supervisor.decision import Create, Decision, ask, begin, call, finish, qualified, say, steer
from supervisor.skill import Skill

BRINGING = "Are you bringing anything?"
ROOMS = ["attic", "cellar", "garage"]


def plugged_in(folder):
    """The environment in which a real Nora finds this plug-in."""
    record = Path(folder) / "errands-1.dist-info"
    record.mkdir(parents=True)
    (record / "METADATA").write_text("Metadata-Version: 2.1\nName: errands\nVersion: 1\n")
    (record / "entry_points.txt").write_text(
        f"[nora.surfaces]\nerrands = {__name__}:Errands\n"
        f"[nora.skills]\nerrands = {__name__}:skill\n"
    )
    return {"PYTHONPATH": f"{folder}:{Path(__file__).parents[2]}"}


class Errands(Surface):
    name = "errands"

    @changes()
    async def email(self, call: Invocation, to: str) -> str:
        """Send an email about the barbecue."""
        bringing = await call.ask(BRINGING, about="bringing")
        self.believe("sent", [*self.belief("sent", []), f"{to}: {bringing}"])
        return bringing

    @reads()
    async def sent(self) -> list[str]:
        """List the emails that have gone."""
        return self.belief("sent", [])

    @reads(timeout=None)
    async def survey(self, call: Invocation, rooms: list[str]) -> list[str]:
        """Survey rooms. It ends only once the attic is left out."""
        while "attic" in (rooms := call.args["rooms"]) or call.paused:
            self.believe("survey", "paused" if call.paused else "running")
            call.progress(len(rooms) - 1, len(rooms), ["the attic"])
            try:
                await call.steered()
            except asyncio.CancelledError:
                self.believe("survey", "cancelled")
                raise
        return rooms

    @changes()
    async def stamp(self, label: str = "") -> str:
        """Stamp a label."""
        return label

    @guarded()
    async def shred(self) -> None:
        """Shred the papers."""


skill = Skill()


@skill.hears("email {person} [(that i am coming to|about)] the barbecue", changes=True)
def barbecue(request, _):
    return begin(arrange, "Email about the barbecue", "it is sent", to=request["person"])


@skill.pursues
def arrange(goal, _):
    if goal.results:
        return finish(goal.results[-1].value["outcome"])
    known = {"bringing": "a salad"} if goal.args["to"] == "mum" else {}
    writing = {"pursuit": qualified(send), "args": goal.args, "environment": known}
    return Decision(goals=[Create(title="Write the email", done_when="it is sent", **writing)])


@skill.reports("errands.email")
def send(bringing, goal, _):
    return finish(f"I told {goal.args['to']}: {bringing}")


@skill.hears("survey the {place}")
def start_survey(request, _):
    return begin(survey, f"Survey the {request['place']}", "each room is seen", rooms=ROOMS)


@skill.reports("errands.survey")
def survey(rooms, *_):
    return finish(f"I saw the {' and the '.join(rooms)}.")


@skill.amends(survey)
def leave_out(goal, text, _):
    room = (found := re.fullmatch(r"skip the (\w+)", plain(text))) and found[1]
    if room not in goal.args["rooms"]:
        return None
    rooms = [other for other in goal.args["rooms"] if other != room]
    return say(f"Skipping the {room}.") + steer(goal.id, "amend", text, rooms=rooms)


@skill.hears("stamp it", changes=True)
def start_stamp(*_):
    return begin(stamp, "Stamp it", "it is stamped")


@skill.reports("errands.stamp")
def stamp(*_):
    return finish("Stamped.")


@skill.hears("shred the papers", changes=True)
def start_shred(*_):
    return begin(shred, "Shred the papers", "they are shredded")


@skill.reports("errands.shred")
def shred(*_):
    return finish("Shredded.")


@skill.pursues
def enquire(goal, _):
    """Asks `question`, and then says the answer."""
    if (answer := goal.answers.get(goal.args["question"])) is not None:
        return finish(f"You said: {answer}")
    return ask(goal.args["question"], goal.args.get("choices", ()))


@skill.pursues
def repeat(goal, _):
    """Makes the calls that `labels` gives, round and round."""
    labels = goal.args["labels"]
    return call("errands.stamp", label=labels[len(goal.results) % len(labels)])
