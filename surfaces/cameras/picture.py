"""Decoding a few frames, and judging them."""

from base64 import b64encode
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import islice
from operator import sub
from typing import Any, NamedTuple

import av

DOTS = 320, 180  # Pixels that are picked, not averaged: averaging would hide a sensor's noise.
DARK, DARK_SHARE = 14, 0.97  # Not all: the camera's clock is printed on a black picture too.
MOVED_BY, MOVED_DOTS = 56, 3  # Of 255. Noise and compression stay under this.
# A live still scene changes over a third of its pixels from one keyframe to the next. A stuck one
# changes a few, as the encoder's quality drifts.
STUCK_SHARE = 0.12
UNCLIPPED = range(3, 253)
MAX_PIXELS = 40_000_000
SNAPSHOT_WIDTH = 1280


class Look(NamedTuple):
    width: int
    height: int
    dots: bytes  # Brightness.
    moving: bool = False

    @property
    def black(self) -> bool:
        return sum(map(self.dots.count, range(DARK + 1))) >= DARK_SHARE * len(self.dots)

    def differs_from(self, other: "Look") -> bool:
        large = filter(MOVED_BY.__lt__, map(abs, map(sub, self.dots, other.dots)))
        return len([*islice(large, MOVED_DOTS)]) == MOVED_DOTS

    def repeats(self, other: "Look") -> bool:
        """Pure black and white have no noise, so they are left out."""
        changed = [a != b for a, b in zip(self.dots, other.dots, strict=False) if a in UNCLIPPED]
        return sum(changed) <= STUCK_SHARE * len(changed)


def look_at(codec: str, extradata: bytes, packets: Sequence[bytes]) -> Look | None:
    """The first frame, and whether the rest move. None if nothing decodes."""
    first = None
    for frame in _frames(codec, extradata, packets):
        dots = bytes(frame.reformat(*DOTS, "gray", interpolation="POINT").planes[0])
        look = Look(frame.width, frame.height, dots)
        if first and look.differs_from(first):
            return first._replace(moving=True)
        first = first or look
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
