"""How full and how busy this machine is."""

import os
import time
from contextlib import suppress
from typing import Any

_IMAGES = ("squashfs", "iso9660", "erofs")  # Always full, and no cause for worry.


def measure() -> dict[str, Any]:
    import psutil

    memory = psutil.virtual_memory()
    sensors = [s.current for chip in psutil.sensors_temperatures().values() for s in chip]
    return {
        "disks": _disks(),
        "memory": {"total": memory.total, "free": memory.available, "percent": memory.percent},
        "load": [round(load, 2) for load in os.getloadavg()],
        "cores": os.cpu_count(),
        "celsius": max(sensors, default=None),
        "uptime_seconds": round(time.clock_gettime(time.CLOCK_BOOTTIME)),
    }


def _disks() -> list[dict[str, Any]]:
    import psutil

    mounted = [p for p in psutil.disk_partitions() if p.fstype not in _IMAGES]
    # One entry for each device, however often it is mounted: the shortest path is set last.
    by_device = {p.device: p.mountpoint for p in sorted(mounted, key=lambda p: -len(p.mountpoint))}
    disks = []
    for mount in sorted({"/", *filter(os.path.isdir, by_device.values())}):
        with suppress(OSError):
            use = psutil.disk_usage(mount)
            disks.append(
                {"mount": mount, "total": use.total, "free": use.free, "percent": use.percent}
            )
    return disks
