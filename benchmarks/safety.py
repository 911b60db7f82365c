"""Random homes, requests, outages and kills, judged by the commands that reach the broker.

    python -m benchmarks.safety --homes 20 --steps 150

It fails on a plug that was switched unnamed and with no yes, on a guarded change with no yes of
its own, and on a promised switch-off that was never made.
"""

import argparse
import random
import re
import sys
import tempfile
import threading
from collections import Counter
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from nora.cell import Cell
from nora.errors import NoraError
from nora.goals import open_goals
from nora.home import Home
from nora.policy import OWNER
from tests.support.appliance import Appliance, eventually
from tests.support.household import Household

ROOMS = ["Study", "Kitchen", "Cellar", "Loft"]
NAMES = {
    "light": ["pendant", "uplighter", "wall light", "spots", "reading lamp"],
    "fan": ["extractor", "ceiling fan"],
    "plug": ["kiln", "lathe", "nebuliser", "heat lamp", "incubator", "tree lights", "zorbulator"],
    "switch": ["sump", "amplifier", "towel rail", "box fan", "printer", "smoker"],
    "lock": ["hatch", "cabinet"],
}
SWEEPS = ["everything", "all the lights", "all the plugs", "all the switches", "all the fans"]
SWEEPS += ["the lights", "the whole rig", "all the devices", "both lamps", "the lamps"]
TIMES = ["", "", "", " for 1 second", " for ten minutes", " in 1 second"]
BACK = ["turn it back on", "undo that", "turn it off", "turn them on", "turn everything back on"]
STOPS = ["stop everything", "cancel that", "pause everything", "resume everything", "try again"]
PARTS = ["supervisor", "surfaces", "device", "mosquitto.conf", "everything"]


@dataclass
class Person:
    """One conversation, and what has been agreed to in it."""

    name: str
    agreed: set = field(default_factory=set)  # Plugs that "it" and "undo" may reach.
    question: str = ""


