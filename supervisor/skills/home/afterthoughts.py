"""Sentences that make sense only after another: undoing it, narrowing it, or asking it again."""

import re
from dataclasses import dataclass
from typing import Any

from nora.devices import Thing, Values
from nora.language.grammar import Match
from nora.language.text import words
from nora.switching import OPPOSITES
from supervisor import steering
from supervisor.beliefs import Beliefs
from supervisor.skills.home import acting, debts, replies, restarts
from supervisor.skills.home.answering import enquire
from supervisor.skills.home.catalogue import Catalogue, respelt
from supervisor.skills.home.declaration import reading
from supervisor.skills.home.doubts import Ambiguous, Unknown
from supervisor.skills.home.orders import (
    Order,
)
from supervisor.skills.home.targets import Resolver

_UNDO = re.compile(
    r"(no )?(undo( that| it)?|(put|change|set|turn|switch)"
    r" (it|that|them) back( (to )?(how|as|the way) \w+ \w+)?)"
)
_SPARING = re.compile(r"(?:no )?(?:except(?: for)?|not|apart from) (.+)")
_PART = re.compile(
    r"(?P<yes>(?:yes|yeah|sure) )?(?:but )?(?:(?P<only>only|just)|except(?: for)?|not|apart from)"
    r" (?P<names>.+)"
)
_LEAVE_IT = re.compile(r"(?:no )?(?:leave|keep) (.+?) (on|running|going|open|unlocked|as it is)")
_LEAVE_IT_OFF = re.compile(r"(?:no )?(?:leave|keep) (.+?) (off|closed|shut)")


@dataclass
class Utterance:
    raw: str
    beliefs: Beliefs
    resolver: Resolver
    last: dict[str, Any]  # The slots of the sentence before, if it was about the home.

    @property
    def catalogue(self) -> Catalogue:
        return self.resolver.catalogue

    def forms(self, text: str, sensors: bool) -> list[str]:
        """With names protected from the grammar, and then without: "the light a bit dimmer"."""
        said = respelt(re.sub(r"\b(that|this) 1\b", "it", text))
        return list(dict.fromkeys([self.catalogue.marked(said, sensors), " ".join(said)]))


def undoing(beliefs: Beliefs) -> dict[str, Values]:
    return {key: change for key, change in acting.reversal(beliefs).items() if change}


def only_what_was(order: Order, utterance: Utterance) -> str:
    """ "Back on", said of many, is for those that were on. Returns what to say of the others."""
    back, catalogue, state = (
        acting.reversal(utterance.beliefs),
        utterance.catalogue,
        order.wish.state,
    )
    last = utterance.beliefs.focus.match
    opposed = last and (last.slots.get("wish") or {}).get("state") == OPPOSITES.get(state, "")
    if not (state and opposed and back.keys() & order.changes.keys()):
        return ""
    spoken = order.named - order.recalled if len(utterance.resolver.recent) > 1 else order.named
    unknown = [key for key in order.changes if key not in spoken and back.get(key) == {}]
    for key in order.changes.keys() - spoken:
        change = back.get(key) or {}
        was = change.get("state") or ("open" if change.get("position") else "closed")
        if change and (was == state or (state == "on" and was != "off")):
            order.changes[key] = change
            order.named.add(key)
        else:
            del order.changes[key]
    order.left_alone = []
    if unknown:
        what = replies.names(catalogue.sorted(unknown), catalogue, 12)
        return f"I left {what} alone, as I don't know how things were before."
    return "" if order.changes else f"None of them was {state} before, so I've left them."


