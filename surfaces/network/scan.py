"""Who is on Nora's subnet. ARP finds even those that drop every probe, and needs no privilege."""

import asyncio
import socket
from collections.abc import Mapping
from contextlib import suppress
from ipaddress import IPv4Address, IPv4Interface
from typing import Any

from surfaces.network import link
from surfaces.network.hosts import Address
from surfaces.network.reach import first_answer, name_of, names_by_address

WIDEST_PREFIX = 22  # On a wider network, only this much around Nora is scanned.
BATCH = 256  # The kernel's table of neighbours holds 1,024.
ARP_SECONDS = 2.2  # Three requests, a second apart: phones that doze miss the first.
NUDGES = 2  # The first is wasted on an address that the kernel is just giving up on.
STALE_SECONDS = 9  # The kernel takes eight to give up on a neighbour that it once knew.
CONFIRMED_AT_ONCE = 32
NEW_FOR_SECONDS = 86_400
REMEMBERED = 4_000

Device = dict[str, Any]


async def sweep(hosts: Mapping[str, Address], seconds: float) -> tuple[str, list[Device]]:
    own, remembered = link.own_address(), link.neighbours()
    subnet = IPv4Interface((own.ip, max(own.network.prefixlen, WIDEST_PREFIX))).network
    ips = [str(ip) for ip in subnet.hosts() if ip != own.ip]
    for start in range(0, len(ips), BATCH):
        for _ in range(NUDGES):
            for ip in ips[start : start + BATCH]:
                with suppress(OSError), socket.socket(type=socket.SOCK_DGRAM) as nudge:
                    nudge.sendto(b"", socket.MSG_DONTWAIT, (ip, 9))
            await asyncio.sleep(ARP_SECONDS / NUDGES)
    if not await _all_answer([ip for ip in ips if ip in remembered], seconds):
        await asyncio.sleep(max(0, STALE_SECONDS - ARP_SECONDS - seconds))
    macs = {ip: mac for ip, mac in link.neighbours().items() if IPv4Address(ip) in subnet}
    present = sorted(macs, key=IPv4Address)
    listed, vendors, names = await asyncio.gather(
        names_by_address({address.host: name for name, address in hosts.items()}, seconds),
        asyncio.to_thread(lambda: [vendor_of(macs[ip]) for ip in present]),
        asyncio.gather(*(name_of(ip, seconds) for ip in present)),
    )
    route = link.default_route()
    listed = ({route.gateway: "router"} if route else {}) | listed
    return str(subnet), [
        {"name": listed.get(ip) or name.partition(".")[0], "address": ip}
        | {"vendor": vendor, "mac": macs[ip]}
        for ip, name, vendor in zip(present, names, vendors, strict=True)
    ]


async def _all_answer(ips: list[str], seconds: float) -> bool:
    for start in range(0, len(ips), CONFIRMED_AT_ONCE):
        batch = ips[start : start + CONFIRMED_AT_ONCE]
        if not all(await asyncio.gather(*(first_answer([ip], seconds) for ip in batch))):
            return False
    return True


def vendor_of(mac: str) -> str:
    """Empty for the made-up addresses that phones use."""
    import netaddr

    try:
        return str(netaddr.OUI(mac[:8].replace(":", "-")).registration()["org"])
    except netaddr.NotRegisteredError:
        return ""


def mark_new(
    devices: list[Device], before: dict[str, float] | None, now: float
) -> dict[str, float]:
    """Returns when each hardware address was first seen: 0 for those of the first scan."""
    seen = dict(before or {})
    for device in devices:
        first = seen[device["mac"]] = seen.pop(device["mac"], 0 if before is None else now)
        device["new"] = bool(first) and now - first < NEW_FOR_SECONDS
        device["first_seen_at"] = first or None
    return dict([*seen.items()][-REMEMBERED:])
