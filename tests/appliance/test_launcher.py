import os
import signal
import socket
import subprocess
import sys

import psutil
import pytest

from tests.support.appliance import eventually

QUIET = "[display]\nenabled = false\n"


def answers(nora):
    return "It's" in nora.command("say", "what time is it", check=False).stdout


def test_every_process_comes_back_and_none_outlives_the_launcher(appliance):
    nora = appliance(QUIET + "[plugins.toaster]\nslots = 2").start()
    assert "no plug-in called toaster is installed" in nora.log
    assert "already running" in nora.command("run", "--no-audio", check=False).stderr
    assert {os.getpgid(process.pid) for process in nora.processes()} == {nora.process.pid}
    (nora.home / "hosts.csv").write_text("spoilt since the start")
    killed = nora.processes()[1:]
    for process in killed:
        process.kill()
    psutil.wait_procs(killed, 20)
    eventually(lambda: nora.command("status", check=False).returncode == 0 and answers(nora), 60)
    eventually(lambda: "network part didn't start" in " ".join(nora.conversation("nora")))
    assert "set" in nora.say("set a timer for an hour", wait=True)
    children = nora.processes()[1:]
    assert len(children) == 4
    nora.process.kill()
    eventually(lambda: all(not p.is_running() or p.status() == "zombie" for p in children))
    assert nora.command("status", check=False).returncode == 3
    assert "not running" in nora.command("say", "hello", check=False).stderr


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ("[voice]\nengin = 'local'", "line 2: voice.engin: there is no such setting"),
        ("room = ", "nora.toml, line 1"),
        ("[network]\nhosts = 'absent.csv'", "absent.csv: No such file"),
    ],
)
def test_bad_input_stops_the_start_and_is_named_once(appliance, settings, cause):
    done = appliance(settings).command("run", "--no-audio", check=False, timeout=60)
    assert (done.returncode, done.stdout, done.stderr.count(cause)) == (1, "", 1), done.stderr


def test_a_process_that_hangs_is_restarted_and_sigterm_stops_all(appliance):
    impatient = (
        "import sys, appliance.child, appliance.cli; appliance.child.WATCHDOG_SECONDS = 3;"
        "del sys.argv[0]; appliance.cli.main()"
    )
    nora = appliance(QUIET, prefix=[sys.executable, "-c", impatient]).start()
    nora.part("supervisor").send_signal(signal.SIGSTOP)
    eventually(lambda: "supervisor has hung" in nora.log)
    eventually(lambda: answers(nora), 60)
    children = nora.processes()[1:]
    nora.process.terminate()
    assert nora.process.wait(30) == 0
    assert not any(child.is_running() for child in children)


@pytest.mark.parametrize("command", ["say", "goals", "run"])
def test_short_commands_and_the_launcher_import_nothing_heavy(command):
    script = f"import sys, appliance.cli, appliance.commands.{command}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"pydantic", "sqlite_utils", "asyncio", "dns", "numpy"} & set(loaded)


WORKER = """
import asyncio, sys
from nora.process import notify_ready, run_process
from nora.watchdog import Pulse

async def main(settings):
    pulse = Pulse("audio", within_seconds=0)
    notify_ready()
    for step in (pulse.beat, pulse.rest):
        await asyncio.to_thread(sys.stdin.readline)
        step()
        print(flush=True)
    await asyncio.sleep(0.2)
    sys.stdin.readline()  # The event loop is now stuck.

run_process(main)
"""


def test_watchdog_messages_follow_real_progress_on_a_notify_socket(tmp_path):
    def silent():
        listener.settimeout(0.3)
        for _ in range(100):
            try:
                listener.recv(100)
            except TimeoutError:
                return True
        return False

    def step():
        worker.stdin.write(b"\n")
        worker.stdout.readline()

    name = f"nora-test-{os.urandom(4).hex()}"
    given = {"NOTIFY_SOCKET": f"@{name}", "WATCHDOG_USEC": "60000", "NORA_HOME": str(tmp_path)}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listener:
        listener.bind(f"\0{name}")
        listener.settimeout(30)
        with subprocess.Popen(
            [sys.executable, "-c", WORKER], env=os.environ | given, **pipes
        ) as worker:
            assert {listener.recv(100) for _ in range(4)} == {b"READY=1", b"WATCHDOG=1"}
            step()
            assert silent()
            step()
            listener.settimeout(30)
            assert listener.recv(100) == b"WATCHDOG=1"
            assert silent()
