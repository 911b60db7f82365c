"""Spoken replies beside the Pipecat baseline, on the same WAV, in one run.

python -m benchmarks.latency synthetic   # with stages, memory and idle CPU
python -m benchmarks.latency human
python -m benchmarks.latency barge-in
python -m benchmarks.latency goals       # Nora alone, with 10 goals running
python -m benchmarks.latency one-core    # Nora alone, on one core, and then sharing it
"""

import argparse
import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from benchmarks import recordings
from benchmarks.peer import Meter, pipecat
from benchmarks.spoken import HOSTS, answers_began, latencies, percentile, scene_of, summary
from tests.support.appliance import Appliance
from tests.support.cameras import closed_camera, hung_camera, inventory
from tests.support.room import VirtualRoom
from tests.support.speech import RATE, VOICED, Scene, play

QUESTIONS = [
    f"Nora, {request}"
    for request in (
        "is the media server up?",
        "what time is it?",
        "what model is the garden camera?",
        "is the printer online?",
        "what's the date today?",
        "is the front door locked?",
        "what is the address of the printer?",
        "check the cameras.",
        "is the bed light on?",
        "which cameras were offline?",
        "what's the outdoor humidity?",
        "what is twelve times seven?",
        "can you reach the media server?",
        "what's on my shopping list?",
        "is the garage door open?",
        "how is it going?",
        "do I have any timers?",
        "which lights are on?",
        "what day is it?",
        "is the NAS up?",
    )
]
CHANGES = [
    f"Nora, {request}"
    for request in (
        "turn on the bed light.",
        "set a timer for ten minutes.",
        "add milk to the shopping list.",
        "turn off the kitchen light.",
        "cancel the timer.",
    )
]
IDLE_SECONDS = 20
LONG_REPLY = "The ferry leaves the harbour at noon and calls at every island along the coast. " * 3


def files():
    return HOSTS | {
        "cameras.csv": inventory({"garden": "Reolink RLC-810A"}, garden=closed_camera())
    }


def compare(label, ours, theirs):
    ratios = (percentile(ours, which) / percentile(theirs, which) for which in (50, 95))
    print(f"{label}\n  Nora     {summary(ours)}\n  Pipecat  {summary(theirs)}")
    print("  Ratio    p50 {:.2f}, p95 {:.2f}".format(*ratios))


def synthetic(folder):
    scene, idle, meters = scene_of(QUESTIONS + CHANGES, IDLE_SECONDS + 4, gap=5), [], []

    def measure(meter):
        meters.append(meter)
        time.sleep(3)
        idle.append(meter.percent_of_a_core(IDLE_SECONDS))

    with recordings.household(folder, files()) as (nora, _):
        played = play(nora, scene, lambda: measure(Meter(nora.process.pid)))
        ours = latencies(scene, played, answers_began(nora))
        for request, heard, ms in zip(
            QUESTIONS + CHANGES, recordings.heard_in(nora, scene), ours, strict=True
        ):
            print(f"{ms or float('nan'):6.0f} ms  {request}  [{heard}]")
        events = [entry["value"] for entry in nora.dump()["streams"]["trace"]]
    stages = [event["ms_after_speech"] for event in events if event["event"] == "heard"]
    for stage in ("lull", "recognised", "decided"):
        print(f"{stage}: {percentile([times.get(stage) for times in stages]):.0f} ms after speech")
    theirs = latencies(scene, pipecat(scene, folder, during=measure)[0])
    compare("Questions", ours[: len(QUESTIONS)], theirs[: len(QUESTIONS)])
    compare("Changes", ours[len(QUESTIONS) :], theirs[len(QUESTIONS) :])
    compare("All", ours, theirs)
    meters.append(pipecat(scene_of(QUESTIONS[:4]), folder, "--stt", "base")[1])
    print("Idle % of a core (Nora, Pipecat):", *(f"{percent:.1f}" for percent in idle))
    print("Peak PSS in MiB (Nora, Pipecat tiny, base):", *(f"{m.peak:.0f}" for m in meters))


