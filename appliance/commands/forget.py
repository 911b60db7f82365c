"""Erase conversation, traces and ended goals, for good. Nora may be running.

Open goals stay, as does what Nora was asked to keep: facts, lists, routines, timers.

nora forget today
nora forget everything
"""

import time
from argparse import ArgumentParser, Namespace

from appliance.state import owners_cell
from nora.cell import retention


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("what", choices=["today", "everything"], type=str.lower)


def run(args: Namespace) -> None:
    store = owners_cell().store
    since = retention.start_of_today() if args.what == "today" else 0
    print(f"Erased {retention.forget(store, since, time.time())} records.")
    for copy in (*store.home.root.glob("cell.damaged-*.db"), *store.home.root.glob("*.zip")):
        print(f"{copy} is untouched, and may hold some of them.")
