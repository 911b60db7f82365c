"""The wake word, pauses, echo and speakers, through `nora run`.

python -m benchmarks.listening wake [--snr 10] [--over noise|speech]
python -m benchmarks.listening others     # false replies, and CPU under other speech
python -m benchmarks.listening pauses
python -m benchmarks.listening echo --decibels -10 [--minutes 10]
python -m benchmarks.listening speakers
"""

import argparse
import base64
import itertools
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks import recordings
from benchmarks.latency import CHANGES, LONG_REPLY, QUESTIONS, files
from benchmarks.peer import Meter
from benchmarks.spoken import percentile, scene_of
from device.audio.samples import level, resampled, to_pcm
from device.hearing.speakers import without_pauses
from tests.support.appliance import Appliance, eventually
from tests.support.room import VirtualRoom
from tests.support.speech import CORI, JOHN, LJ, RATE, VOICED, Scene, play, sounds, spoken

NO_FOLLOW_UP = "[voice]\nfollow_up = 0"
# Each half is a real request, or the start of one. Half of these would change something.
SPLIT = [
    "turn on the | bed light",
    "turn off the light | in the kitchen",
    "set a timer for | ten minutes",
    "is the media server | up",
    "what model is | the garden camera",
    "turn on the lamp | in ten minutes",
    "what is the address | of the printer",
    "set the bed light | to fifty percent",
    "is the front door | locked",
    "add milk | to the shopping list",
    "what is twelve | times seven",
    "turn off all the lights | except the lamp",
    "can you check | the cameras",
    "set a timer for one hour | and ten minutes",
    "tell me if the | printer is online",
    "switch the standing light | on",
    "which lights | are on",
    "remind me to | call the plumber at six",
    "what's the temperature | of the EcoBee",
    "dim the | kitchen light",
]


def other_speech():
    return np.concatenate(
        [without_pauses(clip.samples) for clip in recordings.clips("other-speech")]
    )


def wake(folder, options):
    """Three voices, each also made higher and lower by playing it faster and slower."""
    speakers = itertools.cycle(itertools.product((1, 0.88, 1.12), (JOHN, CORI, LJ)))
    forms = itertools.cycle(["Nora, ", "Hey Nora, ", "Nora ", "Okay Nora, "])
    # A long reply would still be playing, and talking over Nora needs no name.
    brief = [text for text in QUESTIONS + CHANGES if "camera" not in text]
    requests = [
        recordings.at_level(
            resampled(spoken(text.replace("Nora, ", form), voice), round(RATE * speed), RATE)
        )
        for text, (speed, voice), form in zip(brief * 2, speakers, forms, strict=False)
    ][: options.count]
    scene = scene_of(requests, lead_in=5, gap=4.5)
    if options.snr is not None:
        recordings.add_noise(
            scene, options.snr, other_speech() if options.over == "speech" else None
        )
    with recordings.household(folder, files(), NO_FOLLOW_UP) as (nora, _):
        play(nora, scene)
        heard = recordings.heard_in(nora, scene)
    print(*heard, sep=" | ")
    print(f"Woken by {sum(map(bool, heard))} of {len(heard)}")


def others(folder, options):
    talk, scene, percents = other_speech(), Scene(), []
    scene.say(recordings.at_level(talk))
    for name in ("wake", "speakers", "commands", "noise")[: 4 * (not options.short)]:
        for clip in recordings.clips(name):
            scene.say(recordings.at_level(clip.samples)).wait(0.3)
    with recordings.household(folder) as (nora, _):
        seconds = len(talk) / RATE
        played = play(
            nora, scene, lambda: percents.append(Meter(nora.process.pid).percent_of_a_core(seconds))
        )
        print(
            f"In {scene.seconds:.0f} s: {len(sounds(played))} sounds", nora.conversation("person")
        )
    print(f"CPU under {seconds:.0f} s of unbroken speech: {percents[0]:.1f}% of a core")


