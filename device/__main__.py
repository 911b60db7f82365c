"""The Voice's process."""

import argparse
import os
from pathlib import Path

# Read once, on import. Threads that spin between calls would take the other models' cores.
os.environ.update(OPENBLAS_NUM_THREADS="1", GOMP_SPINCOUNT="2000")

from device.audio import streams
from device.conversation import Conversation
from device.reflexes import Reflexes
from device.surface import VoiceSurface
from nora.bus.host import Host
from nora.cell import Cell
from nora.memory import share_one_heap
from nora.policy import VOICE
from nora.process import notify_ready, run_process
from nora.settings import Settings


async def main(settings: Settings) -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--no-audio", action="store_true")
    parser.add_argument("--mic", type=Path)
    parser.add_argument("--speaker", type=Path)
    flags = parser.parse_args()

    cell = Cell.open(settings.home, VOICE)
    conversation = Conversation(cell)
    reflexes, room = Reflexes(conversation), None
    if not flags.no_audio:
        from device.room import Room

        room = Room(settings, conversation, reflexes, flags.mic, flags.speaker)
        await room.open()
    conversation.start()
    surface = VoiceSurface(settings, cell, conversation, reflexes)
    if room and room.card:
        surface.card_health = room.card.health
    await Host(surface).serve()
    notify_ready()
    if room:
        await room.run()
    else:
        conversation.show_state("no microphone")
        await streams.serve(settings.home, None)


share_one_heap()
try:
    run_process(main)
except SystemExit as ending:
    # Not Python's own shutdown, which waits for the models' threads and makes soxr print leaks.
    os._exit(int(ending.code or 0))
