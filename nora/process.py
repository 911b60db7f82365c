"""What the Voice, the Supervisor and the surfaces share as processes."""

import asyncio
import gc
import logging
import os
import signal
import sys
import time
from collections.abc import Callable, Coroutine
from contextlib import closing, suppress
from typing import Any

from nora import memory, watchdog
from nora.cell import recovery
from nora.cell.wake import RESTART, Doorbell
from nora.errors import CellGone, DiskFull, NoraError
from nora.home import Home
from nora.redaction import redact
from nora.settings import Settings

LOG_WINDOW_SECONDS = 3600
LOG_LINES, LOG_REPEATS = 100, 3  # In one window: from one place in the code, and of one text.
Main = Callable[[Settings], Coroutine[Any, Any, None]]


class _Redacting(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return redact(super().format(record))


class Collapsing(logging.Filter):
    """Lets each kind of message through a few times an hour, so that no fault fills the disk."""

    def __init__(self) -> None:
        self._passed: dict[tuple[str, int], list[str]] = {}
        self._since = time.monotonic()

    def filter(self, record: logging.LogRecord) -> bool:
        if time.monotonic() - self._since > LOG_WINDOW_SECONDS:
            self._passed, self._since = {}, time.monotonic()
        passed = self._passed.setdefault((record.pathname, record.lineno), [])
        text = record.getMessage()
        if len(passed) >= LOG_LINES or passed.count(text) >= LOG_REPEATS:
            return False
        passed.append(text)
        return True


def notify_ready() -> None:
    watchdog.notify("READY=1")
    gc.collect()
    gc.freeze()  # Or a full collection would now and then hold up a reply.
    memory.give_back()


def run_process(main: Main) -> None:
    """Run until `main` returns or SIGTERM cancels it. A NoraError is one line and EX_CONFIG."""
    handler = logging.StreamHandler()
    handler.setFormatter(_Redacting("nora: %(message)s"))
    handler.addFilter(Collapsing())
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The launcher stops us, in order.
    try:
        sys.exit(asyncio.run(_supervised(main, Home())))
    except CellGone:
        sys.exit(os.EX_TEMPFAIL)
    except NoraError as error:
        watchdog.report(redact(str(error)))
        sys.exit(os.EX_IOERR if isinstance(error, DiskFull) else os.EX_CONFIG)


async def _supervised(main: Main, home: Home) -> int:
    home.create()
    recovery.ensure_sound(home)
    task, status = asyncio.create_task(main(Settings.load(home))), 0

    def start_again() -> None:
        nonlocal status
        status = os.EX_TEMPFAIL
        task.cancel()

    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)
    asyncio.get_running_loop().set_exception_handler(_unless_replaced)
    _feed_watchdog()
    name = sys.modules["__main__"].__package__ or "main"
    with closing(Doorbell(home, name, RESTART, start_again)), suppress(asyncio.CancelledError):
        await task
    return status


def _unless_replaced(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    """After a restore, callbacks meet the old cell until the process has started again."""
    if not isinstance(context.get("exception"), CellGone):
        loop.default_exception_handler(context)


def _feed_watchdog() -> None:
    """From the event loop, so that a loop that is stuck starves it."""
    if seconds := watchdog.interval():
        if stalled := watchdog.stalled():
            logging.error("No progress in %s", ", ".join(stalled))
        else:
            watchdog.notify("WATCHDOG=1")
        asyncio.get_running_loop().call_later(seconds, _feed_watchdog)
