"""The calling side of the bus: which effectors exist, and which calls are in flight."""

import json
import logging
import os
import re
from collections import deque
from collections.abc import Callable

from nora.bus.endpoint import Endpoint
from nora.bus.link import Deliver, Link
from nora.bus.wire import (
    MAX_RESULT_BYTES,
    Announcement,
    Call,
    EffectorSpec,
    Event,
    encode,
    surface_of,
)
from nora.errors import CallFailed
from nora.home import Home
from nora.policy import GATEWAY, OWNER, VIEWER

MAX_OWED_CANCELLATIONS = 2_000

log = logging.getLogger(__name__)
Listener = Callable[[Event], None]


class Caller(Link):
    def __init__(
        self, home: Home, member: str, deliver: Deliver, endpoint: Endpoint | None = None
    ) -> None:
        topics = ["nora/surface/+", f"nora/reply/{member}/+"]
        super().__init__(home, member, topics, deliver, endpoint)
        self._session = os.urandom(8).hex()
        self._farewell = f"nora/left/{member}", self._session.encode()
        self.set_will(*self._farewell)
        self._owed_cancellations: deque[Call] = deque(maxlen=MAX_OWED_CANCELLATIONS)
        self.effectors: dict[str, EffectorSpec] = {}
        self.on_effectors: Callable[[], None] = lambda: None
        self._pending: dict[str, tuple[str, Listener]] = {}
        self._parts: dict[str, bytearray] = {}
        self._unacknowledged: dict[int | None, Call] = {}

    def send(self, call: Call, listener: Listener) -> None:
        """Start a call or restate it. Raises CallFailed if it cannot be sent."""
        if not self.connected:
            raise CallFailed("The bus is down", "gone")
        if call.effector not in self.effectors:
            raise self._missing(call.effector)
        surface, _, name = call.effector.partition(".")
        kind = self.effectors[call.effector].kind
        call.session = self._session
        message_id = self.publish(f"nora/call/{surface}/{kind}/{name}/{self.member}", encode(call))
        self._unacknowledged[message_id] = call
        self._pending[call.id] = surface, listener

    def restate(self, call: Call) -> None:
        """Send a call in flight again, as it now stands."""
        if call.id in self._pending:
            self.send(call, self._pending[call.id][1])

    def close(self) -> None:
        if self._pending:
            self.publish(*self._farewell)
        super().close()

    def cancel(self, call: Call) -> None:
        """A durable call outlives a lost connection, so its cancellation waits for the next."""
        call.cancelled = True
        if self.connected and call.effector in self.effectors:
            self.send(call, lambda _: None)
        elif call.durable:
            self._owed_cancellations.append(call)
        self._pending.pop(call.id, None)
        self._parts.pop(call.id, None)

    def read_announcement(self, payload: bytes) -> Announcement:
        return Announcement([EffectorSpec(**spec) for spec in json.loads(payload)["effectors"]])

    def read_event(self, payload: bytes) -> Event:
        return Event(**json.loads(payload))

    def on_message(self, topic: list[str], payload: bytes, retained: bool) -> None:
        if (surface := topic[-1]) == GATEWAY:
            return
        try:
            if topic[1] == "surface":
                self._announced(surface, self.read_announcement(payload) if payload else None)
            elif not retained:
                self._notify(surface, self.read_event(payload))
        except (ValueError, TypeError, KeyError, RecursionError):
            log.warning("Ignored a malformed message from %s", surface)

    def on_published(self, message_id: int, refused: bool) -> None:
        call = self._unacknowledged.pop(message_id, None)
        if call and refused:
            refusal = f"{self.member} may not call {call.effector}"
            self._notify(surface_of(call.effector), Event(call.id, "error", refusal, "refused"))

    def on_connection(self) -> None:
        if not self.connected:
            for surface in {surface_of(name) for name in self.effectors}:
                self._announced(surface, None)
        self._effectors_changed()

    def _effectors_changed(self) -> None:
        for _ in range(len(self._owed_cancellations)):
            self.cancel(self._owed_cancellations.popleft())
        self.on_effectors()

    def _announced(self, surface: str, announcement: Announcement | None) -> None:
        others = {name: s for name, s in self.effectors.items() if surface_of(name) != surface}
        specs = announcement.effectors if announcement else []
        named = re.compile(rf"{re.escape(surface)}\.\w{{1,100}}", re.ASCII)  # It becomes a topic.
        self.effectors = others | {s.name: s for s in specs if named.fullmatch(s.name)}
        if announcement is None:
            for call_id in list(self._pending):
                gone = f"The {surface} surface went away"
                self._notify(surface, Event(call_id, "error", gone, "gone"))
        self._effectors_changed()

    def _notify(self, surface: str, event: Event) -> None:
        called, listener = self._pending.get(event.id, (None, None))
        if listener is None or called != surface:
            return
        if event.kind == "part":
            self._gather(surface, event)
            return
        if event.final:
            del self._pending[event.id]
            self._parts.pop(event.id, None)
        listener(event)

    def _gather(self, surface: str, part: Event) -> None:
        whole = self._parts.setdefault(part.id, bytearray())
        whole += str(part.value).encode(errors="replace")
        if len(whole) > MAX_RESULT_BYTES or self.member not in (OWNER, VIEWER):
            self._notify(surface, Event(part.id, "error", "Its answer is too large", "failed"))
        elif not part.value:
            self._notify(surface, self.read_event(bytes(self._parts.pop(part.id))))

    def _missing(self, effector: str) -> CallFailed:
        surface = surface_of(effector)
        if siblings := sorted(name for name in self.effectors if surface_of(name) == surface):
            return CallFailed(f"There is no {effector}. Try: {', '.join(siblings)}", "invalid")
        present = ", ".join(sorted({surface_of(name) for name in self.effectors}))
        return CallFailed(f"No surface called {surface} is running. Running: {present}", "gone")
