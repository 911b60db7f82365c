"""A picture of the page, taken with Chromium."""

import asyncio
import base64
import os
import shutil
import signal
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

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


def chromium() -> str | None:
    return next(filter(None, map(shutil.which, PROGRAMS)), None)


async def photograph(url: str, width: int, height: int) -> str:
    """A `data:` URL."""
    if (program := chromium()) is None:
        raise CallFailed("A screenshot needs Chromium. Run: sudo apt install chromium")
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        picture, start = Path(folder, "page.png"), Path(folder, "start.html")
        # Any user can read a process's arguments, so the link goes in a file in this folder.
        link = Token(Home()).link(url)
        start.write_text(f'<meta http-equiv="refresh" content="0; url={link}">')
        browser = await asyncio.create_subprocess_exec(
            program,
            *FLAGS,
            f"--user-data-dir={folder}/profile",
            f"--window-size={width},{height}",
            f"--screenshot={picture}",
            "--virtual-time-budget=2000",
            start.as_uri(),
            stdout=asyncio.subprocess.DEVNULL,
            stderr=asyncio.subprocess.DEVNULL,
            process_group=0,
        )
        try:
            status = await browser.wait()
        finally:
            with suppress(ProcessLookupError):
                os.killpg(browser.pid, signal.SIGKILL)
        if not picture.exists():
            raise CallFailed(f"Chromium took no picture, and ended with status {status}")
        return "data:image/png;base64," + base64.b64encode(picture.read_bytes()).decode()
