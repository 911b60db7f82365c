"""What "that", or "the shopping list", means on a board. No skill is known here by name.

An answer leaves the keys that it read in the focus, and a goal leaves the keys that its calls
wrote. Words are matched against the keys' own paths, and then against their rows.
"""

import re
from typing import Any, NamedTuple

from nora.boards.model import MAX_WIDGET_BYTES, Condition, Rule, Widget
from nora.boards.rows import Row, as_rows, columns_of, picture_in, state_column
from nora.boards.sources import Source, sources
from nora.goals import Goal, load_goal
from nora.language.phrasing import upper_first
from nora.language.text import plain
from supervisor.beliefs import Beliefs
from supervisor.decision import Decision
from supervisor.skills.board_words import condition_for, stems, without_article

OBSERVATIONS_SEARCHED = 100
MOST_TILE_COLUMNS = 2
_PADDING = stems("all every status state result current live latest overview")
_PICTURES = stems("picture snapshot image photo view feed")


class Subject(NamedTuple):
    title: str
    widget: Widget
    unchecked: str = ""  # The surface that has yet to fill it.


def just_spoken_of(beliefs: Beliefs) -> Subject | None:
    focus = beliefs.focus
    courtesy = focus.match is None or focus.match.intent.startswith("help.")
    if focus.at > focus.goal_at and not courtesy:
        return _from_keys(focus.consulted, beliefs) or _last_line(beliefs)
    seen = [entry.value for entry in beliefs.cell.tail("observations", OBSERVATIONS_SEARCHED)]
    goal_id = focus.goal or (seen[-1]["goal"] if seen else None)
    goal = goal_id and (beliefs.goals.get(goal_id) or load_goal(beliefs.cell, goal_id))
    if not goal:
        return None
    return _from_goal(goal, [call for call in seen if call["goal"] == goal.id], beliefs)


def described(description: str, beliefs: Beliefs) -> Subject | None:
    wanted = stems(description.replace("house", "home")) - _PADDING
    if not wanted:
        return None
    if subject := _picture(description, beliefs, asked=bool(wanted & _PICTURES)):
        return subject
    found = sorted(_everything(beliefs), key=_worth, reverse=True)
    title = _capital(without_article(description))
    if whole := [source for source in found if wanted <= _called(source, beliefs)]:
        # "The list" is the one that was used last; "the cameras", their fullest account.
        return _bound(whole[0])._replace(title=title)
    for source in found:
        own = _called(source, beliefs)
        if source.rows and (only := condition_for(description, source.rows, own, by_name=True)):
            return _bound(source, [only])._replace(title=title)
    return None


def asked_about(description: str, beliefs: Beliefs) -> tuple[Subject, Decision] | None:
    """What Nora would look at, and say, if it were a question: "what is playing", "my timers"."""
    for opening in ("", "what are ", "what is on ", "list "):
        beliefs.consulted.clear()
        answer = beliefs.understand(opening + description)
        keys = list(beliefs.consulted)
        if not answer.say or answer.goals or answer.last_resort:
            continue
        # A list that is still empty has no key yet, but was looked for under its name.
        named = (key for key in keys if stems(key.rpartition("/")[2]) & stems(description))
        subject = next((_bound(Source(key, [], 0)) for key in named), _from_keys(keys, beliefs))
        if subject:
            return subject._replace(title=_capital(without_article(description))), answer
    return None


def _everything(beliefs: Beliefs, surface: str = "") -> list[Source]:
    found = sources(beliefs.cell, f"world/{surface}/" if surface else "world/")
    # A surface that checks things keeps them under `status/`, which is empty until it first has.
    checkers = [n.removesuffix(".check") for n in beliefs.effectors if n.endswith(".check")]
    expected = {f"world/{name}/status/" for name in checkers if surface in ("", name)}
    return found + [Source(key, [], 0) for key in expected - {source.key for source in found}]


def _is_principal(source: Source) -> bool:
    """A surface's account of everything that it looks after."""
    return source.key.endswith(("/status/", "/devices"))


def _worth(source: Source) -> tuple[bool, bool, bool, float]:
    return (
        _is_principal(source),
        state_column(source.rows) is not None,
        not source.picture,
        source.at,
    )


def _called(source: Source, beliefs: Beliefs) -> frozenset[str]:
    """The words of its key, and the kinds of name that its surface offers, if it is their list."""
    _, surface, rest = source.key.split("/", 2)
    offered = beliefs.cell.get(f"world/{surface}/names", {}) if _is_principal(source) else {}
    return stems(" ".join([surface, rest.replace("/", " "), *offered]))


