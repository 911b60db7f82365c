"""Looking a topic up among MQTT's filters, which may hold `+` and `#`."""

from typing import Any, Generic, TypeVar

from paho.mqtt.matcher import MQTTMatcher

from nora.settings.home import checked_topic

T = TypeVar("T")


def is_wild(topic: str) -> bool:
    return "+" in topic or "#" in topic


def checked_filter(topic: str) -> str:
    """A malformed one makes a broker hang up."""
    levels = topic.split("/")
    wild = [level for level in levels if is_wild(level)]
    if set(wild) - {"+", "#"} or "#" in levels[:-1]:
        raise ValueError("a topic's + must be a whole level, and its # the last")
    if len(wild) == len([level for level in levels if level]):
        raise ValueError("a topic of nothing but wildcards would match every device")
    checked_topic(topic.replace("+", "_").replace("#", "_"))
    return topic


class Filters(Generic[T]):
    def __init__(self) -> None:
        self._filed: dict[str, list[T]] = {}
        self._wild: Any = MQTTMatcher()  # type: ignore[no-untyped-call]

    def add(self, topic: str, item: T) -> None:
        items = self._filed.setdefault(topic, [])
        items.append(item)
        if is_wild(topic):
            self._wild[topic] = items

    def matching(self, topic: str) -> list[T]:
        wild = (item for items in self._wild.iter_match(topic) for item in items)
        return [*self._filed.get(topic, ()), *wild]
