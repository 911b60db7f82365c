"""The latest finding for each host or camera, and when it changed."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Collection
from typing import Any, Literal

from nora.bus.invocation import Invocation
from nora.surface import Surface

CHANGES_KEPT = 50
LOOKS_TO_BELIEVE = 3  # A watch needs this many alike in a row, so one lost packet is no outage.
SAVE_EVERY_SECONDS = 600  # While a watch sees no change: an SD card must last.

Status = dict[str, Any]
Until = Literal["up", "down", "change", "stopped"]


class Ledger:
    """Writes `status/<name>`, and `history/<name>`: one {ok, since, seen} for each spell."""

    def __init__(self, surface: Surface) -> None:
        self._surface = surface
        self._seen: dict[str, float] = {}  # A watch's latest look, which may not be saved yet.

    def record(self, status: Status) -> Status:
        surface, name, now = self._surface, status["name"], time.time()
        history = surface.belief(f"history/{name}", [])
        if status["ok"] is not None:
            if history:
                history[-1]["seen"] = max(history[-1]["seen"], self._seen.pop(name, 0))
            if not history or history[-1]["ok"] != status["ok"]:
                history.append({"ok": status["ok"], "since": now})
            history[-1]["seen"] = now
        status = status | {"since": None if status["ok"] is None else history[-1]["since"]}
        with surface.cell.transaction(synced=False):
            surface.believe(f"status/{name}", status)
            surface.believe(f"history/{name}", history[-CHANGES_KEPT:])
        return status

    def keep(
        self, names: Collection[str], folders: Collection[str] = ("status", "history")
    ) -> None:
        """Forget everything about those that are no longer listed, or are now somewhere else."""
        cell = self._surface.cell
        with cell.transaction(synced=False):
            for folder in folders:
                prefix = f"world/{self._surface.name}/{folder}/"
                for item in cell.items(prefix):
                    if item.key.removeprefix(prefix) not in names:
                        cell.delete(item.key)

    async def watch(
        self, look: Callable[[], Awaitable[Status]], until: Until, every: float, call: Invocation
    ) -> Status:
        """Look until the state is the wanted one. With `stopped`, report each change instead."""
        surface, streak, previous, saved_at = self._surface, 0, None, -float(SAVE_EVERY_SECONDS)
        # Among the records of calls, which retention removes once no goal is owed them.
        memory = f"journal/{surface.name}/call/watch.{call.call.id}"
        believed = surface.cell.get(memory, {}).get("ok")
        while True:
            while call.paused:
                streak = 0
                await call.steered()
            status = await look()
            ok, name = status["ok"], status["name"]
            streak, previous = streak + 1 if ok == previous else 1, ok
            if streak >= LOOKS_TO_BELIEVE:
                changed = ok is not None and believed is not None and ok != believed
                if streak == LOOKS_TO_BELIEVE or time.monotonic() > saved_at + SAVE_EVERY_SECONDS:
                    status, saved_at = self.record(status), time.monotonic()
                    call.progress(text=f"at present {status['detail']}")
                    if ok is not None:
                        believed = ok
                        surface.cell.put(memory, {"id": call.call.id, "ok": ok})
                if ok is not None:
                    self._seen[name] = time.time()
                if {"up": ok is True, "down": ok is False, "change": changed}.get(until):
                    return status
                if changed and until == "stopped":
                    surface.report({"changed": status})
            await asyncio.sleep(every if streak >= LOOKS_TO_BELIEVE else every / 4)
