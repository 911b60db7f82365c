"""Keys and passwords, which never go in the settings file."""

import os
from pathlib import Path

from nora.files import read_text
from nora.redaction import conceal

CREDENTIAL_PREFIX = "secret_"  # systemd names each file of a credential folder after the folder.


def secret(name: str) -> str | None:
    """The systemd credential or environment variable `name`. `redact` hides it from then on."""
    value = os.environ.get(name, "")
    if folder := os.environ.get("CREDENTIALS_DIRECTORY"):
        for path in (Path(folder, name), Path(folder, CREDENTIAL_PREFIX + name)):
            if path.is_file():
                value = read_text(path).rstrip("\n")
    conceal(value)
    return value or None
