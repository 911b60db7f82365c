"""Written text as a person would say it."""

import calendar
import re
from collections.abc import Callable
from typing import NamedTuple

LONG_LIST, NAMED_ALOUD = 8, 5
FIRST_CLAUSE_WORDS, CLAUSE_WORDS = 4, 22

_UNITS = {
    "°C": "degree",
    "°F": "degree",
    "°": "degree",
    "ms": "millisecond",
    "s": "second",
    "W": "watt",
    "kW": "kilowatt",
    "Wh": "watt hour",
    "kWh": "kilowatt hour",
    "V": "volt",
    "mA": "milliamp",
    "hPa": "hectopascal",
    "dB": "decibel",
    "mm": "millimetre",
    "cm": "centimetre",
    "km": "kilometre",
    "kg": "kilogram",
    "kB": "kilobyte",
    "MB": "megabyte",
    "GB": "gigabyte",
    "TB": "terabyte",
    "MiB": "mebibyte",
    "GiB": "gibibyte",
}
_RATES = {
    "%": "percent",
    "fps": "frames a second",
    "km/h": "kilometres an hour",
    "mph": "miles an hour",
    "Mbps": "megabits a second",
    "ppm": "parts per million",
    "µg/m³": "micrograms per cubic metre",
    "lx": "lux",
}
_UNIT = "|".join(map(re.escape, sorted(_UNITS | _RATES, key=len, reverse=True)))
_LIST = re.compile(
    rf"((?:[^,.;:]{{1,60}}, ){{{LONG_LIST - 2},}}[^,.;:]{{1,60}}) and ([^,.;:]{{1,60}})(?=[.;]|$)"
)


def _quantity(found: re.Match[str]) -> str:
    amount, unit = found[1], found[2]
    return f"{amount} {_RATES.get(unit) or _UNITS[unit] + 's' * (amount != '1')}"


def _in_pairs(digits: str) -> str:
    """As model numbers are read: 810 is "8 10", and 2143 is "21 43"."""
    if len(digits) > 4 or digits.startswith("0"):
        return " ".join(digits)
    if len(digits) < 3 or digits.endswith("00"):
        return digits
    return f"{digits[:-2]} {'oh ' + digits[-1] if digits[-2] == '0' else digits[-2:]}"


def _model_number(found: re.Match[str]) -> str:
    runs = re.findall(r"\d+|[A-Za-z]+", found[0])
    spelt = (
        _in_pairs(run) if run.isdigit() else "-".join(run) if run.isupper() else run for run in runs
    )
    return " ".join("eigh" if run == "A" else run for run in spelt)


def _time(found: re.Match[str]) -> str:
    hour, minute, half = int(found[1]), int(found[2]), found[3] or ""
    minutes = "" if minute == 0 else f" oh {minute}" if minute < 10 else f" {minute}"
    return (
        f"{hour}{minutes} {half.upper()}M".replace(" AM", " A-M")
        if half
        else f"{hour}{minutes or ' o’clock'}"
    )


def _ordinal(number: int) -> str:
    suffix = "th" if 10 < number < 14 else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{suffix}"


_RULES: list[tuple[str, str | Callable[[re.Match[str]], str]]] = [
    (r"\[([^\]]*)\]\([^)]*\)", r"\1"),
    (r"\b[a-z]+://\S*[^\s.,;!?)]", "a link"),
    (r"(?m)^\s*(?:[-*•#>]+|\d+\.)\s+(.*?)[.,;]?$", r"\1."),
    (r"(?<=\d)\s?[x×](?=\s?\d)", " by "),
    (
        r"\b[0-9a-fA-F]{2}(?::[0-9a-fA-F]{2}){5}\b",
        lambda m: ", ".join(map(" ".join, m[0].upper().split(":"))),
    ),
    (r"\b(\d{1,3}(?:\.\d{1,3}){3}):(\d+)", r"\1 port \2"),
    (r"\b\d{1,3}(?:\.\d{1,3}){3}\b", lambda m: " dot ".join(map(_in_pairs, m[0].split(".")))),
    (r"(?<=\bport )\d{3,5}\b", lambda m: _in_pairs(m[0])),
    (
        r"\b(\d{4})-(0[1-9]|1[0-2])-([0-3]\d)\b",
        lambda m: f"{calendar.month_name[int(m[2])]} {_ordinal(int(m[3]))}, {m[1]}",
    ),
    (r"\b(\d{1,2}):(\d\d)\b(?!:)(?: ?([AaPp])[Mm]\b)?", _time),
    (r"(?<![\w.])[-−](?=\d)", "minus "),
    (rf"(?<![\w.-])(\d+(?:\.\d+)?)(?: |(?!s))({_UNIT})(?![\w/])", _quantity),
    (r"\b[Hh]\.?(26[45])\b", r"H\1"),
    (r"\b(?=[\w-]*[A-Z])(?=[\w-]*\d)[A-Za-z0-9]+(?:-[A-Za-z0-9]+)*\b", _model_number),
    (r"(?<=[a-z0-9]{2})\.(?=[a-z]{2})", " dot "),
    (r"&", " and "),
    (r"[\[\]{}*_`#|<>~^\\/\"]", " "),  # Piper reads [[…]] as raw phonemes.
    (r"\s+", " "),
    (r" (?=[.,:!?])", ""),
]


def pronounced(text: str) -> str:
    for pattern, replacement in _RULES:
        text = re.sub(pattern, replacement, text)
    return text.strip()


class Summary(NamedTuple):
    text: str
    rest: str  # What was left out.


def summarised(text: str) -> Summary:
    left_out = []

    def shorten(found: re.Match[str]) -> str:
        items, last = found[1].split(", "), found[2]
        beyond = re.fullmatch(r"(\d+) more\b.*", last)
        more = len(items) - NAMED_ALOUD + (int(beyond[1]) if beyond else 1)
        left_out.append(f"{', '.join(items[NAMED_ALOUD:])} and {last}.")
        return f"{', '.join(items[:NAMED_ALOUD])} and {more} more"

    return Summary(_LIST.sub(shorten, text), " ".join(left_out))


def clauses(text: str) -> list[str]:
    """Pieces to make one at a time. The first is short, so that it can start soon."""
    pieces: list[str] = []
    for part in re.split(r"(?<=[.!?,;:])\s+|\n+", text.strip()):
        enough = FIRST_CLAUSE_WORDS if len(pieces) == 1 else CLAUSE_WORDS // 2
        if pieces and pieces[-1][-1] in ",;:" and len(pieces[-1].split()) < enough:
            part = f"{pieces.pop()} {part}"
        spoken = part.split()
        pieces += [
            " ".join(spoken[i : i + CLAUSE_WORDS]) for i in range(0, len(spoken), CLAUSE_WORDS)
        ]
    return pieces
