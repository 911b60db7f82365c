"""Running a model's code in the sandbox, within limits."""

import asyncio
import json
import os
import time
from asyncio.subprocess import DEVNULL, PIPE, Process
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from nora.errors import CallFailed
from nora.settings.workshop import WorkshopSettings
from surfaces.shell import keeper, sandbox
from surfaces.shell.ending import to_the_end, until_gone

MOST_OUTPUT_BYTES = 64_000
MOST_CALLS = 512

CallEach = Callable[[str, list[dict[str, Any]]], Awaitable[list[dict[str, Any]]]]


class _Message(BaseModel):
    model_config = ConfigDict(extra="forbid")

    effector: str | None = None
    each: list[dict[str, Any]] = []
    error: str | None = None
    value: Any = None


async def execute(
    code: str,
    args: dict[str, Any],
    call_each: CallEach,
    limits: WorkshopSettings,
    secret: Sequence[Path],
) -> Any:
    inside = Path(__file__).with_name("inside.py").read_text()
    program = ["python3", "-I", "-S", "-c", inside]
    starting = asyncio.create_task(
        asyncio.create_subprocess_exec(
            *keeper.command(sandbox.command(program, limits.memory_mib, secret, processes=1)),
            env=sandbox.ENVIRONMENT,
            stdin=PIPE,
            stdout=PIPE,
            stderr=DEVNULL,
            limit=MOST_OUTPUT_BYTES,
            start_new_session=True,  # Or it could type into the terminal that Nora was started in.
        )
    )
    try:
        # If it were cancelled, asyncio would kill the keeper, and leave what that had begun.
        process = await asyncio.shield(starting)
        return await _converse(process, {"code": code, "args": args}, call_each, limits)
    finally:
        await to_the_end(_end(starting))


async def _end(starting: Awaitable[Process]) -> None:
    process = await starting
    with suppress(ProcessLookupError):
        if process.returncode is None:
            os.kill(process.pid, keeper.END)
    await until_gone(process.communicate())


async def _converse(
    process: Process, job: Any, call_each: CallEach, limits: WorkshopSettings
) -> Any:
    """The time that its calls take is theirs to limit, and is not counted."""
    seconds_left, calls, reply = limits.seconds, 0, job
    while True:
        began = time.monotonic()
        try:
            message = await asyncio.wait_for(_exchange(process, reply), seconds_left)
        except TimeoutError:
            raise CallFailed(
                f"The code ran for over {limits.seconds:g} seconds", "timeout"
            ) from None
        seconds_left -= time.monotonic() - began
        if message.error is not None:
            if message.error.startswith("MemoryError"):
                raise CallFailed(f"The code needed over {limits.memory_mib} MiB of memory")
            raise CallFailed(f"The code raised {message.error[:400].rstrip(': ')}")
        if message.effector is None:
            return message.value
        if (calls := calls + max(1, len(message.each))) > MOST_CALLS:
            raise CallFailed(f"The code made over {MOST_CALLS} calls", "refused")
        reply = await call_each(message.effector, message.each)


async def _exchange(process: Process, reply: Any) -> _Message:
    assert process.stdin and process.stdout
    with suppress(ConnectionError):
        process.stdin.write(json.dumps(reply).encode() + b"\n")
        await process.stdin.drain()
    try:
        line = await process.stdout.readline()
    except ValueError:
        raise CallFailed(f"The code gave over {MOST_OUTPUT_BYTES:,} bytes at once") from None
    if not line:
        raise await _no_answer()
    try:
        return _Message.model_validate_json(line)
    except ValidationError:
        raise CallFailed("The code gave something that is not a result or a call") from None


async def _no_answer() -> CallFailed:
    if obstacle := await sandbox.obstacle():
        return CallFailed(obstacle.refusal("Code runs"), "refused")
    return CallFailed("The code gave no result")
