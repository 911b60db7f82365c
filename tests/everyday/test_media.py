import os
import shutil

import pytest

from surfaces.media import player
from surfaces.media.library import Library
from surfaces.media.surface import MediaSurface
from tests.support.appliance import free_port
from tests.support.everyday import pitch, web_server, write_sound


@pytest.fixture(scope="module")
def music(tmp_path_factory):
    folder = tmp_path_factory.mktemp("music")
    write_sound(folder / "The Larks/First Light/2 - Dawn.flac", 40, 400)
    write_sound(folder / "The Larks/First Light/10 - Noon.flac", 40, 600)
    write_sound(folder / "misc/track01.MP3", 30, 800, title="Smoke on the Hill", artist="Éowyn")
    write_sound(folder / "short/1 one.opus", 1, 300)
    (folder / "short/2 broken.mp3").write_text("not sound")
    write_sound(folder / "short/3 three.wav", 1, 500)
    (folder / "Mix.m3u").write_bytes(
        b"\xef\xbb\xbf#EXTM3U\r\nmisc\\track01.MP3\r\n/no/such.mp3\r\n"
    )
    return folder


@pytest.fixture
def home(household, music):
    return household(f'[media]\nfolder = "{music}"', [MediaSurface])


def heard(home):
    """The pitch of the latest stream."""
    home.run_until(
        lambda: home.streams and home.streams[-1].open and len(home.streams[-1].sound) > 48_000
    )
    return pitch(home.streams[-1].sound[-24_000:])


def silent(home):
    return home.run_until(lambda: not any(stream.open for stream in home.streams))


@pytest.mark.parametrize(
    ("said", "playing", "hertz"),
    [
        ("play the album First Light", "Dawn", 400),
        ("put on noon by the larks", "Noon", 600),
        ("play the Larx", "Dawn", 400),
        ("I'd like to hear Smoke on the Hill", "Smoke on the Hill by Éowyn", 800),
        ("play something by eowyn", "Smoke on the Hill by Éowyn", 800),
        ("play my mix playlist", "Smoke on the Hill by Éowyn", 800),
    ],
)
def test_finding(home, said, playing, hertz):
    assert home.say(said) == f"Playing {playing}."
    assert (heard(home), home.streams[-1].role) == (hertz, b"music")


def test_controls(home):
    home.say("play first light")
    assert home.say("next") == "Playing Noon."
    assert home.say("what's playing?") == "This is Noon."
    assert home.say("skip this song") == "I couldn't skip ahead. This is the last one."
    assert home.say("go back") == "Playing Dawn."
    home.run_until(lambda: home.surfaces["media"]._player.position > 1)
    assert home.say("pause") == "Paused."
    silent(home)
    assert home.say("resume") == "Playing Dawn."
    assert home.surfaces["media"]._player.position > 1
    assert heard(home) == 400
    home.say("mute the music")
    home.run_until(lambda: not any(home.streams[-1].sound[-9_600:]))
    assert home.say("stop") == "Stopped."
    silent(home)
    assert home.say("what is playing") == "Nothing is playing."
    assert home.say("pause") == "There's nothing to pause."


def test_stop_is_for_the_bell_before_the_music(home):
    home.say("play dawn")
    home.say("set a timer for 5 seconds")
    home.wait(5)
    home.say("stop")
    assert home.cell.get("world/clock/ringing") == []
    assert home.cell.get("world/media/now")["state"] == "playing"


def test_a_sleep_timer(home):
    home.say("play dawn")
    assert home.say("stop the music in half an hour").startswith("In 30 minutes")
    assert home.cell.get("world/media/now")["state"] == "playing"
    assert home.wait(1800) == "Stopped."


def test_a_broken_file_is_passed_over(home):
    home.say("play short")
    home.run_until(lambda: home.cell.get("world/media/now")["state"] == "stopped")
    sound = home.run_until(lambda: silent(home) and home.streams[0].sound)
    assert [pitch(sound[at : at + 24_000]) for at in (24_000, 120_000)] == [300, 500]
    assert home.say("play broken") == "I couldn't play broken. It isn't sound that I can play."


def test_what_is_not_there_leaves_the_music_on(home):
    home.say("play dawn")
    assert home.say("play Zebra") == "I couldn't play zebra. It isn't in your music."
    assert home.say("pause the TV") == "I can control only my own player, not the TV."
    assert heard(home) == 400


def test_new_files_are_found_without_a_restart(household, music, tmp_path):
    (tmp_path / "music").mkdir()
    home = household(surfaces=[MediaSurface])
    assert home.say("play some music").endswith("The music folder is empty.")
    shutil.copy(music / "misc/track01.MP3", tmp_path / "music")
    assert home.say("play some music").startswith("Playing Smoke")


def test_a_station_is_rejoined_when_it_drops_and_given_up_aloud(household, tmp_path, monkeypatch):
    def answer(path, _):
        if path == "/listen.pls":
            return 200, f"[playlist]\r\nFile1={url}/live\r\n".encode()
        return (200, broadcasts.pop()) if broadcasts else (404, b"")

    monkeypatch.setattr(player, "RETRY_SECONDS", (0.01, 0.01))
    # Without its first frames, which say how long it is.
    broadcasts = [write_sound(tmp_path / "a.mp3", 12, 700).read_bytes()[2_000:]] * 2
    with web_server(answer) as url:
        dead = f"http://me:hunter2@127.0.0.1:{free_port()}/"
        settings = f'[media.stations]\n"Radio 4" = "{url}/listen.pls"\nDead = "{dead}"'
        home = household(settings, [MediaSurface])
        assert home.say("play dead") == "I couldn't play dead. I can't reach it."
        assert home.say("play radio four") == "Playing Radio 4."
        assert home.run_until(home.step) == "Radio 4 has stopped. I can't reach it."
    pitches = [pitch(s.sound[24_000:48_000]) for s in home.streams if len(s.sound) > 48_000]
    assert pitches == [700, 700]


def test_a_file_that_is_added_to_a_settled_folder_is_found(tmp_path):
    (album := tmp_path / "Blur/Parklife").mkdir(parents=True)
    (album / "Badhead.mp3").touch()
    for folder in (album, album.parent, tmp_path):
        os.utime(folder, (0, 0))
    library = Library(tmp_path)
    assert len(library.find("")) == 1
    (album / "Jubilee.mp3").touch()
    assert [track.title for track in library.find("")] == ["Badhead", "Jubilee"]
