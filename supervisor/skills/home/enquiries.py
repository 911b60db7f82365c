"""Reading questions about the home, and the conditions that watches wait for."""

import re
from contextlib import suppress
from dataclasses import dataclass

from nora.devices import OPENINGS, Condition, Thing
from supervisor.skills.home.doubts import NotUnderstood, Unfit
from supervisor.skills.home.targets import Fits, Resolver
from supervisor.skills.home.vocabulary import NOUNS
from supervisor.skills.home.wishes import NUMBER, UNITS, converted, signed

_STATES = {
    r"(?:running |getting )?low (?:on|in) (?:the )?batter(?:y|ies)"
    r"|(?:a )?(?:low|flat|dead) batter(?:y|ies)"
    r"|(?:new |a new )batter(?:y|ies)|(?:running |getting )?low|flat|about to (?:die|run out)"
    r"|dying|changing|replacing": "low",
    r"offline|unavailable|unreachable|not (?:responding|answering)": "offline",
    r"(?:back )?online": "online",
    r"finish(?:ed|es)?|done|ready|ends|stop(?:s|ped)(?: running)?|complete[sd]?": "finished",
    r"(?:goes|go|going|went|gone) off|sound(?:s|ing)?|trip(?:s|ped)|rings|triggers": "alarming",
    r"running|going|starts?|started": "running",
    r"(?:turn(?:ed|s)? |switched |back )?on|lit|heating": "on",
    r"(?:turn(?:ed|s)? |switched )?off": "off",
    r"open(?:ed|s)?|ajar": "open",
    r"close[ds]?|shuts?": "closed",
    r"unlock(?:ed|s)": "unlocked",
    r"locked": "locked",
    r"armed": "armed",
    r"disarmed": "disarmed",
    r"(?:at )?home|in the (?:home|house)": "home",
    r"away": "away",
    (
        r"occupied|triggered|wet|leaking|leaks|detect(?:ed|s|ing)(?:"
        r" anything| something| motion| water| smoke)?"
    ): "sensed",
    r"clear|dry|empty": "quiet",
}
_STATE = re.compile(
    r"(?<!the )\b(?:"
    + "|".join(f"({words})" for words in _STATES)
    + r")(?= in | here| yet| now|$| upstairs| downstairs| anywhere)"
)
_LIMIT = re.compile(
    r"\b(?:(above|over|past|exceeds?|reach(?:es)?|hits?|(?:higher|more|warmer|hotter) than)"
    rf"|below|under|(?:lower|less|colder|cooler) than) ({NUMBER})("
    rf" degrees?)?(?: ({'|'.join(UNITS)}|watts?|ppm|lux))?\b"
)
_LINKING = re.compile(
    r"\b(?:is|are|has|have|been|there|still|left|currently|yet"
    r"|that (?=is|are)|goes|go|gets?|comes?|becomes"
    r"|rises|climbs|drops|falls|arrives|needs?|ever)\b"
)
_ASKING = re.compile(
    r"(?:(?:tell me|let me know|do you know|check(?: to see)?"
    r"|see|find out|i wonder) (?:if|whether)\b"
    r"|(?:did|have|has) (?:i|we|you|anyone|someone|the \w+) (?:leave|left)\b"
    r"|(?:is|are|has|have|does|do)\b"
    r"|(?:(?:tell|show) me |list |do you know )?(?P<form>which|what|how many|who)\b) ?"
)
_DID = re.compile(
    r"(?:did|have|has) (?:i|we|you|anyone|someone)"
    r" (lock|close|shut|turn off|switch off)(?:e?d)? (.+)"
)
_HOW = {"hot": "temperature", "warm": "temperature", "cold": "temperature", "cool": "temperature"}
_HOW |= {"humid": "humidity", "damp": "humidity", "bright": "brightness", "fast": "speed"}
_VALUE = re.compile(
    rf"(?:how (?P<how>{'|'.join(_HOW)}|far open|open) (?:is|are)|how"
    r" much (?P<much>power|energy|battery|electricity)"
    r"(?: is left in| is| are| does| has)?|(?:what|which)"
    r" (?P<what>temperature|colour|brightness|speed) (?:is|are)"
    r"|(?:what|how) (?:is|are|does)|hows|tell me|give me|read|check|where"
    r" (?:is|can i find)|(?=status|state|temperature|humidity))"
    r" ?(?:the )?(?:current )?(?:(?:value|status|state|reading) (?:of|on|for) )?(?P<rest>.+?)"
    r"(?: (?P<tail>set (?:to|at)|like|at|doing|reading|say|using"
    r"|drawing|use|used|have(?: left)?|status|state|level))?"
)
_BY_STATE: dict[str, Fits] = {
    "on": lambda t: (
        t.kind in ("light", "switch", "fan", "thermostat") or (t.binary and t.sort not in OPENINGS)
    ),
    "open": lambda t: t.kind == "cover" or (t.binary and t.sort in OPENINGS),
    "locked": lambda t: t.kind == "lock" or t.sort == "lock",
    "armed": lambda t: t.kind == "alarm",
    "home": lambda t: t.kind == "person",
    "sensed": lambda t: t.binary and t.sort not in (*OPENINGS, "battery"),
    "low": lambda t: t.sort == "battery",
    "online": lambda t: t.kind not in ("scene", "person"),
}
_PAIRS = {"off": "on", "closed": "open", "unlocked": "locked", "disarmed": "armed", "away": "home"}
_PAIRS |= {"quiet": "sensed", "offline": "online"}
_UNIT_SORTS = {"watt": "power", "watts": "power", "lux": "illuminance"}


