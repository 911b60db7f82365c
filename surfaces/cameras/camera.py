"""One camera and its login. No message here repeats a URL, since any part may be a secret."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote, unquote

from nora.tables import Remark
from surfaces.network.hosts import Address, checked_name, either, parse_address, port_in, url_path

PORTS = {"rtsp": 554, "rtsps": 322, "http": 80, "https": 443, "rtmp": 1935}
# Kinds that go2rtc reads and Nora does not. She can tell only whether the camera answers.
PORT_ONLY = {"onvif": 80, "tapo": 8800, "vigi": 8800, "dvrip": 34567}
MAX_URL_LENGTH = 2_000
_SAME_SCHEME = {"rtspx": "rtsps", "httpx": "https", "mjpeg": "http"}
_CHANNEL = re.compile(r"(?i)[{\[<]channel[}\]>]")
_LOGIN_IN_PATH = re.compile(r"(?i)[?&;_/](user(name)?|usr|pass(word|wd)?|pwd|token)=")
_ENCODED = re.compile(r"([\w.~!$&'()*+,;=:-]|%[0-9A-Fa-f]{2})*", re.ASCII)


@dataclass(frozen=True)
class Camera:
    name: str
    model: str = ""
    scheme: str = ""
    host: str = ""  # Empty if there is nothing that Nora could connect to.
    port: int = 0
    path: str = field(default="", repr=False)
    user: str = field(default="", repr=False)
    password: str = field(default="", repr=False)
    unreadable: str = ""  # Why Nora cannot check its picture.
    relayed: bool = False  # The address is its recorder's.
    maybe_elsewhere: bool = False  # A loopback address, from a file that may be another machine's.
    aliases: tuple[str, ...] = ()  # Its id in the recorder, and the names of its streams.

    @property
    def origin(self) -> str:
        return f"{self.scheme}://{Address(self.host, self.port)}" if self.host else ""

    @property
    def has_login(self) -> bool:
        return bool(self.user or _LOGIN_IN_PATH.search(self.path))

    @property
    def url_with_login(self) -> str:
        login = f"{quote(self.user, safe='')}:{quote(self.password, safe='')}@" if self.user else ""
        return self.origin.replace("://", f"://{login}") + self.path

    def public(self) -> dict[str, Any]:
        """What may be shown. The path is left out: many makers put a password or a token there."""
        shown = {key: getattr(self, key) for key in ("name", "model", "host", "port")}
        return shown | {"url": self.origin} | ({"relayed": True} if self.relayed else {})


def parse_camera(
    name: str,
    url: str,
    columns: Mapping[str, str] = {},
    remark: Remark = lambda _: None,
    raw: bool = False,
) -> Camera:
    """`columns` may give the model, and any part that the URL lacks.

    A login in the URL is percent-decoded unless it is `raw`, or plainly was never encoded.
    """
    checked_name(name)
    given = defaultdict(str, columns)
    if len(url) + len(given["path"]) > MAX_URL_LENGTH:
        raise ValueError(f"the url is longer than {MAX_URL_LENGTH:,} characters")
    scheme, rest = url.split("://", 1) if "://" in url else ("", url)
    login, place = _split_login(rest)
    if not login and re.search(r"@[\w-]+(\.[\w-]+\.|\.[a-z]|[/:])", given["model"]):
        raise ValueError("the url is cut at a separator in its password; put it in quotes")
    # After "… (ask pat@example.org)", the password would go to example.org.
    if re.search(r"^[^:]*\s" if "/" in place else r"^[^:]*\s|[@/].*\s|:\d+\s", login):
        raise ValueError('the url has other text after it; begin a comment with " # "')
    authority = re.split(r"[/?#]", place)[0]
    try:
        address = parse_address(authority)
    except ValueError:
        raise ValueError("the url has no valid host and port") from None
    port = either("port", address.port, port_in(given["port"], remark), remark)
    scheme = _scheme(scheme, given["protocol"], port, remark)
    user, password = _login(login, given, raw, remark)
    if scheme in PORT_ONLY and scheme != "onvif":
        user = password = ""  # Nothing of Nora's takes it, and it may be a cloud account's.
    return Camera(
        name,
        "" if "://" in given["model"] else given["model"][:200],  # Shifted columns hold the URL.
        scheme,
        address.host,
        port or (PORTS | PORT_ONLY)[scheme],
        _path(place[len(authority) :], given, remark),
        user,
        password,
        unreadable=f"I can't check {scheme} streams" * (scheme in PORT_ONLY),
    )


def _scheme(in_url: str, in_column: str, port: int | None, remark: Remark) -> str:
    in_url, in_column = (s.lower().removesuffix("://") for s in (in_url, in_column))
    in_url, in_column = _SAME_SCHEME.get(in_url, in_url), _SAME_SCHEME.get(in_column, in_column)
    if in_column and in_column not in PORTS | PORT_ONLY:
        remark(f"a protocol that is not one of {', '.join(PORTS | PORT_ONLY)} is not used")
        in_column = ""
    usual = {80: "http", 8080: "http", 443: "https"}.get(port or 0, "rtsp")
    if (scheme := either("protocol", in_url, in_column, remark) or usual) not in PORTS | PORT_ONLY:
        raise ValueError(f"the url must begin with one of {', '.join(PORTS | PORT_ONLY)}")
    return scheme


def _login(login: str, given: Mapping[str, str], raw: bool, remark: Remark) -> tuple[str, str]:
    decode = unquote if not raw and _ENCODED.fullmatch(login) else str
    user, _, password = map(decode, login.partition(":"))
    user = either("user", user, given["user"], remark)
    password = either("password", password, given["password"], remark)
    if password and not user:
        remark("a password with no user is not used")
    return user, password


def _path(in_url: str, given: Mapping[str, str], remark: Remark) -> str:
    path = either("path", in_url.removeprefix("/"), given["path"].removeprefix("/"), remark)
    channel = given["channel"]
    if _CHANNEL.search(path):
        if not channel:
            raise ValueError("the path has a place for a channel, and the channel is empty")
        path = _CHANNEL.sub(lambda _: channel, path)
    elif channel and not path:
        raise ValueError("a channel needs the maker's path, with {channel} in its place")
    elif channel:
        remark("the path has no {channel} in it, so the channel is not used")
    return url_path(path)


def _split_login(rest: str) -> tuple[str, str]:
    """A raw password may hold @, / and #, so the last @ ends it, short of a login in the query."""
    query = _LOGIN_IN_PATH.search(rest)
    at = rest.rfind("@", 0, query.start() if query else None)
    if at < 0 or "/" in rest[:at].partition(":")[0]:
        return "", rest
    return rest[:at], rest[at + 1 :]
