"""Whether a host answers: its name, then ICMP, then TCP."""

import asyncio
import errno
import socket
import time
from collections.abc import Awaitable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from ipaddress import ip_address
from typing import Literal, NamedTuple, TypeVar

import icmplib

from nora.errors import NoraError
from surfaces.network import link
from surfaces.network.hosts import Address

RESOLVE_SECONDS = 6  # The resolver moves on to its second server after five.
DNS_DOWN = "my name lookups are failing"
# A refusal proves life as well as a welcome, so the first port nearly always settles it.
FIRST_PORT, OTHER_PORTS = 80, (443, 22, 445, 554, 53, 8080, 9100)
ICMP_HEAD_START, FIRST_PORT_HEAD_START = 0.03, 0.2
ECHO_EVERY = 0.4
_OUT_OF_RESOURCES = (errno.EMFILE, errno.ENFILE, errno.ENOBUFS, errno.ENOMEM)
# A dead DNS server holds a thread for each lookup, so these are not the loop's few.
_RESOLVERS = ThreadPoolExecutor(64, "resolver")

Answer = tuple[str, int | None, float]  # Which address, by which port (None for ICMP), in what ms.
Found = TypeVar("Found")
PortState = Literal["open", "closed", "silent"]


class Finding(NamedTuple):
    verdict: str  # `unknown` when the fault is Nora's own.
    detail: str = ""
    ms: float | None = None


class Fault(NoraError):
    """The layer at which a probe stopped."""

    def __init__(self, verdict: str, detail: str) -> None:
        super().__init__(detail)
        self.finding = Finding(verdict, detail)


async def resolve(host: str, seconds: float = RESOLVE_SECONDS) -> list[str]:
    """The host's addresses, IPv4 first."""
    with suppress(ValueError):
        return [str(ip_address(host))]
    lookup = asyncio.get_running_loop().run_in_executor(
        _RESOLVERS, socket.getaddrinfo, host, None, 0, socket.SOCK_STREAM
    )
    try:
        found = dict.fromkeys(str(entry[4][0]) for entry in await asyncio.wait_for(lookup, seconds))
        return sorted(found, key=lambda ip: ":" in ip)[:4]
    except OSError as error:
        if not link.has_link():
            raise Fault("unknown", link.LINK_DOWN) from None
        if error.errno in (socket.EAI_NONAME, socket.EAI_NODATA):
            raise Fault("unresolved", "its name does not resolve") from None
        raise Fault("unknown", DNS_DOWN) from None


async def names_by_address(names: Mapping[str, str], seconds: float) -> dict[str, str]:
    """The same names, each under its host's IP addresses instead of under its host."""

    async def ips(host: str) -> list[str]:
        with suppress(Fault):
            return await resolve(host, seconds)
        return []

    found = await asyncio.gather(*map(ips, names))
    return {ip: name for name, each in zip(names.values(), found, strict=True) for ip in each}


async def name_of(ip: str, seconds: float) -> str:
    """Empty if the address has no name."""
    lookup = asyncio.get_running_loop().run_in_executor(_RESOLVERS, socket.gethostbyaddr, ip)
    try:
        return (await asyncio.wait_for(lookup, seconds))[0]
    except (OSError, UnicodeError):
        return ""


async def knock(ip: str, port: int, seconds: float) -> PortState:
    try:
        with socket.socket(link.family_of(ip)) as connection:
            connection.setblocking(False)
            async with asyncio.timeout(seconds):
                await asyncio.get_running_loop().sock_connect(connection, (ip, port))
    except ConnectionError:
        return "closed"
    except OSError as error:
        if error.errno in _OUT_OF_RESOURCES:
            raise Fault("unknown", "I have too many connections open") from None
        return "silent"
    return "open"


