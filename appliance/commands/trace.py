"""Show the timeline of one request: heard, decided, called, said. Nora need not be running.

nora trace
nora trace --list
nora trace g12
nora trace cameras
"""

import json
import math
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from itertools import islice
from typing import Any

from appliance.state import owners_cell
from appliance.terminal import show
from nora.cell import Cell, Entry
from nora.errors import BadInput
from nora.policy import CORE
from nora.redaction import redact

LISTED = 20
LONGEST_DETAIL = 160
JUST_BEFORE = 20  # Entries: the Voice may trace its hearing before the intent is written.
_NAMES = {"decision": "decided", "said": "spoke", "heard": "timed", "verdict": "governed"}

Moment = tuple[float, str, str]


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("which", nargs="*", help="a request's number, a goal's id, or some words")
    parser.add_argument("--list", action="store_true", help="the latest requests, with numbers")


def run(args: Namespace) -> None:
    cell = owners_cell()
    if args.list:
        latest = list(islice(_requests(cell), LISTED))
        rows = (f"{e.seq:<8} {_clock(e.at)}  {_words(e)}" for e in reversed(latest))
        show("\n".join(rows) or "No requests yet.")
        return
    request = _find(cell, " ".join(args.which))
    show(f"Request {request.seq}, {_clock(request.at)}")
    for at, what, detail in sorted(_moments(cell, request), key=lambda moment: moment[0]):
        show(redact(f"{at - request.at:+9.3f} s  {what:<9}{detail}"))


def _requests(cell: Cell) -> Iterator[Entry]:
    """Latest first, without the half-heard speech that the Supervisor left."""
    receipts, left = cell.backwards("receipts"), set()
    read_back_to = math.inf
    for entry in cell.backwards("intents"):
        while read_back_to > entry.seq and (receipt := next(receipts, None)):
            read_back_to = receipt.seq
            if receipt.value.get("deferred"):
                left.add(receipt.value["intent"])
        if entry.seq not in left and not entry.value["retracts"]:
            yield entry


def _find(cell: Cell, which: str) -> Entry:
    goal = cell.get(f"goals/{which}") if which else None
    while goal and goal["parent"]:
        goal = cell.get(f"goals/{goal['parent']}")
    number = str(goal["origin"]) if goal else which
    numbered = (
        (e for e in _requests(cell) if str(e.seq) == number) if number.isdigit() else iter(())
    )
    worded = (entry for entry in _requests(cell) if which.casefold() in _words(entry).casefold())
    if found := next(numbered, None) or next(worded, None):
        return found
    raise BadInput(
        f"No request matches {which}. See: nora trace --list" if which else "No requests yet"
    )


def _moments(cell: Cell, request: Entry) -> Iterator[Moment]:
    def later(stream: str) -> list[Entry]:
        return cell.read(stream, after=request.seq - JUST_BEFORE)

    yield (
        request.at,
        "heard" if request.value["via"] == "voice" else "typed",
        f'"{_words(request)}"',
    )
    goals = {
        g for e in later("receipts") if e.value["intent"] == request.seq for g in e.value["goals"]
    }
    for subcell in cell.subcells():  # Parents come first.
        if subcell["parent"] in goals:
            goals.add(subcell["id"])

    def ours(stream: str) -> Iterator[tuple[float, dict[str, Any]]]:
        for entry in later(stream):
            value = entry.value if entry.writer in CORE else {}  # A surface may trace anything.
            of_a_goal = str(value.get("goal")) in goals and entry.seq > request.seq
            if of_a_goal or value.get("intent") == request.seq:
                yield entry.at, value

    for at, event in ours("trace"):
        details = {k: v for k, v in event.items() if k not in ("event", "intent") and v}
        if calls := details.get("calls"):
            yield at, "called", f"{', '.join(map(str, calls))} for {details.get('goal')}"
        else:
            name = str(event.get("event"))
            yield at, _NAMES.get(name, name), _brief(details)
    for at, seen in ours("observations"):
        outcome = seen.get("error") or _brief(seen.get("value"))
        yield at, "failed" if seen.get("error") else "result", f"{seen['source']}: {outcome}"
    for at, line in ours("say"):
        yield at, "asked" if line["kind"] == "ask" else "said", f'"{line["text"]}"'


def _words(request: Entry) -> str:
    value = request.value
    return str(value["text"] or value["effector"] or f"{value['verb']} {value['goal']}")


def _brief(value: Any) -> str:
    if isinstance(value, dict):
        text = ", ".join(
            f"{key} {_brief(inner)}" for key, inner in value.items() if inner is not None
        )
    elif isinstance(value, list):
        text = ", ".join(map(_brief, value))
    else:
        text = (
            value
            if isinstance(value, str)
            else json.dumps(round(value, 3) if isinstance(value, float) else value)
        )
    text = " ".join(redact(text).split())
    return text if len(text) <= LONGEST_DETAIL else text[:LONGEST_DETAIL] + "…"


def _clock(at: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(at))
