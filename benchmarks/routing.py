"""How often an utterance goes to the right place while work is running, and how fast.

python -m benchmarks.routing [--misses]

It runs the real Supervisor, skills and cell on a held bus, so that each turn meets the same state.
"""

import asyncio
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import yaml

from nora.messages import Intent
from supervisor.decision import Steer, begin
from supervisor.skill import Skills
from surfaces.cameras.surface import CamerasSurface
from surfaces.network.surface import NetworkSurface
from tests.support import errands
from tests.support.desk import Desk

SCENES = yaml.load(Path(__file__).with_suffix(".yaml").read_text(), yaml.BaseLoader)
CAMERAS, HOSTS = ["garage", "porch", "garden", "driveway"], ["NAS", "printer", "router"]
ROOMS = "kitchen hall attic cellar office studio barn annex lobby yard".split()
THINGS = "north south east west upper lower front rear side inner".split()
CROWD = [f"{thing} {room} {n}" for room in ROOMS for thing in THINGS for n in range(10)]


async def never_answers(_):
    await asyncio.Event().wait()


def staged(folder, talk, skills, crowd=()):
    desk = Desk(folder, skills=skills, think=never_answers)
    desk.attach(CamerasSurface).offer_names(camera={name: name for name in [*CAMERAS, *crowd]})
    hosts = [*HOSTS, *(f"{name} box" for name in crowd)]
    desk.attach(NetworkSurface).offer_names(host={name: name for name in hosts})
    for line in talk:
        if isinstance(line, list):
            title, question, *choices = line
            desk.begin(begin(errands.enquire, title, "done", question=question, choices=choices))
        elif line == "wait":
            desk.supervisor.beliefs.focus.at = desk.supervisor.beliefs.focus.goal_at = 0
        else:
            desk.say(line)
    return desk


def route(desk, text):
    """The Decision, the reading behind it and the seconds that it took. Nothing is changed."""
    beliefs = desk.supervisor.beliefs
    before, beliefs.now = beliefs.focus.model_copy(), time.time()
    start = time.perf_counter()
    beliefs.let_focus_lapse()
    decision = desk.supervisor.router.route(Intent(text=text))
    seconds, match, beliefs.focus = time.perf_counter() - start, beliefs.focus.match, before
    return decision, match, seconds


def judge(desk, text, label):
    """Whether the turn went right, and whether it changed a goal that it should not have."""
    decision, match, _ = route(desk, text)
    steers = {(op.verb, op.goal) for op in decision.goals if isinstance(op, Steer)}
    changes = {(verb, goal) for verb, goal in steers if verb != "progress"}
    verb, *names = label.split()
    work = desk.supervisor.beliefs.work
    meant = {(verb, next(g.id for g in work if name in g.title)) for name in names}
    ours = bool(match and match.intent.startswith("work.") and match.intent != "work.one_moment")
    if asked := decision.clarification:
        found = "which" if any("verb" in m.slots for m in asked.options.values()) else "new"
    else:
        reported = " ".join(line.text for line in decision.say)
        titled = not match and any(f"{goal.title}:" in reported for goal in work)
        found = "report" if steers or titled or (ours and not is_an_order(desk, match)) else "new"
    right = changes == meant and (bool(meant) or found == verb)
    return right, bool(changes - meant), " ".join(line.text for line in decision.say) or found


def is_an_order(desk, match):
    return desk.supervisor.beliefs.grammar.phrases[match.intent].changes


async def accuracy(folder, skills):
    """For each part of the set: (text, label, right, harmful, reply) of each turn."""
    turns = defaultdict(list)
    for number, scene in enumerate(SCENES):
        desk = staged(Path(folder) / str(number), scene["talk"], skills)
        assert 1 <= len(desk.supervisor.beliefs.work) <= 5
        for part in scene.keys() - {"talk"}:
            turns[part] += [(*turn, *judge(desk, *turn)) for turn in scene[part].items()]
    return turns


async def speed(folder, skills):
    desk = staged(folder, SCENES[3]["talk"], skills, CROWD)
    texts = sorted({text for scene in SCENES for text in scene.get("tuning", ())})
    route(desk, "load the embeddings before the clock starts")
    meaning, embedded = desk.supervisor.router.paraphrases.meaning, []
    similarities = meaning.similarities
    meaning.similarities = lambda *args: embedded.append(True) or similarities(*args)
    times = defaultdict(list)
    for text in texts:
        embedded.clear()
        seconds = route(desk, text)[2]
        times["with embeddings" if embedded else "by grammar and parsers"].append(seconds * 1e3)
    templates = sum(len(phrase.sentences) for phrase in skills.phrases)
    print(f"With {templates} templates and {2 * len(CROWD):,} names:")
    for way, each in times.items():
        middle, high = statistics.median(each), statistics.quantiles(each, n=20)[-1]
        print(f"  {way}: median {middle:.2f} ms, 95th percentile {high:.2f} ms ({len(each)} turns)")


def main():
    skills = Skills([*Skills.installed().each, errands.skill])
    with tempfile.TemporaryDirectory() as folder:
        for part, turns in sorted(asyncio.run(accuracy(folder, skills)).items()):
            right, harmful = (sum(turn[column] for turn in turns) for column in (2, 3))
            share = f"{right} of {len(turns)} right ({right / len(turns):.1%})"
            print(f"{part}: {share}; {harmful} changed the wrong goal")
            for text, label, right, _, reply in turns:
                if not right and part == "tuning" and "--misses" in sys.argv:
                    print(f"  {text!r} should be {label}: {reply}")
        asyncio.run(speed(Path(folder) / "crowd", skills))


if __name__ == "__main__":
    main()
