"""Promised switch-offs. Each is on disk before its device is started, and until it is paid.

They are in a file of their own, so that neither a damaged cell nor a restore adds or loses one.
"""

import asyncio
import json
import logging
from collections import deque
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import asdict

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from nora.deadline import Deadline, read_clocks
from nora.devices import Values
from nora.errors import BadInput, CallFailed, DiskFull
from nora.surface import Surface
from surfaces.home.control import Outcome
from surfaces.home.house import House

FILE = "debts.json"
MAX_DEBTS = 10_000
FIRST_RETRY_SECONDS, LONGEST_RETRY_SECONDS = 2, 300
LIGHT_TRIES = 8  # Nine minutes. A bulb that is cut at the wall must not go dark when next lit.
LOOK_SECONDS = 30  # After a reboot the wall clock counts too, and it may be set meanwhile.
FINAL = ("done", "moving", "sent", "unable", "range")

log = logging.getLogger(__name__)


class Debt(BaseModel):
    id: str  # The thing's.
    name: str
    change: Values
    due: Deadline
    tag: str  # The order that it comes from.
    lent: bool  # Nora started it, so a stop pays it at once.
    tries: int = Field(0, exclude=True)
    retry_at: float | None = Field(None, exclude=True)
    answered: bool = Field(False, exclude=True)  # With something else: no report will hurry it.


_DEBTS = TypeAdapter(list[Debt])


