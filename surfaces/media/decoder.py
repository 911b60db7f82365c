"""A file or a stream as the loudspeaker's samples. FFmpeg blocks, so each has its own thread."""

import asyncio
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from nora.sound import RATE
from surfaces.media.unplayable import Unplayable as Unplayable

CHUNK_SAMPLES = RATE // 5
GAIN = 0.4  # Records are mastered much louder than Nora speaks.
FOR_FILES = {"protocol_whitelist": "file"}  # A file must not reach the network.


def read_tags(path: Path) -> dict[str, str]:
    import av

    try:
        with av.open(str(path), options=FOR_FILES) as container:
            tags = container.metadata | container.streams.audio[0].metadata
    except (av.FFmpegError, OSError, IndexError):
        return {}
    return {name.lower(): value.strip()[:200] for name, value in tags.items()}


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

        from surfaces.media.stations import open_station

        source = self._source
        try:
            with (
                open_station(source)
                if isinstance(source, str)
                else av.open(str(source), options=FOR_FILES)
            ) as container:
                self.endless = isinstance(source, str) and not container.duration
                if not container.streams.audio:
                    raise Unplayable("It has no sound in it")
                if self._skip and not self.endless:
                    container.seek(int(self._skip * av.time_base))
                yield from _samples(container)
        except (av.FFmpegError, OSError) as error:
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
