"""The process in which cameras are probed. It runs only while there is something to probe.

Video is kept out of the surfaces' process: this one yields the processor to speech, gives its
memory back when it ends, and can crash on a bad stream alone. Requests and answers are lines of
JSON on its standard streams, so no password is ever an argument.
"""

import asyncio
import json
import logging
import os
import resource
import signal
import sys
import warnings
from typing import Any

from surfaces.cameras.camera import Camera
from surfaces.cameras.diagnosis import diagnose
from surfaces.cameras.fair_loop import FairLoop

NICENESS = 5


async def _answer(number: int, camera: dict[str, Any], **options: Any) -> None:
    try:
        found = await diagnose(Camera(**camera), **options)
    except Exception as error:  # Its text may quote the URL.
        logging.error("nora: the probe of %s hit a %s", camera["name"], type(error).__name__)
        found = {"verdict": "unknown", "detail": "my probe hit a fault"}
    print(json.dumps([number, found]), flush=True)


async def _serve() -> None:
    requests, tasks = asyncio.StreamReader(), dict[int, asyncio.Task[None]]()
    protocol = asyncio.StreamReaderProtocol(requests)
    await asyncio.get_running_loop().connect_read_pipe(lambda: protocol, sys.stdin)
    async for line in requests:
        number, request = json.loads(line)
        tasks = {key: task for key, task in tasks.items() if not task.done()}
        if request:
            tasks[number] = asyncio.create_task(_answer(number, **request))
        elif number in tasks:
            tasks[number].cancel()
    os._exit(0)  # Threads may be stuck on a camera or on DNS.


if __name__ == "__main__":
    os.nice(NICENESS)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # A core would hold the passwords.
    warnings.simplefilter("ignore")  # The video library lists the options that it had no use for.
    FairLoop().run_until_complete(_serve())
