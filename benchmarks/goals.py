"""Replies with 50 goals running, against an idle Nora: python -m benchmarks.goals

The goals are 49 watches on hosts and a check of a camera that hangs, all on loopback.
"""

import statistics
import tempfile
import time
from pathlib import Path

from benchmarks.spoken import GENERAL, percentile, reply_latencies, summary
from nora.cell import Cell
from nora.goals import RUNNING, open_goals
from nora.home import Home
from nora.policy import OWNER
from tests.support.appliance import Appliance, eventually, free_port
from tests.support.cameras import hung_camera, inventory

GOALS = 50
TYPED = ["what time is it", "what is the date today", "who are you", "is box 50 up"]
ROUNDS = 50
HOSTS = "name,address\n" + "".join(f"box {n},127.0.0.{n}\n" for n in range(1, GOALS + 1))


def running(nora):
    goals = open_goals(Cell.open(Home(nora.home), OWNER))
    return [goal for goal in goals if goal.status in RUNNING]


def typed(*clients):
    """The median ms of each, asked in turn so that both meet the same noise."""
    spans = [[] for _ in clients]
    for text in TYPED * ROUNDS:
        for client, each in zip(clients, spans, strict=True):
            start = time.perf_counter()
            client.say(text, wait=True)
            each.append((time.perf_counter() - start) * 1e3)
    return map(statistics.median, spans)


def main():
    with tempfile.TemporaryDirectory() as folder, hung_camera() as camera:
        files = {"hosts.csv": HOSTS, "cameras.csv": inventory(porch=camera.url)}
        settings = "[cameras]\ntimeout = 300\n[display]\nport = {}\n"
        with (
            Appliance(Path(folder) / "idle", settings.format(free_port()), files) as idle,
            Appliance(Path(folder) / "busy", settings.format(free_port()), files) as busy,
        ):
            with idle.start().client() as resting, busy.start().client() as working:
                for text in [*(f"watch box {n}" for n in range(1, GOALS)), "check the cameras"]:
                    working.start(text)
                eventually(lambda: len(running(busy)) == GOALS)
                before, after = typed(resting, working)
            print(f"typed, idle: {before:.1f} ms")
            print(f"typed, {GOALS} goals: {after:.1f} ms, {after / before:.2f} times idle")
            idle.kill()
            busy.kill()
            before, after = (reply_latencies(nora, GENERAL[:8], lead_in=2) for nora in (idle, busy))
            ratio = percentile(after) / percentile(before)
            print(f"spoken, idle: {summary(before)}")
            print(f"spoken, {len(running(busy))} goals: {summary(after)}, {ratio:.2f} times idle")


if __name__ == "__main__":
    main()
