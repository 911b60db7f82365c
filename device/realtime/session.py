"""One Realtime connection: its set-up, and its events sorted by response."""

import asyncio
import base64
import json
import os
from collections import deque
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

import openai
from websockets.exceptions import InvalidStatus, WebSocketException

from device.audio.samples import from_pcm, silence
from device.speaking.synthesiser import Piece

RATE = 24_000
CONNECT_SECONDS, SILENT_SECONDS = 5, 10
PCM = {"type": "audio/pcm", "rate": RATE}
_BAD_KEY, _UNREACHABLE = "OpenAI did not accept my key", "I can't reach OpenAI"


class RealtimeFault(Exception):
    """The message is spoken. `lasting` faults are not worth another try straight away."""

    def __init__(self, message: str = _UNREACHABLE, lasting: bool = False) -> None:
        super().__init__(message)
        self.lasting = lasting


@dataclass
class Response:
    request_id: str = field(default_factory=lambda: f"nora_{os.urandom(6).hex()}")
    id: str | None = None
    item_id: str | None = None  # Of its audio.
    transcript: str = ""
    result: dict[str, Any] | None = None  # The `response` of `response.done`.
    fault: RealtimeFault | None = None
    pieces: list[Piece] = field(default_factory=list)
    cancelled: bool = False
    changed: asyncio.Event = field(default_factory=asyncio.Event)

    @property
    def is_over(self) -> bool:
        return self.result is not None or self.fault is not None

    @property
    def seconds(self) -> float:
        return sum(len(piece.samples) for piece in self.pieces) / RATE

    def touch(self) -> None:
        self.changed.set()
        self.changed = asyncio.Event()

    async def next_change(self) -> None:
        """`recv` has no time-out of its own."""
        try:
            await asyncio.wait_for(self.changed.wait(), SILENT_SECONDS)
        except TimeoutError:
            self.fault = RealtimeFault("OpenAI stopped answering")

    async def finished(self) -> dict[str, Any]:
        while not self.is_over:
            await self.next_change()
        if self.result is None:
            raise self.fault or RealtimeFault()
        return self.result

    async def stream(self) -> AsyncIterator[Piece]:
        sent = 0
        while sent < len(self.pieces) or not self.is_over:
            if sent == len(self.pieces):
                await self.next_change()
            else:
                sent += 1
                yield self.pieces[sent - 1]
        yield Piece("", silence(RATE // 20), RATE)


class Session:
    def __init__(self, connection: Any) -> None:
        self._connection = connection
        self._requested: deque[Response] = deque()  # The server creates them in this order.
        self._responses: dict[str, Response] = {}
        self.is_open, self.turns = True, 0
        self.on_usage: Callable[[int], None] = lambda _: None
        self._reader = asyncio.create_task(self._read())

    @classmethod
    async def open(cls, key: str, model: str, configuration: dict[str, Any]) -> "Session":
        client = openai.AsyncOpenAI(api_key=key)
        with _as_fault():
            async with asyncio.timeout(CONNECT_SECONDS):
                connection: Any = await client.realtime.connect(model=model).enter()
                try:
                    await _expect(connection, "session.created")
                    await connection.send({"type": "session.update", "session": configuration})
                    await _expect(connection, "session.updated")
                except BaseException:
                    await connection.close()
                    raise
        return cls(connection)

    async def close(self) -> None:
        self.is_open = False
        with suppress(RealtimeFault), _as_fault():
            await self._connection.close()
        await self._reader

    async def send(self, kind: str, **event: Any) -> None:
        with _as_fault():
            await self._connection.send({"type": kind, **event})

    async def add_message(self, role: str, text: str) -> None:
        part = {"type": "output_text" if role == "assistant" else "input_text", "text": text}
        item = {"type": "message", "role": role, "content": [part]}
        await self.send("conversation.item.create", item=item)

    async def respond(self, **parameters: Any) -> Response:
        self._requested.append(response := Response())
        parameters["metadata"] = {"request": response.request_id}
        await self.send("response.create", event_id=response.request_id, response=parameters)
        return response

    async def cancel(self, response: Response) -> None:
        while not (response.id or response.is_over):
            await response.next_change()
        if not (response.is_over or response.cancelled):
            response.cancelled = True
            await self.send("response.cancel", response_id=response.id)

    async def _read(self) -> None:
        with suppress(RealtimeFault), _as_fault():
            while self.is_open:
                self._take(json.loads(await self._connection.recv_bytes()))
        self.is_open = False
        for response in (*self._requested, *self._responses.values()):
            response.fault = RealtimeFault()
            response.touch()

    def _take(self, event: dict[str, Any]) -> None:
        response = self._responses.get(event.get("response_id", ""))
        match event["type"]:
            case "response.created" if self._requested:
                response = self._requested.popleft()
                response.id = event["response"]["id"]
                self._responses[event["response"]["id"]] = response
            case "response.output_audio.delta" if response:
                response.item_id = event["item_id"]
                response.pieces.append(Piece("", from_pcm(base64.b64decode(event["delta"])), RATE))
            case "response.output_audio_transcript.delta" if response:
                response.transcript += event["delta"]
            case "response.output_audio_transcript.done" if response:
                response.transcript = event["transcript"]
            case "response.done" if response := self._responses.pop(event["response"]["id"], None):
                response.result = event["response"]
                self.on_usage((event["response"].get("usage") or {}).get("total_tokens") or 0)
            case "error":
                self.is_open = event["error"].get("code") != "session_expired"
                refused = (
                    r for r in self._requested if r.request_id == event["error"].get("event_id")
                )
                if response := next(refused, None):
                    self._requested.remove(response)
                    response.fault = RealtimeFault("OpenAI refused my request")
        if response:
            response.touch()


async def _expect(connection: Any, kind: str) -> None:
    while (event := json.loads(await connection.recv_bytes()))["type"] != kind:
        if event["type"] == "error":
            bad_key = event["error"].get("code") == "invalid_api_key"
            raise RealtimeFault(_BAD_KEY if bad_key else "OpenAI refused my session", lasting=True)


@contextmanager
def _as_fault() -> Iterator[None]:
    try:
        yield
    except InvalidStatus as error:
        status = error.response.status_code
        cause = _BAD_KEY if status in (401, 403) else f"OpenAI answered with error {status}"
        raise RealtimeFault(cause, lasting=True) from None
    except (OSError, WebSocketException, openai.OpenAIError):
        raise RealtimeFault() from None
    except (ValueError, KeyError, TypeError, AttributeError):
        raise RealtimeFault("OpenAI sent something that I can't read") from None