def _from_keys(keys: list[str], beliefs: Beliefs) -> Subject | None:
    groups = {"/".join(key.split("/")[:2]) for key in keys if not key.startswith("world/display/")}
    read = [
        source
        for group in groups
        for source in sources(beliefs.cell, group)
        if source.rows and any(_overlap(key, source.key) for key in keys)
    ]
    exact = [source for source in read if source.key in keys]
    return _bound(max(exact or read, key=_worth)) if read else None


def _overlap(one: str, other: str) -> bool:
    return one == other or any(
        outer.endswith("/") and inner.startswith(outer)
        for outer, inner in ((one, other), (other, one))
    )


def _from_goal(goal: Goal, calls: list[dict[str, Any]], beliefs: Beliefs) -> Subject | None:
    effectors = [call["source"] for call in calls] + [o.call.effector for o in goal.owed.values()]
    for effector in reversed(effectors):
        surface, _, action = effector.partition(".")
        if surface == "display":
            return None
        found = _everything(beliefs, surface)
        written = [source for source in found if source.at >= goal.created]
        named = [s for s in written if action in s.key.split("/")]
        checked = [s for s in found if action == "check" and s.key.endswith("/status/")]
        results = str([call.get("value") for call in calls])
        listing = [s for s in filter(_is_principal, found) if _has_a_row_in(results, s)]
        if fitting := named or checked or listing or written:
            return _bound(max(fitting, key=_worth))._replace(unchecked="")
    values = [goal.findings, *(call.get("value") for call in reversed(calls))]
    # "Check the disk" is "Disk".
    title = _capital(re.sub(r"^(\w+ ){1,2}(the|my) ", "", goal.title))
    seen_at = beliefs.cell.changed_at(f"goals/{goal.id}")
    for value in values:
        if isinstance(value, list | dict) and value and len(str(value)) < MAX_WIDGET_BYTES // 2:
            fixed = {"data": value, "observed": seen_at, "title": goal.outcome[:200]}
            return Subject(title, _widget(as_rows(value), bool(picture_in(value)), **fixed))
    if not goal.outcome:
        return None
    return Subject(title, Widget(kind="text", text=goal.outcome, observed=seen_at))


def _has_a_row_in(results: str, source: Source) -> bool:
    return any(repr(row["id"]) in results for row in source.rows if "id" in row)


def _last_line(beliefs: Beliefs) -> Subject | None:
    for entry in reversed(beliefs.cell.tail("conversation", 4)):
        if entry.value["who"] == "nora":
            return Subject("Note", Widget(kind="text", text=entry.value["text"], observed=entry.at))
    return None


def _picture(description: str, beliefs: Beliefs, asked: bool) -> Subject | None:
    """A named thing, from the `snapshot` effector that takes that kind of name."""
    said = [word for word in plain(description).split() if stems(word) - _PICTURES]
    for spec in (s for s in beliefs.effectors.values() if s.name.endswith(".snapshot")):
        for kind in spec.parameters.get("required", [])[:1]:
            name = " ".join(word for word in said if word not in ("from", kind))
            found = beliefs.grammar.names(kind).find(name).values
            if len(found) == 1 and (asked or kind in said):
                widget = Widget(kind="image", effector=spec.name, args={kind: found[0]})
                return Subject(_capital(found[0]), widget)
    return None


def _bound(source: Source, only: list[Condition] | None = None) -> Subject:
    _, surface, *path = source.key.rstrip("/").split("/")
    general = not path or path[-1] in ("status", "inventory", "now", "here")
    words = [surface] if general else [path[-1], *(step for step in path[:-1] if step == "list")]
    title = _capital(" ".join(words).replace("_", " "))
    widget = _widget(source.rows, source.picture, source=source.key, only=only or [])
    unchecked = source.key.endswith("/status/") and not source.rows
    return Subject(title, widget, surface if unchecked else "")


def _widget(rows: list[Row], picture: bool, **binding: Any) -> Widget:
    if picture:
        return Widget(kind="image", **binding)
    state = state_column(rows)
    rules = [Rule(when=Condition(column=state, value="offline"), colour="grey")] if state else []
    simple = rows and len(columns_of(rows)) == MOST_TILE_COLUMNS
    return Widget(kind="tiles" if simple else "table", rules=rules, **binding)


def _capital(text: str) -> str:
    return upper_first(text)[:200]
