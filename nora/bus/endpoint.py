"""Where the bus is, and this machine's logins to it: `bus.json` in the home."""

import json
from pathlib import Path
from typing import NamedTuple, Self

from nora.errors import BadInput, NoraError
from nora.home import Home

SOCKET = "bus.sock"
DEFAULT_PORTS = {"mqtt": 1883, "mqtts": 8883}
LOOPBACK = ("127.0.0.1", "::1", "localhost")


def not_running(home: Home) -> NoraError:
    return NoraError(f"Nora is not running in {home.root}. Start it with: nora run")


class Endpoint(NamedTuple):
    logins: dict[str, str]  # Each member's password.
    host: str = ""  # Empty for the private broker's socket.
    port: int = 0
    tls: bool = False
    trusted: str = ""  # PEM. If empty, the system's authorities are trusted.
    pinned: bool = False  # `trusted` is the broker's own certificate: name and dates don't matter.
    machine: str = ""  # On a machine that has joined a Nora elsewhere, its name there.

    @staticmethod
    def path(home: Home) -> Path:
        return home.root / "bus.json"

    @classmethod
    def load(cls, home: Home) -> Self:
        try:
            return cls(**json.loads(cls.path(home).read_bytes()))
        except (FileNotFoundError, NotADirectoryError):
            raise not_running(home) from None
        except PermissionError:
            raise NoraError(f"{home.root} belongs to another user's Nora") from None
        except (ValueError, TypeError):
            raise BadInput(f"{cls.path(home)} is damaged. Restart Nora, or join again") from None

    @classmethod
    def find(cls, home: Home) -> Self:
        """Like `load`, but one with no logins where there is none yet."""
        try:
            return cls.load(home)
        except NoraError:
            return cls({})

    def save(self, home: Home) -> None:
        home.write(self.path(home), json.dumps(self._asdict()))


def broker_address(url: str) -> tuple[str, int, bool]:
    """Host, port and whether to use TLS. Raises ValueError."""
    from urllib.parse import urlsplit

    parts = urlsplit(url.strip())
    if parts.scheme not in DEFAULT_PORTS or not parts.hostname or parts.username:
        raise ValueError("write it as mqtts://HOST or mqtts://HOST:PORT, with no login")
    if parts.scheme == "mqtt" and parts.hostname not in LOOPBACK:
        raise ValueError("a broker on another machine needs TLS: write mqtts://")
    return parts.hostname, parts.port or DEFAULT_PORTS[parts.scheme], parts.scheme == "mqtts"
