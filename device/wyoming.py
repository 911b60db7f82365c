"""Recognition and synthesis on a Wyoming server. When it fails, the local engine does the job."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import contextmanager

from wyoming.asr import Transcribe, Transcript
from wyoming.audio import AudioChunk, AudioChunkConverter, AudioStart, AudioStop
from wyoming.client import AsyncClient
from wyoming.event import Event, Eventable
from wyoming.tts import Synthesize

from device.audio.samples import HEARING_RATE, Samples, from_pcm, to_pcm
from device.speaking.pronunciation import clauses, pronounced
from device.speaking.synthesiser import Piece

ANSWER_SECONDS, RETRY_AFTER_SECONDS = 4, 60

log = logging.getLogger(__name__)


class Server:
    def __init__(self, address: str) -> None:
        self._address, self._away_until = address, 0.0

    @property
    def is_there(self) -> bool:
        return time.monotonic() >= self._away_until

    async def transcribe(self, samples: Samples, names: Sequence[str]) -> str | None:
        request = Transcribe(language="en", transcript_names=list(names))
        sound = AudioChunk(HEARING_RATE, 2, 1, to_pcm(samples))
        with self._or_give_way():
            events = [request, AudioStart(HEARING_RATE, 2, 1), sound, AudioStop()]
            replies = await self._ask(events, until=Transcript)
            return str(Transcript.from_event(replies[-1]).text.strip())
        return None

    async def speak(
        self, text: str, locally: Callable[[str], AsyncIterator[Piece]]
    ) -> AsyncIterator[Piece]:
        for clause in clauses(text):
            if self.is_there and (made := await self._synthesise(clause)):
                yield made
            else:
                async for piece in locally(clause):
                    yield piece

    async def _synthesise(self, clause: str) -> Piece | None:
        with self._or_give_way():
            replies = await self._ask([Synthesize(pronounced(clause))], until=AudioStop)
            chunks = [AudioChunk.from_event(e) for e in replies if AudioChunk.is_type(e.type)]
            mono = AudioChunkConverter(width=2, channels=1)
            pcm = b"".join(mono.convert(chunk).audio for chunk in chunks)
            return Piece(clause, from_pcm(pcm), chunks[0].rate)
        return None

    async def _ask(self, events: Sequence[Eventable], until: type[Eventable]) -> list[Event]:
        replies: list[Event] = []
        async with asyncio.timeout(ANSWER_SECONDS), AsyncClient.from_uri(self._address) as client:
            for event in events:
                await client.write_event(event.event())
            while not (replies and until.is_type(replies[-1].type)):
                if (reply := await client.read_event()) is None or reply.type == "error":
                    raise ConnectionError("it gave no answer")
                replies.append(reply)
        return replies

    @contextmanager
    def _or_give_way(self) -> Iterator[None]:
        try:
            yield
        except (OSError, EOFError, ValueError, LookupError, TypeError, AttributeError) as error:
            self._away_until = time.monotonic() + RETRY_AFTER_SECONDS
            log.warning("The Wyoming server %s failed (%r), so I do its job", self._address, error)
