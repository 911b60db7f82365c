"""One camera, layer by layer: name, host, port, answer, login, path, frames, picture."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from surfaces.cameras.camera import Camera
from surfaces.cameras.capture import Capture
from surfaces.cameras.handshake import REFUSED, Handshake
from surfaces.cameras.login import Gate
from surfaces.cameras.picture import Look, as_jpeg, look_at
from surfaces.network.ledger import SOURCE_GONE
from surfaces.network.reach import RESOLVE_SECONDS, Fault, blame_self, open_port, resolve

CONNECT_SECONDS = 3.5  # TCP sends its third SYN after three.
STREAMS_AT_ONCE = 128  # Room for dozens that stall, and within a gigabit link at 4 Mbit each.
STILL_SECONDS = 2.5  # How long a still picture is watched for a repeat.
FROZEN_SECONDS = 1.8  # A slow camera may repeat a frame for less.
STALLED = "it connects, but its frames have stopped"
NOT_A_PICTURE = "what it sends doesn't decode as a picture"
# Not `hangs`: go2rtc holds a request while it waits for a dead camera.
_OF_A_RECORDER = {
    "unresolved": "its recorder's name does not resolve",
    "down": "its recorder doesn't answer",
    "port closed": "its recorder doesn't answer on port {}",
}

Decoded = TypeVar("Decoded")
_streams = asyncio.Semaphore(STREAMS_AT_ONCE)
_decoders = ThreadPoolExecutor(2, "decoder")  # Whole frames are the memory that matters.


def _now() -> float:
    return asyncio.get_running_loop().time()


async def diagnose(camera: Camera, seconds: float, log_in: bool, snapshot: bool) -> dict[str, Any]:
    """A `verdict` and its `detail`; also what was seen of the picture, or the `image` itself."""
    if not camera.host:
        return {"verdict": "unknown", "detail": camera.unreadable}
    gate, ips = Gate.of(camera), list[str]()
    try:
        ends = _now() + seconds
        ips = await resolve(camera.host, min(RESOLVE_SECONDS, seconds))
        patience = min(CONNECT_SECONDS, max(ends - _now(), seconds / 4))
        ip = await open_port(ips, camera.port, patience)
        if camera.unreadable:
            return {"verdict": "unknown", "detail": f"it answers, but {camera.unreadable}"}
        if not log_in:
            return {"verdict": "wrong password", "detail": REFUSED, "held": True}
        still, left = await _shake_hands(camera, ip, ends, gate)
        async with _streams:
            return await _view(camera, left, still, snapshot)
    except Fault as fault:
        verdict, detail, _ = fault.finding
    if verdict in ("hangs", "no frames"):
        try:
            blame_self(ips)
        except Fault as own:
            verdict, detail, _ = own.finding
    if camera.relayed and verdict in _OF_A_RECORDER:
        return {"verdict": SOURCE_GONE, "detail": _OF_A_RECORDER[verdict].format(camera.port)}
    if camera.maybe_elsewhere and verdict == "port closed":
        detail += " on my own machine, where its address points"
    return {"verdict": "silent" if verdict == "down" else verdict, "detail": detail}


async def _shake_hands(camera: Camera, ip: str, ends: float, gate: Gate) -> tuple[bool, float]:
    """Whether it serves single pictures, and how much of its time is left."""
    still = False
    try:
        async with asyncio.timeout_at(ends) as clock:
            if camera.scheme != "rtmp":
                reply = await Handshake(camera, ip).run(clock, gate)
                still = reply.headers.get_content_maintype() == "image"
    except TimeoutError:
        raise Fault("hangs", "it accepts a connection and then hangs") from None
    return still, (clock.when() or ends) - _now()


async def _view(camera: Camera, seconds: float, still: bool, snapshot: bool) -> dict[str, Any]:
    with Capture(camera.url_with_login, seconds) as capture:
        await capture.until(lambda: capture.flowing or (still and capture.opening))
        if not capture.opening:
            if capture.stalled:
                raise Fault("no frames", "it connects but sends no frames")
            raise Fault("unknown", "it sends video, but no keyframe came within the timeout")
        if not (still or capture.flowing) and capture.stalled:
            raise Fault("no frames", STALLED)
        if snapshot:
            return {"verdict": "healthy"} | await _decode(as_jpeg, capture, capture.opening)
        look = await _decode(look_at, capture, capture.opening)
        frozen = not (still or look.moving or look.black) and await _is_frozen(capture, look)
    seen = {"codec": capture.codec, "width": look.width, "height": look.height, "fps": capture.fps}
    if look.black or frozen:
        verdict = "frozen" if frozen else "black"
        return seen | {"verdict": verdict, "detail": f"its picture is {verdict}"}
    return seen | {"verdict": "healthy", "detail": "it is sending a picture"}


async def _is_frozen(capture: Capture, previous: Look) -> bool:
    """Only keyframes can tell: between them, a live but still scene is sent as "no change"."""
    repeating, changed_at = False, capture.first_at
    while True:
        await capture.until(lambda: capture.keyframes)
        if not capture.keyframes:
            if capture.stalled:
                raise Fault("no frames", STALLED)
            return repeating
        arrived, keyframe = capture.keyframes.pop(0)
        look = await _decode(look_at, capture, [keyframe])
        if look.differs_from(previous):
            return False
        if not (repeating := look.repeats(previous)):
            changed_at = arrived
        if changed_at - capture.first_at > STILL_SECONDS or arrived - changed_at > FROZEN_SECONDS:
            return repeating
        previous = look


async def _decode(
    decode: Callable[[str, bytes, list[bytes]], Decoded | None],
    capture: Capture,
    packets: list[bytes],
) -> Decoded:
    found = await asyncio.get_running_loop().run_in_executor(
        _decoders, decode, capture.codec, capture.extradata, list(packets)
    )
    if found is None:
        raise Fault("no frames", NOT_A_PICTURE)
    return found
