"""The network surface."""

import asyncio
import time
from typing import Annotated, Any

from pydantic import Field

from nora.bus.invocation import Invocation
from nora.cell import Cell
from nora.errors import BadInput, Forbidden
from nora.listed import Listed
from nora.settings import Settings
from nora.settings.network import NetworkSettings
from nora.surface import HostName, Surface, reads
from surfaces.network import link, scan, services
from surfaces.network.hosts import Address, find_host, listed_host, listed_name, read_hosts
from surfaces.network.internet import INTERNET, finding_of, walk_out
from surfaces.network.ledger import Ledger, Status, Until
from surfaces.network.reach import Finding, reach, resolve
from surfaces.network.round import Target, run_round

HOSTS_AT_ONCE = 48  # A silent host holds a dozen sockets, and a process may open 1,024.

Port = Annotated[int, Field(ge=1, le=65535)]


async def look_at_host(name: str, address: Address, seconds: float) -> Status:
    return _status(name, str(address), await reach(address, seconds))


def _status(name: str, address: str, finding: Finding) -> Status:
    ok = {"up": True, "unknown": None}.get(finding.verdict, False)
    status = {True: "online", False: "offline", None: "unknown"}[ok]
    about = {"name": name, "status": status, "address": address, "ok": ok}
    return about | finding._asdict() | {"checked": time.time()}


def require_person(call: Invocation, words: str) -> None:
    """Only a model's calls carry an authority. Nora scans when a person asks, and only then."""
    if call.call.authority:
        raise Forbidden(f'I do that only when someone says "{words}"')


