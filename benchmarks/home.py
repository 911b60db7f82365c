"""The home: command latency by size, replies and disk writes under load, outages, and real data.

python -m benchmarks.home [commands] [load] [outage] [corpus] [spoken] [usual]

`corpus` needs the shared data. `spoken` and `usual` play minutes of audio, and run only if named.
"""

import multiprocessing
import random
import statistics
import sys
import tempfile
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from nora.errors import CallFailed
from tests.support import home_corpus
from tests.support.appliance import SHARED, Appliance, eventually
from tests.support.home_payloads import Trial
from tests.support.household import BASE, Household

ROOMS = (
    "Study",
    "Kitchen",
    "Lounge",
    "Bedroom",
    "Hall",
    "Attic",
    "Cellar",
    "Nursery",
    "Gym",
    "Den",
)
FITTINGS = {
    "lamp": "light",
    "socket": "plug",
    "blind": "cover",
    "probe": "temperature",
    "fan": "fan",
}
REQUESTS = 100
MESSAGES_A_SECOND = 500


def devices(count):
    fittings = list(FITTINGS.items())
    return {
        f"{ROOMS[n // 5 % 10]}/{fittings[n % 5][0]} {n // 50 + 1}": fittings[n % 5][1]
        for n in range(count)
    }


@contextmanager
def household(count, options=""):
    with (
        tempfile.TemporaryDirectory() as folder,
        Household(Path(folder, "broker"), devices(count)) as home,
        Appliance(Path(folder, "nora"), home.settings + options) as nora,
    ):
        yield home, nora


def timed_commands(home, client, requests=REQUESTS):
    """Milliseconds from the text to its MQTT command, and to its reply."""
    lamps = [name for name, kind in home.devices.items() if kind == "light"]
    chance, sent, replied = random.Random(1), [], []
    for turn in range(requests):
        room, lamp = (name := chance.choice(lamps)).split("/")
        state = ("on", "off")[turn % 2]
        start = time.monotonic()
        reply = client.say(f"Turn {state} {lamp} in the {room}")
        replied.append(1000 * (time.monotonic() - start))
        assert home.commands[-1] == (name, {"state": state.upper()}) and f"is {state}" in reply, (
            reply
        )
        sent.append(1000 * (home.commanded_at - start))
        time.sleep(0.02)
    return sent, replied


def ready(client):
    eventually(lambda: "is on" in client.say("turn on lamp 1 in the study"), 60)
    time.sleep(2.5)


def commands():
    for count in (50, 2000):
        with household(count) as (home, nora), nora.start().client() as client:
            ready(client)
            sent, _ = timed_commands(home, client)
            p50, p95 = statistics.median(sent), statistics.quantiles(sent, n=20)[-1]
            memory = sum(p.memory_full_info().pss for p in nora.processes()) / 2**20
            print(f"{count} devices: command p50 {p50:.1f}, p95 {p95:.1f} ms; {memory:.0f} MiB")


def _chatter(port, names):
    client = Client(CallbackAPIVersion.VERSION2)
    client.connect("127.0.0.1", port)
    client.loop_start()
    start = time.monotonic()
    for n in range(10**9):
        client.publish(
            f"{BASE}/{names[n % len(names)]}", f'{{"temperature": {n % 997 / 10}, "battery": 90}}'
        )
        time.sleep(max(0, start + n / MESSAGES_A_SECOND - time.monotonic()))


@contextmanager
def chatter(home):
    """From another process. The simulated devices stop listening to it, or they would be timed."""
    home.client.unsubscribe("#")
    home.client.subscribe(f"{BASE}/+/+/set")
    names = [name for name, kind in home.devices.items() if kind == "temperature"]
    process = multiprocessing.get_context("spawn").Process(target=_chatter, args=(home.port, names))
    process.start()
    try:
        time.sleep(2)
        yield
    finally:
        process.kill()
        process.join()


