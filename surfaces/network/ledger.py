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
SOURCE_GONE = "no recorder"  # The verdict when what Nora sees a thing through has gone.

Status = dict[str, Any]
Until = Literal["up", "down", "change", "stopped"]


class Ledger:
    """Writes `status/<name>`, and `history/<name>`: one {ok, since, seen, gap} for each spell.

    `gap` is the longest time in the spell for which Nora did not look. A status that is unknown
    carries the last one that was not, as `last_ok` and `last_seen`.
    """

    def __init__(self, surface: Surface) -> None:
        self._surface = surface
        self._seen: dict[str, float] = {}  # A watch's latest look, which may not be saved yet.

    def record(self, status: Status) -> Status:
        surface, name, now = self._surface, status["name"], time.time()
        history = surface.belief(f"history/{name}", [])
        status, watched_at = status | {"checked": now, "since": None}, self._seen.pop(name, 0)
        if history:
            history[-1]["seen"] = max(history[-1]["seen"], watched_at)
        if status["ok"] is not None:
            if not history or history[-1]["ok"] != status["ok"]:
                history.append({"ok": status["ok"], "since": now, "seen": now})
            spell = history[-1]
            spell |= {"seen": now, "gap": max(spell.get("gap", 0), now - spell["seen"])}
            status["since"] = spell["since"]
        elif history:
            status |= {"last_ok": history[-1]["ok"], "last_seen": history[-1]["seen"]}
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

    def rename(self, old: str, new: str, folders: Collection[str]) -> None:
        """Copy what is known to a new name. `keep` then drops the old one."""
        surface = self._surface
        for folder in folders:
            if item := surface.cell.item(f"world/{surface.name}/{folder}/{old}"):
                value = item.value
                if folder == "status":
                    value = value | {"name": new, "checked": value.get("checked", item.at)}
                surface.believe(f"{folder}/{new}", value)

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
                due = time.monotonic() > saved_at + SAVE_EVERY_SECONDS
                if streak == LOOKS_TO_BELIEVE or due or not surface.belief(f"status/{name}"):
                    status, saved_at = self.record(status), time.monotonic()
                    call.progress(text=f"at present {status['detail']}")
                    if ok is not None:
                        believed = ok
                        surface.cell.put(memory, {"id": call.call.id, "ok": ok})
                if ok is not None:
                    self._seen[name] = time.time()
                if {"up": ok is True, "down": ok is False, "change": changed}.get(until):
                    return status
                lost = streak == LOOKS_TO_BELIEVE and status.get("verdict") == SOURCE_GONE
                if (changed and until == "stopped") or (lost and believed is not None):
                    surface.report({"changed": status})
            await asyncio.sleep(every if streak >= LOOKS_TO_BELIEVE else every / 4)
