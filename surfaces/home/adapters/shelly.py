"""Shelly devices of the second generation and later, which speak RPC."""

import json
import os
import re
from collections.abc import Callable, Iterator
from typing import Any

from nora.devices import Thing, Values
from nora.settings.home import checked_topic
from surfaces.home.entity import (
    Adapter,
    Entity,
    Link,
    Message,
    Publication,
    Reader,
    at,
    figure,
    hardware,
    number,
)

MAX_DEVICES, MAX_PARTS = 1_000, 40
# By component: its RPC class, its kind, and its level with the field that reports it.
_ACTUATORS: dict[str, tuple[str, Any, str, str]] = {
    "switch": ("Switch", "switch", "", ""),
    "cover": ("Cover", "cover", "position", "current_pos"),
    **{
        name.lower(): (name, "light", "brightness", "brightness")
        for name in ("Light", "RGB", "RGBW", "CCT")
    },
}
# By component: the path of each reading, its sort and its unit.
_MEASURES: dict[str, list[tuple[tuple[str, ...], str, str]]] = {
    "switch": [(("apower",), "power", "W")],
    "pm1": [(("apower",), "power", "W")],
    "em1": [(("act_power",), "power", "W")],
    "em": [(("total_act_power",), "power", "W")],
    "temperature": [(("tC",), "temperature", "°C")],
    "humidity": [(("rh",), "humidity", "%")],
    "illuminance": [(("lux",), "illuminance", "lx")],
    "devicepower": [(("battery", "percent"), "battery", "%")],
}
_ONLINE = {"true": True, "false": False}


def mac_in(device: str) -> set[str]:
    return (
        {hardware(device.rpartition("-")[2])}
        if re.search(r"-[0-9A-Fa-f]{6,12}$", device)
        else set()
    )


def presence(prefix: str) -> Reader:
    return Reader(f"{prefix}/online", "online", lambda message: _ONLINE.get(message.text))


