"""One camera, layer by layer: name, host, port, answer, login, path, frames, picture."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any, TypeVar

from surfaces.cameras.camera import Camera
from surfaces.cameras.handshake import REFUSED, Handshake
from surfaces.cameras.login import Gate
from surfaces.network.reach import RESOLVE_SECONDS, Fault, blame_self, open_port, resolve

if TYPE_CHECKING:
    from surfaces.cameras.capture import Capture

CONNECT_SECONDS = 3.5  # TCP sends its third SYN after three.
STREAMS_AT_ONCE = 48  # More would fill a home's link, and starved streams would look stalled.
STALLED_SECONDS = 3
NOT_A_PICTURE = "what it sends doesn't decode as a picture"

Decoded = TypeVar("Decoded")
_streams = asyncio.Semaphore(STREAMS_AT_ONCE)
_decoders = ThreadPoolExecutor(2, "decoder")  # Whole frames are the memory that matters.


async def diagnose(camera: Camera, seconds: float, log_in: bool, snapshot: bool) -> dict[str, Any]:
    """A `verdict` and its `detail`; also what was seen of the picture, or the `image` itself."""
    gate, ips = Gate.of(camera), list[str]()
    try:
        ends = time.monotonic() + seconds
        ips = await resolve(camera.host, min(RESOLVE_SECONDS, seconds))
        patience = min(CONNECT_SECONDS, max(ends - time.monotonic(), seconds / 4))
        ip = await open_port(ips, camera.port, patience)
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
    return still, (clock.when() or ends) - time.monotonic()


async def _view(camera: Camera, seconds: float, still: bool, snapshot: bool) -> dict[str, Any]:
    from surfaces.cameras import picture  # The video library is loaded only if a camera answers.
    from surfaces.cameras.capture import Capture

    with Capture(camera.url_with_login, seconds) as capture:
        await capture.until(lambda: capture.flowing or ((still or snapshot) and capture.opening))
        if not capture.opening:
            sent = "no whole picture" if capture.packets else "no frames"
            raise Fault("no frames", f"it connects but sends {sent}")
        if snapshot:
            return {"verdict": "healthy"} | await _decode(picture.as_jpeg, capture, capture.opening)
        look = await _decode(picture.look_at, capture, capture.opening)
        stalled, frozen = not (still or capture.flowing), False
        if not (still or stalled or look.moving or look.black):
            # Between keyframes a still scene can be sent as "no change". A keyframe is made
            # afresh from the sensor, so its noise never repeats unless the picture is stuck.
            await capture.until(lambda: capture.later_keyframe)
            if capture.later_keyframe:
                later = await _decode(picture.look_at, capture, [capture.later_keyframe])
                frozen = later.fingerprint == look.fingerprint
            else:
                stalled = capture.ended or time.monotonic() - capture.last_at > STALLED_SECONDS
    if stalled:
        raise Fault("no frames", "it connects, but its frames have stopped")
    seen = {"codec": capture.codec, "width": look.width, "height": look.height, "fps": capture.fps}
    if look.black:
        return seen | {"verdict": "black", "detail": "its picture is black"}
    if frozen:
        return seen | {"verdict": "frozen", "detail": "its picture is frozen"}
    return seen | {"verdict": "healthy", "detail": "it is sending a picture"}


async def _decode(
    decode: Callable[[str, bytes, list[bytes]], Decoded | None],
    capture: "Capture",
    packets: list[bytes],
) -> Decoded:
    found = await asyncio.get_running_loop().run_in_executor(
        _decoders, decode, capture.codec, capture.extradata, list(packets)
    )
    if found is None:
        raise Fault("no frames", NOT_A_PICTURE)
    return found
