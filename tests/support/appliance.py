"""A real Nora, driven through the real command. Benchmarks use it too."""

import json
import os
import select
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from nora.client import Nora
from nora.home import model_cache

NORA = str(Path(sys.executable).with_name("nora"))
SHARED = Path(os.environ.get("NORA_SHARED") or Path(__file__).parents[3] / "shared")
READY_WITHIN_SECONDS = 120


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def eventually(probe, seconds=20):
    """The first true value of `probe`."""
    give_up = time.monotonic() + seconds
    while not (value := probe()):
        assert time.monotonic() < give_up, f"still {value!r} after {seconds} s"
        time.sleep(0.02)
    return value


class Appliance:
    def __init__(self, home, settings="", files=None, environment=None, prefix=()):
        """`prefix` wraps `nora run`, as `ip netns exec NAME` does."""
        self.home, self.prefix, self.process = Path(home), list(prefix), None
        self.home.mkdir(parents=True, exist_ok=True)
        for name, text in ({"nora.toml": settings} | (files or {})).items():
            (self.home / name).write_text(text)
        inherited = {k: v for k, v in os.environ.items() if k != "OPENAI_API_KEY"}
        self.environment = inherited | {"NORA_HOME": str(self.home)} | (environment or {})
        self._log = self.home.with_name(f"{self.home.name}.log")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()

    def start(self, *flags, audio=False):
        """With no flags, it runs without sound unless `audio` asks for the sound card."""
        with self._log.open("a") as log:
            self.process = subprocess.Popen(
                [*self.prefix, NORA, "run", *map(str, flags or ([] if audio else ["--no-audio"]))],
                env=self.environment,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=log,
                process_group=0,
            )
        select.select([self.process.stdout], [], [], READY_WITHIN_SECONDS)
        assert self.process.stdout.readline() == b"Nora is ready\n", self.log
        self.ready_at, self.ready_on_the_wall = time.monotonic(), time.time()
        return self

    def kill(self):
        """kill -9 of the whole process group."""
        if self.process:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()
            self.process.stdout.close()
            self.process = None

    def restart(self, *flags):
        self.kill()
        return self.start(*flags)

    @property
    def log(self):
        return self._log.read_text()

    def processes(self):
        launcher = psutil.Process(self.process.pid)
        return [launcher, *launcher.children(recursive=True)]

    def part(self, name):
        """The process of `device`, `supervisor`, `surfaces` or `mosquitto.conf`."""
        return next(p for p in self.processes() if name in p.cmdline())

    def command(self, *args, check=True, **options):
        done = subprocess.run(
            [NORA, *map(str, args)], env=self.environment, capture_output=True, text=True, **options
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == 0 or not check, done.stderr
        return done

    def say(self, text, wait=False):
        return self.command("say", *["--wait"] * wait, "--", text).stdout.strip()

    def call(self, effector, /, **args):
        pairs = (f"{k}={v if isinstance(v, str) else json.dumps(v)}" for k, v in args.items())
        return json.loads(self.command("call", effector, *pairs).stdout)

    def goals(self):
        return json.loads(self.command("goals", "--json").stdout)

    def dump(self):
        return json.loads(self.command("dump").stdout)

    def conversation(self, who):
        remarks = (entry["value"] for entry in self.dump()["streams"].get("conversation", []))
        return [remark["text"] for remark in remarks if remark["who"] == who]

    def client(self, read_only=False, conversation=""):
        return Nora(self.home, read_only, conversation)

    def garble(self, *names):
        """Ruin files of the home beyond salvage, while Nora is off."""
        for name in names:
            (self.home / name).write_bytes(b"garbled" * 1_000)
            (self.home / f"{name}-wal").unlink(missing_ok=True)

    def stored(self):
        """Every byte in the home, and in the log."""
        files = (path for path in self.home.rglob("*") if path.is_file())
        return b"".join(path.read_bytes() for path in files) + self.log.encode()


def tool(name):
    """A test program from conda-forge. The test is skipped without it."""
    path = shutil.which(name) or shutil.which(name, path=model_cache() / "tools/bin")
    return path or pytest.skip(f"{name} is missing: install micromamba and run scripts/test")
