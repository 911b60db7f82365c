"""Whatever a device, a server or a file holds, its parser gives a value or a named fault."""

import asyncio
import json
from contextlib import suppress

import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from websockets.datastructures import Headers
from websockets.http11 import Request

from device.realtime.session import Session
from nora.boards.model import Board, Widget
from nora.errors import BadInput
from nora.home import Home
from nora.settings.display import DisplaySettings
from nora.settings.home import HomeSettings
from surfaces.cameras import discovery
from surfaces.cameras.camera import parse_camera
from surfaces.cameras.handshake import Handshake
from surfaces.cameras.login import Gate, authorization
from surfaces.cameras.recorders import read_recorder
from surfaces.display import gate
from surfaces.display.view import board_view
from surfaces.home.adapters.discovery import Discovery
from surfaces.home.adapters.first_shelly import FirstShelly
from surfaces.home.adapters.shelly import Shelly
from surfaces.home.adapters.tasmota import Tasmota
from surfaces.home.adapters.zigbee import Zigbee
from surfaces.home.frigate import Frigate
from surfaces.home.registry import Registry
from surfaces.home.states import States
from surfaces.home.templates import extractor
from surfaces.media.library import Library
from surfaces.network.reach import Fault
from tests.support.home_talk import NO_LINK, message
from tests.support.household import device_list
from tests.support.json_values import JSON, warped

CAMERA = parse_camera("porch", "rtsp://viewer:secret@127.0.0.1/stream")
RECORDER = {
    "go2rtc": {"streams": {"porch": ["rtsp://a:${KEY:b}@192.0.2.1/1", "ffmpeg:porch#audio=aac"]}},
    "cameras": {
        "porch": {
            "enabled": True,
            "ffmpeg": {"inputs": [{"path": "rtsp://127.0.0.1:8554/porch", "roles": ["detect"]}]},
        }
    },
}
LIGHT = {"name": "n", "stat_t": "a", "cmd_t": "b", "schema": "json", "sup_clrm": ["hs"]}
LIGHT |= {"dev": {"name": "d", "ids": ["1"], "cns": [["mac", "1"]]}, "avty": [{"t": "c"}]}
TASMOTA = {"mac": "AB", "dn": "d", "fn": ["f"], "hn": "h", "t": "t", "ft": "%prefix%/%topic%/"}
TASMOTA |= {"tp": ["cmnd", "stat", "tele"], "rl": [2, 3, 3], "state": ["OFF", "ON"], "lt_st": 5}
TASMOTA |= {"so": {"30": 0}, "onln": "Online", "ofln": "Offline", "sho": [1]}
SIGHTING = {"id": "1", "camera": "door", "label": "person", "sub_label": ["Sam", 0.9]}
SIGHTING |= {"current_zones": ["step"], "entered_zones": ["step"], "frame_time": 1}
ANNOUNCEMENTS = {
    "zigbee2mqtt/bridge/devices": device_list({"a": "light", "b": "thermostat", "c": "cover"}),
    "homeassistant/light/a/config": LIGHT,
    "homeassistant/device/a/config": {"dev": LIGHT["dev"], "cmps": {"x": LIGHT | {"p": "fan"}}},
    "tasmota/discovery/AB/config": TASMOTA,
    "shelly1/events/rpc": {"params": {"switch:0": {"output": True, "apower": 1}}},
    "shellies/s/light/0/status": {"ison": True, "mode": "white", "brightness": 5},
    "frigate/events": {"type": "new", "after": SIGHTING},
}
with_a_folder = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


def spliced(*pieces):
    """Text in which the format's own marks meet noise."""
    return st.lists(st.sampled_from(pieces) | st.text(max_size=3), max_size=12).map("".join)


@pytest.mark.parametrize("topic", ANNOUNCEMENTS)
@settings(max_examples=150)
@given(st.data())
def test_a_warped_announcement_harms_no_other(topic, data):
    adapters = [Zigbee(NO_LINK, []), Tasmota(NO_LINK), Discovery(NO_LINK, "homeassistant")]
    adapters += [Shelly(NO_LINK), FirstShelly(NO_LINK), Frigate(NO_LINK, "frigate")]
    payload = json.dumps(data.draw(warped(ANNOUNCEMENTS[topic])))
    for adapter in adapters:
        adapter.hear(message("other/bridge/devices", device_list({"good": "switch"})))
        adapter.hear(message(topic, payload))
    registry, states = Registry(adapters, HomeSettings(), {}), States(lambda *_: None)
    states.bind(registry.entities)
    report = json.dumps(data.draw(JSON))
    for heard in {r.topic for entity in registry.entities.values() for r in entity.readers}:
        states.hear(message(heard, report))
    assert registry.find(["good"])


@settings(max_examples=300)
@given(spliced(*"value_json .a [0] | int float round ( ) * ** ~ 9 'x' , if else".split()), JSON)
def test_a_template_gives_text_or_a_reason(source, report):
    with suppress(ValueError):
        assert isinstance(extractor(f"{{{{ {source} }}}}")(message("a", json.dumps(report))), str)


