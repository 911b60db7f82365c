"""The home's devices, for the commands."""

import asyncio
from contextlib import closing
from typing import Any

from nora.cell import Cell
from nora.policy import OWNER
from nora.settings import Settings
from nora.settings.home import HomeSettings
from surfaces.home import guards, sources
from surfaces.home.registry import Registry


def survey(settings: Settings) -> Registry:
    """As the settings stand now. Raises CallFailed if the broker cannot be used."""
    with closing(Cell.open(settings.home, OWNER)) as cell:

        def recall(key: str) -> Any:
            return cell.get(f"world/home/{key}")

        held = guards.recalled(settings.home.root / guards.FILE, recall("guards"))
        return asyncio.run(sources.look(settings.of(HomeSettings), recall, held))
