"""`nora benchmark`: a scratch Nora hears recorded requests, and its loudspeaker is measured."""

import itertools
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
import soundfile

from appliance.child import nora_in
from device.audio.samples import HEARING_RATE as RATE
from device.audio.samples import Samples, resampled, silence
from device.speaking.synthesiser import AUDIBLE, Synthesiser
from nora import models
from nora.cell import Cell
from nora.errors import NoraError
from nora.home import Home
from nora.policy import OWNER
from nora.settings import Settings
from nora.settings.voice import VoiceSettings

REQUESTS = ("what time is it?", "what is twelve times seven?", "what day is it?", "who are you?")
SETTLE_SECONDS, REPLY_SECONDS = 2, 6


def measure(count: int, idle_seconds: int) -> None:
    voice = Settings.load(Home()).of(VoiceSettings)
    recogniser = models.recogniser(voice.recogniser)
    recording, ends = _recording(Synthesiser(voice.name), count, SETTLE_SECONDS + idle_seconds + 1)
    with tempfile.TemporaryDirectory() as scratch:
        home, mic, speaker = Home(scratch), Path(scratch, "mic.wav"), Path(scratch, "speaker.wav")
        chosen = f'name = "{voice.name}"\nrecogniser = "{recogniser}"\nchimes = false'
        home.settings.write_text(f"[voice]\n{chosen}\n[display]\nport = 0\n")
        soundfile.write(mic, recording, RATE)
        print(f"Recogniser          {recogniser}", flush=True)
        _run(home, mic, speaker, idle_seconds)
        voiced = np.flatnonzero(np.abs(soundfile.read(speaker)[0]) > AUDIBLE) / RATE
        traced = [entry.value for entry in Cell.open(home, OWNER).read("trace")]
    replies = (voiced[(voiced > end) & (voiced < end + REPLY_SECONDS)] - end for end in ends)
    if not (waits := [1000 * reply[0] for reply in replies if len(reply)]):
        raise NoraError("No request was answered. Run: nora doctor")
    fillers = sum(bool(event.get("filler")) for event in traced)
    print(f"Answered            {len(waits)} of {count}, {fillers} first with a filler")
    print(
        f"Speech to answer    median {statistics.median(waits):.0f} ms, worst {max(waits):.0f} ms"
    )
    stages = [event["ms_after_speech"] for event in traced if event["event"] == "heard"]
    print(f"  recognised after  {statistics.median(s['recognised'] for s in stages):.0f} ms")


def _recording(speaker: Synthesiser, count: int, lead_in: float) -> tuple[Samples, list[float]]:
    """The sound, and the moment at which each request ends."""
    speaker.scales = [0, 1, 0]  # Without Piper's randomness, so that two runs can be compared.
    parts, ends = [silence(round(lead_in * RATE))], []
    for request in itertools.islice(itertools.cycle(REQUESTS), count):
        said = resampled(speaker.whole(f"Hey Nora, {request}"), speaker.rate, RATE)
        ends.append((sum(map(len, parts)) + np.flatnonzero(np.abs(said) > AUDIBLE)[-1]) / RATE)
        parts += [said, silence(REPLY_SECONDS * RATE)]
    return np.concatenate(parts), ends


def _run(home: Home, mic: Path, speaker: Path, idle_seconds: int) -> None:
    started = time.monotonic()
    with nora_in(home.root, [f"--mic={mic}", f"--speaker={speaker}"]) as nora:
        if not (nora.stdout and nora.stdout.readline()):
            raise NoraError("Nora did not start. Run: nora doctor")
        print(f"Start to ready      {time.monotonic() - started:.1f} s", flush=True)
        tree = [launcher := psutil.Process(nora.pid), *launcher.children(recursive=True)]
        time.sleep(SETTLE_SECONDS)
        for process in tree:
            process.cpu_percent()
        time.sleep(idle_seconds)
        print(f"Idle CPU            {sum(p.cpu_percent() for p in tree):.1f}% of one core")
        time.sleep(REPLY_SECONDS - 1)
        memory = sum(process.memory_full_info().pss for process in tree)
        print(f"Memory (PSS)        {memory / 2**20:.0f} MiB", flush=True)
        nora.wait()  # It ends with the recording.