@with_a_folder
@given(warped(RECORDER).map(yaml.dump) | spliced("cameras:", "\n  ", "- ", "&a ", "*a", "<<: "))
def test_a_recorders_file_is_read_or_its_fault_is_placed(tmp_path, text):
    (path := tmp_path / "frigate.yml").write_text(text)
    try:
        faults = read_recorder(path).skipped
    except BadInput as error:
        faults = [str(error)]
    assert all(fault.startswith(str(path)) for fault in faults)


@given(spliced("Digest ", "Basic ", "realm=", "nonce=", "qop=", "algorithm=", '"', ",", "\r\n"))
def test_no_challenge_breaks_out_of_the_header(challenge):
    assert len((authorization(CAMERA, "DESCRIBE", "/", [challenge]) or "none").split("\n")) == 1


@given(
    spliced("RTSP/1.0 200 OK", "RTSP/1.0 401 No", "\r\n", "WWW-Authenticate: Digest ", "\r\n\r\n")
    | st.text().map("RTSP/1.0 401 No\r\nContent-Length: {}\r\n\r\n".format)
)
def test_any_answer_of_a_camera_is_a_success_or_a_verdict(answer):
    async def serve(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        writer.write(answer.encode())
        writer.close()

    async def ask():
        async with await asyncio.start_server(serve, "127.0.0.1", 0) as server:
            port = server.sockets[0].getsockname()[1]
            camera = parse_camera("porch", f"rtsp://viewer:secret@127.0.0.1:{port}/stream")
            async with asyncio.timeout(10) as clock:
                return await Handshake(camera, "127.0.0.1").run(clock, Gate())

    try:
        assert asyncio.run(ask()).code < 400
    except Fault as fault:
        assert fault.finding.verdict in ("error", "hangs", "wrong password")


@given(spliced("onvif://www.onvif.org/", "name/", "%", " ", "http://", "[", ":", "99999", "<", "&"))
def test_a_discovery_reply_names_no_other_host(text):
    reply = f"<E><Body><Scopes>{text}</Scopes><XAddrs>{text}</XAddrs></Body></E>".encode()
    camera = discovery._camera("192.0.2.1", discovery.fields_of(reply))
    assert camera is None or (camera["address"] == "192.0.2.1" and 0 < camera["port"] < 65536)


@with_a_folder
@given(st.lists(spliced("token=", "nora-8484=", ";", "localhost", "["), min_size=3, max_size=3))
def test_no_request_passes_the_pages_gate_without_the_token(tmp_path, texts):
    host, cookie, query = (" ".join(filter(str.isprintable, text.split())) for text in texts)
    request = Request(f"/?{query}", Headers())
    request.headers._dict |= {"host": [host], "cookie": [cookie]}
    assert gate.Gate(DisplaySettings(lan=True), Home(tmp_path)).objection(request)


@settings(max_examples=200)
@given(
    st.sampled_from(["table", "tiles", "number", "chart", "text", "image"]),
    warped([{"name": "a", "status": "online", "ms": 1.5, "since": 1.8e9}, {"name": "b", "ms": 2}]),
    st.sampled_from(["", "ms", "status"]),
)
def test_any_value_can_be_drawn(kind, value, column):
    widget = Widget(kind=kind, data=[value] if value in (None, "") else value, sort=column)
    view = board_view(None, Board(id="b", title="Board", widgets=[widget]), {})
    assert json.loads(json.dumps(view, allow_nan=False))["widgets"][0]["kind"] == kind


@given(
    warped({"type": "response.done", "response": {"id": "r", "usage": {"total_tokens": 1}}})
    | warped({"type": "error", "error": {"code": "x", "event_id": "e"}})
    | warped({"type": "response.output_audio.delta", "response_id": "r", "delta": "AAA="})
    | JSON
)
def test_any_realtime_event_leaves_no_response_waiting(event):
    class Connection:
        async def send(self, _):
            pass

        async def recv_bytes(self):
            if not events:
                raise ConnectionError
            return json.dumps(events.pop(0))

    async def converse():
        session = Session(Connection())
        response = await session.respond()
        await session._reader
        return response

    events = [{"type": "response.created", "response": {"id": "r"}}, event]
    assert asyncio.run(converse()).is_over


@with_a_folder
@given(st.binary() | spliced("../", "song.mp3", "\\", "\n", "#EXTINF").map(str.encode), st.text())
def test_a_playlist_or_a_query_finds_only_the_folders_music(tmp_path, playlist, query):
    (tmp_path / "song.mp3").touch()
    (tmp_path / "mix.m3u").write_bytes(playlist)
    found = [*Library(tmp_path).find("mix"), *Library(tmp_path).find(query)]
    assert {track.source for track in found} <= {tmp_path / "song.mp3"}
