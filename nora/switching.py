"""The one policy for commands to devices. The home surface enforces it, where they leave.

It goes by what kind of thing it is, and by whether a person named it. What is not known to be
harmless is asked about.
"""

import re
from enum import IntEnum

from nora.devices import Thing, Values

MAX_DELAY_SECONDS = 7 * 86_400
VERBS = {
    "on": "turn on", "off": "turn off", "closed": "close", "stopped": "stop", "locked": "lock",
    "unlocked": "unlock", "armed": "arm", "disarmed": "disarm", "open": "open", "toggle": "toggle",
}  # fmt: skip
AT_REST = ("off", "closed", "locked")
OPPOSITES = {"on": "off", "open": "closed", "locked": "unlocked"}
OPPOSITES |= {second: first for first, second in OPPOSITES.items()}
_SHADE = re.compile(
    r"(?i)(?!.*\b(door|gate)s?$).*\b(blind|shade|curtain|drape|shutter|roller|awning)s?\b"
)


class Ruling(IntEnum):
    """In the order in which an order's parts are carried out: a question holds up nothing free."""

    FREE = 0
    ASK = 1  # A question that names it.
    GUARDED = 2  # A yes or the PIN, however it was chosen.
    BARRED = 3


def ruling(thing: Thing, named: bool) -> Ruling:
    if thing.guarded:
        return Ruling.GUARDED if thing.allowed else Ruling.BARRED
    return Ruling.FREE if named or (is_harmless(thing) and not thing.minor) else Ruling.ASK


def is_harmless(thing: Thing) -> bool:
    # A motor that does not say what it moves could be a gate.
    shades = thing.kind == "cover" and _SHADE.match(thing.sort or thing.name)
    return bool(thing.safe or shades or thing.kind in ("light", "fan"))


def is_switch_off(change: Values) -> bool:
    return change.keys() == {"state"} and change["state"] in AT_REST


def leaves_a_debt(thing: Thing, change: Values) -> bool:
    """Whether, if it is made for a while, its end is owed whatever happens in between.

    Starting something again is not, and nor is moving a guarded door with nobody there.
    """
    unattended = thing.guarded and thing.kind in ("cover", "alarm")
    return not unattended and change.get("state") not in (*AT_REST, "toggle", "stopped")


def putting_back(wanted: Values, before: Values) -> Values:
    """The change that undoes another. It is empty if what was there before is not known."""
    if "position" in before and wanted.keys() <= {"state", "position"}:
        return {"position": before["position"]}
    if before.get("state") == "off" and "state" in wanted and "target" not in wanted:
        return {"state": "off"}
    names = set(wanted)
    if names & {"colour", "kelvin"}:  # A lamp shows one or the other.
        white = before.get("colour", "white") == "white" and "kelvin" in before
        names = (names - {"colour", "kelvin"}) | {"kelvin" if white else "colour"}
    if len(names) > 1 and before.get("state") == wanted.get("state"):
        names.discard("state")
    return {name: before[name] for name in names if name in before}


def ending(wanted: Values, before: Values) -> Values:
    """What follows a change that was made for a while.

    On is followed by off, however it was. Off is followed by what there was before.
    """
    back = putting_back(wanted, before)
    if is_switch_off(wanted) and back and back != {"position": 100}:
        return {} if back in (wanted, {"position": 0}) else back
    if wanted.keys() == {"state"} or not back:
        if state := OPPOSITES.get(wanted.get("state", "")):
            return {"state": state}
        if wanted.get("state") and back.get("state") in (None, wanted["state"]):
            return {"state": "off"}  # A thermostat's mode.
    return back
