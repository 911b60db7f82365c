import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack

import pytest

from appliance.commands.service import TEMPLATES
from nora.bus.endpoint import Endpoint
from nora.errors import CallFailed
from nora.home import Home
from tests.support import confined
from tests.support.appliance import Appliance

needs_systemd = pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="no systemd-analyze")
MOST_EXPOSURE = {"broker": 2.5, "supervisor": 2.5, "voice": 2.5, "surfaces": 4.0}
SEVEN = {
    "name": "seven",
    "description": "Give seven.",
    "code": "def run(): return 7",
    "example": {},
}


@pytest.fixture
def nora(appliance):
    return appliance("[display]\nenabled = false", name="100% my home")


def install(nora, root):
    nora.command("service", "install", "--user", "nobody", "--root", root)
    return root / "etc/systemd/system"


@needs_systemd
def test_systemd_accepts_the_units_and_finds_them_hardened(nora, tmp_path):
    units = install(nora, tmp_path)
    files = [*units.glob("*.service"), units / "nora.target"]
    verified = subprocess.run(["systemd-analyze", "verify", *files], capture_output=True, text=True)
    complaints = [
        line
        for line in verified.stderr.splitlines()
        if "'nobody' configured" not in line and "nobody configured" not in line
    ]
    assert (verified.returncode, complaints) == (0, [])
    for name, most in MOST_EXPOSURE.items():
        command = ["systemd-analyze", "security", "--offline=true", units / f"nora-{name}.service"]
        report = subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL)
        assert float(re.search(r"exposure level for \S+ (\d+\.\d)", report)[1]) <= most, report[
            -100:
        ]


def test_the_units_commands_make_a_nora_that_reports_ready_and_alive(nora, tmp_path):
    units = install(nora, tmp_path)
    with ExitStack() as running:
        for name in MOST_EXPOSURE:
            listener = running.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
            listener.bind(address := f"/tmp/nora-test-{os.urandom(4).hex()}")
            running.callback(os.unlink, address)
            listener.settimeout(60)
            unit = (units / f"nora-{name}.service").read_text()
            command = shlex.split(re.search("ExecStart=(.*)", unit)[1])
            given = {"NOTIFY_SOCKET": address, "WATCHDOG_USEC": "3000000"}
            process = subprocess.Popen(
                command, env=nora.environment | given, stdin=subprocess.DEVNULL
            )
            running.callback(process.wait)
            running.callback(process.kill)
            awaited = {b"READY=1", *[b"WATCHDOG=1"] * ("WatchdogSec" in unit)}
            while awaited:
                awaited.discard(listener.recv(1000))
        assert "127.0.0.1 is up" in nora.say("is 127.0.0.1 up", wait=True)
        assert "already running" in nora.command("run", check=False).stderr


def under_the_unit(tmp_path, more=""):
    (tmp_path / "more.conf").write_text(more)
    units = [*TEMPLATES.glob("*.d/*"), TEMPLATES / "nora-surfaces.service", tmp_path / "more.conf"]
    prefix = [sys.executable, confined.__file__, *units, "--"]
    return Appliance(tmp_path / "home", "display.port = 0\nshell.enabled = true", prefix=prefix)


@needs_systemd
def test_the_sandbox_works_under_the_units_filters(tmp_path):
    with under_the_unit(tmp_path) as nora:
        assert nora.start().call("shell.run", command="echo $$ $HOME")["output"] == "2 /tmp"
        nora.call("workshop.define", **SEVEN)
        assert nora.call("workshop.seven") == 7


@needs_systemd
def test_under_an_earlier_unit_nothing_runs_without_the_sandbox(tmp_path):
    with under_the_unit(tmp_path, "RestrictSUIDSGID=yes") as nora:
        said = nora.start().say(f"run the command touch {tmp_path}/made", wait=True)
        assert not (tmp_path / "made").exists()
        if "status 1" in said:
            pytest.skip("This bubblewrap is older than 0.12, and needs no openat2")
        cure = "renew the service's units: sudo nora service install"
        assert "only in a sandbox" in said and "Function not implemented" in said and cure in said
        with pytest.raises(CallFailed, match=f"Code runs only in a sandbox.*{cure}"):
            nora.client().call("workshop.define", **SEVEN)
        report = nora.command("doctor", check=False).stdout
        assert re.search(f"FAULT sandbox .*refused, since bubblewrap.*\n *Cure: {cure}", report)


def test_the_sound_module_is_loaded_before_its_devices_are_allowed():
    lines = set((TEMPLATES / "nora-voice.service").read_text().splitlines())
    assert {"Wants=modprobe@snd.service", "After=modprobe@snd.service"} <= lines


def test_a_paired_machine_gets_one_service_and_uninstalling_removes_it(nora, tmp_path):
    Endpoint({"nas": "word"}, "10.0.0.2", machine="nas").save(Home(nora.home))
    units = install(nora, tmp_path)
    assert [unit.name for unit in units.glob("*.service")] == ["nora-surfaces.service"]
    assert (tmp_path / "etc/nora/secrets").stat().st_mode & 0o777 == 0o700
    nora.command("service", "uninstall", "--root", tmp_path)
    assert not [path for path in units.rglob("*") if path.is_file()]


def test_the_service_never_runs_as_root(nora, tmp_path):
    refused = nora.command("service", "install", "--user", "root", "--root", tmp_path, check=False)
    assert "does not run as root" in refused.stderr and not (tmp_path / "etc").exists()