def human(folder):
    clips = recordings.commands()
    scene, places = recordings.in_follow_up([recordings.longest_speech(c.samples) for c in clips])
    with recordings.household(folder) as (nora, _):
        ours = latencies(scene, play(nora, scene), answers_began(nora))
        we_heard = recordings.heard_in(nora, scene)
    played, _, transcripts = pipecat(scene, folder)
    theirs, they_heard = latencies(scene, played), recordings.by_span(scene, transcripts)
    asking = [
        p
        for p, clip in zip(places, clips, strict=True)
        if clip.transcript.startswith(("what", "is "))
    ]
    for label, chosen in (("Questions", asking), ("All", places)):
        compare(label, [ours[p] for p in chosen], [theirs[p] for p in chosen])
    for name, heard in (("Nora", we_heard), ("Pipecat", they_heard)):
        rate = recordings.word_error_rate([c.transcript for c in clips], [heard[p] for p in places])
        print(f"{name}'s word error rate on the cut clips: {rate:.1%}")


def barge_in(folder):
    scene = Scene()
    for number in range(8):
        scene.say("Nora, what can you do?").wait(4.5 + number * 0.07).say(
            "Nora, stop it please."
        ).wait(3)

    def times(played):
        voiced = np.flatnonzero(np.abs(played) > VOICED) / RATE
        for onset, end in scene.spans[1::2]:
            near = voiced[(voiced > onset - 0.5) & (voiced < end)]
            yield 1000 * max(0, near[-1] - onset) if len(near) else None

    with Appliance(folder / "home") as nora:
        ours = list(times(play(nora, scene)))
    compare("Barge-in", ours, list(times(pipecat(scene, folder, "--reply", LONG_REPLY)[0])))


def goals(folder):
    requests, figures = [q for q in QUESTIONS if "camera" not in q and "going" not in q][:12], []
    for count in (0, 10):
        with ExitStack() as stack:
            cameras = {f"cam{n}": stack.enter_context(hung_camera()).url for n in range(10)}
            listed = HOSTS | {"cameras.csv": inventory(**cameras)}
            nora, _ = stack.enter_context(
                recordings.household(folder / str(count), listed, "[cameras]\ntimeout = 300")
            )

            def start_goals(nora=nora, names=tuple(cameras)[:count]):
                with nora.client() as client:
                    started = [client.start(f"check the {name} camera") for name in names]
                    client.say("stop")  # Its acknowledgements, not the work.
                    assert all(goal.progress()["status"] == "waiting" for goal in started)

            scene = scene_of(requests, lead_in=6)
            figures.append(latencies(scene, play(nora, scene, start_goals), answers_began(nora)))
        print(f"{count} goals: {summary(figures[-1])}")
    print(f"Ratio p50 {percentile(figures[1]) / percentile(figures[0]):.2f}")


def one_core(folder):
    pinned, requests = ["taskset", "-c", "0"], [q for q in QUESTIONS if "camera" not in q][:10]
    with recordings.household(folder, files()) as (nora, _):
        nora.prefix, scene = pinned, scene_of(requests)
        print("One core:", summary(latencies(scene, play(nora, scene), answers_began(nora))))
        with VirtualRoom() as room, subprocess.Popen([*pinned, "sha256sum", "/dev/zero"]) as hog:
            room.callback(hog.kill)
            nora.environment |= room.environment
            client, asked = nora.start(audio=True).client(), len(nora.conversation("person"))
            before, began = client.call("voice.sound_health"), time.monotonic()
            room.speak(scene.samples())
            after, seconds = client.call("voice.sound_health"), time.monotonic() - began
            hog.kill()
            print(
                f"Beside a busy loop, in {seconds:.2f} s:", {k: after[k] - before[k] for k in after}
            )
            print(f"Requests heard: {len(nora.conversation('person')) - asked} of {len(requests)}")


if __name__ == "__main__":
    parts = {
        "synthetic": synthetic,
        "human": human,
        "barge-in": barge_in,
        "goals": goals,
        "one-core": one_core,
    }
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("part", choices=parts, nargs="?", default="synthetic")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        parts[options.part](Path(scratch))
