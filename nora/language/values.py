"""Numbers and addresses, as they are typed or spoken."""

import ipaddress
import re

from text_to_num import alpha2digit

# What a recogniser may write for a digit.
SOUNDS_LIKE = {"to": "2", "too": "2", "for": "4", "won": "1", "ate": "8"}
_HOST_NAME = re.compile(r"([a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?\.)+[a-z][a-z0-9-]{1,62}|localhost")


def digits(text: str) -> str:
    """Number words as digits: "porch light two" is "porch light 2"."""
    return str(alpha2digit(text, "en", 0))


def _joined_digits(text: str) -> str:
    """Numbers read out in pieces: "eighty one twenty three" is 8123."""
    return re.sub(r"(?<=\d) (?=\d)", "", digits(re.sub(r"\boh\b", "zero", text)))


def in_natural_order(name: str) -> str:
    """A sorting key that puts camera 2 before camera 10."""
    return re.sub(r"\d+", lambda run: run[0].zfill(12), name.casefold())


def number(text: str) -> str | None:
    joined = _joined_digits(text)
    return joined if re.fullmatch(r"[0-9]+(\.[0-9]+)?", joined) else None


def address(text: str) -> str | None:
    """An IP address or a dotted host name."""
    dotted = _joined_digits(text.replace(" dot ", " . ").replace(" point ", " . "))
    candidate = re.sub(r" \. ", ".", dotted).replace("local host", "localhost")
    try:
        return str(ipaddress.ip_address(candidate))
    except ValueError:
        return candidate if _HOST_NAME.fullmatch(candidate) else None
