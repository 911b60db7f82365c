"""What the Voice, the Supervisor and the surfaces share as processes."""

import asyncio
import logging
import os
import signal
import socket
import sys
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any

from nora.errors import NoraError
from nora.home import Home
from nora.redaction import redact
from nora.settings import Settings


class _Redacting(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return redact(super().format(record))


def notify_ready() -> None:
    """systemd's protocol, which the launcher speaks too."""
    if address := os.environ.get("NOTIFY_SOCKET"):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as notifier:
            notifier.sendto(b"READY=1", address.replace("@", "\0", 1))


def run_process(main: Callable[[Settings], Coroutine[Any, Any, None]]) -> None:
    """Run until `main` returns or SIGTERM cancels it. A NoraError is one line and EX_CONFIG."""
    handler = logging.StreamHandler()
    handler.setFormatter(_Redacting("nora: %(message)s"))
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The launcher stops us, in order.

    async def until_terminated() -> None:
        task = asyncio.create_task(main(Settings.load(Home())))
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)
        with suppress(asyncio.CancelledError):
            await task

    try:
        asyncio.run(until_terminated())
    except NoraError as error:
        logging.error("%s", error)
        sys.exit(os.EX_CONFIG)
