"""The words for kinds of thing, and the small words around a name."""

from nora.devices import COLOURS


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_NOUNS = {
    "light": "light lighting bulb",
    "lamp": "lamp",
    "fan": "fan",
    "switch": "switch",
    "plug": "plug socket outlet",
    "cover": "cover",
    "blind": "blind shade roller",
    "curtain": "curtain drape",
    "shutter": "shutter",
    "awning": "awning",
    "window": "window",
    "door": "door",
    "gate": "gate",
    "valve": "valve",
    "lock": "lock",
    "thermostat": "thermostat climate",
    "heating": "heating heat radiator",
    "cooling": "ac aircon cooling",
    "scene": "scene script",
    "sensor": "sensor detector",
    "device": "device thing appliance",
    "person": "person people",
    "temperature": "temperature",
    "humidity": "humidity",
    "battery": "battery",
    "power": "power wattage",
    "energy": "energy",
    "illuminance": "illuminance lux",
    "pressure": "pressure",
    "motion": "motion movement occupancy presence",
    "moisture": "leak flood moisture",
    "smoke": "smoke",
    "carbon_dioxide": "co2",
}
NOUNS = {word: tag for tag, said in _NOUNS.items() for word in said.split()}
MEASURED = frozenset(list(_NOUNS)[list(_NOUNS).index("temperature") :])
COVER_TYPES = word_set("blind curtain shutter awning window door gate valve")
# Said bare, these mean the ones in Nora's own room.
ROOM_BOUND = word_set(
    "light lamp fan blind curtain shutter window cover switch plug thermostat heating cooling"
    " temperature humidity carbon_dioxide illuminance"
)
SPELLINGS = {
    "accept": "except",
    "excepting": "except",
    "lite": "light",
    "lites": "lights",
    "temp": "temperature",
    "color": "colour",
    "first": "1st",
    "second": "2nd",
    "third": "3rd",
    "television": "tv",
    "thermometer": "temperature",
    "drier": "dryer",
    "telly": "tv",
    "refrigerator": "fridge",
    "indoors": "here",
    "outdoor": "outside",
    "outdoors": "outside",
    "hallway": "hall",
    "driveway": "drive",
    "anybody": "anyone",
    "somebody": "someone",
    "everybody": "everyone",
}
LINKS = word_set("in of at inside for throughout across around from")
QUANTIFIERS = word_set("all every each both any single")
PRONOUNS = word_set("it them that those these this they")
# A name is still said in full without these.
TRIMMINGS = word_set(
    "plug socket outlet switch relay power smart sensor detector contact machine module controller"
    " scene script mode lock motor opener"
)
# A phrase that holds one of these is more than a name.
CLAUSAL = word_set(
    "if when unless until while because is are was were will would should not or i me we later"
    " tomorrow tonight today soon after before never"
)
# What other skills speak of.
FOREIGN = word_set(
    "timer timers alarm alarms reminder reminders list music song radio volume sound board boards"
    " camera cameras microphone mic disturb screen display page column notifications shuffle"
    " yourself you shell terminal file"
)
KNOWN_WORDS = word_set(
    "turn switch put set make dim brighten open close shut"
    " raise lower lock unlock arm disarm toggle"
    " activate deactivate on off up down brighter dimmer darker warmer cooler brightness colour"
    " color percent degrees except everything back bit lights lamps fans blinds curtains doors"
    " windows locked unlocked closed offline low battery undo speed warm cool half"
) | {*NOUNS, *COLOURS}


def singular(word: str) -> str:
    if word.endswith("ies") and len(word) > 5:
        return f"{word[:-3]}y"
    if word.endswith(("ches", "shes")):
        return word[:-2]
    return word[:-1] if word.endswith("s") and len(word) > 3 and word[-2] not in "su" else word
