"""Measuring a real Nora's spoken replies. Other benchmarks put their load on it.

with Appliance(home, files=HOSTS) as nora:
    print(summary(reply_latencies(nora, during=lambda: nora.say("check the cameras"))))
"""

import numpy as np

from tests.support.speech import RATE, VOICED, Scene, play

HOSTS = {"hosts.csv": "name,address\nNAS,127.0.0.1\nmedia server,127.0.0.2\nprinter,127.0.0.3\n"}
# They need no hosts, cameras or devices.
GENERAL = [
    "Nora, what time is it?",
    "Nora, what's the date today?",
    "Nora, what day is it?",
    "Nora, who are you?",
    "Nora, tell me the time.",
    "Nora, what is the date?",
] * 2
SECONDS_FOR_A_REPLY = 4


def scene_of(requests, lead_in=1.0, gap=SECONDS_FOR_A_REPLY):
    scene = Scene(lead_in)
    for request in requests:
        scene.say(request).wait(gap)
    return scene


def reply_latencies(nora, requests=GENERAL, during=lambda: None, lead_in=1.0):
    """Starts the Appliance, calls `during` once it is ready, and returns ms or None a request."""
    scene = scene_of(requests, lead_in)
    played = play(nora, scene, during)
    return latencies(scene, played, answers_began(nora))


def answers_began(nora):
    """When Nora began each line that was not a filler, on the recording's clock."""
    trace = nora.dump()["streams"].get("trace", [])
    said = (entry for entry in trace if entry["value"]["event"] == "said")
    return [entry["at"] - nora.ready_on_the_wall for entry in said if not entry["value"]["filler"]]


def latencies(scene, played, answers=None):
    """From each request's last voiced sample to its answer's first, in the sound itself.

    `answers` serves only to pass over chimes and fillers, so it can only make a figure larger.
    """
    voiced = np.flatnonzero(np.abs(played) > VOICED) / RATE
    limits = [start for start, _ in scene.spans[1:]] + [np.inf]
    found = []
    for (_, end), limit in zip(scene.spans, limits, strict=True):
        began = end if answers is None else min((at for at in answers if at > end), default=limit)
        after = voiced[(voiced > max(end, began - 0.02)) & (voiced < limit)]
        found.append(1000 * (after[0] - end) if len(after) and began < limit else None)
    return found


def percentile(milliseconds, which=50):
    answered = [ms for ms in milliseconds if ms is not None]
    return float(np.percentile(answered, which)) if answered else float("nan")


def summary(milliseconds):
    answered = sum(ms is not None for ms in milliseconds)
    p50, p95 = percentile(milliseconds), percentile(milliseconds, 95)
    return f"p50 {p50:.0f} ms, p95 {p95:.0f} ms, {answered} of {len(milliseconds)} answered"
