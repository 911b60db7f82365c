import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import closing, suppress
from typing import TypeVar

from pydantic import BaseModel

from nora.cell import Cell, retention, room
from nora.cell.file import LOW_BYTES
from nora.cell.store import Store, free_bytes
from nora.errors import NoraError
from nora.pairings import Pairings
from nora.policy import DATA
from nora.settings.data import DataSettings
from nora.surface import Surface, changes, reads

PRUNE_EVERY_SECONDS = 6 * 3600
LOOK_EVERY_SECONDS = 600
REST_SECONDS = 2  # However fast requests come.
ROOMY_BYTES = 20_000_000

Outcome = TypeVar("Outcome")
log = logging.getLogger(__name__)


class Usage(BaseModel):
    used_bytes: int
    free_bytes: int
    days: float


class DataSurface(Surface):
    name = DATA

    async def start(self) -> None:
        self._limits = self.settings.of(DataSettings)
        self._max_bytes = int(self._limits.megabytes * 1e6)
        room.claim(self.cell.store)
        self._asked = asyncio.Event()
        self.cell.on_change(self._asked.set)  # It reads `receipts`, and so hears of each request.
        machines = Pairings(self.home).machines
        self.describe("machines", [name for name in machines if name in machines[name]])
        self._upkeep = asyncio.create_task(self._keep_up())

    async def stop(self) -> None:
        self._upkeep.cancel()

    @changes(timeout=120, resumable=True)
    async def forget(self, everything: bool = False) -> int:
        """Erase today's conversation, traces and ended goals, or those of every day.

        Open goals stay, as does what Nora was asked to keep. Returns how many records went.
        """
        since = 0 if everything else retention.start_of_today()
        return await self._in_thread(lambda store: retention.forget(store, since, time.time()))

    @reads()
    async def footprint(self) -> Usage:
        """How much Nora has stored, how much room its disk has, and how long history is kept."""
        used, free = retention.used_bytes(self.cell.store), free_bytes(self.home)
        return Usage(used_bytes=used, free_bytes=free, days=self._limits.days)

    async def _keep_up(self) -> None:
        prune_at = 0.0
        while True:
            try:
                self._watch_disk()
                if due := time.monotonic() >= prune_at:
                    prune_at = time.monotonic() + PRUNE_EVERY_SECONDS
                await self._in_thread(self._prune if due else self._trim)
            except NoraError as error:
                log.warning("Could not tidy the cell: %s", error)
            await asyncio.sleep(REST_SECONDS)
            with suppress(TimeoutError):
                await asyncio.wait_for(self._asked.wait(), LOOK_EVERY_SECONDS)
            self._asked.clear()

    def _prune(self, store: Store) -> None:
        retention.prune(store, time.time(), self._limits.days, self._max_bytes)
        room.claim(store)

    def _trim(self, store: Store) -> None:
        retention.shrink(store, self._max_bytes)
        room.claim(store)

    def _watch_disk(self) -> None:
        was_full = self.belief("disk-full", False)
        full = free_bytes(self.home) < (ROOMY_BYTES if was_full else LOW_BYTES)
        if full != was_full:
            with self.cell.transaction():
                self.believe("disk-full", full)
                if full:
                    self.report({"kind": "full"})

    async def _in_thread(self, work: Callable[[Store], Outcome]) -> Outcome:
        def with_own_connection() -> Outcome:
            with closing(Cell.open(self.home, self.name)) as cell:
                return work(cell.store)

        return await asyncio.to_thread(with_own_connection)
