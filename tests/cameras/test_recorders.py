"""Cameras behind a recorder, through a running Nora. MediaMTX stands in for go2rtc's restream."""

import asyncio
from types import SimpleNamespace

from nora.boards.model import Board, Widget
from nora.errors import CallFailed
from surfaces.display import pictures
from tests.support.appliance import eventually, free_port
from tests.support.browser import Screen, page_url
from tests.support.cameras import Rtsp, hung_camera

SETTINGS = """[display]
port = 0
[network]
watch_every = 0.2
[cameras]
inventory = "config.yml"
"""
FRIGATE = """
go2rtc:
  rtsp: {{listen: ":{restream}"}}
  streams:
    porch: tapo://cloudpassword@127.0.0.1:{answering}
    shed: onvif://admin:hunter2@127.0.0.1:{closed}
    gate: ring:?device_id=1&refresh_token=hunter2
cameras:
  porch: {{ffmpeg: {{inputs: [{{path: "rtsp://127.0.0.1:{restream}/porch"}}]}}}}
  shed: {{ffmpeg: {{inputs: [{{path: "rtsp://127.0.0.1:8554/shed"}}]}}}}
  cam3:
    friendly_name: Side Gate
    ffmpeg: {{inputs: [{{path: "rtsp://127.0.0.1:8554/gate"}}]}}
"""
GO2RTC = """
rtsp: {{listen: ":{restream}"}}
streams:
  porch: tapo://cloudpassword@127.0.0.1:{answering}
  yard_main: {yard}
  yard_sub: {yard}_sub
"""


def test_a_restreamed_camera_is_never_blamed_for_its_recorder(appliance):
    with hung_camera() as tapo, Rtsp() as camera:
        with Rtsp() as recorder:
            recorder.publish("porch")
            parts = {"restream": recorder.port, "closed": free_port(), "yard": camera.publish("y")}
            parts["answering"] = tapo.url.split(":")[2].partition("/")[0]
            nora = appliance(SETTINGS, {"config.yml": FRIGATE.format(**parts)}).start()
            connections = recorder.log.count("opened")
            assert nora.say("check the cameras", wait=True).splitlines() == [
                "Checking 3 cameras.",
                f"The shed camera is offline: port {parts['closed']} is closed on my own machine, "
                "where its address points. "
                "I can't tell about the porch camera: it answers, but I can't check tapo streams. "
                "I can't tell about the Side Gate camera: I can't check ring streams.",
            ]
            assert (recorder.log.count("opened"), tapo.requests) == (connections, 0)
            assert "hunter2" not in str(nora.dump()) + nora.log

            nora.kill()
            (nora.home / "nora.toml").write_text(SETTINGS + 'recorder = "127.0.0.1"')
            (nora.home / "config.yml").write_text(GO2RTC.format(**parts))
            nora.start()
            assert nora.say("list the cameras") == "You have 2 cameras: porch and yard."
            assert [c["name"] for c in nora.call("cameras.check", cameras=["yard_sub"])] == ["yard"]
            nora.call("cameras.snapshot", camera="porch")
            kept = {"kind": "image", "source": "world/cameras/snapshot/porch"}
            nora.call("display.put", title="Porch", widgets=[kept])
            nora.say("tell me if the porch camera goes down")
            eventually(lambda: "at present it is sending a picture" in str(nora.dump()))

        cause = f"its recorder doesn't answer on port {parts['restream']}"
        cannot_tell = (
            f"I can't tell about the porch camera: {cause}. "
            "It was working at my last report, just now."
        )
        eventually(lambda: cannot_tell in nora.conversation("nora"))
        assert nora.say("is the porch camera working", wait=True) == cannot_tell
        keys = nora.dump()["keys"]
        assert keys["world/cameras/status/porch"]["value"]["status"] == "unknown"
        assert "image" not in keys["world/cameras/snapshot/porch"]["value"]
        with Screen(page_url(nora.home)) as screen:
            (shown,) = screen.until(lambda view: view["board"])["widgets"]
        assert shown["fault"] == f"No picture now: {cause}. The last one came just now."
        assert "picture" not in shown


def test_a_live_picture_goes_with_its_camera_and_says_when_it_last_came(monkeypatch):
    monkeypatch.setattr(pictures, "REFRESH_SECONDS", 0.001)
    replies = [{"image": "data:image/jpeg;base64,AAAA"}]

    async def call(_):
        if not replies:
            raise CallFailed("it doesn't answer")
        return replies.pop()

    async def connect():
        return SimpleNamespace(effectors={}, call=call)

    async def shown():
        seen = asyncio.Queue()
        live = pictures.Pictures(connect, lambda: seen.put_nowait(*live.latest.values()))
        widget = Widget(kind="image", effector="cameras.snapshot")
        live.follow([Board(id="1", title="Porch", widgets=[widget])])
        return [await seen.get(), await seen.get()]

    first, second = asyncio.run(shown())
    assert first["picture"] == "data:image/jpeg;base64,AAAA"
    assert second == {"fault": "No picture now: it doesn't answer. The last one came just now."}
