"""What one clause wants done, whatever it is done to: "turn … up a bit", "… to 40 percent"."""

import re
from dataclasses import dataclass, replace

from nora.devices import COLOURS, Thing, Values
from nora.language.durations import without
from nora.language.phrasing import the
from supervisor.skills.home.doubts import NotUnderstood, Unknown

ALL_THE_WAY = 100  # As the size of a step.
STEPS = {"brightness": 20, "speed": 25, "position": 25, "kelvin": 600, "target": 1}
WHITES = {
    "candlelight": 1900, "warm white": 2700, "soft white": 2700, "warm": 2700,
    "neutral white": 4000, "cool white": 4000, "cold white": 4000, "cool": 4000, "daylight": 6500,
}  # fmt: skip
LEVELS = {
    "maximum": 100, "max": 100, "highest": 100, "full": 100, "brightest": 100, "high": 100,
    "bright": 100, "medium": 50, "halfway": 50, "half": 50, "a quarter": 25, "3 quarters": 75,
    "low": 25, "dim": 20, "minimum": 1, "min": 1, "lowest": 1, "dimmest": 1,
}  # fmt: skip
# Each with what it says by itself.
VERBS: dict[str, Values] = {
    r"(?:i (?:need|want|would like)|give (?:me|us)|(?:can|could) (?:i|we) (?:have|get))"
    r" some(?= light\b)": {"state": "on"},
    r"make sure(?: that)?|turn|switch|put|flip|flick|set"
    r"|change|make|adjust|bring|get|pop|power|move"
    r"|transition|roll|pull|bump|crank|i (?:want|need|would like)"
    r"|(?:can|could|may) (?:i|we) (?:have|get)"
    r"|shut(?=.* (?:off|down)\b)": {},
    r"activate|enable|start|run|fire up": {"state": "on"},
    r"light(?= it up| the)|light up|illuminate": {"state": "on", "only": "light"},
    r"deactivate|disable|kill|cut|extinguish": {"state": "off"},
    r"toggle": {"state": "toggle"},
    r"stop": {"state": "stopped"},
    r"open(?: up)?": {"state": "open"},
    r"close|shut|draw": {"state": "closed"},
    r"lock(?: up)?": {"state": "locked"},
    r"unlock": {"state": "unlocked"},
    r"arm": {"state": "armed"},
    r"disarm": {"state": "disarmed"},
    r"dim|darken": {"attribute": "brightness", "direction": -1},
    r"brighten(?: up)?": {"attribute": "brightness", "direction": 1},
    r"raise|increase|lift": {"direction": 1},
    r"lower|decrease|reduce|drop(?= .+ (?:to|by) \d)": {"direction": -1},
    r"speed up": {"attribute": "speed", "direction": 1},
    r"slow(?: down)?": {"attribute": "speed", "direction": -1},
    r"(?:warm|heat)(?: up)?(?= the| it)": {"attribute": "temperature", "direction": 1},
    r"cool(?: down)?(?= the| it down)": {"attribute": "temperature", "direction": -1},
}
COMPARATIVES = {
    "brighter": ("brightness", 1), "lighter": ("brightness", 1), "less dim": ("brightness", 1),
    "dimmer": ("brightness", -1), "darker": ("brightness", -1), "less bright": ("brightness", -1),
    "warmer": ("temperature", 1), "hotter": ("temperature", 1),
    "cooler": ("temperature", -1), "colder": ("temperature", -1),
    "faster": ("speed", 1), "slower": ("speed", -1), "higher": ("", 1), "lower": ("", -1),
}  # fmt: skip
UNITS = {"percent": "%", "k": "K", "kelvin": "K", "c": "°C", "celsius": "°C", "centigrade": "°C"}
UNITS |= {"f": "°F", "fahrenheit": "°F"}
NUMBER = r"(?:minus |negative )?\d+(?:\.\d+)?"

