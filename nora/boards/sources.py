"""What in the cell could go on a board. Found by its shape, so no surface has to declare it."""

from collections import defaultdict
from typing import NamedTuple

from nora.boards.rows import Row, as_rows, named_row, picture_in
from nora.cell import Cell, Item


class Source(NamedTuple):
    key: str  # It ends in "/" if each key under it is a row.
    rows: list[Row]
    at: float
    picture: bool = False


def sources(cell: Cell, prefix: str) -> list[Source]:
    groups: dict[str, list[Item]] = defaultdict(list)
    for item in cell.items(prefix):
        root, *path = item.key.split("/", 3)
        if root == "world" and (path[0] == "display" or path[1:] == ["names"]):
            continue
        if isinstance(item.value, list | dict):
            groups[item.key.removesuffix(path[2]) if len(path) > 2 else item.key].append(item)
    found = []
    for group, items in groups.items():
        if group.endswith("/") and _are_rows(items):
            rows = [named_row(item.key.removeprefix(group), item.value) for item in items]
            found.append(Source(group, rows, max(item.at for item in items)))
        else:
            found += [Source(i.key, as_rows(i.value), i.at, _is_picture(i)) for i in items]
    return found


def _is_picture(item: Item) -> bool:
    return isinstance(item.value, dict) and picture_in(item.value) is not None


def _are_rows(items: list[Item]) -> bool:
    if not all(isinstance(item.value, dict) and not _is_picture(item) for item in items):
        return False
    alike = len(items) > 1 and all(item.value.keys() == items[0].value.keys() for item in items)
    return alike or all("name" in item.value for item in items)
