"""Finding music in a folder: by the names of files and folders, and failing that by tags."""

import math
import os
import re
import time
import unicodedata
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Literal

from rapidfuzz import fuzz, process

from nora.errors import BadInput
from nora.language.names import Names
from nora.language.text import words
from nora.language.values import digits, in_natural_order
from surfaces.media.decoder import read_tags

MAX_TRACKS = 100_000
COARSEST_STAMP_SECONDS = 2  # On FAT.
TAG_SECONDS = 8  # For one search. The next goes on from there.
SOUND = tuple(f".{end}" for end in "mp3 flac ogg oga opus m4a m4b aac wav aif aiff wma mka".split())

_in_order = lru_cache(MAX_TRACKS)(in_natural_order)

Sort = Literal["", "song", "album", "artist", "playlist"]


@dataclass(slots=True)
class Track:
    source: Path | str  # A file, or a station's address.
    title: str
    artist: str = ""
    album: str = ""
    genre: str = ""
    folders: tuple[str, ...] = ()
    tagged: bool = False

    def read_tags(self) -> None:
        if isinstance(self.source, Path) and not self.tagged:
            tags, self.tagged = read_tags(self.source), True
            for field in ("title", "artist", "album", "genre"):
                setattr(self, field, tags.get(field) or getattr(self, field))

    def names(self, sort: Sort) -> tuple[str, ...]:
        others = {"song": (), "album": (self.album,), "artist": (self.artist,)}
        if sort in others:
            return (self.title,) if sort == "song" else (*others[sort], *self.folders)
        return self.title, self.artist, self.album, self.genre, *self.folders


@lru_cache(maxsize=MAX_TRACKS)
def _key(name: str) -> str:
    plain = re.sub(r"\(.*?\)|\[.*?]|['’]", "", name).replace("_", " ")
    unaccented = re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFD", plain))
    return digits(words(unaccented) or words(name)).removeprefix("the ")


def _track(path: Path, folders: tuple[str, ...]) -> Track:
    stem = re.sub(
        r"^\d{1,3}(?:\s*[-._]\s*|(?<=0\d) |(?<=^\d\d) )(?=\S)", "", path.stem.replace("_", " ")
    )
    artist, _, title = stem.rpartition(" - ")
    return Track(path, title, artist, folders=folders)


class Library:
    """Its methods block. Call them in a thread."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._tracks: dict[str, Track] = {}
        self._playlists: list[Path] = []
        self._changed_at: dict[str, float] = {}  # Of each folder, when it was listed.

    def find(self, query: str, sort: Sort = "") -> list[Track]:
        """In playing order. Everything, for an empty query."""
        self._scan()
        tracks, wanted = list(self._tracks.values()), _key(query)
        if not wanted:
            return tracks
        playlist = next((path for path in self._playlists if _key(path.stem) == wanted), None)
        if playlist and sort in ("", "playlist"):
            lines = (
                playlist.read_text("utf-8-sig", errors="replace").replace("\\", "/").splitlines()
            )
            paths = (os.path.normpath(playlist.parent / line.strip()) for line in lines)
            return [self._tracks[path] for path in paths if path in self._tracks]
        if found := _exactly(wanted, sort, tracks):
            return found
        give_up = time.monotonic() + TAG_SECONDS
        for track in tracks:
            if time.monotonic() < give_up:
                track.read_tags()
        return _exactly(wanted, sort, tracks) or _roughly(wanted, sort, tracks)

    def _scan(self) -> None:
        """Afresh if any folder has changed. Tags that were read are kept."""
        if not self._folder.is_dir():
            raise BadInput(f"The music folder {self._folder} isn't there")
        tracks, playlists, stamps, top = {}, [], {}, self._folder.resolve()
        if str(top) in self._changed_at and self._is_unchanged():
            return
        for parent, folders, files in os.walk(top):
            stamps[parent] = _settled_time(parent)
            folders[:] = sorted((name for name in folders if name[0] not in ".@"), key=_in_order)
            above = Path(parent).parts[len(top.parts) :]
            for name in sorted((name for name in files if name[0] != "."), key=_in_order):
                path = f"{parent}/{name}"
                if name.lower().endswith(SOUND):
                    tracks[path] = self._tracks.get(path) or _track(Path(path), above)
                elif name.lower().endswith((".m3u", ".m3u8")):
                    playlists.append(Path(path))
            if len(tracks) > MAX_TRACKS:
                raise BadInput(f"The music folder may hold {MAX_TRACKS:,} tracks at most")
        self._tracks, self._playlists, self._changed_at = tracks, playlists, stamps

    def _is_unchanged(self) -> bool:
        return all(_settled_time(folder) == at for folder, at in self._changed_at.items())


def _settled_time(folder: str) -> float:
    """When it last changed. Equal to nothing if it has gone, or may still change unnoticed."""
    with suppress(OSError):
        if time.time() - (at := Path(folder).stat().st_mtime) > COARSEST_STAMP_SECONDS:
            return at
    return math.nan


def _exactly(wanted: str, sort: Sort, tracks: list[Track]) -> list[Track]:
    if found := [track for track in tracks if wanted in map(_key, track.names(sort))]:
        return found
    title, by, artist = wanted.rpartition(" by ")
    by_artist = _exactly(_key(artist), "artist", tracks) if by else []
    return by_artist and (_exactly(title, sort, by_artist) or _roughly(title, sort, by_artist))


def _roughly(wanted: str, sort: Sort, tracks: list[Track]) -> list[Track]:
    needed = set(wanted.split()) - {"by", "the", "from"}
    if needed and (
        found := [t for t in tracks if needed <= set(" ".join(map(_key, t.names(sort))).split())]
    ):
        return found
    names = sorted({_key(name) for track in tracks for name in track.names(sort)})
    nearest = process.extract(wanted, names, scorer=fuzz.ratio, limit=20)
    alike = Names({name: name for name, _, _ in nearest if name}).find(wanted).values
    return _exactly(alike[0], sort, tracks) if alike else []
