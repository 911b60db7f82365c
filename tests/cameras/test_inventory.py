"""Inventories that people already have."""

from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nora.errors import BadInput
from surfaces.cameras.camera import parse_camera
from surfaces.cameras.inventory import read_inventory

FRIGATE = """
shared: &shared
  ffmpeg: {inputs: [{path: "rtsp://127.0.0.1:8554/porch_sub", roles: [detect]}]}
go2rtc:
  streams:
    porch_sub:
      - "ffmpeg:porch_sub#audio=opus"
      - rtsp://admin:{FRIGATE_PW}@porch.test/sub#backchannel=0
cameras:
  porch:
    <<: *shared
  007:
    ffmpeg:
      inputs:
        - {path: "rtsp://admin:50%25@yard.test/main", roles: [record]}
        - {path: "rtsp://admin:50%25@yard.test/light", roles: [detect]}
  spare:
    enabled: false
  shed:
    ffmpeg: {inputs: [{path: "rtsp://admin:{FRIGATE_UNSET}@shed.test/"}]}
"""


def read(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    return read_inventory(tmp_path / name)


@pytest.mark.parametrize(
    ("url", "password", "place"),
    [
        ("rtsp://admin:p@ss#1/%@cam.test/live", "p@ss#1/%", ("cam.test", 554, "/live")),
        ("rtsp://admin:p%40ss@cam.test:8554", "p@ss", ("cam.test", 8554, "/")),
        ("rtsp://admin:80/x?y@cam.test/a b", "80/x?y", ("cam.test", 554, "/a%20b")),
        ("http://cam.test:81/s?user=a&pwd=p@#s", "", ("cam.test", 81, "/s?user=a&pwd=p@%23s")),
        ("RTSP://[2001:db8::1]/live", "", ("2001:db8::1", 554, "/live")),
        ("192.0.2.4", "", ("192.0.2.4", 554, "/")),
    ],
)
def test_urls_as_people_write_them(url, password, place):
    camera = parse_camera("porch", url)
    assert (camera.password, (camera.host, camera.port, camera.path)) == (password, place)


@given(st.text("ab1@#/?:%&$ é", min_size=1, max_size=12))
def test_any_password_is_read_raw_or_encoded_and_is_never_shown(ending):
    password = f"@secret{ending}"
    for written in (password, quote(password, safe="")):
        camera = parse_camera("porch", f"rtsp://admin:{written}@cam.test/live")
        assert (camera.password, camera.host) == (password, "cam.test")
        assert "secret" not in f"{camera} {camera.public()}"


def test_a_spreadsheet_with_its_own_headings_and_bad_rows(tmp_path):
    rows, skipped, _ = read(
        tmp_path,
        "cameras.csv",
        "Cameras 2026;;;;\r\nCamera Name;RTSP URL;Model No.;Username;Password\r\n"
        "Porch;rtsp://porch.test/1;RLC-510A;admin;hunter2\r\n;;;;\r\n"
        "Shed;rtsp://admin:hunter2@;;;\r\nYard;ftp://admin:hunter2@yard.test;;;\r\n"
        "rtsp://admin:hunter2@swapped.test;Gate;;;\r\nLoft;rtsp://admin:12;hunter2@loft.test/1\r\n",
    )
    assert [(c.name, c.model, c.password) for c in rows.values()] == [
        ("Porch", "RLC-510A", "hunter2")
    ]
    assert [problem.partition(", ")[2][:6] for problem in skipped] == [
        f"line {n}" for n in range(5, 9)
    ]
    assert "hunter2" not in str(skipped)


def test_frigate_is_followed_through_its_restream_to_the_camera(tmp_path, monkeypatch):
    monkeypatch.setenv("FRIGATE_PW", "p@ss#1/%")
    rows, skipped, _ = read(tmp_path, "config.yml", FRIGATE)
    assert {name: (c.host, c.path, c.password) for name, c in rows.items()} == {
        "porch": ("porch.test", "/sub", "p@ss#1/%"),
        "007": ("yard.test", "/light", "50%25"),
    }
    assert skipped == [f"{tmp_path}/config.yml, line 20: the variable FRIGATE_UNSET is not set"]


def test_go2rtc_streams_in_each_of_their_shapes(tmp_path):
    rows, skipped, _ = read(
        tmp_path,
        "go2rtc.yaml",
        "env: {CAM_USER: view}\nstreams:\n"
        "  a: ffmpeg:rtsp://${CAM_USER}:p%40ss@${CAM_HOST:a.test}/1#video=copy#audio=opus\n"
        "  b: {url: 'rtspx://b.test:7441/token'}\n"
        "  c: [ffmpeg:a#video=mjpeg]\n"
        "  d:\n"
        "  e: [ffmpeg:e]\n",
    )
    assert {name: camera.url_with_login for name, camera in rows.items()} == {
        "a": "rtsp://view:p%40ss@a.test:554/1",
        "b": "rtsps://b.test:7441/token",
        "d": "",
        "e": "",
    }
    assert (rows["a"].aliases, skipped) == (("c",), [])


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("streams:\n  a: 'rtsp://u:hunter2@a\n", "line 3: found unexpected end"),
        ("mqtt: {host: a}\n", "neither Frigate's cameras nor go2rtc's streams"),
        ("streams:\n\ta: rtsp://u:hunter2@a\n", "line 2: .* indent with spaces"),
        ("```yaml\nstreams:\n", "line 1: .* pasted"),
        ("[" * 50, "nests over"),
        ("streams: \0", "characters that YAML does not allow"),
    ],
    ids=["quote", "other", "tab", "fence", "deep", "binary"],
)
def test_bad_yaml_is_refused_without_quoting_it(tmp_path, text, fault):
    with pytest.raises(BadInput, match=fault) as refusal:
        read(tmp_path, "config.yml", text)
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    ("file", "number", "name", "host"),
    [
        ("frigate-1/config.yml", 6, "basement", "basement-cam.example.invalid"),
        ("frigate-2/config.yml", 2, "bedroom", "two.test"),
        ("go2rtc-1/go2rtc.yaml", 5, "alley", "nvr.example.invalid"),
        ("go2rtc-2/go2rtc.yaml", 2, "attic_office_3d_printer_front", "kids.test"),
    ],
)
def test_real_configurations(shared_data, monkeypatch, file, number, name, host):
    for variable in ("RTSP_PASSWORD", "CAMERA_USER", "CAMERA1_PASSWORD", "CAMERA2_PASSWORD"):
        monkeypatch.setenv(f"FRIGATE_{variable}", "p@ss#1")
    variables = {"FRIGATE_CAMERA1_HOST": "one.test", "FRIGATE_CAMERA2_HOST": "two.test"}
    variables |= {"NVR_USERNAME": "view", "NVR_PASSWORD": "p@ss#1"}
    for variable, value in (variables | {"RTSP_PATHS_KIDS_SOURCE": "rtsp://kids.test/1"}).items():
        monkeypatch.setenv(variable, value)
    rows, skipped, _ = read_inventory(shared_data / "cameras" / file)
    assert (len(rows), skipped, rows[name].host) == (number, [], host)
    assert all(camera.host.endswith((".invalid", ".test")) for camera in rows.values())


