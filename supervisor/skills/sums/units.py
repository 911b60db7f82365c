"""Household units. Cups, spoons, pints and gallons are American unless called imperial."""

import re
from fractions import Fraction
from typing import NamedTuple

from nora.errors import BadInput

# Singular, plural if irregular, and other names; then its size in the first unit of its kind.
_SIZES = {
    "length": {
        "metre meter m": "1", "kilometre kilometer km": "1000", "centimetre centimeter cm": "0.01",
        "millimetre millimeter mm": "0.001", "inch inches": "0.0254", "foot feet ft": "0.3048",
        "yard yd": "0.9144", "mile": "1609.344", "nautical_mile": "1852",
    },
    "weight": {
        "gram g": "1", "kilogram kilo kg": "1000", "milligram mg": "0.001",
        "tonne metric_ton": "1000000", "ounce oz": "28.349523125", "pound lb": "453.59237",
        "stone": "6350.29318",
    },
    "volume": {
        "millilitre milliliter ml": "1", "litre liter l": "1000", "decilitre deciliter dl": "100",
        "centilitre centiliter cl": "10", "teaspoon tsp": "4.92892159375",
        "tablespoon tbsp": "14.78676478125", "fluid_ounce fl_oz": "29.5735295625",
        "US_cup cup": "236.5882365", "US_pint pint": "473.176473", "US_quart quart": "946.352946",
        "US_gallon gallon": "3785.411784", "imperial_pint uk_pint british_pint": "568.26125",
        "imperial_gallon uk_gallon british_gallon": "4546.09",
    },
    "time": {
        "second sec": "1", "minute min": "60", "hour hr": "3600", "day": "86400",
        "week": "604800", "year": "31536000",
    },
    "speed": {
        "kilometre_per_hour kilometer_per_hour kph kmh km_h": "1", "knot": "1.852",
        "mile_per_hour mph": "1.609344", "metre_per_second meter_per_second": "3.6",
    },
    "area": {
        "square_metre square_meter": "1", "square_foot square_feet": "0.09290304",
        "acre": "4046.8564224", "hectare": "10000", "square_mile": "2589988.110336",
        "square_kilometre square_kilometer": "1000000",
    },
    "temperature": {
        "degree_Celsius celsius centigrade degree_centigrade degree_c c": "1",
        "degree_Fahrenheit fahrenheit degree_f f": "5/9", "kelvin": "1",
    },
}  # fmt: skip
_FREEZING = {"degree Fahrenheit": Fraction(32), "kelvin": Fraction("273.15")}
_PLURALS = {"inch": "inches", "foot": "feet", "square foot": "square feet", "stone": "stone"}


class Unit(NamedTuple):
    name: str
    kind: str
    size: Fraction

    def named(self, plural: bool) -> str:
        regular = re.sub(r"( per .*| Celsius| Fahrenheit|$)", r"s\1", self.name, count=1)
        return _PLURALS.get(self.name, regular) if plural else self.name


_UNITS = {
    name.replace("_", " ").lower(): Unit(names.split()[0].replace("_", " "), kind, Fraction(size))
    for kind, sizes in _SIZES.items()
    for names, size in sizes.items()
    for name in names.split()
}


def find(said: str) -> Unit | None:
    said = said.replace(" an hour", " per hour")
    return _UNITS.get(said) or _UNITS.get(re.sub(r"(?<=\w\w)(?<!u)s\b", "", said))


def convert(amount: Fraction, source: Unit, target: Unit) -> tuple[Fraction, Unit, Unit]:
    """Also gives the units as they were taken: beside a cup, an ounce is a fluid ounce."""
    if "volume" in (source.kind, target.kind):
        source, target = (_UNITS["fl oz"] if u.name == "ounce" else u for u in (source, target))
    if source.kind != target.kind:
        raise BadInput(f"I can't turn a {source.kind} into a {target.kind}")
    base = (amount - _FREEZING.get(source.name, 0)) * source.size
    return base / target.size + _FREEZING.get(target.name, 0), source, target
