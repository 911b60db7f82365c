"""Surfaces: everything that touches the world. Each is `surfaces/<name>/surface.py`."""

import importlib
import re
from collections.abc import Callable, Collection
from functools import partial
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from nora.errors import BadInput
from nora.policy import RESERVED

NAME = re.compile(r"[a-z][a-z0-9_]{0,39}")
_FOLDER = Path(__file__).parent


def installed() -> dict[str, Callable[[], Any]]:
    """Each surface's name, with a function that imports its class. Plug-ins are included."""
    found: dict[str, Callable[[], Any]] = {
        path.parent.name: partial(_built_in, path.parent.name)
        for path in sorted(_FOLDER.glob("*/surface.py"))
    }
    for point in entry_points(group="nora.surfaces"):
        if point.name in (*found, *RESERVED) or not NAME.fullmatch(point.name):
            raise BadInput(f"The plug-in {point.value} cannot call its surface {point.name}")
        found[point.name] = point.load
    return found


def is_built_in(name: str) -> bool:
    return (_FOLDER / name).is_dir()


def absent_plugins(configured: Collection[str]) -> list[str]:
    """A line for each `[plugins.NAME]` table that no installed package takes."""
    groups = ("nora.surfaces", "nora.skills") if configured else ()
    present = {point.name for group in groups for point in entry_points(group=group)}
    return [
        f"[plugins.{name}] is in the settings, but no plug-in called {name} is installed"
        for name in configured
        if name not in present
    ]


def _built_in(name: str) -> Any:
    module = importlib.import_module(f"{__name__}.{name}.surface")
    return getattr(module, f"{name.capitalize()}Surface")
