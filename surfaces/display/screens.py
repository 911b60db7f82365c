"""The open pages: what each is sent when the cell changes, and what each may ask for."""

import asyncio
import logging
import time
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal

from pydantic import BaseModel, Field, ValidationError
from pydantic_core import to_json
from websockets.asyncio.server import ServerConnection
from websockets.exceptions import ConnectionClosed

from nora.boards.model import CURRENT, SCREENS, Board
from nora.bus.wire import Call
from nora.cell import Cell
from nora.errors import CallFailed, DiskFull
from surfaces.display.gate import Gate
from surfaces.display.pictures import Connect, Pictures
from surfaces.display.shelf import Shelf
from surfaces.display.view import View, board_view, fingerprint, room_view

# All surfaces share this event loop. After a burst, drawing gets only a share of it.
BURST_SECONDS, DRAWING_SHARE = 0.5, 0.2
LEAST_REST_SECONDS = 0.01
MAX_WAITING_REQUESTS = 8

log = logging.getLogger(__name__)


class Wish(BaseModel):
    """All that a page can send."""

    do: Literal["look", "say", "answer", "press", "stop", "ping"]
    what: str  # A board's id, some words, a control's fingerprint, or a goal's id.
    page: str = Field("", max_length=64)  # Its conversation, which outlasts a lost connection.
    goal: str = ""  # With `question`: what an answer is for.
    question: str = ""


@dataclass(eq=False)
class Screen:
    connection: ServerConnection
    board: str | None = None  # Chosen on this screen. It lasts until Nora shows another.
    due: View = field(default_factory=dict)
    wake: asyncio.Event = field(default_factory=asyncio.Event)


class Screens:
    def __init__(self, cell: Cell, shelf: Shelf, gate: Gate, connect: Connect, room: str) -> None:
        self._cell, self._shelf, self._gate, self._connect = cell, shelf, gate, connect
        self._room = room
        self._screens: set[Screen] = set()
        self._stale = asyncio.Event()
        self._painter: asyncio.Task[None] | None = None
        self._shown_at = cell.changed_at(CURRENT)
        self.pictures = Pictures(connect, self.refresh)

    def refresh(self) -> None:
        self._stale.set()

    def view(self, board: Board | None, pictures: dict[str, View] | None = None) -> View:
        drawn = board and board_view(self._cell, board, pictures or self.pictures.latest)
        tabs = [{"id": each.id, "title": each.title} for each in self._shelf.boards.values()]
        return room_view(self._cell) | {"room": self._room, "tabs": tabs, "board": drawn}

    async def attend(self, connection: ServerConnection) -> None:
        if self._painter is None:  # A Nora that nobody looks at is never woken for the page.
            self._cell.on_change(self.refresh)
            self._painter = asyncio.create_task(self._paint())
        self._screens.add(screen := Screen(connection))
        self.refresh()
        tasks = {asyncio.create_task(self._feed(screen))}
        try:
            with suppress(ConnectionClosed, ValidationError):
                async for message in connection:
                    if not self._still_admitted(screen):
                        break
                    task = asyncio.create_task(
                        self._grant(Wish.model_validate_json(message), screen)
                    )
                    tasks.add(task)
                    task.add_done_callback(tasks.discard)
                    if len(tasks) > MAX_WAITING_REQUESTS:
                        await task
        finally:
            self._screens.remove(screen)
            self.refresh()
            for task in tasks:
                task.cancel()

    def _still_admitted(self, screen: Screen) -> bool:
        assert screen.connection.request
        return self._gate.objection(screen.connection.request) is None

    async def _paint(self) -> None:
        paid_up_at = 0.0
        while await self._stale.wait():
            self._stale.clear()
            started = time.thread_time()
            try:
                self._paint_once()
            except Exception:
                log.exception("The page could not be drawn")
            now, spent = time.monotonic(), time.thread_time() - started
            paid_up_at = max(paid_up_at, now) + spent / DRAWING_SHARE
            await asyncio.sleep(max(LEAST_REST_SECONDS, paid_up_at - now - BURST_SECONDS))

    def _paint_once(self) -> None:
        shown_at, self._shown_at = self._shown_at, self._cell.changed_at(CURRENT)
        views: dict[str | None, View] = {}
        boards, current = self._shelf.boards, self._shelf.current
        for screen in self._screens:
            screen.board = screen.board if shown_at == self._shown_at else None
            board = boards.get(screen.board or "", current)
            if (key := board.id if board else None) not in views:
                views[key] = self.view(board)
            screen.due = views[key]
            screen.wake.set()
        self.pictures.follow(boards[key] for key in views if key)
        self.count()

    def count(self) -> None:
        """For the skills, which tell aloud what no screen would show."""
        if self._cell.get(SCREENS, 0) != len(self._screens):
            with suppress(DiskFull), self._cell.transaction(synced=False):
                self._cell.put(SCREENS, len(self._screens))

    async def _feed(self, screen: Screen) -> None:
        """Only the parts that differ. A slow screen skips views, and holds up no other."""
        sent: View = {}
        while await screen.wake.wait() and self._still_admitted(screen):
            screen.wake.clear()
            due = screen.due
            if news := {part: due[part] for part in due if sent.get(part, ...) != due[part]}:
                await _send(screen, news)
            sent = due
        await screen.connection.close()

    async def _grant(self, wish: Wish, screen: Screen) -> None:
        if wish.do == "look":
            screen.board = wish.what
            self.refresh()
            return
        try:
            if wish.do == "ping":
                await _send(screen, {})
            else:
                call = self._call_for(wish)
                call.conversation = wish.page or screen.connection.id.hex
                await (await self._connect()).call(call)
        except CallFailed as failure:
            await _send(screen, {"notice": str(failure)})

    def _call_for(self, wish: Wish) -> Call:
        """Always a call to the Voice, so the page can do what speech can, and no more."""
        if wish.do == "say":
            return Call("voice.say", {"text": wish.what})
        if wish.do == "answer":
            named = {"id": wish.goal, "question": wish.question}
            return Call("voice.steer", {"verb": "answer", "text": wish.what, **named})
        if wish.do == "stop":
            return Call("voice.steer", {"id": wish.what, "verb": "stop"})
        for board in self._shelf.boards.values():
            for widget in board.widgets:
                if widget.kind != "control" or fingerprint(widget) != wish.what:
                    continue
                if widget.effector:
                    return Call("voice.request", {"effector": widget.effector, "args": widget.args})
                return Call("voice.say", {"text": widget.text})
        raise CallFailed("That button is no longer there")


async def _send(screen: Screen, news: View) -> None:
    # Ages are counted on Nora's clock, not the tablet's.
    with suppress(ConnectionClosed):
        await screen.connection.send(to_json(news | {"now": time.time()}), text=True)
