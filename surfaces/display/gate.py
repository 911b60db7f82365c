"""Who may see the page: whoever has its token, on this machine as on any other.

The token is no cookie, since a browser sends those to every port of a host, and any user of the
machine can open one. door.js keeps it in storage that only the page's own port can read.
"""

import ipaddress
import secrets
import socket
from contextlib import suppress
from http import HTTPStatus
from urllib.parse import parse_qs, urlsplit

from websockets.http11 import Request

from nora.home import Home
from nora.settings.display import DisplaySettings


class Token:
    """Read afresh each time, so that a new one shuts the old screens out at once."""

    def __init__(self, home: Home) -> None:
        self._home, self.path = home, home.root / "display.token"

    def read(self) -> str:
        """Empty until a link has been made."""
        with suppress(OSError, ValueError):
            return self.path.read_text().strip()
        return ""

    def renew(self) -> str:
        self._home.write(self.path, token := secrets.token_urlsafe(24))
        return token

    def link(self, address: str) -> str:
        return f"{address}?token={self.read() or self.renew()}"


class Gate:
    def __init__(self, settings: DisplaySettings, home: Home) -> None:
        self._token, self._lan = Token(home), settings.lan
        self.old_cookie_name = f"nora-{settings.port}"
        own = socket.gethostname().lower()
        lan_names = [own, f"{own}.local", *map(str.lower, settings.names)]
        self._names = {"localhost", *(lan_names if settings.lan else [])}

    def objection(self, request: Request) -> tuple[HTTPStatus, str] | None:
        hosts, origins = request.headers.get_all("Host"), request.headers.get_all("Origin")
        if len(hosts) != 1 or not self._is_ours(hosts[0]):
            cure = "Add it to `names` under [display]." if self._lan else "Use localhost."
            return HTTPStatus.FORBIDDEN, f"Nora does not go by that name. {cure}"
        expected = [[f"{scheme}://{hosts[0]}"] for scheme in ("http", "https")]
        if origins not in expected and (origins or "Upgrade" in request.headers):
            return HTTPStatus.FORBIDDEN, "Only Nora's own page may ask this."
        offered = parse_qs(request.path.partition("?")[2]).get("token", [])
        if not (self._right_one(offered) or self.token_in_old_cookie(request)):
            return HTTPStatus.UNAUTHORIZED, "Run `nora display`, and open the link that it prints."
        return None

    def token_in_old_cookie(self, request: Request) -> str | None:
        """Screens that were set up with Nora 0.1 hold it so, until they next load the page."""
        # Not SimpleCookie, which gives up at the first odd cookie of another program.
        pairs = ";".join(request.headers.get_all("Cookie")).split(";")
        cookies = (pair.strip().partition("=") for pair in pairs)
        return self._right_one([text for name, _, text in cookies if name == self.old_cookie_name])

    def _is_ours(self, host: str) -> bool:
        """A stranger's site can point its own name at this machine, but has no bare address."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
            return name in self._names or ipaddress.ip_address(name).is_loopback or self._lan
        except ValueError:
            return False

    def _right_one(self, offered: list[str]) -> str | None:
        token = self._token.read()
        right = any(secrets.compare_digest(ascii(text), ascii(token)) for text in offered)
        return token if token and right else None
