"""The boards in the cell, each with its earlier versions."""

import json
from typing import Any

from nora.boards.model import BOARDS, CURRENT, Board
from nora.cell import Cell
from nora.cell.retention import FORGOTTEN
from nora.errors import BadInput
from nora.redaction import redact_values

MAX_BOARDS = 50
MAX_BOARD_BYTES = 300_000
MAX_TOTAL_BYTES = 1_500_000  # `display.boards` must fit one message.
UNDO_STEPS = 10
UNDO_BYTES = 3_500_000  # They share one key.

_EARLIER = "world/display/earlier"
_LAST_NUMBER = "world/display/last-board"


class Shelf:
    def __init__(self, cell: Cell) -> None:
        self._cell = cell
        self._load()

    @property
    def boards(self) -> dict[str, Board]:
        if self._cell.changed_at(FORGOTTEN) != self._forgotten_at:
            self._load()
        return self._boards

    @property
    def current(self) -> Board | None:
        return self.boards.get(self._cell.get(CURRENT)) or next(iter(self.boards.values()), None)

    def find(self, board_id: str | None) -> Board:
        """By id or title. With neither, the current one."""
        if board_id is None and (current := self.current):
            return current
        for board in self.boards.values():
            if (board_id or "").casefold() in (board.id, board.title.casefold()):
                return board
        known = ", ".join(f"{board.id} ({board.title})" for board in self.boards.values())
        if not known:
            raise BadInput("There are no boards yet")
        raise BadInput(f"There is no board {board_id}. Boards: {known}")

    def new_id(self) -> str:
        if len(self.boards) >= MAX_BOARDS:
            raise BadInput(f"There are already {MAX_BOARDS} boards. Delete one first")
        number = self._cell.get(_LAST_NUMBER, 0) + 1
        self._cell.put(_LAST_NUMBER, number)
        return f"b{number}"

    def save(self, board: Board) -> Board:
        board = Board.model_validate(redact_values(board.model_dump()))
        sizes = {each.id: _size(each.model_dump()) for each in self.boards.values()}
        before, sizes[board.id] = sizes.get(board.id, 0), _size(board.model_dump())
        too_large = sizes[board.id] > MAX_BOARD_BYTES or sum(sizes.values()) > MAX_TOTAL_BYTES
        if too_large and sizes[board.id] > before:
            raise BadInput(
                f"A board may hold {MAX_BOARD_BYTES:,} bytes, and all together {MAX_TOTAL_BYTES:,}"
            )
        self._replace(board.id, board)
        return board

    def remove(self, board: Board) -> None:
        self._replace(board.id, None)

    def show(self, board: Board) -> None:
        self._cell.put(CURRENT, board.id)

    def undo(self, board_id: str | None) -> tuple[Board | None, Board | None]:
        """Take back the latest change, or one board's. Returns that board before and after."""
        steps = self._steps()
        fitting = [n for n, step in enumerate(steps) if board_id in (None, step["id"])]
        if not fitting:
            raise BadInput("There is nothing to undo")
        step = steps.pop(fitting[-1])
        undone = self.boards.get(step["id"])
        restored = step["board"] and Board.model_validate(step["board"])
        self._write(step["id"], restored, steps)
        return undone, restored

    def _load(self) -> None:
        self._forgotten_at = self._cell.changed_at(FORGOTTEN)
        stored = self._cell.items(BOARDS)
        self._boards = {item.value["id"]: Board.model_validate(item.value) for item in stored}

    def _steps(self) -> list[dict[str, Any]]:
        return list(self._cell.get(_EARLIER, []))

    def _replace(self, board_id: str, board: Board | None) -> None:
        before = self.boards.get(board_id)
        step = (
            [] if before == board else [{"id": board_id, "board": before and before.model_dump()}]
        )
        steps = (self._steps() + step)[-UNDO_STEPS:]
        while _size(steps) > UNDO_BYTES:
            del steps[0]
        self._write(board_id, board, steps)

    def _write(self, board_id: str, board: Board | None, steps: list[dict[str, Any]]) -> None:
        with self._cell.transaction():
            if board:
                self._cell.put(BOARDS + board_id, board)
                self.show(board)
            else:
                self._cell.delete(BOARDS + board_id)
            self._cell.put(_EARLIER, steps)  # Last, so that a full disk has the room of the board.
        if board:
            self.boards[board_id] = board
        else:
            self.boards.pop(board_id, None)


def _size(value: Any) -> int:
    """In bytes, as the bus writes it."""
    return len(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
