"""What is said about cameras and hosts, and the calls that it leads to. Nothing is probed."""

import asyncio
import time

import pytest

from nora.cell import Cell
from nora.language.names import Names
from surfaces.cameras.camera import Camera
from surfaces.cameras.naming import spoken_names
from surfaces.cameras.surface import CamerasSurface
from surfaces.network.ledger import Ledger
from surfaces.network.surface import NetworkSurface
from tests.support.desk import Desk

CAMERAS = ["garden", "Porch Camera", "front_door", "garage left", "garage right"]
HOSTS = "name,address\nNAS,nas.test\nprinter,192.0.2.5\nodd row,192.0.2\n"


def furnish(desk):
    rows = "".join(f"{name},rtsp://cam.test/1,RLC-{n}\n" for n, name in enumerate(CAMERAS))
    (desk.home.root / "cameras.csv").write_text(f"name,url,model\n{rows}")
    (desk.home.root / "hosts.csv").write_text(HOSTS)

    async def start(surface):
        await surface.start()
        await surface.stop()
        return surface

    asyncio.run(start(desk.attach(NetworkSurface)))
    desk.cameras = asyncio.run(start(desk.attach(CamerasSurface)))
    return desk


@pytest.fixture(scope="module")
def furnished(tmp_path_factory):
    return furnish(Desk(tmp_path_factory.mktemp("talk")))


@pytest.fixture
def talk(furnished):
    yield furnished
    for goal in furnished.supervisor.beliefs.work:
        furnished.say("stop", goal=goal.id, verb="stop")
    furnished.wait(600)


def asked(desk):
    return desk.calls[-1].effector, {k: v for k, v in desk.calls[-1].args.items() if v}


@pytest.mark.parametrize(
    ("words", "effector", "args"),
    [
        ("Nora, is the nass still alive?", "network.ping", {"host": "NAS"}),
        (
            "ping one ninety two dot zero dot two dot one oh five",
            "network.ping",
            {"host": "192.0.2.105"},
        ),
        ("are the NAS and the printer up", "network.check", {"hosts": ["NAS", "printer"]}),
        ("when does the NAS's certificate expire", "network.certificate", {"host": "NAS"}),
        ("do we have internet", "network.internet", {}),
        ("who's on my wifi", "network.scan", {}),
        ("are my security cameras okay?", "cameras.check", {}),
        ("check the cameras except the porch", "cameras.check", {"skip": ["Porch Camera"]}),
        ("is the front door cam online", "cameras.check", {"cameras": ["front_door"]}),
        ("take a picture with the garden camera", "cameras.snapshot", {"camera": "garden"}),
    ],
)
def test_requests(talk, words, effector, args):
    talk.say(words)
    assert asked(talk) == (effector, args)


@pytest.mark.parametrize(
    ("steps", "args"),
    [
        (["Actually, leave out the porch and the garden."], {"skip": ["Porch Camera", "garden"]}),
        (["skip the garage ones"], {"skip": ["garage left", "garage right"]}),
        (["skip the garage one"], {}),
        (["skip the attic one"], {}),
        (["just the garden"], {"cameras": ["garden"]}),
        (["only the garden", "and the porch too"], {"cameras": ["garden", "Porch Camera"]}),
        (["never mind the garden", "don't skip the garden"], {}),
        (["check the printer as well"], {"hosts": ["printer"]}),
        (["also check the printer", "skip the printer"], {}),
        (["check the cameras"], {}),
    ],
)
def test_steering_reaches_the_one_running_call(talk, steps, args):
    assert talk.say("check the cameras") == "Checking 5 cameras."
    call = talk.calls[-1].id
    for step in steps:
        assert talk.say(step)
    assert (talk.calls[-1].id, asked(talk)) == (call, ("cameras.check", args))
    assert not talk.calls[-1].cancelled


def test_a_quick_question_gets_its_answer_and_no_filler(talk):
    assert talk.say("is the NAS up?") == ""
    status = {"name": "NAS", "ok": True, "verdict": "up", "detail": ""}
    assert talk.emit("result", status) == "The NAS is up."


def test_a_skipped_row_is_reported_aloud(talk):
    talk.say("check the hosts")
    said = talk.emit("result", [{"name": "NAS", "ok": True, "verdict": "up", "detail": ""}])
    assert "hosts.csv, line 4: 192.0.2 is not an IP address" in said


