"""Handles and questions over the real bus, through kill -9."""

from contextlib import closing

import pytest

from nora.cell import Cell
from nora.errors import CallFailed
from nora.home import Home
from nora.policy import OWNER
from tests.support.appliance import Appliance, eventually, free_port
from tests.support.cameras import hung_camera, inventory
from tests.support.errands import BRINGING, plugged_in
from tests.support.model_server import ModelServer, call, complete, step, sub_goal


@pytest.fixture(scope="module")
def model():
    with ModelServer() as server:
        yield server


@pytest.fixture(scope="module")
def camera():
    with hung_camera() as hung:
        yield hung


@pytest.fixture(scope="module")
def nora(tmp_path_factory, model, camera):
    folder, files = tmp_path_factory.mktemp("work"), {"cameras.csv": inventory(porch=camera.url)}
    settings = f"{model.settings}[cameras]\ntimeout = 120\n[display]\nport = {free_port()}\n"
    with Appliance(folder / "home", settings, files, plugged_in(folder)) as appliance:
        yield appliance.start()


def belief(nora, key):
    with closing(Cell.open(Home(nora.home), OWNER)) as cell:
        return cell.get(f"world/errands/{key}")


def kill(nora, victim):
    if victim == "everything":
        nora.restart()
    elif victim:
        nora.part(victim).kill()


@pytest.mark.parametrize("victim", ["", "everything", "supervisor", "surfaces"])
def test_the_barbecue(nora, victim):
    before = belief(nora, "sent") or []
    assert nora.say("email Sam that I'm coming to the barbecue", wait=True) == BRINGING
    kill(nora, victim)
    assert "It's" in nora.say("what time is it?", wait=True)
    assert "I told sam: Yes, burgers" in nora.say("Yes, burgers", wait=True)
    assert belief(nora, "sent") == [*before, "sam: Yes, burgers"]
    assert [goal["status"] for goal in nora.goals()[-2:]] == ["done", "done"]


def test_the_barbecue_with_a_model_at_both_levels(nora, model):
    model.script(
        step(goals=[sub_goal("Write to Kim")]),
        step(call("errands.email", to="Kim")),
        step(),
        step(),
        complete("I sent it."),
        complete("I sent Kim the email."),
    )
    assert nora.say("Drop Kim a line saying we arrive at six", wait=True) == BRINGING
    assert nora.say("I'm bringing coleslaw", wait=True).endswith("I sent Kim the email.")
    assert belief(nora, "sent")[-1] == "Kim: I'm bringing coleslaw"


def test_the_camera_check_is_steered_by_voice_through_a_crash(nora, camera):
    def status():
        return nora.goals()[-1]["status"]

    nora.say("check the cameras")
    eventually(lambda: camera.waiting)
    nora.say("pause the camera check")
    assert status() == "paused"
    nora.restart()
    assert status() == "paused" and not camera.waiting
    nora.say("carry on with the cameras")
    assert status() == "waiting" and eventually(lambda: camera.waiting)
    nora.say("cancel the camera check")
    assert status() == "stopped" and eventually(lambda: not camera.waiting)


def test_a_handle_reaches_the_effector_and_outlives_a_restart(nora):
    with nora.client() as client:
        survey = client.start("survey the house")
        assert eventually(lambda: survey.progress()["progress"])["outstanding"] == ["the attic"]
        assert survey.pause() == "Paused: survey the house."
        eventually(lambda: belief(nora, "survey") == "paused")
    with nora.restart().client() as client:
        survey = client.handle(survey.id)
        assert survey.wait()["status"] == "paused"
        survey.resume()
        eventually(lambda: belief(nora, "survey") == "running")
        assert survey.wait(0.05)["status"] == "waiting"
        assert survey.amend("skip the attic").startswith("Skipping the attic.")
        assert survey.wait()["outcome"] == "I saw the cellar and the garage."


def test_a_handle_answers_and_stops(nora):
    with nora.client() as client:
        email = client.start("email Jo about the barbecue")
        assert email.wait()["awaiting"] == BRINGING
        email.answer("what you like")
        assert email.wait()["outcome"] == "I told jo: what you like"
        survey = client.start("survey the barn")
        assert survey.stop() == "Stopped: survey the barn."
        eventually(lambda: belief(nora, "survey") == "cancelled")
        with pytest.raises(CallFailed, match="started no work"):
            client.start("what time is it")


def test_the_read_only_client_answers_and_cannot_change(nora):
    with nora.client() as owner, nora.client(read_only=True) as viewer:
        survey = owner.start("survey the loft")
        assert "2 of 3 done" in viewer.ask("how is the loft survey going?")
        assert "not change anything" in viewer.ask("cancel the loft survey")
        for change in (viewer.handle(survey.id).stop, lambda: viewer.call("errands.stamp")):
            with pytest.raises(CallFailed, match="viewer may not call"):
                change()
        assert viewer.handle(survey.id).progress()["status"] == "waiting"
        survey.stop()
