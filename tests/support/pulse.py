"""A virtual room: a private PulseAudio whose loudspeaker echoes into its microphone."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support.appliance import eventually

MODULES = (
    "module-native-protocol-unix",
    "module-null-sink sink_name=speaker rate=48000",
    "module-null-sink sink_name=mic rate=48000",
    "module-loopback source=speaker.monitor sink=mic latency_msec=30",
)


class Room:
    def __init__(self, folder):
        """`environment` is for a Nora that should be in it."""
        self.environment = {"XDG_RUNTIME_DIR": folder, "PULSE_STATE_PATH": folder}
        self.variables = os.environ | self.environment

    def run(self, *command):
        return subprocess.run(command, env=self.variables, capture_output=True).returncode == 0

    def speak(self, wav):
        assert self.run("paplay", "--device=mic", "--latency-msec=100", wav)


@contextmanager
def virtual_room():
    if not shutil.which("pulseaudio"):
        pytest.skip("the virtual room needs pulseaudio, pulseaudio-utils and libasound2-plugins")
    with tempfile.TemporaryDirectory() as folder:
        room = Room(folder)
        loads = [part for module in MODULES for part in ("-L", module)]
        command = ["pulseaudio", "-n", "--daemonize=no", "--exit-idle-time=-1", *loads]
        with subprocess.Popen(command, env=room.variables, stderr=subprocess.DEVNULL) as server:
            try:
                eventually(Path(folder, "pulse/native").exists)
                eventually(lambda: room.run("pactl", "set-default-sink", "speaker"))
                assert room.run("pactl", "set-default-source", "mic.monitor")
                yield room
            finally:
                server.terminate()
