"""Public test sentences, and finding music in a large folder: python -m benchmarks.everyday"""

import os
import tempfile
import time
from pathlib import Path

from tests.support.appliance import SHARED, Appliance
from tests.support.everyday import write_sound
from tests.support.intents import failures


def sentences(root):
    if not (SHARED / "data/intents").is_dir():
        print("skipped: the shared sentences are not beside this checkout")
        return
    total, wrong = failures(SHARED / "data", root)
    print(f"{total - len(wrong)} of {total} sentences had the expected result; wrong: {wrong}")


def library(root, tracks):
    tone = write_sound(root / "tone.mp3", 30)
    for n in range(tracks):
        path = root / f"music/Artist {n // 100}/Album {n // 10}/{n % 10:02} Song {n}.mp3"
        path.parent.mkdir(parents=True, exist_ok=True)
        os.link(tone, path)
    with Appliance(root).start() as nora, nora.client() as client:
        spans = []
        for n in (7, 42, 77):
            start = time.perf_counter()
            assert client.say(f"play song {n}", wait=True) == f"Playing Song {n}."
            spans.append(1000 * (time.perf_counter() - start))
    print(f"{tracks:>6} tracks: first sound after {spans[0]:.0f} ms, later {min(spans):.0f} ms")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sentences(Path(scratch, "sentences"))
        for size in (100, 20_000):
            library(Path(scratch, str(size)), size)
