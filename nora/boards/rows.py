"""Whatever a widget is bound to, as rows; and which rows meet a condition."""

import re
from itertools import chain
from typing import Any, NamedTuple

from nora.boards.model import Condition, Widget
from nora.cell import Cell
from nora.language.values import in_natural_order

Row = dict[str, Any]

# Surfaces and people have many words for the same two states.
WELL = frozenset(
    {"online", "up", "healthy", "ok", "fine", "good", "working", "reachable", "alive", "available"}
)
UNWELL = frozenset({"offline", "down", "dead", "unreachable", "unavailable", "disconnected"})
COLUMNS_AT_A_GLANCE = 4
_BLANK: tuple[Any, ...] = (None, "", [], {})

_MOMENT = re.compile(r"(^|_)(at|since|due|time|seen|created|checked|until)$")
# No SVG: it is a document, not a picture.
_PICTURE = re.compile(r"data:image/(jpeg|png|gif|webp);base64,")


class Reading(NamedTuple):
    value: Any
    at: float | None  # When its newest part was observed.


def read(cell: Cell, widget: Widget) -> Reading:
    if widget.source is None:
        value, at = widget.data, widget.observed
    elif widget.source.endswith("/"):
        items = cell.items(widget.source)
        named = [named_row(item.key.removeprefix(widget.source), item.value) for item in items]
        return Reading(named, max((item.at for item in items), default=None))
    else:
        item = cell.item(widget.source)
        value, at = (item.value, item.at) if item else (None, None)
    for step in filter(None, widget.field.split(".")):
        value = value.get(step) if isinstance(value, dict) else None
    return Reading(value, at)


def as_rows(value: Any) -> list[Row]:
    if isinstance(value, list):
        return [entry if isinstance(entry, dict) else {"item": entry} for entry in value]
    if not isinstance(value, dict):
        return [] if value is None else [{"value": value}]
    parts = [part for part in value.values() if isinstance(part, list | dict)]
    records = [p for p in parts if isinstance(p, list) and p and isinstance(p[0], dict)]
    if records or (len(parts) == 1 and isinstance(parts[0], list)):
        return as_rows(max(records or parts, key=len))  # A list in a wrapper.
    return [named_row(name, part) for name, part in value.items()]


def named_row(name: str, value: Any) -> Row:
    return {"name": name} | (value if isinstance(value, dict) else {"value": value})


def columns_of(rows: list[Row]) -> list[str]:
    """Those that hold something, in the order of the fields."""
    return [c for c in _fields(rows) if any(row.get(c) not in _BLANK for row in rows)]


def _fields(rows: list[Row]) -> list[str]:
    return list(dict.fromkeys(chain.from_iterable(rows)))


def is_number(value: Any) -> bool:
    return type(value) in (int, float)


def is_moment(column: str, value: Any) -> bool:
    return is_number(value) and 1e9 < value < 1e10 and bool(_MOMENT.search(column))


def numeric_columns(rows: list[Row]) -> list[str]:
    return [
        column
        for column in columns_of(rows)
        if any(is_number(row.get(column)) and not is_moment(column, row[column]) for row in rows)
    ]


def word_of(column: str, value: Any) -> str:
    """A value as it is compared. `reachable: false` and `status: down` are both "offline"."""
    if isinstance(value, bool):
        if column in WELL | UNWELL:
            return "online" if value == (column in WELL) else "offline"
        return "yes" if value else "no"
    word = f"{value:g}" if is_number(value) else str(value).casefold().replace("_", " ")
    return "online" if word in WELL else "offline" if word in UNWELL else word


def state_column(rows: list[Row]) -> str | None:
    """The column that says how each row is."""
    columns = _fields(rows)
    for names in (("status", "state"), WELL | UNWELL):
        if found := next((column for column in columns if column in names), None):
            return found
    for column in columns[1:]:
        if any(word_of(column, row.get(column)) in ("online", "offline") for row in rows):
            return column
    return None


def heading(column: str) -> str:
    return column.replace("_", " ")


def visible_columns(rows: list[Row], widget: Widget) -> list[str]:
    """Unless they were chosen, as many as can be read across a room."""
    if widget.columns:
        return widget.columns
    state = state_column(rows)
    said_elsewhere = {"id", "unit", *WELL, *UNWELL} - {state}
    columns = [c for c in columns_of(rows) if c not in said_elsewhere] or columns_of(rows)
    fixed = {c.column for c in widget.only if c.test == "is"} - {*columns[:1]}
    timed = filter(_MOMENT.search, columns)
    moments = [c for c in timed if any(is_moment(c, row.get(c)) for row in rows)]
    first = [c for c in columns if c not in fixed][:COLUMNS_AT_A_GLANCE]
    always = [*first, *moments[:1], state, "value", widget.sort]
    return [column for column in columns if column in always]


def picture_in(value: Any) -> str | None:
    if isinstance(value, dict | list):
        parts = value.values() if isinstance(value, dict) else value
        return next(filter(None, map(picture_in, parts)), None)
    return value if isinstance(value, str) and _PICTURE.match(value) else None


def meets(row: Row, condition: Condition) -> bool:
    column, wanted = condition.column, condition.value
    value = row.get(column)
    if condition.test in ("above", "below"):
        if not (is_number(value) and isinstance(wanted, float)):
            return False
        return bool(row[column] > wanted if condition.test == "above" else row[column] < wanted)
    if condition.test == "contains":
        return value is not None and str(wanted).casefold() in str(value).casefold()
    same = value is not None and word_of(column, value) == word_of(column, wanted)
    return same == (condition.test == "is")


def chosen(rows: list[Row], widget: Widget) -> list[Row]:
    """Filtered and sorted. Camera 2 comes before camera 10, and blanks come last."""
    rows = [row for row in rows if all(meets(row, condition) for condition in widget.only)]
    filled = [row for row in rows if row.get(widget.sort) not in (None, "")]
    filled.sort(key=lambda row: _order(row[widget.sort]), reverse=widget.descending)
    blank = [row for row in rows if row.get(widget.sort) in (None, "")]
    rows = filled + (blank[::-1] if widget.descending and not filled else blank)
    first = widget.first
    return sorted(rows, key=lambda row: not meets(row, first)) if first else rows


def _order(value: Any) -> tuple[float, str]:
    if is_number(value):
        return value, ""
    return float("inf"), in_natural_order(str(value))