class NetworkSurface(Surface):
    name = "network"

    def __init__(self, settings: Settings, cell: Cell) -> None:
        super().__init__(settings, cell)
        self._options = options = settings.of(NetworkSettings)
        self._hosts = Listed(options.hosts, self.home.root / "hosts.csv", read_hosts, self._publish)
        self._ledger = Ledger(self)
        self._room = asyncio.Semaphore(HOSTS_AT_ONCE)

    async def start(self) -> None:
        self._hosts.start(lambda problems: self.describe("problems", problems))

    async def stop(self) -> None:
        self._hosts.stop()

    @reads(timeout=45)
    async def ping(self, host: HostName) -> Status:
        """Find out whether a host is up. Give a listed name or an address.

        `ok` is null when a fault of Nora's own, such as her link, hides the answer.
        """
        return self._record(await self._look(host))

    @reads(timeout=None)
    async def check(self, call: Invocation, hosts: list[str] | None = None) -> list[Status]:
        """Ping every listed host, or those of them that are named."""
        rows = self._hosts.rows
        targets = [("host", listed_host(name, rows)) for name in (rows if hosts is None else hosts)]

        async def look(target: Target) -> Status:
            async with self._room:
                return await look_at_host(target[1], rows[target[1]], self._options.timeout)

        def save(found: dict[Target, Status]) -> dict[Target, Status]:
            with self.cell.transaction(synced=False):
                return {target: self._record(status) for target, status in found.items()}

        self.believe("checked", time.time())
        return await run_round(call, lambda: targets, look, save, {})

    @reads()
    async def address(self, host: HostName) -> dict[str, Any]:
        """Give a host's address as it is listed, and the IP addresses that it resolves to."""
        name, address = find_host(host, self._hosts)
        return {"name": name, "address": str(address), "ips": await resolve(address.host)}

    @reads(timeout=45)
    async def port(self, host: HostName, port: Port) -> dict[str, Any]:
        """Find out whether a TCP port is open on a host.

        `state` is open, closed or blocked; or else the host's verdict: down, unresolved, unknown.
        """
        name, address = find_host(host, self._hosts)
        found = await look_at_host(name, Address(address.host, port), self._options.timeout)
        state = (
            found["detail"].split()[-1] if found["detail"].startswith("port") else found["verdict"]
        )
        return {
            "name": name,
            "port": port,
            "open": found["ok"],
            "state": state,
            "detail": found["detail"],
        }

    @reads(timeout=120)
    async def quality(self, host: HostName) -> dict[str, Any]:
        """Measure packet loss and latency to a host, with twenty probes."""
        name, address = find_host(host, self._hosts)
        return {"name": name} | await services.quality(address, self._options.timeout)

    @reads(timeout=60)
    async def http(
        self, host: HostName, port: Port | None = None, tls: bool | None = None
    ) -> dict[str, Any]:
        """Get the HTTP status of a host's listed path, or `/`. Redirects are not followed."""
        name, address = find_host(host, self._hosts)
        return {"name": name} | await services.http(address, port, tls, self._options.timeout)

    @reads(timeout=60)
    async def certificate(self, host: HostName, port: Port | None = None) -> dict[str, Any]:
        """Find out when a host's TLS certificate expires, and whether it is trusted."""
        name, address = find_host(host, self._hosts)
        return {"name": name} | await services.certificate(address, port, self._options.timeout)

    @reads(timeout=45)
    async def internet(self) -> dict[str, Any]:
        """Test the link, the gateway, DNS and the outside. `layer` is the first that fails."""
        found = await walk_out(self._options)
        self.believe("internet", found)
        self._record(_status(INTERNET, "", finding_of(found)))
        return found

    @reads()
    async def own_address(self) -> dict[str, Any]:
        """Give Nora's own address, subnet and gateway."""
        own, route = link.own_address(), link.default_route()
        return {
            "address": str(own.ip),
            "subnet": str(own.network),
            "gateway": route and route.gateway,
        }

    @reads(timeout=60)
    async def scan(self, call: Invocation) -> dict[str, Any]:
        """List the devices on Nora's own subnet, with names and vendors. A model may not."""
        require_person(call, "scan the network")
        subnet, devices = await scan.sweep(self._hosts.rows, self._options.timeout)
        before = self.belief("seen", {}).get(subnet)
        seen = scan.mark_new(devices, before, time.time())
        with self.cell.transaction():
            self.believe("seen", dict([*(self.belief("seen", {}) | {subnet: seen}).items()][-8:]))
            self.believe("scan", devices)
        return {"subnet": subnet, "first": before is None, "devices": devices}

    @reads(endless=True)
    async def watch(self, call: Invocation, host: HostName, until: Until = "up") -> Status:
        """Wait until a host is steadily up or down, or changes; or report changes until stopped."""
        # Once it has left the list, its name must not pass for an address, even after a restart.
        mark = f"journal/{self.name}/call/listed.{call.call.id}"
        if listed_name(host, self._hosts.rows):
            self.cell.put(mark, {"id": call.call.id})
        listed = self.cell.get(mark)

        async def look() -> Status:
            if listed and not listed_name(host, self._hosts.rows):
                raise BadInput("It is no longer listed")
            return await self._look(host)

        return await self._ledger.watch(look, until, self._options.watch_every, call)

    async def _look(self, host: str) -> Status:
        if host == INTERNET:
            self.describe("internet", found := await walk_out(self._options))
            return _status(INTERNET, "", finding_of(found))
        return await look_at_host(*find_host(host, self._hosts), self._options.timeout)

    def _record(self, status: Status) -> Status:
        """Not for an address that was only mentioned, or one that the host has left meanwhile."""
        name = status["name"]
        kept = name == INTERNET or str(self._hosts.rows.get(name)) == status["address"]
        return self._ledger.record(status) if kept else status

    def _publish(self) -> None:
        hosts = {name: str(address) for name, address in self._hosts.rows.items()}
        before = self.belief("hosts", {})
        with self.cell.transaction():
            self._ledger.keep({INTERNET, *(n for n in hosts if hosts[n] == before.get(n))})
            self.describe("hosts", hosts)
            self.describe("problems", self._hosts.problems)
            self.offer_names(host={name: name for name in hosts})
