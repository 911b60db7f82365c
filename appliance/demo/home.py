"""The demo's home folder, and the Nora that lives in it."""

import asyncio
import socket
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import AsyncExitStack, ExitStack, contextmanager, suppress
from pathlib import Path
from subprocess import Popen
from tempfile import TemporaryDirectory

from appliance.child import nora_in
from appliance.demo.cameras import LOOPBACK, start_cameras
from appliance.demo.devices import start_devices
from nora.home import Home

SETTINGS = """\
room = "study"

[cameras]
timeout = 8

[home]
broker = "mqtt://{host}:{broker}"

[display]
port = {page}
"""


@contextmanager
def simulated_home(page_port: int) -> Iterator[Home]:
    """A temporary folder whose settings point at simulated cameras and devices."""
    with ExitStack() as running:
        home = Home(running.enter_context(TemporaryDirectory(prefix="nora-demo-")))
        inventory: Future[str] = Future()
        threading.Thread(target=asyncio.run, args=[_film(inventory)], daemon=True).start()
        broker = start_devices(running, home.root)
        page = page_port if _is_free(page_port) else 0
        home.settings.write_text(SETTINGS.format(host=LOOPBACK, broker=broker, page=page))
        (home.root / "cameras.csv").write_text(inventory.result())
        (home.root / "hosts.csv").write_text(f"name,address\nNAS,{LOOPBACK}:{broker}\n")
        yield home


def start_nora(running: ExitStack, home: Path, flags: list[str]) -> Popen[bytes] | None:
    """None if it ended before it was ready. It has then said why."""
    nora = running.enter_context(nora_in(home, flags))
    assert nora.stdout
    return nora if b"Nora is ready\n" in nora.stdout else None


async def _film(inventory: Future[str]) -> None:
    async with AsyncExitStack() as running:
        try:
            inventory.set_result(await start_cameras(running))
        except Exception as error:
            inventory.set_exception(error)
        await asyncio.Event().wait()


def _is_free(port: int) -> bool:
    with suppress(OSError, OverflowError), socket.create_server((LOOPBACK, port)):
        return True
    return False
