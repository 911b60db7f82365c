"""The open sessions, by name."""

import asyncio
from collections.abc import Callable

from nora.errors import CallFailed
from surfaces.shell.session import Session
from surfaces.shell.terminal import State

MOST_SESSIONS = 8
IDLE_SECONDS = 3600


class Sessions:
    def __init__(self, start: Callable[[], Session]) -> None:
        self._start = start
        self._open: dict[str, Session] = {}
        self._expiries: dict[str, asyncio.TimerHandle] = {}

    @property
    def live(self) -> dict[str, Session]:
        return {name: session for name, session in self._open.items() if not session.exited}

    def existing(self, name: str) -> Session:
        if name not in self.live:
            raise CallFailed(f"No session called {name} is open", "invalid")
        return self.opened(name)

    def opened(self, name: str) -> Session:
        if name not in (live := self.live):
            if len(live) >= MOST_SESSIONS:
                raise CallFailed(f"Close a session first: {', '.join(live)} are open", "refused")
            self._open = live | {name: self._start()}
        self._renew(name)
        return self._open[name]

    def _renew(self, name: str) -> None:
        if earlier := self._expiries.get(name):
            earlier.cancel()
        loop = asyncio.get_running_loop()
        self._expiries[name] = loop.call_later(IDLE_SECONDS, self._expire, name)

    def _expire(self, name: str) -> None:
        del self._expiries[name]
        if session := self.live.get(name):
            if session.turn.locked() or session.state == State.RUNNING:
                self._renew(name)
            else:
                session.end()
