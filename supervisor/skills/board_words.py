"""Finding a board's columns and rows in what a person calls them."""

import re
from collections.abc import Collection, Iterable

from nora.boards.model import Board, Condition
from nora.boards.rows import WELL, Row, columns_of, heading, numeric_columns, state_column, word_of
from nora.language.names import Names
from nora.language.text import words
from nora.language.values import digits
from supervisor.meaning import content_words

ROW_WORDS = r"\b(ones?|rows?|lines?|entry|entries|tiles?|items?|anything|everything|those)\b"

_COLUMN_SYNONYMS = {
    "verdict": ("cause", "reason", "problem", "fault", "diagnosis"),
    "ms": ("latency", "ping", "milliseconds", "response time"),
    "fps": ("frame rate", "frames per second"),
    "item": ("name",),
    "label": ("name",),
    "since": ("time", "age"),
    "due": ("time",),
    "model": ("model number",),
    "address": ("ip", "ip address"),
}
_COMPARISON = re.compile(
    r"(?P<before>.*?) ?\b(?:(?P<above>above|over|(?:more|greater|higher|slower) than)"
    r"|below|under|(?:less|lower|fewer|faster) than) (?P<minus>minus )?(?P<number>\d+(?:\.\d+)?)"
    r" ?(?P<after>.*)"
)
_FILLER = re.compile(
    rf"{ROW_WORDS}|\b(the|all|any|of|that|which|are|is|with|where|whose|have|has)\b"
)
_STATES = ("online", "offline")
_USUAL_STATES = ("on", "off", "open", "closed", "unknown", "faulty")
_TROUBLED = re.compile(r"bad|broken|failed|failing|unhealthy|problems?|trouble|not (working|ok)")


def stems(text: str) -> frozenset[str]:
    """ "To do" is a list's name, though neither word means anything alone."""
    return content_words(re.sub(r"(?i)\bto[- ]do\b", "todo", text))


def without_article(text: str) -> str:
    return re.sub(r"^((all|of|the|my|our|a|an) )+", "", text)


def board_called(name: str, boards: Iterable[Board]) -> Board | None:
    """The latest board with that very title, or else with those words in its title."""
    wanted = stems(name)
    latest_first = list(boards)[::-1] if wanted else []
    exact = (board for board in latest_first if wanted == stems(board.title))
    partial = (board for board in latest_first if wanted <= stems(board.title))
    return next(exact, None) or next(partial, None)


def column_called(name: str, rows: list[Row], loosely: bool = True) -> str | None:
    columns = list(dict.fromkeys(column for row in rows for column in row))
    spoken = {
        synonym: column
        for column in columns[::-1]
        for synonym in _COLUMN_SYNONYMS.get(heading(column), ())
    }
    spoken |= dict.fromkeys(("status", "state"), state) if (state := state_column(rows)) else {}
    spoken |= {heading(column): column for column in columns}
    name = re.sub(r"^((the|their|its) )+| (columns?|fields?)$", "", name)
    for said in (name, name.removesuffix("s")):
        found = Names(spoken).find(said)
        if len(found.values) == 1 and (found.exact or loosely):
            return found.values[0]
    return None


def condition_for(
    description: str, rows: list[Row], collection: Collection[str], by_name: bool
) -> Condition | None:
    """`collection` holds the stems of what all the rows are: "camera" picks none of them out."""
    if compared := _COMPARISON.fullmatch(digits(re.sub(r"\bones\b", "", description))):
        return _comparison(compared, rows, collection)
    said = _essence(description, collection)
    if _TROUBLED.fullmatch(said):  # Wider than offline, where the rows can tell the two apart.
        if verdict := next((column for column in columns_of(rows) if column in WELL), None):
            return Condition(column=verdict, value=False)
        said = "offline"
    negated = said.startswith("not ")
    said = said.removeprefix("not ")
    state, meant = state_column(rows), word_of("", said)
    if state and meant in _STATES:
        return Condition(column=state, value=_STATES[_STATES.index(meant) != negated])
    first, *others = columns_of(rows) or [""]
    for column in [*filter(None, [state]), *others, *[first] * by_name]:
        values = {value: value for row in rows if isinstance(value := row.get(column), str)}
        if value := _value_called(said, values, loosely=column == first):
            return Condition(column=column, test="is not" if negated else "is", value=value)
    if state and said in _USUAL_STATES:  # Though no row may be so just now.
        return Condition(column=state, test="is not" if negated else "is", value=said)
    return None


def _essence(description: str, collection: Collection[str]) -> str:
    kept = _FILLER.sub("", description).split()
    return " ".join(word for word in kept if not stems(word) & set(collection))


def _value_called(said: str, values: dict[str, str], loosely: bool) -> str | None:
    wanted = stems(said)
    for value in values:
        if len(value) <= 200 and (said == words(value) if not wanted else wanted == stems(value)):
            return value if said else None
    found = Names(values).find(said).values if loosely else []
    return found[0] if len(found) == 1 else None


def _comparison(
    said: re.Match[str], rows: list[Row], collection: Collection[str]
) -> Condition | None:
    numeric, subject = numeric_columns(rows), _essence(said["before"], collection)
    named = (column_called(name, rows) for name in (subject, said["after"]) if name)
    column = next(filter(None, named), numeric[0] if len(numeric) == 1 and not subject else None)
    if column is None:
        return None
    number = float(said["number"]) * (-1 if said["minus"] else 1)
    return Condition(column=column, test="above" if said["above"] else "below", value=number)
