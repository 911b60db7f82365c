"""Ringing on time after kill -9, and the cost of a full schedule: python -m benchmarks.scheduled"""

import statistics
import tempfile
import time
from pathlib import Path

from benchmarks.spoken import GENERAL, reply_latencies, summary
from tests.support.appliance import Appliance
from tests.support.speech import Scene, play, sounds

ITEMS = 1_000
IDLE_SECONDS = 15
TIMER_SECONDS = 12


def lateness(root):
    with Appliance(root / "killed").start() as nora:
        nora.say(f"set a timer for {TIMER_SECONDS} seconds")
        due = nora.call("clock.upcoming")[0]["due"] - time.time() + time.monotonic()
        nora.kill()
        played = play(nora, Scene(TIMER_SECONDS), lambda: stop_after(nora, due))
    return nora.ready_at + sounds(played)[0][0] - due


def stop_after(nora, due):
    time.sleep(max(0, due + 1 - time.monotonic()))
    nora.say("stop")


def fill(client):
    for n in range(ITEMS // 2):
        client.call("clock.timer", seconds=86_400 + n, name=f"number {n}")
        rule = {"at": f"{(time.localtime().tm_hour + 2 + n % 20) % 24:02}:{n % 60:02}"}
        client.call("clock.set", kind="reminder", name=f"to do thing {n}", rule=rule)


def idle_percent(nora):
    def used():
        threads = (task for p in nora.processes() for task in Path(f"/proc/{p.pid}/task").iterdir())
        return sum(int((task / "schedstat").read_text().split()[0]) for task in threads) / 1e9

    time.sleep(2)
    before = used()
    time.sleep(IDLE_SECONDS)
    return 100 * (used() - before) / IDLE_SECONDS


def typed_milliseconds(client, text, then=None):
    spans = []
    for _ in range(20):
        start = time.perf_counter()
        client.say(text, wait=True)
        spans.append(1000 * (time.perf_counter() - start))
        if then:
            client.say(then, wait=True)
    return statistics.median(spans)


def main(root):
    print(f"after kill -9, the bell began {1000 * lateness(root):.0f} ms after its time")
    for count in (0, ITEMS):
        with Appliance(root / str(count)).start() as nora:
            with nora.client() as client:
                if count:
                    fill(client)
                asking = typed_milliseconds(client, "what time is it")
                setting = typed_milliseconds(client, "set a timer for an hour", "cancel that")
            idle = idle_percent(nora)
            nora.kill()
            spoken = summary(reply_latencies(nora, GENERAL[:5]))
            print(
                f"{count:>5} items: idle CPU {idle:.3f}%; typed: the time {asking:.1f} ms,"
                f" a new timer {setting:.1f} ms; spoken {spoken}"
            )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