def test_recall_gives_its_age_and_a_present_question_checks_afresh(desk):
    furnish(desk)
    assert desk.say("which ones were offline?") == "I haven't checked the cameras yet."
    found = {"name": "garden", "status": "faulty", "ok": False, "verdict": "wrong password"}
    Ledger(desk.cameras).record(found | {"detail": "it refuses the password"})
    desk.wait(7300)
    assert desk.say("which ones were offline again?") == (
        "The garden camera was not working: it refuses the password. "
        "That is from when I checked 2 hours ago. I have no result for 4 others."
    )
    assert desk.say("which cameras are offline?") == "Checking 5 cameras."


def test_without_the_probe_the_inventory_is_still_read(tmp_path):
    desk = furnish(Desk(tmp_path, "[cameras]\nprobe = false"))
    assert desk.say("what model is the porch cam") == "The Porch Camera is an RLC-1."
    desk.say("check the cameras")
    desk.say("is the garden camera working")
    assert not desk.calls


def test_a_model_that_the_camera_gave_is_asked_for_again_after_a_day(desk):
    cameras = furnish(desk).cameras
    cameras.believe("inventory", {"garden": {"name": "garden", "model": ""}})
    cameras.believe("model/garden", "Owl 3")
    desk.wait(86_000)
    assert desk.say("what model is the garden camera") == "The garden camera is an Owl 3."
    desk.wait(500)
    desk.say("what model is the garden camera")
    assert [(call.effector, call.args) for call in desk.calls] == [
        ("cameras.identify", {"camera": "garden"})
    ]


def test_hosts_are_recalled_in_the_past_tense_and_checked_afresh_for_the_present(desk):
    network = furnish(desk).attach(NetworkSurface)
    network.believe("checked", time.time())
    for name, ok in (("NAS", True), ("printer", False), ("the internet", False)):
        Ledger(network).record({"name": name, "ok": ok, "verdict": "", "detail": ""})
    desk.wait(7300)
    assert desk.say("which ones were offline?") == (
        "I checked 2 hours ago. 1 of 2 hosts was up. The printer was down."
    )
    desk.say("which ones are offline?")
    assert asked(desk) == ("network.check", {})


def test_two_looks_far_apart_are_not_told_as_one_watched_spell(desk):
    network, then = furnish(desk).attach(NetworkSurface), time.time() - 3.5 * 86_400
    network.believe("history/NAS", [{"ok": True, "since": then, "seen": then}])
    desk.say("how long has the NAS been up")
    status = Ledger(network).record({"name": "NAS", "ok": True, "address": "nas.test"})
    assert desk.emit("result", status) == (
        "As far as I have seen, the NAS has been up for 3 days. I wasn't watching all that time."
    )


def test_a_player_that_has_gone_is_not_said_to_be_silent(desk):
    now = {"title": "Jazz FM", "artist": "", "album": "", "state": "playing"}
    Cell.open(desk.home, "media").put("world/media/now", now)
    desk.wait(330)
    assert desk.say("what is playing") == (
        "I can't tell now: the player isn't connected. "
        "It was playing Jazz FM at my last report, 5 minutes ago."
    )


@pytest.mark.parametrize(
    ("listed", "heard"),
    [
        ("cam02", "camera two"),
        ("Camera_2", "cam two"),
        ("frontyardcam", "the front yard"),
        ("cam_garage", "the garage"),
        ("FrontYard", "the front yard"),
        ("drive2", "drive two"),
    ],
)
def test_a_recorders_id_is_found_as_people_say_it(listed, heard):
    names = Names(spoken_names({name: Camera(name) for name in (listed, "cam3", "backyard")}))
    assert names.find(heard) == ([listed], True)


def test_streams_that_became_one_camera_keep_their_history(desk):
    (desk.home.root / "cameras.csv").write_text("name,url\ngate_main,cam.test/1\n")

    async def edit():
        surface = desk.attach(CamerasSurface)
        await surface.start()
        Ledger(surface).record({"name": "gate_main", "ok": True})
        with (desk.home.root / "cameras.csv").open("a") as file:
            file.write("gate_sub,cam.test/2\n")
        await surface.list()
        await surface.stop()

    asyncio.run(edit())
    assert [item.value["name"] for item in desk.cell.items("world/cameras/status/")] == ["gate"]
    assert [spell["ok"] for spell in desk.cell.get("world/cameras/history/gate")] == [True]
