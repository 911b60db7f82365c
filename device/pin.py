"""The spoken PIN. Only its hash is kept, and a right one yields a short-lived grant."""

import hashlib
import hmac
import os
import re
import time

from nora.cell import Cell
from nora.errors import BadInput
from nora.language.text import plain
from nora.language.values import SOUNDS_LIKE, number

SECRET, FAILURES = "secret/voice/pin", "secret/voice/pin-failures"
FREE_TRIES, FIRST_LOCK_SECONDS, LONGEST_LOCK_SECONDS = 3, 60, 3600
_SOUNDS_LIKE = SOUNDS_LIKE | {"o": "0"}
_LEAD_IN = re.compile(r"^((it|that) is |(my |the )?(pin|code)( number| code)?( is)? )+")


def digits_in(text: str) -> str | None:
    """The digits, if the text is nothing but a PIN."""
    said = _LEAD_IN.sub("", plain(re.sub(r"(?<=\d)[.,:-](?=\d)", "", text)).replace("-", " "))
    found = number(" ".join(_SOUNDS_LIKE.get(word, word) for word in said.split()))
    return found if found and found.isdecimal() else None


class Pin:
    def __init__(self, cell: Cell) -> None:
        self._cell = cell

    @property
    def is_set(self) -> bool:
        return bool(self._cell.get("voice/has-pin"))

    def set(self, pin: str) -> None:
        """An empty one removes it."""
        if pin and not re.fullmatch(r"[0-9]{4,12}", pin):
            raise BadInput("A PIN has 4 to 12 digits")
        salt = os.urandom(16).hex()
        with self._cell.transaction():
            self._cell.put(SECRET, {"salt": salt, "hash": _hashed(pin, salt)} if pin else None)
            self._cell.put("voice/has-pin", bool(pin))
            self._cell.delete(FAILURES)
            self._cell.delete("grant")

    def locked_for(self, now: float) -> float:
        failures = self._cell.get(FAILURES, {"count": 0})
        if failures["count"] < FREE_TRIES:
            return 0
        doublings = min(10, failures["count"] - FREE_TRIES)
        length = min(LONGEST_LOCK_SECONDS, FIRST_LOCK_SECONDS * 2**doublings)
        return float(max(0, length - abs(now - failures["at"])))

    def try_out(self, pin: str, now: float | None = None) -> bool:
        now, secret = now or time.time(), self._cell.get(SECRET)
        if not secret or self.locked_for(now):
            return False
        # Counted first, so that pulling the plug buys no extra try.
        count = self._cell.get(FAILURES, {"count": 0})["count"] + 1
        self._cell.put(FAILURES, {"count": count, "at": now})
        if not hmac.compare_digest(_hashed(pin, secret["salt"]), secret["hash"]):
            return False
        with self._cell.transaction():
            self._cell.delete(FAILURES)
            self._cell.put("grant", now)
        return True


def _hashed(pin: str, salt: str) -> str:
    return hashlib.scrypt(pin.encode(), salt=bytes.fromhex(salt), n=2**14, r=8, p=1).hex()
