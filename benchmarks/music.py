"""Requests understood over Nora's own music, in the virtual room.

python -m benchmarks.music [--folder MUSIC] [--echo DECIBELS]
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import soundfile

from nora.cell import Cell
from nora.home import Home
from nora.policy import OWNER
from tests.support.appliance import Appliance, eventually
from tests.support.room import VirtualRoom
from tests.support.speech import CORI, JOHN, LJ, spoken

REPLY_SECONDS = 5
# Each with what its reply must hold.
REQUESTS = {
    "Nora, what time is it?": "M.",
    "Nora, set a timer for twenty minutes.": "set for 20 minutes",
    "Nora, what's playing?": "This is",
    "Nora, add bread to the shopping list.": "Added bread",
    "Nora, how long is left on the timer?": "left",
    "Nora, what's twelve times seven?": "84",
    "Nora, wake me up at seven thirty.": "7:30 AM",
    "Nora, what's the date?": time.strftime("%B"),
    "Nora, what's on my shopping list?": "shopping list",
    "Nora, cancel all timers.": "timer",
    "Nora, how many feet are in a mile?": "5,280",
    "Nora, remind me in two hours to call the bank.": "in 2 hours to call the bank",
    "Nora, what alarms do I have?": "alarm",
    "Nora, what day is it?": time.strftime("%A"),
    "Nora, pause the music.": "Paused",
}


def band(path, seconds=240, rate=48_000):
    """Chords, a tune in the range of speech and drums, as loud as a pop record (-14 dBFS)."""
    random, t = np.random.default_rng(1), np.arange(rate // 4) / rate

    def note(semitone, decay):
        hertz = 110 * 2 ** (semitone / 12)
        return sum(np.sin(2 * np.pi * hertz * n * t) / n for n in range(1, 12)) * np.exp(-decay * t)

    beats = []
    for beat in range(seconds * 4):
        root = (0, 8, 3, 10)[beat // 8 % 4]
        chord = sum(note(root + step, 3) for step in (-12, 0, 7, 12))
        tune = 1.5 * note(random.choice([12, 15, 17, 19, 22, 24, 27]), 2)
        drum = random.normal(size=len(t)) * np.exp(-40 * t) * (3 if beat % 4 == 2 else 1)
        beats.append((chord + tune + drum) * np.minimum(1, (t[-1] - t) * 200))
    sound = np.concatenate(beats)
    path.parent.mkdir()
    soundfile.write(path, np.tanh(sound * 0.2 / sound.std()), rate)
    return path.parent


def main(root, options):
    folder = options.folder.resolve() if options.folder else band(root / "music/band.flac")
    voices = [spoken(text, (JOHN, CORI, LJ)[n % 3]) for n, text in enumerate(REQUESTS)]
    settings = f'[voice]\nfollow_up = 0\n[media]\nfolder = "{folder}"'
    with (
        VirtualRoom(options.echo) as room,
        Appliance(root / "home", settings, None, room.environment) as nora,
    ):
        nora.start(audio=True)
        print(nora.say("play some music", wait=True))
        cell, missed = Cell.open(Home(nora.home), OWNER), []
        time.sleep(3)
        for n, (text, wanted) in enumerate(REQUESTS.items()):
            after = cell.tail("say", 1)[0].seq
            room.speak(voices[n])
            give_up = time.monotonic() + REPLY_SECONDS
            while not cell.read("say", after) and time.monotonic() < give_up:
                time.sleep(0.1)
            time.sleep(0.5)
            eventually(lambda: cell.get("voice/state") != "speaking")
            if wanted not in (reply := " ".join(e.value["text"] for e in cell.read("say", after))):
                heard = cell.tail("intents", 1)[0].value["text"] if reply else ""
                missed.append(f"  {text!r} was heard as {heard!r}")
            time.sleep(1.5)  # The music is back at full level.
    print(
        f"understood over music: {len(REQUESTS) - len(missed)} of {len(REQUESTS)}",
        *missed,
        sep="\n",
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--folder", type=Path, help="without one, a synthesised band plays")
    parser.add_argument("--echo", type=float, default=0, help="from loudspeaker to microphone")
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), parser.parse_args())
