"""How one bridge is set up, as its `bridge/info` tells."""

import re
from dataclasses import dataclass, field
from typing import Any, Self

MAX_FILTERS = 50
# From this version of the converters on, `invert_cover` turns the commands round as well.
COVERS_AGREE_SINCE = (26, 92)

Table = dict[str, Any]


def table(value: Any, *path: str) -> Table:
    """Settings are written by hand, so a table may be null, false or missing."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


@dataclass(frozen=True)
class Setup:
    """The defaults are for a bridge that has not told."""

    output: str = ""
    caches: bool = True
    replays: bool | None = None  # It sends its cache when it starts.
    pings: bool = True  # It says which devices are available.
    covers_agree: bool = False
    shared: Table = field(default_factory=dict)
    devices: Table = field(default_factory=dict)  # By address.
    groups: Table = field(default_factory=dict)  # By number.

    @classmethod
    def of(cls, info: Any) -> Self:
        if not isinstance(info, dict):
            raise ValueError("it is not a table")
        config = table(info, "config")
        advanced = table(config, "advanced") | table(config, "experimental")
        caches = advanced.get("cache_state") is not False
        version = str(table(info, "zigbee_herdsman_converters").get("version"))
        return cls(
            output=str(advanced.get("output") or "json"),
            caches=caches,
            replays=caches and advanced.get("cache_state_send_on_startup") is not False,
            pings=table(config, "availability").get("enabled") is not False,
            covers_agree=tuple(map(int, re.findall(r"\d{1,4}", version))) >= COVERS_AGREE_SINCE,
            shared=table(config, "device_options"),
            devices=table(config, "devices"),
            groups=table(config, "groups"),
        )

    def options(self, address: str) -> Table:
        return self.shared | table(self.devices, address)


def filtered(patterns: Any, key: str) -> bool:
    """Whether one of the owner's regular expressions holds this value back."""
    for pattern in patterns[:MAX_FILTERS] if isinstance(patterns, list) else ():
        try:
            if _is_quick(pattern) and re.search(f"^{pattern}$", key[:60]):
                return True
        except re.error:
            continue
    return False


def _is_quick(pattern: Any) -> bool:
    """It comes from the broker, and matching cannot be interrupted."""
    if not isinstance(pattern, str) or len(pattern) > 200 or re.search(r"\)[*+{]", pattern):
        return False
    return sum(map(pattern.count, "*+{")) <= 2 and sum(map(pattern.count, "(?")) <= 4
