"""Teaching another name for a device."""

import re

from nora.goals import Goal
from nora.language.grammar import Match
from nora.language.names import ARTICLES
from nora.language.phrasing import the
from supervisor.beliefs import Beliefs
from supervisor.decision import Decision, begin, finish
from supervisor.skill import Request
from supervisor.skills.home.catalogue import squashed
from supervisor.skills.home.declaration import reading, skill
from supervisor.skills.home.doubts import NotUnderstood, Unknown
from supervisor.skills.home.targets import Resolver
from supervisor.skills.home.vocabulary import FOREIGN, LINKS, NOUNS, PRONOUNS, singular

MOST_WORDS = 4
_RESERVED = (
    FOREIGN
    | LINKS
    | PRONOUNS
    | {"on", "off", "up", "down", "and", "all", "everything", "not", "no"}
)
_FORMS = [
    re.compile(form)
    for form in (
        r"(?:from now on )?(?:call|name|rename|refer to|alias) (?P<old>.+?)"
        r" (?:as|to|the|my) (?P<new>.+?)(?: from now on)?",
        (
            r"(?:from now on )?(?:call|name) (?P<old>.*?(?:_|\bit|\bthat))"
            r" (?P<new>[^_]+?)(?: from now on)?"
        ),
        r"(?:remember (?:that )?)?(?P<old>.+?) is (?:also|now) (?:called|known as) (?P<new>.+)",
        r"(?:when|if) i say (?P<new>.+?) i mean (?P<old>.+)",
        (
            r"(?:add |use )?(?P<new>.+?) (?:is|as) (?:another"
            r" name|an alias|a nickname) for (?P<old>.+)"
        ),
    )
]
_FORGET = re.compile(
    r"(?:forget|remove|delete) the (?:name|alias|nickname) (.+)|stop calling .+? (?:the )?(\S+_)"
)


def read_alias(text: str, resolver: Resolver) -> Match | None:
    catalogue = resolver.catalogue
    if forget := _FORGET.fullmatch(text):
        key = squashed(forget[1] or forget[2])
        taught = (a for t in catalogue.sorted(catalogue.named.get(key, ())) for a in t.aliases)
        name = next((alias for alias in taught if squashed(alias) == key), None)
        return reading(teach, name=name, device=None) if name else None
    if not (found := next(filter(None, (form.fullmatch(text) for form in _FORMS)), None)):
        return None
    things = resolver.things(found["old"], lambda thing: not thing.minor)
    new = [word for word in found["new"].replace("_", " ").split() if word not in ARTICLES]
    if len(things) != 1 or not 0 < len(new) <= MOST_WORDS:
        raise NotUnderstood
    name, key = " ".join(new), "".join(new)
    if catalogue.named.get(key, set()) - {things[0].id} or key in catalogue.places:
        raise Unknown(f"Something else is already called {name}.")
    if singular(key) in NOUNS or not _RESERVED.isdisjoint(new[:1] + new[-1:]):
        raise Unknown(f"I'd mix {name} up with other requests. Please pick another name.")
    return reading(teach, name=name, device=things[0].id, label=catalogue.label(things[0]))


@skill.hears(changes=True)
def teach(request: Request, _: Beliefs) -> Decision:
    name, device = request["name"], request["device"]
    title = (
        f"Learn the name {name} for {the(request['label'])}"
        if device
        else f"Forget the name {name}"
    )
    return begin(naming, title, "the names have been saved", name=name, device=device)


@skill.reports("home.alias")
def naming(device: str | None, goal: Goal, _: Beliefs) -> Decision:
    learnt = goal.title.removeprefix("Learn ")
    return finish(
        f"Okay, I've learnt {learnt}."
        if device
        else f"I've forgotten the name {goal.args['name']}."
    )
