"""Who may do what. This one table yields the cell's scopes and the broker's ACLs.

Names use MQTT's wildcards. `{surface}` stands for any surface, and ITSELF for that same surface.
Rules only ever grant: what no rule grants is refused.
"""

import re
from collections.abc import Collection, Iterator
from functools import cache
from typing import NamedTuple

OWNER = "owner"  # The command line and Python programs on this machine.
VIEWER = "viewer"  # The same, able to ask but not to change.
VOICE = "voice"
SUPERVISOR = "supervisor"
CORE = (OWNER, VIEWER, VOICE, SUPERVISOR)
DATA, DISPLAY, HOME, WORKSHOP = "data", "display", "home", "workshop"
GATEWAY = "gateway"  # Serves the cell to paired machines, each under its own name.
RESERVED = (*CORE, GATEWAY)
KEEPERS = (OWNER, SUPERVISOR, DATA)  # They may remove history.
ITSELF, ANYONE = "<itself>", "<anyone>"

GRANT_SECONDS = 60
PIN_FILE = "pin.json"  # In the home, apart from the cell, which may be set aside.


class Rule(NamedTuple):
    name: str
    writers: Collection[str]
    readers: Collection[str]


_WATCHERS = (*CORE, DISPLAY)

POLICY = (
    Rule("intents", [VOICE], [OWNER, VOICE, SUPERVISOR]),
    Rule("conversation", [VOICE], _WATCHERS),
    Rule("voice/#", [VOICE], [*_WATCHERS, HOME]),
    Rule("grant", [VOICE], [OWNER, VOICE, SUPERVISOR]),
    Rule("secret/voice/#", [VOICE], [VOICE]),
    Rule("say", [SUPERVISOR], [OWNER, VOICE]),
    Rule("receipts", [SUPERVISOR], [OWNER, VOICE, DATA]),
    Rule("cells/+", [SUPERVISOR], []),
    Rule("grammar", [SUPERVISOR], [VOICE, SUPERVISOR]),
    Rule("goals/#", [SUPERVISOR], _WATCHERS),
    Rule("notes/#", [SUPERVISOR], _WATCHERS),
    Rule("observations", [SUPERVISOR], [OWNER, SUPERVISOR]),
    Rule("world/{surface}/#", [ITSELF], [*_WATCHERS, ITSELF]),
    Rule("events/{surface}", [ITSELF], [OWNER, SUPERVISOR, ITSELF]),
    Rule("journal/{surface}/#", [ITSELF], [OWNER, ITSELF]),
    Rule("journal/voice/#", [VOICE], [OWNER, VOICE]),
    Rule("trace", [ANYONE], [OWNER]),
    # call/<surface>/<reads, changes or guarded>/<effector>
    Rule("call/{surface}/reads/+", [*CORE, DISPLAY, WORKSHOP], [ITSELF]),
    Rule("call/{surface}/changes/+", [OWNER, SUPERVISOR, WORKSHOP], [ITSELF]),
    Rule("call/{surface}/guarded/+", [OWNER, SUPERVISOR], [ITSELF]),
    Rule("call/voice/reads/+", [OWNER, VIEWER, DISPLAY], [VOICE]),
    Rule("call/voice/changes/+", [OWNER], [VOICE]),
    Rule("call/voice/changes/say", [DISPLAY], [VOICE]),
    Rule("call/voice/changes/request", [DISPLAY], [VOICE]),
    Rule("call/voice/changes/steer", [DISPLAY], [VOICE]),
    Rule("call/voice/changes/announce", [HOME], [VOICE]),
    Rule("call/voice/changes/mute", [HOME, DISPLAY], [VOICE]),
    Rule("call/voice/changes/volume", [HOME, DISPLAY], [VOICE]),
)

# These two are on the path of every reply, and look at the rest only when they need it.
_WOKEN_ONLY_BY = {
    SUPERVISOR: ("intents", "grant", "voice/has-pin", "events/+", "world/+/names"),
    VOICE: ("say", "receipts", "goals/#", "grammar", f"world/{DATA}/forgotten"),
}


def _grants(member: str, side: str, any_surface: Collection[str]) -> Iterator[str]:
    for rule in POLICY:
        holders = getattr(rule, side)
        if member in holders or ANYONE in holders:
            named = any_surface if "{surface}" in rule.name else [""]
            yield from (rule.name.format(surface=surface) for surface in named)
        elif ITSELF in holders and member not in RESERVED:
            yield rule.name.format(surface=member)


@cache
def _pattern(member: str, side: str) -> re.Pattern[str]:
    return _any_of(tuple(_grants(member, side, ["+"])))


@cache
def _any_of(names: tuple[str, ...]) -> re.Pattern[str]:
    either = "|".join(map(re.escape, names))
    return re.compile(either.replace(r"\+", "[^/]+").replace(r"\#", ".+"), re.DOTALL)


def may_write(member: str, name: str) -> bool:
    return bool(_pattern(member, "writers").fullmatch(name))


def may_read(member: str, name: str) -> bool:
    return bool(_pattern(member, "readers").fullmatch(name))


def is_woken_by(member: str, name: str) -> bool:
    return may_read(member, name) and bool(
        _any_of(_WOKEN_ONLY_BY.get(member, ("#",))).fullmatch(name)
    )


def broker_acl(surfaces: Collection[str], paired: Collection[str] = ()) -> str:
    """Mosquitto's ACL file. A call's topic ends in its caller's name, so the broker proves it."""
    lines = [f"user {GATEWAY}", "topic read nora/cell/+", f"topic write nora/reply/+/{GATEWAY}"]
    for member in (*CORE, *surfaces):
        lines += [
            f"user {member}",
            "topic read nora/surface/+",
            f"topic read nora/reply/{member}/+",
            f"topic write nora/left/{member}",
        ]
        if member in paired:
            lines.append(f"topic write nora/cell/{member}")
        if member == VOICE or member not in CORE:
            lines += [f"topic write nora/surface/{member}", f"topic write nora/reply/+/{member}"]
            lines.append("topic read nora/left/+")
        for side, access, caller in (("writers", "write", member), ("readers", "read", "+")):
            calls = {name for name in _grants(member, side, surfaces) if name.startswith("call/")}
            lines += [f"topic {access} nora/{name}/{caller}" for name in sorted(calls)]
    return "\n".join(lines) + "\n"


def grant_holds(granted_at: float | None, now: float) -> bool:
    """Whether a correct PIN, given at `granted_at`, still allows guarded calls."""
    return granted_at is not None and 0 <= now - granted_at <= GRANT_SECONDS
