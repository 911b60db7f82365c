"""Finding Shelly devices of the second generation and later, which speak RPC."""

import os
import re
from typing import Any

from nora.settings.home import checked_topic
from surfaces.home.adapters.shelly_components import CONFIG, STATUS, Device
from surfaces.home.adapters.shelly_devices import MAX_DEVICES, MAX_SLEEPERS, Stems, mac_in
from surfaces.home.entity import Adapter, Link, Message

MAX_LEVELS = 5  # Of a prefix.
_TOPIC = re.compile(r"(.+?)/(online|events/rpc|status/(?:sys|[a-z0-9]+:\d+))")
_UNANSWERED = "it is online but has not answered: its MQTT settings must allow RPC"


class Shelly(Adapter):
    """Each device that comes online is asked for its components and their names."""

    source = "Shelly"

    def __init__(self, link: Link) -> None:
        super().__init__(link)
        self._me = f"nora-{os.urandom(4).hex()}"
        self._devices: dict[str, Device] = {}  # By prefix.
        self._stems = Stems(link, "shelly/stems")
        prefixes = ["+/" * levels for levels in range(1, MAX_LEVELS + 1)]
        subjects = ("online", "events/rpc", "status/+")
        link.subscribe([f"{self._me}/#", *(p + subject for p in prefixes for subject in subjects)])
        # One that sleeps cannot be asked, and may be silent for a day.
        self._sleepers: dict[str, Any] = link.recall("shelly/sleepers") or {}
        for prefix, description in self._sleepers.items():
            device = self._devices[prefix] = Device(prefix, self._me, description)
            self._show(device)

    def hear(self, message: Message) -> None:
        topic = message.topic
        if topic.startswith(self._me):
            if device := self._devices.get(topic[len(self._me) + 1 :].removesuffix("/rpc")):
                with self.skipping(f"{device.prefix}/rpc"):
                    self._answered(device, message.announcement())
        elif found := _TOPIC.fullmatch(topic):
            prefix, subject = found.groups()
            if subject == "online" and not message.payload:
                self._forget(prefix)
            elif message.text == "true" if subject == "online" else isinstance(message.json, dict):
                with self.skipping(topic):
                    self._noticed(checked_topic(prefix), subject, message)

    def _noticed(self, prefix: str, subject: str, message: Message) -> None:
        new = prefix not in self._devices
        if new and len(self._devices) >= MAX_DEVICES:
            raise ValueError(f"there are already {MAX_DEVICES:,} Shellies")
        device = self._devices[prefix] = self._devices.get(prefix) or Device(prefix, self._me)
        # A prefix can be any words, so whatever says that it is online is asked.
        if new or subject == "online":
            self._ask(device)
        if subject == "events/rpc":
            notice = message.announcement()
            news = notice.get("params") or {}
            if not message.retained:
                self._identify(device, notice)
                device.overlay(news, message.at)
            if any(event.get("event") == "config_changed" for event in news.get("events", ())):
                self._ask(device)
            self._learn(device, device.learn(news, notice.get("method") == "NotifyFullStatus"))
        elif subject != "online":
            self._learn(device, device.learn({subject.partition("/")[2]: message.announcement()}))
        is_shelly = prefix in self.entities or prefix.lower().startswith("shelly")
        if device.sleeps:
            self.changed |= self.skipped.pop(f"{prefix}/rpc", None) is not None
        elif is_shelly and not device.answered and f"{prefix}/rpc" not in self.skipped:
            self.skip(f"{prefix}/rpc", _UNANSWERED)

    def _ask(self, device: Device) -> None:
        self.link.publish(*device.request("Shelly.GetConfig", CONFIG))
        self.link.publish(*device.request("Shelly.GetStatus", STATUS))

    def _answered(self, device: Device, answer: dict[str, Any]) -> None:
        device.answered = True
        self._identify(device, answer)
        if error := answer.get("error"):
            reason = "it wants a password" if error["code"] == 401 else error["message"]
            raise ValueError(f"it refused a request: {reason}")
        if answer["id"] == STATUS:
            self._learn(device, device.learn(answer["result"], whole=True))
        elif answer["id"] == CONFIG:
            self._learn(device, device.configure(answer["result"]))

    def _identify(self, device: Device, frame: dict[str, Any]) -> None:
        for mac in mac_in(str(frame.get("src"))):
            device.mac = mac
            if (former := self._stems.place(mac, device.prefix)) is not None:
                if former != device.prefix:
                    self._forget(former)
                self._show(device)

    def _learn(self, device: Device, changed: bool) -> None:
        if not changed:
            return
        self._show(device)
        room = device.prefix in self._sleepers or len(self._sleepers) < MAX_SLEEPERS
        if device.sleeps and room:
            self._sleepers[device.prefix] = device.description
            self.link.keep("shelly/sleepers", self._sleepers)

    def _show(self, device: Device) -> None:
        with self.skipping(device.prefix):
            self.announce(device.prefix, device.entities(self._stems.of(device.prefix)))
            if others := device.unhandled():
                raise ValueError(f"Nora does not handle its {', '.join(others)}")

    def _forget(self, prefix: str) -> None:
        if self._devices.pop(prefix, None):
            self.announce(prefix, [])
            for what in (prefix, f"{prefix}/rpc"):
                self.skipped.pop(what, None)
        if self._sleepers.pop(prefix, None):
            self.link.keep("shelly/sleepers", self._sleepers)
