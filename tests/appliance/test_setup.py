"""`nora init` and `nora doctor`."""

import os
import pty
import subprocess
import tomllib

from tests.support.appliance import NORA, free_port


def saved(nora):
    return tomllib.loads((nora.home / "nora.toml").read_text())


def test_init_changes_only_what_it_is_told(appliance, tmp_path):
    nora = appliance("# mine\n[Voice]\nMicrophone = 'old'  # the USB one\nchimes = false\n")
    (tmp_path / "cams.csv").write_text("name,url\nyard,rtsp://10.0.0.5/1\n")
    flags = ["--microphone", "Jabra", "--room", 'the "den"', "--inventory", "cams.csv"]
    nora.command("init", *flags, cwd=tmp_path)
    wanted = {
        "room": 'the "den"',
        "Voice": {"Microphone": "Jabra", "chimes": False},
        "cameras": {"inventory": str(tmp_path / "cams.csv")},
    }
    assert saved(nora) == wanted and "# the USB one" in (nora.home / "nora.toml").read_text()
    assert "No such file" in nora.command("init", "--room=a", "--hosts=absent", check=False).stderr
    assert saved(nora) == wanted


def test_init_asks_at_a_terminal_and_asks_again_after_a_bad_answer(appliance):
    nora, (keyboard, terminal) = appliance(), pty.openpty()
    answers = {"Which room": ["study"], "broker": ["http://x", "mqtt://127.0.0.1"]}
    options = {"env": nora.environment, "stdin": terminal, "stdout": subprocess.PIPE}
    with subprocess.Popen([NORA, "init"], bufsize=0, **options) as init:
        while output := init.stdout.read(4096).decode():
            if output.endswith("] "):
                replies = next((a for q, a in answers.items() if q in output.split("\n")[-1]), [""])
                os.write(keyboard, f"{replies.pop(0)}\n".encode())
    os.close(keyboard), os.close(terminal)
    assert saved(nora) == {"room": "study", "home": {"broker": "mqtt://127.0.0.1"}}


def test_doctor_passes_a_sound_install(appliance):
    assert "No faults found" in appliance("[display]\nport = 0").command("doctor").stdout


def test_doctor_gives_every_fault_a_cure_and_shows_no_password(appliance, tmp_path):
    settings = f"""
        [voice]
        microphone = "Theremin"
        [home]
        broker = "mqtt://me:hunter22@127.0.0.1:{free_port()}"
        [model]
        name = "any"
        base_url = "http://127.0.0.1:{free_port()}/v1"
        [cameras]
        inventory = "absent.csv"
        [plugins.toaster]
    """
    files = {"hosts.csv": "name,address\nkiln,\n"}
    nora = appliance(settings, files, environment={"XDG_CACHE_HOME": str(tmp_path)})
    done = nora.command("doctor", check=False)
    lines = done.stdout.splitlines()
    faults = {line.split()[1]: lines[n + 1] for n, line in enumerate(lines) if line[:5] == "FAULT"}
    assert set(faults) == {"sound", "broker", "model", "models", "cameras", "hosts", "plugins"}
    assert all("Cure: " in cure for cure in faults.values())
    assert done.returncode == 1 and "hunter22" not in done.stdout + done.stderr


def test_doctor_names_a_misspelt_setting(appliance):
    done = appliance("[netwrok]").command("doctor", check=False)
    assert done.returncode == 1 and "did you mean network?" in done.stdout
