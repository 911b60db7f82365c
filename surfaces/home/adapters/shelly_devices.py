"""What Shellies of every generation have in common: identity, presence and sleep."""

import re

from surfaces.home.entity import Entity, Lapse, Link, Reader, hardware

MAX_DEVICES, MAX_SLEEPERS = 1_000, 200
LONGEST_SLEEP_SECONDS = 86_400  # Unless a device says otherwise.
ALARM_NAMES = {"moisture": "leak"}
_ONLINE = {"true": True, "false": False}


def mac_in(device: str) -> set[str]:
    found = re.search(r"-([0-9A-Fa-f]{6,12})$", device)
    return {hardware(found[1])} if found else set()


def name_in(prefix: str) -> str:
    return re.sub(r"(?i)^shell(y|ies)/", "", prefix)


def presence(prefix: str) -> Reader:
    return Reader(f"{prefix}/online", "online", lambda message: _ONLINE.get(message.text))


def let_sleep(entity: Entity, seconds: float = LONGEST_SLEEP_SECONDS) -> None:
    """It is off the network between reports, so only two missed ones show that it has gone."""
    entity.lapses = {reader.attribute: Lapse(2 * seconds + 600) for reader in entity.readers}


class Stems:
    """A device's ids begin with the first prefix that it had, since owners rename by prefix."""

    def __init__(self, link: Link, key: str) -> None:
        self._link, self._key = link, key
        self._by_mac: dict[str, list[str]] = link.recall(key) or {}  # Its stem, and its prefix.

    def of(self, prefix: str) -> str:
        places = self._by_mac.values()
        vacated = any(stem == prefix for stem, _ in places)
        return next((stem for stem, now in places if now == prefix), prefix + "~" * vacated)

    def place(self, mac: str, prefix: str) -> str | None:
        """If this is news, the prefix that the device had until now."""
        stem, former = self._by_mac.get(mac) or (self.of(prefix), prefix)
        full = mac not in self._by_mac and len(self._by_mac) >= MAX_DEVICES
        if full or self._by_mac.get(mac) == [stem, prefix]:
            return None
        if mac not in self._by_mac:  # New hardware under an old prefix is a replacement.
            self._by_mac = {m: place for m, place in self._by_mac.items() if place[1] != prefix}
            if any(taken == stem for taken, _ in self._by_mac.values()):
                stem += mac
        for place in self._by_mac.values():
            if place[1] == prefix:
                place[1] = ""  # It has gone elsewhere, and will say where.
        self._by_mac[mac] = [stem, prefix]
        self._link.keep(self._key, self._by_mac)
        return former
