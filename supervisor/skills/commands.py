"""Commands that the owner named, and command lines that are spelt out."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from nora.goals import Goal
from nora.language.excerpt import excerpt
from nora.language.grammar import MAX_WORDS, Match
from nora.language.names import ARTICLES, Names
from nora.language.phrasing import listing, upper_first
from nora.language.text import plain
from supervisor.beliefs import Beliefs
from supervisor.decision import (
    Decision,
    call,
    clarify,
    fail,
    finish,
    giving_way,
    qualified,
    say,
    send,
)
from supervisor.skill import Request, Skill, could_not
from supervisor.skills.machines import SHELL, announced, away, on, spoken

HOW_TO_ADD = "To add one, name it under shell.commands in nora.toml."
_BY_NAME = re.compile(r"(?:run|execute|do) (?:command )?(.+?)(?: command| script)?")
_SPELT_OUT = re.compile(
    r"(?is)\W*(?:nora\W+)?(?:(?:please|can you|could you) )*(?:run|execute)"
    r"(?:(?: the| this)?(?: shell)? command:? +(?P<before>\S.*)|:? +(?P<quoted>`[^`]+`.*)"
    r"|:? +(?P<after>\S.*) in (?:the|a) (?:shell|terminal)\W*)"
)

skill = Skill(
    offer=lambda beliefs: "run your named commands" if beliefs.names("command") else "",
    words=["run", "execute", "command", "script", "shell", "terminal"],
)


def _bare(text: str) -> str:
    return " ".join(word for word in plain(text).split() if word not in ARTICLES)


@lru_cache(maxsize=2)
def _known(phrases: tuple[str, ...]) -> Names:
    return Names({_bare(phrase): phrase for phrase in phrases})


def _places(text: str, beliefs: Beliefs) -> Iterator[tuple[str, str]]:
    """The text, and then what is left of it if it ends by naming a machine."""
    yield text, ""
    rest, _, place = text.rpartition(" on ")
    if rest and (found := beliefs.grammar.names("machine").find(place)).exact:
        yield rest, found.values[0]


def _lookup(text: str, beliefs: Beliefs, exact: bool) -> Match | None:
    phrases = tuple(beliefs.grammar.vocabulary.names.get("command", ()))
    if not phrases or len(text.split()) > MAX_WORDS:
        return None
    for said, machine in _places(_bare(text), beliefs):
        ordered = _BY_NAME.fullmatch(said)
        for heard in (said, *(ordered.groups() if ordered else ())):
            found = _known(phrases).find(heard)
            # Part of a name is no order: "the media server" is not "restart the media server".
            meant = [p for p in found.values if _is_whole(heard, p) or heard != said]
            if meant and found.exact == exact:
                slots = {"phrases": meant, "where": machine, "sure": exact}
                return Match(intent=qualified(named), slots=slots)
    return None


def _is_whole(heard: str, phrase: str) -> bool:
    return not set(heard.split()) < set(_bare(phrase).split())


@skill.parses_first
def exactly_named(text: str, beliefs: Beliefs) -> Match | None:
    return _lookup(text, beliefs, exact=True)


@skill.parses
def nearly_named(text: str, beliefs: Beliefs) -> Match | None:
    return _lookup(text, beliefs, exact=False)


def _offering(effector: str, phrase: str, beliefs: Beliefs) -> list[str]:
    specs = {m: beliefs.effectors.get(f"{m}.{effector}") for m in announced(beliefs)}
    return [
        machine
        for machine, spec in specs.items()
        if spec and phrase in spec.parameters.get("properties", {}).get("name", {}).get("enum", ())
    ]


def _having(phrase: str, beliefs: Beliefs) -> list[str]:
    """Also those that are away: one of them may be the one that was meant."""
    offered = {m: beliefs.world(f"{m}/names", {}) for m in beliefs.names("machine")}
    absent = [m for m, names in offered.items() if phrase in names.get("command", ())]
    return sorted({*_offering("command", phrase, beliefs), *absent})


@skill.hears(changes=True)
def named(request: Request, beliefs: Beliefs) -> Decision:
    """A name that was only near gives way to any other skill that is sure of the words."""
    return giving_way(_run_named(request, beliefs), not request["sure"])


def _run_named(request: Request, beliefs: Beliefs) -> Decision:
    def meaning(phrase: str, **slots: Any) -> Match:
        chosen = request.match.slots | {"phrases": [phrase], "sure": True} | slots
        return Match(intent=qualified(named), slots=chosen)

    if len(phrases := request["phrases"]) > 1:
        return clarify(f"Do you mean: {listing(phrases, 'or')}?", {p: meaning(p) for p in phrases})
    phrase, having = phrases[0], _having(phrases[0], beliefs)
    machines = [request["where"]] if request["where"] else having or [SHELL]
    if len(machines) > 1:
        options = {spoken(machine): meaning(phrase, where=machine) for machine in machines}
        return clarify(f"On {listing(list(options), 'or')}?", options)
    if absent := away(where := machines[0], beliefs):
        return absent
    if where not in having:
        return say(f'There is no command "{phrase}" on {spoken(where)}.')
    trusted = where in _offering("trusted_command", phrase, beliefs)
    if trusted and not request["sure"]:  # Any other is read back when it is confirmed.
        return clarify(f"Do you mean: {phrase}?", {"yes": meaning(phrase)})
    effector = f"{where}.{'trusted_command' if trusted else 'command'}"
    said = f"run {phrase}" if len(phrase.split()) == 1 else phrase
    return _begin(said + on(where), effector, name=phrase)


@skill.parses_first
def spelt_out(text: str, beliefs: Beliefs) -> Match | None:
    """From the words as they came, since a command's case and punctuation matter."""
    if not (found := _SPELT_OUT.fullmatch(text.strip())):
        return None
    *_, (line, machine) = _places(found[found.lastgroup or 0], beliefs)
    line = re.sub(r"(?<=[A-Za-z`])\.$", "", line.strip())
    if quoted := re.fullmatch(r"`([^`]+)`|\"([^\"]+)\"", line):
        line = quoted[1] or quoted[2]
    return Match(intent=qualified(free_form), slots={"line": line, "where": machine})