def pauses(folder, _):
    scene = Scene()
    for number, request in enumerate(SPLIT):
        first, second = request.split(" | ")
        voice = (JOHN, LJ)[number % 2]
        scene.say(f"Nora, {first},", voice).wait(0.36).say(f"{second}.", voice).wait(5)
    with recordings.household(folder, files()) as (nora, _):
        voiced = np.flatnonzero(np.abs(play(nora, scene)) > VOICED) / RATE
        intents = nora.dump()["streams"]["intents"]
        print(*recordings.heard_in(nora, scene)[1::2], sep=" | ")
    final = np.array(
        [
            e["at"] - nora.ready_on_the_wall
            for e in intents
            if e["value"]["text"] and not e["value"]["tentative"]
        ]
    )
    halves = list(zip(scene.spans[::2], scene.spans[1::2], strict=True))
    for label, moments in (("Answered", voiced), ("Acted on", final)):
        early = [
            r
            for r, (a, b) in zip(SPLIT, halves, strict=True)
            if ((moments > a[1]) & (moments < b[1])).any()
        ]
        print(f"{label} early: {len(early)} of {len(SPLIT)} {early}")
    print(f"Pause p50 {percentile([1000 * (b[0] - a[1]) for a, b in halves]):.0f} ms")


def echo(folder, options):
    """The echo's level is relative to the person's voice."""
    with VirtualRoom(0) as room, Appliance(folder / "home", environment=room.environment) as nora:
        client, loudspeaker = nora.start(audio=True).client(), room.record()
        give_up = time.monotonic() + 60 * options.minutes
        while time.monotonic() < give_up:
            before = len(nora.conversation("nora"))
            client.call(
                "voice.announce", text=f"Nora here. {LONG_REPLY} Turn off the lights, Nora. Stop."
            )
            time.sleep(12)
            eventually(lambda before=before: len(nora.conversation("nora")) > before, 60)
        remarks = [entry["value"] for entry in nora.dump()["streams"]["conversation"]]
        broken = [remark for remark in remarks if remark["cut_off"] or remark["who"] == "person"]
        print(
            f"In {options.minutes} min of its own speech: {len(broken)} self-interruptions {broken}"
        )
        events = [entry["value"]["event"] for entry in nora.dump()["streams"]["trace"]]
        print(f"Times that it paused and went on: {events.count('paused in vain')}")
        wanted, caught = level(without_pauses(loudspeaker())) / 10 ** (options.decibels / 20), 0
        for number in range(options.count):
            client.call("voice.announce", text=LONG_REPLY)
            time.sleep(2 + number % 5 * 0.3)
            said = spoken(
                ("Stop.", "Nora, stop talking.", "Hold on.", "Nora, be quiet.")[number % 4],
                (JOHN, CORI)[number // 4 % 2],
            )
            room.speak(np.clip(said * np.float32(wanted / level(without_pauses(said))), -1, 1))
            time.sleep(2.5)
            caught += np.abs(loudspeaker()[-RATE:]).max() < VOICED
            client.say("stop")
            time.sleep(2)
        print(f"Barge-ins caught with echo at {options.decibels} dB: {caught} of {options.count}")


def speakers(folder, _):
    """Each in turn is the stranger. Take 0 of each digit enrols; the rest test, 2 s at a time."""
    takes = {}
    for path in sorted((recordings.AUDIO / "speakers").glob("*/*.wav")):
        takes.setdefault((path.parent.name, path.stem.endswith("_0")), []).append(
            recordings.read_recording(path, 5)
        )
    names, right, accepted = sorted({name for name, _ in takes}), [], []

    def encoded(samples):
        return base64.b64encode(to_pcm(samples)).decode()

    def identities(name):
        speech = np.concatenate(takes[name, False])
        parts = (
            speech[start : start + 2 * RATE] for start in range(0, len(speech) - 2 * RATE, 2 * RATE)
        )
        return [client.call("voice.identify", pcm=encoded(part))["name"] for part in parts]

    with Appliance(folder / "home") as nora, nora.start().client() as client:
        for name in names:
            client.call("voice.enrol", name=name, pcm=encoded(np.concatenate(takes[name, True])))
        for name in names:
            right += [found == name for found in identities(name)]
            client.call("voice.forget_speaker", name=name)
            accepted += [found is not None for found in identities(name)]
            client.call("voice.enrol", name=name, pcm=encoded(np.concatenate(takes[name, True])))
    print(
        f"Right {sum(right)} of {len(right)}; strangers accepted {sum(accepted)} of {len(accepted)}"
    )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (wake, others, pauses, echo, speakers)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("part", choices=parts)
    parser.add_argument("--snr", type=float)
    parser.add_argument("--over", choices=["noise", "speech"], default="noise")
    parser.add_argument("--count", type=int, default=36)
    parser.add_argument("--decibels", type=float, default=-10)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--short", action="store_true", help="only the coffee orders")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        parts[arguments.part](Path(scratch), arguments)
