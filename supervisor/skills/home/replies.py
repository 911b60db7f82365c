"""Putting changes, outcomes and readings into words that claim no more than was reported."""

from collections.abc import Sequence
from typing import Any

from nora.devices import Thing, Values
from nora.language.phrasing import ago, count, listing, sentence, the
from nora.switching import VERBS
from supervisor.skills.home.catalogue import Catalogue, head, tokens
from supervisor.skills.home.vocabulary import NOUNS, singular

NAMED_TOGETHER = 3
OLD_SECONDS = 15 * 60
UNITS = {
    "°C": "degrees", "°F": "degrees", "%": "percent", "W": "watts", "kW": "kilowatts",
    "Wh": "watt hours", "kWh": "kilowatt hours", "V": "volts", "mV": "millivolts", "A": "amps",
    "lx": "lux", "hPa": "hectopascals", "ppm": "parts per million", "ppb": "parts per billion",
    "Hz": "hertz", "µg/m³": "micrograms per cubic metre",
}  # fmt: skip
_PLURALS = {"switch": "switches", "person": "people"}
_SENSED = {
    "motion": ("detecting someone", "clear"),
    "occupancy": ("detecting someone", "clear"),
    "moisture": ("wet", "dry"),
    "smoke": ("detecting smoke", "clear"),
    "gas": ("detecting gas", "clear"),
    "carbon_monoxide": ("detecting carbon monoxide", "clear"),
    "battery": ("low", "fine"),
}


def figure(value: Any, unit: str = "") -> str:
    if not isinstance(value, int | float):
        return str(value)
    number = f"{value:.{2 if abs(value) < 1 else 1 if abs(value) < 100 else 0}f}"
    number = number.rstrip("0").rstrip(".") if "." in number else number
    said = UNITS.get(unit, unit)
    said = said.removesuffix("s") if number == "1" else said
    return f"{number.replace('-', 'minus ')} {said}".strip()


def noun_for(things: Sequence[Thing], catalogue: Catalogue) -> str:
    tags = ("light", "fan", "blind", "curtain", "window", "door", "thermostat", "switch", "person")
    return next(
        (tag for tag in tags if all(t.id in catalogue.tagged[tag] for t in things)), "device"
    )


def names(things: Sequence[Thing], catalogue: Catalogue, most: int = NAMED_TOGETHER) -> str:
    """Few are named; many are counted."""
    if len(things) <= most:
        return listing([t.name if t.kind == "person" else the(catalogue.label(t)) for t in things])
    noun = noun_for(things, catalogue)
    rooms = {thing.room for thing in things}
    room = f"{things[0].room.lower()} " if len(rooms) == 1 and things[0].room else ""
    return counted(len(things), noun, room)


def counted(number: int, noun: str, adjective: str = "") -> str:
    return count(number, adjective + noun, adjective + _PLURALS.get(noun, f"{noun}s"))


def be(things: Sequence[Thing]) -> str:
    noun = head(things[0])
    plural = noun in NOUNS and any(w != noun == singular(w) for w in tokens(things[0].name)[-1:])
    return "are" if len(things) > 1 or plural else "is"


def _levels(values: Values) -> list[str]:
    said = [values["colour"]] if "colour" in values else []
    said += [f"at {figure(values[n], '%')}" for n in ("brightness", "speed") if n in values]
    said += [f"at {round(values['kelvin'], -2):.0f} kelvin"] if "kelvin" in values else []
    return said + ([f"set to {figure(values['target'], '°C')}"] if "target" in values else [])


def state_of(thing: Thing, values: Values) -> str:
    """Completes "The lamp is …"."""
    state = values.get("state", "")
    if "value" in values:
        return figure(values["value"], thing.unit)
    if thing.binary and thing.sort in _SENSED and state in ("on", "off"):
        return _SENSED[thing.sort][state == "off"]
    if 0 < values.get("position", 0) < 100 and state not in ("opening", "closing"):
        return f"{figure(values['position'], '%')} open"
    if not state and "position" in values:
        return "open" if values["position"] else "closed"
    if thing.kind == "thermostat" and state not in ("", "off"):
        state = f"in {state.replace('_', ' and ')} mode"
    levels = [] if state == "off" else _levels(values)
    return " and ".join(levels if state == "on" and levels else filter(None, [state, *levels]))


def with_age(age: float | None) -> str:
    if age is None:
        return ", but I don't know how old that report is"
    return f", as of {ago(age)}" if age >= OLD_SECONDS else ""


