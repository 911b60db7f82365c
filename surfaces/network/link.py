"""Nora's own end of the network, as the kernel has it. Nothing here sends a packet."""

import socket
import sys
from ipaddress import IPv4Address, IPv4Interface, ip_address
from pathlib import Path
from typing import NamedTuple

from nora.errors import NoraError

LINK_DOWN = "my own network link is down"
NO_ROUTE = "I have no route to its network"
_COMPLETE = 0x2  # ATF_COM: the neighbour has answered.
_VIRTUAL = ("docker", "br-", "veth", "virbr")  # Up even when the real link is not.


class Route(NamedTuple):
    metric: int
    interface: str
    gateway: str  # Empty on a point-to-point link.


def family_of(ip: str) -> socket.AddressFamily:
    return socket.AF_INET6 if ":" in ip else socket.AF_INET


def live_links() -> dict[str, list[str]]:
    """Each interface that has a carrier and an address, with those addresses as CIDR or IPv6."""
    import psutil

    states, links = psutil.net_if_stats(), dict[str, list[str]]()
    for name, entries in psutil.net_if_addrs().items():
        state = states.get(name.partition(":")[0])
        for entry in entries if state and "running" in state.flags else ():
            if entry.family == socket.AF_INET:
                links.setdefault(name, []).append(f"{entry.address}/{entry.netmask}")
            elif entry.family == socket.AF_INET6 and not entry.address.startswith("fe80"):
                links.setdefault(name, []).append(entry.address)
    links.pop("lo", None)
    return links


def has_link() -> bool:
    return any(not name.startswith(_VIRTUAL) for name in live_links())


def own_fault(ip: str) -> str | None:
    """Why silence from `ip` would say nothing about it, if the cause lies with Nora."""
    if ip_address(ip).is_loopback:
        return None
    with socket.socket(family_of(ip), socket.SOCK_DGRAM) as probe:
        try:
            probe.connect((ip, 9))  # This only chooses a route.
        except OSError:
            return NO_ROUTE if has_link() else LINK_DOWN
        source = probe.getsockname()[0]
    live = {cidr.partition("/")[0] for cidrs in live_links().values() for cidr in cidrs}
    return None if source in (*live, ip) else LINK_DOWN


def default_route() -> Route | None:
    links, routes = live_links(), []
    for name, destination, gateway, _, _, _, metric, mask, *_ in _table("route"):
        if name in links and destination == mask == "00000000":
            address = IPv4Address(int(gateway, 16).to_bytes(4, sys.byteorder))
            routes.append(Route(int(metric), name, "" if address.is_unspecified else str(address)))
    return min(routes, default=None)


def own_address() -> IPv4Interface:
    """Nora's address on the interface that leads out, or else on the first real one."""
    route = default_route()
    for name, cidrs in live_links().items():
        wanted = name == route.interface if route else not name.startswith(_VIRTUAL)
        if wanted and (ipv4 := [cidr for cidr in cidrs if "/" in cidr]):
            return IPv4Interface(ipv4[0])
    raise NoraError("I have no IPv4 address" if has_link() else LINK_DOWN)


def neighbours() -> dict[str, str]:
    """The hardware address of each IP address that has answered ARP."""
    return {ip: mac for ip, _, flags, mac, *_ in _table("arp") if int(flags, 16) & _COMPLETE}


def _table(name: str) -> list[list[str]]:
    return [line.split() for line in Path("/proc/net", name).read_text().splitlines()[1:]]
