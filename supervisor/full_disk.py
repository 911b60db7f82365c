"""What the Supervisor gives up when a step finds no room even in the cell's reserve.

The step was undone on disk but not in memory, so a new Supervisor takes over, as after a crash.
First history goes, and with it large results. If that is not enough, requests are refused in turn.
"""

import time
from collections.abc import Callable
from contextlib import suppress

from nora.bus.async_caller import AsyncCaller
from nora.bus.wire import Call, Event, encode
from nora.cell import Cell, room
from nora.errors import DiskFull
from nora.messages import Line, Receipt
from supervisor.cycle import Supervisor
from supervisor.executive import REPLY_SECONDS

RETRY_SECONDS = 2
LARGEST_RESULT_BYTES = 50_000


class SparingBus(AsyncCaller):
    sparing = False

    def send(self, call: Call, listener: Callable[[Event], None]) -> None:
        super().send(call, lambda event: listener(self._fitting(call, event)))

    def _fitting(self, call: Call, event: Event) -> Event:
        if self.sparing and event.kind == "result" and len(encode(event)) > LARGEST_RESULT_BYTES:
            spec = self.effectors.get(call.effector)
            cause = "My disk is full, so I have no room for the result"
            return Event(
                event.id, "error", cause, "failed" if spec and spec.kind == "reads" else "unknown"
            )
        return event


class Stepper:
    def __init__(self, cell: Cell, bus: SparingBus, make: Callable[[], Supervisor]) -> None:
        self._cell, self._bus, self._make = cell, bus, make
        self._supervisor: Supervisor | None = None
        self._failures = 0

    def step(self) -> float | None:
        """Like `Supervisor.step`."""
        self._bus.sparing = self._bus.sparing and room.is_short(self._cell.store)
        try:
            self._supervisor = self._supervisor or self._make()
            seconds = self._supervisor.step()
        except DiskFull:
            self._supervisor, self._bus.sparing = None, True
            self._failures += 1
            with suppress(DiskFull):
                if self._failures == 1:
                    room.make_way(self._cell.store, room.CLAIMED_BYTES)
                    return 0
                if self._refuse_a_request():
                    return 0
            return RETRY_SECONDS
        self._failures = 0
        return seconds

    def _refuse_a_request(self) -> bool:
        cell = self._cell
        for entry in cell.unread("intents")[:1]:
            receipt = Receipt(intent=entry.seq)
            with cell.transaction():
                if entry.value.get("tentative"):
                    receipt.deferred = "unknown"
                elif not entry.value.get("retracts"):
                    expires = time.time() + REPLY_SECONDS
                    to = {"intent": entry.seq, "conversation": entry.value.get("conversation")}
                    cell.append("say", Line(text=str(DiskFull()), expires=expires, **to))
                cell.append("receipts", receipt)
                cell.advance("intents", entry.seq)
            return True
        return False
