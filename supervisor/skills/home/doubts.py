"""The ways in which a sentence can fail to mean one sure thing."""

from nora.devices import Thing
from nora.language.phrasing import listing, the
from supervisor.skills.home.catalogue import Catalogue


class NotUnderstood(Exception):
    """It may be some other skill's sentence."""


class Unknown(NotUnderstood):
    def __init__(self, reply: str, homely: bool = True) -> None:
        self.reply, self.homely = reply, homely  # `homely`: it did speak of a room or a device.


class Unfit(NotUnderstood):
    """The things are known, but cannot do or tell what was asked."""

    def __init__(self, things: list[Thing]) -> None:
        self.things = things


class Ambiguous(Exception):
    def __init__(self, question: str, options: dict[str, list[Thing]]) -> None:
        self.question, self.options, self.phrase = question, options, ""

    @classmethod
    def confirming(cls, things: list[Thing], catalogue: Catalogue, why: str = "") -> "Ambiguous":
        names = listing([the(catalogue.label(thing)) for thing in things], most=3)
        return cls(f"{why}Do you mean {names}?", {"yes": things})

    @classmethod
    def between(cls, things: list[Thing], catalogue: Catalogue, phrase: str = "") -> "Ambiguous":
        options = {catalogue.label(thing): [thing] for thing in things}
        doubt = cls(f"Do you mean {listing([the(name) for name in options], 'or')}?", options)
        doubt.phrase = phrase
        return doubt
