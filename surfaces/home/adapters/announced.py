"""One entity's configuration in Home Assistant's discovery, with its abbreviations spelt out."""

from collections.abc import Callable, Mapping
from typing import Any

from nora.settings.home import checked_topic
from surfaces.home.entity import Message, Publication, Reader, number
from surfaces.home.templates import Template, command_template, extractor

# An abbreviated key is nearly always the full key with each word shortened.
_WORDS = {
    "avail": "available", "avty": "availability", "b": "blue", "bri": "brightness", "cla": "class",
    "clr": "color", "clrm": "color_mode", "cls": "close", "clsd": "closed", "cmd": "command",
    "cmps": "components", "cns": "connections", "cod": "code", "curr": "current", "dev": "device",
    "dis": "disarm", "g": "green", "ids": "identifiers", "k": "kelvin", "mirs": "mireds",
    "p": "platform", "pct": "percentage", "pl": "payload", "pos": "position", "r": "red",
    "req": "required", "rng": "range", "sa": "suggested_area", "scl": "scale", "spd": "speed",
    "stat": "state", "sup": "supported", "t": "topic", "tpl": "template", "uniq": "unique",
    "unlk": "unlock", "val": "value", "meas": "measurement", "ent": "entity", "cat": "category",
    "hum": "humidity",
}  # fmt: skip
_KEYS = {
    "en": "enabled_by_default",
    "sup_clrm": "supported_color_modes",
    "pos": "reports_position",
    "curr_temp_t": "current_temperature_topic",
    "curr_temp_tpl": "current_temperature_template",
    "temp_cmd_t": "temperature_command_topic",
    "temp_cmd_tpl": "temperature_command_template",
    "temp_stat_t": "temperature_state_topic",
    "temp_stat_tpl": "temperature_state_template",
    "temp_unit": "temperature_unit",
}


def spelt_out(config: Mapping[str, Any]) -> dict[str, Any]:
    return {
        _KEYS.get(key) or "_".join(_WORDS.get(word, word) for word in key.split("_")): value
        for key, value in config.items()
    }


class Config:
    def __init__(self, values: dict[str, Any]) -> None:
        self.values, self.get = values, values.get

    def text(self, key: str, default: str = "") -> str:
        value = self.values.get(key)
        return default if value is None else str(value)

    def number(self, key: str, default: float) -> float:
        return number(self.values.get(key, default))

    def flag(self, key: str, default: bool = False) -> bool:
        return self.text(key, str(default)).lower() in ("true", "1", "yes", "on")

    def topic(self, key: str) -> str:
        """Empty if there is none. `~` at either end stands for the base topic."""
        if not (topic := self.text(key)):
            return ""
        if topic.startswith("~"):
            topic = self.text("~") + topic[1:]
        elif topic.endswith("~"):
            topic = topic[:-1] + self.text("~")
        return checked_topic(topic)

    def reader(
        self, attribute: str, topic: str, templates: str, then: Callable[[str], Any]
    ) -> list[Reader]:
        """`templates` lists the keys that may hold its template, the best first."""
        if not self.topic(topic):
            return []
        extract = extractor(next(filter(None, map(self.text, templates.split())), None))

        def read(message: Message) -> Any:
            return then(text) if (text := extract(message)) else None

        return [Reader(self.topic(topic), attribute, read)]

    def sender(self, topic: str, template_key: str = "") -> Callable[..., Publication]:
        """Makes the message that sends a value, through the command template if there is one."""
        destination, source = self.topic(topic), self.text(template_key)
        render: Template = command_template(source) if source else lambda value, **_: str(value)
        return lambda value, **variables: (destination, render(value=value, **variables))
