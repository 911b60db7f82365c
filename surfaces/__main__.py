"""The surfaces' process. They share it to save memory; each has its own identity on the bus."""

import asyncio
import logging
import os
import time
from contextlib import AsyncExitStack, closing
from typing import Any

from nora import watchdog
from nora.bus.endpoint import Endpoint
from nora.bus.host import Host
from nora.cell import Cell, retention
from nora.errors import CellGone, DiskFull
from nora.pairings import SHELL, Pairings
from nora.policy import DATA, OWNER
from nora.process import notify_ready, run_process
from nora.settings import Settings
from nora.settings.data import DataSettings
from surfaces import absent_plugins, installed, is_built_in

log = logging.getLogger(__name__)


async def main(settings: Settings) -> None:
    endpoint = Endpoint.load(settings.home)
    async with AsyncExitStack() as running:
        if endpoint.machine:
            await _serve_from_afar(settings, endpoint, running)
        else:
            await _serve_here(settings, running)


async def _serve_here(settings: Settings, running: AsyncExitStack) -> None:
    for fault in absent_plugins(settings.plugins):
        log.warning("%s", fault)
    paired = Pairings(settings.home).logins
    for name, load in installed().items():
        if name in paired:
            continue
        cell = Cell.open(settings.home, name)
        try:
            kind = load()
            if kind.enabled(settings):
                await _host(kind(settings, cell), running)
                continue
        except Exception as error:
            if is_built_in(name) and os.environ.get(watchdog.LAUNCHED) == watchdog.ATTENDED:
                raise
            _go_on_without(name, error, settings)
        if cell.changed_at(f"world/{name}/names"):
            cell.delete(f"world/{name}/names")
        cell.close()
    if paired:
        from nora.bus.gateway import Gateway

        gateway = Gateway(settings.home)
        gateway.open(patient=True)
        running.callback(gateway.close)
    notify_ready()
    await asyncio.Event().wait()


def _go_on_without(name: str, error: Exception, settings: Settings) -> None:
    """With nobody at the terminal, a bad list of cameras must not silence the alarms."""
    if isinstance(error, CellGone | DiskFull):
        raise error
    log.error("The %s surface did not start: %s", name, error)
    with closing(Cell.open(settings.home, DATA)) as cell:
        cell.append(f"events/{DATA}", {"kind": "unstarted", "surface": name})


async def _serve_from_afar(settings: Settings, endpoint: Endpoint, running: AsyncExitStack) -> None:
    """On a paired machine."""
    from nora.bus.remote_cell import RemoteCell

    if watchdog.LAUNCHED not in os.environ:
        notify_ready()  # systemd must not wait for a device that is switched off.
    for name in endpoint.logins:
        kind = installed()[SHELL if name == endpoint.machine else name]()
        cell = RemoteCell(settings.home, name)
        running.callback(cell.close)
        await cell.connect()
        await _host(type(kind.__name__, (kind,), {"name": name})(settings, cell), running)
    notify_ready()
    journals, kept = Cell.open(settings.home, OWNER), settings.of(DataSettings)
    while True:
        retention.prune(journals.store, time.time(), kept.days, int(kept.megabytes * 1e6))
        await asyncio.sleep(retention.DAY / 4)


async def _host(surface: Any, running: AsyncExitStack) -> None:
    host = Host(surface)
    await host.serve()
    running.push_async_callback(host.stop)


run_process(main)