def read_waiver(text: str, utterance: Utterance) -> Match | None:
    if not (found := _LEAVE_IT.fullmatch(text)):
        return None
    if not (owed := {debt["id"]: debt for debt in debts.owed(utterance.beliefs)}):
        return None
    beliefs, resolver = utterance.beliefs, utterance.resolver
    phrase = resolver.phrase(found[1])
    if phrase.said or phrase.located:
        meant = resolver.spared(found[1])
    else:
        goal = beliefs.goals.get(beliefs.focus.goal or "")
        meant = {debt["id"] for debt in debts.owed_by(goal, beliefs)} if goal else set()
        meant |= {thing.id for thing in resolver.recent}
    things = resolver.picks.get(found[1]) or utterance.catalogue.sorted(
        utterance.catalogue.things.keys() & owed.keys() & (meant or owed.keys())
    )
    if things and not meant and found[1] not in resolver.picks:
        doubt = (Ambiguous.between if len(things) > 1 else Ambiguous.confirming)(
            things, utterance.catalogue
        )
        doubt.phrase = found[1]
        raise doubt
    ids = [thing.id for thing in things] or [key for key in owed if key in meant]
    return reading(debts.waive, things=ids, **{"as": found[2]}) if ids else None


def read_no_restart(text: str, utterance: Utterance) -> Match | None:
    """ "Leave it off", of something that is off for a while, is a plain switch-off."""
    if not (found := _LEAVE_IT_OFF.fullmatch(text)):
        return None
    resolver, waiting = utterance.resolver, restarts.pending(utterance.beliefs)
    phrase = resolver.phrase(found[1])
    recent = {thing.id for thing in resolver.recent} or waiting.keys()
    meant = resolver.spared(found[1]) if waiting and (phrase.said or phrase.located) else recent
    change = {"state": "off" if found[2] == "off" else "closed"}
    changes = {key: change for key in waiting if key in meant}
    return reading(acting.obey, changes=changes, named=list(changes)) if changes else None


def read_part_of_question(text: str, utterance: Utterance) -> Match | None:
    """ "Yes, but not the fridge", or "only the PC", when Nora has asked about several."""
    goal = utterance.beliefs.goals.get(utterance.beliefs.focus.goal or "")
    text = f"only {text}" if words(utterance.raw).startswith("just ") else text  # It was dropped.
    if not (goal and (asked := acting.asked_about(goal)) and (found := _PART.fullmatch(text))):
        return None
    picked = {
        key for name in found["names"].split(" and ") for key in utterance.resolver.spared(name)
    }
    changes = {
        key: change for key, change in asked.items() if (key in picked) == bool(found["only"])
    }
    if not picked & asked.keys():
        return None
    named = list(changes) if found["yes"] or (found["only"] and len(changes) == 1) else []
    times = {name: goal.args.get(name, 0) for name in ("delay", "lasting")}
    return reading(acting.obey, changes=changes, named=named, instead_of=goal.id, **times)


def read_afterthought(text: str, utterance: Utterance) -> Match | None:
    """What only makes sense straight after another sentence about the home."""
    last, resolver = utterance.last, utterance.resolver
    sparing = _SPARING.fullmatch(text)
    if "changes" in last and (sparing or _UNDO.fullmatch(text)):
        back = undoing(utterance.beliefs)
        pending = steering.in_focus(utterance.beliefs)
        if pending and not (sparing or acting.reversal(utterance.beliefs)):
            return Match(intent=steering.CHOSEN, slots={"goal": pending.id, "verb": "stop"})
        spared = resolver.spared(sparing[1]) if sparing else back.keys()
        if not (changes := {key: change for key, change in back.items() if key in spared}):
            raise Unknown("I don't know how that was before, so I can't put it back.")
        return reading(acting.obey, changes=changes, named=list(changes))
    about = re.fullmatch(r"(?:what|how) about (.+)", text)
    if "form" in last and resolver.recent and (about or words(utterance.raw).startswith("and ")):
        first = resolver.recent[0]
        tag = last["aspect"] or first.sort or first.kind

        def alike(thing: Thing) -> bool:
            same_states = bool(thing.states) and thing.states == first.states
            return thing.id in resolver.catalogue.tagged[tag] or (
                same_states and not last["aspect"]
            )

        things = resolver.things(about[1] if about else text, alike, tag, harmless=True)
        form = "all" if last["form"] == "is" else last["form"]
        return reading(enquire, **last | {"things": [thing.id for thing in things], "form": form})
    return None
