"""Applying the switching policy to a call, and asking for the leave that it lacks."""

from nora.bus.invocation import Invocation
from nora.devices import Thing, Values
from nora.errors import CallFailed
from nora.language.durations import say_duration
from nora.language.phrasing import MOST_LISTED, listing, the
from nora.policy import OWNER
from nora.switching import VERBS, Ruling, ruling
from surfaces.home.registry import Registry


async def leave_for(
    call: Invocation, registry: Registry, names: list[str], change: Values, confirmed: bool
) -> tuple[list[Thing], list[Thing]]:
    """The things that may be switched, and those that may not.

    `confirmed`: the call is of the guarded kind, so the Supervisor has had a yes or the PIN.
    """
    chosen = set(names if call.caller == OWNER else call.call.named)
    # A group is a word for many, and names none of them.
    listed = {name: registry.one(name) for name in names}
    named = {thing.id for name, thing in listed.items() if name in chosen}
    direct = {thing.id for thing in listed.values()}
    things = [t for t in registry.members(listed.values()) if t.id in direct or not t.minor]
    rulings = {thing.id: ruling(thing, thing.id in named) for thing in things}
    for thing in things:
        if thing.guarded and not confirmed:
            raise CallFailed(f"{thing.full_name} is guarded: it needs home.set_guarded", "refused")
        if rulings[thing.id] == Ruling.BARRED:
            barred = f"{thing.full_name} is read-only until it is listed in home.allow"
            raise CallFailed(barred, "refused")
    # A yes to a group's name was no yes to the lock in it.
    unsure = [
        thing
        for thing in things
        if rulings[thing.id] == Ruling.ASK or (thing.guarded and thing.id not in direct)
    ]
    agreed = not unsure or (
        len(unsure) <= MOST_LISTED
        and await call.ask(
            _question(unsure, registry, change, call.args), ("yes", "no"), confirm=True
        )
        == "yes"
    )
    left = set() if agreed else {thing.id for thing in unsure}
    return [t for t in things if t.id not in left], [t for t in things if t.id in left]


def _question(things: list[Thing], registry: Registry, change: Values, args: Values) -> str:
    names = listing([the(thing.label(registry.is_shared(thing))) for thing in things])
    verb = VERBS.get(change["state"], "adjust") if change.keys() == {"state"} else "adjust"
    if not args.get("relative") and len(levels := change.keys() - {"state"}) == 1:
        level = change[levels.pop()]
        verb, names = "set", f"{names} to {level if isinstance(level, str) else format(level, 'g')}"
    when = "".join(
        f" {word} {say_duration(args[name])}"
        for word, name in (("in", "after"), ("for", "lasting"))
        if args.get(name)
    )
    return f"Shall I {'activate' if things[0].kind == 'scene' else verb} {names}{when}?"
