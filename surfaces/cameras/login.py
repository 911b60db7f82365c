"""Answering a camera's challenge, without getting locked out."""

import asyncio
import hashlib
import os
from base64 import b64encode
from collections.abc import Iterable
from urllib.request import parse_http_list
from weakref import WeakValueDictionary

from surfaces.cameras.camera import Camera

REFUSALS_ALLOWED = 3  # Some makers lock out at the fifth.
_HASHES = {"SHA-256": hashlib.sha256, "MD5": hashlib.md5}


def authorization(camera: Camera, method: str, uri: str, challenges: Iterable[str]) -> str | None:
    """The answer to the best of the challenges. Basic comes last, since it gives the password."""
    answers = {}
    for challenge in challenges:
        scheme, _, rest = challenge.strip().partition(" ")
        pairs = (item.partition("=") for item in parse_http_list(rest))
        asked = {key.strip().lower(): value.strip().strip('"') for key, _, value in pairs}
        if scheme.lower() == "basic":
            login = b64encode(f"{camera.user}:{camera.password}".encode()).decode()
            answers["Basic"] = f"Basic {login}"
        elif (
            scheme.lower() == "digest"
            and (kind := asked.get("algorithm", "MD5").upper()) in _HASHES
        ):
            answers[kind] = _digest(camera, method, uri, asked, kind)
    return next((answers[kind] for kind in (*_HASHES, "Basic") if kind in answers), None)


def _digest(camera: Camera, method: str, uri: str, asked: dict[str, str], kind: str) -> str:
    def hashed(*parts: str) -> str:
        return _HASHES[kind](":".join(parts).encode()).hexdigest()

    realm, nonce, cnonce = asked.get("realm", ""), asked.get("nonce", ""), os.urandom(8).hex()
    counted = ("00000001", cnonce, "auth") if "qop" in asked else ()
    response = hashed(
        hashed(camera.user, realm, camera.password), nonce, *counted, hashed(method, uri)
    )
    quoted = {"username": camera.user, "realm": realm, "nonce": nonce, "uri": uri}
    quoted |= {"response": response} | {key: asked[key] for key in asked.keys() & {"opaque"}}
    fields = [f'{key}="{_escaped(value)}"' for key, value in quoted.items()]
    fields += [f"algorithm={kind}"] * ("algorithm" in asked)
    fields += [f'qop=auth, nc=00000001, cnonce="{cnonce}"'] * bool(counted)
    return f"Digest {', '.join(fields)}"


def _escaped(value: str) -> str:
    return " ".join(value.splitlines()).replace("\\", "\\\\").replace('"', '\\"')


class Gate:
    """Sixteen channels of a recorder share one login, and must not be refused sixteen times."""

    def __init__(self) -> None:
        self._tries, self._refusals, self._open = 0, 0, False
        self._changed = asyncio.Event()

    @classmethod
    def of(cls, camera: Camera) -> "Gate":
        key = camera.host, camera.port, camera.user, camera.password
        return _gates.setdefault(key, cls())

    async def admit(self) -> bool:
        """False if the login has been refused too often, and never taken."""
        while not self._open and self._tries >= REFUSALS_ALLOWED:
            if self._refusals >= REFUSALS_ALLOWED:
                return False
            await self._changed.wait()
        self._tries += 1
        return True

    def leave(self, refused: bool | None) -> None:
        """None gives the turn back: the try was called off."""
        self._tries -= refused is None
        self._refusals += refused is True
        self._open |= refused is False
        self._changed.set()
        self._changed = asyncio.Event()


_gates = WeakValueDictionary[tuple[object, ...], Gate]()  # Each lasts while its probes do.
