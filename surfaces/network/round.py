"""One check of many things, which can be paused and changed while it runs."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence

from nora.bus.invocation import Invocation
from surfaces.network.ledger import Status

GATHER_SECONDS = 0.05  # Results that come this close together are saved in one commit.
FRESH_SECONDS = 300  # After a longer pause or outage, what was found before it is looked at again.

Target = tuple[str, str]  # Its kind, and its name.


async def run_round(
    call: Invocation,
    wanted: Callable[[], Sequence[Target]],
    look: Callable[[Target], Awaitable[Status]],
    save: Callable[[dict[Target, Status]], dict[Target, Status]],
    done: dict[Target, Status],
) -> list[Status]:
    """`wanted` is asked again whenever something happens. What is `done` is not looked at again."""
    running: dict[Target, asyncio.Future[Status]] = {}
    steered, halted = call.steered(), True
    try:
        while True:
            if steered.done():
                steered = call.steered()
            if halted and not call.paused:
                since = time.time() - FRESH_SECONDS
                done = {t: status for t, status in done.items() if status.get("checked", 0) > since}
            halted = call.paused
            ended = {target: running.pop(target) for target in [*running] if running[target].done()}
            if ended:
                done |= save({target: task.result() for target, task in ended.items()})
            targets = wanted()
            left = dict.fromkeys(target for target in targets if target not in done)
            for target in [target for target in running if call.paused or target not in left]:
                running.pop(target).cancel()
            if not call.paused:
                if not left:
                    return [done[target] for target in targets]
                running |= {t: asyncio.ensure_future(look(t)) for t in left if t not in running}
            call.progress(len(targets) - len(left), len(targets), [name for _, name in left])
            await asyncio.wait([steered, *running.values()], return_when=asyncio.FIRST_COMPLETED)
            if running and not steered.done():
                await asyncio.wait(running.values(), timeout=GATHER_SECONDS)
    finally:
        for task in (steered, *running.values()):
            task.cancel()