class Debts:
    def __init__(self, surface: Surface, house: House) -> None:
        self._surface, self._house, self._path = surface, house, surface.home.root / FILE
        self._debts: list[Debt] = []
        self._payments: deque[tuple[str, Outcome]] = deque(maxlen=MAX_DEBTS)  # With their tags.
        self._changed, self._wake = asyncio.Event(), asyncio.Event()
        try:
            self._debts = _DEBTS.validate_json(self._path.read_bytes())
        except FileNotFoundError:
            pass
        except (ValidationError, OSError):
            log.error("%s is damaged, so its copy in the cell is used", self._path)
            self._debts = _DEBTS.validate_python(surface.belief("debts", []))
        self._publish()
        house.on_rebuild.append(self._hurry)
        house.on_connection.append(self._hurry)

    def owe(self, outcomes: Iterable[Outcome], seconds: float, tag: str, lent: bool) -> None:
        """Each promise keeps its own time, except that a second "for a while" renews the first."""
        due, new = Deadline(seconds, read_clocks()), {outcome.id: outcome for outcome in outcomes}
        debts = []
        for old in self._debts:
            outcome = new.get(old.id)
            if outcome and lent and old.lent and old.change.keys() == outcome.owed.keys():
                outcome.owed = old.change  # What it was before the first.
            elif not (outcome and old.tag == tag):
                debts.append(old)
        for key, outcome in new.items():
            terms = {"change": outcome.owed, "due": due, "tag": tag, "lent": lent}
            debts.append(Debt(id=key, name=outcome.name, **terms))
        if len(debts) > MAX_DEBTS:
            raise CallFailed(f"I can keep {MAX_DEBTS:,} promises to switch off at most", "refused")
        self._save(debts)

    def call_off(self, tag: str) -> None:
        """What Nora started is paid now. Any other promise is withdrawn."""
        if its := [debt for debt in self._debts if debt.tag == tag]:
            for debt in its:
                debt.due = Deadline(0, read_clocks()) if debt.lent else debt.due
            kept = [debt for debt in self._debts if debt.tag != tag or debt.lent]
            self._save(kept, surely=len(kept) < len(self._debts))

    def waive(self, ids: Collection[str]) -> None:
        self._save([debt for debt in self._debts if debt.id not in ids])

    def follow(self, outcomes: Iterable[Outcome]) -> None:
        """Once a boost has been turned down past its old level, it is not to be raised to that."""
        by_id, moved = {o.id: o for o in outcomes if o.verdict == "done"}, False
        for debt in (debt for debt in self._debts if debt.id in by_id):
            wanted, before = by_id[debt.id].wanted, by_id[debt.id].before
            for name in (debt.change.keys() & wanted.keys() & before.keys()) - {"state", "colour"}:
                if (wanted[name] - debt.change[name]) * (before[name] - debt.change[name]) <= 0:
                    debt.change, moved = debt.change | {name: wanted[name]}, True
        if moved:
            self._save(self._debts, surely=False)

    async def paid(self, tag: str) -> list[Outcome]:
        while any(debt.tag == tag for debt in self._debts):
            await self._changed.wait()
        return [outcome for its_tag, outcome in self._payments if its_tag == tag]

    async def run(self) -> None:
        while True:
            self._wake.clear()
            now, ripe = read_clocks(), dict[str, list[Debt]]()
            waits = [max(d.due.left(now), (d.retry_at or 0) - now.steady) for d in self._debts]
            for debt in (debt for debt, wait in zip(self._debts, waits, strict=True) if wait <= 0):
                ripe.setdefault(json.dumps(debt.change, sort_keys=True), []).append(debt)
            if ripe:
                await asyncio.gather(*map(self._pay, ripe.values()))
                continue
            # A device that is heard from again need not wait for its next turn.
            late = (debt.id for debt in self._debts if debt.retry_at is not None)
            with self._house.states.listening(late, self._heard), suppress(TimeoutError):
                async with asyncio.timeout(min(*waits, LOOK_SECONDS) if waits else None):
                    await self._wake.wait()

    async def _pay(self, debts: list[Debt]) -> None:
        """They all owe the same change."""
        house, change = self._house, debts[0].change
        outcomes, error = {}, "I can't find it in the home"
        ended = {id(debt) for debt in debts if self._would_start_it(debt)}
        debts = [debt for debt in debts if id(debt) not in ended]
        try:
            await house.ready()
            known = house.registry.entities
            entities = [known[key] for key in {debt.id for debt in debts} if key in known]
            outcomes = {o.id: o for o in await house.control.change(entities, change, False)}
        except CallFailed as failure:
            error = str(failure)
        except Exception:  # Or no debt would ever be paid again.
            log.exception("A switch-off failed")
            error = "Something went wrong in me"
        unpaid, standing = [], set(map(id, self._debts))  # One may have been waived meanwhile.
        for debt in (debt for debt in debts if id(debt) in standing):
            outcome = outcomes.get(debt.id)
            if outcome and (outcome.verdict in FINAL or self._is_forgiven(debt)):
                self._payments.append((debt.tag, outcome))
                ended.add(id(debt))
                continue
            if debt.retry_at is None:
                told = outcome and asdict(outcome)
                unpaid.append({"id": debt.id, "name": debt.name, "outcome": told})
            wait = min(LONGEST_RETRY_SECONDS, FIRST_RETRY_SECONDS * 2 ** min(debt.tries, 10))
            debt.retry_at, debt.tries = read_clocks().steady + wait, debt.tries + 1
            debt.answered = bool(outcome and outcome.reported)
        if ended:
            self._save([debt for debt in self._debts if id(debt) not in ended], surely=False)
        if unpaid:
            with suppress(DiskFull):
                self._surface.report({"unpaid": unpaid, "change": change, "error": error})

    def _kind(self, debt: Debt) -> str:
        thing = self._house.registry.things.get(debt.id)
        return thing.kind if thing else ""

    def _would_start_it(self, debt: Debt) -> bool:
        """A lamp that has been turned off since comes on again if it is given its old level."""
        is_off = self._house.states.values(debt.id).get("state") == "off"
        return is_off and "state" not in debt.change and self._kind(debt) in ("light", "fan")

    def _is_forgiven(self, debt: Debt) -> bool:
        return debt.tries >= LIGHT_TRIES and self._kind(debt) == "light"

    def _heard(self, key: str, reported: Values) -> None:
        for debt in self._debts if reported else ():
            if debt.id == key and debt.retry_at and not debt.answered:
                debt.retry_at, debt.answered = 0, True
                self._wake.set()

    def _hurry(self) -> None:
        for debt in self._debts if self._house.broker.connected else ():
            if debt.retry_at:
                debt.retry_at, debt.tries = 0, 0
                self._wake.set()

    def _save(self, debts: list[Debt], surely: bool = True) -> None:
        """Unless `surely`, a full disk is no obstacle: at worst, something is turned off twice."""
        try:
            self._surface.home.write(self._path, _DEBTS.dump_json(debts).decode())
            self._surface.home.sync()
        except BadInput as error:
            if surely:
                raise CallFailed(f"I can't save that promise: {error}") from None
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
