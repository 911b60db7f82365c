"""Every verdict, from a real fault on a host of a test network, through a real Nora."""

import base64
import csv
import io
import json
from types import SimpleNamespace
from urllib.parse import quote

import av
import pytest

from tests.support.appliance import Appliance, eventually
from tests.support.cameras import Rtsp, hung_camera
from tests.support.network import Lan
from tests.support.web_cameras import LOGIN, announce_onvif, web_server

WRONG = "wr0ng#p@ssw0rd"
DIGEST_LOGIN = ("admin", "d1g@st#pw")
IN_QUERY = "qu3ry@secret"
CHANNELS = 8


def cameras(lan):
    """Each camera's URL, and its true verdict."""
    nvr, bare, walled = lan.add("nvr"), lan.add("bare"), lan.add("walled")
    lan.names["nvr.test"] = nvr.address
    walled.drop("tcp dport 554")
    with nvr.inside():
        plain = lan.enter_context(Rtsp(nvr.address, 554))
        basic = lan.enter_context(Rtsp(nvr.address, 555, LOGIN, "basic"))
        digest = lan.enter_context(Rtsp(nvr.address, 556, DIGEST_LOGIN))
        lan.recorder = lan.enter_context(Rtsp(nvr.address, 557, DIGEST_LOGIN))
        lan.web = lan.enter_context(web_server(8899))
        announce_onvif(lan, nvr, 8899, "DX-40")
        raw, web = ":".join(LOGIN), f"{nvr.address}:8899"
        basic.publish("pool")
        return {
            "garden": (plain.publish("garden"), "healthy"),
            "by name": ("rtsp://nvr.test/garden", "healthy"),
            "still scene": (plain.publish("still", "still"), "healthy"),
            "pool": (f"rtsp://{raw}@{nvr.address}:555/pool", "healthy"),
            "encoded": (basic.url("pool"), "healthy"),
            "gate": (digest.publish("gate", codec="libx265"), "healthy"),
            "snapshots": (f"http://{raw}@{web}/MD5/moving.jpg", "healthy"),
            "query": (f"http://{web}/moving.jpg?user=admin&password={IN_QUERY}", "healthy"),
            "mjpeg": (f"http://{raw}@{web}/MD5/moving.mjpg", "healthy"),
            "modern": (f"http://{raw}@{web}/SHA-256/moving.mjpg", "healthy"),
            "ghost": ("rtsp://ghost.test/stream", "unresolved"),
            "unplugged": (f"rtsp://{lan.unused}/stream", "silent"),
            "garage": (f"rtsp://{bare.address}/stream", "port closed"),
            "walled": (f"rtsp://{walled.address}/stream", "port closed"),
            "porch": (lan.enter_context(hung_camera(nvr.address)).url, "hangs"),
            "side": (digest.url("gate", ("admin", WRONG)), "wrong password"),
            "no login": (f"rtsp://{nvr.address}:555/pool", "wrong password"),
            "web login": (f"http://admin:{WRONG}@{web}/MD5/moving.jpg", "wrong password"),
            "lost": (plain.url("nowhere"), "wrong path"),
            "web lost": (f"http://{web}/status/404", "wrong path"),
            "drive": (plain.publish("drive", "stalled"), "no frames"),
            "stops": (f"http://{web}/moving.burst", "no frames"),
            "web page": (f"http://{web}/status/200", "no frames"),
            "attic": (plain.publish("attic", "black"), "black"),
            "dark snapshots": (f"http://{web}/black.jpg", "black"),
            "shed": (plain.publish("shed", "frozen"), "frozen"),
            "stuck mjpeg": (f"http://{web}/frozen.mjpg", "frozen"),
            "not rtsp": (f"rtsp://{web}/stream", "error"),
        } | {
            f"channel {n}": (lan.recorder.url(f"c{n}", ("admin", WRONG)), "wrong password")
            for n in range(CHANNELS)
        }


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Lan() as lan:
        truth, sheet = cameras(lan), io.StringIO()
        csv.writer(sheet).writerows([("name", "url"), *((n, u) for n, (u, _) in truth.items())])
        home, files = tmp_path_factory.mktemp("site") / "home", {"cameras.csv": sheet.getvalue()}
        with Appliance(home, "[cameras]\ntimeout = 9", files, prefix=lan.prefix) as nora:
            summary = nora.start().say("check the cameras", wait=True)
            keys = nora.dump()["keys"]
            status = {name: keys[f"world/cameras/status/{name}"]["value"] for name in truth}
            yield SimpleNamespace(lan=lan, nora=nora, truth=truth, summary=summary, status=status)


