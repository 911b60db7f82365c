"""A made effector's one way to the world: calls that its own caller could have made."""

import asyncio
from typing import Any

from nora.bus.async_caller import AsyncCaller
from nora.bus.invocation import Invocation
from nora.bus.wire import Authority, Call, EffectorSpec, surface_of, texts_in
from nora.errors import CallFailed
from nora.policy import VOICE, WORKSHOP
from surfaces.workshop.made import Made

AT_ONCE = 32
ONLY_FOR_PEOPLE = ("home.settle", "home.waive")


class WouldChange(Exception):
    """Ends a trial, which nobody has asked to change anything."""


def usable(bus: AsyncCaller, effector: str) -> EffectorSpec:
    if surface_of(effector) in (VOICE, WORKSHOP) or effector in ONLY_FOR_PEOPLE:
        raise CallFailed(f"A made effector cannot call {effector}", "refused")
    if (spec := bus.effectors.get(effector)) is None:
        if any(surface_of(name) == surface_of(effector) for name in bus.effectors):
            raise CallFailed(f"There is no {effector}", "invalid")
        raise CallFailed(f"The {surface_of(effector)} surface isn't running")
    if spec.kind == "guarded":
        raise CallFailed(f"{effector} needs confirming, so only a goal can call it", "refused")
    if spec.endless:
        raise CallFailed(f"{effector} never ends, so only a goal can call it", "refused")
    return spec


class Reach:
    """For one run of one made effector."""

    def __init__(self, bus: AsyncCaller, made: Made, call: Invocation, trial: bool) -> None:
        self._bus, self._made, self._call, self._trial = bus, made, call, trial
        self._authority = _authority(made, call, trial)
        self._places = asyncio.Semaphore(AT_ONCE)
        self._one_question = asyncio.Lock()

    async def call(self, effector: str, args: dict[str, Any]) -> Any:
        self._check(effector, args)
        return await self._send(effector, args)

    async def call_each(self, effector: str, each: list[dict[str, Any]]) -> list[dict[str, Any]]:
        """The code can handle a call that fails. One that oversteps ends the code."""
        for args in each:
            self._check(effector, args)

        async def outcome(args: dict[str, Any]) -> dict[str, Any]:
            try:
                return {"value": await self._send(effector, args)}
            except CallFailed as failure:
                return {"error": str(failure)}

        return await asyncio.gather(*map(outcome, each))

    def _check(self, effector: str, args: dict[str, Any]) -> None:
        if effector not in self._made.uses:
            raise CallFailed(f"The code does not name {effector[:80]} in a call", "refused")
        spec = usable(self._bus, effector)
        if objection := self._authority and self._authority.objection(spec, args):
            raise CallFailed(objection, "refused")
        if spec.kind != "reads" and self._made.kind == "reads":
            raise CallFailed(f"{effector} would change something, and this only reads", "refused")
        if spec.kind != "reads" and self._trial:
            raise WouldChange(effector)

    async def _send(self, effector: str, args: dict[str, Any]) -> Any:
        async with self._places:
            while self._call.paused:
                await self._call.steered()
            self._check(effector, args)  # Its surface may have restarted, with other kinds.
            nested = Call(effector, args, authority=self._authority)
            steering = asyncio.create_task(self._pass_on_steering(nested))
            try:
                return await self._bus.call(nested, self._progress, self._ask)
            except CallFailed as failure:
                # Passed on as they are, these would say that the workshop went, or was late.
                if failure.code in ("gone", "late"):
                    raise CallFailed(str(failure)) from None
                raise
            finally:
                steering.cancel()

    async def _pass_on_steering(self, nested: Call) -> None:
        while True:
            await self._call.steered()
            nested.paused, nested.notes = self._call.paused, self._call.call.notes
            self._bus.restate(nested)

    def _progress(self, report: Any) -> None:
        self._call.progress(**report)

    async def _ask(self, question: dict[str, Any]) -> str:
        async with self._one_question:
            return await self._call.ask(**question, acted=self._made.kind == "changes")


def _authority(made: Made, call: Invocation, trial: bool) -> Authority | None:
    """A goal's own, if a model calls. If a person does, a model's code keeps its maker's hosts."""
    if given := call.call.authority:
        # A stored check's host is one that the owner named, or it would have failed its trial.
        return Authority(given.effectors, given.hosts + ([] if trial else texts_in(made.args)))
    if made.hosts is None:
        return None
    return Authority(made.uses, made.hosts + texts_in(made.args) + texts_in(call.call.args))
