"""The owner's list of hosts, and addresses as people write them."""

import ipaddress
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, TypeVar
from urllib.parse import quote, urlsplit

from nora.errors import BadInput
from nora.listed import Listed
from nora.tables import Named, Remark, read_named

MAX_ROWS = 2_000
MAX_NAME_LENGTH = 100
COLUMNS = {
    "name": ("device", "devicename", "label", "machine", "hostname", "host"),
    "address": (
        *("ip", "ipaddress", "ipaddr", "addr", "ipv", "ipvaddress"),
        *("hostname", "host", "url"),
    ),
    "port": ("ports", "portnumber", "portno", "tcpport", "serviceport"),
    "path": ("urlpath", "httppath", "webpath"),
    "protocol": ("scheme", "proto"),
}
_PRINTABLE = "".join(map(chr, range(33, 127))).replace("#", "")
_PORT = re.compile(r"(?i):?([0-9]{1,9})([.,]0{1,2})?( ?/ ?tcp)?")  # A spreadsheet may write 554.0.
_DNS_NAME = re.compile(r"(\w[\w-]{0,62}\.)*(?!0x)(?=\d*[^\d.])\w[\w-]{0,62}\.?")

Row = TypeVar("Row")
Part = TypeVar("Part")


class Address(NamedTuple):
    host: str
    port: int | None = None
    scheme: str = ""
    path: str = ""  # Of its web page. It is never shown, since it may hold a token.

    def __str__(self) -> str:
        return self.authority if self.port else self.host

    @property
    def authority(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{host}:{self.port}" if self.port else host


def parse_address(text: str) -> Address:
    """An IP address or a host name, alone, with a port, or in a URL. Raises ValueError."""
    with suppress(ValueError):
        return Address(_host(text))
    if "@" in text:
        raise ValueError("an address cannot hold a login")
    try:
        url = urlsplit(text if "://" in text else f"//{text}")
        if url.port == 0 or (url.path and not url.scheme):
            raise ValueError
        path = url.path + f"?{url.query}" * bool(url.query)
        return Address(_host(url.hostname or ""), url.port, url.scheme, path and url_path(path))
    except ValueError:
        raise ValueError(f"{text[:80]} is not an IP address or a host name") from None


def _host(text: str) -> str:
    if len(text) <= 253 and _DNS_NAME.fullmatch(text):
        return text.encode("idna").decode().lower()
    # Spreadsheets pad octets so that they sort, and the resolver would read 010 as octal.
    address = ipaddress.ip_address(re.sub(r"\b0+(?=\d)", "", text) if "." in text else text)
    if address.is_unspecified or address.is_multicast:
        raise ValueError
    return str(address)


def url_path(text: str) -> str:
    return "/" + quote(text.removeprefix("/"), safe=_PRINTABLE)


def port_in(cell: str, remark: Remark) -> int | None:
    """A `Port` column may also hold a switch's "Gi0/1", or a list."""
    if not (found := _PORT.fullmatch(cell)) or not int(found[1]):
        if cell:
            remark("a port that is not one TCP port's number is not used")
        return None
    if int(found[1]) > 65535:
        raise ValueError(f"there is no port {found[1]}: they go from 1 to 65535")
    return int(found[1])


def either(part: str, in_address: Part, in_column: Part, remark: Remark) -> Part:
    """What the address itself says wins over a column."""
    if in_address and in_column and in_address != in_column:
        remark(f"the address has another {part}, so that column is not used")
    return in_address or in_column


def checked_name(name: str) -> str:
    if len(name) > MAX_NAME_LENGTH:
        raise ValueError(f"the name is longer than {MAX_NAME_LENGTH} characters")
    if "://" in name or re.search(r"[\0-\x1f]", name) or not re.search(r"[^\W_]", name):
        raise ValueError("the name is not one that can be said")
    return name


def within_limit(path: Path, table: Named[Row]) -> Named[Row]:
    if len(table.rows) > MAX_ROWS:
        raise BadInput(f"{path}: it lists {len(table.rows):,} names, and the limit is {MAX_ROWS:,}")
    return table


def read_hosts(path: Path) -> Named[Address]:
    return within_limit(path, read_named(path, COLUMNS, "address", _listed_address))


def _listed_address(row: dict[str, str], remark: Remark) -> Address:
    checked_name(row["name"])
    host, port, scheme, path = parse_address(row["address"])
    port = either("port", port, port_in(row["port"], remark), remark)
    scheme = either("protocol", scheme, row["protocol"].lower().removesuffix("://"), remark)
    if port and scheme in ("udp", "icmp", "ping"):
        remark(f"only TCP ports are checked, so a port for {scheme} is not used")
        port = None
    elif not port and scheme not in ("", "http", "https", "icmp", "ping"):
        remark("a protocol with no port is not used")
    path = either("path", path.removeprefix("/"), row["path"].removeprefix("/"), remark)
    return Address(host, port, scheme, path and url_path(path))


def listed_name(wanted: str, rows: Mapping[str, object]) -> str | None:
    if wanted in rows:
        return wanted
    return next((name for name in rows if name.casefold() == wanted.strip().casefold()), None)


def listed_host(wanted: str, rows: Mapping[str, Address]) -> str:
    if (name := listed_name(wanted, rows)) is None:
        raise BadInput(f"There is no host called {wanted[:MAX_NAME_LENGTH]}")
    return name


def find_host(wanted: str, hosts: Listed[Address]) -> tuple[str, Address]:
    """A listed host, or else whatever address was given, under its own name."""
    rows = hosts.rows
    if name := listed_name(wanted, rows):
        return name, rows[name]
    try:
        address = parse_address(wanted)
    except ValueError as error:
        raise BadInput(f"No such host is listed, and {error}") from None
    return str(address), address._replace(path="")  # A GET can switch a relay.
