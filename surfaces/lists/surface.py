"""Each list is one key, `world/lists/list/<name>`, that holds its items in order."""

from typing import Annotated

from pydantic import Field, StringConstraints

from nora.errors import BadInput
from nora.surface import Surface, changes, reads

LISTS = "world/lists/list/"
MAX_LISTS = 100
MAX_ITEMS = 1_000

Name = Annotated[
    str, StringConstraints(strip_whitespace=True, to_lower=True, pattern=r"^\w[\w '-]{0,59}$")
]
Item = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Items = Annotated[list[Item], Field(min_length=1, max_length=MAX_ITEMS)]


class ListsSurface(Surface):
    name = "lists"

    @changes(resumable=True)
    async def add(self, items: Items, name: Name = "shopping") -> list[str]:
        """Put items on a list, such as `shopping` or `to-do`. Returns those that were new."""
        present = self.belief(f"list/{name}")
        if present is None and self.cell.extent(LISTS)[0] >= MAX_LISTS:
            raise BadInput(f"I can keep {MAX_LISTS} lists at most")
        kept = {item.casefold(): item for item in present or ()}
        before = len(kept)
        for item in items:
            kept.setdefault(item.casefold(), item)
        if len(kept) > MAX_ITEMS:
            raise BadInput(f"A list can hold {MAX_ITEMS:,} items at most")
        self.describe(f"list/{name}", list(kept.values()))
        return list(kept.values())[before:]

    @changes(resumable=True)
    async def remove(self, items: Items, name: Name = "shopping") -> list[str]:
        """Take items off a list. Returns those that were on it."""
        unwanted, present = {item.casefold() for item in items}, self.belief(f"list/{name}", [])
        if removed := [item for item in present if item.casefold() in unwanted]:
            self.believe(f"list/{name}", [i for i in present if i.casefold() not in unwanted])
        return removed

    @changes(resumable=True)
    async def delete(self, name: Name) -> list[str]:
        """Do away with a whole list. Returns what was on it."""
        items: list[str] = self.belief(f"list/{name}", [])
        self.cell.delete(LISTS + name)
        return items

    @reads()
    async def read(self, name: Name | None = None) -> dict[str, list[str]]:
        """Every list by its name, or only the one that is named."""
        if name is None:
            return {item.key.removeprefix(LISTS): item.value for item in self.cell.items(LISTS)}
        if (items := self.belief(f"list/{name}")) is None:
            raise BadInput(f"There is no {name} list")
        return {name: items}
