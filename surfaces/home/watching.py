"""Waiting for a thing to report something. It costs nothing until a report comes."""

import asyncio
from collections.abc import Collection
from typing import Any

from nora.devices import RUNNING_WATTS, Condition, Thing, Values
from surfaces.home.states import States

IDLE_WATTS, OFF_WATTS = 5, 1
OFF_SECONDS = 5  # A machine that draws nothing is not between two turns of its drum.


async def wait_for(
    states: States,
    things: list[Thing],
    condition: Condition,
    already: Collection[str],
    finished_seconds: float,
) -> dict[str, Any]:
    """Those in `already` must first be seen not to meet the condition."""
    loop = asyncio.get_running_loop()
    met: asyncio.Future[dict[str, Any]] = loop.create_future()
    by_id, unarmed = {thing.id: thing for thing in things}, set(already)
    lulls: dict[str, asyncio.TimerHandle] = {}

    def fire(thing: str) -> None:
        if not met.done():
            met.set_result({"id": thing, "name": by_id[thing].full_name, **states.values(thing)})
        lulls.pop(thing, None)

    def meter(thing: str, watts: float) -> None:
        if watts >= RUNNING_WATTS:
            unarmed.discard(thing)
        due = loop.time() + min(finished_seconds, OFF_SECONDS if watts < OFF_WATTS else 1e9)
        if thing in lulls and (watts >= IDLE_WATTS or due < lulls[thing].when()):
            lulls.pop(thing).cancel()
        if watts < IDLE_WATTS and thing not in unarmed and thing not in lulls:
            lulls[thing] = loop.call_at(due, fire, thing)

    def listener(thing: str, reported: Values) -> None:
        if condition.state == "finished" and by_id[thing].sort == "power":
            if isinstance(watts := reported.get("value"), float):
                meter(thing, watts * (1000 if by_id[thing].unit == "kW" else 1))
            elif thing in lulls and "value" not in states.values(thing):
                lulls.pop(thing).cancel()  # A lull that nobody saw is no proof.
            return
        about_presence = condition.state in ("online", "offline")
        holds = condition.holds(states.values(thing) if about_presence else reported)
        if holds is False:
            unarmed.discard(thing)
        elif holds and thing not in unarmed:
            fire(thing)

    try:
        with states.listening(by_id, listener):
            return await met
    finally:
        for lull in lulls.values():
            lull.cancel()
