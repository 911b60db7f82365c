"""The Voice's process."""

import asyncio

from device.conversation import Conversation
from device.surface import VoiceSurface
from nora.bus.host import Host
from nora.cell import Cell
from nora.home import Home
from nora.policy import VOICE
from nora.process import notify_ready, run_process
from nora.settings import Settings
from nora.sound import RATE, SOCKET


async def discard(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    while samples := await reader.read(4096):
        await asyncio.sleep(len(samples) / 2 / RATE)
    writer.close()


async def main(settings: Settings) -> None:
    home: Home = settings.home
    cell = Cell.open(home, VOICE)
    conversation = Conversation(cell)
    await asyncio.start_unix_server(discard, home.socket(SOCKET), limit=4096)
    conversation.start()
    await Host(VoiceSurface(settings, cell, conversation)).serve()
    notify_ready()
    await asyncio.Event().wait()


run_process(main)