def load():
    with household(200) as (home, nora), nora.start().client() as client:
        ready(client)
        idle, busy = [], []
        for _ in range(3):  # In turn, so that a slow spell of the machine weighs on both.
            idle += timed_commands(home, client, 60)[1]
            with chatter(home):
                busy += timed_commands(home, client, 60)[1]
        quiet, loud = statistics.median(idle), statistics.median(busy)
        print(
            f"typed reply p50: {quiet:.1f} ms idle, {loud:.1f} ms loaded, {loud / quiet:.2f} times"
        )
        with chatter(home):
            time.sleep(2)
            written, cpu = _usage(nora)
            time.sleep(10)
            written_after, cpu_after = _usage(nora)
        print(
            f"{10 * MESSAGES_A_SECOND} messages in 10 s: {written_after - written} bytes written, "
            f"{10 * (cpu_after - cpu):.1f}% of a core"
        )


def _usage(nora):
    parts = nora.processes()
    return sum(p.io_counters().write_bytes for p in parts), sum(
        sum(p.cpu_times()[:2]) for p in parts
    )


def spoken():
    from benchmarks.spoken import percentile, reply_latencies, summary

    requests = [f"Nora, turn {state} the kitchen lights." for state in ("on", "off")] * 4
    with household(50) as (home, nora):
        idle = reply_latencies(nora, requests)
    with household(50) as (home, nora), chatter(home):
        busy = reply_latencies(nora, requests)
    print(f"spoken reply, idle: {summary(idle)}\nunder load: {summary(busy)}")
    print(f"ratio of p50s: {percentile(busy) / percentile(idle):.2f}")


def usual():
    """The two commonest spoken requests. Run it in two checkouts, in turn, to compare them."""
    from benchmarks.spoken import HOSTS, reply_latencies, summary

    requests = ["Nora, is the NAS up?", "Nora, turn on the lamp."] * 10
    with (
        tempfile.TemporaryDirectory() as folder,
        Household(Path(folder, "broker"), {"Study/lamp": "light", "Heater": "plug"}) as home,
        Appliance(Path(folder, "nora"), f"{home.settings}[display]\nport = 0", HOSTS) as nora,
    ):
        times = reply_latencies(nora, requests)
        replies = Counter(nora.conversation("nora"))
    for first, request in enumerate(requests[:2]):
        print(f"{request} {summary(times[first::2])}")
    print(dict(replies))


def outage():
    with household(50) as (home, nora), nora.start().client() as client:
        ready(client)
        home.kill_broker()
        home.commands.clear()
        print("with the broker dead:", client.say("turn on the kitchen fan"))
        time.sleep(5)
        home.start_broker()
        start = time.monotonic()
        eventually(lambda: _works(client))
        stray = [name for name, _ in home.commands if "fan" in name]
        print(
            f"a command works {time.monotonic() - start:.1f} s after its return; {len(stray)} late"
        )


def _works(client):
    try:
        return client.call("home.set", devices=["Hall lamp 1"], state="on")[0]["verdict"] == "done"
    except CallFailed:
        return False


def corpus():
    if not (data := SHARED / "data").is_dir():
        print("corpus: skipped, as the shared data is absent")
        return
    with tempfile.TemporaryDirectory() as folder:
        verdicts = home_corpus.score(Path(folder), data / "intents/en")
    print("sentences:", {name: len(said) for name, said in verdicts.items()}, verdicts["missed"])
    with household(0, 'allow = ["garage doors"]\nanswer_seconds = 1') as (home, nora):
        tally = Trial(nora.start(), home, data / "mqtt").run()
    print("things:", {name: len(things) for name, things in vars(tally).items()}, tally.failing)


if __name__ == "__main__":
    for part in sys.argv[1:] or ("commands", "load", "outage", "corpus"):
        {run.__name__: run for run in (commands, load, outage, corpus, spoken, usual)}[part]()
