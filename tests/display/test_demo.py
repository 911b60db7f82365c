"""`nora demo`, as a newcomer meets it."""

import os
import re
import signal
import subprocess
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path

import psutil

from appliance.commands.demo import SCRIPT
from nora.client import Nora
from tests.support.appliance import NORA, eventually
from tests.support.browser import Screen


@contextmanager
def demo_in(folder, *flags):
    """Ends with Ctrl-C, after which no process and no file may be left."""
    own_home = folder / "own"
    with subprocess.Popen(
        [NORA, "demo", "--port", "0", *flags],
        env=os.environ | {"NORA_HOME": str(own_home), "TMPDIR": str(folder)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as demo:
        try:
            welcome = "".join(takewhile(lambda line: "Ctrl-C" not in line, demo.stdout))
            home = Path(re.search(r"NORA_HOME=(\S+)", welcome)[1])
            whole = psutil.Process(demo.pid)
            parts = whole.children(recursive=True)
            yield home, re.search(r"http://\S+", welcome)[0], [whole, *parts]
        finally:
            os.killpg(demo.pid, signal.SIGINT)
    assert not psutil.wait_procs(parts, 1)[1]
    assert not home.exists() and not own_home.exists()


def test_everything_that_it_suggests_works_and_nothing_is_left(tmp_path):
    with demo_in(tmp_path) as (home, url, processes):
        play(home, url)
        assert {s.laddr.ip for p in processes for s in p.net_connections()} == {"127.0.0.1"}


def test_the_folder_outlives_a_nora_that_is_slow_to_stop(tmp_path):
    with demo_in(tmp_path, "--no-audio") as (_, _, processes):
        next(p for p in processes if "supervisor" in p.cmdline()).suspend()


def play(home, url):
    check, model, board, red, recall, why, picture, lamp, pump = (words for words, _ in SCRIPT)
    with Nora(home) as nora, Screen(url) as screen:
        checking = nora.start(check)
        assert "Axis M3106" in nora.say(model)
        progress = screen.until(lambda view: view["goals"] and view["goals"][0]["progress"])
        assert progress["total"] == 8
        found = checking.wait()["findings"]["results"]
        assert {camera["name"]: camera["verdict"] for camera in found if not camera["ok"]} == {
            "porch": "hangs",
            "garage": "port closed",
            "shed": "wrong password",
            "cellar": "black",
        }
        assert {camera["codec"] for camera in found if camera["ok"]} == {"h264"}
        assert "Cameras board" in nora.say(board, wait=True)
        assert "red" in nora.say(red, wait=True)
        assert "garage" in nora.say(recall, wait=True)
        assert "password" in nora.say(why, wait=True)
        nora.say(picture, wait=True)
        shown = screen.until(lambda v: v["board"] and v["board"]["widgets"][-1].get("picture"))
        assert shown.startswith("data:image/jpeg")
        assert "demo@home" not in str(screen.view)
        eventually(lambda: "desk lamp is on" in nora.say(lamp, wait=True))
        assert "Devices board" in nora.say(board, wait=True)
        assert "answer" in nora.say(pump, wait=True)
        nora.say("put the lights on a board", wait=True)
        screen.until(lambda view: view["board"]["title"] == "Lights")
        rows = screen.view["board"]["widgets"][0]["rows"]
        assert [row["cells"][0] for row in rows] == ["desk lamp", "kitchen light"]
