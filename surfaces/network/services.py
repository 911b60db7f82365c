"""Closer looks at a host: loss and latency, its web page, its certificate."""

import asyncio
import re
import ssl
import statistics
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

from nora.tls import trusting
from surfaces.network.hosts import Address
from surfaces.network.reach import (
    Fault,
    blame_self,
    echo,
    first_answer,
    open_port,
    resolve,
    tcp_echo,
)

PROBES, PROBE_EVERY = 20, 0.05
SYN_SECONDS = 0.95  # After one second TCP tries again by itself, and would hide the loss.
ANSWER_SECONDS = 8
TLS_PORTS = (443, 5001, 8006, 8443, 9443)


async def quality(address: Address, seconds: float) -> dict[str, Any]:
    ip, times, port = (await resolve(address.host))[0], list[float](), None
    with suppress(PermissionError):
        times = await _volley(ip, None, seconds)
    if not times and (answer := await first_answer([ip], seconds)):
        times = await _volley(ip, port := answer[1], SYN_SECONDS)
    if not times:
        blame_self([ip])
    return {
        "by": f"port {port}" if port else "ping",
        "sent": PROBES,
        "lost": PROBES - len(times),
        "median_ms": statistics.median(times) if times else None,
        "worst_ms": max(times, default=None),
    }


async def _volley(ip: str, port: int | None, seconds: float) -> list[float]:
    async def one(number: int) -> float | None:
        await asyncio.sleep(number * PROBE_EVERY)
        return await (tcp_echo(ip, port, seconds) if port else echo(ip, seconds))

    first = asyncio.create_task(one(0))
    await asyncio.wait([first], timeout=PROBE_EVERY)
    if first.done():
        first.result()  # Where ICMP is not allowed, that is known at once.
    return [ms for ms in await asyncio.gather(first, *map(one, range(1, PROBES))) if ms is not None]


async def http(
    address: Address, port: int | None, tls: bool | None, seconds: float
) -> dict[str, Any]:
    as_listed = port in (None, address.port)
    listed_tls, path = address.scheme == "https" and as_listed, address.path * as_listed or "/"
    port = port or address.port or (443 if tls or listed_tls else 80)
    tls = listed_tls or port in TLS_PORTS if tls is None else tls
    host = Address(address.host, None if port in (80, 443) else port).authority
    async with _connected(address.host, port, unverified() if tls else None, seconds) as streams:
        reader, writer = streams
        writer.write(f"GET {path} HTTP/1.1\r\nHost: {host}\r\nUser-Agent: Nora\r\n\r\n".encode())
        status = re.match(rb"HTTP/\S+ (\d{3})", await reader.readline())
    if not status:
        raise Fault("error", f"what answers on port {port} is not a web server")
    return {"port": port, "status": int(status[1])}


async def certificate(address: Address, port: int | None, seconds: float) -> dict[str, Any]:
    port = port or (address.scheme != "http" and address.port) or 443
    async with _connected(address.host, port, unverified(), seconds) as (_, writer):
        encoded = writer.get_extra_info("ssl_object").getpeercert(binary_form=True)
    expires, strict = await asyncio.to_thread(lambda: (_expiry(encoded), trusting()))
    trusted = False
    with suppress(Fault):
        async with _connected(address.host, port, strict, seconds):
            trusted = True
    return {"port": port, "expires_at": expires, "trusted": trusted}


def unverified() -> ssl.SSLContext:
    """Cameras and most other things in a home sign their own certificates."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context


def _expiry(encoded: bytes) -> float:
    from cryptography import x509

    try:
        return x509.load_der_x509_certificate(encoded).not_valid_after_utc.timestamp()
    except (ValueError, x509.InvalidVersion):
        raise Fault("error", "its certificate is malformed") from None


@asynccontextmanager
async def _connected(
    host: str, port: int, tls: ssl.SSLContext | None, seconds: float
) -> AsyncIterator[tuple[asyncio.StreamReader, asyncio.StreamWriter]]:
    ip = await open_port(await resolve(host), port, seconds)
    try:
        async with asyncio.timeout(ANSWER_SECONDS):
            streams = await asyncio.open_connection(ip, port, ssl=tls, server_hostname=tls and host)
            try:
                yield streams
            finally:
                streams[1].transport.abort()
    except TimeoutError:
        raise Fault("hangs", f"port {port} accepts a connection and then hangs") from None
    except ssl.SSLError:
        raise Fault("error", f"it doesn't speak TLS on port {port}") from None
    except (OSError, ValueError):
        raise Fault("error", f"port {port} gives no proper answer") from None
