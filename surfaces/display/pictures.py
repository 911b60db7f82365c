"""Pictures that come from an effector. They stay in memory, and are fetched only for a watcher."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable

from nora.boards.model import Board, Widget
from nora.boards.rows import picture_in
from nora.bus.async_caller import AsyncCaller
from nora.bus.wire import Call
from nora.errors import CallFailed, NoraError
from nora.language.phrasing import ago
from surfaces.display.view import View, fingerprint

REFRESH_SECONDS = 10
RETRY_SECONDS = 60

Connect = Callable[[], Awaitable[AsyncCaller]]


class Pictures:
    def __init__(self, connect: Connect, on_change: Callable[[], None]) -> None:
        self.latest: dict[str, View] = {}
        self._connect, self._on_change = connect, on_change
        self._refreshing: dict[str, asyncio.Task[None]] = {}

    def follow(self, boards: Iterable[Board]) -> None:
        """Keep these boards' pictures fresh, and no others."""
        wanted = _fetched_by(boards)
        for key in self._refreshing.keys() - wanted.keys():
            self._refreshing.pop(key).cancel()
            self.latest.pop(key, None)
        for key in wanted.keys() - self._refreshing.keys():
            self._refreshing[key] = asyncio.create_task(self._refresh(key, wanted[key]))

    async def once(self, board: Board) -> dict[str, View]:
        wanted = _fetched_by([board])
        fetched = await asyncio.gather(*map(self._fetch, wanted.values()))
        return dict(zip(wanted, fetched, strict=True))

    async def _refresh(self, key: str, widget: Widget) -> None:
        taken_at = None
        while True:
            self.latest[key] = fetched = await self._fetch(widget)
            taken_at = fetched.get("at", taken_at)
            if "fault" in fetched and taken_at:
                cause, age = fetched["fault"].rstrip("."), ago(time.time() - taken_at)
                fetched["fault"] = f"No picture now: {cause}. The last one came {age}."
            self._on_change()
            await asyncio.sleep(RETRY_SECONDS if "fault" in fetched else REFRESH_SECONDS)

    async def _fetch(self, widget: Widget) -> View:
        try:
            caller = await self._connect()
            spec = caller.effectors.get(widget.effector)
            if spec and spec.kind != "reads":
                raise CallFailed(f"A picture cannot come from {spec.name}, which changes things")
            picture = picture_in(await caller.call(Call(widget.effector, widget.args)))
        except NoraError as failure:
            return {"fault": str(failure)}
        if picture is None:
            return {"fault": f"{widget.effector} gave no picture"}
        return {"picture": picture, "at": time.time()}


def _fetched_by(boards: Iterable[Board]) -> dict[str, Widget]:
    widgets = (widget for board in boards for widget in board.widgets)
    return {fingerprint(w): w for w in widgets if w.kind == "image" and w.effector}
