"""An event loop whose clock stands still while its process is kept off the processor.

The worker gives way to speech. Time that it loses so is not the camera's, and must not make a
healthy one look hung.
"""

import asyncio
import time

TICK_SECONDS, LONGEST_STEP_SECONDS = 0.05, 0.1


class FairLoop(asyncio.SelectorEventLoop):
    def __init__(self) -> None:
        super().__init__()
        self._real = self._fair = time.monotonic()
        self._tick()

    def time(self) -> float:
        real = time.monotonic()
        self._real, self._fair = real, self._fair + min(real - self._real, LONGEST_STEP_SECONDS)
        return self._fair

    def _tick(self) -> None:
        """So that a long step can only mean that the process was not running."""
        self.call_later(TICK_SECONDS, self._tick)
