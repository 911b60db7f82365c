"""WAV files in place of the sound card, in real time, on the clock that starts at `ready`."""

import asyncio
import os
import time
import wave
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import soundfile

from device.audio.mixer import Mixer
from device.audio.samples import (
    BLOCK,
    BLOCK_SECONDS,
    HEARING_RATE,
    Fifo,
    Resampler,
    Samples,
    resampled,
    silence,
    to_pcm,
)
from nora.errors import BadInput

WAV_HEADER_BYTES = 44


@contextmanager
def _opened(path: Path) -> Iterator[soundfile.SoundFile]:
    try:
        with soundfile.SoundFile(os.open(path, os.O_RDONLY)) as file:
            yield file
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}") from None
    except soundfile.LibsndfileError as error:
        raise BadInput(f"{path}: it cannot be read as sound: {error.error_string}") from None


def read_recording(path: Path, most_seconds: float) -> Samples:
    with _opened(path) as file:
        frames = file.read(round(most_seconds * file.samplerate), "float32", always_2d=True)
        return resampled(frames.mean(axis=1), file.samplerate, HEARING_RATE)


class FileMicrophone:
    def __init__(self, path: Path) -> None:
        with _opened(path) as file:  # Damage is found now, and not in mid-run.
            while len(file.read(file.samplerate * 60, "int16")):
                pass
        self._file, self.ended = soundfile.SoundFile(path), asyncio.Event()

    async def run(self, origin: float, hear: Callable[[Samples], None]) -> None:
        """Each block arrives when its last sample is due. Silence follows the end."""
        rate, ready = self._file.samplerate, Fifo()
        resample = Resampler(rate, HEARING_RATE)
        late = time.monotonic() - origin
        index = int(late / BLOCK_SECONDS) if late > 1 else 0  # The Voice has been restarted.
        self._file.seek(min(self._file.frames, round(index * BLOCK_SECONDS * rate)))
        while True:
            while len(ready) < BLOCK:
                if not len(frames := self._file.read(rate // 2, "float32", always_2d=True)):
                    self.ended.set()
                ready.put(
                    resample(
                        np.nan_to_num(frames.mean(axis=1)) if len(frames) else silence(rate // 2)
                    )
                )
            index += 1
            await asyncio.sleep(origin + index * BLOCK_SECONDS - time.monotonic())
            hear(ready.take(BLOCK))


class FileLoudspeaker:
    """16 kHz mono. The file is whole after each block, so it can be read while Nora runs."""

    def __init__(self, path: Path | None) -> None:
        try:
            self._file = (path or Path("/dev/null")).open("a+b")
        except OSError as error:
            raise BadInput(f"{path}: {error.strerror}") from None
        self._path = Path(self._file.name)

    async def run(self, origin: float, mixer: Mixer) -> None:
        with self._file:
            restarted = time.monotonic() - origin > 1
            self._file.seek(WAV_HEADER_BYTES)
            earlier = self._file.read() if restarted else b""
        with self._path.open("wb") as file, wave.open(file, "wb") as recording:
            recording.setparams((1, 2, HEARING_RATE, 0, "NONE", ""))
            recording.writeframes(earlier)
            while True:
                at = origin + recording.getnframes() / HEARING_RATE
                await asyncio.sleep(at - time.monotonic())
                recording.writeframes(to_pcm(mixer.pull(BLOCK, at)))
