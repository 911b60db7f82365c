"""Lists of hosts and cameras as people keep them, through a running Nora."""

from types import SimpleNamespace

import pytest

from tests.support.appliance import Appliance, eventually, free_port
from tests.support.web_cameras import LOGIN, web_server

HOSTS = """Name,IP Address,Port,Path,Notes
dashboard,127.0.0.1,{web},/status/503,in the loft
wiki,127.0.0.1,{closed}
NAS,127.0.0.2  # ask pat@example.org
#1 printer,127.0.0.3
"""
CAMERAS = """Camera,IP,Port,Protocol,Path,Channel,Username,Password,Bought
frontyard,127.0.0.1,{web},http,/MD5/{{channel}}.jpg,{scene},{user},{password},2021
back_yard,127.0.0.1,{web},http,/moving.jpg
cam2,127.0.0.1,{closed},http,/moving.jpg
"""


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    with web_server(port := free_port(), "127.0.0.1"):
        parts = {"web": port, "closed": free_port()}
        parts |= {"user": LOGIN[0], "password": LOGIN[1], "scene": "moving"}
        files = {"hosts.csv": HOSTS.format(**parts), "cameras.csv": CAMERAS.format(**parts)}
        settings = "[display]\nport = 0\n[network]\nwatch_every = 0.05"
        with Appliance(tmp_path_factory.mktemp("lists") / "home", settings, files) as nora:
            yield SimpleNamespace(nora=nora.start(), parts=parts)


@pytest.mark.parametrize(
    ("words", "reply"),
    [
        ("is the wiki up", "The wiki is down: the machine answers, but port {closed} is closed."),
        (
            "is the dashboard website up",
            "The dashboard answers with error 503, Service Unavailable.",
        ),
        ("what is the address of the NAS", "The NAS is at 127.0.0.2."),
        ("is the number one printer up", "The #1 printer is up."),
        ("is the front yard camera working", "The frontyard camera is working."),
        ("is the backyard camera working", "The back yard camera is working."),
        ("is camera two working", "Cam2 is offline: port {closed} is closed."),
    ],
)
def test_columns_comments_and_names_are_read_as_meant(home, words, reply):
    assert home.nora.say(words, wait=True) == reply.format(**home.parts)


def test_an_unused_column_is_named_and_is_no_fault(home):
    report = home.nora.command("doctor", check=False).stdout.splitlines()
    for remark in (
        'hosts.csv, line 1: the column "Notes" is not used',
        'cameras.csv, line 1: the column "Bought" is not used',
    ):
        assert remark in home.nora.log
        assert [line.split()[0] for line in report if remark in line] == ["note"]
    assert not [line for line in report if "FAULT" in line and ".csv" in line]


def test_a_verdict_does_not_follow_a_camera_to_another_channel(home):
    nora = home.nora
    nora.call("cameras.check")
    (nora.home / "cameras.csv").write_text(CAMERAS.format(**home.parts | {"scene": "black"}))
    eventually(lambda: "world/cameras/history/frontyard" not in nora.dump()["keys"])
    assert nora.say("which cameras were working") == (
        "1 of 2 was working when I checked just now: back yard. I have no result for 1 other."
    )


def test_a_watch_ends_when_its_host_leaves_the_list(home):
    nora, path = home.nora, home.nora.home / "hosts.csv"
    listed = path.read_text()
    path.write_text(listed + "localhost,127.0.0.4\n")
    eventually(lambda: "localhost" in nora.say("list the hosts"))
    nora.say("keep an eye on localhost")
    eventually(lambda: "at present it answers" in str(nora.dump()))
    path.write_text(listed)
    ended = eventually(lambda: [goal for goal in nora.goals() if goal["status"] == "failed"])
    assert ended[0]["outcome"] == "I couldn't watch localhost. It is no longer listed."
