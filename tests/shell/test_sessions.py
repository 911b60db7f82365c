"""Terminals and the sandbox, through a real Nora."""

import os
import socket
import subprocess
import threading

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from nora.errors import CallFailed
from surfaces.shell import sandbox, text
from tests.support.appliance import eventually


@pytest.fixture
def run(client):
    yield lambda command, **more: client.call("shell.run", command=command, **more)
    for session in client.call("shell.sessions"):
        client.call("shell.close", session=session)


def test_a_session_keeps_its_directory_and_variables_to_itself(run):
    run("cd /usr\ncolour=blue")
    assert run("echo $PWD $colour")["output"] == "/usr blue"
    assert run("echo $PWD $colour", session="other")["output"] == "/tmp"


@pytest.mark.parametrize(
    ("command", "status", "output"),
    [
        ("echo out; echo err >&2; (exit 7)", 7, "out\nerr"),
        ("printf 'no newline'", 0, "no newline"),
        ("echo 'wow!' \"é\t$((1 + 1))\"", 0, "wow! é\t2"),
        ("cat <<END\none\ntwo\nEND", 0, "one\ntwo"),
        (r"printf '\e[31mred\e[0m\n1%%\r99%%\n'", 0, "red\n99%"),
        ("PS1=; exec 2>/dev/null; echo still", 0, "still"),
        ("printf '$ '; sleep 0.7; echo late", 0, "$ late"),
        ("echo " + "é" * 5000 + " | wc -c", 0, "10001"),
        ("echo rtsp://admin:hunter2@camera/1", 0, "rtsp://***@camera/1"),
        ("echo 'unclosed", 2, "bash: unexpected EOF while looking for matching `''"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_command_returns_at_the_prompt(run, command, status, output):
    expected = {"state": "at prompt", "status": status, "output": output, "clipped": False}
    assert run(command) == expected
    assert run("echo next")["output"] == "next"


def test_a_flood_is_cut_to_its_end(run):
    result = run("seq 300000")
    assert result["clipped"] and result["output"].endswith("299999\n300000")
    assert len(result["output"]) <= 32_000


def test_a_command_that_reads_is_awaiting_input_until_it_has_it(run, client):
    asked = run("read -p 'Name? ' name; sleep 0.3; echo hello $name")
    assert (asked["state"], asked["status"], asked["output"]) == ("awaiting input", None, "Name?")
    with pytest.raises(CallFailed, match="awaits input"):
        run("echo this would have been the name")
    answered = client.call("shell.send", text="Ada")
    assert (answered["state"], answered["output"]) == ("at prompt", "Ada\nhello Ada")
    with pytest.raises(CallFailed, match="Nothing is running"):
        client.call("shell.send", text="echo no")


def test_a_line_editor_is_driven_and_its_screen_is_read(run, client):
    assert run("python3 -q")["state"] == "awaiting input"
    client.call("shell.send", text=r"print('\33[2J\33[3;5H', 6 * 7, sep='')")
    seen = client.call("shell.screen")
    assert seen["state"] == "awaiting input"
    assert seen["screen"].splitlines()[:3] == ["", "", "    42"]
    assert client.call("shell.send", text="exit(5)")["status"] == 5


def test_a_password_is_never_typed(run, client):
    run("read -sp Password:")
    with pytest.raises(CallFailed, match="password"):
        client.call("shell.send", text="hunter2")


@pytest.mark.parametrize("stubborn", ["", "trap '' INT;", "trap 'exit 0' INT;"])
def test_an_interrupt_ends_the_command_and_the_rest_of_its_line(run, client, nora, stubborn):
    run("kept=yes")
    line = f'bash -c "{stubborn} echo began; sleep 100"; touch went-on'
    waiter = threading.Thread(target=lambda: nora.call("shell.run", command=line))
    waiter.start()
    eventually(lambda: "\nbegan" in client.call("shell.screen")["screen"])
    assert client.call("shell.sessions") == {"main": "running"}
    assert client.call("shell.interrupt")["state"] == "at prompt"
    waiter.join()
    assert run("echo $kept; ls went-on 2>/dev/null")["output"] == "yes"


def test_a_shell_that_exits_is_replaced(run):
    assert (ended := run("exit 4"))["state"] == "exited" and ended["status"] == 4
    assert run("echo again")["output"] == "again"


def test_sessions_are_limited_and_leave_nothing_behind(run, client, nora):
    surfaces = nora.part("surfaces")
    eventually(lambda: not surfaces.children())
    for number in range(8):
        run("sleep 100 &", session=str(number))
    with pytest.raises(CallFailed, match="Close a session first"):
        run("true", session="one more")
    started = surfaces.children(recursive=True)
    for number in range(8):
        client.call("shell.close", session=str(number))
    eventually(lambda: not any(p.is_running() and p.status() != "zombie" for p in started))
    eventually(lambda: not any("ptmx" in os.path.realpath(fd) for fd in _descriptors(surfaces)))


def _descriptors(process):
    return [entry.path for entry in os.scandir(f"/proc/{process.pid}/fd")]


def test_the_sandbox_shows_listed_files_but_no_secret(run, nora):
    folder = nora.home.parent
    assert run(f"cat {folder}/notes.txt")["output"] == "milk\neggs"
    assert run(f"ls -A {nora.home}") == run("true")
    assert "hunter2" not in run(f"env; cat /proc/*/environ {folder}/.netrc")["output"]
    assert "surfaces" not in run("cat /proc/*/cmdline")["output"]


def test_the_sandbox_writes_only_to_its_own_bounded_scratch(run, nora):
    for place in (nora.home.parent, nora.home, "/usr", "/dev/shm", ""):
        assert "Read-only" in run(f"touch {place}/made")["output"]
    assert "No space left" in run("head -c 70M /dev/zero > /tmp/large")["output"]


def test_the_sandbox_has_no_network(run):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        refused = run(f"echo > /dev/tcp/127.0.0.1/{listener.getsockname()[1]}")
    assert refused["status"] == 1 and "refused" in refused["output"]


def test_the_sandbox_limits_memory_and_processes(run):
    assert "MemoryError" in run("python3 -c 'bytearray(600 << 20)'")["output"]
    assert run("ulimit -u; ulimit -u 5000")["output"].startswith("128\nbash: ulimit")
    assert run("id -u")["output"] != "0"


def test_the_sandbox_works_for_an_ordinary_user(monkeypatch):
    user = sandbox.NOBODY if os.geteuid() == 0 else None
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    script = "touch /tmp/a && ls /etc/passwd && ! ls /home /root /run /var && ! unshare -U true"
    command = sandbox.command(["bash", "-c", script], 64, [])
    done = subprocess.run(command, env=sandbox.ENVIRONMENT, user=user, capture_output=True)
    assert (done.returncode, done.stdout) == (0, b"/etc/passwd\n"), done.stderr


SEQUENCES = st.from_regex(rb"\x1b[\[\]()#%]?[?>]?[0-9;]{0,8}[ -~]", fullmatch=True)


@given(st.lists(SEQUENCES | st.binary(max_size=8), max_size=30).map(b"".join))
@example(b"\x1b[?4m\x1b[1;2;3A\x1b[7K\x1b[9J")
def test_any_bytes_become_text_without_escapes(data):
    assert "\x1b" not in text.transcript(data) + text.screen(data)
