"""A person who waits for Nora's answer before speaking again, however slow the machine is.

`nora run --mic` plays its file in real time, so each sentence is written into that file just
ahead of the point that is being played.
"""

import time
from contextlib import ExitStack, closing

import soundfile

from nora.cell import Cell
from nora.home import Home
from nora.policy import OWNER
from tests.support.appliance import eventually
from tests.support.speech import RATE, Scene, spoken

LONGEST_SECONDS = 300
AHEAD_SECONDS = 0.7  # Nora reads half a second at a time.
PATIENCE_SECONDS = 120


class LiveTalk(ExitStack):
    def __init__(self, nora):
        super().__init__()
        self._nora = nora
        self._mic, self._speaker = (nora.home.with_suffix(s) for s in (".mic.wav", ".speaker.wav"))

    def __enter__(self):
        super().__enter__()
        Scene(LONGEST_SECONDS).save(self._mic)
        self.callback(self._nora.kill)
        self._nora.start("--mic", self._mic, "--speaker", self._speaker)
        self.cell = self.enter_context(closing(Cell.open(Home(self._nora.home), OWNER)))
        self._read = max((entry.seq for entry in self.cell.tail("conversation", 1)), default=0)
        return self

    @property
    def now(self):
        return time.monotonic() - self._nora.ready_at

    def say(self, text, until=""):
        """Speaks, and returns what Nora says from then up to a line that holds `until`."""
        samples = spoken(text)
        with soundfile.SoundFile(self._mic, "r+") as mic:
            mic.seek(round((self.now + AHEAD_SECONDS) * RATE))
            mic.write(samples)
        return self.hear(until)

    def hear(self, until=""):
        """A line is in the conversation once it has been spoken to its end."""
        lines = []

        def ended():
            for entry in self.cell.read("conversation", after=self._read):
                self._read = entry.seq
                if entry.value["who"] == "nora":
                    lines.append(entry.value["text"])
            return any(until in line for line in lines)

        try:
            eventually(ended, PATIENCE_SECONDS)
        except AssertionError:
            said = [entry.value["text"] for entry in self.cell.read("conversation")]
            raise AssertionError(f"Nora never said {until!r}: {said}\n{self._nora.log}") from None
        return " ".join(lines)

    def played(self, since):
        """The loudspeaker's sound, from a moment on the recording's clock."""
        return soundfile.read(self._speaker, dtype="float32")[0][round(since * RATE) :]
