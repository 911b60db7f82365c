"""Surfaces: everything that touches the world. Each is `surfaces/<name>/surface.py`."""

import importlib
import pkgutil
import re
from collections.abc import Callable
from functools import partial
from importlib.metadata import entry_points
from typing import Any

from nora.errors import BadInput
from nora.policy import CORE


def installed() -> dict[str, Callable[[], Any]]:
    """Each surface's name, with a function that imports its class. Plug-ins are included."""
    found: dict[str, Callable[[], Any]] = {
        module.name: partial(_built_in, module.name)
        for module in pkgutil.iter_modules(__path__)
        if module.ispkg
    }
    for point in entry_points(group="nora.surfaces"):
        if point.name in (*found, *CORE) or not re.fullmatch(r"[a-z][a-z0-9_]*", point.name):
            raise BadInput(f"The plug-in {point.value} cannot call its surface {point.name}")
        found[point.name] = point.load
    return found


def _built_in(name: str) -> Any:
    module = importlib.import_module(f"{__name__}.{name}.surface")
    return getattr(module, f"{name.capitalize()}Surface")
