"""Editing a board in place: colours, order, columns, filters and form.

These sentences are mostly the board's own words, so they are regular expressions that are tried
against the board's rows, and declined if they do not fit them.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, get_args

from nora.boards import rows as tables
from nora.boards.model import MAX_COLUMNS, Board, Change, Colour, Condition, Rule, Widget, opposite
from nora.boards.rows import Row, heading
from nora.language.grammar import Match
from nora.language.phrasing import listing
from nora.language.text import plain
from supervisor.beliefs import Beliefs
from supervisor.decision import Decision, otherwise, qualified
from supervisor.skill import Request, Skill
from supervisor.skills import boards
from supervisor.skills.board_words import ROW_WORDS, column_called, condition_for, stems

_HEARD_AS = {"read": "red", "gray": "grey", "amber": "orange", "violet": "purple", "blew": "blue"}
_COLOURS = "|".join([*get_args(Colour), *_HEARD_AS])
_COLOUR = (
    rf"(?:(?:in|as|to|to be|be|with|show up|appear) )?(?:bright )?(?P<colour>{_COLOURS})"
    rf"(?: (?:and )?(?:not|instead of|rather than) (?:just |only )?(?:{_COLOURS})| instead| too)?"
)
_IT = r"(?:it|them|that|this|those|these|the (?:table|board|rows|list))"
_FORMS = {"table": "table", "list": "table", "tile": "tiles", "grid": "tiles", "card": "tiles"}
_FORMS |= {"chart": "chart", "graph": "chart", "number": "number", "count": "number"}
_DOWNWARD = r"descending|reverse|backwards|z to a|(?:highest|largest|biggest|slowest|newest|latest)"
_DIRECTION = (
    rf"(?: in)?(?: (?:(?P<down>{_DOWNWARD})|ascending|a to z|lowest|smallest|fastest|oldest))?"
)
_ON_BOARD = re.compile(
    r"(?:^on (?:the|this|my) (?:(\w+(?: \w+)?) )?(?:dash)?board"
    r"| (?:on|in|from|of|off) (?:the|this|that|my) (?:(\w+(?: \w+){0,2}) )?(?:dash)?board$)"
)

skill = Skill()


@dataclass
class Target:
    board: Board
    index: int
    rows: list[Row]
    named: bool  # The sentence mentions a board.
    certain: bool  # It does, or a board has just been spoken of.

    @property
    def widget(self) -> Widget:
        return self.board.widgets[self.index]

    @property
    def columns(self) -> list[str]:
        return tables.visible_columns(self.rows, self.widget)

    def condition(self, description: str, plainly_rows: bool = False) -> Condition | None:
        # "Make the desk lamp red" is for the lamp, even while a board lists it.
        about_rows = plainly_rows or self.named or bool(re.search(ROW_WORDS, description))
        collection = stems(f"{self.board.title} {self.widget.source}".replace("/", " "))
        found = condition_for(description, self.rows, collection, by_name=about_rows)
        state = found and found.value in ("online", "offline")
        return found if about_rows or state or self.certain else None

    def change(self, reply: str, **fields: Any) -> Decision:
        return boards.edit(self.board, reply, Change(widget=self.index, **fields))

    def lacks(self, column: str) -> Decision:
        known = listing([heading(name) for name in tables.columns_of(self.rows)], most=10)
        lacking = f"The {self.board.title} board has no {column} column."
        return otherwise(f"{lacking} It has {known}." if known else lacking)


Editor = Callable[[re.Match[str], Target], Decision | None]
_EDITS: list[tuple[re.Pattern[str], Editor]] = []


def _edit(*patterns: str) -> Callable[[Editor], Editor]:
    def register(editor: Editor) -> Editor:
        _EDITS.extend((re.compile(pattern), editor) for pattern in patterns)
        return editor

    return register


def _split(text: str) -> tuple[str, str | None]:
    """The edit, and the board that it names: "" for just "the board", None for no mention."""
    said = re.sub(r"\b(once|wants)\b", "ones", plain(text).replace("'s", "s"))  # As misheard.
    if place := _ON_BOARD.search(said):
        return said.replace(place[0], "").strip(), place[1] or place[2] or ""
    return said, "" if re.search(r"\bboard\b", said) else None


@skill.parses
def sounds_like_an_edit(text: str, _: Beliefs) -> Match | None:
    said = _split(text)[0]
    fits = any(pattern.fullmatch(said) for pattern, _ in _EDITS)
    return Match(intent=qualified(edit_board), open_ended=True) if fits else None


@skill.hears(changes=True)
def edit_board(request: Request, beliefs: Beliefs) -> Decision | None:
    said, name = _split(request.intent.text)
    if (board := boards.board_meant(name, beliefs)) is None:
        about_boards = name is not None or re.search(r"\b(columns?|rows)\b|line ones\b", said)
        return boards.no_such(name, beliefs) if about_boards else None
    certain = name is not None or boards.boards_are_the_topic(beliefs)
    listed = [n for n, widget in enumerate(board.widgets) if widget.source or widget.data]
    values = {n: tables.read(beliefs.cell, board.widgets[n]).value for n in listed or [0]}
    targets = [
        Target(board, n, tables.as_rows(value), name is not None, certain)
        for n, value in values.items()
    ]
    decisions = [
        decision
        for pattern, editor in _EDITS
        if (parts := pattern.fullmatch(said))
        for target in targets
        if (decision := editor(parts, target))
    ]
    return min(decisions, key=lambda decision: decision.last_resort, default=None)


@_edit(
    rf"(?:make|turn|colou?r|paint|mark|show|display|highlight|flag|put|change|have|set|get"
    rf"|i want|i would like) (?P<rows>.+?) {_COLOUR}",
    rf"(?P<rows>.+?) (?:should|need to|must) {_COLOUR}",
    rf"use (?P<colour>{_COLOURS}) for (?P<rows>.+)",
    r"(?:highlight|flag) (?P<rows>.+)(?P<colour>)",
    r"(?P<colour>grey|gray) out (?P<rows>.+)",
)
def _colour(said: re.Match[str], target: Target) -> Decision | None:
    colour: Any = _HEARD_AS.get(said["colour"], said["colour"]) or "yellow"
    if re.fullmatch(_IT, said["rows"]):
        rules = target.widget.rules if target.certain else []
        when = rules[-1].when if rules else None
    else:
        when = target.condition(said["rows"])
    if when is None:
        unfound = f"I can't find {said['rows']} on the {target.board.title} board."
        return otherwise(unfound) if re.search(r"\b(ones|rows)\b", said["rows"]) else None
    rule = Rule(when=when, colour=colour)
    return target.change(f"I've made {_described(when)} {colour}.", rule=rule)


@_edit(
    r"(?:remove|clear|reset|drop|get rid of|no more) (?:all )?(?:the )?"
    r"(?:colou?r(?:s|ing)|highlight(?:s|ing))"
)
def _no_colours(_: re.Match[str], target: Target) -> Decision | None:
    return target.change("The colours are gone.", rules=[]) if target.widget.rules else None


@_edit(
    rf"(?:sort|order|arrange|rank|group)(?: .+?)? (?:by|buy)"
    rf" (?P<column>.+?){_DIRECTION}(?: first| order)?",
    rf"(?:(?:sort|order|arrange|put)(?: {_IT})? )?(?:in )?"
    r"alphabetical(?:ly| order)(?P<column>)(?P<down>)",
)
def _sort(said: re.Match[str], target: Target) -> Decision | None:
    column = column_called(said["column"], target.rows) if said["column"] else None
    column = column or (None if said["column"] else next(iter(target.columns), None))
    if column is None:
        return target.lacks(said["column"] or "name")
    reply = f"Sorted by {heading(column)}{', in reverse' if said['down'] else ''}."
    return target.change(reply, sort=column, descending=bool(said["down"]))


@_edit(
    rf"(?:reverse|flip) (?:the (?:order|sort(?:ing)?)|{_IT})",
    rf"sort(?: {_IT})? the other way(?: a?round)?",
)
def _reverse(_: re.Match[str], target: Target) -> Decision | None:
    flipped = not target.widget.descending
    return target.change("The order is reversed.", descending=flipped) if target.certain else None


@_edit(
    r"(?:put|show|list|move|sort) (?P<rows>.+?)"
    r" (?:(?P<top>first|(?:at|on|to) (?:the )?top)|last|(?:at|to) the (?:bottom|end))"
)
def _bring_forward(said: re.Match[str], target: Target) -> Decision | None:
    if (when := target.condition(said["rows"])) is None:
        return None
    reply = f"I've put {_described(when)} {'first' if said['top'] else 'last'}."
    return target.change(reply, first=when if said["top"] else opposite(when))


@_edit(
    r"(?:hide|remove|drop|delete|lose|get rid of|take (?:out|off|away)|do not show|leave out"
    r"|filter out|i do not (?:need|want)(?: to see)?) (?P<what>.+)",
    r"take (?P<what>.+) (?:out|off|away)",
)
def _hide(said: re.Match[str], target: Target) -> Decision | None:
    what, is_column = said["what"], re.search(r" (columns?|fields?)$", said["what"])
    names = [column_called(name, target.rows) for name in what.split(" and ")]
    if all(names) and (is_column or target.certain or said[0].startswith("hide")):
        hidden = listing([heading(name) for name in names if name])
        if not (kept := [column for column in target.columns if column not in names]):
            return otherwise("That would leave the board with no columns.")
        return target.change(
            f"I've hidden the {hidden} column{'s' * bool(names[1:])}.", columns=kept
        )
    if is_column:
        return target.lacks(re.sub(r"^the | \w+$", "", what))
    # "Remove milk" is for the list itself, so only a word for hiding takes rows off a board.
    hiding = re.match(r"hide|do not show|filter|leave", said[0]) or re.search(r"\bones\b", what)
    if not hiding or (when := target.condition(what, said[0].startswith("hide"))) is None:
        return None
    only = [*target.widget.only, opposite(when)]
    return target.change(f"I've hidden {_described(when)}.", only=only)


@_edit(
    r"(?:only (?:show|list|display)(?: me)?|(?:show|list|display)(?: me)? (?:only|just)"
    r"|filter(?: it)? (?:to|by|for)) (?P<rows>.+)",
    r"show(?: me)? (?P<rows>.+) only",
    r"(?:show(?: me)?|only) (?P<rows>.+ (?:ones|rows))",
)
def _only(said: re.Match[str], target: Target) -> Decision | None:
    if (when := target.condition(said["rows"], plainly_rows=True)) is None:
        return None
    only = [*(old for old in target.widget.only if old.column != when.column), when]
    return target.change(f"The board now shows only {_described(when)}.", only=only)


@_edit(
    r"show (?:me )?(?:everything|them all|all(?: of them| (?:the )?rows)?)(?: again)?",
    r"(?:clear|remove|reset) (?:the|all) filters?",
)
def _everything(_: re.Match[str], target: Target) -> Decision | None:
    return target.change("The board shows every row.", only=[]) if target.widget.only else None


@_edit(
    r"(?:show|unhide|add|include|bring back|put back)(?: me)? (?:an? )?(?P<what>.+?)"
    r"(?: again| back| too| as well)?(?: to the board)?",
    r"(?:bring|put) (?P<what>.+) back",
)
def _unhide(said: re.Match[str], target: Target) -> Decision | None:
    what = said["what"].removeprefix("column for ")
    is_column, every = "column" in said["what"], tables.columns_of(target.rows)
    if re.fullmatch(r"(all|every)( the)? columns?", what):
        return target.change("The board shows every column.", columns=every[:MAX_COLUMNS])
    column = column_called(what, target.rows, is_column) if is_column or target.certain else None
    if column is None:
        return target.lacks(re.sub(r"^the | columns?$", "", what)) if is_column else None
    columns = [
        name for name in dict.fromkeys([*every, column]) if name in (*target.columns, column)
    ]
    return target.change(f"The {heading(column)} column is showing.", columns=columns)


@_edit(
    rf"(?:(?:make|show|turn|change|switch|display|draw|put)(?: me| {_IT})?(?: back)?"
    r"(?: as| into| to| in)?|use)"
    rf"(?: an?)?(?: bar| line| big)? (?P<form>{'|'.join(_FORMS)})s?"
    r"(?: of (?P<column>.+?))?(?: instead| again)?",
    r"(?P<form>chart|graph|plot) (?P<column>.+)",
)
def _form(said: re.Match[str], target: Target) -> Decision | None:
    kind, named = _FORMS.get(said["form"], "chart"), said["column"]
    if not (target.widget.source or target.widget.data) or (kind == "table" and not target.certain):
        return None
    named = None if named and re.fullmatch(_IT, named) else named
    column = column_called(named, target.rows) if named else ""
    if column is None:
        return target.lacks(named.removeprefix("the ")) if named and target.certain else None
    reply = "It's now tiles." if kind == "tiles" else f"It's now a {kind}."
    return target.change(reply, kind=kind, column=column)


@_edit(rf"(?:make {_IT} )?(?:a bit |much )?(?:(?P<more>bigger|larger|easier to read)|smaller)")
def _resize(said: re.Match[str], target: Target) -> Decision | None:
    """A board always fills the screen, and rows are drawn larger as tiles than in a table."""
    now, wanted = ("table", "tiles") if said["more"] else ("tiles", "table")
    if not target.certain:
        return None
    if target.widget.kind != now:
        return otherwise("I fit the board to the screen, so I can't change its size any further.")
    reply = "It's now tiles, which are bigger." if said["more"] else "It's now a table."
    return target.change(reply, kind=wanted)


@_edit(
    r"(?:rename|call|name|title) (?:it|that|(?:the|this|that) board)(?: to| as)? (?P<title>.+)",
    r"change (?:the|its) (?:boards )?title to (?P<title>.+)",
)
def _rename(said: re.Match[str], target: Target) -> Decision | None:
    title = said["title"].capitalize()[:200]
    return target.change(f"It's now the {title} board.", title=title) if target.certain else None


@_edit(r"(?:add|make|give me|put) a (?:button|control) (?:to|that says|saying|for) (?P<words>.+)")
def _button(said: re.Match[str], target: Target) -> Decision:
    return boards.add_button(target.board, said["words"])


@_edit(
    r"(?:remove|delete|get rid of) the (?:last )?"
    r"(?P<kind>button|picture|chart|text|number|widget)"
)
def _drop(said: re.Match[str], target: Target) -> Decision | None:
    kind = {"button": "control", "picture": "image"}.get(said["kind"], said["kind"])
    widgets = target.board.widgets
    fitting = [n for n, widget in enumerate(widgets) if kind in (widget.kind, "widget")]
    if not fitting or len(widgets) == 1:
        return None
    change = Change(widget=fitting[-1], drop=True)
    return boards.edit(target.board, f"The {said['kind']} is gone.", change)


def _described(when: Condition) -> str:
    if when.column in ("name", "item") and when.test == "is":
        return f"the {when.value} row"
    if when.value in ("on", "off") and when.test == "is":
        return f"the ones that are {when.value}"
    if isinstance(when.value, bool):
        return f"the ones that {'are' if when.value else 'are not'} {heading(when.column)}"
    if isinstance(when.value, float):
        return f"the ones with {heading(when.column)} {when.test} {when.value:g}"
    return f"the {when.value} ones" if when.test == "is" else f"the ones that aren't {when.value}"
