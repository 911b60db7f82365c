"""Every feature through every interface, on a small home and a large one, as a Markdown table.

python -m benchmarks.breadth [--no-voice]
"""

import argparse
import json
import math
import re
import statistics
import time
import uuid
from collections import defaultdict
from contextlib import contextmanager, suppress
from functools import partial
from queue import SimpleQueue
from typing import NamedTuple

import psutil
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from benchmarks.appliance import median_ms
from benchmarks.cameras import memory_mib
from benchmarks.home import ready
from benchmarks.homes import LARGE, SMALL, furnished
from benchmarks.spoken import answers_began, latencies, scene_of
from nora.bus.endpoint import SOCKET, Endpoint
from nora.home import Home
from nora.policy import OWNER
from tests.support.browser import Screen, page_url
from tests.support.speech import play

INTERFACES = ("Voice", "`nora say`", "Python", "Page", "`nora call`", "MQTT")
COMMAND_ROUNDS, ROUNDS, SPOKEN_ROUNDS = 1, 7, 2
ENOUGH_MS = 300  # After three tries, one that has taken this long in all is not repeated.
SECONDS_FOR_A_REPLY = 2.4


class Feature(NamedTuple):
    text: str
    reply: str  # A pattern. A wrong reply is not timed: it ends the run.
    effector: str = ""
    args: dict = {}  # noqa: RUF012 (never changed)
    undo: str = ""  # Said after each try, so that the next meets the same home.
    spoken: bool = False
    slow: bool = False  # It waits for video, so it is tried once, from Python.


LAMP = {"devices": ["Kitchen lamp 1"]}
FEATURES = {
    "Time": Feature("what time is it", r"It's \d", spoken=True),
    "Sums": Feature("what is 15 percent of 80", "12"),
    "One host": Feature("is the NAS up", "is up", "network.ping", {"host": "NAS"}, spoken=True),
    "Every host": Feature("check all the hosts", "up", "network.check"),
    "A camera's picture": Feature("take a picture with the garden camera", "picture", slow=True),
    "Every camera": Feature("check the cameras", "working", slow=True),
    "Saved camera results": Feature("which cameras were offline", "(?i)none|all|no camera"),
    "Switch a lamp": Feature(
        "turn on lamp 1 in the kitchen", "on", "home.set", LAMP | {"state": "on"}, spoken=True
    ),
    "Ask of a lamp": Feature("is lamp 1 in the kitchen on", "is on", "home.read", LAMP),
    "Ask of every light": Feature("which lights are on", "(?i)kitchen", "home.read"),
    "Switch every light": Feature("turn off all the lights", "off"),
    "Routine": Feature("rounds", "is off"),
    "Set a timer": Feature(
        "set a pizza timer for ten minutes",
        "10 minutes",
        "clock.timer",
        {"seconds": 600, "name": "pizza"},
        undo="cancel the pizza timer",
    ),
    "Ask of timers": Feature("what timers are set", "batch", "clock.upcoming"),
    "Add to a list": Feature(
        "add milk to the shopping list",
        "(?i)milk",
        "lists.add",
        {"items": ["milk"]},
        "cross off milk",
    ),
    "Read a list": Feature("what's on the shopping list", "spare part", "lists.read"),
    "Remember": Feature("remember that the key is under the mat", "(?i)remember|noted|okay"),
    "Recall": Feature("where is the ladder", "shed", spoken=True),
    "Forget": Feature("forget about the key", "(?i)forg", undo="remember that the key is lost"),
    "Play a song": Feature("play song 42", "Song 42", "media.play", {"query": "song 42"}, "pause"),
    "Edit a board": Feature(
        "sort by name", "(?i)sort", "display.edit", {"change": {"sort": "name"}}, "undo that"
    ),
    "Disk usage": Feature("how full is the disk", "percent", "shell.usage"),
    "Ask of goals": Feature("what are you working on", "box"),
    "Steer a goal": Feature("pause watching box 1", "(?i)paus", undo="resume watching box 1"),
    "Not understood": Feature("frobnicate the widget", "can't"),
}


@contextmanager
def plain_mqtt(nora, effectors):
    """Calls as a program with only an MQTT client makes them."""
    home, replies = Home(nora.home), SimpleQueue()
    client = Client(CallbackAPIVersion.VERSION2, transport="unix")
    client.username_pw_set(OWNER, Endpoint.load(home).logins[OWNER])
    client.on_message = lambda _, __, message: replies.put(json.loads(message.payload))
    client.connect(home.socket(SOCKET))
    client.loop_start()

    def call(effector, args):
        surface, name = effector.split(".")
        sent = {"id": uuid.uuid4().hex, "effector": effector, "args": args}
        topic = f"nora/call/{surface}/{effectors[effector].kind}/{name}/{OWNER}"
        client.publish(topic, json.dumps(sent | {"deadline": time.time() + 15}))
        while (event := replies.get(timeout=60))["id"] != sent["id"] or event["kind"] == "progress":
            pass
        assert event["kind"] == "result", event

    client.subscribe(f"nora/reply/{OWNER}/+")
    yield call
    client.disconnect()


