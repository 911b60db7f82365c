"""The way out, layer by layer."""

import asyncio
from contextlib import suppress
from typing import Any

from nora.settings.network import NetworkSettings
from surfaces.network import link
from surfaces.network.reach import Fault, Finding, echo, first_answer, first_of, knock, resolve

INTERNET = "the internet"  # It is watched, and has a history, as a host of this name.
FAULTS = {
    None: "it answers",
    "link": link.LINK_DOWN,
    "gateway": "I can't reach the router",
    "dns": "names don't resolve",
    "outside": "nothing beyond the router answers",
}
OUTSIDE_PORTS = (443, 53)


async def walk_out(options: NetworkSettings) -> dict[str, Any]:
    """All are tried at once. An answer from outside clears a gateway that ignores probes."""
    route, seconds = link.default_route(), options.timeout
    layers = {"link": link.has_link(), "gateway": False, "dns": False, "outside": False}
    if layers["link"]:
        gateway, layers["dns"], layers["outside"] = await asyncio.gather(
            _gateway_answers(route, seconds),
            _resolves(options.outside_name),
            _outside_answers([str(ip) for ip in options.outside], seconds),
        )
        layers["gateway"] = gateway or layers["outside"]
    failed = next((layer for layer, ok in layers.items() if not ok), None)
    return {"ok": failed is None, "layer": failed, "router": route and route.gateway} | layers


def finding_of(walk: dict[str, Any]) -> Finding:
    verdict = {None: "up", "link": "unknown"}.get(walk["layer"], "down")
    return Finding(verdict, FAULTS[walk["layer"]])


async def _gateway_answers(route: link.Route | None, seconds: float) -> bool:
    return route is not None and bool(
        not route.gateway or await first_answer([route.gateway], seconds)
    )


async def _resolves(name: str) -> bool:
    with suppress(Fault):
        return bool(await resolve(f"{name}."))
    return False


async def _outside_answers(ips: list[str], seconds: float) -> bool:
    """A refusal does not count here: a router with no line refuses on the world's behalf."""

    async def answers(ip: str, port: int | None) -> bool:
        with suppress(PermissionError):
            if port:
                return await knock(ip, port, seconds) == "open"
            return await echo(ip, seconds) is not None
        return False

    return bool(await first_of(answers(ip, port) for ip in ips for port in (None, *OUTSIDE_PORTS)))
