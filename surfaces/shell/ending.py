"""Waiting until a command's processes have gone, which a cancellation must not cut short."""

import asyncio
from collections.abc import Awaitable

from nora.errors import CallFailed

GONE_WITHIN_SECONDS = 3


async def to_the_end(work: Awaitable[object]) -> None:
    """A cancellation that comes meanwhile is raised afterwards, unless `work` itself fails."""
    task, cancellation = asyncio.ensure_future(work), None
    while not task.done():
        try:
            await asyncio.wait([task])
        except asyncio.CancelledError as error:
            cancellation = error
    task.result()
    if cancellation:
        raise cancellation


async def until_gone(exit_of_keeper: Awaitable[object]) -> None:
    try:
        await asyncio.wait_for(exit_of_keeper, GONE_WITHIN_SECONDS)
    except TimeoutError:
        raise CallFailed(
            "Part of the command is still running. "
            "It may belong to another user, or be stuck on a disk"
        ) from None
