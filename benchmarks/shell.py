"""How quick the shell and the workshop are, through a real Nora: python -m benchmarks.shell"""

import statistics
import tempfile
import threading
import time
from functools import partial
from pathlib import Path

import psutil

from tests.support.appliance import Appliance, eventually, free_port

FILES = 50_000
SETTINGS = """
[display]
port = {port}
[shell]
enabled = true
folders = ["{root}/few", "{root}/many"]
commands = {{ nothing = {{ run = "true", confirm = false }} }}
"""
FAN_OUT = "def run(n: int): return len(call_each('shell.sessions', [{}] * n))"


def measure(label, action, times=30, less=0):
    spans = []
    for _ in range(times):
        start = time.perf_counter()
        action()
        spans.append((time.perf_counter() - start - less) * 1000)
    print(f"{label:<52} median {statistics.median(spans):7.1f} ms, worst {max(spans):7.1f} ms")


def shell(nora, client):
    run = partial(client.call, "shell.run")

    def in_a_new_session():
        run(command="true", session="new")
        client.call("shell.close", session="new")

    def asked_and_answered():
        run(command="read")
        client.call("shell.send", text="")

    measure(
        '"how full is the disk", typed, to the answer', lambda: client.ask("how full is the disk")
    )
    measure("a command in an open session", lambda: run(command="true"))
    measure("a command in a new sandbox", in_a_new_session)
    measure("a named command", lambda: client.call("shell.trusted_command", name="nothing"))
    measure("a 2 s command: from its end to its result", lambda: run(command="sleep 2"), 3, 2)
    measure("a command that reads: noticed, answered, ended", asked_and_answered)
    measure("a command that prints 7 MB", lambda: run(command="seq 1000000"), 3)
    measure("reading that screen", lambda: client.call("shell.screen"), 5)
    measure("another call, idle", lambda: client.call("workshop.list"), 300)
    flood = threading.Thread(target=lambda: nora.call("shell.run", command="yes"))
    flood.start()
    eventually(lambda: client.call("shell.sessions")["main"] == "running")
    measure(
        "another call, while `yes` floods a terminal", lambda: client.call("workshop.list"), 300
    )
    client.call("shell.interrupt")
    flood.join()
    held = sum(p.memory_full_info().pss for p in nora.part("surfaces").children(recursive=True))
    print(f"an open session holds {held / 2**20:.1f} MiB")


def files(client):
    read = partial(client.call, "shell.read_file")
    measure("a file by its path", lambda: read(file="few/notes.txt"))
    measure("the last line of a 100 MB file", lambda: read(file="few/large.log", last_lines=1))
    measure(f"a file by its spoken name, among {FILES:,}", lambda: read(file="notes"), 3)


def workshop(client):
    define = partial(client.call, "workshop.define", description="A trial.")
    client.call("workshop.define_check", name="check", probe="shell.sessions")
    measure("a check", lambda: client.call("workshop.check"))
    measure("defining and trying code", lambda: define(name="one", code="def run(): return 1"))
    measure("running code", lambda: client.call("workshop.one"))
    define(name="many", code=FAN_OUT, example={"n": 1})
    measure("running code that makes 500 calls", lambda: client.call("workshop.many", n=500), 3)
    for number in range(190):
        client.call("workshop.define_check", name=f"check {number}", probe="shell.sessions")
    check = partial(client.call, "workshop.define_check", name="last", probe="shell.sessions")
    measure("defining a check beside 190 others", check, 10)


def main():
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        (root / "few").mkdir()
        (root / "few/notes.txt").write_text("milk\n")
        (root / "few/large.log").write_text("a line of a log file\n" * 5_000_000)
        for number in range(FILES):
            (folder := root / f"many/{number // 100}").mkdir(parents=True, exist_ok=True)
            (folder / f"IMG_{number}.jpg").touch()
        print(f"{psutil.cpu_count()} cores, load {psutil.getloadavg()[0]:.1f}")
        settings = SETTINGS.format(port=free_port(), root=root)
        with Appliance(root / "home", settings) as nora, nora.start().client() as client:
            shell(nora, client)
            files(client)
            workshop(client)


if __name__ == "__main__":
    main()
