"""The owner's list of hosts, and addresses as people write them."""

import ipaddress
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, TypeVar
from urllib.parse import urlsplit

from nora.errors import BadInput
from nora.files import Named, read_named
from nora.listed import Listed

MAX_ROWS = 2_000
MAX_NAME_LENGTH = 100
COLUMNS = {
    "name": ("device", "devicename", "label", "machine", "hostname", "host"),
    "address": ("ip", "ipaddress", "ipaddr", "addr", "ipv", "ipvaddress", "hostname", "host"),
}
_DNS_NAME = re.compile(r"(\w[\w-]{0,62}\.)*(?!0x)(?=\d*[^\d.])\w[\w-]{0,62}\.?")

Row = TypeVar("Row")


class Address(NamedTuple):
    host: str
    port: int | None = None
    scheme: str = ""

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
        return Address(_host(url.hostname or ""), url.port, url.scheme)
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
    def parse(row: dict[str, str]) -> Address:
        checked_name(row["name"])
        return parse_address(row["address"])

    return within_limit(path, read_named(path, COLUMNS, ("name", "address"), parse))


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
    return str(address), address
