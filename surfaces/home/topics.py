"""Looking a topic up among MQTT's filters, which may hold `+` and `#`."""

from typing import Any, Generic, TypeVar

from paho.mqtt.matcher import MQTTMatcher

T = TypeVar("T")


def is_wild(topic: str) -> bool:
    return "+" in topic or "#" in topic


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