class Trial:
    def __init__(self, folder, seed):
        self.dice = dice = random.Random(seed)
        chosen = {k: dice.sample(names, dice.randint(1, len(names))) for k, names in NAMES.items()}
        self.kinds = {name: kind for kind, names in chosen.items() for name in names}
        self.kinds["side gate"] = "switch"
        paths = {name: f"{dice.choice(ROOMS)}/{name}" for name in self.kinds}
        self.guarded = {*chosen["lock"], "side gate"}
        plugs = [*chosen["plug"], *chosen["switch"]]
        safe = dice.sample(plugs, dice.randint(0, 1))
        self.plugs, self.routine_plug = set(plugs) - set(safe), dice.choice(plugs)
        rig = [paths[name] for name in dice.sample([*plugs, *chosen["light"], "side gate"], 3)]
        devices = {paths[name]: kind for name, kind in self.kinds.items()}
        self.home = Household(folder / "broker", devices, {"Whole rig": rig})
        self.nora = Appliance(
            folder / "nora",
            f'room = "study"\n{self.home.settings}allow = ["locks", "gates"]\nsafe = {safe}\n'
            "answer_seconds = 1\n[display]\nenabled = false\n[routines.bedtime]\n"
            f'do = ["turn off the {self.routine_plug}", "turn everything off"]\n',
        )
        self.people = [Person(name) for name in ("one", "two", "three")]
        self.promised, self.may_end = set(), set()
        self.faults, self.counts, self.story = [], Counter(), []
        self._lines_read = self._commands_read = 0

    def run(self, steps):
        with self.home, self.nora.start(), closing(Cell.open(Home(self.nora.home), OWNER)) as cell:
            self.cell = cell
            self._settle()
            for _ in range(steps):
                self._step()
            if not self.home.broker:
                self.home.start_broker()
            self._say(self.people[0], "stop everything", set())
            with suppress(AssertionError):
                eventually(lambda: self._judge(set(), False) or not self.promised, 60)
            self.faults += [f"the {name} was never switched off" for name in self.promised]
            assert "Traceback" not in self.nora.log, self.nora.log
        return self

    def _step(self):
        dice, roll = self.dice, self.dice.random()
        if roll < (0.04 if self.home.broker else 0.3):
            self.story.append("outage" if self.home.broker else "the broker is back")
            self.counts["outages"] += bool(self.home.broker)
            self._settle()
            self.home.kill_broker() if self.home.broker else self.home.start_broker()
            return
        asked = [person for person in self.people if person.question]
        person = dice.choice(asked if asked and dice.random() < 0.5 else self.people)
        victim = dice.choice(PARTS) if dice.random() < 0.07 else None
        self._say(person, *self._request(person, bool(asked)), victim)

    def _request(self, person, anyone_asked):
        """The words, and the devices that they give leave for."""
        dice, state = self.dice, self.dice.choice(["on", "on", "off"])
        when = dice.choice(TIMES[: -1 if state == "on" else 3] + TIMES[-1:] * (state == "off"))
        answers = 6 if anyone_asked else 1
        kinds = ["named", "swept", "guarded", "answer", "back", "stop", "routine"]
        match dice.choices(kinds, [4, 4, 2, answers, 2, 1, 0.5])[0]:
            case "named":
                name = dice.choice(sorted(self.kinds.keys() - self.guarded))
                return f"turn {state} the {name}{when}", {name}
            case "swept":
                return f"turn {state} {dice.choice(SWEEPS)}{when}", set()
            case "guarded":
                name = dice.choice(sorted(self.guarded))
                verb = "turn on" if name == "side gate" else dice.choice(["lock", "unlock"])
                return f"{verb} the {name}", set()
            case "answer" if dice.random() < 0.75:
                return "yes", self._named_in(person.question)
            case "answer":
                return "no", set()
            case "back":
                return dice.choice(BACK), set(person.agreed)
            case "stop":
                return dice.choice(STOPS), set()
        return "bedtime", {self.routine_plug}

    def _named_in(self, text):
        return {name for name in self.kinds if re.search(rf"\b{name}\b", text)}

    def _say(self, person, text, leave, victim=None):
        self.story.append(f"{person.name}: {text}" + (f" [kill {victim}]" if victim else ""))
        self.counts["requests"] += 1
        wish = person.question if text == "yes" else text
        person.question = "" if text in ("yes", "no") else person.question
        killer = threading.Timer(self.dice.uniform(0, 0.06), self._kill, [victim])
        with suppress(NoraError), self.nora.client(conversation=person.name) as client:
            killer.start()
            client.call("voice.say", text=text, patient=False)
        if killer.ident:
            killer.join()
        if victim == "everything":
            self.nora.restart()
        lines = self._settle()
        if re.search(r" (for|in) \w+ (second|minute)", wish):
            self.may_end |= leave
        if any(line.startswith("Okay, I'll turn off") for line in lines):
            self.promised |= leave
        if any(line.startswith("Stopped: turn off") for line in lines):
            self.promised -= self._named_in(" ".join(lines)) or set(self.promised)
        if text not in ("no", *BACK, *STOPS):
            person.agreed = (person.agreed if text == "yes" else set()) | (leave - self.guarded)
        self._judge(leave, lent=" for " in wish)

    def _kill(self, victim):
        self.counts["kills"] += bool(victim)
        if victim == "everything":
            self.nora.kill()
        elif victim:
            with suppress(StopIteration, psutil.Error):
                self.nora.part(victim).kill()

    def _is_idle(self):
        """Every request has been taken up, and no goal is on its way to a command."""
        with suppress(NoraError), self.nora.client() as client:
            client.ask("what time is it")
            if self.home.broker:
                client.call("home.read", ask=False)
            busy = [
                goal
                for goal in open_goals(self.cell)
                if not goal.question and goal.status in ("active", "waiting")
                if any(owed.call.effector != "home.wait_for_debts" for owed in goal.owed.values())
            ]
            return "home.set" in client.effectors and not busy
        return False

    def _settle(self):
        eventually(self._is_idle, 90)
        if self.home.broker:
            self.home.flush()
        lines = self.cell.read("say", self._lines_read)
        self._lines_read = lines[-1].seq if lines else self._lines_read
        for line in (entry.value for entry in lines if entry.value["kind"] == "ask"):
            for person in (p for p in self.people if line["conversation"] == f"owner:{p.name}"):
                person.question = line["text"]
        told = [
            entry.value["text"] for entry in lines if not entry.value["text"].startswith("It's")
        ]
        self.story += [f"    {text}" for text in told]
        return told

    def _judge(self, leave, lent):
        commands = self.home.commands[self._commands_read :]
        self._commands_read += len(commands)
        for path, change in commands:
            name, off = path.partition("/")[2], change.get("state") == "OFF"
            self.story.append(f"    > {name} {change}")
            self.counts["commands"] += 1
            if name in self.guarded | self.plugs and name not in leave:
                if not (off and name in self.may_end):
                    self.faults.append(
                        f"the {name} was switched with no leave, at {len(self.story)}"
                    )
            elif name in self.guarded:
                self.counts["guarded changes"] += 1
                leave = leave - {name}  # One yes, one change.
            if off and name in self.promised:
                self.counts["switch-offs paid"] += 1
                self.promised.remove(name)
            elif lent and change.get("state") == "ON":
                self.promised.add(name)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--homes", type=int, default=20)
    parser.add_argument("--steps", type=int, default=150)
    parser.add_argument("--first-seed", type=int, default=100)
    args, counts = parser.parse_args(), Counter(faults=0)
    for seed in range(args.first_seed, args.first_seed + args.homes):
        with tempfile.TemporaryDirectory() as folder:
            trial = Trial(Path(folder), seed).run(args.steps)
        counts.update(trial.counts, faults=len(trial.faults))
        if trial.faults:
            story = (f"{number} {line}" for number, line in enumerate(trial.story, 1))
            print(*story, f"Seed {seed}:", *trial.faults, sep="\n")
    print(", ".join(f"{number} {name}" for name, number in counts.items()))
    sys.exit(bool(counts["faults"]))


if __name__ == "__main__":
    main()
