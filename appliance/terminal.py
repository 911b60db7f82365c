"""Printing text that devices and people supplied."""

import json
import re
from typing import Any

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def show(text: str) -> None:
    """Escape sequences in it stay text."""
    print(_CONTROL.sub("\ufffd", text), flush=True)


def show_json(value: Any) -> None:
    print(json.dumps(value, indent=2))
