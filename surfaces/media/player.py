"""Playing a queue of tracks, or one station."""

import asyncio
from collections.abc import Callable

from nora.errors import CallFailed, NoraError
from nora.home import Home
from nora.sound import RATE, Loudspeaker
from surfaces.media.decoder import Decoder, Unplayable
from surfaces.media.library import Track

RETRY_SECONDS = (0.5, 1, 2, 4, 8, 15)  # For a stream that drops, or a Voice that restarts.
STEADY_SECONDS = 10  # After this much sound, a fault is a new one.
MOST_BAD_FILES = 10  # In a row.


class Player:
    def __init__(
        self, home: Home, on_track: Callable[[str], object], on_end: Callable[[str], None]
    ) -> None:
        """`on_track` is told why, if the sound has dropped out and is being tried again.

        `on_end` is told why, unless the queue simply ran out.
        """
        self._home, self._on_track, self._on_end = home, on_track, on_end
        self.queue: list[Track] = []
        self.index, self.position, self.muted = 0, 0.0, False
        self._task: asyncio.Task[None] | None = None
        self._played = 0.0

    @property
    def track(self) -> Track:
        return self.queue[self.index]

    async def play(self, queue: list[Track], index: int = 0, position: float = 0) -> None:
        """Returns once sound is on its way to the loudspeaker."""
        self.halt()
        self.queue, self.index, self.position = queue, index, position
        sounding = asyncio.get_running_loop().create_future()
        task = self._task = asyncio.create_task(self._run(sounding))
        try:
            await asyncio.wait([sounding, task], return_when=asyncio.FIRST_COMPLETED)
        except asyncio.CancelledError:
            task.cancel()
            raise
        if not sounding.done():
            raise CallFailed("It was stopped first") if task.cancelled() else _fault(task)

    def halt(self) -> None:
        if self._task:
            self._task.cancel()
            self._task = None

    async def _run(self, sounding: asyncio.Future[None]) -> None:
        waits = iter(RETRY_SECONDS)
        while True:
            self._played = 0
            try:
                async with Loudspeaker(self._home, "music") as loudspeaker:
                    await self._play_queue(loudspeaker, sounding)
                self.index, self.position = 0, 0
                return self._on_end("")
            except NoraError as error:
                if not sounding.done():
                    raise
                waits = iter(RETRY_SECONDS) if self._played > STEADY_SECONDS else waits
                hopeless = isinstance(error, Unplayable) and not isinstance(self.track.source, str)
                if hopeless or (seconds := next(waits, None)) is None:
                    return self._on_end(str(error))
                self._on_track(str(error))
                await asyncio.sleep(seconds)

    async def _play_queue(self, loudspeaker: Loudspeaker, sounding: asyncio.Future[None]) -> None:
        bad_files = 0
        while True:
            last = self.index + 1 == len(self.queue)
            try:
                await self._play_track(loudspeaker, sounding)
                bad_files = 0
            except Unplayable:
                if last or (bad_files := bad_files + 1) > MOST_BAD_FILES:
                    raise
            if last:
                return await loudspeaker.play(bytes(RATE))  # Closing cuts off what is buffered.
            self.index, self.position = self.index + 1, 0

    async def _play_track(self, loudspeaker: Loudspeaker, sounding: asyncio.Future[None]) -> None:
        await asyncio.to_thread(self.track.read_tags)
        with Decoder(self.track.source, self.position) as decoder:
            if not (samples := await decoder.read()) and not self.position:
                raise Unplayable("It has no sound in it")
            self._on_track("")
            if not sounding.done():
                sounding.set_result(None)
            while samples:
                await loudspeaker.play(bytes(len(samples)) if self.muted else samples)
                self.position += len(samples) / 2 / RATE
                self._played += len(samples) / 2 / RATE
                samples = await decoder.read()
            if decoder.endless:
                raise Unplayable("The stream ended")


def _fault(task: asyncio.Task[None]) -> BaseException:
    return task.exception() or CallFailed("It has no sound in it")
