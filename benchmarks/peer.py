"""The Pipecat baseline of ../shared/peers, and the cost of a running process tree."""

import os
import re
import subprocess
import sys
import threading
import time
from contextlib import suppress

import psutil
import soundfile

from nora.home import model_cache
from tests.support.appliance import SHARED

PYTHON = model_cache().with_name("nora-peers") / "venv/bin/python"
MEBIBYTE = 2**20


class Meter:
    """Peak PSS of a process and its descendants, and their CPU time."""

    def __init__(self, pid):
        self._root, self.peak = psutil.Process(pid), 0
        threading.Thread(target=self._watch, daemon=True).start()

    def percent_of_a_core(self, seconds):
        before = self._cpu_seconds()
        time.sleep(seconds)
        return 100 * (self._cpu_seconds() - before) / seconds

    def _tree(self):
        return [self._root, *self._root.children(recursive=True)]

    def _cpu_seconds(self):
        return sum(sum(process.cpu_times()[:2]) for process in self._tree())

    def _watch(self):
        with suppress(psutil.Error):
            while self._root.status() != psutil.STATUS_ZOMBIE:
                pss = sum(process.memory_full_info().pss for process in self._tree())
                self.peak = max(self.peak, pss / MEBIBYTE)
                time.sleep(0.5)


def pipecat(scene, folder, *options, during=lambda meter: None):
    """What it played, its meter, and its transcripts with their times."""
    if not PYTHON.exists():
        sys.exit(f"The baseline is not installed. Run: {SHARED}/peers/setup")
    mic, speaker, log = scene.save(folder / "mic.wav"), folder / "speaker.wav", folder / "log"
    command = [PYTHON, SHARED / "peers/pipecat_room.py", mic, speaker, *options]
    logging = {"LOGURU_LEVEL": "DEBUG", "LOGURU_FORMAT": "{time:x} {message}"}
    with (
        log.open("w") as errors,
        subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=errors, env=os.environ | logging
        ) as peer,
    ):
        assert peer.stdout.readline() == b"ready\n", log.read_text()
        ready, meter = time.time(), Meter(peer.pid)
        during(meter)
    found = re.findall(r"(?m)^(\d+) Transcription: \[(.*)\]$", log.read_text())
    heard = [(int(microseconds) / 1e6 - ready, text) for microseconds, text in found]
    return soundfile.read(speaker, dtype="float32")[0], meter, heard