@dataclass
class Enquiry:
    form: str  # is, any, all, which, count or value
    things: list[Thing]
    condition: Condition | None = None
    aspect: str = ""  # The one attribute that was asked for.


def read_condition(
    text: str, resolver: Resolver, widely: bool = False
) -> tuple[Condition, list[Thing]]:
    """ "The freezer goes above minus 10"; "any windows are open in the den"."""
    text = re.sub(r"(?<=.)\bon (?=the |my |our )", "in ", text)
    text = re.sub(r"^(?:someone|anyone) (open|close|unlock)s (.+)", r"\2 \1s", text)
    text = re.sub(
        r"(?:there )?\b(?:anyone|someone)(?: is)? (?=in (?!the ho)|here)(.+)",
        r"any motion \1 detected",
        text,
    )
    text = re.sub(r"\b(anyone|someone|everyone)\b", "all people", text)
    text = re.sub(
        r"^(?:there (?:is |are )?|any )(?:an? |any )?(?:water )?(leak"
        r"|motion|movement|smoke)s?\b((?: in .*)?)(?<!detected)$",
        r"any \1\2 detected",
        text,
    )
    found = _LIMIT.search(text) or next(reversed(list(_STATE.finditer(text))), None)
    if not found:
        raise NotUnderstood
    target = " ".join(_LINKING.sub(" ", f"{text[: found.start()]} {text[found.end() :]}").split())
    if found.re is _LIMIT:
        return _limit(found, target, resolver)
    state = list(_STATES.values())[(found.lastindex or 1) - 1]
    if state == "alarming":
        return _going_off(target, resolver, found[0].endswith("off"), widely)
    if state in ("finished", "running"):
        return Condition(state=state.replace("running", "on")), _appliance(target, resolver, state)
    fits, phrase = _BY_STATE[_PAIRS.get(state, state)], resolver.phrase(target)
    default = {"sensed": "motion", "quiet": "motion"}.get(state, "device")
    if not (
        phrase.words
        or phrase.pronoun
        or widely
        or default == "motion"
        or state in ("open", "closed", "locked", "unlocked")
    ):
        default = "light"
    if state == "low" and phrase.tag in ("device", "sensor"):
        target = re.sub(
            r"\b(devices?|sensors?|things?|anything|something)\b", "all batteries", target
        )
    sweeping = phrase.tag == "device" or not (phrase.words or phrase.pronoun)
    if not (target or widely):
        raise NotUnderstood
    things = resolver.things(f"all {target}" if widely else target, fits, default, harmless=True)
    if sweeping and state in ("on", "off"):
        things = [thing for thing in things if thing.kind in ("light", "switch", "fan")]
    if state in ("offline", "online"):  # One row for each device, not for each of its readings.
        things = list({(t.room, t.device or t.id): t for t in reversed(things)}.values())[::-1]
    if not things:
        raise NotUnderstood
    return Condition(state={"sensed": "on", "quiet": "off"}.get(state, state)), things