def errand(
    change: Values, things: Sequence[Thing], catalogue: Catalogue, most: int = NAMED_TOGETHER
) -> str:
    """Completes "Shall I …?"."""
    what = names(things, catalogue, most)
    if things[0].kind == "scene":
        held = [
            t for t in catalogue.sorted(catalogue.things.keys() & things[0].members) if t.guarded
        ]
        reach = f", which reaches {names(held, catalogue, most)}" if held else ""
        return f"activate {what.removesuffix(' scene')} scene{reach}"
    if change.get("relative"):
        name, step = next((k, v) for k, v in change.items() if k != "relative")
        if name == "kelvin":
            return f"make {what} {'cooler' if step > 0 else 'warmer'}"
        return f"{'raise' if step > 0 else 'lower'} {what}"
    if change.keys() == {"state"} and change["state"] in VERBS:
        return f"{VERBS[change['state']]} {what}"
    level = (
        state_of(things[0], change).replace("set to ", "").replace("at ", "").removeprefix("in ")
    )
    return f"set {what} to {level}"


def outcomes(reports: Sequence[dict[str, Any]], catalogue: Catalogue) -> str:
    """Successes first. Every failure is named."""
    groups: dict[tuple[str, str], list[Thing]] = {}
    told = (report for report in reports if report["verdict"] != "promised")
    for report in sorted(told, key=lambda report: report["verdict"] != "done"):
        thing = known(report, catalogue)
        groups.setdefault((report["verdict"], _detail(thing, report)), []).append(thing)
    if sum(verdict == "done" for verdict, _ in groups) > NAMED_TOGETHER:
        done = [t for (verdict, _), things in groups.items() if verdict == "done" for t in things]
        groups = {("done", "as you asked"): done} | {
            k: v for k, v in groups.items() if k[0] != "done"
        }
    lines = []
    for (verdict, detail), things in groups.items():
        what = names(things, catalogue, NAMED_TOGETHER if verdict in ("done", "moving") else 12)
        subject = f"{what} {be(things)}"
        line = {
            "done": f"{subject} {detail}",
            "moving": f"{subject} {detail}",
            "started": f"I'm {detail} {what}",
            "left": f"I left {what} alone",
            "sent": f"I sent it, but {what} can't confirm that",
            "scene": f"I've sent {what.removesuffix(' scene')} scene",
            "silent": f"I sent it, but {what} didn't answer",
            "differs": f"I sent it, but {subject} {detail}",
            "offline": f"{subject} offline",
            "unable": f"{what} can't do that",
            "unknown": f"{what} didn't tell me the present setting, so I changed nothing there",
            "range": f"{what} can only be set {detail}",
            "unsent": f"I lost the home's broker before I could reach {what}",
        }["scene" if verdict == "sent" and things[0].kind == "scene" else verdict]
        lines.append(sentence(line))
    return " ".join(lines)


def stalled(report: dict[str, Any], catalogue: Catalogue) -> str:
    thing = known(report, catalogue)
    what, state = names([thing], catalogue), state_of(thing, report["reported"])
    if not state:
        return f"I was {_direction(report)} {what}, but it never answered."
    return sentence(f"{what} didn't finish {_direction(report)}. Its last report was {state}")


def _direction(report: dict[str, Any]) -> str:
    wanted, start = report["wanted"], report["before"].get("position", 0)
    opens = wanted.get("position", 0) > start or wanted.get("state") == "open"
    return "opening" if opens else "closing"


def known(report: dict[str, Any], catalogue: Catalogue) -> Thing:
    """It may have been removed since."""
    return catalogue.things.get(report["id"]) or Thing(id="", name=report["name"], kind="switch")


def _detail(thing: Thing, report: dict[str, Any]) -> str:
    wanted, reported, before = report["wanted"], report["reported"], report["before"]
    match report["verdict"]:
        case "done" if wanted.get("state") == "stopped":
            return "stopped"
        case "done":
            # A lamp rounds what it was given, and two lamps may round differently.
            return state_of(thing, wanted)
        case "moving" if thing.kind == "alarm":
            return "arming"
        case "moving" | "started":
            return _direction(report)
        case "differs":
            told = {
                name: value for name, value in reported.items() if name in (*wanted, "position")
            }
            still = "still " * all(before.get(name) == value for name, value in told.items())
            return still + state_of(thing, told)
        case "range":
            low, high = report["limits"] or (-50, 120)
            return f"from {figure(low)} to {figure(high, '°C')}"
    return thing.kind if thing.kind == "scene" else ""