def on_the_page(screen, feature):
    """From sending the words until the page has been sent them and their answer."""
    before = screen.until(lambda view: view["conversation"])[-1]["seq"]
    screen.send("say", feature.text)

    def answer(view):
        latest = view["conversation"][-1]
        fresh = latest["seq"] > before and latest["who"] == "nora"
        return fresh and re.search(feature.reply, latest["text"]) and latest["text"]

    return screen.until(answer)


def timed(client, feature, action, rounds):
    def once():
        start = time.perf_counter()
        reply = action()
        elapsed = 1000 * (time.perf_counter() - start)
        assert not isinstance(reply, str) or re.search(feature.reply, reply), (feature.text, reply)
        if feature.undo:
            client.say(feature.undo)
        return elapsed

    times = [once()]
    while len(times) < rounds and (len(times) < 3 or sum(times) < ENOUGH_MS):
        times.append(once())
    return statistics.median(times)


def typed(nora):
    """Each feature's name, an interface, and the time."""
    with nora.client() as client, plain_mqtt(nora, client.effectors) as publish:
        ready(client)
        for name, feature in FEATURES.items():
            text, effector, args = feature.text, feature.effector, feature.args
            time_of = partial(timed, client, feature)
            say = partial(client.say, text, wait=True)
            yield name, "Python", time_of(say, 1 if feature.slow else ROUNDS)
            if feature.slow:
                continue
            yield name, "`nora say`", time_of(partial(nora.say, text, wait=True), COMMAND_ROUNDS)
            if effector:
                call = partial(nora.call, effector, **args)
                yield name, "`nora call`", time_of(call, COMMAND_ROUNDS)
                yield name, "MQTT", time_of(partial(publish, effector, args), ROUNDS)
            yield name, "Page", statistics.median(paged(nora, client, feature) for _ in range(3))


def paged(nora, client, feature):
    with Screen(page_url(nora.home)) as screen:
        screen.until(lambda view: view)
        time.sleep(0.02)  # The page rests between drawings.
        return timed(client, feature, partial(on_the_page, screen, feature), 1)


def spoken(nora):
    """The features' times, and the peak memory, with the cameras checked at the end."""
    chosen = {name: feature for name, feature in FEATURES.items() if feature.spoken}
    requests = [f"Nora, {feature.text}." for feature in chosen.values()] * SPOKEN_ROUNDS
    scene, peak = scene_of(requests, 1.5, SECONDS_FOR_A_REPLY), 0
    quiet_until = scene.seconds
    scene.say("Nora, what is the capital of France?").wait(3).say("Nora, check the cameras.").wait(
        3
    )

    def watch_memory():
        nonlocal peak
        time.sleep(quiet_until)  # Reading it stalls the processes.
        while nora.process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, memory_mib(nora.processes()))
            time.sleep(0.3)

    times = latencies(scene, play(nora, scene, watch_memory), answers_began(nora))
    times = [math.inf if ms is None else ms for ms in times]
    rounds = (times[n : len(requests) : len(chosen)] for n in range(len(chosen)))
    return dict(zip(chosen, map(statistics.median, rounds), strict=True)), peak


def measure(size, voice, table, whole):
    with furnished(size) as nora:
        whole["Warm start, `--no-audio`, ms"].append(median_ms(nora.restart, 1))
        for name, interface, milliseconds in typed(nora):
            table[name][interface].append(milliseconds)
        for command in ("goals", "status", "trace"):
            whole[f"`nora {command}`, ms"].append(median_ms(partial(nora.command, command), 5))
        whole["Memory without speech, MiB"].append(memory_mib(nora.processes()))
        if voice:
            silence = scene_of([], 30).save(nora.home / "silence.wav")
            start = partial(nora.restart, "--mic", silence, "--speaker", nora.home / "out.wav")
            whole["Warm start with speech, ms"].append(median_ms(start, 1))
            nora.kill()
            times, peak = spoken(nora)
            whole["Peak memory with speech, MiB"].append(peak)
            for name, milliseconds in times.items():
                table[name]["Voice"].append(milliseconds)


def row(*cells):
    print("|", " | ".join(cells), "|")


def pair(figures):
    return " / ".join(f"{figure:,.{int(figure < 1)}f}" for figure in figures)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--no-voice", action="store_true")
    voice = not parser.parse_args().no_voice
    table, whole = defaultdict(lambda: defaultdict(list)), defaultdict(list)
    for size in (SMALL, LARGE):
        measure(size, voice, table, whole)
    row("Small / large home, ms", *INTERFACES)
    row("---", *["---:"] * len(INTERFACES))
    for name, times in table.items():
        row(name, *(pair(times[interface]) for interface in INTERFACES))
    print()
    row("The whole appliance", "Small / large home")
    row("---", "---:")
    for name, figures in whole.items():
        row(name, pair(figures))


if __name__ == "__main__":
    main()
