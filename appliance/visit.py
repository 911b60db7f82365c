"""A short look at the bus, as any member: whether the login works, and which surfaces are there."""

from functools import partial
from queue import Empty, SimpleQueue
from typing import Any

from nora.bus.caller import Caller
from nora.bus.endpoint import Endpoint
from nora.bus.wire import surface_of
from nora.errors import NoraError
from nora.home import Home
from nora.policy import VIEWER

ANSWER_SECONDS = 5


def surfaces_at(home: Home, endpoint: Endpoint) -> set[str]:
    inbox: SimpleQueue[Any] = SimpleQueue()
    member = min(endpoint.logins) if endpoint.machine else VIEWER
    caller = Caller(home, member, lambda f, *args: inbox.put(partial(f, *args)), endpoint)
    caller.open()
    try:
        while not caller.connected:
            callback = inbox.get(timeout=ANSWER_SECONDS)
            if caller.refusal:
                raise NoraError(
                    f"The broker refused the login of {member}: it is unknown or revoked"
                )
            callback()
        return set(map(surface_of, caller.effectors))
    except Empty:
        raise NoraError("The broker did not answer") from None
    finally:
        caller.close()


def present_surfaces(home: Home) -> set[str]:
    """Empty if the bus cannot be reached."""
    try:
        return surfaces_at(home, Endpoint.load(home))
    except NoraError:
        return set()
