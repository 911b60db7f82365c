"""Talk to the running Nora at a prompt, with results as they come. Ctrl-D leaves."""

import sys
import threading
from argparse import Namespace
from contextlib import suppress

from appliance.terminal import show
from nora.bus.wire import Call
from nora.client import TERMINAL, Nora
from nora.errors import CallFailed, NoraError


def run(_: Namespace) -> None:
    interactive = sys.stdin.isatty()
    prompt = "you> " if interactive else ""
    following = threading.Event()

    def print_line(progress: dict[str, str]) -> None:
        following.set()
        if progress["text"] and interactive:
            print("\r\033[K", end="")
            show(f"nora> {progress['text']}")
            print(prompt, end="", flush=True)
        elif progress["text"]:
            show(progress["text"])

    def follow() -> None:
        while True:  # The Voice may be restarting.
            with suppress(NoraError), Nora(conversation=TERMINAL) as listener:
                listener.run(Call("voice.follow"), print_line)
            threading.Event().wait(1)

    with Nora(conversation=TERMINAL) as nora, suppress(EOFError):
        threading.Thread(target=follow, daemon=True).start()
        following.wait(5)
        while (text := input(prompt).strip()) not in ("exit", "quit"):
            try:
                # A script has no later prompt at which to see the result, so it waits for it.
                if text:
                    nora.call("voice.say", text=text, patient=not interactive)
            except CallFailed as failure:
                show(f"nora: {failure}")
    threading.Event().wait(0.05)  # The last line travels on the other connection.
