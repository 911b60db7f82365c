import pytest

from tests.support.appliance import Appliance
from tests.support.browser import ANY_PORT, open_browser


@pytest.fixture(scope="session")
def browser():
    with open_browser() as driver:
        yield driver


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with Appliance(tmp_path_factory.mktemp("display") / "home", ANY_PORT) as nora:
        yield nora.start()


@pytest.fixture
def client(running):
    """A connection to the module's Nora, which has no boards."""
    with running.client() as nora:
        for board in nora.call("display.boards"):
            nora.call("display.remove", id=board["id"])
        yield nora
