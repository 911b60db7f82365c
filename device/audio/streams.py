"""Sound that surfaces play through the Voice. The other end is `nora.sound`."""

import asyncio
import select
import socket

from device.audio.mixer import Mixer
from device.audio.samples import from_pcm
from nora import sound
from nora.home import Home

AHEAD_SECONDS = 0.2
CHUNK_BYTES = sound.RATE // 20 * 2
ROLE_BYTES = 5


async def serve(home: Home, mixer: Mixer | None) -> None:
    """Without a mixer, sound is played to nobody, in real time."""
    (home.run / sound.SOCKET).unlink(missing_ok=True)
    with socket.create_server(home.socket(sound.SOCKET), family=socket.AF_UNIX) as server:
        server.setblocking(False)
        async with asyncio.TaskGroup() as players:
            while True:
                connection, _ = await asyncio.get_running_loop().sock_accept(server)
                players.create_task(_play(connection, mixer))


async def _play(connection: socket.socket, mixer: Mixer | None) -> None:
    loop, hung_up = asyncio.get_running_loop(), select.poll()
    hung_up.register(connection, select.POLLRDHUP)
    with connection:
        role = "alarm" if await loop.sock_recv(connection, ROLE_BYTES) == b"alarm" else "music"
        track, odd = mixer.open(role) if mixer and mixer.is_heard else None, b""
        try:
            while not hung_up.poll(0) and (data := await loop.sock_recv(connection, CHUNK_BYTES)):
                data = odd + data
                whole = len(data) // 2 * 2
                samples, odd = from_pcm(data[:whole]), data[whole:]
                if track:
                    track.add(samples, sound.RATE)
                ahead = (
                    track.added - track.played - AHEAD_SECONDS
                    if track
                    else len(samples) / sound.RATE
                )
                await asyncio.sleep(ahead)
        finally:
            if track:
                track.stop()
