"""The machines that have been paired with this Nora: `paired.json` in the home."""

import json

from nora.errors import BadInput
from nora.home import Home

SHELL = "shell"  # A machine's shell and files are a new surface, with the machine's name.
MOVABLE = ("cameras", "display")  # These keep their names, and leave the device.


class Pairings:
    def __init__(self, home: Home) -> None:
        self._home, self._path = home, home.root / "paired.json"
        self.machines: dict[str, dict[str, str]] = {}  # For each, its surfaces' passwords.
        try:
            if self._path.exists():
                stored = json.loads(self._path.read_bytes())
                self.machines = {name: dict(logins) for name, logins in stored.items()}
        except (OSError, ValueError, TypeError, AttributeError):
            raise BadInput(f"{self._path} is damaged. Delete it, and pair again") from None

    @property
    def logins(self) -> dict[str, str]:
        return {name: word for logins in self.machines.values() for name, word in logins.items()}

    def save(self) -> None:
        self._home.write(self._path, json.dumps(self.machines))
