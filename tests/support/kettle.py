"""A plug-in whose changes can be counted from outside: each boil adds a line to a file."""

import asyncio
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from pydantic import Field

from nora.bus.invocation import Invocation
from nora.surface import Surface, changes, guarded, reads


class Kettle(Surface):
    name = "kettle"
    watchers = 0

    @changes(timeout=60)
    async def boil(self, cup: str = "", seconds: Annotated[float, Field(ge=0)] = 0) -> str:
        """Boil water."""
        with (self.home.root / "boiled").open("a") as record:
            record.write(f"{cup}\n")
        await asyncio.sleep(seconds)
        return cup

    @guarded(timeout=0.2)
    async def descale(self, call: Invocation) -> str:
        """Descale it."""
        return await call.ask("With what?")

    @reads(timeout=0.2)
    async def misbehave(self, how: str) -> object:
        """Go wrong."""
        await asyncio.sleep(9 * (how == "hang"))
        return {"huge": "x" * 3_000_000, "odd": [float("nan"), "\udc80"]}[how]

    @reads(endless=True)
    async def watch(self, call: Invocation) -> None:
        """Watch it for ever."""
        self.watchers += 1
        try:
            call.progress(text="watching")
            await asyncio.Event().wait()
        finally:
            self.watchers -= 1

    @reads(endless=True)
    async def simmer(self, call: Invocation) -> None:
        """Watch it too, with a timeout of its own that is always just running out."""
        self.watchers += 1
        try:
            call.progress(text="simmering")
            while True:
                with suppress(TimeoutError):
                    async with asyncio.timeout(0):
                        await asyncio.Event().wait()
        finally:
            self.watchers -= 1

    @reads()
    async def watched(self) -> int:
        """How many watch it."""
        return self.watchers


def plugged_in(folder):
    """The environment in which Nora finds the kettle as an installed plug-in."""
    metadata = Path(folder, "kettle-1.dist-info")
    metadata.mkdir(parents=True, exist_ok=True)
    (metadata / "METADATA").write_text("Name: kettle\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text(f"[nora.surfaces]\nkettle = {__name__}:Kettle\n")
    return {"PYTHONPATH": f"{folder}:{Path(__file__).parents[2]}"}


def boiled(home):
    record = Path(home, "boiled")
    return record.read_text().splitlines() if record.exists() else []
