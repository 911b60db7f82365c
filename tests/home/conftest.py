import pytest

from tests.support.appliance import Appliance
from tests.support.household import Household


@pytest.fixture(scope="module")
def running(request, tmp_path_factory):
    """One real Nora for a module, in the household that its DEVICES, GROUPS and OPTIONS give."""
    module, folder = request.module, tmp_path_factory.mktemp("home")
    with (
        Household(folder / "broker", module.DEVICES, getattr(module, "GROUPS", None)) as home,
        Appliance(folder / "nora", f'room = "study"\n{home.settings}{module.OPTIONS}') as nora,
        nora.start().client() as client,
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
def delivered(home, client):
    """Returns once Nora has taken in all that the household has published."""

    def wait():
        home.publish("delivered", "", qos=1).wait_for_publish(20)
        client.call("home.read", ask=False)

    return wait
