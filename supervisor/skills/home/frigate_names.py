"""Frigate's names for places and objects, and what people call them."""

import re
from collections.abc import Iterable, Sequence

from nora.language.phrasing import listing, the
from supervisor.skills.home.catalogue import tokens

# Those of Frigate's own models that come and go. Any other is learnt once Frigate counts it.
_LABELS = """person car truck bus school_bus motorcycle bicycle boat package dog cat bird deer horse
sheep cow goat bear fox raccoon squirrel rabbit skunk kangaroo waste_bin robot_lawnmower""".split()
_OTHER_WORDS = {
    "person": "anyone anybody someone somebody who people visitor",
    "car": "vehicle",
    "package": "parcel",
    "bicycle": "bike",
    "motorcycle": "motorbike",
    "truck": "lorry",
    "waste_bin": "bin",
}
_CAMERA = frozenset({"cam", "camera"})
# Names may hold no spaces, so owners run words together.
_JOINS = re.compile(
    r"(?i)(?<=front)|(?<=back|side|rear)(?=[a-z]{3})|(?<=[a-z]{3})(?=cam(era)?\d*$)"
)


def label_called(said: str, learnt: Iterable[str]) -> str | None:
    names = {word: label for label, words in _OTHER_WORDS.items() for word in words.split()}
    names |= {re.sub(r"[ _-]", "", label.lower()): label for label in (*_LABELS, *learnt)}
    word = said.replace(" ", "")
    forms = (word, word.removesuffix("s"), word.removesuffix("es"))
    return next((names[form] for form in forms if form in names), None)


def one(label: str) -> str:
    said = label.replace("_", " ")
    return "someone" if label == "person" else f"{'an' if said[0] in 'aeiou' else 'a'} {said}"


def places_called(said: str, known: Sequence[str]) -> list[str]:
    """Those with that very name, or else all whose names hold its words."""
    heard = _words(said)
    exact = [p for p in known if set(heard) == set(_words(p)) or _letters(said) == _letters(p)]
    if _CAMERA & set(tokens(said)):  # "Camera 2" is not zone 2.
        exact = [place for place in exact if _CAMERA & set(tokens(_parted(place)))] or exact
    return exact or [place for place in known if heard and set(heard) <= set(_words(place))]


def called(place: str) -> str:
    said = re.sub(r"(?<=[A-Za-z])(?=\d)|(?<=[a-z])(?=[A-Z])|[_-]", " ", place)
    numbered = re.fullmatch(r"(?i)cam(?:era)? (\d+)", said)
    return f"camera {int(numbered[1])}" if numbered else the(said)


def where(places: Sequence[str]) -> str:
    return "at " + listing([called(place) for place in places], "or")


def _parted(name: str) -> str:
    return _JOINS.sub(" ", re.sub(r"[_-]", " ", name))


def _words(name: str) -> list[str]:
    said = (str(int(word)) if word.isdecimal() else word for word in tokens(_parted(name)))
    return [word for word in said if word not in _CAMERA and word != "the"]


def _letters(name: str) -> str:
    """With no spaces and no synonyms: "drive way" is `driveway`."""
    return re.sub(r"^the |[ _-]|cam(era)?", "", name.lower())
