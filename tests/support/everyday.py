"""A Desk whose calls reach real surfaces, on the Desk's own clock."""

import asyncio
from datetime import datetime
from functools import cache
from types import SimpleNamespace
from unittest.mock import patch

from pydantic_core import to_jsonable_python

from nora.cell import Cell
from nora.errors import NoraError
from nora.policy import SUPERVISOR
from supervisor.agenda import Clock
from supervisor.cycle import Supervisor
from supervisor.skill import Skills
from surfaces.clock.schedule import Now
from surfaces.clock.surface import ClockSurface
from tests.support.desk import Desk

MONDAY_EVENING = datetime(2031, 1, 6, 21)

_skills = cache(Skills.installed)


class Household(Desk):
    def __init__(self, root, settings="", surfaces=(), at=MONDAY_EVENING):
        self._start, self._passed, self._served = at.timestamp(), 0, 0
        # The Supervisor judges an intent's age by the cell's stamp.
        self._stamps = patch("nora.cell.cell.time", SimpleNamespace(time=self._wall))
        self._stamps.start()
        super().__init__(root, settings, _skills())
        self.loop = asyncio.new_event_loop()
        self.surfaces = {kind.name: self.attach(kind) for kind in (ClockSurface, *surfaces)}
        self.clock = self.surfaces["clock"]
        self.clock.now = lambda: Now(self._wall(), self._passed, "boot")
        for surface in self.surfaces.values():
            self.loop.run_until_complete(surface.start())

    def _wall(self):
        return self._start + self._passed

    def restart(self):
        cell, clock = Cell.open(self.home, SUPERVISOR), Clock(self._wall, lambda: self._passed)
        self.supervisor = Supervisor(
            cell, self.settings, self._skills, self, lambda: None, None, clock
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._stamps.stop()
        for surface in self.surfaces.values():
            self.loop.run_until_complete(surface.stop())
        self.loop.run_until_complete(asyncio.sleep(0))
        self.loop.close()

    def say(self, text, **intent):
        """All that Nora says until nothing more is owed."""
        return self._serve(super().say(text, **intent))

    def wait(self, seconds):
        async def tick():
            self.clock.tick()

        self._passed += seconds
        self.loop.run_until_complete(tick())
        return self._serve(self.step())

    def scheduled(self, kind=""):
        return [item.value for item in self.cell.items(f"world/clock/schedule/{kind}")]

    def _serve(self, *lines):
        while self._served < len(self.calls):
            call, self._served = self.calls[self._served], self._served + 1
            surface, _, name = call.effector.partition(".")
            if surface not in self.surfaces or call.cancelled:
                continue
            args = dict(self.surfaces[surface].effectors[name].arguments.model_validate(call.args))
            try:
                value = self.loop.run_until_complete(getattr(self.surfaces[surface], name)(**args))
                lines += (self.emit("result", to_jsonable_python(value), call),)
            except NoraError as error:
                lines += (self.emit("error", str(error), call, "failed"),)
        return " ".join(filter(None, (*lines, self.step())))
