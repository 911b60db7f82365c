"""Arithmetic and the conversion of units."""

import re
from decimal import Decimal
from fractions import Fraction

from nora.errors import BadInput
from nora.language.durations import numerals
from nora.language.grammar import Match
from nora.language.phrasing import sentence
from supervisor.beliefs import Beliefs
from supervisor.decision import Decision, qualified, say
from supervisor.skill import Request, Skill
from supervisor.skills.sums import arithmetic, units

MAX_CHARACTERS = 200
MEASURED_DIGITS = 4

_SIGNS = {
    r"\+": "plus",
    r"[*×]|(?<=\d) ?x ?(?=\d)": "times",
    r"\^": "to the power of",
    r"(?<=[\d) ])/(?=[\d( ])|÷": "divided by",
    r"(?<=[\d)])[-−](?=[\d(])| [-−] ": "minus",
    r"\(": "open bracket",
    r"\)": "close bracket",
    r"√": "square root of",
    r"²": "squared",
}
_ASKING = re.compile(
    r"^(?:(?:tell me|do you know) )?(?:what (?:is|are|does|do)|how (?:much|long|far"
    r"|heavy) (?:is|are)|calculate"
    r"|work out|compute|convert|change|what)? ?| (?:equals?|makes?|come to|is)(?: what)?$"
)
_GOES_ON = re.compile(r"(?:plus|minus|times|divided by|multiplied by|squared)\b")
_AMOUNT = (
    r"(?P<amount>(?:minus |negative )?(?:[\d.]+(?: divided by \d+)?|an?\b)?"
    r"(?:(?: and)? ?(?:a )?(?:half|quarters?|third)(?: of)?(?: an?\b)?)?) ?"
)
_GIVEN = rf"{_AMOUNT}(?P<source>[a-z][a-z ]*?)(?: (?P<extra>\d+) ?(?P<small>[a-z]*))?"
_CONVERSIONS = [
    re.compile(
        r"how many (?P<target>[a-z ]+?)(?: are| is)?(?: there)? "
        rf"(?:in|is|are|to|per|makes?(?: up)?|equals?) {_GIVEN}"
    ),
    re.compile(rf"{_GIVEN} (?:in ?to|in|to|as) (?P<target>[a-z ]+)"),
]
_PARTS = {"half": Fraction(1, 2), "quarter": Fraction(1, 4), "third": Fraction(1, 3)}
_SMALLER = {"foot": "inch", "stone": "pound", "pound": "ounce", "hour": "minute"}

skill = Skill(
    offer=lambda _: "do sums and convert units",
    words=("plus", "minus", "times", "divided", "percent", "root", "convert", "many"),
)


@skill.parses
def hear(text: str, beliefs: Beliefs) -> Match | None:
    last = beliefs.focus.match
    if last and last.intent == qualified(answer) and (so_far := last.slots.get("result")):
        going_on = _GOES_ON.match(numerals(text))
        text = f"{so_far} {numerals(text)}" if going_on else re.sub(r"\b(that|it)\b", so_far, text)
    if len(text) > MAX_CHARACTERS or not re.search(r"\d|many|half|quarter| an? ", numerals(text)):
        return None
    for sign, word in _SIGNS.items():
        text = re.sub(sign, f" {word} ", text)
    text = re.sub(r"(\d+(?:\.\d+)?) (hundred|thousand|[mb]illion)\b", _scaled, text)
    said = _ASKING.sub("", numerals(text))
    result = None
    try:
        result = arithmetic.evaluate(said)
        text = _conversion(said) if result is None else f"That's {arithmetic.say_number(result)}"
    except BadInput as error:
        text = str(error)
    # More may follow: "two plus two… times three".
    slots = {"text": text, "result": _carried(result)}
    return Match(intent=qualified(answer), slots=slots, open_ended=True) if text else None


def _carried(result: Fraction | None) -> str:
    """For "and double that"."""
    if result is None or abs(result) >= arithmetic.LARGEST:
        return ""
    return f"{float(result):.12f}".rstrip("0").rstrip(".").replace("-", "minus ")


def _scaled(found: re.Match[str]) -> str:
    return f"{Decimal(found[1]) * int(numerals(f'one {found[2]}')):f}"


@skill.hears()
def answer(request: Request, _: Beliefs) -> Decision:
    return say(sentence(request["text"]))


def _amount(said: str) -> Fraction | None:
    sign = -1 if said.startswith(("minus", "negative")) else 1
    number = re.search(r"[\d.]+(?: divided by \d+)?", said)
    part = next((size for name, size in _PARTS.items() if name in said), None)
    whole = arithmetic.evaluate(f"0 + {number[0]}") if number else Fraction(1)
    if whole is None or part is None:
        return whole and sign * whole
    return sign * (whole + part if " and " in said else whole * part)


def _conversion(said: str) -> str:
    found = next(filter(None, (pattern.fullmatch(said) for pattern in _CONVERSIONS)), None)
    if not found or (amount := _amount(found["amount"])) is None:
        return ""
    source, target = (units.find(found[end].partition(" of ")[0]) for end in ("source", "target"))
    if target and target.kind == "temperature" and found["source"] == "degrees":
        source = units.find("f" if "Celsius" in target.name else "c")
    if not (source and target):
        return ""
    given = _measure(amount, source)
    if found["extra"]:  # "Five feet ten".
        if not (small := units.find(found["small"] or _SMALLER.get(source.name, ""))):
            return ""
        given += f" {_measure(Fraction(found['extra']), small)}"
        amount += units.convert(Fraction(found["extra"]), small, source)[0]
    result, taken_as, target = units.convert(amount, source, target)
    return (
        f"{given if found['extra'] else _measure(amount, taken_as)} is {_measure(result, target)}"
    )


def _measure(amount: Fraction, unit: units.Unit) -> str:
    return f"{arithmetic.say_number(amount, MEASURED_DIGITS)} {unit.named(plural=amount != 1)}"
