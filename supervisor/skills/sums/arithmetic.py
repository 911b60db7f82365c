"""Spoken arithmetic, exactly where it can be exact."""

import math
import re
from fractions import Fraction

from nora.errors import BadInput

LARGEST = 10**30
MAX_TOKENS = 60
SIGNIFICANT_DIGITS = 6

_SPOKEN = {
    r"(\d+) and a half": r"\1.5",
    r"(\d+) and a quarter": r"\1.25",
    r"(?:the )?(?:sum of|add(?: up)?) (\S+) (?:and|to) (\S+)": r"\1 + \2",
    r"(?:the product of|multiply) (\S+) (?:and|by|with) (\S+)": r"\1 * \2",
    r"(?:subtract|take) (\S+) (?:away )?from (\S+)": r"\2 - \1",
    r"divide (\S+) (?:by|between) (\S+)": r"\1 / \2",
    r"(?:split|share) (\S+) (?:between |into )?(\d+)(?: ways| people)?": r"\1 / \2",
    r"(\S+) percent off (\S+)": r"( \2 * ( 1 - \1 / 100 ) )",
    r"less(?= \S+ percent$)": "minus",
    r"(\S+) doubled": r"2 * \1",
    r"(\d+) dozen": r"( \1 * 12 )",
    r"^(\S+) (plus|minus) (\S+) percent$": r"\1 * ( 1 \2 \3 / 100 )",
    r"(?:an? )?(\S+) percent(?: of| tip on)": r"( \1 / 100 ) *",
    r"(\S+) percent": r"( \1 / 100 )",
    r"(?:a )?half(?: of)?": "0.5 *",
    r"a third of": "1 / 3 *",
    r"a quarter of": "0.25 *",
    r"(\d+) thirds? of": r"\1 / 3 *",
    r"(\d+) quarters? of": r"\1 / 4 *",
    r"double|twice": "2 *",
    r"triple": "3 *",
    r"halve": "0.5 *",
    r"(?:the )?square root of": "root",
    r"squared": "^ 2",
    r"cubed": "^ 3",
    r"(?:raised )?to the power(?: of)?": "^",
    r"multiplied by|times|x": "*",
    r"divided (?:by|between)|(?:shared|split) (?:between|by)|over": "/",
    r"plus|(?<=\d )add|and(?= [\d.]+$)": "+",
    r"minus|take away|less|negative": "-",
    r"open bracket": "(",
    r"close bracket": ")",
}
_REWRITES = [(re.compile(rf"(?<!\S)(?:{said})(?!\S)"), sign) for said, sign in _SPOKEN.items()]
_NUMBER = re.compile(r"[0-9]+(?:\.[0-9]+)?")


class _Expression:
    """Recursive descent, with the usual precedence. ValueError if it is not arithmetic."""

    def __init__(self, tokens: list[str]) -> None:
        self.left = tokens[::-1]

    def takes(self, *signs: str) -> str:
        return self.left.pop() if self.left and self.left[-1] in signs else ""

    def sum(self) -> Fraction:
        total = self.product()
        while sign := self.takes("+", "-"):
            total += self.product() * (1 if sign == "+" else -1)
        return total

    def product(self) -> Fraction:
        total = self.power()
        while sign := self.takes("*", "/"):
            total = total * self.power() if sign == "*" else total / self.power()
        return total

    def power(self) -> Fraction:
        if self.takes("-"):
            return -self.power()
        base = _raised(self.power(), Fraction(1, 2)) if self.takes("root") else self.atom()
        return _raised(base, self.power()) if self.takes("^") else base

    def atom(self) -> Fraction:
        if self.takes("("):
            inner = self.sum()
            if self.takes(")"):
                return inner
        elif self.left and _NUMBER.fullmatch(self.left[-1]):
            return Fraction(self.left.pop())
        raise ValueError


def _raised(base: Fraction, exponent: Fraction) -> Fraction:
    digits = math.log10(max(abs(base.numerator), base.denominator))
    if digits * abs(exponent) > 1_000:
        raise OverflowError
    if isinstance(result := base**exponent, complex):
        raise BadInput("That has no real answer")
    return Fraction(result)


def evaluate(said: str) -> Fraction | None:
    for pattern, sign in _REWRITES:
        said = pattern.sub(sign, said)
    tokens = said.split()
    known = all(_NUMBER.fullmatch(token) or token in "+ - * / ^ ( ) root" for token in tokens)
    if not (known and 1 < len(tokens) <= MAX_TOKENS):
        return None
    expression = _Expression(tokens)
    try:
        result = expression.sum()
    except ValueError:
        return None
    except ZeroDivisionError:
        raise BadInput("Nothing can be divided by zero") from None
    except OverflowError:
        raise BadInput("That number is too big for me to say") from None
    return None if expression.left else result


def say_number(number: Fraction, digits: int = SIGNIFICANT_DIGITS) -> str:
    """Whole numbers in full. "About" marks what was rounded."""
    if abs(number) >= LARGEST or 0 < abs(number) < Fraction(1, LARGEST):
        raise BadInput("That number has too many digits for me to say")
    places = max(2, digits - 1 - math.floor(math.log10(abs(number)))) if number else 0
    whole, part = divmod(round(abs(number) * 10**places), 10**places)
    text = f"{whole:,}.{part:0{places}}".rstrip("0").rstrip(".")
    rounded = round(number, places) != number
    return f"{'about ' * rounded}{'minus ' * (number < 0)}{text}"
