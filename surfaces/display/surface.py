"""The display's effectors."""

import asyncio
import logging
import os
import socket
from typing import Annotated, Any

from pydantic import Field, ValidationError
from websockets.asyncio.server import Server

from nora import policy
from nora.boards.model import Board, Change, Title, Widget, Widgets, edited
from nora.boards.rows import columns_of
from nora.boards.sources import sources
from nora.bus.async_caller import OnDemand
from nora.bus.invocation import Invocation
from nora.cell import Cell
from nora.errors import BadInput
from nora.settings import Settings
from nora.settings.display import DisplaySettings
from nora.surface import Surface, changes, reads
from surfaces.display.gate import Gate
from surfaces.display.screens import Screens
from surfaces.display.screenshot import photograph
from surfaces.display.shelf import Shelf
from surfaces.display.site import open_site, port_of

LOOPBACK = "127.0.0.1"
Pixels = Annotated[int, Field(ge=320, le=1920)]

log = logging.getLogger(__name__)


class DisplaySurface(Surface):
    name = "display"

    def __init__(self, settings: Settings, cell: Cell) -> None:
        super().__init__(settings, cell)
        self._chosen = settings.of(DisplaySettings)
        self._shelf, self._gate = Shelf(cell), Gate(self._chosen, self.home)
        self._bus = OnDemand(self.home, self.name)
        self._screens = Screens(cell, self._shelf, self._gate, self._bus, settings.room)
        self._server: Server | None = None
        self._photographing = asyncio.Lock()

    @classmethod
    def enabled(cls, settings: Settings) -> bool:
        return settings.of(DisplaySettings).enabled

    async def start(self) -> None:
        lan, port, screens = self._chosen.lan, self._chosen.port, self._screens
        screens.count()
        try:
            self._server = await open_site(
                "0.0.0.0" if lan else LOOPBACK,
                port,
                self._gate,
                lambda: screens.view(self._shelf.current),
                screens.attend,
            )
        except OSError as error:
            cause = os.strerror(error.errno or 0).lower()
            fault = f"The page is off, as port {port} cannot be used: {cause}"
            log.warning("%s. Set another port under [display].", fault)
            self.describe("page", {"fault": fault})
        else:
            host = socket.gethostname() if lan else LOOPBACK
            self.describe("page", {"url": f"http://{host}:{port_of(self._server)}/"})

    async def stop(self) -> None:
        if self._server:
            self._server.close()
        self._bus.close()

    @reads()
    async def boards(self) -> list[Board]:
        """Every board, whole."""
        return list(self._shelf.boards.values())

    @reads()
    async def sources(self) -> list[dict[str, Any]]:
        """The keys that a board's widget can be bound to, each with its columns."""
        return [
            {"source": found.key, "rows": len(found.rows), "columns": columns_of(found.rows)}
            for found in sources(self.cell, "world/")
        ]

    @changes()
    async def put(
        self, call: Invocation, title: Title, widgets: Widgets, id: str | None = None
    ) -> Board:
        """Make a board and show it. With `id`, replace that board in place.

        A widget: {kind, title?, source?, field?, data?}. `source` is a key from display.sources,
        and stays live; `data` is fixed rows. Kinds: table, tiles; number, chart (column?, unit?);
        text (text); image (effector, args: a reading one that gives a picture); control (a button:
        effector, args); custom (html, only if no other kind fits: it runs in a frame with no
        network, and may define `function render(rows, value)`, called on each change).
        Optional: sort (a column), descending, columns [names], only [condition], rules
        [{when: condition, colour}]. A condition: {column, test: is|is not|contains|above|below,
        value}. Colours: red orange yellow green blue purple pink white grey.
        """
        await self._vet(widgets, call)
        board_id = self._shelf.new_id() if id is None else self._shelf.find(id).id
        return self._changed(self._shelf.save(Board(id=board_id, title=title, widgets=widgets)))

    @changes()
    async def edit(self, call: Invocation, change: Change, id: str | None = None) -> Board:
        """Change a board in place; by default, the one that is showing.

        `change` has any of: title; add (a widget, as in display.put); widget (the index of the one
        to change, default 0) with drop, kind, column, sort, descending, columns, only, rules, or
        rule (one more).
        """
        await self._vet([change.add] if change.add else [], call)
        try:
            board = edited(self._shelf.find(id), change)
        except ValidationError as error:
            raise BadInput(error.errors()[0]["msg"].removeprefix("Value error, ")) from None
        return self._changed(self._shelf.save(board))

    @changes()
    async def undo(self, id: str | None = None) -> dict[str, Board | None]:
        """Take back the latest change to any board, or to one. Returns it before and after."""
        before, after = self._shelf.undo(id)
        self._screens.refresh()
        return {"before": before, "after": after}

    @changes()
    async def remove(self, id: str) -> Board:
        """Delete a board. `display.undo` brings it back."""
        self._shelf.remove(board := self._shelf.find(id))
        return self._changed(board)

    @changes()
    async def show(self, id: str) -> Board:
        """Turn every screen to a board."""
        self._shelf.show(board := self._shelf.find(id))
        return self._changed(board)

    @reads(timeout=90)
    async def screenshot(
        self, id: str | None = None, width: Pixels = 1280, height: Pixels = 720
    ) -> dict[str, str]:
        """See a board as a screen draws it. Needs Chromium."""
        board = self._shelf.find(id) if id else self._shelf.current
        async with self._photographing:  # One browser is all that a small machine has room for.
            pictures = await self._screens.pictures.once(board) if board else {}
            # The board alone, on a port of its own: no request is taken.
            view = {"board": self._screens.view(board, pictures)["board"], "still": True}
            gate = Gate(DisplaySettings(), self.home)
            async with await open_site(
                LOOPBACK, 0, gate, lambda: view, lambda c: c.close()
            ) as site:
                url = f"http://{LOOPBACK}:{port_of(site)}/"
                return {"image": await photograph(url, width, height)}

    def _changed(self, board: Board) -> Board:
        self._screens.refresh()
        return board

    async def _vet(self, widgets: list[Widget], call: Invocation) -> None:
        """A board must not be a way round the limits on whoever makes it."""
        authority = call.call.authority
        for widget in widgets:
            source = widget.source
            if source and not policy.may_read(self.name, source + "any" * source.endswith("/")):
                raise BadInput(f"A board cannot show {source}")
            if authority and widget.kind == "control" and not widget.effector:
                raise BadInput("A control needs an effector")
            if not widget.effector:
                continue
            if (spec := (await self._bus()).effectors.get(widget.effector)) is None:
                raise BadInput(f"There is no effector {widget.effector}")
            if authority and (objection := authority.objection(spec, widget.args)):
                raise BadInput(objection)
