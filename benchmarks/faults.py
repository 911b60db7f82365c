"""Kill a random process, or all of them, in the middle of mixed work. Then count what was lost.

python -m benchmarks.faults --kills 200
"""

import argparse
import random
import sys
import tempfile
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil

from nora.cell import Cell
from nora.errors import NoraError
from nora.home import Home
from tests.support.appliance import Appliance, eventually
from tests.support.kettle import boiled, plugged_in

VICTIMS = ["mosquitto.conf", "surfaces", "supervisor", "device", "all"]
SETTINGS = "[display]\nport = 0"
NEEDED = {"voice.say", "kettle.boil", "clock.timer", "network.ping"}
LATEST_KILL_SECONDS = 0.15  # About as long as a round's requests take.
AGAIN_WHILE_STARTING = 0.2


def requests(number):
    """One round: a change that takes a moment, a timer, a check, and something to remember."""
    boil = {"effector": "kettle.boil", "args": {"cup": f"cup {number}", "seconds": 0.03}}
    return {
        "change": ("voice.request", boil),
        "timer": ("voice.say", {"text": f"set a timer for {number + 100} minutes"}),
        "finding": ("voice.say", {"text": f"is 127.0.{number // 200}.{number % 200 + 1} up"}),
        "fact": ("voice.say", {"text": f"remember that crate {number} holds bolts"}),
    }


def attempt(client, effector, args, delay):
    """The reply, or None if the request was never acknowledged."""
    time.sleep(delay)
    with client, suppress(NoraError):
        return client.call(effector, **args)


def is_whole(nora):
    with suppress(NoraError), nora.client() as client:
        return set(client.effectors) >= NEEDED and "It's" in client.say("what time is it")


def kill(nora, victim):
    if victim == "all":
        nora.restart()
        return True
    with suppress(StopIteration, psutil.Error):
        (process := nora.part(victim)).kill()
        eventually(lambda: not process.is_running())
        return True
    return False


def torment(nora, kills, chance):
    replies, killed = {}, Counter()
    with ThreadPoolExecutor(4) as pool:
        while killed.total() < kills:
            eventually(lambda: is_whole(nora), 60)
            number, latest = len(replies) // 4, LATEST_KILL_SECONDS
            for kind, request in requests(number).items():
                delay = chance.uniform(0, latest / 2)
                replies[kind, number] = pool.submit(attempt, nora.client(), *request, delay)
            time.sleep(chance.uniform(0, latest))
            victim = VICTIMS[number % len(VICTIMS)] if number < 5 else chance.choice(VICTIMS)
            killed[victim] += kill(nora, victim)
            if killed.total() < kills and chance.random() < AGAIN_WHILE_STARTING:
                time.sleep(chance.uniform(0, 1))
                killed[victim] += kill(nora, victim := chance.choice(VICTIMS))
            for kind in requests(number):
                replies[kind, number].result(60)
    eventually(lambda: is_whole(nora), 60)
    eventually(lambda: not [g for g in nora.goals() if g["status"] in ("active", "waiting")], 60)
    return {request: reply.result() for request, reply in replies.items()}, killed


def audit(nora, replies):
    """Each request's fate. Those in capitals are faults."""
    cell = Cell.open(Home(nora.home), "owner")
    receipts = {entry.value["intent"]: entry.value["goals"] for entry in cell.read("receipts")}
    intents = {e.value["text"] or e.value["args"].get("cup"): e.seq for e in cell.read("intents")}
    said = defaultdict(list)
    for line in (entry.value for entry in cell.read("say") if entry.value["kind"] != "ask"):
        said[line["intent"]].append(line["text"])
    effects = Counter(boiled(nora.home))
    effects.update(item.value["length"] for item in cell.items("world/clock/schedule/"))
    facts = str([item.value for item in cell.items("notes/facts/")])
    fates = Counter()
    for (kind, number), reply in replies.items():
        args = requests(number)[kind][1]
        seq = intents.get(args.get("text") or args["args"]["cup"])
        made = effects[{"change": f"cup {number}", "timer": (number + 100) * 60}.get(kind)]
        goals = [cell.get(f"goals/{goal}") for goal in receipts.get(seq, [])]
        if seq is None:
            fate = "LOST" if reply or made else "never acknowledged"
        elif made > 1 or len(goals) > 1:
            fate = f"DONE TWICE: {args}"
        elif len(said[seq]) > len(set(said[seq])):
            fate = f"SAID TWICE: {said[seq]}"
        elif kind == "fact":
            fate = "done" if f"crate {number} holds" in facts else "LOST"
        elif not goals or None in goals:
            fate = "LOST"
        elif goals[0]["status"] == "done":
            found = "is up" in goals[0]["outcome"] and said[seq]
            fate = "done" if (found if kind == "finding" else made) else "LOST"
        elif kind != "finding" and said[seq] and "can't tell" in goals[0]["outcome"]:
            fate = f"a {kind} cut short, and said so"
        elif kind != "finding" and goals[0]["status"] == "asking" and not made:
            fate = "delayed, and asks first"
        else:
            fate = f"FAILED: {goals[0]['status']}, made {made} times: {said[seq]}"
        fates[fate] += 1
    return fates


def fault_run(folder, kills, seed):
    with Appliance(folder / "home", SETTINGS, environment=plugged_in(folder)) as nora:
        replies, killed = torment(nora.start(), kills, random.Random(seed))
        fates = audit(nora, replies)
        if "Traceback" in nora.log:
            fates[f"TRACEBACK in the log:\n{nora.log[-3000:]}"] += 1
        return fates, killed


def faults_among(fates):
    return [fate for fate in fates if fate[0].isupper()]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=40)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        fates, killed = fault_run(Path(folder), args.kills, args.seed)
    print(f"{killed.total()} kills: {dict(killed)}\n{fates.total()} requests:")
    for fate, count in fates.most_common():
        print(f"{count:6}  {fate}")
    print(f"Lost, failed or done twice: {sum(fates[fate] for fate in faults_among(fates))}")
    sys.exit(bool(faults_among(fates)))


if __name__ == "__main__":
    main()
