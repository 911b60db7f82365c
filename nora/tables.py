"""Reading the tables that people write. Each column and line is used, or else named."""

import csv
import io
import re
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

from nora.errors import BadInput
from nora.files import read_text

HEADER_WITHIN_ROWS = 30
LINES_IN_A_ROW = 10  # So that one stray quote cannot swallow all the rows below it.
LINES_NAMED = 10
_SWITCHED_OFF = ("false", "no", "off", "0", "n", "f", "disabled")
_NUMBERED = re.compile(r"\s*#\d+(?![\w.:])")  # "#1 printer" is a name.
_COMMENT = re.compile(r"(^|\s)#(?!\s\d)(\s|$)")  # Not "printer #2", nor a password's "#".
_COMMENT_AFTER_ADDRESS = re.compile(r"(^|\s)#")

Parsed = TypeVar("Parsed")
Columns = Mapping[str, Collection[str]]
Remark = Callable[[str], object]  # Names something in one entry that is not used.


class Named(NamedTuple, Generic[Parsed]):
    rows: dict[str, Parsed]
    skipped: list[str]  # Faults, each with its file, line and cause.
    unused: list[str]  # What was passed over, and may well be meant to be.


class Remarks:
    """What is passed over in one file. Each remark is made once, with the lines that it is for."""

    def __init__(self, path: Path) -> None:
        self._path, self._lines = path, dict[str, dict[int, None]]()

    def on(self, line: int) -> Remark:
        return lambda text: self._lines.setdefault(text, {}).setdefault(line)

    def all(self) -> list[str]:
        return [f"{self._path}, {_lines([*at])}: {text}" for text, at in self._lines.items()]


def _lines(numbers: list[int]) -> str:
    more = f" and {len(numbers) - LINES_NAMED} more" * (len(numbers) > LINES_NAMED)
    return f"line{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers[:LINES_NAMED]))}{more}"


def is_off(text: str) -> bool:
    return text.lower() in _SWITCHED_OFF


def read_named(
    path: Path, columns: Columns, address: str, parse: Callable[[dict[str, str], Remark], Parsed]
) -> Named[Parsed]:
    """Read a CSV that has a `name` column and the one that `address` names.

    `columns` gives the other headings that each may have. `parse` raises ValueError for a bad row,
    which is then skipped and reported.
    """
    return _Table(path, {**columns, "enabled": ()}, address, parse).read()


