"""The one place where secrets are taken out of text."""

import re
from typing import Any

# A raw password may hold @, / and #, so everything up to the last @ goes.
_LOGIN = re.compile(r"(?<=://)\S*@")
_QUERY_SECRET = re.compile(r"(?i)([?&;_](?:pass(?:word|wd)?|pwd|token|key|secret)=)[^&\s\"]+")
_API_KEY = re.compile(r"\bsk-[\w-]{8,}")


def redact(text: str) -> str:
    return _API_KEY.sub("***", _QUERY_SECRET.sub(r"\1***", _LOGIN.sub("***@", text)))


def redact_values(value: Any) -> Any:
    """`redact` on every string of a JSON value."""
    if isinstance(value, dict):
        return {redact(key): redact_values(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [redact_values(inner) for inner in value]
    return redact(value) if isinstance(value, str) else value
