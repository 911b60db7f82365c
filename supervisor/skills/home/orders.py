"""A whole order: its clauses, what they leave out, their exceptions and their corrections."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from nora.devices import Thing, Values
from supervisor.skills.home.catalogue import Catalogue, tokens
from supervisor.skills.home.doubts import Ambiguous, NotUnderstood, Unfit, Unknown
from supervisor.skills.home.targets import Phrase, Resolver
from supervisor.skills.home.vocabulary import NOUNS, TRIMMINGS, singular
from supervisor.skills.home.wishes import Wish, has_verb, read_wish

MAX_CLAUSES = 8

_TOO_VAGUE_FOR_EVERYTHING = ("stop", "start", "run", "kill", "cut", "enable", "disable", "toggle")
_WHOLE_ORDERS = ("light", "light up", "illuminate", "lock up")
_OF_SPEECH = ("slow", "slow down", "speed up")
_JOINT = re.compile(
    r"(?:^| )(?:and |but )?(except(?: for)?|apart from|other than"
    r"|besides|excluding|not|(?:leave|leaving|keep)"
    r"|but(?! (?:turn|switch|set|open|close|put|make|dim)\b))(?: |$)"
    r"| (?:and then|and also|as well as|and(?! a half)|then|plus|but)(?: |$)"
)
_REPAIR = re.compile(
    r"(?:(?: and)?(?: (?:no|wait|sorry|oops|i meant?|or rather|rather|scratch that|make that)\b"
    r"|(?<! and) actually\b))+(?: and\b)? ?"
)
_WITHDRAWN = re.compile(r"(do not|never mind|forget it|cancel( that)?|leave (it|them)|stop)\b.*|")


class Withdrawn(Exception):
    """ "Turn on the lamp, no, don't"."""


@dataclass
class Clause:
    wish: Wish
    target: str
    exceptions: list[str] = field(default_factory=list)


@dataclass
class Order:
    changes: dict[str, Values] = field(default_factory=dict)  # By thing.
    named: set[str] = field(default_factory=set)  # The rest were swept up.
    recalled: set[str] = field(default_factory=set)  # Named only by "it" or "them".
    left_alone: list[Thing] = field(default_factory=list)  # Spared from "everything".
    wish: Wish = field(default_factory=Wish)  # The last, for "and the fan too".


class Incapable(NotUnderstood):
    def __init__(self, things: list[Thing], wish: Wish) -> None:
        self.things, self.wish = things, wish


def clauses_of(text: str, resolver: Resolver, before: Wish | None = None) -> list[Clause]:
    """`before` is the wish to repeat, if the text only names something more."""
    first, *repairs = _REPAIR.split(text)
    clauses = _split(first, resolver)
    for repair in repairs:
        repair = re.sub(r"^not the .+? (?=the )", "", repair)  # "No, not the porch, the hall".
        if _WITHDRAWN.fullmatch(repair):
            if clauses[0].wish.empty:
                raise NotUnderstood
            raise Withdrawn
        clauses = _repaired(clauses, _split(repair, resolver), resolver)
    if len(clauses) > MAX_CLAUSES:
        raise NotUnderstood
    if before and clauses[0].wish == Wish():
        clauses[0].wish = before
    return _shared(clauses, resolver)


def _split(text: str, resolver: Resolver) -> list[Clause]:
    pieces = _JOINT.split(text)
    clauses: list[Clause] = []
    sparing = False
    for joint, piece in zip([None, *pieces[1::2]], pieces[::2], strict=True):
        wish, target = read_wish(re.sub(r"^(also|then) | (too|as well|also|instead)$", "", piece))
        if not piece or (joint and (not clauses or wish.verb)):
            raise NotUnderstood
        kept = joint in ("leave", "leaving", "keep")
        sparing = bool(joint) or (
            sparing and not wish.verb and (wish.empty or clauses[-1].wish.empty)
        )
        if joint == "but" and not wish.empty and not clauses[-1].wish.empty:
            sparing = False  # "The lamp on but the fan off".
        if not sparing:
            clauses.append(Clause(wish, _numbered(target, piece, resolver)))
            continue
        clauses[-1].exceptions.append(re.sub(r" (alone|as it is|as they are)$", "", target))
        if clauses[-1].wish.empty:  # "Turn everything but the fridge off".
            clauses[-1].wish = _merged(clauses[-1].wish, wish)
        elif not (wish.empty or kept):
            raise NotUnderstood
    return clauses


def _numbered(target: str, piece: str, resolver: Resolver) -> str:
    """ "Porch light too" is how a recogniser may write "porch light two"."""
    if not piece.endswith(" too") or not target:
        return target
    said, named = "".join(resolver.phrase(target).said), resolver.catalogue.named
    if f"{said}2" not in named or target in resolver.picks:
        return target
    if said not in named:
        return f"{target} 2"
    things = resolver.catalogue.sorted(named[said] | named[f"{said}2"])
    raise Ambiguous.between(things, resolver.catalogue, target)


def _merged(wish: Wish, more: Wish) -> Wish:
    return replace(more, verb=wish.verb or more.verb, attribute=more.attribute or wish.attribute)


def _repaired(clauses: list[Clause], repair: list[Clause], resolver: Resolver) -> list[Clause]:
    last, first = clauses[-1], repair[0]
    phrase = resolver.phrase(first.target)
    named = bool(phrase.said or phrase.located or phrase.every)
    if first.wish.verb and named and not first.wish.empty:
        return repair
    if (named and not last.target) or (last.wish == Wish() and len(clauses) == 1):
        raise NotUnderstood  # "I want no lights on" corrects nothing.
    wish = last.wish if first.wish.empty else _merged(last.wish, first.wish)
    if not named:  # The new wish is for all that shared the old one.
        sharing = next((i for i in reversed(range(len(clauses))) if not clauses[i].wish.empty), 0)
        clauses[sharing].wish = wish
        return [*clauses, *repair[1:]]
    target = _with_noun(first.target, last.target, resolver)
    if last.exceptions:
        if not first.wish.empty:
            raise NotUnderstood
        last.exceptions[-1] = first.target
        return [*clauses, *repair[1:]]
    return [*clauses[:-1], Clause(wish, target, first.exceptions), *repair[1:]]


def _with_noun(target: str, other: str, resolver: Resolver) -> str:
    """In "the kitchen and hall fans", the kitchen is short for its fans."""
    phrase, lender = resolver.phrase(target), resolver.phrase(other)
    if not lender.words:
        return target
    noun, named = singular(lender.said[-1]), resolver.catalogue.named
    said = "".join(phrase.said)
    if (
        re.fullmatch(r"the [a-z_]+ 1", target)
        and said not in named
        and noun in NOUNS
        and singular(said[:-1]) not in NOUNS
    ):
        return f"{target[:-2]} {lender.words[-1]}"  # "The right one".
    if phrase.located and not phrase.words:
        return (
            f"{target} {' '.join(lender.words)}"
            if lender.words != ["devices"] or lender.located
            else target
        )
    if phrase.words and all(word.isdigit() for word in phrase.said):
        return " ".join([*(word for word in lender.said if not word.isdigit()), *phrase.said])
    return f"{target} {noun}" if said + noun in named and said not in named else target


def _shared(clauses: list[Clause], resolver: Resolver) -> list[Clause]:
    """Fill in what each clause leaves to its neighbours."""
    for index, clause in enumerate(clauses):
        earlier, later = clauses[:index], clauses[index + 1 :]
        if not clause.wish.empty:
            if earlier and not clause.wish.verb and not clause.wish.attribute:
                clause.wish.verb = earlier[-1].wish.verb
            continue
        waiting = clause.wish.verb or not earlier or earlier[-1].wish is _next_wish(later)
        lender = _next_wish(later) if waiting else earlier[-1].wish
        if lender is None or (waiting and any(c.wish.verb for c in later if c.wish is lender)):
            raise NotUnderstood
        if clause.wish.attribute:
            lender.attribute = lender.attribute or clause.wish.attribute
        lender.verb, clause.wish = lender.verb or clause.wish.verb, lender
    for index, clause in enumerate(clauses):
        for other in (*clauses[index + 1 : index + 2], *clauses[max(0, index - 1) : index]):
            if other.wish is clause.wish or not clause.wish.attribute:
                clause.target = _with_noun(clause.target, other.target, resolver)
    for clause, following in zip(clauses[-2::-1], clauses[:0:-1], strict=True):
        clause.target = (
            _with_noun(clause.target, following.target, resolver)
            if clause.wish is following.wish
            else clause.target
        )
        place = re.search(r" in .+$", following.target)
        if place and clause.wish is following.wish and not resolver.phrase(clause.target).located:
            # "The lamp and the fan in the bedroom": a bare noun shares the place.
            clause.target += place[0] if resolver.phrase(clause.target).tag else ""
    return clauses


def _next_wish(clauses: Sequence[Clause]) -> Wish | None:
    return next((clause.wish for clause in clauses if not clause.wish.empty), None)


def order_of(clauses: list[Clause], resolver: Resolver) -> Order:
    order = Order(wish=clauses[-1].wish)
    for position, clause in enumerate(clauses):
        wish, things = _things(clause, resolver, continued=position > 0)
        exceptions = (text for c in clauses if c.wish is clause.wish for text in c.exceptions)
        left_out = {key for text in exceptions for key in resolver.spared(text, things)}
        if "else" in clause.target.split():
            left_out = left_out | resolver.spared("it") | order.changes.keys()
        sweeping = resolver.phrase(clause.target).tag == "device"
        aimless = not (wish.state or wish.attribute or wish.colour)
        if sweeping and (aimless or wish.verb in _TOO_VAGUE_FOR_EVERYTHING):
            raise NotUnderstood
        alone = things if len(things) == 1 else []
        said = {
            t.id for t in alone if _names(resolver.phrase(clause.target), t, resolver.catalogue)
        }
        named = said | (resolver.named if _refers_back(clause, resolver) else set())
        named |= resolver.confirmed
        for thing in (thing for thing in things if thing.id not in left_out):
            change = wish.change(thing) or {}
            order.named |= {thing.id} & named
            order.recalled |= {thing.id} & (named - said - resolver.confirmed)
            if thing.minor and thing.id not in named and len(things) > 1:
                continue
            if sweeping and thing.guarded and wish.state in ("on", "off"):
                order.left_alone += [thing] * (thing.kind != "scene")
            elif not (
                sweeping and (thing.kind in ("scene", "thermostat") or thing.sort == "valve")
            ):
                order.changes[thing.id] = _combined(order.changes.get(thing.id), change)
        resolver = replace(resolver, recent=things, named=named)
    return order


def _names(phrase: Phrase, thing: Thing, catalogue: Catalogue) -> bool:
    """Whether the words single this thing out, rather than sweep it up or guess at it."""
    if phrase.tag == "device":
        return False
    said, room = set(map(singular, phrase.said)), set(map(singular, tokens(thing.room)))
    for name in (thing.name, thing.device, *thing.aliases):
        own = set(map(singular, tokens(name))) - room
        # One lamp is "the lamp". "The lamps" and "the plug" would be said of any.
        telling = own - (NOUNS.keys() if phrase.plural else TRIMMINGS)
        if not phrase.every and (said & telling or (own and said - room == own)):
            return True
    if thing.id in catalogue.named.get("".join(phrase.said), ()):
        return True
    by_kind = thing.kind != "switch" and phrase.tag and not phrase.plural
    return not phrase.every and bool(by_kind or (thing.kind == "thermostat" and not phrase.pronoun))


def _refers_back(clause: Clause, resolver: Resolver) -> bool:
    phrase = resolver.phrase(clause.target)
    return not phrase.located and (phrase.pronoun or not phrase.said)


def _combined(earlier: Values | None, change: Values) -> Values:
    """ "Turn it on and make it red" is one change; "on, and then off" is the last."""
    compatible = earlier and not {"relative", "state"} & change.keys() and "relative" not in earlier
    return (
        {k: v for k, v in (earlier or {}).items() if k != "state"} | change
        if compatible
        else change
    )


def _things(clause: Clause, resolver: Resolver, continued: bool) -> tuple[Wish, list[Thing]]:
    wish, target, phrase = clause.wish, clause.target, resolver.phrase(clause.target)
    tagged = resolver.catalogue.tagged
    if re.search(r"\b(any|anything|something)\b", target):
        raise NotUnderstood
    # "Turn on the AC" must not start the heating of a unit that does both.
    mode = {"heating": "heat", "cooling": "cool"}.get(phrase.tag)
    if (
        mode
        and wish == Wish(wish.verb, "on")
        and "".join(phrase.said) not in resolver.catalogue.named
    ):
        wish = replace(wish, state=mode)
    default = wish.category
    if target == "all" and clause.exceptions:  # "All but the kitchen lights".
        target = _with_noun("all house", clause.exceptions[-1], resolver)
        phrase = resolver.phrase(target)
    if phrase.everywhere and not phrase.words and default == "door":
        raise NotUnderstood
    if not (phrase.said or phrase.located):
        target, default = _unnamed(wish, phrase, resolver, continued)
    elif not phrase.words and default == "light":
        _check_it_means_lights(wish, phrase, bool(tagged["thermostat"]))
    try:
        things = resolver.things(target, wish.change, default)
    except Unfit as unfit:
        raise Incapable(unfit.things, wish) from None
    if wish.only and not all(thing.id in tagged[wish.only] for thing in things):
        raise NotUnderstood
    return wish, things


def _check_it_means_lights(wish: Wish, phrase: Phrase, has_thermostats: bool) -> None:
    """ "Turn up the kitchen" could be the heating; "turn off the house" is too much."""
    if wish.attribute or wish.only:
        return
    if wish.direction or wish.colour in ("warm", "cool") or (phrase.everywhere and wish.state):
        raise NotUnderstood
    if wish.number is not None and not wish.unit and has_thermostats:
        raise Unknown("Please say that again with percent or degrees.")


def _unnamed(wish: Wish, phrase: Phrase, resolver: Resolver, continued: bool) -> tuple[str, str]:
    """With no noun: what was last spoken of, or else what the wish itself implies."""
    adjusts = wish.attribute or wish.size or wish.unit or (wish.verb and not wish.direction)
    suits = any(map(wish.change, resolver.recent))
    refers = phrase.pronoun or phrase.every or continued
    # In "make it warmer", "it" may be the room.
    of_the_room = wish.verb in ("make", "light", "warm", "cool") and not continued
    if (
        resolver.recent
        and (suits or not of_the_room)
        and (refers or (adjusts and suits and not wish.state))
    ):
        return "it", ""
    implied = wish.attribute in ("brightness", "colour", "kelvin") or wish.verb in _WHOLE_ORDERS
    implied |= (
        bool(wish.verb) and wish.category in ("thermostat", "fan") and wish.verb not in _OF_SPEECH
    )
    if implied and (of_the_room or not refers):
        return "", wish.category
    raise NotUnderstood


def is_negated(text: str) -> bool:
    found = re.match(r"(?:no )?(?:do not(?: ever)?|never|no need to|you need not) (.+)", text)
    return bool(found and has_verb(found[1]))
