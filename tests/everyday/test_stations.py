"""Stations on HTTPS, from servers on loopback with good and bad certificates."""

import asyncio
import subprocess
from contextlib import ExitStack

import pytest

from surfaces.media.decoder import Decoder, Unplayable
from tests.support.appliance import Appliance
from tests.support.everyday import pitch, write_sound
from tests.support.tls import authority, certificate, file_server

HLS = "#EXTM3U\r\n#EXT-X-TARGETDURATION:1\r\n{}#EXTINF:1,\r\n{}\r\n#EXT-X-ENDLIST\r\n"
KEY = b"sixteen  letters"
DISTRUST = "I don't trust its certificate"


@pytest.fixture(scope="module")
def web(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stations")
    ours, strangers = authority(folder), authority(folder, "strangers")
    shown = {
        "plain": None,
        "good": certificate(ours, "good"),
        "untrusted": certificate(strangers, "untrusted"),
        "misnamed": certificate(ours, "misnamed", "DNS:other.example"),
    }
    write_sound(folder / "hls/a.mp3", 1, 700)
    write_sound(folder / "long.mp3", 30, 700)
    cipher = f"openssl aes-128-cbc -K {KEY.hex()} -iv {0:032} -in hls/a.mp3 -out hls/secret.mp3"
    subprocess.run(cipher.split(), cwd=folder, check=True)
    with ExitStack() as running:
        at = {name: running.enter_context(file_server(folder, it)) for name, it in shown.items()}
        files = {
            "list.pls": "[playlist]\r\nFile1={good}/hls/a.mp3\r\n",
            "list.m3u": "\ufeff{good}/list.pls\n",
            "tune": "#EXTM3U\n{good}/hls/a.mp3\n",
            "bad.m3u": "{untrusted}/hls/a.mp3",
            "loop.m3u": "{good}/loop.m3u",
            "page": "<html>Listen live</html>",
            "hls/parts.m3u8": HLS.format("", "a.mp3"),
            "hls/unnamed": HLS.format("", "a.mp3"),
            "hls/key": KEY.decode(),
            "hls/locked.m3u8": HLS.format('#EXT-X-KEY:METHOD=AES-128,URI="key"\n', "secret.mp3"),
            "master.m3u8": "#EXTM3U\n#EXT-X-STREAM-INF:BANDWIDTH=1\nto/hls/parts.m3u8\n",
            "bad.m3u8": HLS.format("", "{untrusted}/hls/a.mp3"),
            "local.m3u8": HLS.format("", f"file://{folder}/hls/a.mp3"),
        }
        for name, text in files.items():
            (folder / name).write_text(text.format(**at))
        yield at | {"trust": {"SSL_CERT_FILE": str(ours)}}


@pytest.fixture
def play(web, monkeypatch):
    async def first_sound(url):
        with Decoder(url.format(**web)) as decoder:
            return pitch((await decoder.read())[:19_200])

    monkeypatch.setenv(*next(iter(web["trust"].items())))
    return lambda url: asyncio.run(first_sound(url))


@pytest.mark.parametrize(
    "url",
    [
        "{good}/hls/a.mp3",
        "{plain}/to/{good}/hls/a.mp3",
        "{good}/list.pls",
        "{good}/list.m3u",
        "{good}/tune",
        "{plain}/to/{good}/list.pls?x",
        "{good}/hls/parts.m3u8",
        "{plain}/hls/parts.m3u8",
        "{good}/hls/unnamed",
        "{good}/hls/locked.m3u8",
        "{good}/master.m3u8",
    ],
)
def test_a_station_plays(play, url):
    assert play(url) == 700


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("{untrusted}/hls/a.mp3", DISTRUST),
        ("{misnamed}/hls/a.mp3", DISTRUST),
        ("{good}/to/{untrusted}/hls/a.mp3", DISTRUST),
        ("{untrusted}/list.pls", DISTRUST),
        ("{good}/bad.m3u", DISTRUST),
        ("{good}/bad.m3u8", DISTRUST),
        ("{good}/local.m3u8", "It names something that is not on the web"),
        ("{good}/loop.m3u", "Its playlists only name each other"),
        ("{good}/page", "It isn't sound that I can play"),
        ("{good}/missing", "I can't reach it"),
    ],
)
def test_a_station_that_cannot_be_played_says_why(play, url, cause):
    with pytest.raises(Unplayable) as refusal:
        play(url)
    assert str(refusal.value) == cause


def test_nora_plays_only_the_station_that_she_can_trust(web, tmp_path):
    stations = 'Jazz = "{good}/long.mp3"\nBlues = "{untrusted}/long.mp3"'.format(**web)
    settings = f"display.port = 0\n[media.stations]\n{stations}"
    with Appliance(tmp_path / "home", settings, environment=web["trust"]) as nora:
        assert nora.start().say("play blues", wait=True) == f"I couldn't play blues. {DISTRUST}."
        assert nora.say("play jazz", wait=True) == "Playing Jazz."
