"""The cell: the one SQLite file where Nora's processes meet."""

from nora.cell.cell import Cell, Entry, Item

__all__ = ["Cell", "Entry", "Item"]
