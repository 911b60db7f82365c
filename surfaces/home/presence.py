"""Nora as a device in Home Assistant. What arrives this way is spoken or set, never obeyed."""

import asyncio
import json
import logging
import os
from typing import Any

from nora.bus.async_caller import OnDemand
from nora.bus.wire import Call
from nora.errors import CallFailed
from nora.surface import Surface
from surfaces.home.adapters.discovery import OWN_PREFIX
from surfaces.home.broker import Broker
from surfaces.home.entity import MALFORMED, Message, number

MAX_ANNOUNCEMENT_BYTES = 1_000
MESSAGES_A_MINUTE = {"announce": 20, "mute/set": 60, "volume/set": 60}

log = logging.getLogger(__name__)


class Presence:
    def __init__(self, surface: Surface, broker: Broker, discovery_prefix: str) -> None:
        self._surface, self._broker, self._prefix = surface, broker, discovery_prefix
        if not surface.belief("identity"):
            surface.believe("identity", os.urandom(4).hex())
        self._id = OWN_PREFIX + surface.belief("identity")
        self._base = f"nora/{surface.belief('identity')}"
        self.will = f"{self._base}/availability", "offline"
        self._told: dict[str, str] = {}
        self._recent: dict[str, list[float]] = {subject: [] for subject in MESSAGES_A_MINUTE}
        self._tasks: set[asyncio.Task[None]] = set()
        self._bus = OnDemand(surface.home, surface.name)
        self._calling = asyncio.Lock()
        commands = (f"{self._base}/{subject}" for subject in MESSAGES_A_MINUTE)
        broker.subscribe([*commands, f"{discovery_prefix}/status"])
        surface.cell.on_change(self._tell)

    def connected(self) -> None:
        base, room = self._base, self._surface.settings.room
        device = {"identifiers": [self._id], "name": f"Nora {room}".strip(), "model": "Nora"}
        shared = {
            "device": device | ({"suggested_area": room} if room else {}),
            "availability_topic": self.will[0],
        }
        entities: dict[tuple[str, str], dict[str, Any]] = {
            ("sensor", "state"): {"state_topic": f"{base}/state"},
            ("switch", "mute"): {
                "state_topic": f"{base}/mute",
                "command_topic": f"{base}/mute/set",
            },
            ("number", "volume"): {
                "state_topic": f"{base}/volume",
                "command_topic": f"{base}/volume/set",
                "min": 0,
                "max": 100,
                "unit_of_measurement": "%",
            },
            ("notify", "announce"): {"command_topic": f"{base}/announce"},
        }
        for (component, name), own in entities.items():
            config = {"name": name.capitalize(), "unique_id": f"{self._id}_{name}"} | own | shared
            topic = f"{self._prefix}/{component}/{self._id}/{name}/config"
            self._broker.publish(topic, json.dumps(config), retain=True)
        self._broker.publish(self.will[0], "online", retain=True)
        self._told = {}
        self._tell()

    def close(self) -> None:
        self._broker.publish(*self.will, retain=True)
        self._bus.close()

    def hear(self, message: Message) -> None:
        if message.retained:  # It would be spoken again at every start.
            return
        if message.topic == f"{self._prefix}/status" and message.text == "online":
            self.connected()
        elif message.topic.startswith(self._base):
            subject = message.topic.removeprefix(f"{self._base}/")
            try:
                call = _call(subject, message)
            except MALFORMED:
                return
            recent = self._recent[subject] = [
                t for t in self._recent[subject] if 0 <= message.at - t < 60
            ]
            if len(recent) < MESSAGES_A_MINUTE[subject]:
                recent.append(message.at)
                self._tasks.add(task := asyncio.create_task(self._send(call)))
                task.add_done_callback(self._tasks.discard)

    def _tell(self) -> None:
        cell = self._surface.cell
        values = {
            "state": cell.get("voice/state", "idle"),
            "mute": "ON" if cell.get("voice/muted") else "OFF",
            "volume": cell.get("voice/volume"),
        }
        for name, value in values.items():
            if value is not None and self._told.get(name) != str(value):
                self._told[name] = str(value)
                self._broker.publish(f"{self._base}/{name}", str(value), retain=True)

    async def _send(self, call: Call) -> None:
        try:
            async with self._calling, asyncio.timeout(10):
                await (await self._bus()).call(call)
        except (CallFailed, TimeoutError) as error:
            log.warning("Home Assistant's %s failed: %s", call.effector, error)


def _call(subject: str, message: Message) -> Call:
    if not 0 < len(message.payload) <= MAX_ANNOUNCEMENT_BYTES:
        raise ValueError("empty or too long")
    if subject == "announce":
        return Call("voice.announce", {"text": message.text})
    if subject == "volume/set":
        return Call("voice.volume", {"percent": round(number(message.text))})
    return Call(
        "voice.mute",
        {"on": {"mute/set ON": True, "mute/set OFF": False}[f"{subject} {message.text}"]},
    )
