"""What is said about machines, commands and files, and which calls it becomes."""

import asyncio
from unittest.mock import Mock

import pytest

from nora.cell import Cell
from nora.errors import BadInput, CallFailed
from nora.home import Home
from nora.settings import Settings
from surfaces.shell import sandbox
from surfaces.shell.surface import ShellSurface
from tests.support.desk import Desk

HERE = """
[shell]
folders = ["docs"]
[shell.commands]
"restart the media server" = "true"
"stop the backup" = { run = "true", confirm = false }
"play the doorbell" = { run = "true", confirm = false }
"update" = "true"
"""
THERE = """
[shell]
folders = ["docs"]
commands = { "scrub the pool" = "true", update = "true" }
"""
USAGE = {
    "disks": [{"mount": "/", "total": 32e9, "free": 4.26e9, "percent": 86.7}],
    "memory": {"total": 2e9, "free": 512e6, "percent": 74.4},
    **{"load": [0.52, 0, 0], "cores": 4, "celsius": 51.6, "uptime_seconds": 3 * 86_400 + 7_300},
}


class Nas(ShellSurface):
    name = "nas"


def furnish(root):
    desk = Desk(root, HERE)
    asyncio.run(desk.attach(ShellSurface).start())
    desk.settings = Settings(desk.home, THERE)
    asyncio.run(desk.attach(Nas).start())
    return desk


@pytest.fixture(scope="module")
def shared_desk(tmp_path_factory):
    return furnish(tmp_path_factory.mktemp("desk"))


@pytest.fixture
def desk(shared_desk):
    shared_desk.calls.clear()
    yield shared_desk
    shared_desk.say("stop everything")
    shared_desk.wait(1000)


@pytest.mark.parametrize(
    ("said", "machine", "answer"),
    [
        ("How full is the disk?", "shell", "My disk is 87 percent full, with 4.3 gigabytes free."),
        ("how much space is left on your SD card", "shell", "87 percent"),
        ("are we running out of disk space", "shell", "87 percent"),
        ("How full is the disk on the NAS?", "nas", "The nas's disk is 87 percent"),
        ("how much free space does the N.A.S. have", "nas", "87 percent"),
        ("is the nas nearly full", "nas", "87 percent"),
        ("how much RAM is free on the nas", "nas", "74 percent full, with 512 megabytes free"),
        ("what's the load average", "shell", "My load is 0.5, on 4 cores."),
        ("what is the CPU temperature of the NAS", "nas", "52 degrees Celsius"),
        ("how long has the NAS been up", "nas", "up for 3 days and 2 hours."),
    ],
)
def test_the_machine_that_was_named_is_measured(desk, said, machine, answer):
    desk.say(said)
    assert [call.effector for call in desk.calls] == [f"{machine}.usage"]
    assert answer in desk.emit("result", USAGE)


def test_several_disks_are_told_fullest_first(desk):
    desk.say("how full are the disks on the NAS")
    pool = {"mount": "/mnt/pool", "total": 8e12, "free": 1e11, "percent": 98.8}
    said = desk.emit("result", USAGE | {"disks": [*USAGE["disks"], pool]})
    assert "pool is 99 percent full, with 100 gigabytes free; the system disk is 87" in said


@pytest.mark.parametrize(
    "said",
    [
        "how full is the disk on the laptop",
        "how much disk space is left on Sam's computer",
        "how much disk space does the office desktop have left these days",
        "the media server",
        "restart the mail server",
        "don't restart the media server",
        "did you stop the backup",
        "scrub the pool on the laptop",
    ],
)
def test_nothing_is_called_for_another_machine_or_another_request(desk, said):
    assert not desk.say(said).startswith("Shall")
    assert not desk.calls


@pytest.mark.parametrize(
    "said",
    ["how hot is the sun", "is the moon full", "what is RAM", "what is the last line of Hamlet"],
)
def test_general_questions_are_left_for_the_model(desk, said):
    reply = desk.say(said)
    assert not desk.calls and "machine" not in reply and "file" not in reply


def test_a_machine_that_is_away_is_said_to_be(tmp_path):
    desk = furnish(tmp_path)
    desk.step()
    desk.effectors = {name: s for name, s in desk.effectors.items() if not name.startswith("nas.")}
    Cell.open(desk.home, "data").put("world/data/machines", ["nas", "media_box"])
    for said in ("how full is the disk on the NAS", "scrub the pool", "read a.txt on the NAS"):
        assert desk.say(said).startswith("I can't reach the nas")
    assert desk.say("how full is the disk on the media box").startswith("I can't reach the media")
    assert not desk.calls


