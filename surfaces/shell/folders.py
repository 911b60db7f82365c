"""Reading under the folders that the owner listed, and nowhere else. All of it blocks."""

import codecs
import os
import re
import stat
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from nora.errors import CallFailed
from nora.redaction import redact

READ_BYTES = 32_000
MOST_LISTED = 200
MOST_SEARCHED = 100_000


class Folders:
    def __init__(self, listed: Sequence[Path], secret: Sequence[Path]) -> None:
        self.roots = [folder.resolve() for folder in listed]
        self._names = {root: folder.name for root, folder in zip(self.roots, listed, strict=True)}
        self._secret = secret

    def locate(self, name: str, folder: bool) -> list[Path]:
        """What a path, or a name as it is spoken, may mean."""
        written = Path(os.path.expanduser(name))  # noqa: PTH111 (Path's raises for an unknown user)
        bases = [*self.roots, *(root.parent for root in self.roots)]
        paths = dict.fromkeys(Path(os.path.realpath(base / written)) for base in bases)
        allowed = [path for path in paths if self._allows(path)]
        if not allowed:
            raise CallFailed(f"{name} is not among the files that I may read", "refused")
        # os.path takes a name that is too long as absent; Path raises.
        if exact := list(filter(os.path.isdir if folder else os.path.isfile, allowed)):
            return exact
        found, complete = ([], True) if "/" in name else self.search(name, folder)
        if not found:
            among = "" if complete else f" among the first {MOST_SEARCHED:,}"
            raise CallFailed(f"I found no {'folder' if folder else 'file'} called {name}{among}")
        return found

    def search(self, name: str, folder: bool = False) -> tuple[list[Path], bool]:
        """Those with that name, or else with all its words; and whether all were looked at."""
        wanted = _words(re.sub(r"(?i)\bdot\b", " ", name))
        joined, same, similar = "".join(wanted), [], []
        # Either kind of match has these letters in a row, and few names do.
        longest = max(wanted, key=len, default="")
        likely = re.compile(r"[\W_]*".join(longest)).search
        entries = self._walk()
        for path, called, is_folder in islice(entries, MOST_SEARCHED):
            if is_folder == folder and wanted and likely(called.casefold()):
                words = _words(called)
                if joined in ("".join(words), "".join(_words(called.rpartition(".")[0]))):
                    same.append(path)
                elif set(wanted) <= set(words):
                    similar.append(path)
        found = sorted(set(same or similar))[:MOST_LISTED]
        return [Path(path) for path in found], next(entries, None) is None

    def listing(self, folder: Path) -> dict[str, Any]:
        entries = sorted(self._entries(str(folder)), key=lambda entry: entry.name.casefold())
        shown = [_describe(entry) for entry in entries[:MOST_LISTED]]
        return {"path": printable(folder), "count": len(entries), "entries": shown}

    def read(self, path: Path, offset: int, last_lines: int) -> dict[str, Any]:
        # Not blocking, in case it has become a pipe; and checked again, now that it is open.
        with os.fdopen(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
            facts = os.fstat(file.fileno())
            opened = Path(f"/proc/self/fd/{file.fileno()}").readlink()
            if not (stat.S_ISREG(facts.st_mode) and self._allows(opened)):
                raise CallFailed(f"{path.name} is not among the files that I may read", "refused")
            start = max(0, facts.st_size - READ_BYTES) if last_lines else offset
            file.seek(start)
            data = file.read(READ_BYTES)
        more = start + len(data) < facts.st_size
        # Whole lines, where there are any, so that no secret is cut off from what marks it.
        if more:
            data = data[: data.rfind(b"\n") + 1] or data
        if b"\0" in data:
            raise CallFailed(f"{printable(path.name)} is not UTF-8 text")
        text = data.removeprefix(codecs.BOM_UTF8).decode(errors="replace")
        lines = text.rstrip().splitlines() if last_lines else text.splitlines()
        if last_lines:
            lines = (lines[bool(start) :] or lines)[-last_lines:]
        return {
            "path": printable(path),
            "bytes": facts.st_size,
            "text": redact("\n".join(lines)),
            "next_offset": start + len(data) if more else None,
        }

    def _allows(self, path: Path) -> bool:
        """The nearest of the listed and the secret folders around it decides."""
        around = [p for p in (*self._secret, *self.roots) if path.is_relative_to(p)]
        nearest = max(around, key=lambda p: len(p.parts), default=None)
        if nearest is None or nearest in self._secret:
            return False
        return not any(part.startswith(".") for part in path.relative_to(nearest).parts)

    def _entries(self, folder: str) -> list[os.DirEntry[str]]:
        secret = set(map(str, self._secret))
        with os.scandir(folder) as entries:
            shown = (e for e in entries if not e.name.startswith(".") and e.path not in secret)
            return [
                entry
                for entry in islice(shown, MOST_SEARCHED)
                if not entry.is_symlink() or self._leads_inside(entry.path)
            ]

    def _leads_inside(self, link: str) -> bool:
        target = Path(os.path.realpath(link))
        return self._allows(target) and os.access(target, os.F_OK)

    def _walk(self) -> Iterator[tuple[str, str, bool]]:
        """Each path, its name and whether it is a folder; the shallowest first."""
        waiting = deque(map(str, self.roots))
        yield from ((str(root), name, True) for root, name in self._names.items())
        while waiting:
            with suppress(OSError):
                for entry in self._entries(waiting.popleft()):
                    if entry.is_dir(follow_symlinks=False):
                        waiting.append(entry.path)
                    yield entry.path, entry.name, entry.is_dir()


def printable(path: Path | str) -> str:
    """A file's name need not be UTF-8, but JSON must be."""
    return os.fsencode(path).decode(errors="replace")


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|\d+", name.casefold().replace("'", ""))


def _describe(entry: os.DirEntry[str]) -> dict[str, Any]:
    facts = entry.stat()
    size = None if entry.is_dir() else facts.st_size
    return {"name": printable(entry.name), "bytes": size, "modified": round(facts.st_mtime)}