_VERB = re.compile("(?:" + "|".join(f"({verbs})" for verbs in VERBS) + r")(?: |$)")
_ATTRIBUTE = (
    r"colour temperature|brightness(?: level)?|colour|temperature|warmth|speed|position|level"
)
# A value ends its phrase. In "the red lamp" the colour is part of a name.
_ENDS = rf"(?= (?:{_ATTRIBUTE}|in|on|off|at|to|here|open|up|down|by|\d[\d.]*)\b|$)"
_AMOUNT = re.compile(
    rf"\b(?:(to|at|by) )?(?:about |around )?({NUMBER})( degrees?)?"
    rf"(?: ({'|'.join(UNITS)}))?\b(?![.\d])"
)
_SIZE = re.compile(
    r"\b(?:just )?(?:(a (?:little |tiny |wee )?(?:bit|little|touch|tad|notch)|slightly)"
    r"|(a lot|much|way(?= \w+er\b)))(?: more| further)?\b|\b(?:even|some more|more$)\b"
)
_COLOUR = re.compile(
    r"\b(?:to |in )?(?:a )?(?:(?:(?:^|(?<=to ))light|dark|deep|bright|pale)"
    rf" )?({'|'.join([*WHITES, *COLOURS])}){_ENDS}"
)
_LEVEL = re.compile(
    rf"\b(?:(?:to|at) )?(?:the |its )?({'|'.join(LEVELS)})(?: power| blast| setting)?{_ENDS}"
)
_COMPARATIVE = re.compile(rf"(?<!the )\b({'|'.join(COMPARATIVES)}){_ENDS}")
_PARTICLE = re.compile(
    r"(?<!the )\b(?:back )?(?:to )?(on|off|out|up|down|open|closed|shut|locked|unlocked)\b"
)
_MODE = re.compile(r"\bto (heat|auto|cool(?=ing| mode))(?:ing)?(?: mode)?$")


@dataclass
class Wish:
    verb: str = ""
    state: str = ""
    attribute: str = ""
    number: float | None = None
    unit: str = ""
    direction: int = 0
    relative: bool = False  # The number is a step, not a level.
    size: float = 0  # Of a step that has no number: 0.5 for "a bit".
    colour: str = ""
    only: str = ""

    @property
    def empty(self) -> bool:
        return not (self.state or self.direction or self.colour or self.number is not None)

    @property
    def category(self) -> str:
        """What is meant when only a place is named."""
        heat = self.attribute == "temperature" and self.unit != "K" and not self.colour
        if heat or self.unit.startswith("°"):
            return "thermostat"
        by_state = {"locked": "lock", "unlocked": "lock", "armed": "alarm", "disarmed": "alarm"}
        by_state |= {"open": "door", "closed": "door", "stopped": ""}
        by_attribute = {"speed": "fan", "position": "cover"}
        return by_attribute.get(self.attribute, by_state.get(self.state, "light"))

    def change(self, thing: Thing) -> Values | None:
        """The arguments that grant the wish, or None if it makes no sense of this thing."""
        if self.only not in ("", thing.kind) and thing.kind != "switch":
            return None
        if self.number is None and not (self.direction or self.colour or self.size):
            return self._switching(thing)
        change: Values = {}
        if self.colour:
            if self.colour == "cool" and thing.kind == "thermostat":
                return replace(self, state="cool")._switching(thing)
            kelvin = WHITES.get(self.colour)
            change = {"kelvin": kelvin} if kelvin else {"colour": self.colour}
        if self.number is not None or self.direction or self.size:
            if (level := self._level(thing)) is None:
                return None
            change |= level
        able = {
            *thing.can,
            "relative",
            "state",
            *(["colour"] * ("kelvin" in thing.can and self.colour == "white")),
        }
        return (
            change if change.keys() <= able and not (self.colour and "relative" in change) else None
        )

    def _switching(self, thing: Thing) -> Values | None:
        state = self.state
        if state == "stopped" and thing.kind in ("switch", "fan"):
            state = "off"
        if state == "toggle":
            return (
                {"state": state}
                if thing.kind in ("light", "switch", "fan") and thing.states
                else None
            )
        wakes = state == "on" and thing.kind == "thermostat" and thing.states
        return {"state": state} if state in thing.states or wakes else None

    def _level(self, thing: Thing) -> Values | None:
        name = self._attribute_of(thing)
        expected = {"kelvin": ("K",), "target": ("°", "°C", "°F")}.get(name, ("%",))
        states = ("", "open", "closed") if thing.kind == "cover" else ("", "on")
        if not name or self.unit not in ("", *expected) or self.state not in states:
            return None
        direction = self.direction or {"open": 1, "closed": -1}.get(self.state, 0)
        if self.unit in ("°C", "°F") and not thing.unit and name in thing.can:
            raise Unknown(self._in_bare_degrees(the(thing.label(True)), direction))
        if self.number is not None and not self.relative:
            level = converted(self.number, self.unit, thing.unit)
            low, high = {"kelvin": (1000, 10_000), "target": (-50, 120)}.get(name, (0, 100))
            return {name: level} if low <= level <= high else None
        if thing.kind == "cover" and self.number is None and self.size in (0, ALL_THE_WAY):
            return replace(self, state="open" if direction > 0 else "closed")._switching(thing)
        if self.size == ALL_THE_WAY:
            return {name: 100 if direction > 0 else 1} if expected == ("%",) else None
        usual = STEPS[name] * (2 if thing.unit == "°F" else 1) * (self.size or 1)
        step = (
            usual
            if self.number is None
            else converted(self.number, self.unit, thing.unit, step=True)
        )
        if name == "kelvin" and self.attribute == "temperature":
            direction = -direction  # Warmer light is fewer kelvin.
        within = 0 < step <= {"kelvin": 5000, "target": 20}.get(name, 100)
        return {name: step * direction, "relative": True} if direction and within else None

    def _in_bare_degrees(self, name: str, direction: int) -> str:
        """Not a question, as a one-word answer would find nothing waiting for it."""
        order = f"turn {name} {'up' if direction > 0 else 'down'} by"
        order = order if self.relative else f"set {name} to"
        celsius, fahrenheit = (
            f"{converted(self.number or 0, self.unit, unit, self.relative):g} degrees"
            for unit in ("°C", "°F")
        )
        return (
            f"I can't tell whether {name} counts in Celsius or Fahrenheit, so I've changed nothing."
            f' For Celsius, say "{order} {celsius}". For Fahrenheit, "{order} {fahrenheit}".'
        )

    def _attribute_of(self, thing: Thing) -> str:
        usual = {"light": "brightness", "fan": "speed", "cover": "position", "thermostat": "target"}
        if thing.kind == "light" and (
            self.unit == "K" or self.attribute in ("temperature", "kelvin")
        ):
            return "kelvin"
        name, attribute = usual.get(thing.kind, ""), self.attribute.replace("temperature", "target")
        return name if attribute in ("", name) or (attribute == "colour" and self.colour) else ""


