"""A list that the owner keeps in a file, and may edit while Nora runs."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Generic

from asyncinotify import Inotify, Mask

from nora.errors import BadInput
from nora.redaction import redact
from nora.tables import Named, Parsed

SETTLE_SECONDS = 0.05  # Editors save in several steps.
_EDITS = Mask.CLOSE_WRITE | Mask.MOVE | Mask.DELETE | Mask.CREATE

log = logging.getLogger(__name__)


class Listed(Generic[Parsed]):
    """A bad file stops the start. Later, it leaves the last good list in force and is reported."""

    def __init__(
        self,
        chosen: Path | None,
        default: Path,
        read: Callable[[Path], Named[Parsed]],
        on_change: Callable[[], None] = lambda: None,
    ) -> None:
        self.path, self._required = chosen or default, chosen is not None
        self._read, self._on_change = read, on_change
        self._rows: dict[str, Parsed] = {}
        self._version: tuple[int, int, int] | None = None
        self._watching: asyncio.Task[None] | None = None
        self.problems: list[str] = []
        self.edited_at = 0.0

    def start(self, on_failure: Callable[[list[str]], None]) -> None:
        try:
            self._load()
        except BadInput as error:
            on_failure([redact(str(error))])
            raise
        self._on_change()
        self._watching = asyncio.create_task(self._watch())

    def stop(self) -> None:
        if self._watching:
            self._watching.cancel()

    @property
    def rows(self) -> dict[str, Parsed]:
        self._refresh()
        return self._rows

    def _stamp(self) -> tuple[int, int, int] | None:
        with suppress(OSError):
            status = self.path.stat()
            return status.st_mtime_ns, status.st_size, status.st_ino
        return None

    def _load(self) -> None:
        self._version = self._stamp()
        present = self._required or self._version
        self._rows, skipped, unused = self._read(self.path) if present else Named({}, [], [])
        for remark in unused:
            log.warning("%s", redact(remark))
        self.edited_at = self._version[0] / 1e9 if self._version else 0
        self._report([f"{problem}; skipped" for problem in skipped])

    def _refresh(self) -> None:
        if self._stamp() != self._version:
            try:
                self._load()
            except BadInput as error:
                self._report([f"{error}; keeping the list as it was"])
            self._on_change()

    def _report(self, problems: list[str]) -> None:
        self.problems = [redact(problem) for problem in problems]
        for problem in self.problems:
            log.warning("%s", problem)

    async def _watch(self) -> None:
        """The folder is watched, since editors replace a file rather than write to it."""
        paths = {self.path, self.path.resolve()}
        try:
            with Inotify() as inotify:
                for path in paths:
                    inotify.add_watch(path.parent, _EDITS)
                self._refresh()
                async for event in inotify:
                    if event.name and event.name.name in {path.name for path in paths}:
                        await asyncio.sleep(SETTLE_SECONDS)
                        self._refresh()
        except OSError as error:
            log.warning("%s: edits are noticed only at the next check: %s", self.path, error)
