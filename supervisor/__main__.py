"""The Supervisor's process: the thin shell of I/O around the cycle."""

import asyncio
from contextlib import suppress

from nora.cell import Cell
from nora.policy import SUPERVISOR
from nora.process import notify_ready, run_process
from nora.settings import Settings
from nora.settings.model import ModelSettings
from supervisor.cycle import Supervisor
from supervisor.full_disk import SparingBus, Stepper
from supervisor.skill import Skills


async def main(settings: Settings) -> None:
    woken = asyncio.Event()
    cell, bus = Cell.open(settings.home, SUPERVISOR), SparingBus(settings.home, SUPERVISOR)
    cell.on_change(woken.set)
    bus.on_effectors = woken.set
    think = None
    if settings.of(ModelSettings).name:
        from supervisor.model.endpoint import Endpoint  # `openai` costs 30 MB.

        think = Endpoint(settings.of(ModelSettings)).think
    skills = Skills.installed()
    supervisor = Stepper(
        cell, bus, lambda: Supervisor(cell, settings, skills, bus, woken.set, think)
    )
    await bus.connect()
    seconds = supervisor.step()
    notify_ready()
    starting = True
    while True:
        if woken.is_set():  # Or a step that wakes the next would keep the bus from being heard.
            await asyncio.sleep(0)
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await woken.wait()
        if starting and cell.unread("intents"):
            starting = False
            await bus.catch_up()  # The first request may be ahead of a surface's announcement.
        woken.clear()
        seconds = supervisor.step()


run_process(main)
