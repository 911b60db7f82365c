"""Try Nora in a small simulated home, apart from your own settings and data.

nora demo
nora demo --no-audio
"""

import os
import signal
import sys
from argparse import ArgumentParser, Namespace
from contextlib import ExitStack, closing
from pathlib import Path

from appliance.commands import chat
from nora.boards.model import PAGE
from nora.cell import Cell
from nora.errors import NoraError
from nora.policy import VIEWER
from nora.settings.display import DisplaySettings
from surfaces.display.gate import Token

SCRIPT = (
    ("Check the cameras", "one of them hangs, so this takes a while"),
    ("What model is the garden camera?", "ask while it works"),
    ("Put that on a board", "once it has reported"),
    ("Make the offline ones red", "the same board changes"),
    ("Which ones were offline again?", ""),
    ("Why isn't the shed camera working?", ""),
    ("Add the garden camera to the board", "a live picture"),
    ("Turn on the desk lamp", ""),
    ("Turn on the pond pump", "it never answers, and Nora says so"),
)


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--no-audio", action="store_true", help="type, even with a sound card")
    usual = DisplaySettings().port
    parser.add_argument("--port", type=int, default=usual, help="the page's port, if it is free")


def run(args: Namespace) -> None:
    from appliance.demo.home import simulated_home, start_nora  # It loads the video library.

    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: sys.exit())
    with ExitStack() as running:
        home = running.enter_context(simulated_home(args.port))
        nora = None if args.no_audio else start_nora(running, home.root, [])
        if nora is None and not args.no_audio:
            print("Going on without sound.", flush=True)
        if (nora := nora or start_nora(running, home.root, ["--no-audio"])) is None:
            raise NoraError("The demo's Nora did not start")
        with closing(Cell.open(home, VIEWER)) as cell:
            page = cell.get(PAGE)
            hears = cell.get("voice/state") in ("idle", "listening", "speaking")
        link = Token(home).link(page["url"]) if "url" in page else page["fault"]
        print(_welcome(link, home.root, hears), flush=True)
        if os.path.samestat(os.fstat(0), Path(os.devnull).stat()):
            nora.wait()  # With no keyboard, the page is the way in.
        else:
            os.environ["NORA_HOME"] = str(home.root)
            chat.run(args)


def _welcome(page: str, home: Path, hears: bool) -> str:
    how = 'Say "Nora" and one of these, or type it' if hears else "Type these"
    lines = (f"  {words:<37}{remark and f'({remark})'}".rstrip() for words, remark in SCRIPT)
    return "\n".join(
        [
            "\nThis home has eight cameras, four of them faulty, and a few lights and sensors.",
            f"Open {page} in a browser.",
            f"{how}, here or on that page:\n",
            *lines,
            f"\nOther nora commands reach it with NORA_HOME={home}",
            "Ctrl-C ends the demo and deletes that folder.\n",
        ]
    )
