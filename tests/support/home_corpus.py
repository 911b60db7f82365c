"""Scoring Home Assistant's test sentences. Each is said in a home full of things not to switch."""

import yaml

from nora.devices import Thing
from tests.support.home_talk import Talk

HOME_INTENTS = (
    "HassTurnOn HassTurnOff HassLightSet HassSetPosition HassFanSetSpeed HassGetState"
    " HassClimateGetTemperature HassClimateSetTemperature".split()
)
OWN_ROOM = "Snug"
# By Home Assistant's domain: the kind, its on and off, and what else can be set.
DOMAINS = {
    "light": ("light", ["on", "off"], ["brightness", "colour", "kelvin"]),
    "fan": ("fan", ["on", "off"], ["speed"]),
    "switch": ("switch", ["on", "off"], []),
    "cover": ("cover", ["open", "closed"], ["position"]),
    "valve": ("cover", ["open", "closed"], ["position"]),
    "lock": ("lock", ["locked", "unlocked"], []),
    "climate": ("thermostat", ["heat", "off"], ["target"]),
    "scene": ("scene", ["on"], []),
    "script": ("scene", ["on"], []),
    "sensor": ("sensor", [], []),
    "binary_sensor": ("sensor", [], []),
    "person": ("person", [], []),
}
FITTINGS = [
    ("Pendant", "light", ""), ("Uplighter", "light", ""), ("Extractor", "fan", ""),
    ("Charger", "switch", ""), ("Dial", "climate", ""), ("Venetian", "cover", "blind"),
    ("Voile", "cover", "curtain"), ("Velux", "cover", "window"),
]  # fmt: skip
IMPLIED = {
    "HassLightSet": "light",
    "HassFanSetSpeed": "fan",
    "HassClimateSetTemperature": "climate",
}
IMPLIED["HassClimateGetTemperature"] = "climate"


def _thing(name, domain, sort, room, floor):
    kind, states, can = DOMAINS[domain]
    if domain == "binary_sensor":
        sort = "motion" if "Sensor" in name else "opening"
    sort = "temperature" if domain == "sensor" else sort
    place = {"room": room, "floor": floor, "binary": domain == "binary_sensor"}
    return Thing(
        id=f"{room}/{name}", name=name, kind=kind, sort=sort, states=states, can=can, **place
    )


def _home(file, slots, furnished):
    floors = {area["name"]: area.get("floor", "") for area in file.get("areas", [])}
    room = slots.get("area") or ("Annex" if "floor" in slots else "")
    floors.setdefault(room, slots.get("floor", ""))
    things = []
    for entity in file.get("entities", []):
        area = entity.get("area") or (room if entity["name"] == slots.get("name") else "")
        sort = entity.get("attributes", {}).get("device_class", "")
        things.append(_thing(entity["name"], entity["domain"], sort, area, floors.get(area, "")))
    for area in filter(None, {room, OWN_ROOM, "Annex", "Gallery"} if furnished else ()):
        things += [_thing(*fitting, area, floors.get(area, "")) for fitting in FITTINGS]
    if slots.get("device_class") == "garage":
        things.append(_thing("Up and over", "cover", "garage", "", ""))
    return things


def _targets(intent, combination, slots, things):
    if "name" in slots:
        return [thing for thing in things if thing.name == slots["name"]]
    domain = slots.get("domain") or IMPLIED.get(intent, "cover")
    meant = [
        t
        for t in things
        if t.kind == DOMAINS[domain][0] and t.sort == slots.get("device_class", t.sort)
    ]
    for slot, field in (("area", "room"), ("floor", "floor")):
        if slot in slots:
            return [thing for thing in meant if getattr(thing, field) == slots[slot]]
    everywhere = (
        combination == "domain_all" or intent == "HassGetState" or meant[0].sort == "garage"
    )
    return [thing for thing in meant if everywhere or thing.room == OWN_ROOM]


def _change(intent, slots, thing):
    if intent in ("HassTurnOn", "HassTurnOff"):
        return {"state": thing.states[intent == "HassTurnOff"]}
    names = {
        "color": "colour",
        "percentage": "speed",
        "brightness": "brightness",
        "position": "position",
    }
    names["temperature"] = "kelvin" if intent == "HassLightSet" else "target"
    return {names[slot]: value for slot, value in slots.items() if slot in names}


def _verdict(talk, sentence, intent, slots, targets):
    talk.afresh()
    calls = talk.hear(sentence)
    changed = {
        key: {name: value for name, value in call.args.items() if name != "devices"}
        for call in calls
        if call.effector == "home.set"
        for key in call.args["devices"]
    }
    if "Get" not in intent:
        wanted = {thing.id: _change(intent, slots, thing) for thing in targets}
        return "right" if changed and changed == wanted else "wrong" if changed else "missed"
    if changed or not (reads := [call for call in calls if call.effector == "home.read"]):
        return "wrong" if changed else "missed"
    asked = (talk.supervisor.beliefs.work[-1].args["condition"] or {}).get("state")
    state = "open" if targets[0].sort == "opening" else slots.get("state")
    same = set(reads[0].args["devices"]) == {thing.id for thing in targets} and asked == state
    return "right" if same else "wrong"


def score(folder, intents):
    """The sentences by verdict: right, missed (nothing was done) or wrong."""
    talk, verdicts = Talk(folder, room=OWN_ROOM), {"right": [], "missed": [], "wrong": []}
    for intent in HOME_INTENTS:
        for path in sorted((intents / intent).glob("*.yaml")):
            file = yaml.safe_load(path.read_text())
            for test in file["tests"]:
                slots = test.get("slots", {})
                if intent == "HassGetState" and not slots.keys() & {"name", "device_class"}:
                    slots = slots | {"domain": _domain_in(test["sentences"][0])}
                things = _home(file, slots, furnished=intent != "HassGetState")
                talk.furnish(things)
                targets = _targets(intent, path.stem, slots, things)
                for sentence in test["sentences"]:
                    verdicts[_verdict(talk, sentence, intent, slots, targets)].append(sentence)
    return verdicts


def _domain_in(question):
    nouns = {"light": "light", "fan": "fan", "switch": "switch", "door": "lock"}
    return next((domain for noun, domain in nouns.items() if noun in question), "person")


def other_sentences(intents):
    """Those about timers, music, lists and the rest."""
    for path in sorted(intents.glob("*/*.yaml")):
        if path.parent.name not in HOME_INTENTS:
            for test in yaml.safe_load(path.read_text())["tests"]:
                yield from test["sentences"]
