"""The code that carries a pairing to the other machine, and putting a change into force."""

import base64
import hashlib
import ssl
import time
import zlib
from contextlib import suppress
from typing import Annotated, Self

from pydantic import BaseModel, Field

from appliance import broker
from appliance.state import broker_pid
from appliance.visit import present_surfaces
from nora.cell import wake
from nora.errors import BadInput, NoraError
from nora.home import Home
from nora.pairings import Pairings
from nora.policy import DATA, VOICE
from surfaces import NAME

MAX_CODE_CHARACTERS = 20_000
BACK_WITHIN_SECONDS = 30

Name = Annotated[str, Field(pattern=f"^{NAME.pattern}$")]
Password = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,100}$")]


class Code(BaseModel):
    machine: Name
    hosts: list[Annotated[str, Field(pattern=r"^[A-Za-z0-9_.:-]{1,253}$")]] = Field(
        min_length=1, max_length=9
    )
    port: int = Field(gt=0, lt=65536)
    logins: dict[Name, Password] = Field(min_length=1)
    pin: str = ""  # Of the private broker's certificate.
    trusted: str = ""  # For an existing broker, its authority.

    def __str__(self) -> str:
        packed = zlib.compress(self.model_dump_json(exclude_defaults=True).encode())
        return base64.b32encode(packed).decode().rstrip("=").lower()

    @classmethod
    def read(cls, text: str) -> Self:
        letters = "".join(text[:MAX_CODE_CHARACTERS].split())
        with suppress(ValueError, zlib.error):
            packed = base64.b32decode(letters + "=" * (-len(letters) % 8), casefold=True)
            unpacker = zlib.decompressobj()
            unpacked = unpacker.decompress(packed, MAX_CODE_CHARACTERS)
            if unpacker.eof:
                return cls.model_validate_json(unpacked)
        raise BadInput(
            "That is not a whole pairing code. `nora pair NAME` on the device prints one"
        )


def fingerprint(pem: str) -> str:
    return base64.b64encode(hashlib.sha256(ssl.PEM_cert_to_DER_cert(pem)).digest()).decode()


def machine_name(written: str) -> str:
    name = "_".join(written.lower().replace("-", " ").split())
    if not NAME.fullmatch(name):
        raise BadInput(
            f"{written}: a machine's name is up to 40 letters, digits and spaces, a letter first"
        )
    return name


def enforce(home: Home, pairings: Pairings) -> None:
    """Save the pairings. If Nora runs, it goes by them when this returns."""
    pairings.save()
    endpoint = broker.plan(home).endpoint
    endpoint.save(home)
    if (before := broker_pid(home)) is None:
        return
    wake.restart(home, "surfaces")
    broker.restart(home)
    give_up = time.monotonic() + BACK_WITHIN_SECONDS
    while time.monotonic() < give_up:
        time.sleep(0.1)
        restarted = broker_pid(home) not in (before, None)
        if restarted and (endpoint.host or {DATA, VOICE} <= present_surfaces(home)):
            return
    raise NoraError("The change is saved, but Nora has not come back. Run: nora doctor")