def test_every_verdict_is_the_true_one(site):
    found = {name: status["verdict"] for name, status in site.status.items()}
    assert found == {name: verdict for name, (_, verdict) in site.truth.items()}
    assert site.nora.goals()[0]["status"] == "done"


def test_a_healthy_camera_has_its_codec_size_and_rate(site):
    seen = [site.status["gate"][key] for key in ("codec", "width", "height", "fps")]
    assert seen == ["hevc", 320, 240, 10]


def test_the_summary_names_each_bad_camera_and_no_good_one(site):
    assert site.summary.startswith(f"Checking {len(site.truth)} cameras.")
    for name, (_, verdict) in site.truth.items():
        if verdict != "healthy":
            assert name in site.summary.lower()
    assert "garden" not in site.summary


def test_why_gives_the_cause_and_what_to_try(site):
    answer = site.nora.say("Why isn't the garage camera working?", wait=True)
    assert "port 554 is closed" in answer
    assert "check that streaming is switched on" in answer


def test_a_refused_password_is_not_sent_again_and_again(site):
    def refusals():
        return site.lan.recorder.log.count("closed: authentication failed")

    assert eventually(refusals) <= 3
    eventually(lambda: refusals() == 3)
    channels = [f"channel {n}" for n in range(CHANNELS)]
    again = site.nora.call("cameras.check", cameras=channels)
    assert {status["verdict"] for status in again} == {"wrong password"}
    assert refusals() == 3
    site.nora.say("try the password for the channel 1 camera again", wait=True)
    eventually(lambda: refusals() == 4)


def test_a_snapshot_is_a_jpeg_of_the_scene(site):
    kind, _, data = site.nora.call("cameras.snapshot", camera="pool")["image"].partition(",")
    assert kind == "data:image/jpeg;base64"
    with av.open(io.BytesIO(base64.b64decode(data))) as picture:
        pixels = next(picture.decode()).to_ndarray(format="gray")
    assert pixels.shape == (240, 320)
    assert pixels.std() > 30


def test_the_model_is_asked_of_the_camera_despite_its_skewed_clock(site):
    assert site.nora.say("what model is the pool camera?", wait=True).endswith("an Acme DX-40.")
    assert "refuses my login" in site.nora.say("what model is the gate camera?", wait=True)
    site.nora.say("what model is the gate camera?", wait=True)
    assert site.lan.web.refusals == 1


def test_discovery_names_a_camera_that_is_not_listed(site):
    stranger = site.lan.add("stranger")
    announce_onvif(site.lan, stranger, 80, "Bullet%202")
    answer = site.nora.say("look for cameras on the network", wait=True)
    assert answer.endswith(f"2 cameras. Not in the inventory: Bullet 2 at {stranger.address}.")


def test_her_own_dead_link_is_not_blamed_on_the_cameras(site):
    with site.lan.cable_pulled():
        answer = site.nora.say("check the garden, lost and by name cameras", wait=True)
    assert "I can't tell about 3 cameras: my own network link is down. My last report" in answer


def test_no_password_is_in_any_file_log_dump_or_argument(site):
    nora = site.nora
    nora.command("call", "cameras.snapshot", "camera=side", check=False)
    files = [p for p in nora.home.rglob("*") if p.is_file() and p.name != "cameras.csv"]
    texts = [nora.log, json.dumps(nora.dump()), json.dumps(nora.call("cameras.list"))]
    texts += [" ".join(process.cmdline()) for process in nora.processes()]
    everything = "".join(texts) + "".join(path.read_text("latin-1") for path in files)
    assert "world/cameras/status/pool" in everything
    for secret in (LOGIN[1], WRONG, DIGEST_LOGIN[1], IN_QUERY):
        assert secret not in everything
        assert quote(secret, safe="") not in everything
