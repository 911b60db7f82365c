"""Start-up, whole commands, and what an idle Nora costs.

python -m benchmarks.appliance
"""

import statistics
import tempfile
import time
import wave
from pathlib import Path

import psutil

from benchmarks.soak import spent, year
from nora.cell import Cell, retention
from nora.home import Home
from tests.support.appliance import Appliance

IDLE_SECONDS = 45
COMMANDS = [("say", "what time is it"), ("goals",), ("status",), ("trace",)]


def median_ms(action, times):
    def timed():
        start = time.perf_counter()
        action()
        return 1000 * (time.perf_counter() - start)

    return statistics.median(timed() for _ in range(times))


def written(processes):
    return sum(process.io_counters().write_bytes for process in processes)


def retention_bytes_a_day(folder):
    """What it costs to remove one busy day's history."""
    list(year(folder, 2, 200))
    store, me = Cell.open(Home(folder), "data").store, [psutil.Process()]
    store.run("PRAGMA wal_checkpoint(TRUNCATE)")
    before = written(me)
    for quarter in range(1, 5):
        retention.prune(store, time.time() + quarter * retention.DAY / 8, 0.1, 10**9)
        store.run("PRAGMA wal_checkpoint")
    return written(me) - before


def main():
    with tempfile.TemporaryDirectory() as folder, Appliance(Path(folder, "home")) as nora:
        with wave.open(silence := f"{folder}/silence.wav", "wb") as recording:
            recording.setparams((1, 2, 16_000, 0, "NONE", ""))
            recording.writeframes(bytes(320_000))
        nora.start()
        hearing = ("--mic", silence, "--speaker", f"{folder}/out.wav")
        print(f"Warm start, with speech: {median_ms(lambda: nora.restart(*hearing), 5):.0f} ms")
        print(f"Warm start, --no-audio: {median_ms(nora.restart, 5):.0f} ms")
        with nora.client() as client:
            for _ in range(100):
                client.say("is 127.0.0.1 up", wait=True)
        for command in COMMANDS:
            print(f"nora {command[0]}: {median_ms(lambda c=command: nora.command(*c), 21):.0f} ms")
        time.sleep(3)
        processes = nora.processes()
        cpu, wrote = spent(processes), written(processes)
        time.sleep(IDLE_SECONDS)
        cpu, wrote = spent(processes) - cpu, written(processes) - wrote
        print(f"Idle without audio: {100 * cpu / IDLE_SECONDS:.2f}% of a core")
        print(f"Idle writes: {wrote * retention.DAY / IDLE_SECONDS / 1e6:.2f} MB a day")
        removal = retention_bytes_a_day(Path(folder, "day"))
        print(f"Retention of a day of 200 requests: {removal / 1e6:.2f} MB written")
        memory = processes[0].memory_full_info()
        print(f"The launcher: {memory.pss / 2**20:.1f} MiB PSS, {memory.rss / 2**20:.1f} MiB RSS")


if __name__ == "__main__":
    main()