def _can_sound(thing: Thing) -> bool:
    silent = (*OPENINGS, "battery", "running", "power", "plug", "light", "connectivity")
    return (
        thing.kind == "alarm"
        or thing.sort == "siren"
        or (thing.binary and thing.sort not in silent)
    )


def _going_off(
    target: str, resolver: Resolver, or_dark: bool, widely: bool
) -> tuple[Condition, list[Thing]]:
    """An alarm that goes off sounds. A lamp that goes off is dark."""
    # People call any detector an alarm, whatever it was named.
    bare = re.sub(r" (alarm|detector|sensor)s?\b", "", target)
    for name in dict.fromkeys((target, bare)):
        with suppress(NotUnderstood):
            things = resolver.things(f"all {name}" if widely else name, _can_sound, harmless=True)
            return Condition(state="triggered" if things[0].kind == "alarm" else "on"), things
    if not or_dark:
        raise NotUnderstood
    return read_condition(f"{target} is off", resolver, widely)


def _limit(found: re.Match[str], target: str, resolver: Resolver) -> tuple[Condition, list[Thing]]:
    above, number, degrees, unit = found.groups()
    level, unit = signed(number), UNITS.get(unit, unit) or ""
    thermal = degrees or unit.startswith("°") or re.search("warm|hot|co[lo]", found[0])
    sort = "temperature" if thermal else _UNIT_SORTS.get(unit, "")

    def measures(wanted: str) -> Fits:
        if wanted == "temperature":
            return lambda t: t.id in resolver.catalogue.tagged[wanted]
        return lambda t: (
            t.kind == "sensor"
            and not t.binary
            and wanted in ("", t.sort)
            and (unit != "%" or t.unit == "%")
        )

    said_sort = any(word in NOUNS for word in resolver.phrase(target).words[-1:])
    likeliest = sort or ("" if unit or said_sort else "temperature")
    try:
        things = resolver.things(target, measures(likeliest), likeliest, harmless=True)
    except NotUnderstood:
        things = resolver.things(target, measures(sort), sort, harmless=True)
    level = converted(level, unit, things[0].unit)
    reached = 1e-6 if above and above.startswith(("reach", "hit")) else 0
    return Condition(above=level - reached) if above else Condition(below=level), things


def _appliance(target: str, resolver: Resolver, state: str) -> list[Thing]:
    """A plug stays on after its washer has finished, so its meter is the better witness."""
    if not resolver.phrase(target).said and not resolver.recent:
        raise NotUnderstood
    if resolver.phrase(target).tag in ("device", "person"):
        raise NotUnderstood
    choices: list[Fits] = [
        lambda t: (
            t.kind == "sensor" and t.sort in ("running", "enum", "") and not (t.unit or t.minor)
        ),
        lambda t: t.kind == "sensor" and t.sort == "power" and not t.binary,
        lambda t: _BY_STATE["on"](t),
    ]
    for fits in choices[:-1]:
        try:
            return resolver.things(target, fits, harmless=True)
        except NotUnderstood:
            continue
    return resolver.things(target, choices[-1], harmless=True)


def read_enquiry(text: str, resolver: Resolver, asked: bool = False) -> Enquiry:
    """`asked`: it ended in a question mark, so "kitchen light on?" is a question too."""
    if did := _DID.fullmatch(text):
        state = {"lock": "locked", "close": "closed", "shut": "closed"}.get(did[1], "off")
        text = f"is {did[2]} {state}"
    opening = _ASKING.match(text)
    if opening or asked or re.match("any", text):
        rest, form = (text[opening.end() :], opening["form"]) if opening else (text, None)
        if (
            _STATE.search(re.sub(r"(?<=.)\bon (?=the )", "in ", rest))
            or _LIMIT.search(rest)
            or re.search("anyone|someone|there|^any", rest)
        ):
            return _about_states(rest, form or "", resolver)
    return _about_value(text, resolver)


