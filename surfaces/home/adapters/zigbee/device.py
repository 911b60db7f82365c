"""One entry of `bridge/devices`, with the options that its owner gave it."""

import json
import re
from typing import Any

from nora.devices import Thing
from nora.settings.home import checked_topic
from surfaces.home.adapters.zigbee.reports import Read, Reports, Run
from surfaces.home.adapters.zigbee.setup import Table, filtered, table
from surfaces.home.entity import Publication, Reader, hardware

PUBLISHED, SETTABLE, GETTABLE = 1, 2, 4
MAX_EXPOSES = 400

Feature = dict[str, Any]


def allows(feature: Feature, access: int) -> bool:
    return bool(feature.get("access", 7) & access)


def is_setting(expose: Feature) -> bool:
    """Or a diagnostic, by its own account."""
    return bool(expose.get("category") or table(expose, "homeassistant").get("entityCategory"))


def command_topic(base: str, name: str, key: object) -> str:
    """The bridge takes no command under some names, but always takes one by address or number."""
    misread = name.startswith("bridge") or re.search("/[gs]et/", f"{name}/")
    return checked_topic(f"{base}/{key if misread else name}")


class Device:
    def __init__(self, entry: Any, base: str, run: Run) -> None:
        self.setup, self.options = run.setup, run.setup.options(str(entry.get("ieee_address")))
        if entry.get("type") == "Coordinator":
            raise ValueError("it is the coordinator")
        if entry.get("disabled") or self.options.get("disabled"):
            raise ValueError("it is disabled in Zigbee2MQTT")
        if not (definition := entry.get("definition")):
            raise ValueError("Zigbee2MQTT does not support it, or is still interviewing it")
        self.name: str = entry["friendly_name"]
        self.address = hardware(entry["ieee_address"])[:40]
        self.exposes: list[Feature] = definition["exposes"][:MAX_EXPOSES]
        self.model = str(definition.get("model"))
        self.description = str(definition.get("description") or "")[:200]
        self.reports = Reports(checked_topic(f"{base}/{self.name}"), run)
        self.topic = command_topic(base, self.name, entry["ieee_address"])
        self.left_out: dict[str, str] = {}  # Parts of it, each with the reason.
        if len(definition["exposes"]) > MAX_EXPOSES:
            self.left_out["further values"] = f"it has more than {MAX_EXPOSES}"

    def is_a(self, pattern: str) -> bool:
        """By its maker's description, which is all that tells a valve from a plug."""
        return bool(re.search(pattern, self.description, re.IGNORECASE))

    def overrides(self, *part: str) -> Table:
        """What its owner tells Home Assistant of it, or of one part of it."""
        return table(self.options, "homeassistant", *part)

    def thing(self, key: str, part: str, **fields: Any) -> Thing:
        """`part` is Home Assistant's name for it."""
        own = self.overrides(part)
        thing = Thing(id=f"{self.address}/{key}"[:120], device=self.name, **fields)
        names = [own.get("name")]
        if isinstance(whole := self.overrides().get("name"), str):
            names.append(whole + thing.name.removeprefix(self.name))
        thing.aliases = [n.strip()[:80] for n in names if isinstance(n, str) and n != thing.name]
        thing.room = str(self.overrides("device").get("suggested_area") or "")
        thing.minor |= bool(own.get("entity_category"))
        return thing

    def publishes(self, feature: Feature) -> bool:
        held_back = filtered(self.options.get("filtered_attributes"), feature["property"])
        return allows(feature, PUBLISHED | GETTABLE) and not held_back

    def readers(self, attribute: str, keys: list[str], read: Read) -> list[Reader]:
        readers = self.reports.readers(attribute, keys, read)
        for reader in readers:
            checked_topic(reader.topic)
        return readers

    def ask(self, *keys: str) -> list[Publication]:
        return [(f"{self.topic}/get", json.dumps(dict.fromkeys(keys, "")))] if keys else []
