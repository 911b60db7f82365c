"""A real microphone and loudspeaker, through PyAudio, found again whenever they go away."""

import asyncio
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import Any, Self

import numpy as np
import pyaudio

from device.audio import mixer as mixing
from device.audio.devices import Device, choose, hushed, port_audio
from device.audio.mixer import Mixer
from device.audio.samples import (
    BLOCK,
    BLOCK_SECONDS,
    HEARING_RATE,
    Fifo,
    Resampler,
    Samples,
    from_pcm,
    silence,
    to_pcm,
)
from nora.watchdog import Pulse

STALLED_SECONDS = 2  # An unplugged device can just stop calling back.
DEAD_SECONDS = 60  # Or deliver nothing but zeros.
RETRY_SECONDS = 3
MOST_REFERENCE_LAG = 6 * BLOCK

# A block from the microphone, and what the loudspeaker was given at that time.
Hear = Callable[[Samples, Samples], None]


class Card:
    """A name of None leaves that direction to a file."""

    def __init__(
        self, microphone: str | None, loudspeaker: str | None, mixer: Mixer, hear: Hear
    ) -> None:
        self._wanted = {True: microphone, False: loudspeaker}
        self._mixer, self._hear = mixer, hear
        self.hearing = self.playing = False
        self._counts = Counter[str]()
        self._alive: dict[bool, float] = {}
        self._opened = self._sounded = 0.0
        self._reference, self._lock = Fifo(), threading.Lock()
        self._open, self._pulse = ExitStack(), Pulse("sound", within_seconds=20)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._close()

    def health(self) -> dict[str, float]:
        faults = {name: self._counts[name] for name in ("overflows", "underflows")}
        return {"seconds_heard": round(self._counts["blocks"] * BLOCK_SECONDS, 2), **faults}

    async def open(self) -> None:
        await asyncio.to_thread(self._reopen)

    async def run(self, on_change: Callable[[], None]) -> None:
        with self:
            while True:
                await asyncio.sleep(1 if self._alive else RETRY_SECONDS)
                self._pulse.beat()  # PortAudio can hang in closing a device that has gone.
                if self._needs_reopening():
                    self.hearing = self.playing = False
                    await self.open()
                    on_change()

    def _needs_reopening(self) -> bool:
        now = time.monotonic()
        if not self._alive or now - min(self._alive.values()) > STALLED_SECONDS:
            return True
        missing = len(self._alive) < sum(name is not None for name in self._wanted.values())
        dead = self.hearing and now - self._sounded > DEAD_SECONDS
        # Looking again closes both streams, so it waits for the loudspeaker to fall silent.
        idle = not any(map(self._mixer.is_playing, ("speech", "music", "alarm")))
        overdue = now - self._opened > (DEAD_SECONDS if self.hearing else RETRY_SECONDS)
        return idle and overdue and (missing or dead)

    def _close(self) -> None:
        with hushed(), suppress(OSError):
            self._open.close()

    def _reopen(self) -> None:
        self._close()
        self._alive, self._reference = {}, Fifo()
        audio = self._open.enter_context(port_audio())
        for for_input, name in self._wanted.items():
            if name is not None and (device := choose(audio, name, for_input)):
                self._start(audio, device, for_input)
        self.hearing, self.playing = True in self._alive, False in self._alive
        self._opened = self._sounded = time.monotonic()

    def _start(self, audio: Any, device: Device, for_input: bool) -> None:
        """`hw:` devices convert nothing, so the device's own rate and channels are tried too."""
        most, side = (device.inputs, "input") if for_input else (device.outputs, "output")
        ideal = HEARING_RATE if for_input else mixing.RATE
        formats = [(r, c) for r in (ideal, device.rate, 48_000) for c in (1, 2, most) if c <= most]
        for rate, channels in dict.fromkeys(formats):
            callback = (self._capturer if for_input else self._player)(rate, channels)
            with hushed(), suppress(OSError):
                audio.open(
                    rate,
                    channels,
                    pyaudio.paInt16,
                    frames_per_buffer=round(rate * BLOCK_SECONDS),
                    stream_callback=callback,
                    **{side: True, f"{side}_device_index": device.number},
                )
                self._alive[for_input] = time.monotonic()
                return

    def _capturer(self, rate: int, channels: int) -> Callable[..., Any]:
        resample, captured = Resampler(rate, HEARING_RATE), Fifo()

        def capture(data: bytes, _count: int, _times: Any, status: int) -> Any:
            self._alive[True] = now = time.monotonic()
            self._counts["overflows"] += bool(status & pyaudio.paInputOverflow)
            samples = from_pcm(data).reshape(-1, channels)
            if data.strip(b"\0"):
                self._sounded = now
            # An array's later channels are raw capsules or loopback; a stereo pair is one sound.
            captured.put(resample(samples.mean(axis=1) if channels == 2 else samples[:, 0].copy()))
            while len(captured) >= BLOCK:
                self._counts["blocks"] += 1
                with self._lock:
                    played = self._reference.take(BLOCK) if len(self._reference) >= BLOCK else None
                self._hear(captured.take(BLOCK), silence(BLOCK) if played is None else played)
            return None, pyaudio.paContinue

        return capture

    def _player(self, rate: int, channels: int) -> Callable[..., Any]:
        to_card, to_reference = Resampler(self._mixer.rate, rate), Resampler(rate, HEARING_RATE)
        mixed = Fifo()

        def play(_data: None, count: int, _times: Any, status: int) -> Any:
            self._counts["underflows"] += bool(status & pyaudio.paOutputUnderflow)
            self._alive[False] = now = time.monotonic()
            while len(mixed) < count:
                mixed.put(to_card(self._mixer.pull(round(self._mixer.rate * BLOCK_SECONDS), now)))
            samples = mixed.take(count)
            with self._lock:
                self._reference.put(to_reference(samples))
                # The canceller needs each sound before its echo, so the reference must not lag.
                if len(self._reference) > MOST_REFERENCE_LAG:
                    self._reference.take(len(self._reference) - 2 * BLOCK)
            return to_pcm(np.repeat(samples, channels)), pyaudio.paContinue

        return play
