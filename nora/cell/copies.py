"""Forgotten words in keys that are not history, such as a board that shows an answer.

Their owners hold copies in memory, and read them again when `FORGOTTEN` changes.
"""

import re
from typing import Any

OUTBOX = "secret/voice/outbox"
GAP = "[…]"

# What a person entered separately, such as a list's item or a reminder, is not a copy.
KEYS = ("world/display/boards/*", "world/display/earlier", "world/workshop/results/*", OUTBOX)


def without(key: str, value: Any, text: str) -> Any:
    """A line that waits to be spoken goes whole. Anything else is left with a gap."""
    if key == OUTBOX:
        return {
            name: [line for line in lines if _cut(line, text) == line]
            for name, lines in value.items()
        }
    return _cut(value, text)


def _cut(value: Any, text: str) -> Any:
    if isinstance(value, dict):
        return {_cut(name, text): _cut(part, text) for name, part in value.items()}
    if isinstance(value, list):
        return [_cut(part, text) for part in value]
    if not isinstance(value, str) or text.casefold() not in value.casefold():
        return value
    rest = re.sub(re.escape(text), GAP, value, flags=re.IGNORECASE)
    return GAP if text.casefold() in rest.casefold() else rest  # `re` does not match ß with SS.
