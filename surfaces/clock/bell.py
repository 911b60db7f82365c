"""The sound of a timer, an alarm or a reminder."""

import asyncio
import math
from array import array
from functools import cache

from nora.errors import CallFailed
from nora.home import Home
from nora.sound import RATE, Loudspeaker

NOTE_SECONDS = 0.16
PEAK = 13_000
RETRY_SECONDS = 0.1
# Pitches, and the rest after them: the silence is where "stop" is heard best.
TUNES = {
    "timer": ((1047, 1047, 1047), 1.1),
    "alarm": ((784, 988, 1175, 1568), 1.0),
    "reminder": ((880, 659), 4.0),
}


@cache
def _note(hertz: int) -> bytes:
    length = int(RATE * NOTE_SECONDS)
    envelope = (min(1, n / 200) * (1 - n / length) for n in range(length))
    wave = (level * math.sin(math.tau * hertz * n / RATE) for n, level in enumerate(envelope))
    return array("h", (int(PEAK * sample) for sample in wave)).tobytes()


async def ring(home: Home, kind: str) -> None:
    """Until cancelled. It outlasts a Voice that is starting or restarting."""
    pitches, rest = TUNES[kind]
    tune = b"".join(map(_note, pitches)) + bytes(2 * int(RATE * rest))
    while True:
        try:
            async with Loudspeaker(home, "alarm") as loudspeaker:
                while True:
                    await loudspeaker.play(tune)
        except CallFailed:
            await asyncio.sleep(RETRY_SECONDS)
