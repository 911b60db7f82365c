"""Decoding a few frames, and judging them."""

from base64 import b64encode
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import Any, NamedTuple

import av

CELLS = 64, 36
DARK, DARK_SHARE = 10, 0.97  # Not all: the camera's clock is printed on a black picture too.
MOVED = 12  # Of 255, in any one cell. Compression alone stays under this.
MAX_PIXELS = 40_000_000
SNAPSHOT_WIDTH = 1280


class Look(NamedTuple):
    width: int
    height: int
    cells: bytes  # The first frame's mean brightness, cell by cell.
    fingerprint: int  # Of the first frame's every pixel.
    moving: bool

    @property
    def black(self) -> bool:
        return sum(cell <= DARK for cell in self.cells) >= DARK_SHARE * len(self.cells)


def look_at(codec: str, extradata: bytes, packets: Sequence[bytes]) -> Look | None:
    """None if nothing decodes. It stops at the first movement."""
    first = None
    for frame in _frames(codec, extradata, packets):
        cells = bytes(frame.reformat(*CELLS, "gray", interpolation="AREA").planes[0])
        if first is None:
            first = Look(frame.width, frame.height, cells, _fingerprint(frame), moving=False)
        elif any(abs(a - b) > MOVED for a, b in zip(first.cells, cells, strict=True)):
            return first._replace(moving=True)
    return first


def as_jpeg(codec: str, extradata: bytes, packets: Sequence[bytes]) -> dict[str, Any] | None:
    for frame in _frames(codec, extradata, packets):
        scale = min(1, SNAPSHOT_WIDTH / max(frame.width, frame.height))
        width, height = (max(2, int(side * scale) // 2 * 2) for side in (frame.width, frame.height))
        encoder: Any = av.CodecContext.create("mjpeg", "w")
        encoder.width, encoder.height, encoder.pix_fmt = width, height, "yuvj420p"
        encoder.time_base, encoder.qmin, encoder.qmax = Fraction(1), 5, 5
        jpeg = b"".join(map(bytes, [*encoder.encode(frame), *encoder.encode()]))
        image = f"data:image/jpeg;base64,{b64encode(jpeg).decode()}"
        return {"image": image, "width": width, "height": height}
    return None


def _frames(codec: str, extradata: bytes, packets: Sequence[bytes]) -> Iterator[av.VideoFrame]:
    decoder: Any = av.CodecContext.create(codec, "r")
    decoder.extradata, decoder.thread_count = extradata or None, 1
    decoder.options = {"max_pixels": str(MAX_PIXELS)}
    for packet in (*map(av.Packet, packets), None):
        with suppress(av.FFmpegError):
            yield from decoder.decode(packet)


def _fingerprint(frame: av.VideoFrame) -> int:
    """Row by row, since what pads the rows is not picture."""
    plane = frame.planes[0]
    pixels, starts = memoryview(plane), range(0, plane.buffer_size, plane.line_size)
    return hash(b"".join(pixels[start : start + plane.width] for start in starts))
