"""What a board is, and what an edit does to it."""

import json
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, model_validator

from nora.errors import BadInput

BOARDS = "world/display/boards/"
CURRENT = "world/display/current"  # The id of the board that was last shown or changed.
SCREENS = "world/display/screens"  # How many pages are open.
PAGE = "world/display/page"  # {"url": …}, or {"fault": …} if it could not be served.

MAX_WIDGETS = 24
MAX_RULES = 30
MAX_COLUMNS = 12
MAX_WIDGET_BYTES = 200_000

Colour = Literal["red", "orange", "yellow", "green", "blue", "purple", "pink", "white", "grey"]
Kind = Literal["table", "tiles", "number", "chart", "image", "text", "control", "custom"]
Label = Annotated[str, StringConstraints(strip_whitespace=True, max_length=200)]
Title = Annotated[Label, StringConstraints(min_length=1)]
Source = Annotated[str, Field(pattern=r"^(world|notes|goals|voice)/", max_length=300)]

_NEEDS: dict[Kind, tuple[str, ...]] = {
    "image": ("effector", "source", "data"),
    "text": ("text", "source", "data"),
    "control": ("effector", "text"),
    "custom": ("html",),
}


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Condition(_Strict):
    column: Title
    test: Literal["is", "is not", "contains", "above", "below"] = "is"
    value: bool | float | Label


def opposite(condition: Condition) -> Condition:
    tests = {"is": "is not", "is not": "is", "above": "below", "below": "above"}
    return condition.model_copy(update={"test": tests[condition.test]})


class Rule(_Strict):
    """Of the rules that a row meets, the last one colours it."""

    when: Condition
    colour: Colour


class Widget(_Strict):
    kind: Kind
    title: Label = ""
    source: Source | None = None  # A key; or, ending in "/", a row for each key under it.
    field: Label = ""  # A dotted path into the key's value.
    data: Any = None  # Fixed values, in place of a source.
    observed: float | None = None  # When fixed values or text were true.
    column: Label = ""  # What a number or a chart shows.
    unit: Label = ""
    columns: Annotated[list[Label], Field(max_length=MAX_COLUMNS)] = []  # Empty: the first few.
    sort: Label = ""
    descending: bool = False
    first: Condition | None = None  # These rows go above the others.
    only: Annotated[list[Condition], Field(max_length=MAX_RULES)] = []
    rules: Annotated[list[Rule], Field(max_length=MAX_RULES)] = []
    text: str = ""  # A control with no effector says this to Nora.
    html: str = ""
    effector: Label = ""
    args: dict[str, Any] = {}

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        needs = _NEEDS.get(self.kind, ("source", "data"))
        if all(getattr(self, name) in (None, "") for name in needs):
            raise ValueError(f"a {self.kind} widget needs {' or '.join(needs)}")
        if len(json.dumps(self.model_dump())) > MAX_WIDGET_BYTES:
            raise ValueError(f"a widget may hold {MAX_WIDGET_BYTES:,} bytes at most")
        return self


Widgets = Annotated[list[Widget], Field(min_length=1, max_length=MAX_WIDGETS)]


class Board(_Strict):
    id: str
    title: Title
    widgets: Widgets


class Change(_Strict):
    """One edit. What is left out stays as it is."""

    widget: Annotated[int, Field(ge=0)] = 0
    title: Title | None = None  # The board's.
    add: Widget | None = None
    drop: bool = False
    kind: Kind | None = None
    column: Label | None = None
    sort: Label | None = None
    descending: bool | None = None
    first: Condition | None = None
    columns: list[Label] | None = None
    only: list[Condition] | None = None
    rules: list[Rule] | None = None
    rule: Rule | None = None  # Takes the place of the rule with the same condition.


def edited(board: Board, change: Change) -> Board:
    if change.widget >= len(board.widgets):
        raise BadInput(f"The {board.title} board has no widget {change.widget}")
    widgets = list(board.widgets)
    shared = Widget.model_fields.keys() - {"title"}
    given = {name: value for name, value in change if name in shared and value is not None}
    if change.sort is not None:
        given.setdefault("first", None)
    widget = widgets[change.widget].model_copy(update=given)
    if rule := change.rule:
        widget.rules = [*(old for old in widget.rules if old.when != rule.when), rule]
    widgets[change.widget : change.widget + 1] = (
        [] if change.drop else [Widget.model_validate(widget.model_dump())]
    )
    widgets += [change.add] if change.add else []
    return Board(id=board.id, title=change.title or board.title, widgets=widgets)
