"""The one place where secrets are taken out of text."""

import re
from typing import Any

SHORTEST_CONCEALED = 6  # Hiding "admin" wherever it stands would garble text and give it away.

_URL_TAIL = re.compile(r"(?<=://)\S+")
_QUERY_SECRET = re.compile(r"(?i)([?&;_](?:pass(?:word|wd)?|pwd|token|key|secret)=)[^&\s\"]+")
_API_KEY = re.compile(r"\bsk-[\w-]{8,}")
_concealed: set[str] = set()


def conceal(secret: str) -> None:
    """Have `redact` hide this very text, in this process."""
    if len(secret) >= SHORTEST_CONCEALED:
        _concealed.add(secret)


def redact(text: str) -> str:
    for secret in tuple(_concealed):
        text = text.replace(secret, "***")
    return _API_KEY.sub("***", _QUERY_SECRET.sub(r"\1***", _URL_TAIL.sub(_without_login, text)))


def _without_login(tail: re.Match[str]) -> str:
    # A raw password may hold @, / and #, so everything up to the last @ goes.
    _, at, rest = tail[0].rpartition("@")
    return f"***@{rest}" if at else rest


def redact_values(value: Any) -> Any:
    """`redact` on every string of a JSON value."""
    if isinstance(value, dict):
        return {redact(key): redact_values(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [redact_values(inner) for inner in value]
    return redact(value) if isinstance(value, str) else value
