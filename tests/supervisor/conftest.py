import pytest

from supervisor.skill import Skills
from tests.support import errands
from tests.support.desk import Desk


@pytest.fixture(scope="session")
def skills():
    return Skills([*Skills.installed().each, errands.skill])


@pytest.fixture
def make_desk(tmp_path, skills):
    def make(settings="", think=None):
        desk = Desk(tmp_path, settings, skills, think)
        desk.attach(errands.Errands)
        return desk

    return make


@pytest.fixture
def desk(make_desk):
    return make_desk()