class _Table(Generic[Parsed]):
    def __init__(
        self,
        path: Path,
        columns: Columns,
        address: str,
        parse: Callable[[dict[str, str], Remark], Parsed],
    ) -> None:
        self._path, self._columns, self._address, self._parse = path, columns, address, parse
        self._lines = io.StringIO(read_text(path)).readlines()
        self._delimiter, self._header = ",", list[str | None]()  # None for an unused column.
        self._headings: list[str] = []
        self._remarks, self._taken = Remarks(path), dict[str, int]()
        self._table: Named[Parsed] = Named({}, [], [])

    def read(self) -> Named[Parsed]:
        index = self._find_header()
        for number, line in enumerate(self._lines[: index - 1], 1):
            self._above_header(number, line)
        while index < len(self._lines):
            number, used = index + 1, 1
            if self._is_comment(line := self._lines[index]):
                self._comment(number, line)
            else:
                lines = self._lines[index : index + LINES_IN_A_ROW]
                cells, used = _record(lines, self._delimiter)
                if any(map(self._looks_like_a_row, lines[1:used])):
                    self._skip(number + 1, f"it is inside a quotation that opens on line {number}")
                try:
                    self._row(number, cells, "".join(lines[:used]))
                except ValueError as error:
                    self._skip(number, str(error))
            index += used
        return self._table._replace(unused=self._remarks.all())

    def _find_header(self) -> int:
        for number, line in enumerate(self._lines[:HEADER_WITHIN_ROWS], 1):
            for self._delimiter in ",;\t|":
                if self._take_header(number, self._cells(line)):
                    return number
        raise BadInput(
            f"{self._path}, line 1: there is no header row with name and {self._address}"
        )

    def _take_header(self, number: int, cells: list[str]) -> bool:
        """A column's own name wins over another heading for it."""
        plain = [re.sub(r"\(.*\)|[^a-z]", "", cell.lower()) for cell in cells]
        header: list[str | None] = [None] * len(cells)
        for column, others in self._columns.items():
            if found := next((name for name in (column, *others) if name in plain), None):
                place = plain.index(found)
                header[place], plain[place] = column, ""
        if not {"name", self._address} <= set(header):
            return False
        if twice := [column for column in ("name", self._address) if column in plain]:
            raise BadInput(f"{self._path}, line {number}: two columns are called {twice[0]}")
        self._header, self._headings = header, [" ".join(cell.split()) for cell in cells]
        for heading, used in zip(self._headings, header, strict=True):
            if heading and not used:
                self._remarks.on(number)(f'the column "{heading[:60]}" is not used')
        return True

    def _above_header(self, number: int, line: str) -> None:
        if self._is_comment(line):
            self._comment(number, line)
        elif self._looks_like_a_row(line):
            self._skip(number, "it is above the header; move it below")
        elif any(self._cells(line)) and not line.lower().startswith("sep="):
            self._remarks.on(number)("what is above the header is not used")

    def _is_comment(self, line: str) -> bool:
        return line.lstrip(" ").startswith("#") and not _NUMBERED.match(line)

    def _comment(self, number: int, line: str) -> None:
        if self._looks_like_a_row(line.lstrip("# ")):
            self._remarks.on(number)(
                'a row that begins with "#" is a comment; if that is its name, put it in quotes'
            )
        elif any(self._cells(line)[1:]):
            self._remarks.on(number)("a comment is not used")

    def _looks_like_a_row(self, line: str) -> bool:
        """Any word could be a host's name, so it takes a dot or a colon as well."""
        try:
            row = self._by_column(self._cells(line), line, lambda _: None)
            self._parse(row, lambda _: None)
        except ValueError:
            return False
        return bool(re.search("[.:]", row[self._address]))

    def _row(self, number: int, cells: list[str] | None, written: str) -> None:
        if cells is None:
            raise ValueError("a quotation mark is not closed")
        if not any(cells) or cells == self._headings:
            return
        remark = self._remarks.on(number)
        if not re.search(r"[\d.:]", "".join(cells)) and self._take_header(number, cells):
            remark("this is taken for a new header")
            return
        row = self._by_column(cells, written, remark)
        if is_off(row["enabled"]):
            remark("a row that is not enabled is left out")
        elif (name := row["name"].casefold()) in self._taken:
            raise ValueError(f"line {self._taken[name]} already has the name {row['name']}")
        else:
            self._table.rows[row["name"]], self._taken[name] = self._parse(row, remark), number

    def _by_column(self, cells: list[str], written: str, remark: Remark) -> dict[str, str]:
        cells, header = self._without_comment(cells, written, remark), self._header
        if any(cells[len(header) :]):
            raise ValueError(f"it has {len(cells)} values and the header has {len(header)}")
        row = dict.fromkeys(self._columns, "")
        for place, (column, cell) in enumerate(zip(header, cells, strict=False)):
            if column:
                row[column] = cell if column == "password" else " ".join(cell.split())
            elif cell and not self._headings[place]:
                remark(f"column {place + 1} has no heading, and is not used")
        if empty := [column for column in ("name", self._address) if not row[column]]:
            raise ValueError(f"the {empty[0]} is empty")
        return row

    def _without_comment(self, cells: list[str], written: str, remark: Remark) -> list[str]:
        """A comment may hold separators, which then show as too many cells."""
        header = self._header
        for place, cell in enumerate(cells):
            column = header[place] if place < len(header) else None
            if column == self._address or place >= len(header):
                found = _COMMENT_AFTER_ADDRESS.search(cell)
            elif place < header.index(self._address) or f'"{cell}"' in written:
                continue
            elif (found := _COMMENT.search(cell)) and column:
                remark(f'what follows " # " is a comment; if it is in the {column}, use quotes')
            if found:
                rest = cells[place + 1 :] if len(cells) == len(header) else []
                if column and any(cells[place + 1 : len(header)]) and not rest:
                    remark('all that follows "#" is taken for a comment')
                if column or place >= len(header) - 1:
                    return [*cells[:place], cell[: found.start()].strip(), *rest]
        return cells

    def _cells(self, line: str) -> list[str]:
        return _record([line], self._delimiter)[0] or []

    def _skip(self, number: int, cause: str) -> None:
        self._table.skipped.append(f"{self._path}, line {number}: {cause}")


def _record(lines: list[str], delimiter: str) -> tuple[list[str] | None, int]:
    """One row's cells, and how many lines it took. Spaces or a comment may follow a quote."""
    strict = bool(lines[0].count('"') % 2)
    reader = csv.reader(
        lines if strict else lines[:1], delimiter=delimiter, skipinitialspace=True, strict=strict
    )
    try:
        return [cell.strip() for cell in next(reader)], reader.line_num
    except csv.Error:
        return None, 1
