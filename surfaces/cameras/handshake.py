"""Asking a camera for its stream, to learn whether it answers, takes the login and has the path.

RTSP borrowed HTTP's messages, so one exchange serves both. The video library is not used for this:
it reports most of these faults alike, and it repeats a refused password.
"""

import asyncio
import re
import ssl
from email.message import Message
from email.parser import HeaderParser
from typing import NamedTuple

from surfaces.cameras.camera import Camera
from surfaces.cameras.login import Gate, authorization
from surfaces.network.hosts import Address
from surfaces.network.reach import Fault
from surfaces.network.services import unverified

MAX_HEAD_BYTES = 32_000
REFUSED = "it refuses the password"
_NO_SUCH_STREAM = (400, 404, 410, 451, 454)  # Some servers say 400, or "parameter not understood".


class Reply(NamedTuple):
    code: int
    headers: Message


class Handshake:
    def __init__(self, camera: Camera, ip: str) -> None:
        self._camera, self._ip, self._sequence = camera, ip, 0
        self._rtsp = camera.scheme.startswith("rtsp")
        self._method = "DESCRIBE" if self._rtsp else "GET"
        self._uri = camera.origin + camera.path if self._rtsp else camera.path
        self._streams: tuple[asyncio.StreamReader, asyncio.StreamWriter] | None = None

    async def run(self, clock: asyncio.Timeout, gate: Gate) -> Reply:
        try:
            reply = await self._ask()
            if reply.code == 401:
                reply = await self._log_in(reply, clock, gate)
        except ssl.SSLError:
            raise Fault("error", "it doesn't speak TLS on that port") from None
        except (OSError, EOFError):
            raise Fault("hangs", "it hangs up without answering") from None
        except (ValueError, asyncio.LimitOverrunError):
            protocol = "RTSP" if self._rtsp else "HTTP"
            raise Fault("error", f"what answers on that port is not {protocol}") from None
        finally:
            self._close()
        if reply.code in (401, 403):
            raise Fault("wrong password", REFUSED)
        if reply.code in _NO_SUCH_STREAM:
            raise Fault("wrong path", "it has no stream at that path")
        if reply.code in (429, 453, 503):
            raise Fault("error", "it says that it is too busy")
        if reply.code >= 400:
            raise Fault("error", f"it answers with error {reply.code}")
        return reply

    async def _log_in(self, challenge: Reply, clock: asyncio.Timeout, gate: Gate) -> Reply:
        if not self._camera.user:
            raise Fault("wrong password", "it wants a login, and I have none that it takes")
        offered = challenge.headers.get_all("WWW-Authenticate", [])
        if not (answer := authorization(self._camera, self._method, self._uri, offered)):
            raise Fault("error", "it wants a kind of login that I don't know")
        loop = asyncio.get_running_loop()
        left = (clock.when() or 0) - loop.time()
        clock.reschedule(None)  # Waiting for a turn is not the camera's doing.
        if not await gate.admit():
            raise Fault("wrong password", "its recorder refuses the same password for others")
        clock.reschedule(loop.time() + left)
        refused: bool | None = False
        try:
            try:
                reply = await self._ask(answer)
            except (OSError, EOFError):  # Some close the connection after their challenge.
                self._close()
                reply = await self._ask(answer)
            refused = reply.code in (401, 403)
            return reply
        except asyncio.CancelledError:
            refused = False if clock.expired() else None
            raise
        finally:
            gate.leave(refused)

    async def _ask(self, answer: str = "") -> Reply:
        camera, self._sequence = self._camera, self._sequence + 1
        if self._rtsp:
            version, headers = "RTSP/1.0", [f"CSeq: {self._sequence}", "Accept: application/sdp"]
        else:
            self._close()
            version, headers = "HTTP/1.1", [f"Host: {Address(camera.host, camera.port)}"]
        headers += ["User-Agent: Nora", *[f"Authorization: {answer}"] * bool(answer)]
        reader, writer = self._streams = self._streams or await self._connect()
        writer.write(
            "\r\n".join([f"{self._method} {self._uri} {version}", *headers, "", ""]).encode()
        )
        status = re.match(rb"(\w+)/\S+ +(\d{3})", await reader.readuntil(b"\n"))
        if not status or status[1] != version[:4].encode():
            raise ValueError
        head = b""
        while (line := await reader.readuntil(b"\n")).strip():
            if len(head := head + line) > MAX_HEAD_BYTES:
                raise ValueError
        reply = Reply(int(status[2]), HeaderParser().parsestr(head.decode(errors="replace")))
        if self._rtsp and reply.code == 401:
            await reader.readexactly(min(int(reply.headers.get("Content-Length", 0)), 2**16))
        return reply

    async def _connect(self) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        tls = unverified() if self._camera.scheme.endswith("s") else None
        name = self._camera.host if tls else None
        return await asyncio.open_connection(
            self._ip, self._camera.port, ssl=tls, server_hostname=name
        )

    def _close(self) -> None:
        if self._streams:
            self._streams[1].transport.abort()
        self._streams = None
