"""One camera and its login. No message here repeats a URL, since any part may be a secret."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote, unquote

from surfaces.network.hosts import Address, checked_name, parse_address

PORTS = {"rtsp": 554, "rtsps": 322, "http": 80, "https": 443, "rtmp": 1935}
MAX_URL_LENGTH = 2_000
_LOGIN_IN_PATH = re.compile(r"(?i)[?&;_/](user(name)?|usr|pass(word|wd)?|pwd|token)=")
_ENCODED = re.compile(r"([\w.~!$&'()*+,;=:-]|%[0-9A-Fa-f]{2})*", re.ASCII)
_CAMERA_WORD = re.compile(r"(?i)[ _-]cam(era)?$")
_PRINTABLE = "".join(map(chr, range(33, 127))).replace("#", "")


@dataclass(frozen=True)
class Camera:
    name: str
    model: str
    scheme: str
    host: str
    port: int
    path: str = field(repr=False)
    user: str = field(repr=False)
    password: str = field(repr=False)

    @property
    def origin(self) -> str:
        return f"{self.scheme}://{Address(self.host, self.port)}"

    @property
    def has_login(self) -> bool:
        return bool(self.user or _LOGIN_IN_PATH.search(self.path))

    @property
    def url_with_login(self) -> str:
        login = f"{quote(self.user, safe='')}:{quote(self.password, safe='')}@" if self.user else ""
        return self.origin.replace("://", f"://{login}") + self.path

    def public(self) -> dict[str, Any]:
        """What may be shown. The path is left out: many makers put a password or a token there."""
        shown = ("name", "model", "host", "port")
        return {key: getattr(self, key) for key in shown} | {"url": self.origin}


def parse_camera(
    name: str, url: str, model: str = "", user: str = "", password: str = "", raw: bool = False
) -> Camera:
    """A login in the URL is percent-decoded unless it is `raw`, or plainly was never encoded."""
    checked_name(name)
    if len(url) > MAX_URL_LENGTH:
        raise ValueError(f"the url is longer than {MAX_URL_LENGTH:,} characters")
    scheme, rest = url.split("://", 1) if "://" in url else ("rtsp", url)
    if (scheme := scheme.lower().replace("rtspx", "rtsps")) not in PORTS:
        raise ValueError(f"the url must begin with one of {', '.join(PORTS)}")
    login, place = _split_login(rest)
    if not login and re.search(r"@[\w-]+(\.[\w-]+\.|\.[a-z]|[/:])", model):
        raise ValueError("the url is cut at a separator in its password; put it in quotes")
    authority = re.split(r"[/?#]", place)[0]
    try:
        address = parse_address(authority)
    except ValueError:
        raise ValueError("the url has no valid host and port") from None
    if login:
        decode = unquote if not raw and _ENCODED.fullmatch(login) else str
        own_user, colon, own_password = login.partition(":")
        user, password = decode(own_user), decode(own_password) if colon else password
    path = "/" + quote(place[len(authority) :].removeprefix("/"), safe=_PRINTABLE)
    model = "" if "://" in model else model[:200]  # Shifted columns would publish the URL.
    port = address.port or PORTS[scheme]
    return Camera(name, model, scheme, address.host, port, path, user, password)


def _split_login(rest: str) -> tuple[str, str]:
    """A raw password may hold @, / and #, so the last @ ends it, short of a login in the query."""
    query = _LOGIN_IN_PATH.search(rest)
    at = rest.rfind("@", 0, query.start() if query else None)
    if at < 0 or "/" in rest[:at].partition(":")[0]:
        return "", rest
    return rest[:at], rest[at + 1 :]


def spoken_names(names: Collection[str]) -> dict[str, str]:
    """People drop the last word of "Garden Camera", or say "cam" for it."""
    short = {_CAMERA_WORD.sub("", name): name for name in names}
    taken = {name.casefold() for name in names}
    return {form: name for form, name in short.items() if form.casefold() not in taken} | {
        name: name for name in names
    }
