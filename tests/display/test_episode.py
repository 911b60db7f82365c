"""The episode that Nora was designed around, spoken, from the inventory to the recall."""

import copy
import json
import time

import pytest

from nora.cell import Cell
from nora.goals import Status, load_goal
from nora.home import Home
from nora.policy import SUPERVISOR
from tests.support.appliance import eventually
from tests.support.browser import ANY_PORT, Screen, page_url
from tests.support.cameras import Rtsp, closed_camera, hung_camera, inventory
from tests.support.live_talk import LiveTalk
from tests.support.model_server import ModelServer, call, complete, step
from tests.support.speech import VOICED, transcript

pytestmark = pytest.mark.timeout(400)

PASSWORD = "p@ss#Zebra9"
MODELS = {"garden": "Axis 3106", "garage": "Tapo 310", "porch": "Reolink 520"}
PATIENT = f"{ANY_PORT}[cameras]\ntimeout = 300\n"
PROBE = """
def run(names: list[str]):
    cameras = [camera for camera in call("cameras.list") if camera["name"] in names]
    rows = []
    for camera in cameras:
        place = {"host": camera["host"], "port": camera["port"]}
        if camera["url"].startswith("http"):
            while "then hangs" in (fault := call_each("network.http", [place])[0].get("error", "")):
                pass
            reachable = not fault
        else:
            reachable = call("network.port", **place)["open"]
        rows.append({"name": camera["name"], "model": camera["model"], "reachable": reachable})
    return rows
"""


@pytest.fixture(scope="module")
def garden():
    with Rtsp(login=("viewer", PASSWORD), method="basic") as rtsp:
        yield rtsp.publish("garden")


@pytest.fixture
def porch():
    """It keeps a probe waiting until the test lets go."""
    with hung_camera() as camera:
        yield camera


def cameras(garden, porch_url):
    urls = {"garden": garden, "garage": closed_camera(), "porch": porch_url}
    return {"cameras.csv": inventory(MODELS, **urls)}


def ask_meanwhile(talk, porch):
    """The model number is answered while the probe waits, and the wait costs the goal nothing.

    Then the porch camera lets go, and the goal ends.
    """
    eventually(lambda: porch.waiting)
    [goal] = (load_goal(talk.cell, item.value["id"]) for item in talk.cell.items("goals/"))
    asked_at = talk.now
    assert "garden" in talk.say("Nora, what model is the garden camera?", until="Axis 3106")
    assert "garden camera" in transcript(talk.played(asked_at), "Garden, garage, porch.").lower()
    later = load_goal(talk.cell, goal.id)
    assert (later.status, later.cycles, later.owed) == (Status.WAITING, goal.cycles, goal.owed)
    eventually(lambda: porch.hang_up() or load_goal(talk.cell, goal.id).status == Status.DONE)
    return goal.id


def make_and_correct_the_board(talk, nora):
    """Returns the key that the board is bound to."""

    def colours(view):
        rows = view["board"]["widgets"][0]["rows"] if view["board"] else []
        return {row["cells"][0]: row["colour"] for row in rows}

    with Screen(page_url(nora.home)) as screen:
        talk.say("Nora, put that on a board.", until="board")
        screen.until(lambda v: colours(v) == {"garden": None, "garage": "grey", "porch": "grey"})
        [before] = nora.call("display.boards")
        talk.say("Nora, make the offline ones red, not just grey.", until="red")
        screen.until(lambda v: colours(v) == {"garden": None, "garage": "red", "porch": "red"})
    corrected = copy.deepcopy(before)
    corrected["widgets"][0]["rules"][0]["colour"] = "red"
    assert nora.call("display.boards") == [corrected]
    assert "Zebra9" not in json.dumps(screen.view) + nora.command("dump").stdout + nora.log
    return before["widgets"][0]["source"]


def stay_silent(talk):
    quiet_from = talk.now + 0.5
    time.sleep(2)
    assert abs(talk.played(quiet_from)).max() < VOICED


def let_minutes_pass(nora):
    """Nora is down, so nothing is left but the cell; and there, what "it" meant has lapsed."""
    cell = Cell.open(Home(nora.home), SUPERVISOR)
    focus = cell.get("notes/focus")
    cell.put("notes/focus", focus | {name: focus[name] - 600 for name in ("at", "goal_at")})
    cell.close()


def recall(talk, porch):
    probed = porch.requests
    answer = talk.say("Nora, which ones were offline again?", until="offline").lower()
    assert "garage" in answer and "porch" in answer and "garden" not in answer
    assert porch.requests == probed


def test_the_episode(appliance, garden, porch):
    nora = appliance(PATIENT, cameras(garden, porch.url))
    with LiveTalk(nora) as talk:
        talk.say("Nora, check the cameras.", until="3 cameras")
        ask_meanwhile(talk, porch)
        report = talk.hear(until="1 of 3")
        assert "garage" in report and "porch" in report
        assert make_and_correct_the_board(talk, nora) == "world/cameras/status/"
        stay_silent(talk)

    let_minutes_pass(nora)
    (nora.home / "nora.toml").write_text(f"{PATIENT}[governor]\nblocked_seconds = 4\n")
    with LiveTalk(nora) as talk:
        recall(talk, porch)

        # The variant: this time the camera never lets go.
        stuck = talk.say("Nora, check the cameras.", until="stuck")
        assert "nothing from porch" in stuck.replace("the ", "")
        assert nora.goals()[-1]["status"] == Status.SUSPENDED
        assert porch.requests == 2
        assert len(nora.call("display.boards")) == 1


@pytest.mark.slow
def test_the_episode_when_the_supervisor_must_write_the_probe(appliance, garden, porch):
    def report(asked):
        rows = json.loads(asked.situation["results"][-1]["value"])
        silent = " and ".join(row["name"] for row in rows if not row["reachable"])
        return complete(f"No answer from {silent}.")

    adopt = {"op": "adopt", "done_when": "each camera is annotated reachable or unreachable"}
    probe = {"name": "reachability", "description": "Find which cameras answer.", "code": PROBE}
    script = [
        step(call("workshop.define", example={"names": ["garden"]}, **probe), goals=[adopt]),
        step(call("workshop.reachability", names=list(MODELS))),
        report,
    ]
    with ModelServer(*script) as model:
        settings = f"{PATIENT}probe = false\n{model.settings}"
        nora = appliance(settings, cameras(garden, porch.url.replace("rtsp", "http")))
        with LiveTalk(nora) as talk:
            talk.say("Nora, check which cameras are reachable.")
            goal = ask_meanwhile(talk, porch)
            first, second = model.requests[:2]
            assert "cameras.check" not in first.instructions
            assert "workshop.reachability(" not in first.instructions
            assert "workshop.reachability(" in second.instructions
            talk.hear(until="No answer from garage and porch.")
            assert load_goal(talk.cell, goal).done_when == adopt["done_when"]
            source = make_and_correct_the_board(talk, nora)
            assert source == "world/workshop/results/reachability"
            stay_silent(talk)

        let_minutes_pass(nora)
        with LiveTalk(nora) as talk:
            recall(talk, porch)
            assert nora.call("workshop.reachability", names=["garden"])[0]["reachable"]
    assert len(model.requests) == len(script)
    assert "Zebra9" not in json.dumps([asked.body for asked in model.requests])