@pytest.mark.parametrize(
    ("said", "asked", "effector", "name"),
    [
        ("Um, restart my media server, please.", "restart the media server", "shell", None),
        ("restart the medea server", "restart the media server", "shell", None),
        ("scrub the pool", "scrub the pool on the nas", "nas", "scrub the pool"),
        ("run the update command on the NAS", "run update on the nas", "nas", "update"),
    ],
)
def test_a_named_command_is_read_back_first(desk, said, asked, effector, name):
    assert desk.say(said) == f"Shall I {asked}?"
    assert not desk.calls
    desk.say("yes")
    assert (desk.calls[0].effector, desk.calls[0].args["name"]) == (
        f"{effector}.command",
        name or asked,
    )


@pytest.mark.parametrize("phrase", ["stop the backup", "play the doorbell"])
def test_the_owners_phrase_wins_over_another_skills(desk, phrase):
    desk.say(phrase)
    assert [(c.effector, c.args) for c in desk.calls] == [
        ("shell.trusted_command", {"name": phrase})
    ]


def test_a_near_phrase_never_runs_unasked(desk):
    assert desk.say("stop the backups") == "Do you mean: stop the backup?"
    assert not desk.calls
    desk.say("yes")
    assert desk.calls[0].args == {"name": "stop the backup"}


def test_a_command_of_two_machines_asks_which(desk):
    assert desk.say("run update") == "On the nas or this machine?"
    assert desk.say("the NAS") == "Shall I run update on the nas?"


@pytest.mark.parametrize(
    ("said", "effector", "args"),
    [
        ("read the shopping list file", "shell.read_file", {"file": "shopping list"}),
        ("Read the file Tax/2026.txt.", "shell.read_file", {"file": "Tax/2026.txt"}),
        ("what does notes dot txt say", "shell.read_file", {"file": "notes dot txt"}),
        ("read the file called motd on the NAS", "nas.read_file", {"file": "motd"}),
        (
            "what's the last line of the backup log",
            "shell.read_file",
            {"file": "backup log", "last_lines": 1},
        ),
        (
            "read the last five lines of sync.log on the nas",
            "nas.read_file",
            {"file": "sync.log", "last_lines": 5},
        ),
        ("what's in my downloads folder?", "shell.list_files", {"folder": "downloads"}),
        ("which folders can you read", "shell.list_files", {}),
        ("is there a file called lease", "shell.find_files", {"name": "lease"}),
    ],
)
def test_files_are_asked_for_on_the_right_machine(desk, said, effector, args):
    desk.say(said)
    assert [(call.effector, call.args) for call in desk.calls] == [(effector, args)]


def test_by_default_the_shell_only_measures(tmp_path):
    desk = Desk(tmp_path)
    asyncio.run(desk.attach(ShellSurface).start())
    assert list(desk.effectors) == ["shell.usage"]
    assert desk.say("run the command ls").startswith("The shell is off")
    assert "shell.folders" in desk.say("read the file notes.txt")


def test_without_bubblewrap_the_shell_refuses(tmp_path, monkeypatch):
    monkeypatch.setitem(sandbox.ENVIRONMENT, "PATH", str(tmp_path))
    shell = Desk(tmp_path, "[shell]\nenabled = true").attach(ShellSurface)
    with pytest.raises(CallFailed) as refusal:
        asyncio.run(shell.run(Mock(paused=False), f"> {tmp_path}/made"))
    assert str(refusal.value) == (
        "Commands run only in a sandbox, and bubblewrap is missing. "
        "To mend that, run: sudo apt install bubblewrap"
    )
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ('folders = ["/"]', "system's own secrets"),
        ('folders = ["/proc/self"]', "system's own secrets"),
        ('folders = "."', "Nora's own secrets"),
        ('commands = { "back up" = "a", "Backup" = "b" }', "sound the same"),
        ('commands = { "?" = "a" }', "cannot be said"),
        ('commands = { backup = " " }', "command is empty"),
    ],
)
def test_bad_settings_are_named(tmp_path, setting, cause):
    with pytest.raises(BadInput, match=f"line 2.*{cause}"):
        Settings(Home(tmp_path), f"[shell]\n{setting}")
