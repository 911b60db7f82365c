"""The serving side of the bus: one validation and dispatch path for every effector."""

import asyncio
import json
import logging
from contextlib import suppress
from typing import Any, NamedTuple

from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_jsonable_python

from nora.bus.invocation import Invocation
from nora.bus.journal import Journal
from nora.bus.link import Link
from nora.bus.wire import MAX_PAYLOAD_BYTES, Announcement, Call, Event, encode, in_parts
from nora.errors import CallFailed, NoraError
from nora.policy import OWNER, VIEWER
from nora.redaction import redact
from nora.surface import Effector, Surface

MAX_RUNNING = 2_000
MAX_ID_CHARACTERS = 100

_CALL = TypeAdapter(Call)
log = logging.getLogger(__name__)


class _Running(NamedTuple):
    invocation: Invocation
    task: "asyncio.Task[None]"
    effector: Effector


class Host(Link):
    def __init__(self, surface: Surface) -> None:
        deliver = asyncio.get_running_loop().call_soon_threadsafe
        topics = [f"nora/call/{surface.name}/#", "nora/left/+"]
        super().__init__(surface.home, surface.name, topics, deliver, sole=True)
        self.surface = surface
        self._topic = f"nora/surface/{surface.name}"
        self._announced = asyncio.Event()
        self._running: dict[str, _Running] = {}
        self._journal = Journal(surface.cell)
        surface.reannounce = self._announce

    async def serve(self) -> None:
        """Returns once callers can see the surface."""
        await self.surface.start()
        self.set_will(self._topic, retain=True)
        self.open(patient=True)
        await self._announced.wait()

    async def stop(self) -> None:
        self.publish(self._topic, b"", retain=True)
        self.connected = False  # Calls that die with the process report nothing, as in a crash.
        self.close()
        await self.surface.stop()

    def on_connection(self) -> None:
        if self.connected:
            self._announce()
        else:
            self._abandon(None)

    def on_published(self, message_id: int, refused: bool) -> None:
        if refused:
            log.error("The broker's ACL refuses %s. `nora acl` prints the right one", self.member)
        else:
            self._announced.set()

    def on_message(self, topic: list[str], payload: bytes, retained: bool) -> None:
        if retained:
            return
        if topic[1] == "left":
            self._abandon((topic[-1], payload.decode(errors="replace")))
        elif len(topic) == 6:
            self._take(payload, *topic[3:])

    def _take(self, payload: bytes, kind: str, name: str, caller: str) -> None:
        try:
            call = _CALL.validate_json(payload)
            if len(call.id) > MAX_ID_CHARACTERS:
                raise ValueError(call.id)
        except ValueError:
            log.warning("Refused a malformed call to %s", self.member)
            with suppress(ValueError, RecursionError, LookupError, TypeError):
                call_id = str(json.loads(payload)["id"])[:1_000]
                self._reply(caller, Event(call_id, "error", "The call is malformed", "invalid"))
            return
        try:
            effector = self.surface.effectors.get(name)
            # The broker authorised the topic, so the topic must tell the truth about the kind.
            if effector is None or effector.spec.kind != kind:
                raise CallFailed(f"There is no {self.member}.{name[:100]} that {kind}", "invalid")
            self._admit(effector, call, caller)
        except NoraError as failure:
            self._reply(caller, _error(call, failure))

    def _admit(self, effector: Effector, call: Call, caller: str) -> None:
        key = f"{caller}.{call.id}"
        if key in self._running:
            self._restate(self._running[key], call)
            return
        kept = call.durable and effector.spec.kind != "reads"
        known = self._journal.recall(key, kept)
        if isinstance(known, Event):
            self._reply(caller, known)
        elif known == "started" and not effector.resumable:
            raise CallFailed("It was cut short, and I can't tell whether it took effect", "unknown")
        elif call.cancelled:
            ended = self._close(key, _cancelled(call), kept and known is not None)
            self.publish(self._reply_topic(caller), ended)
        elif call.paused:
            return
        elif known is None and not self.surface.cell.now() <= call.deadline:
            raise CallFailed("The call arrived too late, and was dropped", "late")
        elif known == "started" and self.surface.cell.now() > call.deadline:
            raise CallFailed("It was cut short, and is too late to go on with", "late")
        elif len(self._running) >= MAX_RUNNING:
            raise CallFailed(f"{self.member} already has {MAX_RUNNING} calls running", "refused")
        else:
            self._begin(effector, call, caller, kept)

    def _restate(self, running: _Running, call: Call) -> None:
        if call.cancelled or running.invocation.call.cancelled:
            _cancel(running)
            return
        try:
            running.invocation.restate(call, _validated(running.effector, call))
        except CallFailed:
            _cancel(running)  # The caller is about to hear that it has ended.
            raise

    def _begin(self, effector: Effector, call: Call, caller: str, kept: bool) -> None:
        key = f"{caller}.{call.id}"

        def mark(asking: bool) -> None:
            if kept:
                # A call that can be run again loses nothing if a power cut takes its mark.
                synced = not effector.resumable
                self._journal.mark(key, call, "asking" if asking else "started", synced)

        async def run() -> None:
            outcome = await _outcome(effector, invocation)
            # Nora's own processes keep results in the cell, so for them one message is the limit.
            divisible = caller in (OWNER, VIEWER) and effector.spec.kind == "reads"
            parts = in_parts(outcome) if divisible else []
            for payload in parts or [self._close(key, outcome, kept)]:
                self.publish(self._reply_topic(caller), payload)

        def ended(task: "asyncio.Task[None]") -> None:
            del self._running[key]
            if task.cancelled() and invocation.call.cancelled:
                self.publish(self._reply_topic(caller), self._close(key, _cancelled(call), kept))

        args = _validated(effector, call)
        mark(asking=False)
        invocation = Invocation(call, caller, args, lambda event: self._reply(caller, event), mark)
        task = asyncio.create_task(run())
        task.add_done_callback(ended)
        self._running[key] = _Running(invocation, task, effector)

    def _abandon(self, session: tuple[str, str] | None) -> None:
        """End the calls that only served a caller who has left, or all such callers."""
        for running in self._running.values():
            call, spec = running.invocation.call, running.effector.spec
            pointless = spec.kind == "reads" or spec.timeout is None or running.invocation.held
            theirs = session in (None, (running.invocation.caller, call.session))
            if theirs and pointless and not call.durable:
                _cancel(running)

    def _announce(self) -> None:
        specs = [effector.spec for effector in self.surface.effectors.values()]
        self.publish(self._topic, encode(Announcement(specs)), retain=True)

    def _close(self, key: str, outcome: Event, kept: bool) -> bytes:
        outcome, payload = _fitted(outcome)
        self._journal.close(key, outcome, len(payload), kept)
        return payload

    def _reply(self, caller: str, event: Event) -> None:
        self.publish(self._reply_topic(caller), _fitted(event)[1])

    def _reply_topic(self, caller: str) -> str:
        return f"nora/reply/{caller}/{self.member}"


