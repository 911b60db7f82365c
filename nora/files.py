"""Reading the text files and tables that people write."""

import csv
import io
import os
import re
import stat
import tomllib
from collections.abc import Callable, Collection, Iterator, Mapping
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

from nora.errors import BadInput

MAX_FILE_BYTES = 5_000_000
HEADER_WITHIN_ROWS = 30
Parsed = TypeVar("Parsed")


def read_text(path: Path) -> str:
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise BadInput(f"{path}: this is not a file")
        if path.stat().st_size > MAX_FILE_BYTES:
            raise BadInput(f"{path}: it is larger than {MAX_FILE_BYTES:,} bytes")
        return path.read_text("utf-8-sig")
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise BadInput(f"{path}, line {line}: this is not UTF-8 text; save it as UTF-8") from None


def optional_text(path: Path) -> str:
    """Empty if there is no such file. A link to nowhere is a fault."""
    return read_text(path) if os.path.lexists(path) else ""


def read_toml(path: Path, text: str | None = None) -> dict[str, Any]:
    text = optional_text(path) if text is None else text
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise BadInput(f"{path}: its lists or tables are nested too deeply") from None
    except ValueError as error:
        cause, _, place = str(error).partition(" (at ")
        lines = text.split("\n")
        number = (
            int(found[1]) if (found := re.search(r"line (\d+)", place)) else len(text.splitlines())
        )
        if re.search("[“”‘’]", lines[number - 1]):
            cause += '; use straight quotes (")'
        elif re.search(r"[^\S \t\r]", lines[number - 1]):
            cause += "; it has a space that is not a plain one: type its spaces again"
        elif cause == "Invalid value":
            cause += '; text goes in quotes (""), and true and false in small letters'
        raise BadInput(f"{path}, line {number}: {cause}") from None


class Named(NamedTuple, Generic[Parsed]):
    rows: dict[str, Parsed]
    skipped: list[str]  # Each with its file, line and cause.


def read_named(
    path: Path,
    columns: Mapping[str, Collection[str]],
    required: Collection[str],
    parse: Callable[[dict[str, str]], Parsed],
) -> Named[Parsed]:
    """Read a CSV with a `name` column. `columns` gives the other headings that each may have.

    `parse` raises ValueError for a bad row, which is then skipped and reported.
    """
    table: Named[Parsed] = Named({}, [])
    taken: dict[str, int] = {}
    for line, row in _rows(path, columns, required):
        try:
            if isinstance(row, str):
                raise ValueError(row)
            if empty := [column for column in required if not row[column]]:
                raise ValueError(f"the {empty[0]} is empty")
            if (name := row["name"].casefold()) in taken:
                raise ValueError(f"line {taken[name]} already has the name {row['name']}")
            table.rows[row["name"]], taken[name] = parse(row), line
        except ValueError as error:
            table.skipped.append(f"{path}, line {line}: {error}")
    return table


def _rows(
    path: Path, columns: Mapping[str, Collection[str]], required: Collection[str]
) -> Iterator[tuple[int, dict[str, str] | str]]:
    """Each row by column, or why it cannot be read."""
    text = read_text(path)
    start, delimiter, header = _find_header(path, text, columns, required)
    lines = io.StringIO(text).readlines()
    # Line by line, so that one stray quote cannot swallow the rows below it.
    index = start + 1
    while index < len(lines):
        number, (cells, used) = index + 1, _record(lines[index : index + 10], delimiter)
        index += used
        if cells is None:
            yield number, "a quotation mark is not closed"
        elif any(cells[len(header) :]):
            yield number, f"it has {len(cells)} values and the header has {len(header)}"
        elif any(cells) and not cells[0].startswith("#") and _headings(cells, columns) != header:
            values = dict(zip(header, cells, strict=False))
            yield number, {column: values.get(column, "") for column in columns}


def _record(lines: list[str], delimiter: str) -> tuple[list[str] | None, int]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        return [" ".join(cell.split()) for cell in next(reader)], reader.line_num
    except csv.Error:
        return None, 1


def _headings(cells: list[str], columns: Mapping[str, Collection[str]]) -> list[str]:
    """Each cell's column. A column's own name wins over another heading for it."""
    plain = [re.sub(r"[^a-z]", "", cell.lower()) for cell in cells]
    for column, others in columns.items():
        if found := next((name for name in (column, *others) if name in plain), None):
            plain[plain.index(found)] = column
    return plain


def _find_header(
    path: Path, text: str, columns: Mapping[str, Collection[str]], required: Collection[str]
) -> tuple[int, str, list[str]]:
    for index, line in enumerate(text.split("\n", HEADER_WITHIN_ROWS)[:HEADER_WITHIN_ROWS]):
        for delimiter in ",;\t|":
            header = _headings(_record([line], delimiter)[0] or [], columns)
            if twice := [column for column in columns if header.count(column) > 1]:
                raise BadInput(f"{path}, line {index + 1}: two columns are called {twice[0]}")
            if set(required) <= set(header):
                return index, delimiter, header
    raise BadInput(f"{path}, line 1: there is no header row with {' and '.join(required)}")
