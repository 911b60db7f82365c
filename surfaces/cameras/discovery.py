"""WS-Discovery, by which ONVIF cameras say where they are."""

import asyncio
import socket
import uuid
from contextlib import suppress
from typing import Any
from urllib.parse import unquote, urlsplit
from xml.etree import ElementTree

from surfaces.network import link

GROUP, PORT = "239.255.255.250", 3702
LISTEN_SECONDS, ROUNDS = 1, 2  # Wi-Fi loses multicast.
MAX_FOUND = 1_000
_PROBE = """<s:Envelope xmlns:s="http://www.w3.org/2003/05/soap-envelope"
 xmlns:a="http://schemas.xmlsoap.org/ws/2004/08/addressing"
 xmlns:d="http://schemas.xmlsoap.org/ws/2005/04/discovery"
 xmlns:dn="http://www.onvif.org/ver10/network/wsdl"><s:Header>
<a:MessageID>urn:uuid:{id}</a:MessageID>
<a:To>urn:schemas-xmlsoap-org:ws:2005:04:discovery</a:To>
<a:Action>http://schemas.xmlsoap.org/ws/2005/04/discovery/Probe</a:Action>
</s:Header><s:Body><d:Probe><d:Types>dn:NetworkVideoTransmitter</d:Types></d:Probe></s:Body>
</s:Envelope>"""


def fields_of(document: bytes, within: str = "Body") -> dict[str, str]:
    """The text of each element inside one, by local name. Empty if it is not plain XML."""
    try:
        text = document.decode()
        part = (
            None if "<!DOCTYPE" in text else ElementTree.fromstring(text).find(f".//{{*}}{within}")
        )
    except (ElementTree.ParseError, ValueError):
        return {}
    elements = () if part is None else part.iter()
    return {e.tag.rpartition("}")[2]: " ".join((e.text or "").split()) for e in elements}


async def on_subnet() -> list[dict[str, Any]]:
    found: dict[str, dict[str, Any]] = {}
    with socket.socket(type=socket.SOCK_DGRAM) as prober:
        prober.setsockopt(socket.IPPROTO_IP, socket.IP_MULTICAST_IF, link.own_address().ip.packed)
        for _ in range(ROUNDS):
            await _probe(prober, GROUP, found, MAX_FOUND)
    return sorted(found.values(), key=lambda camera: socket.inet_aton(camera["address"]))


async def at(ip: str) -> dict[str, Any] | None:
    found: dict[str, dict[str, Any]] = {}
    with socket.socket(link.family_of(ip), socket.SOCK_DGRAM) as prober:
        await _probe(prober, ip, found, 1)
    return found.get(ip)


async def _probe(prober: socket.socket, to: str, found: dict[str, Any], enough: int) -> None:
    loop, request = asyncio.get_running_loop(), _PROBE.format(id=uuid.uuid4()).encode()
    prober.setblocking(False)
    with suppress(OSError):
        async with asyncio.timeout(LISTEN_SECONDS):
            await loop.sock_sendto(prober, request, (to, PORT))
            while len(found) < enough:
                reply, (ip, *_) = await loop.sock_recvfrom(prober, 65_536)
                if camera := _camera(ip, fields_of(reply)):
                    found[ip] = camera
                await asyncio.sleep(0)  # A flood must not hold the loop.


def _camera(ip: str, fields: dict[str, str]) -> dict[str, Any] | None:
    """Printers and PCs answer too. Only the port is taken from a reply, never another host."""
    paths = (scope.partition("onvif.org/")[2] for scope in fields.get("Scopes", "").split())
    scopes = {k: unquote(v)[:100] for k, _, v in (path.partition("/") for path in paths) if k}
    if not scopes and "NetworkVideoTransmitter" not in fields.get("Types", ""):
        return None
    ports = []
    for service in fields.get("XAddrs", "").split():
        with suppress(ValueError):
            ports += [urlsplit(service).port or 80] * service.startswith("http://")
    about = {"name": scopes.get("name", ""), "model": scopes.get("hardware", "")}
    return about | {"address": ip, "port": next(iter(ports), 80)}
