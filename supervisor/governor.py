"""The governor: whether a goal is advancing, blocked, or spinning. Pure; time is an argument."""

import hashlib
import json
from collections.abc import Sequence
from enum import StrEnum

from nora.bus.wire import EffectorSpec
from nora.settings.governor import Limits
from supervisor.decision import Create, Decision

GRACE_SECONDS = 5  # A surface enforces its own limit; this catches one that has frozen.
ACTIONS_KEPT = 3


class Verdict(StrEnum):
    PROCEED = "proceed"
    WAIT = "wait"
    HUNG = "hung"
    REPEATING = "repeating"
    OVER_BUDGET = "over budget"
    UNANSWERED = "unanswered"


def patience(spec: EffectorSpec, limits: Limits) -> float | None:
    """How long a call in flight may show no progress. None for a watch."""
    if spec.endless:
        return None
    return limits.blocked_seconds if spec.timeout is None else spec.timeout + GRACE_SECONDS


def while_blocked(hung_at: float, now: float) -> Verdict:
    """A goal with a call in flight gets no cycle, so it spends no budget and makes no call."""
    return Verdict.HUNG if now >= hung_at else Verdict.WAIT


def before_cycle(cycles: int, limits: Limits) -> Verdict:
    return Verdict.OVER_BUDGET if cycles >= limits.cycles else Verdict.PROCEED


def action_of(decision: Decision) -> str | None:
    """A fingerprint of what a Decision does, whatever it says or the order it says it in."""
    steps = [json.dumps([tool.name, tool.args], sort_keys=True) for tool in decision.tools]
    steps += [op.model_dump_json() for op in decision.goals if isinstance(op, Create)]
    return hashlib.sha256(str(sorted(steps)).encode()).hexdigest()[:12] if steps else None


def on_proposal(action: str | None, earlier: Sequence[str]) -> Verdict:
    """A-A and A-B-A-B are stagnation. A-B-A is a look, a change and a second look."""
    same_again = list(earlier[-1:]) == [action]
    alternating = len(earlier) >= 3 and earlier[-2] == action and earlier[-3] == earlier[-1]
    return Verdict.REPEATING if same_again or alternating else Verdict.PROCEED
