"""What is said about checks, and which calls it becomes."""

import asyncio

import pytest

from surfaces.network.surface import NetworkSurface
from surfaces.shell.surface import ShellSurface
from surfaces.workshop.made import Made
from surfaces.workshop.surface import WorkshopSurface
from tests.support.desk import Desk

PORT = {"probe": "network.port", "args": {"host": "NAS", "port": 8123}}


@pytest.fixture(scope="module")
def shared_desk(tmp_path_factory):
    desk = Desk(tmp_path_factory.mktemp("desk"), '[shell.commands]\n"reboot the box" = "true"')
    desk.attach(NetworkSurface).offer_names(host={"NAS": "NAS"})
    asyncio.run(desk.attach(ShellSurface).start())
    workshop = desk.attach(WorkshopSurface)
    for title, kind in (("dashboard check", "reads"), ("siren check", "changes")):
        made = Made(title=title, description="Look", uses=[], kind=kind)
        workshop.believe(f"made/{made.name}", [made])
    asyncio.run(workshop.start())
    desk.effectors |= {e.spec.name: e.spec for e in workshop.effectors.values()}
    return desk


@pytest.fixture
def desk(shared_desk):
    shared_desk.calls.clear()
    yield shared_desk
    shared_desk.say("stop everything")
    shared_desk.wait(1000)


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        ("Check port 8123 on the NAS, and call that the web check.", PORT),
        ("test port eighty one twenty three on the nas then name it web check", PORT),
        ("is port 8123 open on the NAS? Save that as my web check", PORT),
        ("create a check called web check that checks port 8123 on the NAS", PORT),
        (
            "ping the NAS and call it the web check",
            {"probe": "network.ping", "args": {"host": "NAS"}},
        ),
        ("check the disk space and call that the web check", {"probe": "shell.usage", "args": {}}),
    ],
)
def test_a_request_that_looks_becomes_a_check(desk, said, expected):
    desk.say(said)
    (made,) = desk.calls
    assert made.effector == "workshop.define_check" and made.args["name"] == "web check"
    assert expected.items() <= made.args.items()


def test_the_name_can_come_afterwards(desk):
    desk.say("check port 8123 on the NAS")
    found = {"name": "NAS", "port": 8123, "open": True, "state": "open", "detail": ""}
    assert desk.emit("result", found) == "Port 8123 on the NAS is open."
    desk.say("call that the web check")
    assert PORT.items() <= desk.calls[-1].args.items()


@pytest.mark.parametrize(
    ("said", "reply"),
    [
        ("reboot the box and call that the box check", "only make a check of something"),
        ("check port 80 on the toaster and call it the toast check", "host called toaster"),
        ("check port 99999 on the NAS and call it the web check", "go from 1 to 65535"),
        ("call that the web check", "Which check is that?"),
        ("run the weather check", "check called weather"),
        ("remove the dashbord check", "Shall I remove the dashboard check?"),
        ("run the siron check", "Shall I run the siren check?"),
        ("what does the siren check say", ""),
        ("check the siren", ""),
    ],
)
def test_nothing_is_called_on_a_guess_or_a_fault(desk, said, reply):
    assert reply in desk.say(said)
    assert not desk.calls


@pytest.mark.parametrize(
    "said",
    [
        "Run the dashboard check.",
        "do the dash board check again",
        "dashboard check",
        "check the dashboard",
    ],
)
def test_a_check_runs_by_name(desk, said):
    desk.say(said)
    assert [call.effector for call in desk.calls] == ["workshop.dashboard_check"]
    assert desk.emit("result", {"is_up": True, "ms": [3, 4]}) == "It gave: is up yes, ms 3; 4."
