"""`nora mic-test`: the Voice's own hearing, shown on a terminal."""

import asyncio
import math
import sys
from collections import deque

import numpy as np

from device import turns
from device.audio import mixer
from device.audio.card import Card
from device.audio.samples import BLOCK_SECONDS, Samples, level
from device.hearing.ear import FRAME_SECONDS, LEAD_IN_FRAMES, Ear
from device.hearing.lexicon import STYLE
from device.hearing.recogniser import Recogniser
from nora.errors import BadInput

BAR_WIDTH, FLOOR_DECIBELS = 30, -70
TOO_QUIET, CLIPPING = 0.02, 0.99


async def listen(microphone: str, model: str, seconds: float) -> None:
    recogniser, ear, loop = Recogniser(model), Ear(), asyncio.get_running_loop()
    blocks: asyncio.Queue[Samples] = asyncio.Queue()

    def hear(captured: Samples, _: Samples) -> None:
        loop.call_soon_threadsafe(blocks.put_nowait, captured)

    machine, frames, now, peak = turns.Turns(), deque[Samples](), 0.0, 0.0
    with Card(microphone, None, mixer.Mixer(mixer.RATE), hear) as card:
        await card.open()
        if not card.hearing:
            named = f" called {microphone}" if microphone else ""
            raise BadInput(f"There is no free microphone{named}. See: nora mic-test --list")
        print(f"Say something. Listening for {seconds:g} s.", flush=True)
        for _ in range(round(seconds / BLOCK_SECONDS)):
            try:
                block = await asyncio.wait_for(blocks.get(), 3)
            except TimeoutError:
                raise BadInput("The microphone stopped delivering sound") from None
            peak = max(peak, float(np.abs(block).max()))
            _draw(level(block))
            for frame in ear.frames(block, None):
                frames.append(frame.samples)
                event = machine.advance(frame.voiced, now := now + FRAME_SECONDS)
                machine.patience = turns.COMPLETE
                if event is turns.Event.END:
                    readings = recogniser.read(recogniser.encode(np.concatenate(frames)), STYLE)
                    _print(f"Heard: {readings[0].text if readings else '(no words)'}")
                while machine.state is turns.State.QUIET and len(frames) > LEAD_IN_FRAMES:
                    frames.popleft()
    advice = "too quiet" if peak < TOO_QUIET else "clipping" if peak > CLIPPING else "fine"
    _print(f"Peak level {_decibels(peak):.0f} dB: {advice}")


def _decibels(amplitude: float) -> float:
    return max(FLOOR_DECIBELS, 20 * math.log10(amplitude + 1e-9))


def _draw(amplitude: float) -> None:
    if sys.stdout.isatty():
        filled = round(BAR_WIDTH * (1 - _decibels(amplitude) / FLOOR_DECIBELS))
        print(f"\r[{'#' * filled:<{BAR_WIDTH}}] {_decibels(amplitude):4.0f} dB", end="", flush=True)


def _print(text: str) -> None:
    print(("\r\033[K" if sys.stdout.isatty() else "") + text, flush=True)
