"""The first generation of Shelly devices, under `shellies/`."""

import re
from typing import Any

from nora.settings.home import checked_topic
from surfaces.home.adapters.first_shelly_channels import BROKEN, SENSORS, entities, last_word
from surfaces.home.adapters.shelly_devices import (
    MAX_DEVICES,
    MAX_SLEEPERS,
    Stems,
)
from surfaces.home.entity import (
    Adapter,
    Link,
    Message,
    figure,
    hardware,
)

HOTTEST_CELSIUS = 60  # The top of these sensors' range.
# A custom prefix may hold slashes, so a topic is told by its end.
_TOPIC = re.compile(
    r"(shellies/.+?)/(online|announce|info|status|valve/0/state|(?:relay|roller)/\d|roller/\d/pos"
    r"|(?:light|white|color)/\d/status|(?:relay|relay/\d|emeter/\d)/power|sensor/\w+"
    r"|(?:input|ext_switch|ext_temperature|ext_humidity|adc)/\d)"
)
# Channels of two modes never exist together, though a broker may retain both.
_RIVALS = {"relay": "roller", "roller": "relay", "white": "color", "color": "white"}


class FirstShelly(Adapter):
    """These devices list no channels, so each is learnt from its first report."""

    source = "Shelly"

    def __init__(self, link: Link) -> None:
        super().__init__(link)
        self._stems = Stems(link, "shelly/first_stems")
        link.subscribe(["shellies/#"])
        # One that sleeps cannot be asked, and may be silent for a day.
        self._sleepers: dict[str, Any] = link.recall("shelly/first_sleepers") or {}
        # By prefix: each channel with its mode, its `unit` and its `mac`.
        self._devices: dict[str, dict[str, str]] = dict(self._sleepers)
        for prefix in self._devices:
            self._show(prefix)

    def connected(self) -> None:
        """By default they retain nothing, and can be set to report only what changes."""
        for request in ("announce", "update"):
            self.link.publish("shellies/command", request)

    def hear(self, message: Message) -> None:
        if not message.topic.startswith("shellies/"):
            return
        if found := _TOPIC.fullmatch(message.topic):
            with self.skipping(message.topic):
                self._heard(checked_topic(found[1]), found[2], message)

    def _heard(self, prefix: str, subject: str, message: Message) -> None:
        known = self._devices.get(prefix, {})
        if not message.payload:
            rest = {name: fact for name, fact in known.items() if subject not in (name, "online")}
            self._update(prefix, rest)
        elif subject == "online":
            if message.text == "true":
                self.link.publish(f"{prefix}/command", "update")
        elif subject in ("announce", "info"):
            about = message.announcement()
            if about.get("gen"):
                return  # A later generation, with a prefix in this style.
            mac = hardware(about.get("mac") or "")[:40]
            if mac and not message.retained and (former := self._stems.place(mac, prefix)):
                known = self._devices.get(former, {}) | known
                self._update(former, {})
            unit = (about.get("tmp") or {}).get("units")
            facts = {"mac": mac, "unit": unit if unit in ("C", "F") else ""}
            self._update(prefix, known | {name: fact for name, fact in facts.items() if fact})
        elif facts := _facts(subject, message, known):
            rival = _RIVALS.get(_channel_kind(subject))
            rivals = {name for name in known if _channel_kind(name) == rival}
            if not (rivals and message.retained):
                self._update(prefix, {n: f for n, f in known.items() if n not in rivals} | facts)

    def _update(self, prefix: str, facts: dict[str, str]) -> None:
        if facts == self._devices.get(prefix, {}):
            return
        if prefix not in self._devices and len(self._devices) >= MAX_DEVICES:
            raise ValueError(f"there are already {MAX_DEVICES:,} Shellies")
        self._devices[prefix] = facts
        if not facts:
            del self._devices[prefix]
        sleeps = self._show(prefix)
        if self._sleepers.pop(prefix, None) or sleeps:
            if sleeps and len(self._sleepers) < MAX_SLEEPERS:
                self._sleepers[prefix] = facts
            self.link.keep("shelly/first_sleepers", self._sleepers)

    def _show(self, prefix: str) -> bool:
        """Whether it sleeps."""
        made = list(entities(prefix, self._stems.of(prefix), self._devices.get(prefix, {})))
        self.announce(prefix, made)
        return any(entity.lapses for entity in made)


def _facts(subject: str, message: Message, known: dict[str, str]) -> dict[str, str]:
    """What a report shows of its channel, apart from its value."""
    if subject == "valve/0/state" and message.text != "not_connected":
        raise ValueError("Nora does not handle a Shelly's gas valve")
    if subject == "status":
        if "target_t" in (report := message.announcement()):
            raise ValueError("Nora does not handle Shelly's radiator valves")
        fields = [name for name in ("motion", "lux", "bat", "tmp") if name in report]
        unit = (report.get("tmp") or {}).get("units") if "motion" in fields else None
        facts = {subject: " ".join(fields)} if "motion" in fields else {}
        return facts | ({"unit": unit} if unit in ("C", "F") else {})
    if subject.endswith("/status"):
        return {subject: "gain" if message.announcement().get("mode") == "color" else "brightness"}
    if subject.endswith("/pos"):
        return {subject.removesuffix("/pos"): "uncalibrated" * (message.text == "-1")}
    if subject == "sensor/temperature" and "unit" not in known:
        # Only `info` names the unit, and old firmware sends none.
        value = figure(message.text)
        if isinstance(value, float) and HOTTEST_CELSIUS < value < BROKEN:
            return {subject: "", "unit": "F"}
    if last_word(subject) in (*SENSORS, "relay", "roller"):
        return {subject: known.get(subject, "")}
    return {}


def _channel_kind(subject: str) -> str:
    return "" if subject.endswith("power") else subject.partition("/")[0]