def places(table):
    return {name: camera.url_with_login for name, camera in table.rows.items()}


@pytest.mark.parametrize(
    ("text", "url", "remark"),
    [
        ("IP,RTSP Port,Path\nporch,cam.test,8554.0,live", "rtsp://cam.test:8554/live", ""),
        ("IP,Stream\nporch,cam.test,stream1", "rtsp://cam.test:554/stream1", ""),
        ("IP,Stream\nporch,cam.test,rtsp://cam.test/1", "rtsp://cam.test:554/1", ""),
        ("IP,Port,Path\nporch,cam.test,80,/a.jpg", "http://cam.test:80/a.jpg", ""),
        ("Host,Protocol\nporch,cam.test,HTTPS", "https://cam.test:443/", ""),
        ("url,Channel\nporch,nvr.test/ch/{channel}01,3", "rtsp://nvr.test:554/ch/301", ""),
        ("url,User,Pass\nporch,cam.test,me,#a  b", "rtsp://me:%23a%20%20b@cam.test:554/", ""),
        ('url,User,Pass\nporch,cam.test,me,"a # b"', "rtsp://me:a%20%23%20b@cam.test:554/", ""),
        ("url\nporch,rtsp://me:pw@a.test/1 # pat@example.org", "rtsp://me:pw@a.test:554/1", ""),
        ("url,User,Pass\nporch,cam.test,me,pw  # old", "rtsp://me:pw@cam.test:554/", "a comment"),
        ("url,Port\nporch,cam.test:81/1,80", "rtsp://cam.test:81/1", "another port"),
        ("url,Path\nporch,cam.test/1,/2", "rtsp://cam.test:554/1", "another path"),
        ("url,Port\nporch,cam.test/1,Gi0/1", "rtsp://cam.test:554/1", "not one TCP port"),
        ("url,Channel\nporch,cam.test/1,6", "rtsp://cam.test:554/1", "channel is not used"),
        ("url,IP\nporch,rtsp://nvr.test/1,cam.test", "rtsp://nvr.test:554/1", "another host"),
        ("url\nporch,tapo://cloudpassword@cam.test", "tapo://cam.test:8800/", "tapo streams"),
    ],
)
def test_a_column_is_used_or_named(tmp_path, text, url, remark):
    table = read(tmp_path, "cameras.csv", f"name,{text}")
    assert (places(table), table.skipped) == ({"porch": url}, [])
    assert [remark in each for each in table.unused] == [True] * bool(remark)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("url,Channel\nporch,nvr.test,3", "a channel needs the maker's path"),
        ("url,Port\nporch,cam.test,99999", "there is no port 99999"),
        ("url\nporch,rtsp://me:pw@cam.test/1 (ask pat@example.org)", "other text after it"),
    ],
)
def test_a_row_that_would_be_misread_is_skipped(tmp_path, text, cause):
    rows, skipped, _ = read(tmp_path, "cameras.csv", f"name,{text}")
    assert (rows, [cause in each for each in skipped]) == ({}, [True])


