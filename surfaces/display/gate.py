"""Who may see the page."""

import ipaddress
import secrets
import socket
from http import HTTPStatus
from urllib.parse import parse_qs, urlsplit

from websockets.http11 import Request

from nora.home import Home
from nora.settings.display import DisplaySettings

COOKIE_SECONDS = 400 * 86_400  # The most that browsers allow. Each visit renews it.


class Token:
    """Read afresh each time, so that a new one shuts the old screens out at once."""

    def __init__(self, home: Home) -> None:
        self._home, self._path = home, home.root / "display.token"

    def read(self) -> str:
        return (self._path.exists() and self._path.read_text().strip()) or self.renew()

    def renew(self) -> str:
        self._home.write(self._path, token := secrets.token_urlsafe(24))
        return token


class Gate:
    def __init__(self, settings: DisplaySettings, home: Home) -> None:
        self._token = Token(home) if settings.lan else None
        # Browsers do not keep cookies apart by port, and one machine may run two Noras.
        self._cookie_name = f"nora-{settings.port}"
        own = socket.gethostname().lower()
        lan_names = [own, f"{own}.local", *map(str.lower, settings.names)]
        self._names = {"localhost", *(lan_names if settings.lan else [])}

    def objection(self, request: Request) -> tuple[HTTPStatus, str] | None:
        hosts, origins = request.headers.get_all("Host"), request.headers.get_all("Origin")
        if len(hosts) != 1 or not self._is_ours(hosts[0]):
            cure = "Add it to `names` under [display]." if self._token else "Use localhost."
            return HTTPStatus.FORBIDDEN, f"Nora does not go by that name. {cure}"
        expected = [[f"{scheme}://{hosts[0]}"] for scheme in ("http", "https")]
        if origins not in expected and (origins or "Upgrade" in request.headers):
            return HTTPStatus.FORBIDDEN, "Only Nora's own page may ask this."
        if self._token and not self._holds(request, self._token.read()):
            return (
                HTTPStatus.UNAUTHORIZED,
                "Run `nora display` on Nora, and open the link it shows.",
            )
        return None

    def cookie(self) -> str | None:
        if self._token is None:
            return None
        return (
            f"{self._cookie_name}={self._token.read()}; Max-Age={COOKIE_SECONDS}; Path=/;"
            " HttpOnly; SameSite=Lax"
        )

    def _is_ours(self, host: str) -> bool:
        """A stranger's site can point its own name at this machine, but has no bare address."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
            return (
                name in self._names or ipaddress.ip_address(name).is_loopback or bool(self._token)
            )
        except ValueError:
            return False

    def _holds(self, request: Request, token: str) -> bool:
        offered = parse_qs(request.path.partition("?")[2]).get("token", [])
        # Not SimpleCookie, which gives up at the first odd cookie of another program.
        for pair in ";".join(request.headers.get_all("Cookie")).split(";"):
            name, _, value = pair.strip().partition("=")
            offered += [value] if name == self._cookie_name else []
        return any(secrets.compare_digest(ascii(text), ascii(token)) for text in offered)
