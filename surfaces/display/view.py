"""What a screen is sent: everything worked out, so that the page has only to draw it."""

import hashlib
import time
from collections import Counter
from collections.abc import Mapping
from typing import Any

from nora.boards import rows as tables
from nora.boards.model import Board, Widget
from nora.boards.rows import Row, picture_in
from nora.cell import Cell
from nora.errors import Forbidden
from nora.goals import HELD, OPEN
from nora.language.phrasing import ago
from nora.redaction import redact, redact_values

MAX_ROWS = 300
MAX_CELL_CHARACTERS = 200
MAX_TEXT_CHARACTERS = 10_000
REMARKS_SHOWN = 12
GOALS_SHOWN = 6
MOST_STATES_COUNTED = 5

_DOTS = {"online": "green", "on": "yellow", "running": "blue", "faulty": "orange"}
_OF_A_QUESTION = ("text", "choices", "kind", "goal")

View = dict[str, Any]


def room_view(cell: Cell) -> View:
    goals = [item.value for item in cell.items("goals/", statuses=OPEN)]
    asked_for = [goal for goal in reversed(goals) if not goal["parent"]]
    asking = [goal for goal in goals if goal["question"] and goal["status"] not in HELD]
    put = [goal["question"] | {"goal": goal["id"]} for goal in asking]
    question = max((q for q in put if not q["holder"]), key=lambda q: q["put_at"], default=None)
    remarks = cell.tail("conversation", REMARKS_SHOWN)
    shown = ("id", "title", "status", "progress")
    view = {
        "state": "muted" if cell.get("voice/muted") else cell.get("voice/state", "idle"),
        "conversation": [entry.value | {"seq": entry.seq} for entry in remarks],
        "goals": [{name: goal[name] for name in shown} for goal in asked_for[:GOALS_SHOWN]],
        "more_goals": max(0, len(asked_for) - GOALS_SHOWN),
        "question": question and {name: question[name] for name in _OF_A_QUESTION},
    }
    return dict(redact_values(view))


def board_view(cell: Cell, board: Board, pictures: Mapping[str, View]) -> View:
    widgets = [_widget_view(cell, widget, pictures) for widget in board.widgets]
    return {"id": board.id, "title": board.title, "widgets": widgets}


def fingerprint(widget: Widget) -> str:
    """Names a widget by what it is, so that a press cannot land on one that has replaced it."""
    return hashlib.sha256(widget.model_dump_json().encode()).hexdigest()[:16]


def _widget_view(cell: Cell, widget: Widget, pictures: Mapping[str, View]) -> View:
    view: View = {"kind": widget.kind, "title": widget.title, "key": fingerprint(widget)}
    try:
        value, view["at"] = tables.read(cell, widget)
    except Forbidden as refusal:
        return view | {"fault": str(refusal)}
    rows = tables.chosen(tables.as_rows(value), widget)
    match widget.kind:
        case "table" | "tiles":
            return view | _table(rows, widget)
        case "number":
            return view | _number(value, rows, widget)
        case "chart":
            return view | _chart(rows, widget)
        case "text":
            return view | {"text": (widget.text or _text(value))[:MAX_TEXT_CHARACTERS]}
        case "image":
            if isinstance(value, dict) and "taken_at" in value:
                age = ago(time.time() - value["taken_at"])
                return view | {
                    "fault": f"No picture now: {value['fault']}. The last one came {age}."
                }
            fetched = pictures.get(view["key"]) if widget.effector else None
            return view | (fetched or {"picture": picture_in(value)})
        case "control":
            # The button shows what it really does, whatever its maker called it.
            does = f"{widget.effector} {_text(widget.args)}" if widget.effector else widget.text
            return view | {"does": does.strip()}
        case "custom":
            return view | {
                "html": widget.html,
                **redact_values({"value": value, "rows": rows[:MAX_ROWS]}),
            }


