"""The serving side of the bus: one validation and dispatch path for every effector."""

import asyncio
import logging
import time
from dataclasses import asdict
from typing import Any

from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_jsonable_python

from nora.bus.invocation import Invocation
from nora.bus.link import Link
from nora.bus.wire import Announcement, Call, Event, encode
from nora.errors import CallFailed, NoraError
from nora.redaction import redact
from nora.surface import Effector, Surface

MAX_RUNNING = 2_000
REMEMBERED_OUTCOMES = 1_000
JOURNAL_SECONDS = 86_400

_CALL = TypeAdapter(Call)
log = logging.getLogger(__name__)


class Host(Link):
    def __init__(self, surface: Surface) -> None:
        deliver = asyncio.get_running_loop().call_soon_threadsafe
        super().__init__(surface.home, surface.name, [f"nora/call/{surface.name}/#"], deliver)
        self.surface = surface
        self._topic = f"nora/surface/{surface.name}"
        self._announced = asyncio.Event()
        self._running: dict[str, tuple[Invocation, asyncio.Task[None]]] = {}
        self._outcomes: dict[str, Event] = {}
        self._journal = f"journal/{surface.name}/"
        surface.reannounce = self.on_connection

    async def serve(self) -> None:
        """Returns once callers can see the surface."""
        await self.surface.start()
        self._prune_journal()
        self.open(will_topic=self._topic)
        await self._announced.wait()

    async def stop(self) -> None:
        self.publish(self._topic, b"", retain=True)
        self.close()
        self.connected = False  # Calls that die with the process report nothing, as in a crash.
        await self.surface.stop()

    def on_connection(self) -> None:
        specs = [effector.spec for effector in self.surface.effectors.values()]
        self.publish(self._topic, encode(Announcement(specs)), retain=True)

    def on_published(self, message_id: int, refused: bool) -> None:
        self._announced.set()

    def on_message(self, topic: list[str], payload: bytes, retained: bool) -> None:
        try:
            _, _, _, kind, name, caller = topic
            call = _CALL.validate_json(payload)
        except ValueError:
            log.warning("Ignored a malformed call to %s", self.member)
            return
        if retained:
            return
        try:
            effector = self.surface.effectors.get(name)
            # The broker authorised the topic, so the topic must tell the truth about the kind.
            if effector is None or effector.spec.kind != kind:
                raise CallFailed(f"There is no {self.member}.{name} that {kind}", "invalid")
            self._admit(effector, call, caller)
        except CallFailed as failure:
            self._reply(caller, _error(call, failure))

    def _admit(self, effector: Effector, call: Call, caller: str) -> None:
        key = f"{caller}.{call.id}"
        if key in self._running:
            invocation, task = self._running[key]
            if call.cancelled:
                task.cancel()
            else:
                invocation.restate(call, _validated(effector, call))
            return
        journalled = call.durable and effector.spec.kind != "reads"
        record = self.surface.cell.get(self._journal + key, {}) if journalled else {}
        if outcome := self._outcomes.get(key) or (record.get("id") and Event(**record)):
            self._reply(caller, outcome)
        elif record.get("state") == "started" and not effector.resumable:
            raise CallFailed("It was cut short, and I can't tell whether it took effect", "unknown")
        elif call.cancelled or call.paused:
            return
        elif time.time() > call.deadline and record.get("state") != "asking":
            raise CallFailed("The call arrived too late, and was dropped", "late")
        elif len(self._running) >= MAX_RUNNING:
            raise CallFailed(f"{self.member} already has {MAX_RUNNING} calls running", "refused")
        else:
            self._begin(effector, call, caller, journalled)

    def _begin(self, effector: Effector, call: Call, caller: str, journalled: bool) -> None:
        key = f"{caller}.{call.id}"

        def record(value: dict[str, Any]) -> None:
            if journalled:
                self.surface.cell.put(self._journal + key, value)

        def mark(asking: bool) -> None:
            record({"state": "asking" if asking else "started"})

        async def run() -> None:
            mark(asking=False)
            outcome = await _outcome(effector, invocation)
            record(asdict(outcome))
            self._outcomes[key] = outcome
            if len(self._outcomes) > REMEMBERED_OUTCOMES:
                del self._outcomes[next(iter(self._outcomes))]
            self._reply(caller, outcome)

        args = _validated(effector, call)
        invocation = Invocation(call, caller, args, lambda event: self._reply(caller, event), mark)
        task = asyncio.create_task(run())
        task.add_done_callback(lambda _: self._running.pop(key))
        self._running[key] = invocation, task

    def _reply(self, caller: str, event: Event) -> None:
        topic = f"nora/reply/{caller}/{self.member}"
        try:
            self.publish(topic, encode(event))
        except CallFailed as too_big:
            self.publish(topic, encode(Event(event.id, "error", str(too_big), "failed")))

    def _prune_journal(self) -> None:
        cell, oldest = self.surface.cell, time.time() - JOURNAL_SECONDS
        with cell.transaction():
            for item in cell.items(self._journal):
                if item.at < oldest and "state" not in item.value:
                    cell.delete(item.key)
        asyncio.get_running_loop().call_later(JOURNAL_SECONDS, self._prune_journal)


def _validated(effector: Effector, call: Call) -> dict[str, Any]:
    try:
        return dict(effector.arguments.model_validate(call.args))
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
        raise CallFailed(f"{effector.spec.name}: {'; '.join(faults)}", "invalid") from None


def _error(call: Call, error: NoraError) -> Event:
    code: Any = error.code if isinstance(error, CallFailed) else "failed"
    return Event(call.id, "error", redact(str(error)), code)


async def _outcome(effector: Effector, invocation: Invocation) -> Event:
    call, spec = invocation.call, effector.spec
    try:
        async with invocation.limit(spec.timeout):
            return Event(call.id, "result", to_jsonable_python(await effector.run(invocation)))
    except TimeoutError:
        return _error(call, CallFailed(f"{spec.name} ran out of time", "timeout"))
    except NoraError as error:
        return _error(call, error)
    except Exception as error:
        log.exception("%s failed", spec.name)
        return _error(call, CallFailed(f"{spec.name} hit a fault ({type(error).__name__})"))
