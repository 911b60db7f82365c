"""The Supervisor with a real cell, on a clock and a bus that the test holds. Nothing sleeps."""

import asyncio
import copy
import time
from types import SimpleNamespace
from unittest.mock import patch

from nora.bus.wire import EffectorSpec, Event
from nora.cell import Cell
from nora.goals import Goal
from nora.home import Home
from nora.messages import Intent, Receipt
from nora.policy import OWNER, SUPERVISOR, VOICE
from nora.settings import Settings
from supervisor.agenda import Clock
from supervisor.cycle import Supervisor
from supervisor.executive import Occasion
from supervisor.skill import Skills


class Desk:
    def __init__(self, root, settings="", skills=None, think=None):
        self.home = Home(root)
        self.settings, self._think = Settings(self.home, settings), think
        self._skills = skills or Skills.installed()
        self.effectors, self.calls, self._listeners = {}, [], {}
        self.stops_at_once, self._unseen = True, False
        self.skipped = 0  # Seconds that the test has moved the clock on.
        self.voice, self.cell = Cell.open(self.home, VOICE), Cell.open(self.home, OWNER)
        self.restart()

    def restart(self):
        real = Clock()
        clock = Clock(lambda: real.wall() + self.skipped, lambda: real.steady() + self.skipped)
        cell = Cell.open(self.home, SUPERVISOR)
        self.supervisor = Supervisor(
            cell, self.settings, self._skills, self, lambda: None, self._think, clock
        )

    def attach(self, kind):
        """Make a real surface and announce its effectors. Its `start` is the test's to await."""
        surface = kind(self.settings, Cell.open(self.home, kind.name))
        self.effectors |= {e.spec.name: e.spec for e in surface.effectors.values()}
        return surface

    def offer(self, name, kind="reads", timeout=None, endless=False):
        self.effectors[name] = EffectorSpec(name, name, kind, {}, timeout, endless)

    def send(self, call, listener):
        self.calls.append(copy.deepcopy(call))
        self._listeners[call.id] = listener
        if call.cancelled and self.stops_at_once:
            listener(Event(call.id, "error", "It was cancelled", "cancelled"))
            self._unseen = True

    def cancel(self, call):
        call.cancelled = True
        self.calls.append(copy.deepcopy(call))

    def say(self, text, **intent):
        """What Nora says at once."""
        with self._stamping():
            self.last_intent = self.voice.append("intents", Intent(text=text, **intent))
        return self.step()

    def begin(self, decision):
        """Start work that no sentence asks for."""
        self.supervisor.executive.apply(decision, Occasion())
        return self.step()

    async def until(self, condition, seconds=20):
        """What Nora says until `condition` holds, while a model is thinking."""
        lines = [self.step()]
        async with asyncio.timeout(seconds):
            while not condition():
                await asyncio.sleep(0.005)
                lines.append(self.step())
        return " ".join(filter(None, lines))

    @property
    def receipt(self):
        return Receipt.model_validate(self.cell.tail("receipts", 1)[0].value)

    @property
    def statuses(self):
        return [goal.status for goal in self.goals]

    def emit(self, kind, value=None, call=None, code=None):
        """An event from the latest call, or from `call`."""
        call_id = (call or self.calls[-1]).id
        self._listeners[call_id](Event(call_id, kind, value, code))
        return self.step()

    def wait(self, seconds):
        self.skipped += seconds
        return self.step()

    def _stamping(self):
        """Have the cell date its rows by the test's clock."""
        return patch(
            "nora.cell.cell.time", SimpleNamespace(time=lambda: time.time() + self.skipped)
        )

    def step(self):
        with self._stamping():
            self.supervisor.step()
            while self._unseen:
                self._unseen = False
                self.supervisor.step()
        lines = self.voice.unread("say")
        if lines:
            self.voice.advance("say", lines[-1].seq)
        return " ".join(line.value["text"] for line in lines)

    @property
    def goals(self):
        return [Goal.model_validate(item.value) for item in self.cell.items("goals/")]