@skill.hears(changes=True)
def free_form(request: Request, beliefs: Beliefs) -> Decision:
    line, where = request["line"], request["where"] or SHELL
    if (effector := f"{where}.run") not in beliefs.effectors:
        off = f"The shell is off{on(where)}. To allow it, set shell.enabled in nora.toml."
        return away(where, beliefs) or say(off)
    return _begin(f"run the command {line}{on(where)}", effector, command=line, unattended=True)


@skill.hears(
    "(what|which) [(named|shell)] commands (can (you|i) run|do (you|i|we) (have|know)|are there)",
    "(list|tell me|what are) [all] [(<the>|your)] [(named|shell)] commands",
)
def which_commands(_: Request, beliefs: Beliefs) -> Decision:
    if phrases := beliefs.names("command"):
        return say(f"You can say: {listing(phrases, 'or', 10)}.")
    return say(f"I have no named commands. {HOW_TO_ADD}")


def _begin(order: str, effector: str, **args: Any) -> Decision:
    return send(running, upper_first(order), effector, args)


def _read_back(goal: Goal, _: Beliefs) -> Decision:
    """The whole line, to its last character, is what is being agreed to."""
    purpose = goal.title[:1].lower() + goal.title[1:]
    return call(goal.args["effector"], purpose, **goal.args["args"])


@skill.reports(_read_back)
def running(ended: dict[str, Any], goal: Goal, _: Beliefs) -> Decision:
    status, lines = ended["status"], ended["output"].strip().splitlines()
    printed = f" It printed: {excerpt(lines)}" if 0 < len(lines) <= 3 else ""
    if len(lines) > 3:
        printed = f" Its last line was: {excerpt(lines[-1:])}"
    if status != 0:
        return fail(could_not(goal, f"The command ended with status {status}") + printed)
    # An exit status is all that was seen: whether the server is back is another question.
    subject = "The command" if "command" in goal.args["args"] else f"{goal.title}:"
    return finish(f"{subject} finished without error.{printed}", ended)
