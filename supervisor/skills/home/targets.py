"""Which things a noun phrase means. It gives one sure answer, or raises to say why it cannot."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace

from nora.devices import Thing
from nora.language.names import ARTICLES
from nora.language.rooms import ROOM
from supervisor.skills.home.catalogue import Catalogue, head, tokens
from supervisor.skills.home.doubts import Ambiguous, NotUnderstood, Unfit, Unknown
from supervisor.skills.home.vocabulary import (
    CLAUSAL,
    FOREIGN,
    LINKS,
    MEASURED,
    NOUNS,
    PRONOUNS,
    QUANTIFIERS,
    ROOM_BOUND,
    TRIMMINGS,
    singular,
)

MOST_OFFERED = 12
_EVERYWHERE = re.compile(
    r"\b(everywhere|anywhere|(?:in )?(?:all (?:of )?(?:the )?|every |each )(?:rooms?|areas?)"
    r"|(?:(?:all over|all through) )?(?:the |my |our )?(?:whole"
    r" |entire )?(?:house|home|flat|apartment))\b"
)
_HERE = re.compile(r"\b(here|(?:this|the) room)\b")
# "The lamp at night" is not the night lamp, nor "the lamp in 5" lamp 5.
_OCCASION = re.compile(
    r"\b(in|at|for|from|around) (the |an? )?(\d+$|night|morning|afternoon|evening|dark\b)"
    r"|\b(at|for|from) (?!(the |my |our )|\w+_)"
)

Fits = Callable[[Thing], object]


@dataclass
class Phrase:
    """A noun phrase, taken apart."""

    said: list[str]  # Less its small words.
    words: list[str] = field(default_factory=list)  # Less its places too.
    places: list[str] = field(default_factory=list)
    every: bool = False
    both: bool = False
    everywhere: bool = False
    here: bool = False
    pronoun: bool = False

    @property
    def located(self) -> bool:
        return bool(self.places or self.here or self.everywhere)

    @property
    def plural(self) -> bool:
        return any(singular(w) != w and singular(w) in NOUNS for w in self.words) or self.words in (
            ["lighting"], ["people"],
        )  # fmt: skip

    @property
    def tag(self) -> str:
        """The category, if it is nothing but one."""
        return NOUNS.get(singular(self.words[0]), "") if len(self.words) == 1 else ""


@dataclass
class Resolver:
    catalogue: Catalogue
    recent: Sequence[Thing] = ()  # What "it" means.
    picks: dict[str, list[Thing]] = field(default_factory=dict)  # Answers to "which?", by phrase.
    named: set[str] = field(default_factory=set)  # Those of `recent` that had been named.
    confirmed: set[str] = field(default_factory=set)  # Named in a question that was answered.

    def phrase(self, text: str) -> Phrase:
        text = re.sub(r"\b(everything|anything|something)( else)?\b", "all devices", text)
        text = re.sub(r"^(?:the|those|these|my) 2 (?=\w)", "both ", text)
        text, everywhere = _EVERYWHERE.subn(" ", text)
        text, here = _HERE.subn(" ", text)
        loose = text.split()
        small = ARTICLES | LINKS | QUANTIFIERS | PRONOUNS
        if _OCCASION.search(text):
            raise NotUnderstood
        if loose and loose[-1] in ARTICLES | LINKS and not (here or everywhere):
            raise NotUnderstood  # It was cut short.
        said = [part for word in loose if word not in small for part in word.split("_") if part]
        phrase = Phrase(said, everywhere=bool(everywhere), here=bool(here))
        phrase.every, phrase.pronoun = (not s.isdisjoint(loose) for s in (QUANTIFIERS, PRONOUNS))
        phrase.both = "both" in loose
        start = 0
        while start < len(said):
            ends = range(min(len(said), start + 4), start, -1)
            end = next((e for e in ends if "".join(said[start:e]) in self.catalogue.places), None)
            (phrase.places if end else phrase.words).append("".join(said[start : end or start + 1]))
            start = end or start + 1
        return phrase

    def things(
        self, text: str, fits: Fits, default: str = "", harmless: bool = False
    ) -> list[Thing]:
        """`default` is the category meant if none is named. A `harmless` use may take a guess."""
        if text in self.picks:
            return self.picks[text]
        try:
            phrase = self._as_meant(self.phrase(text), harmless)
            search = _Search(self, phrase, fits, harmless)
            return self._counted(search.run(default), phrase, harmless)
        except Ambiguous as doubt:
            doubt.phrase = text
            raise

    def _counted(self, things: list[Thing], phrase: Phrase, harmless: bool) -> list[Thing]:
        """ "Both lamps" are two: those just spoken of, or those in the room."""
        if not phrase.both or len(things) <= 2:
            return things
        for near in ({thing.id for thing in self.recent}, self.catalogue.here):
            if len(pair := [thing for thing in things if thing.id in near]) == 2:
                return pair
        if harmless:
            return things
        rooms: dict[str, list[Thing]] = {}
        for thing in things:
            rooms.setdefault(thing.room, []).append(thing)
        pairs = {room: pair for room, pair in rooms.items() if room and len(pair) == 2}
        raise Ambiguous(f"There are {len(things)}. Which two?", pairs | {"all of them": things})

    def _as_meant(self, phrase: Phrase, harmless: bool) -> Phrase:
        catalogue = self.catalogue
        strange = [word for word in phrase.words if not catalogue.knows(word)]
        if not strange or catalogue.named.get("".join(phrase.said)):
            return phrase
        meant = {word: catalogue.misspelt(word, len(phrase.said) > 1) for word in strange}
        name = [word for word in phrase.words if singular(word) not in NOUNS]
        if harmless and (whole := catalogue.garbled("".join(name))):
            meant = dict.fromkeys(name, "") | {name[0]: whole}

        def respelt(words: list[str]) -> list[str]:
            return list(filter(None, (meant.get(word, word) for word in words)))

        return replace(phrase, said=respelt(phrase.said), words=respelt(phrase.words))

    def spared(self, text: str, among: Sequence[Thing] = ()) -> set[str]:
        """Whatever an exception could mean: leaving too much alone is the smaller fault."""
        phrase = self.phrase(text)
        search = _Search(self, phrase, lambda _: True, harmless=True)
        lamps = search.placed(self.catalogue.tagged["lamp"] & {thing.id for thing in among})
        if phrase.pronoun and not phrase.said:
            ids = {thing.id for thing in self.recent}
        elif phrase.tag == "lamp" and lamps:
            ids = lamps
        else:
            ids = search.exact(phrase.said) | search.placed(search.matching(phrase.words)[0])
        if not ids or not (phrase.said or phrase.here or phrase.pronoun):
            raise search.unknown()
        return {thing.id for thing in search.expanded(ids)}


@dataclass
class _Search:
    resolver: Resolver
    phrase: Phrase
    fits: Fits
    harmless: bool

    def __post_init__(self) -> None:
        self.catalogue = self.resolver.catalogue

    def run(self, default: str) -> list[Thing]:
        phrase, catalogue = self.phrase, self.catalogue
        if phrase.pronoun and not phrase.said and not phrase.located and self.resolver.recent:
            recent = {thing.id for thing in self.resolver.recent}
            if self.harmless and len(recent) == 1 and not self._fitting(recent):
                recent |= self._trimmed_alike(list(tokens(self.resolver.recent[0].name)))
            return self._fitting_or_raise(recent, {thing.id for thing in self.resolver.recent})
        meant = {t.id for t in self.resolver.recent} & catalogue.tagged.get(phrase.tag, set())
        if phrase.pronoun and meant and not phrase.located:  # "Those lights".
            return self._fitting_or_raise(meant)
        # "The lights" is a category even if something is called Lights; "the heating" is not.
        common = phrase.tag in ROOM_BOUND - {"heating", "cooling"} and not phrase.places
        whole = self.exact(phrase.said) if not (common or (phrase.every and phrase.tag)) else set()
        if whole and (named := self._fitting(self.placed(whole, by_name=False))):
            return self._one_of(named)
        if not phrase.words:
            if not default or (phrase.pronoun and not phrase.located and default == "device"):
                raise NotUnderstood
            return self._category(default, plural=True)
        if phrase.tag:
            return self._category(phrase.tag, phrase.plural or phrase.every)
        exact = self.exact(phrase.words)
        if named := self._fitting(self.placed(exact)):
            return self._one_of(named)
        if len(exact) == 1 and not (lone := catalogue.sorted(exact)[0]).room and self.fits(lone):
            if self.harmless:
                return [lone]
            raise Ambiguous.confirming([lone], catalogue, "I don't know of one in that room. ")
        if unfit := whole or self.placed(exact):
            # The verb picks: it is the Front Door that opens, and the Front Door Lock that locks.
            if kin := self._fitting(self._trimmed_alike(phrase.words)):
                return self._one_of(kin)
            siblings = {key for t in catalogue.sorted(unfit) if t.device for key in self._parts(t)}
            return self._one_of(self._fitting_or_raise(siblings if self.harmless else unfit, unfit))
        return self._partial()

    def exact(self, words: list[str]) -> set[str]:
        key, catalogue = "".join(words), self.catalogue
        return (catalogue.named.get(key) or catalogue.parts.get(key) or set()) if key else set()

    def placed(self, ids: set[str], by_name: bool = True) -> set[str]:
        phrase, places = self.phrase, self.catalogue.places
        if phrase.here:
            ids = ids & self.catalogue.here
        if not (by_name and phrase.places):
            return ids
        within = [ids & places[place] for place in phrase.places]
        # A room on a floor, or else several rooms.
        nested = set.intersection(*(places[p] for p in phrase.places)) if len(within) > 1 else True
        return set.intersection(*within) if nested else set.union(*within)

    def matching(self, words: list[str]) -> tuple[set[str], bool]:
        """The things that account for every word, and whether no word had to be guessed at."""
        catalogue, found, sure = self.catalogue, [], True
        for word in map(singular, words):
            ids = catalogue.having.get(word, set())
            if word in NOUNS:
                tagged = catalogue.tagged.get(NOUNS[word].replace("lamp", "light"), set())
                found.append((ids, tagged))
                continue
            if not ids:
                near, same_sound = catalogue.sounding_like(word)
                ids = {key for known in near for key in catalogue.having[known]}
                sure &= same_sound and len(self.phrase.said) > 1
            found.append((ids, set()))
        if not found:
            return set(catalogue.things), True
        found.sort(key=lambda pair: len(pair[0]) + len(pair[1]))
        ids = found[0][0] | found[0][1]
        for named, tagged in found[1:]:
            ids = (ids & named) | (ids & tagged)
        return ids, sure

    def expanded(self, ids: Iterable[str]) -> list[Thing]:
        things = self.catalogue.things
        groups = (things[key].members if things[key].kind == "group" else [key] for key in ids)
        return self.catalogue.sorted({key for group in groups for key in group})

    def unknown(self) -> Unknown:
        phrase, name = self.phrase, " ".join(self.phrase.said)
        room = re.search(rf"\b(?:{ROOM})\b", " ".join(phrase.words))
        homely = bool(room or phrase.places or NOUNS.keys() & map(singular, phrase.words))
        if not (FOREIGN | CLAUSAL).isdisjoint(phrase.words) or not 0 < len(phrase.said) <= 5:
            raise NotUnderstood
        if room and not any(word in self.catalogue.having for word in room[0].split()):
            return Unknown(f"I don't know of any devices in the {room[0]}.")
        return Unknown(f"I don't know a device called {name}.", homely)

    def _trimmed_alike(self, words: list[str]) -> set[str]:
        """The things whose names differ from these words only by such as "lock" or "sensor"."""
        core = [word for word in words if singular(word) not in TRIMMINGS]
        ids = self.placed(self.matching(core)[0]) if core else set()
        places = {word for key in ids for word in tokens(self.catalogue.things[key].room)}
        allowed = {*map(singular, core), *TRIMMINGS, *places}
        return {
            k for k in ids if set(map(singular, tokens(self.catalogue.things[k].name))) <= allowed
        }

    def _parts(self, thing: Thing) -> set[str]:
        parts = self.catalogue.parts["".join(tokens(thing.device))]
        near = [t for t in self.catalogue.sorted(parts) if t.room == thing.room]
        # One relay of several has its own meter.
        own = [
            t for t in near if thing.name != thing.device and t.name.startswith(f"{thing.name} ")
        ]
        return {t.id for t in own or near}

    def _fitting(self, ids: set[str]) -> list[Thing]:
        things = self.catalogue.sorted(ids)
        fitting = [t for t in things if any(map(self.fits, self.expanded([t.id])))]
        return [thing for thing in fitting if not thing.minor] or fitting

    def _fitting_or_raise(self, ids: set[str], meant: set[str] | None = None) -> list[Thing]:
        if not (fitting := self._fitting(ids)):
            raise Unfit(self.expanded(meant or ids))
        return fitting

    def _all(self, things: list[Thing]) -> list[Thing]:
        return [thing for thing in self.expanded(t.id for t in things) if self.fits(thing)]

    def _one_of(self, things: list[Thing], several: bool = False) -> list[Thing]:
        phrase, catalogue = self.phrase, self.catalogue
        if len(things) == 1 or phrase.every or phrase.everywhere:
            return self._all(things)
        nearby = [thing for thing in things if thing.id in catalogue.here]
        if (
            nearby
            and not phrase.places
            and (several or len({t.name.casefold() for t in things}) == 1)
        ):
            things = nearby
        if len(things) == 1 or (several and len({thing.room for thing in things}) == 1):
            return self._all(things)
        if len(things) > MOST_OFFERED:
            raise Unknown(f"That could be any of {len(things)} things. Please give the full name.")
        doubt = Ambiguous.between(things, catalogue)
        if len(doubt.options) < len(things):
            name = catalogue.label(things[0])
            raise Unknown(f"More than one device is called {name}. Please rename one.")
        doubt.options |= {"both" if len(things) == 2 else "all of them": things}
        doubt.options = {name: self._all(meant) for name, meant in doubt.options.items()}
        raise doubt

    def _category(self, tag: str, plural: bool) -> list[Thing]:
        phrase, catalogue = self.phrase, self.catalogue
        if not catalogue.tagged.get(tag):
            tag = {"lamp": "light", "plug": "switch"}.get(tag, tag)
        tagged = catalogue.tagged.get(tag, set())
        # "All the fans" stays in the room: a fan elsewhere is rarely what a person can feel.
        widened = phrase.every and (tag != "fan" or self.harmless)
        bound = tag in ROOM_BOUND and not (phrase.located or widened)
        if bound and (near := self._fitting(tagged & catalogue.here)):
            return self._chosen(near, tag, plural)
        if bound and tag == "light" and (unfit := tagged & catalogue.here):
            raise Unfit(catalogue.sorted(unfit))
        ids = self.placed(tagged)
        central = tag in ("thermostat", "heating") and len(tagged) == 1  # It serves every room.
        if phrase.here and (central or not catalogue.here):
            ids, bound = tagged, True
        if not ids:
            if phrase.words and self.placed(self.matching(phrase.words)[0]) and not plural:
                return self._partial()
            noun = (
                f"{tag.replace('_', ' ')} sensors"
                if tag in MEASURED
                else " ".join(phrase.words) or f"{tag}s"
            )
            where = " there" if phrase.places else " in here" if phrase.here else ""
            raise Unknown(f"I don't know of any {noun}{where}.")
        things = self._fitting_or_raise(ids)
        if not bound or phrase.every or (self.harmless and plural):
            return self._chosen(things, tag, plural)
        elsewhere = tag == "light" and catalogue.own_room and things[0].room
        if len(things) == 1 and not elsewhere:
            return things
        if not plural and tag != "light":
            return self._chosen(things, tag, plural)
        raise self._which_room(things)

    def _chosen(self, things: list[Thing], tag: str, plural: bool) -> list[Thing]:
        if plural or self.phrase.everywhere:
            return things
        called = [thing for thing in things if tokens(thing.name) == tuple(self.phrase.words)]
        rooms = {thing.room for thing in things}
        together = tag in ("light", "heating", "cooling") and len(rooms) == 1
        return things if together and not called else self._one_of(called or things)

    def _which_room(self, things: list[Thing]) -> Ambiguous:
        rooms: dict[str, list[Thing]] = {}
        for thing in things:
            rooms.setdefault(thing.room, []).append(thing)
        if len(rooms) == 1:
            return Ambiguous.confirming(
                things, self.catalogue, "I don't know of any in this room. "
            )
        options = {room: within for room, within in list(rooms.items())[: 3 * MOST_OFFERED] if room}
        return Ambiguous("In which room?", options | {"all of them": things, "everywhere": things})

    def _partial(self) -> list[Thing]:
        phrase, catalogue = self.phrase, self.catalogue
        ids, sure = self.matching(phrase.words)
        if not (ids := self.placed(ids)) or all(word.isdigit() for word in phrase.words):
            # "The tree lights" may be a plug called Tree, but "the TV lights" are not the TV.
            lit = singular(phrase.words[-1]) == "light" and self.placed(
                self.exact(phrase.words[:-1])
            )
            if lit and len(plugs := self._fitting(lit)) == 1:
                raise Ambiguous.confirming(plugs, catalogue)
            raise self.unknown()
        said = {singular(word) for word in phrase.said}
        tags = [
            catalogue.tagged.get(NOUNS[w].replace("lamp", "light"), set())
            for w in said & NOUNS.keys()
        ]
        things = self._fitting_or_raise(ids)

        def says_what_it_is(thing: Thing) -> bool:
            """ "The TV" is not the TV lamp."""
            return head(thing) in said or any(thing.id in tagged for tagged in tags) or not sure

        def is_whole(thing: Thing) -> bool:
            unsaid = (
                set(map(singular, tokens(thing.name))) - said - TRIMMINGS - {*tokens(thing.room)}
            )
            return all(word in NOUNS for word in unsaid) and len(unsaid) <= len(tags)

        plain = [thing for thing in things if says_what_it_is(thing)]
        if not plain and not FOREIGN.isdisjoint(said):
            raise NotUnderstood
        whole = [] if phrase.plural or phrase.every else [t for t in plain if is_whole(t)]
        chosen = self._one_of(whole or plain or things, several=phrase.plural)
        if not (self.harmless or (plain and sure)):
            raise Ambiguous.confirming(chosen, catalogue)
        return chosen
