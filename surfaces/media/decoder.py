"""A file or a stream as the loudspeaker's samples. FFmpeg blocks, so each has its own thread."""

import asyncio
import re
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from http.client import HTTPException
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlsplit

from nora.errors import NoraError
from nora.sound import RATE

CHUNK_SAMPLES = RATE // 5
GAIN = 0.4  # Records are mastered much louder than Nora speaks.
NETWORK_SECONDS = 6
MAX_PLAYLIST_BYTES = 65_536
# A playlist from the network must not name a file, nor a file reach the network.
FOR_FILES = {"protocol_whitelist": "file"}
FOR_STREAMS = {"protocol_whitelist": "http,https,tcp,tls,crypto", "probesize": "8192"}


class Unplayable(NoraError):
    """The message holds no address, since one may hold a password."""


def read_tags(path: Path) -> dict[str, str]:
    import av

    try:
        with av.open(str(path), options=FOR_FILES) as container:
            tags = container.metadata | container.streams.audio[0].metadata
    except (av.FFmpegError, OSError, IndexError):
        return {}
    return {name.lower(): value.strip()[:200] for name, value in tags.items()}


def _first_entry(url: str) -> str:
    """Stations often publish a playlist that names the stream."""
    from urllib.request import urlopen

    with urlopen(url, timeout=NETWORK_SECONDS) as reply:
        text = reply.read(MAX_PLAYLIST_BYTES).decode(errors="replace")
    if found := re.search(r"(?im)^(?:file\d+=)?(https?://\S+)", text):
        return found[1]
    raise Unplayable("Its playlist names no stream")


class Decoder:
    def __init__(self, source: Path | str, skip_seconds: float = 0) -> None:
        self._source, self._skip = source, skip_seconds
        self._thread, self._chunks = ThreadPoolExecutor(1), self._decode()
        self.endless = False  # Known after the first read.

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._thread.submit(self._chunks.close)
        self._thread.shutdown(wait=False)

    async def read(self) -> bytes:
        """Empty at the end."""
        return await asyncio.wrap_future(self._thread.submit(next, self._chunks, b""))

    def _decode(self) -> Generator[bytes, None, None]:
        import av

        source = self._source
        try:
            if isinstance(source, str) and urlsplit(source).path.lower().endswith((".pls", ".m3u")):
                source = _first_entry(source)
            options = FOR_STREAMS if isinstance(source, str) else FOR_FILES
            with av.open(str(source), options=options, timeout=NETWORK_SECONDS) as container:
                self.endless = isinstance(source, str) and not container.duration
                if not container.streams.audio:
                    raise Unplayable("It has no sound in it")
                if self._skip and not self.endless:
                    container.seek(int(self._skip * av.time_base))
                yield from _samples(container)
        except (av.FFmpegError, OSError, HTTPException) as error:
            unreadable = isinstance(error, av.InvalidDataError | av.EOFError)
            lost = "I can't reach it" if isinstance(source, str) else "I can't read the file"
            raise Unplayable("It isn't sound that I can play" if unreadable else lost) from None


def _samples(container: Any) -> Iterator[bytes]:
    import av

    graph, shape, pending = None, None, b""
    for packet in container.demux(audio=0):
        try:
            frames = packet.decode()
        except av.InvalidDataError:
            continue  # A damaged frame is a click, not the end.
        for frame in frames:
            # A station may change its format between programmes.
            if shape != (shape := (frame.format.name, frame.layout.name, frame.rate)):
                graph = _filters(frame)
            assert graph
            graph.push(frame)
            with suppress(av.BlockingIOError):
                while mono := graph.pull():
                    pending += bytes(mono.planes[0])[: 2 * mono.samples]
        if len(pending) >= 2 * CHUNK_SAMPLES:
            yield pending
            pending = b""
    if pending:
        yield pending


def _filters(frame: Any) -> Any:
    from av.filter import Graph

    graph = Graph()
    graph.threads = 1
    source = {"sample_rate": frame.rate, "format": frame.format.name, "layout": frame.layout.name}
    graph.link_nodes(
        graph.add_abuffer(**source, time_base=frame.time_base),
        graph.add("volume", str(GAIN)),
        graph.add("aformat", f"sample_fmts=s16:channel_layouts=mono:sample_rates={RATE}"),
        graph.add("abuffersink"),
    ).configure()
    return graph