@pytest.mark.parametrize(
    ("streams", "cameras"),
    [
        ({"porch_sub": "a/ch1", "porch_main": "a/ch0"}, {"porch": "a/ch0"}),
        ({"Porch (low res)": "a/2", "Porch": "a/1"}, {"Porch": "a/1"}),
        ({"gate-high": "a/x", "gate-medium": "a/y", "gate-low": "a/z"}, {"gate": "a/x"}),
        ({"gate": "a/Channels/101", "little": "a/Channels/102"}, {"gate": "a/Channels/101"}),
        ({"gate": "a/Channels/101", "yard": "a/Channels/201"}, None),
        ({"gate": "a/stream1", "yard": "a/stream2"}, None),
        ({"stairs_high": "a/Preview_01_main", "stairs_low": "a/Preview_02_main"}, None),
        ({"stairs_high": "a/1", "stairs_low": "b/1"}, None),
        ({"gate_main": "a/1"}, None),
    ],
)
def test_streams_are_one_camera_only_if_names_or_paths_say_so(tmp_path, streams, cameras):
    text = "streams:\n" + "".join(f"  {name}: rtsp://{url}\n" for name, url in streams.items())
    rows = read(tmp_path, "go2rtc.yaml", text).rows
    assert {name: c.host + c.path for name, c in rows.items()} == (cameras or streams)


@pytest.mark.parametrize(
    ("path", "source", "url", "unreadable"),
    [
        ("rtsp://127.0.0.1:8554/s", "onvif://u:p@a.test:2020", "onvif://u:p@a.test:2020/", "onvif"),
        ("rtsp://localhost:8554/s?video", "tapo://p@a.test", "tapo://a.test:8800/", "tapo"),
        ("rtsp://127.0.0.1:8554/s", "['tapo://p@a.test', rtsp://a/1]", "rtsp://a:554/1", ""),
        ("rtsp://127.0.0.1:8554/s", "'exec:ffmpeg -i x {{output}}'", "", "exec"),
        ("rtsp://127.0.0.1:8554/s", "ffmpeg:device?video=0", "", "files or devices"),
        ("rtsp://127.0.0.1:8554/s", "'http://a/1#header=Key: x'", "", "a header"),
        ("rtsp://127.0.0.1:8554/s", "rtsp://127.0.0.1:8554/s", "", "no source"),
        ("rtsp://127.0.0.1:8554/other", "rtsp://a/1", "", "set recorder"),
        ("rtsp://127.0.0.1:8554/s", "[rtsp://b#media=audio, rtsp://a/1]", "rtsp://a:554/1", ""),
        ("rtsp://127.0.0.1:8554/s", "rtspx://a/1", "rtsps://a:554/1", ""),
        ("rtsp://127.0.0.1:8554/s", "httpx://a/1", "https://a:443/1", ""),
        ("rtsp://u:p@[::1]:9554/s", "rtsp://a/1", "rtsp://a:554/1", ""),
        ("rtsp://frigate:8554/s", "rtsp://a/1", "rtsp://a:554/1", ""),
        ("http://127.0.0.1:1984/api/stream.mp4?src=s", "rtsp://a/1", "rtsp://a:554/1", ""),
        ("rtsp://u:p{{1@a/1", "", "rtsp://u:p%7B1@a:554/1", ""),
        ("/dev/video0", "", "", "files or devices"),
    ],
)
def test_the_recorders_loopback_is_never_taken_for_noras(tmp_path, path, source, url, unreadable):
    text = f"go2rtc:\n  rtsp: {{listen: ':9554'}}\n  streams:\n    s: {source}\n"
    text += f"cameras:\n  porch:\n    ffmpeg: {{inputs: [{{path: '{path}'}}]}}\n"
    camera = read(tmp_path, "config.yml", text).rows["porch"]
    assert (camera.url_with_login, bool(camera.unreadable)) == (url, bool(unreadable))
    assert unreadable in camera.unreadable


def test_what_frigate_has_and_nora_passes_over_is_named(tmp_path):
    table = read(
        tmp_path,
        "config.yml",
        "go2rtc: {streams: {spare: rtsp://s.test}}\ncameras:\n"
        "  a: {ffmpeg: {inputs: [{path: rtsp://old.test}]}}\n"
        "  a: {ffmpeg: {inputs: [{path: rtsp://a.test}]}, friendly_name: Side Gate}\n"
        "  b: {enabled: Off, profiles: {away: {enabled: true}}}\n",
    )
    assert (places(table), table.skipped) == ({"Side Gate": "rtsp://a.test:554/"}, [])
    assert [remark.partition(", ")[2] for remark in table.unused] == [
        "line 3: a comes again below, which is used",
        "line 5: a profile switches b on or off, and I don't know which profile is active",
        "line 5: b is not enabled, and is left out",
        "line 1: the stream spare is no camera's, and is left out",
    ]
