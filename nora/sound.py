"""How a surface plays sound: through the Voice, which orders it and cancels its echo.

async with Loudspeaker(home, "music") as loudspeaker:
    await loudspeaker.play(samples)
"""

import asyncio
import socket
from typing import Literal, Self

from nora.errors import CallFailed
from nora.home import Home

SOCKET = "sound.sock"
RATE = 48_000  # Mono, signed 16 bits, little-endian.
BUFFER_BYTES = 9_600

# While an alarm is open, "stop" and "snooze" need no wake word. Music ducks under everything.
Role = Literal["alarm", "music"]


class Loudspeaker:
    """Leaving the block silences it at once. With no sound card, it plays to nobody."""

    def __init__(self, home: Home, role: Role) -> None:
        self._home, self._role = home, role
        self._socket = socket.socket(socket.AF_UNIX, socket.SOCK_STREAM | socket.SOCK_NONBLOCK)
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, BUFFER_BYTES)

    async def __aenter__(self) -> Self:
        try:
            self._socket.connect(self._home.socket(SOCKET))
        except OSError:
            self._socket.close()
            raise CallFailed("The Voice isn't running", "failed") from None
        await self.play(self._role.encode())
        return self

    async def __aexit__(self, *_: object) -> None:
        self._socket.close()

    async def play(self, samples: bytes) -> None:
        """Returns when all but about a third of a second has been played."""
        try:
            await asyncio.get_running_loop().sock_sendall(self._socket, samples)
        except OSError:
            raise CallFailed("The Voice went away", "failed") from None
