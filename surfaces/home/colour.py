"""Colours as lamps take and report them."""

import colorsys
from collections.abc import Mapping, Sequence
from typing import Any

from nora.devices import COLOURS
from surfaces.home.entity import number

SAME_HUE_DEGREES = 28  # Lamps round a colour to what they can show.
PALE = 0.3
# sRGB and CIE XYZ, under D65.
_TO_XYZ = ((0.4124, 0.3576, 0.1805), (0.2126, 0.7152, 0.0722), (0.0193, 0.1192, 0.9505))
_TO_RGB = ((3.2406, -1.5372, -0.4986), (-0.9689, 1.8758, 0.0415), (0.0557, -0.204, 1.057))
_GAMMA = 2.2


def _times(matrix: Sequence[Sequence[float]], vector: Sequence[float]) -> list[float]:
    return [sum(a * b for a, b in zip(row, vector, strict=True)) for row in matrix]


def hue_and_saturation(rgb: Sequence[float]) -> tuple[int, int]:
    hue, saturation, _ = colorsys.rgb_to_hsv(*rgb)
    return round(hue * 360), round(saturation * 100)


def xy(name: str) -> tuple[float, float]:
    x, y, z = _times(_TO_XYZ, [(part / 255) ** _GAMMA for part in COLOURS[name]])
    return round(x / (x + y + z), 4), round(y / (x + y + z), 4)


def _distance(name: str, hue: float) -> float:
    return abs((hs(name)[0] - hue + 180) % 360 - 180)


def from_hs(hue: Any, saturation: Any) -> str:
    if number(saturation) < PALE * 100:
        return "white"
    return min(
        (name for name in COLOURS if name != "white"), key=lambda n: _distance(n, number(hue))
    )


def from_rgb(rgb: Sequence[Any]) -> str:
    return from_hs(*hue_and_saturation([number(part) for part in rgb[:3]]))


def from_xy(x: Any, y: Any) -> str:
    linear = _times(_TO_RGB, [number(x), number(y), 1 - number(x) - number(y)])
    return from_rgb([max(part, 0) ** (1 / _GAMMA) for part in linear])


def from_json(colour: Mapping[str, Any], mode: object = None) -> str:
    """A report may carry stale forms beside the one in use, which `mode` names."""
    if mode == "color_temp":
        return "white"
    hue = colour.get("hue", colour.get("h"))
    if "r" in colour and mode not in ("xy", "hs"):
        return from_rgb([colour[part] for part in "rgb"])
    if hue is not None and (mode != "xy" or "x" not in colour):
        return from_hs(hue, colour.get("saturation", colour.get("s")))
    return from_xy(colour["x"], colour["y"])


def alike(one: str, other: str) -> bool:
    if "white" in (one, other):
        return one == other
    return _distance(one, hs(other)[0]) <= SAME_HUE_DEGREES


def reciprocal(value: Any) -> int:
    """Mireds to kelvin, and back."""
    return round(1_000_000 / number(value))


def hs(name: str) -> tuple[int, int]:
    return hue_and_saturation(COLOURS[name])


def from_text(text: str) -> str:
    """ "255,0,0" or "FF0000", with any white channels after them."""
    return from_rgb(text.split(",") if "," in text else list(bytes.fromhex(text)))
