"""What Nora says about timers, alarms and reminders."""

from datetime import date, datetime
from typing import Any

from nora.language.durations import say_duration
from nora.language.phrasing import count, listing, sentence
from nora.language.times import say_day, say_time
from nora.scheduled import Scheduled
from supervisor.decision import Decision, alert, say
from supervisor.skills.clock.orders import Order

NAMED_ALOUD = 6
URGENT_SECONDS = 600  # What was missed longer ago can wait for a gap, or for the morning.


def _moment(due: float, now: float) -> str:
    moment = datetime.fromtimestamp(due)
    return f"{say_time(moment.time())} {say_day(moment.date(), date.fromtimestamp(now))}"


def time_left(item: Scheduled, now: float) -> str:
    left = max(1, item.seconds_left(now))
    return say_duration(round(left / 60) * 60 if left >= 3_600 else left)


def timing(item: Scheduled, now: float) -> str:
    """ "at 7 AM on weekdays", "in 5 minutes", "every 2 hours"."""
    if item.rule:
        return f"at {item.rule.say(date.fromtimestamp(now))}"
    return f"every {say_duration(item.length)}" if item.repeats else f"in {time_left(item, now)}"


def described(item: Scheduled, now: float) -> str:
    """Enough to tell it from the others."""
    if item.kind == "timer" and not item.rule:
        return item.label
    label = f"{item.name} {item.kind}".strip() if item.kind in ("alarm", "routine") else item.label
    return f"{label} {timing(item, now)}"


def confirmation(item: Scheduled, now: float) -> str:
    when = timing(item, now) if item.rule or item.repeats else f"in {say_duration(item.length)}"
    if item.kind == "reminder":
        return " ".join(f"I'll remind you {when} {item.name}".split()) + "."
    if item.kind == "request":
        return sentence(f"{when}, I'll do this: {item.name}")
    when += " from now" * (item.kind == "alarm" and not item.rule and not item.repeats)
    when = when if item.repeats else f"for {when.partition(' ')[2]}"
    return sentence(f"{item.name} {item.kind} set {when}")


def changed(effector: str, items: list[Scheduled], seconds: float, now: float) -> str:
    if effector == "silence":
        return "Stopped."
    if not items or effector == "set":
        return " ".join(confirmation(item, now) for item in items)
    item = items[0]
    if effector == "snooze":
        return f"Snoozed for {say_duration(item.length)}."
    what = f"your {item.label}" if len(items) == 1 else count(len(items), item.kind)
    if effector == "cancel":
        return f"Cancelled {f'your {described(item, now)}' if len(items) == 1 else what}."
    if effector == "skip":
        return f"I'll skip {what} once. It next rings at {_moment(item.due or now, now)}."
    left = f" It has {time_left(item, now)} left." if len(items) == 1 else ""
    if effector == "extend":
        amount = say_duration(abs(seconds))
        return (
            f"Added {amount} to {what}." if seconds > 0 else f"Took {amount} off {what}."
        ) + left
    return f"{'Paused' if effector == 'pause' else 'Resumed'} {what}.{left}"


def status(items: list[Scheduled], now: float) -> str:
    def one(item: Scheduled) -> str:
        if item.kind == "timer" and not item.rule:
            held = "is paused with" if item.due is None else "has"
            return f"Your {item.label} {held} {time_left(item, now)} left."
        skipped = item.local and item.rung and item.rung[-1] > date.fromtimestamp(now)
        then = f", next at {_moment(item.due or now, now)}" if skipped else ""
        words = described(item, now)
        return f"You have {'an' if words[0] in 'aeiou' else 'a'} {words}{then}."

    soonest = sorted(items, key=lambda item: item.seconds_left(now))[:NAMED_ALOUD]
    total = f"You have {count(len(items), items[0].kind)}. Here are the next {NAMED_ALOUD}. "
    return total * (len(items) > NAMED_ALOUD) + " ".join(map(one, soonest))


def none_such(order: Order, others: list[Scheduled], now: float) -> str:
    if not others:
        return f"You have no {order.kind}s."
    if order.verb == "ask" and order.when:
        return f"You have no {order.kind} then."
    have = listing([f"your {described(item, now)}" for item in others], most=3)
    return f"You have no such {order.kind}, only {have}."


def announcement(events: list[dict[str, Any]], now: float) -> Decision:
    """One line for all that rings, and one for all that was missed."""
    due = [(Scheduled(**event["item"]), event["missed"], event["late"]) for event in events]
    rang = [item for item, missed, _ in due if not missed and item.kind in _RINGS]
    lines = list(dict.fromkeys(_RINGS[item.kind](item) for item in rang))
    more = f" And {len(lines) - NAMED_ALOUD} more." * (len(lines) > NAMED_ALOUD)
    decision = alert(" ".join(lines[:NAMED_ALOUD]) + more) if lines else Decision()
    for cause, opening in (("off", "While I was off"), ("jump", "The clock jumped, so")):
        lost = [(item, late) for item, missed, late in due if missed == cause]
        if lost:
            names = [f"your {i.label}, due at {_moment(now - late, now)}" for i, late in lost]
            urgent = min(late for _, late in lost) < URGENT_SECONDS
            decision += (alert if urgent else say)(f"{opening} I missed {listing(names, most=4)}.")
    return decision


_RINGS = {
    "timer": lambda item: f"Your {item.label} is done.",
    "alarm": lambda item: f"This is your {item.label}.",
    "reminder": lambda item: f"This is your {item.label}.",
}
