"""A caller for long-running processes: on the event loop, and strict about what it is sent."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from pydantic import TypeAdapter

from nora.bus.caller import Caller
from nora.bus.wire import Announcement, Call, Event
from nora.errors import CallFailed
from nora.home import Home

CATCH_UP_SECONDS = 1
_ANNOUNCEMENT, EVENT = TypeAdapter(Announcement), TypeAdapter(Event)


class AsyncCaller(Caller):
    def __init__(self, home: Home, member: str) -> None:
        super().__init__(home, member, asyncio.get_running_loop().call_soon_threadsafe)
        self._first_connection = asyncio.Event()

    async def connect(self) -> None:
        self.open(patient=True)
        await self._first_connection.wait()

    async def catch_up(self) -> None:
        """A round trip, after which all that the broker had sent has been taken in."""
        echo = asyncio.Event()
        self._client.on_unsubscribe = lambda *_: self._hand_over(echo.set)
        self._client.unsubscribe("nora/nothing")
        with suppress(TimeoutError):
            await asyncio.wait_for(echo.wait(), CATCH_UP_SECONDS * self.connected)

    async def call(
        self,
        call: Call,
        on_progress: Callable[[Any], None] = lambda _: None,
        ask: Callable[[dict[str, Any]], Awaitable[str]] | None = None,
    ) -> Any:
        """Await a call's result. Cancelling the task cancels the call."""
        events: asyncio.Queue[Event] = asyncio.Queue()
        self.send(call, events.put_nowait)
        try:
            while not (event := await events.get()).final:
                if event.kind == "progress":
                    on_progress(event.value)
                elif ask is None:
                    raise CallFailed(f"{call.effector} needs to know: {event.value['text']}")
                else:
                    call.answer(event.value["text"], await ask(event.value))
                    self.send(call, events.put_nowait)
        except BaseException:
            self.cancel(call)
            raise
        return event.result()

    def on_connection(self) -> None:
        super().on_connection()
        if self.connected:
            self._first_connection.set()

    def read_announcement(self, payload: bytes) -> Announcement:
        return _ANNOUNCEMENT.validate_json(payload)

    def read_event(self, payload: bytes) -> Event:
        return EVENT.validate_json(payload)


class OnDemand:
    """For a surface that seldom calls others: it connects when it is first awaited."""

    def __init__(self, home: Home, member: str) -> None:
        self._home, self._member = home, member
        self._caller: AsyncCaller | None = None

    async def __call__(self) -> AsyncCaller:
        if self._caller is None:
            self._caller = AsyncCaller(self._home, self._member)
            self._connecting = asyncio.create_task(self._caller.connect())
        await asyncio.shield(self._connecting)
        return self._caller

    def close(self) -> None:
        if self._caller:
            self._caller.close()
