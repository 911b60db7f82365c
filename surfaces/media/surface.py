"""The one player. `world/media/now` says what it is doing."""

import asyncio
import random
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from nora.errors import BadInput, DiskFull, NoraError
from nora.language.names import Names
from nora.language.phrasing import listing
from nora.settings import Settings
from nora.settings.media import MediaSettings
from nora.surface import Surface, changes, reads
from surfaces.media.library import Library, Sort, Track
from surfaces.media.player import Player

START_SECONDS = 30

Now = dict[str, Any]


def _folder(settings: Settings) -> Path | None:
    return settings.file(settings.of(MediaSettings).folder, "music")


class MediaSurface(Surface):
    name = "media"

    @classmethod
    def enabled(cls, settings: Settings) -> bool:
        return bool(_folder(settings) or settings.of(MediaSettings).stations)

    async def start(self) -> None:
        stations, folder = self.settings.of(MediaSettings).stations, _folder(self.settings)
        self._stations = {name: Track(url, name) for name, url in stations.items()}
        self._library = Library(folder) if folder else None
        self._player = Player(self.home, partial(self._show, "playing"), self._ended)
        self._requests = 0
        self.offer_names(station={name: name for name in stations})
        self._show("stopped")  # After a power cut at night, the house stays quiet.

    async def stop(self) -> None:
        self._player.halt()
        with suppress(NoraError):  # The cell may have gone first.
            self._show("stopped")

    @changes(timeout=START_SECONDS)
    async def play(
        self,
        query: Annotated[str, Field(max_length=200)] = "",
        sort: Sort = "",
        shuffle: bool = False,
    ) -> Now:
        """Play a station, or a song, album, artist or playlist. With no query, any music."""
        self._requests = request = self._requests + 1
        named = Names({name: name for name in self._stations}).find(query)
        if not self._library or (named.exact and not sort):
            return await self.radio(query)
        tracks = await asyncio.to_thread(self._library.find, query, sort)
        if request != self._requests:
            raise BadInput("You asked for something else meanwhile")
        if not tracks and (named.values or (self._stations and not query)):
            return await self.radio(query)
        if not tracks:
            raise BadInput("It isn't in your music" if query else "The music folder is empty")
        return await self._play(
            random.sample(tracks, len(tracks)) if shuffle or not query else tracks
        )

    @changes(timeout=START_SECONDS)
    async def radio(self, station: Annotated[str, Field(max_length=200)] = "") -> Now:
        """Play a station from the settings. With no name, the one that was on last."""
        if not (names := list(self._stations)):
            raise BadInput("There are no stations under media in the settings")
        last = self.belief("station")
        found = Names({name: name for name in names}).find(station).values
        if station and len(found) != 1:
            raise BadInput(f"Ask for {listing(found or names, 'or')}")
        chosen = found[0] if station else last if last in names else names[0]
        now = await self._play([self._stations[chosen]])
        self.describe("station", chosen)
        return now

    @changes(resumable=True)
    async def pause(self, for_good: bool = False) -> Now:
        """Fall silent. Even `for_good`, the place is kept for `resume`."""
        self._requests += 1
        self._player.halt()
        return self._show("stopped" if for_good or not self._player.queue else "paused")

    @changes(timeout=START_SECONDS, resumable=True)
    async def resume(self) -> Now:
        """Go on from where it was paused. A station goes on live."""
        player = self._player
        if self._now["state"] == "playing":
            return await self.mute(muted=False)
        if not player.queue:
            return await self.play()
        return await self._play(player.queue, player.index, player.position)

    @changes(timeout=START_SECONDS)
    async def skip(self, by: Annotated[int, Field(ge=-100, le=100)] = 1) -> Now:
        """To the next track or station; -1 is the one before, and 0 starts this one again."""
        player, names = self._player, list(self._stations)
        if not player.queue:
            raise BadInput("Nothing is playing")
        if isinstance(player.track.source, str):
            return await self.radio(names[(names.index(player.track.title) + by) % len(names)])
        if player.index + by >= len(player.queue):
            raise BadInput("This is the last one")
        return await self._play(player.queue, max(0, player.index + by))

    @changes(resumable=True)
    async def mute(self, muted: bool = True) -> Now:
        """Play on without sound, or bring the sound back."""
        self._player.muted = muted
        return self._show(self._now["state"], self._now.get("fault", ""))

    @reads()
    async def playing(self) -> Now:
        """The state (playing, paused or stopped), the title and the artist."""
        return self._now

    async def _play(self, queue: list[Track], index: int = 0, position: float = 0) -> Now:
        self._requests = request = self._requests + 1
        self._player.muted = False
        try:
            await self._player.play(queue, index, position)
        except BaseException:
            if request == self._requests:
                self._show("stopped")
            raise
        return self._now

    def _show(self, state: str, fault: str = "") -> Now:
        track = self._player.track if self._player.queue else Track("", "")
        self._now: Now = {"title": track.title, "state": state, "artist": track.artist}
        self._now |= {"album": track.album, "muted": self._player.muted}
        self._now |= {"fault": fault} if fault else {}
        with suppress(DiskFull):
            self.describe("now", self._now)
        return self._now

    def _ended(self, fault: str) -> None:
        title = self._show("stopped")["title"]
        if fault:
            self.report({"title": title, "fault": fault})
