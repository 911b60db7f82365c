"""The surface's end of the worker process."""

import asyncio
import itertools
import json
import os
import sys
from asyncio.subprocess import PIPE, Process
from dataclasses import asdict
from typing import Any

from surfaces.cameras.camera import Camera

CAMERAS_AT_ONCE = 256
LINGER_SECONDS = 15  # Longer than a watch's usual interval, so that it need not start again.
MAX_ANSWER_BYTES = 8_000_000
CRASHED = {"verdict": "unknown", "detail": "my video decoder crashed"}


class Prober:
    def __init__(self, seconds: float) -> None:
        self._seconds, self._numbers = seconds, itertools.count()
        self._room, self._starting = asyncio.Semaphore(CAMERAS_AT_ONCE), asyncio.Lock()
        self._worker: _Worker | None = None
        self._idle: asyncio.TimerHandle | None = None

    async def probe(self, camera: Camera, log_in: bool, snapshot: bool = False) -> dict[str, Any]:
        request = {"camera": asdict(camera), "seconds": self._seconds}
        request |= {"log_in": log_in, "snapshot": snapshot}
        async with self._room:
            worker, number = await self._running(), next(self._numbers)
            try:
                return await worker.ask(number, request)
            finally:
                if self._idle:
                    self._idle.cancel()
                self._idle = asyncio.get_running_loop().call_later(LINGER_SECONDS, self._rest)

    def stop(self) -> None:
        if self._worker:
            self._worker.close()
        self._worker = None

    def _rest(self) -> None:
        if self._worker and not self._worker.waiting:
            self.stop()

    async def _running(self) -> "_Worker":
        async with self._starting:
            if self._worker is None or self._worker.listening.done():
                process = await asyncio.create_subprocess_exec(
                    *(sys.executable, "-P", "-m", "surfaces.cameras.worker"),
                    stdin=PIPE,
                    stdout=PIPE,
                    limit=MAX_ANSWER_BYTES,
                    # FFmpeg would send a camera's stream, and its login, through a proxy.
                    env=os.environ | {"no_proxy": "*", "MALLOC_ARENA_MAX": "1"},
                )
                self._worker = _Worker(process)
            return self._worker


class _Worker:
    def __init__(self, process: Process) -> None:
        assert process.stdin and process.stdout
        self._requests = process.stdin
        self.waiting: dict[int, asyncio.Future[dict[str, Any]]] = {}
        self.listening = asyncio.create_task(self._listen(process.stdout))

    async def ask(self, number: int, request: dict[str, Any]) -> dict[str, Any]:
        answer = self.waiting[number] = asyncio.Future[dict[str, Any]]()
        self._send(number, request)
        try:
            return await answer
        finally:
            if self.waiting.pop(number).cancelled():
                self._send(number, None)

    def close(self) -> None:
        self._requests.close()

    def _send(self, number: int, request: dict[str, Any] | None) -> None:
        if not self._requests.is_closing():
            self._requests.write(json.dumps([number, request]).encode() + b"\n")

    async def _listen(self, answers: asyncio.StreamReader) -> None:
        async for line in answers:
            if line.endswith(b"\n"):
                self._settle(*json.loads(line))
        for number in self.waiting:
            self._settle(number, dict(CRASHED))

    def _settle(self, number: int, found: dict[str, Any]) -> None:
        if (answer := self.waiting.get(number)) and not answer.done():
            answer.set_result(found)
