"""Counting real seconds down, whatever is done to the wall clock. A Pi's jumps at each boot."""

import time
from functools import cache
from pathlib import Path
from typing import NamedTuple


class Now(NamedTuple):
    wall: float
    steady: float  # Seconds since `boot`.
    boot: str

    @property
    def booted_at(self) -> float:
        return self.wall - self.steady


def since_boot() -> float:
    return time.clock_gettime(time.CLOCK_BOOTTIME)


@cache
def boot_id() -> str:
    return Path("/proc/sys/kernel/random/boot_id").read_text().strip()


def read_clocks() -> Now:
    return Now(time.time(), since_boot(), boot_id())


class Deadline(NamedTuple):
    seconds: float
    after: Now

    def left(self, now: Now) -> float:
        if now.boot == self.after.boot:
            return self.seconds - (now.steady - self.after.steady)
        # Only the wall clock knows how long the power was off, and it may have started behind.
        return self.seconds - max(now.wall - self.after.wall, now.steady)
