from contextlib import ExitStack

import pytest
from hypothesis import settings

from tests.support.appliance import SHARED, Appliance
from tests.support.desk import Desk

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """Speech models are statistical and sound runs in real time, so they are tried again."""
    for item in items:
        if {"talk", "room"} & set(item.fixturenames) or item.path.name == "test_episode.py":
            item.add_marker(pytest.mark.flaky(reruns=2))
    # They are also the longest, so their files start first.
    slow = {item.path for item in items if item.get_closest_marker("flaky")}
    items.sort(key=lambda item: item.path not in slow)


@pytest.fixture
def appliance(tmp_path):
    """Makes a Nora that is killed after the test: `appliance(settings, files).start()`."""
    with ExitStack() as running:
        yield lambda *args, name="home", **options: running.enter_context(
            Appliance(tmp_path / name, *args, **options)
        )


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path)


@pytest.fixture(scope="session")
def shared_data():
    if not (SHARED / "data").is_dir():
        pytest.skip("the shared recordings and payloads are not beside this checkout")
    return SHARED / "data"