def _table(rows: list[Row], widget: Widget) -> View:
    state = tables.state_column(rows)
    columns = tables.visible_columns(rows, widget)
    states = _state_counts(state, rows)
    return {
        "columns": ["status" if c == state else _text(tables.heading(c)) for c in columns],
        "state": columns.index(state) if state in columns else None,
        "rows": [
            {
                "cells": [_cell_of(row, column, state) for column in columns],
                "colour": _colour(row, widget),
                "dot": state and _DOTS.get(tables.word_of(state, row.get(state))),
            }
            for row in rows[:MAX_ROWS]
        ],
        "more": max(0, len(rows) - MAX_ROWS),
        "counts": states.most_common() if len(states) <= MOST_STATES_COUNTED else [],
    }


def _number(value: Any, rows: list[Row], widget: Widget) -> View:
    """One value; or, for a collection with no column chosen, how many rows it has."""
    if isinstance(value, dict) and widget.column in value:
        row, shown = value, value[widget.column]
    elif isinstance(value, dict | list) and not widget.column:
        row, shown = {"value": len(rows)}, len(rows)
    else:
        row = rows[0] if rows else {}
        shown = row.get(widget.column or "value")
    return {
        "text": _cell(widget.column, shown),
        "unit": widget.unit,
        "colour": _colour(row, widget),
    }


def _chart(rows: list[Row], widget: Widget) -> View:
    """Bars for rows that have names, else a line through them. With no numbers, counts."""
    column = widget.column or next(iter(tables.numeric_columns(rows)), None)
    if column is None:
        state = tables.state_column(rows)
        groups = {_state_text(state, row): row for row in rows} if state else {}
        counts = _state_counts(state, rows)
        points = [[name, counts[name], _colour(row, widget)] for name, row in groups.items()]
        return {"points": points, "line": False, "unit": ""}
    measured = [row for row in rows if tables.is_number(row.get(column))]
    others = [c for c in tables.columns_of(measured) if c != column]
    line = not any(isinstance(row.get(c), str) for row in measured for c in others[:1])
    return {
        "points": [
            [_cell(others[0], row.get(others[0])) if others else "", row[column], colour]
            for row in (measured[-MAX_ROWS:] if line else measured[:MAX_ROWS])
            for colour in [_colour(row, widget)]
        ],
        "line": line,
        "unit": widget.unit or column.replace("_", " ") * (column not in ("item", "value")),
    }


def _colour(row: Row, widget: Widget) -> str | None:
    return next((r.colour for r in reversed(widget.rules) if tables.meets(row, r.when)), None)


def _state_counts(column: str | None, rows: list[Row]) -> Counter[str]:
    return Counter(_state_text(column, row) for row in rows) if column else Counter()


def _state_text(column: str, row: Row) -> str:
    value = row.get(column)
    text = tables.word_of(column, value) if isinstance(value, bool) else _text(value)
    return text[:MAX_CELL_CHARACTERS] or "unknown"


def _cell_of(row: Row, column: str, state: str | None) -> str | View:
    if column == state:
        return _state_text(column, row)
    if column == "value" and tables.is_number(row.get(column)) and row.get("unit"):
        return _cell(column, f"{_text(row[column])} {row['unit']}")
    return _cell(column, row.get(column))


def _cell(column: str, value: Any) -> str | View:
    if tables.is_moment(column, value):
        return {"moment": value}  # The page counts up or down by itself.
    text = _text(value)
    return text if len(text) <= MAX_CELL_CHARACTERS else text[:MAX_CELL_CHARACTERS] + "…"


def _text(value: Any) -> str:
    """Redacted here, before it is cut short: half a URL would no longer show what to hide."""
    match value:
        case str():
            return "(picture)" if picture_in(value) else redact(value)
        case None:
            return ""
        case bool():
            return "yes" if value else "no"
        case int() if abs(value) >= 1_000_000:
            return f"{value:,}"
        case float():
            return f"{value:.2f}".rstrip("0").rstrip(".") if abs(value) >= 1 else f"{value:.2g}"
        case list():
            return ", ".join(map(_text, value))
        case dict():
            return ", ".join(f"{_text(name)} {_text(part)}" for name, part in value.items())
    return str(value)