def _about_states(rest: str, opening: str, resolver: Resolver) -> Enquiry:
    form = {"how many": "count", "": "is"}.get(opening, "which")
    if form == "is" and re.search(r"\b(any\w*|some\w*|there)\b", rest):
        form = "any"
    elif form == "is" and re.search(r"\b(all|every\w*|both)\b", rest):
        form = "all"
    rest = f"people {rest}" if opening == "who" else rest
    try:
        condition, things = read_condition(rest, resolver, widely=form != "is")
    except Unfit as unfit:  # "Is the front door open?" of a door that has only a lock.
        if form != "is" or {thing.kind for thing in unfit.things} - {"lock", "cover"}:
            raise
        return Enquiry("value", unfit.things)
    return Enquiry("all" if form == "is" and len(things) > 1 else form, things, condition)


def _about_value(text: str, resolver: Resolver) -> Enquiry:
    if not (found := _VALUE.fullmatch(text)):
        raise NotUnderstood
    target = re.sub(r"\bon (?=the |my )", "in ", found["rest"])
    aspect = _HOW.get(found["how"] or "") or found["what"] or found["much"] or ""
    aspect = (
        "target"
        if (found["tail"] or "").startswith("set")
        else aspect.replace("electricity", "power")
    )
    if named := re.search(
        r"\b(brightness|colour|speed|position|set ?point|target(?: temperature)?)\b", target
    ):
        aspect = "target" if named[1].startswith(("set", "target")) else named[1]
        target = target.replace(named[0], " ").strip()
    sensed = aspect in ("temperature", "humidity", "power", "energy", "battery")
    if sensed:
        target = re.sub(r"^it\b", "", target)
    phrase, tagged = resolver.phrase(target), resolver.catalogue.tagged
    named_something = phrase.words or "".join(phrase.said) in resolver.catalogue.named
    if not (aspect or named_something or (phrase.pronoun and found["tail"] in ("at", "reading"))):
        raise NotUnderstood
    if phrase.tag in ("device", "person") or " a " in f" {target}":
        raise NotUnderstood  # "What is a thermostat?"
    if "temperature" in phrase.said and not aspect:
        aspect, sensed = "temperature", True

    def fits(thing: Thing) -> bool:
        if text.startswith("where"):
            return thing.kind == "person"
        if sensed:
            return thing.id in tagged[aspect]
        return thing.kind != "scene" and (aspect in ("", "target") or aspect in thing.can)

    defaults = {"target": "thermostat", "brightness": "light", "colour": "light", "speed": "fan"}
    default = aspect if sensed else defaults.get(aspect, "")
    if sensed and phrase.words in ([], [aspect]) and not phrase.places and not phrase.everywhere:
        return Enquiry(
            "value",
            _ambient(aspect, resolver) or resolver.things(target or aspect, fits, default, True),
            aspect=aspect,
        )
    if sensed and phrase.words == [aspect] and "".join(phrase.said) not in resolver.catalogue.named:
        # All that measure it there, not one of them.
        target = re.sub(aspect, "", target).strip(" _")
    return Enquiry("value", resolver.things(target, fits, default, harmless=True), aspect=aspect)


def _ambient(aspect: str, resolver: Resolver) -> list[Thing]:
    """ "The temperature" is this room's, or else the thermostat's: never the freezer's."""
    catalogue = resolver.catalogue
    measuring = [t for t in catalogue.sorted(catalogue.tagged[aspect]) if not t.minor]
    thermostats = [thing for thing in measuring if thing.kind == "thermostat"]
    return [t for t in measuring if t.id in catalogue.here] or (
        thermostats if len(thermostats) == 1 else []
    )