def converted(number: float, said: str, wanted: str, step: bool = False) -> float:
    """Between Celsius and Fahrenheit. A `step` is a difference, not a level."""
    freezing = 0 if step else 32
    if (said, wanted) == ("°F", "°C"):
        return round((number - freezing) / 1.8, 1)
    return round(number * 1.8 + freezing, 1) if (said, wanted) == ("°C", "°F") else number


def signed(said: str) -> float:
    return float(re.sub(r"(minus|negative) ", "-", said))


class _Clause:
    def __init__(self, text: str) -> None:
        self.text, self.wish = text, Wish()
        self.bare_number = False  # With neither "to" nor "by".

    def take(self, pattern: re.Pattern[str] | str) -> re.Match[str] | None:
        if found := re.search(pattern, self.text):
            self.drop(found)
        return found

    def drop(self, found: re.Match[str]) -> None:
        self.text = without(self.text, found)

    def note(self, **fields: object) -> None:
        """A clause that says two different things of one field is not guessed at."""
        for name, value in fields.items():
            if value != "" and getattr(self.wish, name) not in (None, "", 0, value):
                raise NotUnderstood
            if value != "":
                setattr(self.wish, name, value)


def has_verb(text: str) -> bool:
    return bool(_VERB.match(text))


def read_wish(text: str) -> tuple[Wish, str]:
    """The wish, and the words that are left to name its object."""
    clause = _Clause(text)
    if verb := _VERB.match(text):
        clause.drop(verb)
        clause.note(verb=verb[0].strip(), **list(VERBS.values())[(verb.lastindex or 1) - 1])
    wish = clause.wish
    if wish.verb.startswith("make sure"):
        clause.take(r"\b(is|are)( turned| switched| set)?\b")
    if wish.verb in ("change", "switch", "transition") and clause.take(r"^to\b(?! \d)"):
        clause.note(state="on", only="scene")
    clause.text = re.sub(r"(?<=.)(?<!^back )\b(?:on|by) (?=the |my |our )", "in ", clause.text)
    if not verb and not re.match(rf"(?:the )?(?:{_ATTRIBUTE})", text) and _opens_with_value(text):
        raise NotUnderstood  # "Green light" and "on the lamp" are not orders.
    # A number with no "to" and no unit is part of a name, unless it follows its attribute.
    clause.text = re.sub(rf"({_ATTRIBUTE}) ({NUMBER})$", r"\1 to \2", clause.text)
    clause.text = re.sub(r"^(colour temperature .*_) (\d{4})$", r"\1 to \2", clause.text)
    _read_value(clause)
    if attribute := clause.take(rf"\b(?:the |its |their )?({_ATTRIBUTE})\b(?: (?:of|for)\b)?"):
        names = {"colour temperature": "kelvin", "warmth": "temperature", "level": ""}
        clause.note(attribute=names.get(attribute[1], attribute[1].removesuffix(" level")))
    while particle := clause.take(_PARTICLE):
        _read_particle(clause, particle[1])
    if clause.take(r"\b(all the way|fully|completely)\b") and wish.direction:
        wish.size = ALL_THE_WAY
    if wish.direction and clause.bare_number:
        wish.relative = not wish.verb.startswith("dim")
    elif clause.bare_number and wish.state == "closed" and wish.number != 50:
        raise NotUnderstood  # Is "close it 30 percent" 30 or 70?
    clause.take(r"\b(again|back)$")
    _check_it_is_one_wish(wish)
    if re.search(r"\b(back|again)\b", text):  # "Turn the lights back on": the same lights.
        return wish, re.sub(r"^the (?=\w+$)", "those ", clause.text)
    return wish, clause.text


