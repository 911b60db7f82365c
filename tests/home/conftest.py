from contextlib import closing

import pytest

from nora.cell import Cell
from nora.client import TERMINAL
from nora.home import Home
from nora.policy import OWNER
from tests.support.appliance import Appliance, eventually
from tests.support.household import Household


@pytest.fixture(scope="module")
def running(request, tmp_path_factory):
    """One real Nora for a module, in the household that its DEVICES, GROUPS and OPTIONS give."""
    module, folder = request.module, tmp_path_factory.mktemp("home")
    with (
        Household(folder / "broker", module.DEVICES, getattr(module, "GROUPS", None)) as home,
        Appliance(folder / "nora", f'room = "study"\n{home.settings}{module.OPTIONS}') as nora,
        nora.start().client(conversation=TERMINAL) as client,
    ):
        client.call("home.read", ask=False)
        yield home, nora, client


@pytest.fixture
def home(running):
    running[0].commands.clear()
    running[0].silent.clear()
    return running[0]


@pytest.fixture
def nora(running):
    return running[1]


@pytest.fixture
def client(running):
    return running[2]


@pytest.fixture
def say(client):
    return lambda text: client.say(text, wait=True)


@pytest.fixture
def told(nora):
    """Waits for a line that Nora has said since the test began, and returns it."""
    with closing(Cell.open(Home(nora.home), OWNER)) as cell:
        seen = max((entry.seq for entry in cell.tail("say", 1)), default=0)

        def lines(words=""):
            return [e.value for e in cell.read("say", seen) if words in e.value["text"]]

        def wait(words, times=1):
            return eventually(lambda: lines(words)[times - 1 :], 45)[0]["text"]

        wait.lines = lines
        yield wait


@pytest.fixture
def delivered(home, client):
    """Returns once Nora has taken in all that the household has published."""

    def wait():
        home.publish("delivered", "", qos=1).wait_for_publish(20)
        client.call("home.read", ask=False)

    return wait
