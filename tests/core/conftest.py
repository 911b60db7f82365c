import pytest

from nora.cell import Cell
from nora.home import Home


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path / "home")


@pytest.fixture
def cell(home):
    """`cell("voice")` is the cell as that member sees it."""
    opened = {}
    yield lambda member: opened.get(member) or opened.setdefault(member, Cell.open(home, member))
    for each in opened.values():
        each.close()