class Shelly(Adapter):
    """Each device that comes online is asked for its components and their names."""

    source = "Shelly"

    def __init__(self, link: Link) -> None:
        super().__init__(link)
        self._me = f"nora-{os.urandom(4).hex()}"
        self._known: dict[str, dict[str, Any]] = {}  # By prefix: its status and its configuration.
        link.subscribe([f"{self._me}/#", "+/online", "+/events/rpc", "+/status/+"])

    def hear(self, message: Message) -> None:
        prefix, _, rest = message.topic.partition("/")
        if prefix == self._me:
            self._answered(rest.removesuffix("/rpc"), message)
        elif rest == "online" and not message.payload and prefix in self._known:
            del self._known[prefix]
            self.announce(prefix, [])
        elif rest in ("online", "events/rpc") or (rest.startswith("status/") and ":" in rest):
            with self.skipping(message.topic):
                self._noticed(checked_topic(prefix), rest, message)

    def _noticed(self, prefix: str, subject: str, message: Message) -> None:
        if subject == "online" and not (
            message.text == "true"
            and (prefix.lower().startswith("shelly") or prefix in self._known)
        ):
            return
        if subject != "online" and not isinstance(message.json, dict):
            return
        if (prefix not in self._known and len(self._known) < MAX_DEVICES) or subject == "online":
            self._known.setdefault(prefix, {"status": {}, "config": {}})
            self.link.publish(*self._request(prefix, "Shelly.GetConfig", 2))
            self.link.publish(*self._request(prefix, "Shelly.GetStatus", 1))
        # A sleeping sensor answers no request, but tells all when it wakes.
        if subject == "events/rpc":
            self._learn(prefix, "status", message.announcement().get("params") or {})
        elif subject != "online":
            self._learn(prefix, "status", {subject.partition("/")[2]: message.announcement()})

    def _answered(self, prefix: str, message: Message) -> None:
        if prefix in self._known:
            with self.skipping(prefix):
                answer = message.announcement()
                if part := {1: "status", 2: "config"}.get(answer["id"]):
                    self._learn(prefix, part, answer["result"])

    def _learn(self, prefix: str, part: str, news: dict[str, Any]) -> None:
        known = self._known[prefix]
        useful = {
            key[:40]: value
            for key, value in news.items()
            if isinstance(value, dict) and key.partition(":")[0] in (*_MEASURES, *_ACTUATORS, "sys")
        }
        fresh = (
            useful
            if part == "config"
            else {k: v for k, v in useful.items() if v.keys() - known[part].get(k, {}).keys()}
        )
        if fresh and len(known[part]) < MAX_PARTS:
            known[part] |= {key: known[part].get(key, {}) | value for key, value in fresh.items()}
            self.announce(prefix, self._entities(prefix, **known))

    def _request(self, prefix: str, method: str, request_id: int, **params: Any) -> Publication:
        call = {"id": request_id, "src": f"{self._me}/{prefix}", "method": method, "params": params}
        return f"{prefix}/rpc", json.dumps(call)

    def _entities(self, prefix: str, status: Values, config: Values) -> Iterator[Entity]:
        about = config.get("sys", {}).get("device", {})
        device = str(about.get("name") or prefix)
        several = sum(key.partition(":")[0] in _ACTUATORS for key in status) > 1
        for key, values in status.items():
            component, _, channel = key.partition(":")
            if not channel.isdigit():
                continue
            name = config.get(key, {}).get("name") or (
                f"{device} {int(channel) + 1}" if several else device
            )
            made = list(self._parts(prefix, key, str(name), values))
            for entity in made:
                entity.thing.device = str(name) if component in _ACTUATORS else device
                entity.identity = mac_in(prefix) | {
                    f"{prefix}/rpc",
                    hardware(about.get("mac", prefix)),
                }
                entity.refresh = [self._request(prefix, "Shelly.GetStatus", 1)]
                entity.readers.append(presence(prefix))
            yield from made

    def _readers(
        self, prefix: str, key: str, name: str, *path: str, then: Callable[[Any], Any]
    ) -> list[Reader]:
        return [
            Reader(f"{prefix}/status/{key}", name, at(*path, then=then)),
            Reader(f"{prefix}/events/rpc", name, at("params", key, *path, then=then)),
            Reader(f"{self._me}/{prefix}/rpc", name, at("result", key, *path, then=then)),
        ]

    def _parts(self, prefix: str, key: str, name: str, values: Values) -> Iterator[Entity]:
        component, _, channel = key.partition(":")
        for path, sort, unit in _MEASURES.get(component, ()):
            if path[0] in values:
                thing = Thing(
                    id=f"{prefix}/{key}/{sort}",
                    name=f"{name} {sort}",
                    kind="sensor",
                    sort=sort,
                    unit=unit,
                )
                thing.minor = sort == "battery"
                yield Entity(thing, self._readers(prefix, key, "value", *path, then=figure))
        if component not in _ACTUATORS:
            return
        method, kind, level, field = _ACTUATORS[component]
        thing = Thing(id=f"{prefix}/{key}", name=name, kind=kind, can=[level] if level else [])
        if kind == "cover":
            thing.states = ["open", "closed", "stopped"]
            words = {word: word for word in (*thing.states, "opening", "closing")}
            readers = self._readers(prefix, key, "state", "state", then=words.get)
        else:
            thing.states = ["on", "off"]
            readers = self._readers(
                prefix, key, "state", "output", then=lambda on: "on" if on else "off"
            )
        readers += self._readers(prefix, key, level, field, then=number) if level else []

        def command(change: Values) -> list[Publication]:
            if kind != "cover":
                verb = "Set"
                params = {"on": change["state"] == "on"} | {
                    k: change[k] for k in thing.can if k in change
                }
            elif "position" in change:
                verb, params = "GoToPosition", {"pos": change["position"]}
            else:
                verb = {"open": "Open", "closed": "Close", "stopped": "Stop"}[change["state"]]
                params = {}
            order = self._request(prefix, f"{method}.{verb}", 3, id=int(channel), **params)
            # It notifies only of a change, and would be silent if it was already as asked.
            return [order, self._request(prefix, "Shelly.GetStatus", 1)]

        yield Entity(thing, readers, command)
