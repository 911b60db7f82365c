"""Which of the scheduled items an order is about."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime

from nora.language.names import Names
from nora.scheduled import Kind, Scheduled
from supervisor.beliefs import Beliefs
from supervisor.meaning import content_words
from supervisor.skills.clock.orders import Order


def scheduled(kind: Kind, beliefs: Beliefs) -> list[Scheduled]:
    """In the order in which they were set."""
    return [Scheduled(**i.value) for i in beliefs.world_under(f"clock/schedule/{kind}").values()]


def ringing(beliefs: Beliefs) -> list[Scheduled]:
    return [Scheduled(**each["item"]) for each in beliefs.world("clock/ringing", [])]


def candidates(order: Order, beliefs: Beliefs, it: Iterable[str] = ()) -> list[Scheduled]:
    """`it` has the keys of what was set or changed last."""
    if order.kind is None:
        mentioned = [Scheduled(**item) for key in it if (item := beliefs.world(key))]
        return mentioned or (scheduled("timer", beliefs) if order.verb == "extend" else [])
    items = _fitting(order, scheduled(order.kind, beliefs), beliefs)
    if order.kind == "timer" and (order.everything or not items):
        items += _fitting(order, scheduled("request", beliefs), beliefs)
    if order.place is not None:
        by_due = order.kind != "timer" and order.place >= 0
        ordered = sorted(items, key=lambda item: item.due or 0) if by_due else items
        return ordered[order.place :][:1]
    if len(items) > 1 and order.verb in ("pause", "resume"):
        return [i for i in items if (i.due is None) == (order.verb == "resume")] or items
    return items


def _fitting(order: Order, items: list[Scheduled], beliefs: Beliefs) -> list[Scheduled]:
    if order.length:
        items = [item for item in items if item.length == order.length]
    if order.when:
        items = [item for item in items if _falls(item, order)]
    if not order.name:
        return items
    named = _named(order.name, items)
    here = order.name in (beliefs.settings.room.casefold(), "here")
    return named or (_fitting(replace(order, name=""), items, beliefs) if here else [])


def _named(name: str, items: list[Scheduled]) -> list[Scheduled]:
    if exact := [item for item in items if item.name == name]:
        return exact
    wanted = content_words(name)
    if wanted and (containing := [i for i in items if wanted <= content_words(i.name)]):
        return containing
    alike = Names({item.name: item.name for item in items if item.name}).find(name).values
    return [item for item in items if item.name in alike]


def _falls(item: Scheduled, order: Order) -> bool:
    when, moment = order.when, datetime.fromtimestamp(item.due or 0)
    rule = item.rule
    at = rule.at if rule else moment.time().replace(second=0, microsecond=0)
    if when.times and at not in when.candidates():
        return False
    if when.part and not when.times and (at.hour < 12) != (when.part == "morning"):
        return False
    if when.on:
        return moment.date() == when.on or bool(
            rule and moment.date() < when.on and rule.falls_on(when.on)
        )
    if when.weekdays:
        return bool(rule and set(rule.weekdays) & set(when.weekdays))
    return item.recurs or not (when.repeats or when.every)
