"""Cameras that really stream, and really fail: just enough RTSP, with RTP over TCP."""

import asyncio
import struct
from base64 import b64encode
from contextlib import AsyncExitStack, suppress
from email.message import Message
from email.parser import BytesHeaderParser
from functools import partial
from itertools import count
from socket import socket
from typing import NamedTuple

from appliance.demo.footage import FPS, Scene, footage

LOOPBACK = "127.0.0.1"
LOGIN = "viewer:demo@home#1"
RTP_CLOCK = 90_000
PAYLOAD_TYPE = 96


class Camera(NamedTuple):
    name: str
    model: str
    scene: Scene = "day"
    fault: str = ""  # "closed", "hangs" or "password".


CAMERAS = (
    Camera("front door", "Reolink RLC-810A"),
    Camera("garden", "Axis M3106", "dusk"),
    Camera("porch", "Amcrest IP5M", fault="hangs"),
    Camera("driveway", "Reolink RLC-520"),
    Camera("garage", "Tapo C310", fault="closed"),
    Camera("shed", "Tapo C120", fault="password"),
    Camera("cellar", "Foscam R4S", "black"),
    Camera("patio", "Axis M2036", "dusk"),
)


async def start_cameras(running: AsyncExitStack) -> str:
    """Returns their inventory, as CSV."""
    rows = ["name,url,model"]
    for camera in CAMERAS:
        # Bound but not listening, a port refuses callers and cannot be taken by another program.
        (place := running.enter_context(socket())).bind((LOOPBACK, 0))
        if camera.fault != "closed":
            footage(camera.scene)
            server = await asyncio.start_server(partial(_serve, camera), sock=place)
            running.callback(server.close)
        url = f"rtsp://{LOGIN}@{LOOPBACK}:{place.getsockname()[1]}/stream"
        rows.append(f"{camera.name},{url},{camera.model}")
    return "\n".join(rows) + "\n"


async def _serve(
    camera: Camera, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
) -> None:
    playing = None
    with suppress(OSError, EOFError, ValueError, asyncio.LimitOverrunError, asyncio.CancelledError):
        while True:
            method, headers = await _request(reader)
            if camera.fault == "hangs":
                continue
            status, fields, body = _answer(camera, method, headers)
            head = {"CSeq": headers["CSeq"], **fields, "Content-Length": len(body)}
            lines = [f"RTSP/1.0 {status}", *(f"{name}: {value}" for name, value in head.items())]
            writer.write("\r\n".join([*lines, "", body]).encode())
            if method == "PLAY" and status == "200 OK" and playing is None:
                playing = asyncio.create_task(_play(camera.scene, writer))
    if playing:
        playing.cancel()
    writer.close()


async def _request(reader: asyncio.StreamReader) -> tuple[str, Message]:
    while (first := await reader.readexactly(1)) == b"$":  # The viewer's RTCP reports.
        _, length = struct.unpack("!BH", await reader.readexactly(3))
        await reader.readexactly(length)
    line, _, rest = (first + await reader.readuntil(b"\r\n\r\n")).partition(b"\r\n")
    return line.partition(b" ")[0].decode(), BytesHeaderParser().parsebytes(rest)


def _answer(camera: Camera, method: str, headers: Message) -> tuple[str, dict[str, str], str]:
    if method == "OPTIONS":
        return "200 OK", {"Public": "OPTIONS, DESCRIBE, SETUP, PLAY, TEARDOWN"}, ""
    known = headers["Authorization"] == f"Basic {b64encode(LOGIN.encode()).decode()}"
    if not known or camera.fault == "password":
        return "401 Unauthorized", {"WWW-Authenticate": 'Basic realm="camera"'}, ""
    if method == "DESCRIBE":
        return "200 OK", {"Content-Type": "application/sdp"}, _description(camera)
    if method != "SETUP":
        return "200 OK", {"Session": "1"}, ""
    if "TCP" not in headers.get("Transport", ""):
        return "461 Unsupported Transport", {}, ""
    return "200 OK", {"Session": "1", "Transport": "RTP/AVP/TCP;unicast;interleaved=0-1"}, ""


def _description(camera: Camera) -> str:
    parameter_sets = ",".join(b64encode(unit).decode() for unit in footage(camera.scene)[0][:2])
    return (
        f"v=0\r\no=- 0 0 IN IP4 {LOOPBACK}\r\ns={camera.name}\r\nc=IN IP4 {LOOPBACK}\r\nt=0 0\r\n"
        f"m=video 0 RTP/AVP {PAYLOAD_TYPE}\r\na=rtpmap:{PAYLOAD_TYPE} H264/{RTP_CLOCK}\r\n"
        f"a=fmtp:{PAYLOAD_TYPE} packetization-mode=1;sprop-parameter-sets={parameter_sets}\r\n"
        "a=control:video\r\n"
    )


async def _play(scene: Scene, writer: asyncio.StreamWriter) -> None:
    frames, sequence = footage(scene), count()
    with suppress(OSError):
        for number in count():
            units, stamp = frames[number % len(frames)], number * RTP_CLOCK // FPS % 2**32
            for unit in units:
                kind = PAYLOAD_TYPE | (unit is units[-1]) << 7  # The top bit ends a frame.
                packet = struct.pack("!BBHII", 0x80, kind, next(sequence) % 2**16, stamp, 1) + unit
                writer.write(struct.pack("!cBH", b"$", 0, len(packet)) + packet)
            await writer.drain()
            await asyncio.sleep(1 / FPS)