async def echo(ip: str, seconds: float) -> float | None:
    """One ICMP round trip, in ms. Raises PermissionError where the kernel allows none."""
    kind = icmplib.ICMPv6Socket if ":" in ip else icmplib.ICMPv4Socket
    try:
        with icmplib.AsyncSocket(kind(privileged=False)) as icmp:
            request, start = icmplib.ICMPRequest(ip, id=0, sequence=0), time.perf_counter()
            icmp.send(request)
            (await icmp.receive(request, seconds)).raise_for_status()
            return _ms_since(start)
    except icmplib.SocketPermissionError:
        raise PermissionError from None
    except icmplib.ICMPLibError:
        return None


async def tcp_echo(ip: str, port: int, seconds: float) -> float | None:
    start = time.perf_counter()
    return None if await knock(ip, port, seconds) == "silent" else _ms_since(start)


async def first_answer(ips: Iterable[str], seconds: float) -> Answer | None:
    now = asyncio.get_running_loop().time
    ends, icmp_refused = now() + seconds, asyncio.Event()

    async def attempt(ip: str, port: int | None, delay: float) -> Answer | None:
        if port == FIRST_PORT:
            with suppress(TimeoutError):
                async with asyncio.timeout(delay):
                    await icmp_refused.wait()
        elif delay:
            await asyncio.sleep(delay)
        left = max(ends - now(), seconds / 4)
        try:
            ms = await (tcp_echo(ip, port, left) if port else echo(ip, left))
        except PermissionError:
            icmp_refused.set()
            return None
        return None if ms is None else (ip, port, ms)

    plan: list[tuple[int | None, float]] = [(None, n * ECHO_EVERY) for n in range(4)]
    plan += [(FIRST_PORT, ICMP_HEAD_START), *((p, FIRST_PORT_HEAD_START) for p in OTHER_PORTS)]
    attempts = [attempt(ip, port, delay) for ip in ips for port, delay in plan if delay < seconds]
    return await first_of(attempts)


async def first_of(attempts: Iterable[Awaitable[Found | None]]) -> Found | None:
    """The first true result. The other attempts are then dropped."""
    tasks = [asyncio.ensure_future(attempt) for attempt in attempts]
    try:
        for task in asyncio.as_completed(tasks):
            if found := await task:
                return found
        return None
    finally:
        for task in tasks:
            task.cancel()


def blame_self(ips: Iterable[str]) -> None:
    """Raise if Nora could not have heard from any of these."""
    faults = [link.own_fault(ip) for ip in ips]
    if all(faults):
        raise Fault("unknown", str(faults[0]))


async def open_port(ips: list[str], port: int, seconds: float) -> str:
    """The address at which the port is open. Otherwise a Fault says how far Nora got."""

    async def alive() -> object:
        await asyncio.sleep(seconds / 4)
        return await first_answer(ips, seconds * 3 / 4)

    life, states = asyncio.create_task(alive()), []
    knocks = [asyncio.create_task(knock(ip, port, seconds)) for ip in ips]
    try:
        for ip, knocking in zip(ips, knocks, strict=True):
            states.append(await knocking)
            if states[-1] == "open":
                return ip
        if "closed" in states:
            raise Fault("port closed", f"port {port} is closed")
        blame_self(ips)
        if await life:
            raise Fault("port closed", f"port {port} is blocked")
        raise Fault("down", "it doesn't answer")
    finally:
        for task in (life, *knocks):
            task.cancel()


async def reach(address: Address, seconds: float) -> Finding:
    """A host that is listed with a port is up only if that port is open."""
    try:
        ips, start = await resolve(address.host), time.perf_counter()
        if address.port:
            await open_port(ips, address.port, seconds)
            return Finding("up", f"port {address.port} is open", _ms_since(start))
        if answer := await first_answer(ips, seconds):
            _, port, ms = answer
            return Finding("up", "it answers " + (f"on port {port}" if port else "ping"), ms)
        blame_self(ips)
        return Finding("down", "it doesn't answer")
    except Fault as fault:
        return fault.finding


def _ms_since(start: float) -> float:
    return round((time.perf_counter() - start) * 1000, 2)
