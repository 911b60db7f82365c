"""One entity's configuration in Home Assistant's discovery, with its abbreviations spelt out."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from nora.settings.home import checked_topic
from surfaces.home.entity import (
    UNKNOWN,
    Entity,
    Message,
    Publication,
    Reader,
    is_nothing,
    number,
    one_each,
)
from surfaces.home.templates import Template, command_template, extractor
from surfaces.home.topics import checked_filter

# An abbreviated key is nearly always the full key with each word shortened.
_WORDS = {
    "aft": "after", "avail": "available", "avty": "availability", "b": "blue", "bri": "brightness",
    "cat": "category", "cdev": "child_device", "cdevs": "child_devices", "cla": "class",
    "clr": "color", "clrm": "color_mode", "cls": "close", "clsd": "closed", "cmd": "command",
    "cmps": "components", "cns": "connections", "cod": "code", "curr": "current",
    "def": "default", "dev": "device", "dis": "disarm", "discvry": "discovery", "dly": "delay",
    "e": "encoding", "ent": "entity", "exp": "expire", "feat": "features", "form": "format",
    "g": "green", "grp": "group", "hi": "high", "ids": "identifiers", "jam": "jammed",
    "k": "kelvin", "lo": "low", "meas": "measurement", "med": "medium", "migr": "migrate",
    "mirs": "mireds", "nite": "night", "obj": "object", "p": "platform", "pct": "percentage",
    "pl": "payload", "pos": "position", "pow": "power", "pr": "preset", "r": "red",
    "req": "required", "rng": "range", "rst": "reset", "sa": "suggested_area", "scl": "scale",
    "spd": "speed", "spds": "speeds", "stat": "state", "sup": "supported", "t": "topic",
    "tpl": "template", "uniq": "unique", "unlk": "unlock", "val": "value",
    "vis": "visible_by_default",
}  # fmt: skip
_KEYS = {
    "en": "enabled_by_default",
    "sup_clrm": "supported_color_modes",
    "pos": "reports_position",
    "curr_temp_t": "current_temperature_topic",
    "curr_temp_tpl": "current_temperature_template",
    "temp_step": "temp_step",
    "json_attr_t": "json_attributes_topic",
    "pl_arm_custom_b": "payload_arm_custom_bypass",
}
_PLAIN_WORDS = frozenset({"on", "true", "1", "yes", "open", "online"})

Setters = dict[str, Callable[[Any], Publication]]


def spelt_out(config: Mapping[str, Any]) -> dict[str, Any]:
    def in_full(key: str) -> str:
        first, *others = (_WORDS.get(word, word) for word in key.split("_"))
        return "_".join(["temperature" if first == "temp" else first, *others])

    return {_KEYS.get(key) or in_full(key): value for key, value in config.items()}


def as_list(value: Any) -> list[Any]:
    """Home Assistant takes one item wherever it takes a list."""
    return value if isinstance(value, list) else [] if value is None else [value]


def member(text: str, name: str) -> str:
    """Some platforms take a JSON object in place of a bare value. Empty if it lacks this one."""
    return str(json.loads(text).get(name, "")) if text.startswith("{") else text


def meaning(reports: Mapping[str, str], shared: bool = False) -> Callable[[str], Any]:
    """Reads a state, given how each is reported. Any other word ends the state.

    Unless the topic may be `shared`, and this entity has codes of its own: a radio bridge sends
    the codes of all its sensors to one topic.
    """
    words = {said.casefold(): state for state, said in reports.items()}
    words |= {said: state for state, said in reports.items()}
    coded = shared and _PLAIN_WORDS.isdisjoint(words)

    def read(text: str) -> Any:
        other = None if coded and not is_nothing(text) else UNKNOWN
        return words.get(text) or words.get(text.casefold(), other)

    return read


def settable(entity: Entity, setters: Setters) -> None:
    entity.command = one_each(setters)
    entity.thing.can = [name for name in setters if name != "state"]


@dataclass
class Config:
    values: dict[str, Any]
    unused: dict[str, str] = field(default_factory=dict)  # Each part left out, and why.
    on_change: Callable[[], None] = lambda: None  # For when a report alters the thing itself.

    def __or__(self, more: dict[str, Any]) -> "Config":
        return replace(self, values=self.values | more)

    def get(self, key: str, default: Any = None) -> Any:
        return self.values.get(key, default)

    def text(self, key: str, default: str = "") -> str:
        value = self.values.get(key)
        return default if value is None else str(value)

    def number(self, key: str, default: float) -> float:
        try:
            return number(self.text(key) or default)
        except ValueError:
            raise ValueError(f"its {key} is not a number") from None

    def flag(self, key: str, default: bool = False) -> bool:
        return self.text(key, str(default)).lower() in ("true", "1", "yes", "on", "enable")

    @property
    def is_zwave(self) -> bool:
        return self.text("unique_id").startswith("zwave")

    def topic(self, key: str) -> str:
        """Empty if there is none. `~` at either end stands for the base topic."""
        if not (topic := self.text(key)):
            return ""
        if topic.startswith("~"):
            topic = self.text("~") + topic[1:]
        elif topic.endswith("~"):
            topic = topic[:-1] + self.text("~")
        sent_to = key.endswith(("command_topic", "set_position_topic"))
        return checked_topic(topic) if sent_to else checked_filter(topic)

    def reader(
        self, attribute: str, topic: str, templates: str, then: Callable[[str], Any]
    ) -> list[Reader]:
        """`templates` lists the keys that may hold its template, the best first."""
        if not self.topic(topic):
            return []
        source = next(filter(None, map(self.text, templates.split())), "")
        extract = extractor(source)
        # As in Home Assistant, a bare word does in place of JSON. A last will is often one.
        lenient = "value_json" in source and attribute.startswith(("state", "online"))

        def read(message: Message) -> Any:
            text = extract(message) or (message.text if lenient and message.json is None else "")
            try:
                return then(text) if text else None
            except ValueError:
                return UNKNOWN

        return [Reader(self.topic(topic), attribute, read)]

    def sender(self, topic: str, template_key: str = "") -> Callable[..., Publication]:
        """Makes the message that sends a value, through the command template if there is one."""
        destination, source = self.topic(topic), self.text(template_key)
        render: Template = command_template(source) if source else lambda value, **_: str(value)
        return lambda value, **variables: (destination, render(value=value, **variables))
