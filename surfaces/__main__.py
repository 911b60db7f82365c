"""The surfaces' process. They share it to save memory; each has its own identity on the bus."""

import asyncio
from contextlib import AsyncExitStack

from nora.bus.host import Host
from nora.cell import Cell
from nora.process import notify_ready, run_process
from nora.settings import Settings
from surfaces import installed


async def main(settings: Settings) -> None:
    async with AsyncExitStack() as running:
        for name, load in installed().items():
            kind, cell = load(), Cell.open(settings.home, name)
            if kind.enabled(settings):
                host = Host(kind(settings, cell))
                await host.serve()
                running.push_async_callback(host.stop)
            else:
                cell.delete(f"world/{name}/names")
                cell.close()
        notify_ready()
        await asyncio.Event().wait()


run_process(main)
