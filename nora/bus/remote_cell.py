"""The device's cell as a paired machine sees it: over the bus, through the gateway.

Only the journal stays on the machine, so that a call's outcome is recorded even while the link is
down. Other writes then wait for the link, and reads fail.
"""

import asyncio
import os
import threading
import time
from collections import deque
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue
from typing import Any

from pydantic import ValidationError
from pydantic_core import to_jsonable_python

from nora import policy
from nora.bus.async_caller import EVENT
from nora.bus.gateway import CHANGED, Request, Step
from nora.bus.link import Link
from nora.bus.wire import Event
from nora.cell import Cell, Entry, Item
from nora.cell.store import Store
from nora.errors import CallFailed, Forbidden, NoraError
from nora.home import Home

REPLY_SECONDS = 3
MAX_WAITING_WRITES = 5_000
_LOCAL = "journal/"


class _Unreachable(CallFailed):
    def __init__(self) -> None:
        super().__init__("The link to Nora is down")


class _Channel(Link):
    """Its callbacks run on paho's thread, because the event loop's is waiting for them."""

    def __init__(self, home: Home, member: str, on_news: Callable[[], object]) -> None:
        topic = f"nora/reply/{member}/{policy.GATEWAY}"
        super().__init__(home, member, [topic], lambda callback, *args: callback(*args))
        self._on_news = on_news
        self._replies: SimpleQueue[Event] = SimpleQueue()
        self._one_at_a_time = threading.Lock()
        self._silent_until = 0.0

    def on_connection(self) -> None:
        self._silent_until = 0
        self._on_news()

    def on_message(self, topic: list[str], payload: bytes, retained: bool) -> None:
        with suppress(ValidationError):
            if (event := EVENT.validate_json(payload)).id == CHANGED:
                self.on_connection()
            else:
                self._replies.put(event)

    def ask(self, request: Request) -> Event:
        # After one wait in vain, the next uses fail at once: the event loop must not stay held.
        if not self.connected or time.monotonic() < self._silent_until:
            raise _Unreachable
        with self._one_at_a_time:
            self.publish(f"nora/cell/{self.member}", request.model_dump_json().encode())
            try:
                while (event := self._replies.get(timeout=REPLY_SECONDS)).id != request.id:
                    pass
            except Empty:
                self._silent_until = time.monotonic() + REPLY_SECONDS
                raise _Unreachable from None
        return event


class RemoteCell(Cell):
    """Inside a transaction, reads do not see its writes."""

    def __init__(self, home: Home, member: str) -> None:
        super().__init__(Store(home, member))
        loop = asyncio.get_running_loop()
        self._channel = _Channel(home, member, lambda: self._later(self._catch_up))
        self._later = loop.call_soon_threadsafe
        self._waiting: deque[Request] = deque()
        self._batch: list[Step] | None = None
        self._watchers: list[Callable[[], None]] = []
        self._skew, self._reached = 0.0, asyncio.Event()

    async def connect(self) -> None:
        """Waits, however long, until the device answers."""
        self._channel.open(patient=True)
        await self._reached.wait()

    def close(self) -> None:
        self._channel.close()
        super().close()

    def now(self) -> float:
        return time.time() + self._skew

    def on_change(self, callback: Callable[[], None]) -> None:
        self._watchers.append(callback)

    @contextmanager
    def transaction(self, synced: bool = True) -> Iterator[None]:
        outer, self._batch = self._batch, []
        try:
            with super().transaction(synced):
                yield
            steps = self._batch
        finally:
            self._batch = outer
        if steps:
            self._write_steps(steps)

    def put(self, key: str, value: Any, readers: Collection[str] | None = None) -> None:
        if key.startswith(_LOCAL):
            super().put(key, value, readers)
        else:
            among = None if readers is None else list(readers)
            self._write_steps([Step(verb="put", name=key, value=_plain(value), among=among)])

    def delete(self, key: str) -> None:
        if key.startswith(_LOCAL):
            super().delete(key)
        else:
            self._write_steps([Step(verb="delete", name=key)])

    def append(self, stream: str, value: Any) -> int:
        """0 if the entry has to wait."""
        return self._write_steps([Step(verb="append", name=stream, value=_plain(value))]) or 0

    def item(self, key: str) -> Item | None:
        if key.startswith(_LOCAL):
            return super().item(key)
        return Item(*found) if (found := self._read(verb="item", name=key)) else None

    def items(self, prefix: str = "", statuses: Collection[str] = ()) -> list[Item]:
        if prefix.startswith(_LOCAL):
            return super().items(prefix, statuses)
        return [Item(*row) for row in self._read(verb="items", name=prefix, among=list(statuses))]

    def changed_at(self, key: str) -> float | None:
        at: float | None = self._read(verb="changed_at", name=key)
        return at

    def read(self, stream: str, after: int = 0, limit: int = -1) -> list[Entry]:
        return [Entry(*e) for e in self._read(verb="read", name=stream, after=after, limit=limit)]

    def tail(self, stream: str, count: int) -> list[Entry]:
        return [Entry(*entry) for entry in self._read(verb="tail", name=stream, limit=count)]

    def _catch_up(self) -> None:
        try:
            self._read(verb="now")
            self._reached.set()
            for watcher in self._watchers:
                watcher()
        except _Unreachable:
            pass  # The gateway says when it is back.

    def _read(self, **step: Any) -> Any:
        self._flush()
        return self._ask(Request(id=os.urandom(8).hex(), steps=[Step(**step)]))

    def _write_steps(self, steps: list[Step]) -> Any:
        for step in steps:
            if not policy.may_write(self.member, step.name):
                raise Forbidden(f"{self.member} may not write {step.name}")
        if self._batch is not None:
            self._batch += steps
            return None
        if len(self._waiting) >= MAX_WAITING_WRITES:
            raise _Unreachable
        request = Request(id=os.urandom(8).hex(), steps=steps)
        try:
            self._flush()
            return self._ask(request)
        except _Unreachable:
            self._waiting.append(request)
            return None

    def _flush(self) -> None:
        while self._waiting:
            try:
                self._ask(self._waiting[0])
            except _Unreachable:
                raise
            except NoraError:
                pass  # Refused, and its writer has long gone on.
            self._waiting.popleft()

    def _ask(self, request: Request) -> Any:
        event = self._channel.ask(request)
        if event.kind == "error":
            raise (Forbidden if event.code == "refused" else NoraError)(event.value)
        self._skew = event.value["now"] - time.time()
        return event.value["value"]


def _plain(value: Any) -> Any:
    return to_jsonable_python(value, inf_nan_mode="null")
