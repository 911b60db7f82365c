"""Lengths of time, as they are spoken. Times of day are in `nora.language.times`.

>>> take_duration(numerals("Turn the fan off in an hour and a half"), after="in")
(5400.0, 'turn the fan off')
"""

import re
from functools import lru_cache

from nora.language.phrasing import count, listing
from nora.language.text import plain
from nora.language.values import SOUNDS_LIKE, digits

UNITS = {"week": 604_800, "day": 86_400, "hour": 3_600, "minute": 60, "second": 1}

_BY_INITIAL = {unit[0]: seconds for unit, seconds in UNITS.items()}
_CARDINAL = (
    r"(?:zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve"
    r"|(?:thir|four|fif|six|seven|eigh|nine)teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty"
    r"|(?:a )?(?:hundred|thousand|million|billion))\b"
)
# Cardinals only: to the library, "a thirty second timer" is the 32nd.
_CARDINALS = re.compile(rf"\b{_CARDINAL}(?:(?: point|(?<=[dn]) and)? {_CARDINAL})*")
_WRITTEN_FRACTIONS = {"½|1/2": "a half", "¼|1/4": "a quarter", "¾|3/4": "3 quarters"}
_UNIT = r"(?:weeks?|days?|hours?|hrs?|minutes?|mins?|seconds?|secs?|(?<=\d )[hms])\b"
_FRACTION = r"(?:(?:a |1 )?(?:half|quarter)|3 quarters?)"
_PART = (
    rf"(?:(?:(\d+(?:\.\d+)?|an?|(?:a )?couple(?: of)?) (?:and ({_FRACTION}) (?:an? )?)?"
    rf"|({_FRACTION}) (?:of )?(?:an? )?)(?:more |extra |full )?({_UNIT})"
    rf"(?: and ({_FRACTION})(?! (?:of )?(?:an? )?{_UNIT}))?)"
)
_PARTS = re.compile(_PART)
_BARE_PART = re.sub(r"\((?!\?)", "(?:", _PART)
# For use in other patterns. The last number of "1 hour 20" is in the next smaller unit.
DURATION = rf"\b{_BARE_PART}(?: (?:and )?{_BARE_PART})*(?: (?:and )?[1-5]?\d(?=$| timer))?"


@lru_cache(maxsize=16)
def numerals(text: str) -> str:
    """`plain`, with numbers as digits that stand apart. The other functions here expect this."""
    for written, said in _WRITTEN_FRACTIONS.items():
        text = re.sub(rf"(?<=\d)(?: and)?(?: |(?=\D))(?:{written})(?![\d/])", f" and {said}", text)
        text = re.sub(rf"(?<![\d/])(?:{written})(?![\d/])", said, text)
    text = re.sub(r"(?<![\w.])\.(?=\d)", "0.", text)
    text = _CARDINALS.sub(lambda run: digits(re.sub(r"^a ", "one ", run[0])), plain(text))
    text = re.sub(r"(?<=\d)-?(?=(?:[ap]\.?m|[hms]|hrs?|hours?|min\w*|sec\w*)(?:\b|\d))", " ", text)
    text = re.sub(r"(?<=\d [hm])(?=\d)", " ", text)
    text = re.sub(r"\banother (?=hour|minute)", "another 1 ", text)
    if "timer" in text:  # A recogniser's "3 hours in 10 minutes".
        text = re.sub(
            r"\b(hours? )in(?= [1-5]?\d min)|\b(minutes? )in(?= [1-5]?\d sec)", r"\1\2and", text
        )
    misheard = rf"\b(for|in) ({'|'.join(SOUNDS_LIKE)}) (?={_UNIT})"
    return re.sub(misheard, lambda m: f"{m[1]} {SOUNDS_LIKE[m[2]]} ", text)


def _amount(said: str) -> float:
    if "quarter" in said:
        return 0.75 if said.startswith("3") else 0.25
    if "half" in said or "couple" in said:
        return 0.5 if "half" in said else 2
    return 1 if said in ("a", "an") else float(said or 0)


def seconds_in(duration: str) -> float:
    """The length of some words that `DURATION` matched."""
    total, unit = 0.0, 0
    for *amounts, name, and_a_bit in _PARTS.findall(duration):
        unit = _BY_INITIAL[name[0]]
        total += unit * sum(map(_amount, [*amounts, and_a_bit]))
    if bare := re.search(r" (\d+)$", duration):
        total += int(bare[1]) * max((size for size in UNITS.values() if size < unit), default=0)
    return total


def without(text: str, found: re.Match[str]) -> str:
    return " ".join(f"{text[: found.start()]} {text[found.end() :]}".split())


def take_duration(text: str, after: str = "") -> tuple[float, str] | None:
    """The first length of time, and the words around it. `after` is a pattern: "in|for"."""
    lead = rf"\b(?:{after}) (?:about |another |exactly )?" if after else ""
    found = re.search(rf"{lead}({DURATION})(?: from now|(?:'s)? time\b)?", text)
    return (seconds_in(found[1]), without(text, found)) if found else None


def say_duration(seconds: float, attributive: bool = False) -> str:
    """ "1 hour and 5 minutes", or before a noun "1 hour 5 minute"."""
    left, parts = round(seconds), []
    for unit, size in list(UNITS.items())[1:]:
        number, left = divmod(left, size)
        if number:
            parts.append(f"{number} {unit}" if attributive else count(number, unit))
    return (" ".join(parts) if attributive else listing(parts)) or "0 seconds"
