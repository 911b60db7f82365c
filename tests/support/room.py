"""A virtual room: PulseAudio's null sinks as loudspeaker and microphone, with an echo between."""

import os
import shutil
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from device.audio.samples import from_pcm, to_pcm
from tests.support.appliance import eventually
from tests.support.speech import RATE

_RAW = ["--raw", "--format=s16le", f"--rate={RATE}", "--channels=1", "--latency-msec=30"]


class VirtualRoom(ExitStack):
    """Give `environment` to an Appliance, and start it with `audio=True`."""

    def __init__(self, echo_decibels=-10):
        super().__init__()
        self._echo = echo_decibels

    def __enter__(self):
        self._folder = Path(tempfile.mkdtemp())
        self.callback(shutil.rmtree, self._folder, ignore_errors=True)
        socket = f"unix:{self._folder}/native"
        self.environment = {"PULSE_SERVER": socket, "ALSA_CONFIG_PATH": str(self._folder / "alsa")}
        # Only the room exists for PortAudio, whatever sound cards the machine has.
        (self._folder / "alsa").write_text(
            "pcm.default { type pulse }\nctl.default { type pulse }\n"
        )
        self.callback(self.unplug)
        self.plug_in()
        return self

    def plug_in(self):
        modules = [
            f"module-native-protocol-unix socket={self._folder}/native auth-anonymous=1",
            "module-null-sink sink_name=speaker rate=48000",
            "module-null-sink sink_name=mic rate=48000",
        ]
        options = ["-n", "--daemonize=no", "--exit-idle-time=-1", "--use-pid-file=no"]
        private = dict.fromkeys(["HOME", "XDG_RUNTIME_DIR"], str(self._folder))
        self._server = subprocess.Popen(
            ["pulseaudio", *options, *(f"--load={module}" for module in modules)],
            env=os.environ | private,
            stderr=subprocess.DEVNULL,
        )
        eventually(lambda: self._run("pactl", "set-default-sink", "speaker").returncode == 0)
        self._run("pactl", "set-default-source", "mic.monitor")
        if self._echo is not None:
            loop = ["source=speaker.monitor", "sink=mic", "latency_msec=40", "adjust_time=0"]
            self._run("pactl", "load-module", "module-loopback", *loop)
            stream = self._run("pactl", "list", "short", "sink-inputs").stdout.split()[0].decode()
            self._run("pactl", "--", "set-sink-input-volume", stream, f"{self._echo:+f}dB")

    def unplug(self):
        self._server.kill()
        self._server.wait()
        (self._folder / "native").unlink(missing_ok=True)

    def speak(self, samples):
        """Returns when it has been said."""
        self._run("pacat", "--playback", "--device=mic", *_RAW, input=to_pcm(samples), check=True)

    def record(self, device="speaker"):
        """Returns a function that gives all that the device has carried since now."""
        path = self._folder / f"{device}.{os.urandom(4).hex()}.raw"
        with path.open("wb") as file:
            command = ["pacat", "--record", f"--device={device}.monitor", *_RAW]
            recorder = subprocess.Popen(command, stdout=file, env=os.environ | self.environment)
        self.callback(recorder.wait)
        self.callback(recorder.kill)
        eventually(lambda: path.stat().st_size)

        def so_far():
            data = path.read_bytes()
            return np.array(from_pcm(data[: len(data) // 2 * 2]))

        return so_far

    def _run(self, *command, **options):
        environment = os.environ | self.environment | {"HOME": str(self._folder)}
        return subprocess.run(command, env=environment, capture_output=True, **options)
