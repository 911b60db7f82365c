"""Asking a camera what it is. Importing this loads an HTTP client."""

import asyncio
import hashlib
import os
from base64 import b64encode
from contextlib import suppress
from datetime import UTC, datetime
from xml.sax.saxutils import escape

import aiohttp

from nora.errors import NoraError
from surfaces.cameras import discovery
from surfaces.cameras.camera import Camera
from surfaces.cameras.login import authorization
from surfaces.network.hosts import Address
from surfaces.network.reach import blame_self, knock, resolve

USUAL_PORTS = (80, 8000, 8080, 2020, 8899)
PATH = "/onvif/device_service"
MAX_REPLY_BYTES = 200_000
_WSS = "http://docs.oasis-open.org/wss/2004/01/oasis-200401-wss"
_ENVELOPE = """<s:Envelope xmlns:s="http://www.w3.org/2003/05/soap-envelope">
<s:Header>{security}</s:Header>
<s:Body><{operation} xmlns="http://www.onvif.org/ver10/device/wsdl"/></s:Body></s:Envelope>"""
_SECURITY = f"""<Security xmlns="{_WSS}-wssecurity-secext-1.0.xsd"><UsernameToken>
<Username>{{user}}</Username>
<Password Type="{_WSS}-username-token-profile-1.0#PasswordDigest">{{digest}}</Password>
<Nonce EncodingType="{_WSS}-soap-message-security-1.0#Base64Binary">{{nonce}}</Nonce>
<Created xmlns="{_WSS}-wssecurity-utility-1.0.xsd">{{created}}</Created>
</UsernameToken></Security>"""


class LoginRefused(NoraError):
    pass


async def identify(camera: Camera, seconds: float) -> dict[str, str]:
    if camera.relayed or not camera.host:
        raise NoraError("The inventory gives none, and I have no address of the camera's own")
    ip = (await resolve(camera.host))[0]
    announced = await discovery.at(ip)
    own = [camera.port] * (camera.scheme in ("http", "onvif"))
    ports = [announced["port"]] if announced else [*dict.fromkeys([*own, *USUAL_PORTS])]
    states = await asyncio.gather(*(knock(ip, port, seconds) for port in ports))
    async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=4)) as session:
        for port in (port for port, state in zip(ports, states, strict=True) if state == "open"):
            with suppress(aiohttp.ClientError, TimeoutError):
                if found := await _ask_at(session, f"http://{Address(ip, port)}{PATH}", camera):
                    return found
    if announced and announced["model"]:
        return {"model": announced["model"], "firmware": ""}
    blame_self([ip])
    raise NoraError("The inventory gives none, and the camera doesn't tell me by ONVIF")


async def _ask_at(
    session: aiohttp.ClientSession, url: str, camera: Camera
) -> dict[str, str] | None:
    async def post(operation: str, security: str = "", answer: str = "") -> tuple[bytes, list[str]]:
        headers = {"Content-Type": "application/soap+xml; charset=utf-8"}
        headers |= {"Authorization": answer} if answer else {}
        body = _ENVELOPE.format(security=security, operation=operation)
        async with session.post(url, data=body, headers=headers, allow_redirects=False) as reply:
            try:
                document = await reply.content.readexactly(MAX_REPLY_BYTES)
            except asyncio.IncompleteReadError as whole:
                document = whole.partial
            return document, reply.headers.getall("WWW-Authenticate", [])

    clock, _ = await post("GetSystemDateAndTime")
    if not discovery.fields_of(clock):
        return None  # Not ONVIF, so it gets no login.
    security = _security(camera, _time_on(clock)) if camera.user else ""
    document, challenges = await post("GetDeviceInformation", security)
    digests = [challenge for challenge in challenges if challenge.lower().startswith("digest")]
    if camera.user and (answer := authorization(camera, "POST", PATH, digests)):
        document, challenges = await post("GetDeviceInformation", answer=answer)
    fields = discovery.fields_of(document)
    if model := fields.get("Model"):
        maker = fields.get("Manufacturer", "")
        named = model if model.lower().startswith(maker.lower()) else f"{maker} {model}"
        return {"model": named[:100], "firmware": fields.get("FirmwareVersion", "")[:100]}
    if challenges or b"NotAuthorized" in document or b"FailedAuthentication" in document:
        raise LoginRefused("The inventory gives none, and the camera refuses my login for ONVIF")
    return None


def _time_on(clock: bytes) -> datetime:
    """The login is stamped with the camera's own time: a skewed clock looks like a bad password."""
    with suppress(KeyError, ValueError, OverflowError):
        fields = discovery.fields_of(clock, within="UTCDateTime")
        units = ("Year", "Month", "Day", "Hour", "Minute", "Second")
        year, month, day, hour, minute, second = (int(fields[unit]) for unit in units)
        return datetime(year, month, day, hour, minute, second)
    return datetime.now(UTC)


def _security(camera: Camera, now: datetime) -> str:
    nonce, created = os.urandom(16), f"{now:%Y-%m-%dT%H:%M:%S}Z"
    digest = hashlib.sha1(nonce + created.encode() + camera.password.encode()).digest()
    encoded = {"digest": b64encode(digest).decode(), "nonce": b64encode(nonce).decode()}
    return _SECURITY.format(user=escape(camera.user), created=created, **encoded)
