"""Many requests to one Nora, and a year of retention on a held clock.

python -m benchmarks.soak --requests 10000
"""

import argparse
import statistics
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from nora.cell import Cell, retention
from nora.settings.data import DataSettings
from tests.support.appliance import Appliance
from tests.support.desk import Desk
from tests.support.kettle import plugged_in

SPOKEN = [
    "what time is it",
    "is 127.0.0.{n} up",
    "remember that the ladder is in room {n}",
    "where is the ladder",
    "set a timer for {n} hours",
    "cancel the timer",
    "frobnicate widget {n}",
]
REQUESTS_A_CONNECTION = 20


class Sample(NamedTuple):
    requests: int
    memory_mib: float
    descriptors: int
    threads: int
    median_ms: float
    cpu_ms: float  # For each request. Unlike its latency, this hardly depends on other load.
    cell_mb: float


def cell_megabytes(home):
    return sum(path.stat().st_size for path in Path(home).glob("cell.db*")) / 1e6


def spent(processes):
    return sum(sum(process.cpu_times()[:2]) for process in processes)


def ask(client, number):
    start, turn = time.perf_counter(), number % (len(SPOKEN) + 1)
    if turn == len(SPOKEN):
        client.call("voice.request", effector="kettle.boil", args={"cup": str(number)})
    else:
        assert client.say(SPOKEN[turn].format(n=number % 20 + 1), wait=True)
    return 1000 * (time.perf_counter() - start)


def soak(folder, requests, samples, megabytes):
    settings = f"[display]\nport = 0\n[data]\nmegabytes = {megabytes}"
    with Appliance(folder / "home", settings, environment=plugged_in(folder)) as nora:
        processes, step = nora.start().processes(), requests // samples
        for first in range(0, requests, step):
            times, before = [], spent(processes)
            for batch in range(first, first + step, REQUESTS_A_CONNECTION):
                with nora.client() as client:
                    times += [ask(client, batch + n) for n in range(REQUESTS_A_CONNECTION)]
            yield Sample(
                first + step,
                sum(process.memory_full_info().pss for process in processes) / 2**20,
                sum(process.num_fds() for process in processes),
                sum(process.num_threads() for process in processes),
                statistics.median(times),
                1000 * (spent(processes) - before) / len(times),
                cell_megabytes(nora.home),
            )


def year(folder, days, requests_a_day):
    """The cell's used bytes at the end of each day, with the real Supervisor and retention."""
    desk, limits = Desk(folder), DataSettings()
    desk.offer("kettle.boil", "changes")
    keeper = Cell.open(desk.home, "data").store
    for _ in range(days):
        for number in range(requests_a_day // 2):
            desk.say("what time is it")
            desk.say("", effector="kettle.boil", args={"cup": str(number)})
            desk.emit("result", "boiled")
        desk.calls.clear()
        desk.wait(retention.DAY)
        now = time.time() + desk.skipped
        retention.prune(keeper, now, limits.days, int(limits.megabytes * 1e6))
        yield retention.used_bytes(keeper)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--requests", type=int, default=2_000)
    parser.add_argument("--megabytes", type=float, default=4, help="small, so that it is reached")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        print("".join(f"{name:>13}" for name in Sample._fields))
        for sample in soak(Path(folder), args.requests, 10, args.megabytes):
            print("".join(f"{round(value, 1):>13}" for value in sample), flush=True)
        sizes = list(year(Path(folder, "year"), 365, 20))
    days = (10, 30, 60, 180, 365)
    print("A year at 20 requests a day:", *(f"day {d}: {sizes[d - 1] / 1e6:.2f} MB;" for d in days))


if __name__ == "__main__":
    main()
