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
    rows, skipped = read(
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
    rows, skipped = read(tmp_path, "config.yml", FRIGATE)
    assert {name: (c.host, c.path, c.password) for name, c in rows.items()} == {
        "porch": ("porch.test", "/sub", "p@ss#1/%"),
        "007": ("yard.test", "/light", "50%25"),
    }
    assert skipped == [f"{tmp_path}/config.yml, line 20: the variable FRIGATE_UNSET is not set"]


def test_go2rtc_streams_in_each_of_their_shapes(tmp_path):
    rows, skipped = read(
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
        "c": "rtsp://view:p%40ss@a.test:554/1",
    }
    assert len(skipped) == 2


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("streams:\n  a: 'rtsp://u:hunter2@a\n", "line 3: found unexpected end"),
        ("mqtt: {host: a}\n", "neither Frigate's cameras nor go2rtc's streams"),
        ("[" * 50, "nests over"),
        ("streams: \0", "characters that YAML does not allow"),
    ],
    ids=["quote", "other", "deep", "binary"],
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
        ("go2rtc-1/go2rtc.yaml", 10, "alley_low", "nvr.example.invalid"),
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
    rows, skipped = read_inventory(shared_data / "cameras" / file)
    assert (len(rows), skipped, rows[name].host) == (number, [], host)
    assert all(camera.host.endswith((".invalid", ".test")) for camera in rows.values())
