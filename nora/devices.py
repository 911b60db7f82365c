"""The one device model, shared by the home surface and the skill that speaks for it."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

Kind = Literal[
    "light", "switch", "fan", "cover", "thermostat", "lock", "alarm", "scene", "sensor", "person",
    "group",
]  # fmt: skip
# By attribute: `state` is a word; `brightness`, `speed` and `position` are percentages; `colour`
# is a name; then `kelvin`, a thermostat's `target` and `temperature`, and a sensor's `value`.
Values = dict[str, Any]

COLOURS = {
    "red": (255, 0, 0),
    "orange": (255, 128, 0),
    "amber": (255, 176, 0),
    "yellow": (255, 255, 0),
    "lime": (128, 255, 0),
    "green": (0, 255, 0),
    "turquoise": (0, 255, 192),
    "cyan": (0, 255, 255),
    "blue": (0, 0, 255),
    "purple": (128, 0, 255),
    "violet": (176, 64, 255),
    "magenta": (255, 0, 255),
    "pink": (255, 96, 176),
    "white": (255, 255, 255),
}
OPENINGS = frozenset({"door", "window", "opening", "garage", "gate"})
HAZARDS = frozenset({"smoke", "gas", "carbon_monoxide", "moisture"})
SORT_OF_UNIT = {"°C": "temperature", "°F": "temperature", "W": "power"}
LOW_BATTERY_PERCENT = 20
RUNNING_WATTS = 10  # An appliance that draws this much is at work.
_AT_REST = frozenset({"off", "idle", "finished", "done", "complete", "completed", "end", "stopped"})


class Thing(BaseModel):
    """One thing that can be named: a lamp, one relay of two, one reading of a sensor."""

    model_config = ConfigDict(validate_assignment=True)  # Adapters fill it from strangers' JSON.

    id: str
    name: str
    kind: Kind
    sort: str = ""  # Finer than the kind: blind, garage, temperature, motion.
    device: str = ""  # The hardware that it is a part of.
    room: str = ""
    floor: str = ""
    aliases: list[str] = []
    states: list[str] = []  # Those that it can be put in.
    can: list[str] = []  # The other attributes that can be set.
    unit: str = ""
    members: list[str] = []  # Of a group or a scene.
    minor: bool = False  # A setting or a diagnostic: reached only by asking for it.
    binary: bool = False  # A sensor with a `state`, not a `value`.
    guarded: bool = False
    allowed: bool = False  # Guarded, and the owner has allowed it.
    safe: bool = False  # The owner has said that it may be switched without being named.
    source: str = ""

    @property
    def full_name(self) -> str:
        said = self.room.casefold() in self.name.casefold()
        return self.name if said else f"{self.room} {self.name}"

    def label(self, with_room: bool) -> str:
        """As it stands in a sentence. Acronyms and people keep their capitals."""
        said = (self.full_name if with_room else self.name).split()
        return " ".join(
            w.lower() if w.istitle() and len(w) > 1 and "'" not in w else w for w in said
        )


class Condition(BaseModel):
    """What a question or a watch asks of a thing."""

    state: str = ""  # A state, or one of: offline, online, low (its battery), finished.
    above: float | None = None
    below: float | None = None

    def holds(self, values: Values) -> bool | None:
        """None if the values do not tell."""
        if self.state in ("offline", "online"):
            return None if "online" not in values else values["online"] == (self.state == "online")
        state, level = values.get("state"), values.get("value", values.get("temperature"))
        number = level if isinstance(level, int | float) else None
        if self.state == "low" and number is not None:
            return number <= LOW_BATTERY_PERCENT
        if not self.state:
            return None if number is None else self._within(number)
        if state is None and (number is not None or (state := level) is None):
            return None
        if state == "stopped" and self.state in ("open", "closed") and "position" not in values:
            return None  # Some motors say so at either end too.
        match self.state:
            case "on" | "low":
                return str(state).lower() not in _AT_REST
            case "off" | "finished":
                return str(state).lower() in _AT_REST
            case "open":
                return state in ("open", "opening", "closing", "stopped")
            case "unlocked":
                return bool(state != "locked")
        return bool(state == self.state)

    def _within(self, level: Any) -> bool:
        high_enough = self.above is None or level > self.above
        return bool(high_enough and (self.below is None or level < self.below))
