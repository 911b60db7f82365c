"""Promised switch-offs. Each is on disk before its device is started, and until it is paid.

They are in a file of their own, so that neither a damaged cell nor a restore adds or loses one.
"""

import asyncio
import json
import logging
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import asdict
from typing import NamedTuple

from pydantic import BaseModel, TypeAdapter, ValidationError

from nora.deadline import Deadline, read_clocks
from nora.devices import Thing, Values
from nora.errors import BadInput, CallFailed, DiskFull
from nora.surface import Surface
from nora.switching import AT_REST
from surfaces.home.control import Outcome
from surfaces.home.house import House

FILE = "debts.json"
FIRST_RETRY_SECONDS, LONGEST_RETRY_SECONDS = 2, 300
LOOK_SECONDS = 30  # After a reboot the wall clock counts too, and it may be set meanwhile.
PAID = ("done", "moving", "sent")
HOPELESS = ("unable", "range")

log = logging.getLogger(__name__)


class Debt(BaseModel):
    name: str
    change: Values
    due: Deadline
    tag: str  # The order that it comes from.
    lent: bool  # Nora started it, so a stop pays it at once.


class Retry(NamedTuple):
    at: float = 0
    tries: int = 0
    answered: bool = False  # Only with something else, so its next report is no reason to hurry.


_DEBTS = TypeAdapter(dict[str, Debt])


