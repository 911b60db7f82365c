"""A picture of the page, taken with Chromium."""

import asyncio
import json
import os
import shutil
import signal
from contextlib import suppress
from tempfile import TemporaryDirectory
from typing import Any

from nora.errors import CallFailed
from nora.home import Home
from surfaces.display.gate import Token

PROGRAMS = ("chromium", "chromium-browser", "google-chrome")
FLAGS = (
    "--headless",
    "--disable-gpu",
    "--no-first-run",
    "--hide-scrollbars",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    *(["--no-sandbox"] if os.geteuid() == 0 else []),  # As root it does not start otherwise.
)
# Chromium takes orders on descriptor 3, and answers on 4.
ON_ITS_PIPES = ("sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null', "sh")
MAX_MESSAGE_BYTES = 32_000_000
# A custom widget draws itself a moment after the page has loaded.
DRAWN = """new Promise((done) => {
  const linger = () => setTimeout(done, document.querySelector("iframe") ? 1000 : 100);
  document.readyState === "complete" ? linger() : addEventListener("load", linger);
})"""


def chromium() -> str | None:
    return next(filter(None, map(shutil.which, PROGRAMS)), None)


async def photograph(url: str, width: int, height: int) -> str:
    """A `data:` URL."""
    if (program := chromium()) is None:
        raise CallFailed("A screenshot needs Chromium. Run: sudo apt install chromium")
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        browser = await asyncio.create_subprocess_exec(
            *ON_ITS_PIPES,
            program,
            *FLAGS,
            f"--user-data-dir={folder}",
            "--remote-debugging-pipe",
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.DEVNULL,
            limit=MAX_MESSAGE_BYTES,
            process_group=0,
        )
        try:
            picture = await _Tab(browser).picture(Token(Home()).link(url), width, height)
        except (asyncio.IncompleteReadError, asyncio.LimitOverrunError):
            raise CallFailed("Chromium took no picture") from None
        finally:
            with suppress(ProcessLookupError):
                os.killpg(browser.pid, signal.SIGKILL)
            await browser.wait()
    return f"data:image/png;base64,{picture}"


class _Tab:
    """Driven by the DevTools protocol, since any user could read a link among the arguments."""

    def __init__(self, browser: asyncio.subprocess.Process) -> None:
        assert browser.stdin and browser.stdout
        self._orders, self._news = browser.stdin, browser.stdout
        self._session: dict[str, str] = {}

    async def picture(self, link: str, width: int, height: int) -> str:
        target = await self._ask("Target.createTarget", url="about:blank")
        self._session = await self._ask("Target.attachToTarget", **target, flatten=True)
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        await self._ask("Emulation.setDeviceMetricsOverride", **size)
        await self._ask("Page.navigate", url=link)
        await self._ask("Runtime.evaluate", expression=DRAWN, awaitPromise=True)
        return str((await self._ask("Page.captureScreenshot"))["data"])

    async def _ask(self, method: str, **params: Any) -> Any:
        order = {"id": 1, "method": method, "params": params} | self._session
        self._orders.write(json.dumps(order).encode() + b"\0")
        while "id" not in (reply := json.loads((await self._news.readuntil(b"\0"))[:-1])):
            pass
        if "error" in reply:
            raise CallFailed(f"Chromium took no picture: {reply['error']['message']}")
        return reply["result"]