def _check_it_is_one_wish(wish: Wish) -> None:
    adjusts = wish.colour or wish.direction or wish.size or wish.number is not None
    if (
        (wish.state and wish.attribute and not adjusts)
        or (wish.colour and (wish.state not in ("", "on") or wish.direction))
        or (wish.direction and wish.state == "on")
    ):
        raise NotUnderstood


def _opens_with_value(text: str) -> bool:
    first = _COLOUR.match(text) or _LEVEL.match(text) or _PARTICLE.match(text)
    return bool(first and first.end() < len(text) and not _AMOUNT.search(text))


def _read_value(clause: _Clause) -> None:
    wish = clause.wish
    clause.text = re.sub(r"\b(\d+)( degrees)? and a half\b", r"\1.5\2", clause.text)
    if size := clause.take(_SIZE):
        wish.size = 0.5 if size[1] else 2 if size[2] else 1
    if mode := clause.take(_MODE):
        clause.note(state=mode[1])
    if comparative := clause.take(_COMPARATIVE):
        attribute, direction = COMPARATIVES[comparative[1]]
        clause.note(attribute=attribute, direction=direction)
    if colour := clause.take(_COLOUR):
        wish.colour = colour[1]
    clause.text = re.sub(r"\b(by )?a degree\b", "by 1 degree", clause.text)
    clause.text = re.sub(r"\b(by )?a couple( of)? degrees\b", "by 2 degrees", clause.text)
    if level := clause.take(_LEVEL):
        wish.number, wish.unit = LEVELS[level[1]], "%"
        clause.note(attribute="brightness" if re.match("bright|dim", level[1]) else "")
        if level[0] in ("low", "high", "dim", "bright", "full") and not wish.verb:
            raise NotUnderstood  # "The fan low" may only be a remark.
    for amount in _AMOUNT.finditer(clause.text):
        lead, number, degrees, unit = amount.groups()
        if lead == "at" and not (degrees or unit):
            raise NotUnderstood  # A time of day.
        if lead or degrees or unit:
            clause.drop(amount)
            clause.note(
                number=signed(number),
                unit=UNITS.get(unit, "°" if degrees else ""),
            )
            wish.relative, clause.bare_number = lead == "by", not lead
            break


def _read_particle(clause: _Clause, word: str) -> None:
    wish = clause.wish
    if word == "down" and wish.verb in ("shut", "power"):
        clause.note(state="off")
    elif word == "up" and (
        wish.verb in ("power", "light", "start") or wish.state in ("locked", "open", "closed")
    ):
        clause.note(state=wish.state or "on")
    elif word in ("up", "down"):
        clause.note(direction=1 if word == "up" else -1)
    elif word == "out":
        clause.note(state="off", only="light")
    else:
        clause.note(state=word.replace("shut", "closed"))