class Debts:
    def __init__(self, surface: Surface, house: House) -> None:
        self._surface, self._house, self._path = surface, house, surface.home.root / FILE
        self._debts: dict[str, Debt] = {}
        self._outcomes: dict[
            str, tuple[str, Outcome]
        ] = {}  # Each thing's last payment, and its tag.
        self._retries: dict[str, Retry] = {}
        self._changed, self._wake = asyncio.Event(), asyncio.Event()
        try:
            self._debts = _DEBTS.validate_json(self._path.read_bytes())
        except FileNotFoundError:
            pass
        except (ValidationError, OSError):
            log.error("%s is damaged, so its copy in the cell is used", self._path)
            self._debts = _DEBTS.validate_python(surface.belief("debts", {}))
        self._publish()
        house.on_rebuild.append(self._hurry)
        house.on_connection.append(self._hurry)

    def owe(
        self, changes: Iterable[tuple[Thing, Values]], seconds: float, tag: str, lent: bool
    ) -> None:
        """A thing has one debt. The latest word sets its time, and the first what to go back to."""
        debts, due = dict(self._debts), Deadline(seconds, read_clocks())
        for thing, change in changes:
            if (old := debts.get(thing.id)) and old.lent and change.get("state") not in AT_REST:
                change = old.change if old.change.get("state") in AT_REST else change | old.change
            started = lent or bool(old and old.lent)
            debts[thing.id] = Debt(
                name=thing.full_name, change=change, due=due, tag=tag, lent=started
            )
            self._retries.pop(thing.id, None)
        self._save(debts)

    def call_off(self, tag: str) -> None:
        """What Nora started is paid now. Any other promise is withdrawn."""
        now = Deadline(0, read_clocks())
        debts = {
            key: debt.model_copy(update={"due": now}) if debt.tag == tag else debt
            for key, debt in self._debts.items()
            if debt.tag != tag or debt.lent
        }
        if debts != self._debts:
            self._save(debts, surely=debts.keys() != self._debts.keys())

    def waive(self, ids: Collection[str]) -> None:
        self._save({key: debt for key, debt in self._debts.items() if key not in ids})

    def supersede(self, outcomes: Iterable[Outcome]) -> None:
        """A later order has paid a debt, or has chosen another level to stay at."""
        debts = dict(self._debts)
        for outcome in (o for o in outcomes if o.verdict in PAID and o.id in debts):
            debt = debts[outcome.id]
            left = {
                name: value
                for name, value in debt.change.items()
                if name not in outcome.wanted or (name == "state" and outcome.wanted[name] != value)
            }
            if debt.lent and not left:
                del debts[outcome.id]
            elif debt.lent and left != debt.change:
                debts[outcome.id] = debt.model_copy(update={"change": left})
        if debts != self._debts:
            self._save(debts, surely=False)

    async def paid(self, tag: str) -> list[Outcome]:
        while any(debt.tag == tag for debt in self._debts.values()):
            await self._changed.wait()
        return [outcome for its_tag, outcome in self._outcomes.values() if its_tag == tag]

    async def run(self) -> None:
        while True:
            self._wake.clear()
            now = read_clocks()
            waits = {
                key: max(debt.due.left(now), self._retries.get(key, Retry()).at - now.steady)
                for key, debt in self._debts.items()
            }
            if ripe := {key: self._debts[key] for key, wait in waits.items() if wait <= 0}:
                await self._pay_all(ripe)
                continue
            # A device that is heard from again need not wait for its next turn.
            with self._house.states.listening(self._retries, self._heard), suppress(TimeoutError):
                async with asyncio.timeout(min(*waits.values(), LOOK_SECONDS) if waits else None):
                    await self._wake.wait()

    async def _pay_all(self, ripe: dict[str, Debt]) -> None:
        alike: dict[str, dict[str, Debt]] = {}
        for key, debt in ripe.items():
            alike.setdefault(json.dumps(debt.change, sort_keys=True), {})[key] = debt
        await asyncio.gather(*map(self._pay, alike.values()))

    async def _pay(self, debts: dict[str, Debt]) -> None:
        house, change = self._house, next(iter(debts.values())).change
        outcomes, error = {}, "I can't find it in the home"
        try:
            await house.ready()
            entities = [house.registry.entities[k] for k in debts if k in house.registry.entities]
            outcomes = {o.id: o for o in await house.control.change(entities, change, False)}
        except CallFailed as failure:
            error = str(failure)
        except Exception:  # Or no debt would ever be paid again.
            log.exception("A switch-off failed")
            error = "Something went wrong in me"
        left, unpaid = dict(self._debts), []
        for key, debt in debts.items():
            if left.get(key) is not debt:
                continue  # It was waived or renewed meanwhile.
            outcome = outcomes.get(key)
            if outcome and _is_final(outcome, house.registry.things.get(key)):
                self._outcomes[key] = debt.tag, outcome
                del left[key]
                continue
            if key not in self._retries:
                unpaid.append(
                    {"id": key, "name": debt.name, "outcome": outcome and asdict(outcome)}
                )
            tries = self._retries.get(key, Retry()).tries
            wait = min(LONGEST_RETRY_SECONDS, FIRST_RETRY_SECONDS * 2 ** min(tries, 10))
            answered = bool(outcome and outcome.reported)
            self._retries[key] = Retry(read_clocks().steady + wait, tries + 1, answered)
        if left.keys() != self._debts.keys():
            self._save(left, surely=False)
        if unpaid:
            with suppress(DiskFull):
                self._surface.report({"unpaid": unpaid, "change": change, "error": error})

    def _heard(self, key: str, reported: Values) -> None:
        if reported and key in self._retries and not self._retries[key].answered:
            self._retries[key] = self._retries[key]._replace(at=0, answered=True)
            self._wake.set()

    def _hurry(self) -> None:
        if self._retries and self._house.broker.connected:
            self._retries = dict.fromkeys(self._retries, Retry())
            self._wake.set()

    def _save(self, debts: dict[str, Debt], surely: bool = True) -> None:
        """Unless `surely`, a full disk is no obstacle: at worst, something is turned off twice."""
        try:
            self._surface.home.write(self._path, _DEBTS.dump_json(debts).decode())
            self._surface.home.sync()
        except BadInput as error:
            if surely:
                raise CallFailed(f"I can't save that promise: {error}") from None
        self._retries = {key: retry for key, retry in self._retries.items() if key in debts}
        self._debts = debts
        self._publish()
        self._wake.set()
        self._changed.set()
        self._changed = asyncio.Event()

    def _publish(self) -> None:
        surface = self._surface
        with suppress(DiskFull), surface.cell.transaction(synced=False):
            if self._debts or surface.belief("debts"):
                surface.believe("debts", _DEBTS.dump_python(self._debts, mode="json"))
            if self._debts:
                surface.report({"debts": len(self._debts)})


def _is_final(outcome: Outcome, thing: Thing | None) -> bool:
    # A bulb that is cut off at the wall must not go dark whenever it is next lit.
    forgiven = thing is not None and thing.kind == "light" and outcome.verdict != "unsent"
    return forgiven or outcome.verdict in (*PAID, *HOPELESS)
