"""A check that is under way: talked over, steered, and killed."""

from types import SimpleNamespace

import pytest

from tests.support.appliance import eventually
from tests.support.cameras import Rtsp, closed_camera, hung_camera, inventory

SETTINGS = "[cameras]\ntimeout = 120"  # The hung camera holds the check until the test lets go.


@pytest.fixture
def home(appliance):
    with Rtsp() as rtsp, hung_camera() as porch:
        urls = {"garden": rtsp.publish("garden"), "garage": closed_camera(), "porch": porch.url}
        files = {
            "cameras.csv": inventory({"garden": "Reolink RLC-510A"}, **urls),
            "hosts.csv": "name,address\nprinter,127.0.0.1\n",
        }
        nora = appliance(SETTINGS, files).start()
        assert nora.say("check the cameras") == "Checking 3 cameras."
        eventually(lambda: "2 of 3" in nora.say("how is it going?") and porch.waiting)
        yield SimpleNamespace(nora=nora, rtsp=rtsp, porch=porch)


def check(nora):
    return nora.goals()[0]


def outcome(nora):
    eventually(lambda: check(nora)["status"] == "done")
    return check(nora)["outcome"]


def test_questions_are_answered_meanwhile_and_nothing_is_lost_to_kill_9(home):
    nora = home.nora
    assert "porch" in nora.say("how is it going?")
    assert (
        nora.say("what model is the garden camera?") == "The garden camera is a Reolink RLC-510A."
    )
    assert nora.say("is the printer up?", wait=True) == "The printer is up."
    assert nora.dump()["keys"]["world/cameras/status/garden"]["value"]["verdict"] == "healthy"
    assert check(nora)["status"] == "waiting"

    viewings = home.rtsp.log.count("is reading from")
    nora.restart()
    eventually(lambda: home.porch.requests == 2)
    home.porch.hang_up()
    assert outcome(nora).startswith("1 of 3 cameras is working.")
    assert home.rtsp.log.count("is reading from") == viewings == 1

    answer = nora.restart().say("which ones were offline again?")
    assert "garage camera was offline" in answer
    assert "porch camera was offline" in answer
    assert "garden" not in answer


def test_pause_lets_go_of_the_cameras_and_steering_outlives_a_restart(home):
    nora = home.nora
    nora.say("pause the camera check")
    eventually(lambda: not home.porch.waiting)
    assert nora.say("also check the printer") == "I'll check the printer too."
    assert check(nora.restart())["status"] == "paused"
    assert home.porch.requests == 1

    nora.say("carry on with the cameras")
    eventually(lambda: "3 of 4" in nora.say("how is it going?") and home.porch.waiting)
    assert nora.say("skip the porch one").startswith("Skipping the porch camera.")
    said = outcome(nora)
    assert said.startswith("1 of 2 cameras is working. The garage camera is offline")
    assert said.endswith("The printer is up.")
    eventually(lambda: not home.porch.waiting)


def test_only_narrows_the_check_and_a_dead_decoder_blames_no_camera(home):
    nora = home.nora
    nora.say("only the porch")
    eventually(lambda: "0 of 1" in nora.say("how is it going?"))
    nora.part("surfaces.cameras.worker").kill()
    eventually(lambda: check(nora)["status"] == "failed")
    assert (
        check(nora)["outcome"] == "I can't tell about the porch camera: my video decoder crashed."
    )
    assert nora.say("is the garden camera working", wait=True) == "The garden camera is working."