def _fitted(event: Event) -> tuple[Event, bytes]:
    if len(payload := encode(event)) <= MAX_PAYLOAD_BYTES:
        return event, payload
    too_big = f"Its answer is larger than {MAX_PAYLOAD_BYTES:,} bytes"
    return _fitted(Event(event.id, "error", too_big, "failed"))


def _cancel(running: _Running) -> None:
    # A second cancellation would cut its cleaning up short. `Task.cancelling` is no guide to that:
    # it also counts the effector's own short timeouts, after which it goes on.
    if not running.invocation.is_ending:
        running.task.cancel()
    running.invocation.call.cancelled = True


def _cancelled(call: Call) -> Event:
    return Event(call.id, "error", "It was cancelled", "cancelled")


def _validated(effector: Effector, call: Call) -> dict[str, Any]:
    try:
        return dict(effector.arguments.model_validate(call.args))
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors()[:10])
        raise CallFailed(f"{effector.spec.name}: {'; '.join(faults)}", "invalid") from None


def _error(call: Call, error: NoraError) -> Event:
    code: Any = error.code if isinstance(error, CallFailed) else "failed"
    return Event(call.id, "error", redact(str(error)), code)


async def _outcome(effector: Effector, invocation: Invocation) -> Event:
    call, spec = invocation.call, effector.spec
    try:
        async with invocation.limit(spec.timeout):
            value = await effector.run(invocation)
        return Event(call.id, "result", to_jsonable_python(value, inf_nan_mode="null"))
    except TimeoutError:
        return _error(call, CallFailed(f"{spec.name} ran out of time", "timeout"))
    except NoraError as error:
        return _error(call, error)
    except Exception as error:
        log.exception("%s failed", spec.name)
        return _error(call, CallFailed(f"{spec.name} hit a fault ({type(error).__name__})"))
