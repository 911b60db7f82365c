"""Keys, streams, scopes and sub-cells, as one member sees them."""

import json
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import AbstractContextManager, suppress
from fnmatch import fnmatchcase
from typing import Any, NamedTuple, Self

from nora import policy
from nora.cell import retention, room
from nora.cell.store import Store
from nora.cell.wake import WAKE, Doorbell
from nora.errors import BadInput, DiskFull, Forbidden
from nora.home import Home

SYSTEM = "system"
MAX_VALUE_BYTES = 4_000_000
MAX_NAME_CHARACTERS = 1_000
PAGE_ENTRIES = 100


class Item(NamedTuple):
    key: str
    value: Any
    at: float


class Entry(NamedTuple):
    seq: int
    value: Any
    at: float
    writer: str


class Cell:
    """Values go in as JSON or pydantic models, and come out as JSON."""

    def __init__(self, store: Store, cell_id: str = SYSTEM) -> None:
        self.store = store
        self._doorbells: list[Doorbell] = []
        self.id, self.member = cell_id, store.member

    @classmethod
    def open(cls, home: Home, member: str) -> Self:
        return cls(Store(home, member))

    def close(self) -> None:
        while self._doorbells:
            self._doorbells.pop().close()
        self.store.close()

    def now(self) -> float:
        """The time by the clock of the machine that holds the cell."""
        return time.time()

    def transaction(self, synced: bool = True) -> AbstractContextManager[None]:
        """Unsynced commits survive a crash of Nora, but a power cut may undo them."""
        return room.transaction(self.store, synced)

    def on_change(self, callback: Callable[[], None]) -> None:
        """Have the running event loop call back when others commit what concerns this member."""
        self._doorbells.append(Doorbell(self.store.home, self.member, WAKE, callback))

    def put(self, key: str, value: Any, readers: Collection[str] | None = None) -> None:
        """`readers` narrows who may read this key. It cannot widen the policy."""
        narrowed = None if readers is None else json.dumps([self.member, *readers])
        stamped = self._stamped(key, value)
        self._write(
            key,
            "INSERT INTO keys VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE"
            " SET (value, at, writer, readers)"
            " = (excluded.value, excluded.at, excluded.writer, excluded.readers)",
            *stamped,
            narrowed,
            kept=stamped[0],
        )

    def delete(self, key: str) -> None:
        self._write(key, "DELETE FROM keys WHERE cell = ? AND key = ?")

    def item(self, key: str) -> Item | None:
        self._check_read(key)
        return next(iter(self._items("key = ?", key)), None)

    def get(self, key: str, default: Any = None) -> Any:
        item = self.item(key)
        return default if item is None else item.value

    def items(self, prefix: str = "", statuses: Collection[str] = ()) -> list[Item]:
        """The readable keys under `prefix`, oldest first; optionally only some values' `status`."""
        if statuses:
            marks = ", ".join("?" * len(statuses))
            found = self._items(
                f"json_extract(value, '$.status') IN ({marks})", *statuses, index="keys_by_status"
            )
            return [item for item in found if item.key.startswith(prefix)]
        return self._items("key >= ? AND key < ?", prefix, prefix + "\U0010ffff")

    def changed_at(self, key: str) -> float | None:
        """When a key was last written, without the cost of reading it."""
        self._check_read(key)
        row = self._select("SELECT at FROM keys WHERE cell = ? AND key = ?", key)
        return row[0][0] if row else None

    def extent(self, prefix: str) -> tuple[int, int]:
        """How many keys are under `prefix`, and their size."""
        sql = (
            "SELECT count(*), total(length(value)) FROM keys WHERE cell = ? AND key BETWEEN ? AND ?"
        )
        count, size = self._select(sql, prefix, prefix + "\U0010ffff")[0]
        return count, int(size)

    def append(self, stream: str, value: Any) -> int:
        sql = "INSERT INTO entries (cell, stream, value, at, writer) VALUES (?, ?, ?, ?, ?)"
        return self._write(stream, f"{sql} RETURNING seq", *self._stamped(stream, value))

    def read(self, stream: str, after: int = 0, limit: int = -1) -> list[Entry]:
        return self._entries(stream, "seq > ? ORDER BY seq LIMIT ?", after, limit)

    def tail(self, stream: str, count: int) -> list[Entry]:
        return self._entries(stream, "1 ORDER BY seq DESC LIMIT ?", count)[::-1]

    def backwards(self, stream: str) -> Iterator[Entry]:
        """The latest first, read only as far as they are taken."""
        page = self.tail(stream, PAGE_ENTRIES)[::-1]
        while page:
            yield from page
            where = "seq < ? ORDER BY seq DESC LIMIT ?"
            page = self._entries(stream, where, page[-1].seq, PAGE_ENTRIES)

    def unread(self, stream: str) -> list[Entry]:
        sql = "SELECT seq FROM cursors WHERE cell = ? AND stream = ? AND consumer = ?"
        cursor = self._select(sql, stream, self.member)
        return self.read(stream, after=cursor[0][0] if cursor else 0)

    def advance(self, stream: str, seq: int) -> None:
        """Move this member's durable cursor. It never moves back."""
        self._check_read(stream)
        with self.transaction():
            self.store.run(
                "INSERT INTO cursors VALUES (?, ?, ?, ?)"
                " ON CONFLICT DO UPDATE SET seq = max(seq, excluded.seq)",
                [self.id, stream, self.member, seq],
            )

    def streams(self) -> list[str]:
        rows = self._select("SELECT DISTINCT stream FROM entries WHERE cell = ?")
        return [stream for (stream,) in rows if policy.may_read(self.member, stream)]

    def trace(self, event: str, **details: Any) -> None:
        with suppress(DiskFull), self.transaction(synced=False):
            self.append("trace", {"event": event, **details})

    def expunge(self, text: str) -> None:
        """Remove all history that holds `text`, in any letter case, down to the files' bytes."""
        retention.expunge(self.store, text)

    def create_child(
        self,
        cell_id: str,
        members: Collection[str] = ("*",),
        environment: Mapping[str, Any] | None = None,
        may_call: Collection[str] = ("*",),
    ) -> Self:
        """`members` and `may_call` are patterns. Every ancestor's still apply."""
        if not policy.may_write(self.member, f"cells/{cell_id}"):
            raise Forbidden(f"{self.member} may not make a sub-cell")
        row = {"members": list(members), "environment": environment or {}, "may_call": [*may_call]}
        with self.transaction():
            self.store.run(
                "INSERT INTO cells VALUES (?, ?, ?, ?, ?)",
                [cell_id, self.id, *map(json.dumps, row.values())],
            )
        return type(self)(self.store, cell_id)

    def enter(self, cell_id: str) -> Self:
        cell = type(self)(self.store, cell_id)
        if not cell._allowed_by_all("members", [self.member]):
            raise Forbidden(f"{self.member} is not a member of cell {cell_id}")
        return cell

    def subcells(self) -> list[dict[str, Any]]:
        columns = ("id", "parent", "members", "environment", "may_call")
        return [
            dict(zip(columns, [*row[:2], *map(self.store.decode, row[2:])], strict=True))
            for row in self.store.run("SELECT * FROM cells WHERE parent IS NOT NULL")
        ]

    @property
    def environment(self) -> dict[str, Any]:
        """This cell's own values over those that it inherits."""
        layers = reversed(self._lineage("environment"))
        return {name: value for layer in layers for name, value in layer.items()}

    def callable_among(self, effectors: Collection[str]) -> list[str]:
        return self._allowed_by_all("may_call", effectors)

    def _allowed_by_all(self, column: str, names: Collection[str]) -> list[str]:
        layers = self._lineage(column)
        return [
            name
            for name in names
            if layers and all(any(fnmatchcase(name, p) for p in layer) for layer in layers)
        ]

    def _lineage(self, column: str) -> list[Any]:
        rows = self._select(
            "WITH RECURSIVE line AS (SELECT * FROM cells WHERE id = ? UNION ALL"
            " SELECT cells.* FROM cells JOIN line ON cells.id = line.parent)"
            f" SELECT {column} FROM line"
        )
        return [self.store.decode(value) for (value,) in rows]

    def _stamped(self, name: str, value: Any) -> tuple[str, float, str]:
        from pydantic_core import to_json  # Commands that only read start faster without it.

        try:
            encoded = to_json(value, inf_nan_mode="null")
        except ValueError as error:
            raise BadInput(f"{name}: the value cannot be stored: {error}") from None
        if len(encoded) > MAX_VALUE_BYTES:
            raise BadInput(f"{name}: a value may hold {MAX_VALUE_BYTES:,} bytes at most")
        self.store.written += len(encoded)
        return encoded.decode(), time.time(), self.member

    def _write(self, name: str, sql: str, *parameters: Any, kept: str = "") -> int:
        if not policy.may_write(self.member, name):
            raise Forbidden(f"{self.member} may not write {name}")
        if len(name) > MAX_NAME_CHARACTERS:
            raise BadInput(f"A name in the cell may have {MAX_NAME_CHARACTERS} characters at most")
        with self.transaction():
            if kept:
                room.admit(self.store, self.id, name, kept)
            self.store.changed.add(name)
            returned = self.store.run(sql, [self.id, name, *parameters])
        return int(returned[0][0]) if returned else 0

    def _check_read(self, name: str) -> None:
        if not policy.may_read(self.member, name):
            raise Forbidden(f"{self.member} may not read {name}")

    def _select(self, sql: str, *parameters: Any) -> list[Any]:
        return self.store.run(sql, [self.id, *parameters])

    def _items(self, where: str, *parameters: Any, index: str = "") -> list[Item]:
        source = f"keys INDEXED BY {index}" if index else "keys"
        sql = f"SELECT key, value, at, readers FROM {source} WHERE cell = ? AND {where}"
        return [
            Item(key, self.store.decode(value), at)
            for key, value, at, readers in self._select(f"{sql} ORDER BY rowid", *parameters)
            if policy.may_read(self.member, key)
            and (readers is None or self.member in json.loads(readers))
        ]

    def _entries(self, stream: str, where: str, *parameters: Any) -> list[Entry]:
        self._check_read(stream)
        sql = (
            f"SELECT seq, value, at, writer FROM entries WHERE cell = ? AND stream = ? AND {where}"
        )
        rows = self._select(sql, stream, *parameters)
        return [Entry(seq, self.store.decode(value), at, writer) for seq, value, at, writer in rows]
