"""What a surface remembers of its calls, so that a repeated id does not act twice."""

from contextlib import suppress
from dataclasses import asdict
from typing import Any, Literal

from nora.bus.wire import Call, Event
from nora.cell import Cell
from nora.errors import NoraError

REMEMBERED_OUTCOMES = 1_000
REMEMBERED_BYTES = 2_000_000

State = Literal["started", "asking"]


class Journal:
    """Every outcome is held in memory for a while. Durable changes are also kept in the cell."""

    def __init__(self, cell: Cell) -> None:
        self._cell = cell
        self._outcomes: dict[str, tuple[Event, int]] = {}
        self._bytes = 0

    def recall(self, key: str, kept: bool) -> Event | State | None:
        if key in self._outcomes:
            return self._outcomes[key][0]
        record = self._cell.get(self._name(key), {}) if kept else {}
        return Event(**record) if "kind" in record else record.get("state")

    def mark(self, key: str, call: Call, state: State, synced: bool) -> None:
        self._put(key, {"id": call.id, "state": state}, synced)

    def close(self, key: str, outcome: Event, size: int, kept: bool) -> None:
        if kept:
            # The caller syncs the outcome. If this is lost, the call stays "started": unknown.
            with suppress(NoraError):
                self._put(key, asdict(outcome), synced=False)
        self._bytes += size - self._outcomes.pop(key, (None, 0))[1]
        self._outcomes[key] = outcome, size
        while len(self._outcomes) > REMEMBERED_OUTCOMES or self._bytes > REMEMBERED_BYTES:
            self._bytes -= self._outcomes.pop(next(iter(self._outcomes)))[1]

    def _put(self, key: str, record: dict[str, Any], synced: bool) -> None:
        with self._cell.transaction(synced):
            self._cell.put(self._name(key), record)

    def _name(self, key: str) -> str:
        return f"journal/{self._cell.member}/call/{key}"
