"""The sources of devices, and one look at them for when Nora is not running."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from nora.errors import CallFailed
from nora.settings.home import HomeSettings
from surfaces.home.adapters.declared import Declarations
from surfaces.home.adapters.discovery import Discovery
from surfaces.home.adapters.first_shelly import FirstShelly
from surfaces.home.adapters.shelly import Shelly
from surfaces.home.adapters.tasmota import Tasmota
from surfaces.home.adapters.zigbee import Zigbee
from surfaces.home.broker import Broker
from surfaces.home.entity import Adapter, Link, Message
from surfaces.home.guards import Guards
from surfaces.home.registry import Registry

CONNECTS_WITHIN_SECONDS = 5
DEVICES_ANSWER_SECONDS = 0.7  # Shellys announce themselves only when asked.


def adapters_for(link: Link, options: HomeSettings) -> list[Adapter]:
    """Of two announcements of one device, the earlier here is kept."""
    return [
        Declarations(link, options.devices),
        Zigbee(link, options.zigbee_topics),
        Tasmota(link),
        Discovery(link, options.discovery_prefix),
        Shelly(link),
        FirstShelly(link),
    ]


async def look(options: HomeSettings, recall: Callable[[str], Any], guards: Guards) -> Registry:
    """It switches nothing and stores nothing."""

    def hear(message: Message) -> None:
        for adapter in adapters:
            adapter.hear(message)

    broker = Broker(options, hear, lambda: None)
    adapters = adapters_for(Link(broker.subscribe, broker.publish, recall), options)
    broker.open(None)
    try:
        with suppress(TimeoutError):
            await asyncio.wait_for(broker.tried.wait(), CONNECTS_WITHIN_SECONDS)
        if not broker.connected:
            raise CallFailed(broker.fault)
        for adapter in adapters:
            adapter.connected()
        await broker.check()
        await asyncio.sleep(DEVICES_ANSWER_SECONDS)
        await broker.check()
    finally:
        broker.close()
    return Registry(adapters, options, recall("aliases") or {}, guards)
