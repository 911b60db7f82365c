"""Receiving a little of a stream. It stays compressed, so that many can be held at once."""

import asyncio
import statistics
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from itertools import pairwise
from typing import Any, Self

import av

FLOW_SECONDS = 0.5  # A recorder can replay a few frames of a dead camera, but all at once.
KEYFRAMES_APART_SECONDS = 0.85
STALLED_SECONDS = 3
OPENING_PACKETS = 6
_OPTIONS = {
    "rtsp_flags": "prefer_tcp",
    "allowed_media_types": "video",
    "user_agent": "Nora",
    "tls_verify": "0",
    "protocol_whitelist": "rtsp,rtsps,rtp,udp,tcp,tls,http,https,rtmp,crypto",
    "codec_whitelist": "none",  # Or opening a stream would set up a decoder for it.
    "probesize": "32",
    "analyzeduration": "1",
    "fpsprobesize": "0",
}


class Capture:
    """The library blocks, so each capture has a thread. The rest is used from the event loop."""

    def __init__(self, url: str, seconds: float) -> None:
        self.codec, self.extradata = "", b""
        self.opening: list[bytes] = []  # The first keyframe, and the packets just after it.
        self.keyframes: list[tuple[float, bytes]] = []  # Later ones, each with when it came.
        self.flowing, self._ended = False, False
        self.first_at = self.last_at = self._keyframe_at = 0.0
        self._moments: list[float] = []
        self._loop, self._news, self._wanted = asyncio.get_running_loop(), asyncio.Event(), True
        self._url, self._seconds, self._ends = url, seconds, self._loop.time() + seconds

    def __enter__(self) -> Self:
        threading.Thread(target=self._receive, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._wanted = False

    async def until(self, enough: Callable[[], object]) -> None:
        """Or until the stream ends, or the time is up."""
        with suppress(TimeoutError):
            async with asyncio.timeout_at(self._ends):
                while not (enough() or self._ended):
                    await self._news.wait()
                    self._news.clear()

    @property
    def stalled(self) -> bool:
        quiet = time.monotonic() - self.last_at
        return self._ended or quiet > min(STALLED_SECONDS, self._seconds / 2)

    @property
    def fps(self) -> float | None:
        gaps = [later - earlier for earlier, later in pairwise(sorted(set(self._moments)))]
        return round(1 / statistics.median(gaps), 1) if gaps else None

    def _receive(self) -> None:
        patience = self._seconds * 2 + STALLED_SECONDS  # Only frees the thread; `until` keeps time.
        # Its errors quote the URL, and all mean the same here: no more will come.
        with (
            suppress(av.FFmpegError, OSError, ValueError),
            av.open(self._url, container_options=_OPTIONS, timeout=patience) as container,
        ):
            for stream in container.streams.video[:1]:
                if decoder := stream.codec_context:
                    self.codec, self.extradata = decoder.name, decoder.extradata or b""
                    self._read(container.demux(stream), timed="jpeg" not in container.format.name)
        self._ended = True
        self._tell()

    def _read(self, packets: Any, timed: bool) -> None:
        for packet in packets:
            now = time.monotonic()
            if not self._wanted:
                return
            self.last_at = now if packet.size else self.last_at
            if not packet.size or not (self.opening or packet.is_keyframe):
                continue
            self.first_at = self.first_at or now
            if len(self._moments) < 50 and not (timed and packet.pts is None):
                self._moments.append(float(packet.pts * packet.time_base) if timed else now)
            before = bool(self.opening), self.flowing, self._keyframe_at
            if len(self.opening) < OPENING_PACKETS:
                self.opening.append(bytes(packet))
            if (
                packet.is_keyframe
                and now - (self._keyframe_at or self.first_at) >= KEYFRAMES_APART_SECONDS
            ):
                self.keyframes.append((now, bytes(packet)))
                self._keyframe_at = now
            self.flowing = now - self.first_at >= FLOW_SECONDS
            if before != (True, self.flowing, self._keyframe_at):
                self._tell()

    def _tell(self) -> None:
        with suppress(RuntimeError):  # The loop has closed.
            self._loop.call_soon_threadsafe(self._news.set)
