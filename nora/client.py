"""Nora from Python.

with Nora() as nora:
    check = nora.start("check the cameras")
    check.amend("skip the garage one")
    print(check.wait()["outcome"])
"""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, Self

from nora.bus.caller import Caller
from nora.bus.wire import Call, EffectorSpec, Event
from nora.errors import CallFailed
from nora.home import Home
from nora.policy import OWNER, VIEWER

TERMINAL = "terminal"
CONNECT_SECONDS = 5
GRACE_SECONDS = 5  # Beyond an effector's own limit, for a surface that has frozen.


class Nora:
    """A connection to the running Nora. With `read_only`, the broker refuses every change.

    Each is a conversation of its own, unless it names one to share: `nora say`'s is "terminal".
    """

    def __init__(
        self, home: Path | str | None = None, read_only: bool = False, conversation: str = ""
    ) -> None:
        self._conversation = conversation
        self._inbox: SimpleQueue[Callable[[], None]] = SimpleQueue()
        member = VIEWER if read_only else OWNER
        self._caller = Caller(Home(home), member, lambda f, *a: self._inbox.put(partial(f, *a)))
        self._caller.open()
        self._pump(lambda: self._caller.connected, CONNECT_SECONDS, "The bus")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._caller.close()

    @property
    def effectors(self) -> dict[str, EffectorSpec]:
        while not self._inbox.empty():
            self._inbox.get()()
        return self._caller.effectors

    def say(self, text: str, wait: bool = False) -> str:
        """The reply. With `wait`, everything said until the work ends or asks."""
        return " ".join(self.call("voice.say", text=text, wait=wait)["lines"])

    def ask(self, text: str) -> str:
        """Like `say` with `wait`, but nothing can be changed by it."""
        return " ".join(self.call("voice.ask", text=text)["lines"])

    def start(self, text: str) -> "Handle":
        reply = self.call("voice.say", text=text)
        if not reply["goals"]:
            raise CallFailed(f"That started no work. Nora said: {' '.join(reply['lines'])}")
        return self.handle(reply["goals"][0])

    def handle(self, goal_id: str) -> "Handle":
        """A handle on any goal, also one from before a restart."""
        return Handle(self, goal_id)

    def call(self, effector: str, /, **args: Any) -> Any:
        return self.run(Call(effector, args))

    def run(
        self,
        call: Call,
        on_progress: Callable[[Any], None] = lambda _: None,
        answer: Callable[[str], str] | None = None,
    ) -> Any:
        """One call, with its progress and questions. An exception here cancels it."""
        events: list[Event] = []
        call.conversation = call.conversation or self._conversation
        spec = self.effectors.get(call.effector)
        patience = spec.timeout + GRACE_SECONDS if spec and spec.timeout else None
        self._caller.send(call, events.append)
        try:
            while True:
                self._pump(lambda: bool(events), patience, call.effector)
                if (event := events.pop(0)).final:
                    break
                if event.kind == "progress":
                    on_progress(event.value)
                elif answer is None:
                    raise CallFailed(f"{call.effector} needs to know: {event.value['text']}")
                else:
                    call.answer(event.value["text"], answer(event.value["text"]))
                    self._caller.send(call, events.append)
        except BaseException:
            self._caller.cancel(call)
            raise
        return event.result()

    def _pump(self, done: Callable[[], bool], seconds: float | None, what: str) -> None:
        start = time.monotonic()
        while not done():
            left = None if seconds is None else max(0, start + seconds - time.monotonic())
            try:
                self._inbox.get(timeout=left)()
            except Empty:
                raise CallFailed(f"{what} did not answer", "timeout") from None


class Handle:
    """One goal. Each steering method returns Nora's reply, once the Supervisor has applied it."""

    def __init__(self, nora: Nora, goal_id: str) -> None:
        self._nora, self.id = nora, goal_id
        self._question = ""

    def amend(self, text: str) -> str:
        return self._steer("amend", text)

    def answer(self, text: str) -> str:
        """It is for the question that `wait` or `progress` last showed, if one did."""
        question, self._question = self._question, ""
        return self._steer("answer", text, question)

    def pause(self) -> str:
        return self._steer("pause")

    def resume(self) -> str:
        return self._steer("resume")

    def stop(self) -> str:
        return self._steer("stop")

    def progress(self) -> dict[str, Any]:
        """The goal as it stands: `status`, `progress`, `awaiting`, `findings`, `outcome`."""
        return self.wait(0)

    def wait(self, timeout: float = 3600) -> dict[str, Any]:
        """The goal once it has ended, asks or is held, or as it stands after `timeout`."""
        goal = dict(self._nora.call("voice.goal", id=self.id, wait=timeout))
        self._question = goal["awaiting"] or ""
        return goal

    def _steer(self, verb: str, text: str = "", question: str = "") -> str:
        reply = self._nora.call("voice.steer", id=self.id, verb=verb, text=text, question=question)
        return " ".join(reply["lines"])
