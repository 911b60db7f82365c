"""The PIN. Only its hash is kept, and a right one yields a short-lived grant.

The hash is in a file, which outlasts a damaged cell, and in the cell, which backups hold.
"""

import hashlib
import hmac
import json
import os
import re
import time
from contextlib import suppress
from functools import lru_cache

from pydantic import BaseModel, Field, ValidationError

from nora.cell import Cell
from nora.errors import BadInput, DiskFull
from nora.policy import PIN_FILE

SECRET, FAILURES, LOOKS = "secret/voice/pin", "secret/voice/pin-failures", "secret/voice/pin-looks"
LENGTHS = range(4, 13)
FREE_TRIES, FIRST_LOCK_SECONDS, LONGEST_LOCK_SECONDS = 3, 60, 3600
# A number in an ordinary sentence is compared with the PIN, so that too must not allow guessing.
FREE_LOOKS, SECONDS_A_LOOK = 60, 600


class Secret(BaseModel):
    salt: str = Field(pattern=r"^([0-9a-f]{2})+$")
    hash: str = Field(pattern=r"^[0-9a-f]*$")
    length: int | None = None  # Unknown for one that release 0.1 set, until it is next given.

    def is_of(self, pin: str) -> bool:
        return hmac.compare_digest(_hashed(pin, self.salt), self.hash)


_UNREADABLE = Secret(salt="00", hash="")  # No PIN is right until a new one is set.


class Pin:
    def __init__(self, cell: Cell) -> None:
        self._cell, self._home = cell, cell.store.home
        self._path = self._home.root / PIN_FILE
        self._harmless: dict[str, None] = {}  # Numbers that have been looked at.
        stored = cell.get(SECRET)
        self._secret = Secret(**stored) if stored else None
        if self._path.exists():
            with suppress(ValidationError, OSError):
                self._secret = Secret.model_validate_json(self._path.read_bytes())
            self._secret = self._secret or _UNREADABLE
        if self._secret and self._secret is not _UNREADABLE:
            with suppress(BadInput, DiskFull):  # One copy will do until there is room.
                self._store(self._secret)

    @property
    def is_set(self) -> bool:
        return self._secret is not None

    @property
    def is_lost(self) -> bool:
        return self._secret is _UNREADABLE

    @property
    def lengths(self) -> range:
        length = self._secret and self._secret.length
        return range(length, length + 1) if length else LENGTHS

    def set(self, pin: str) -> None:
        """An empty one removes it."""
        if pin and not (re.fullmatch(r"[0-9]+", pin) and len(pin) in LENGTHS):
            raise BadInput(f"A PIN has {LENGTHS[0]} to {LENGTHS[-1]} digits")
        salt = os.urandom(16).hex()
        self._store(Secret(salt=salt, hash=_hashed(pin, salt), length=len(pin)) if pin else None)
        self._harmless.clear()
        with self._cell.transaction():
            for key in (FAILURES, LOOKS, "grant"):
                self._cell.delete(key)

    def locked_for(self, now: float) -> float:
        failures = self._cell.get(FAILURES, {"count": 0})
        if failures["count"] < FREE_TRIES:
            return 0
        doublings = min(10, failures["count"] - FREE_TRIES)
        length = min(LONGEST_LOCK_SECONDS, FIRST_LOCK_SECONDS * 2**doublings)
        return float(max(0, length - abs(now - failures["at"])))

    def try_out(self, pin: str, conversation: str, now: float | None = None) -> bool:
        """A right one grants leave in that conversation alone."""
        now, secret = now or time.time(), self._secret
        if not secret or self.locked_for(now):
            return False
        # Counted first, so that pulling the plug buys no extra try.
        count = self._cell.get(FAILURES, {"count": 0})["count"] + 1
        self._cell.put(FAILURES, {"count": count, "at": now})
        if not secret.is_of(pin):
            return False
        self._store(secret.model_copy(update={"length": len(pin)}))
        with self._cell.transaction():
            self._cell.delete(FAILURES)
            self._cell.put("grant", conversation)
        return True

    def may_be(self, number: str, now: float | None = None) -> bool:
        """Whether a number in a sentence is the PIN. Once too many have been, any may be."""
        if not self._secret or self.is_lost or number in self._harmless:
            return False
        now, looks = now or time.time(), self._cell.get(LOOKS, {"used": 0, "at": 0})
        used = max(0, looks["used"] - max(0, now - looks["at"]) / SECONDS_A_LOOK)
        if used + 1 > FREE_LOOKS or self._secret.is_of(number):
            return True
        with suppress(DiskFull), self._cell.transaction(synced=False):
            self._cell.put(LOOKS, {"used": used + 1, "at": now})
        self._harmless = dict.fromkeys([*self._harmless, number][-1_000:])
        return False

    def _store(self, secret: Secret | None) -> None:
        if secret:
            self._home.write(self._path, json.dumps(secret.model_dump()))
        stored = secret and secret.model_dump()
        if (self._cell.get(SECRET), self._cell.get("voice/has-pin")) != (stored, bool(secret)):
            with self._cell.transaction():
                self._cell.put(SECRET, stored)
                self._cell.put("voice/has-pin", bool(secret))
        if not secret:
            self._path.unlink(missing_ok=True)
        self._home.sync()
        self._secret = secret


@lru_cache(maxsize=4)  # One utterance is looked at several times, and each hash takes 40 ms.
def _hashed(pin: str, salt: str) -> str:
    return hashlib.scrypt(pin.encode(), salt=bytes.fromhex(salt), n=2**14, r=8, p=1).hex()
