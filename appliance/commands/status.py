"""Show how Nora is: its parts, paired machines, open goals and storage.

The exit status is 3 if Nora is not running, and 1 if a part of it is missing.
"""

from argparse import ArgumentParser, Namespace
from typing import Any

from appliance.state import running_processes
from appliance.terminal import show, show_json
from appliance.visit import present_surfaces
from nora.bus.endpoint import Endpoint
from nora.cell import Cell, retention
from nora.cell.store import free_bytes
from nora.home import Home
from nora.pairings import Pairings
from nora.policy import OWNER

NOT_RUNNING = 3
LINK = "`nora display` prints its link"
OPEN = ("active", "waiting", "asking", "paused", "suspended")


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true")


def run(args: Namespace) -> int:
    home = Home()
    bus, processes = Endpoint.find(home), running_processes(home)
    state: dict[str, Any] = {"home": str(home.root), "processes": processes}
    surfaces = present_surfaces(home)
    if bus.machine:
        state |= {
            "joined": f"{bus.host} as {bus.machine}",
            "connected": set(bus.logins) <= surfaces,
        }
    else:
        state |= _device(home, surfaces)
    if args.json:
        show_json(state)
    else:
        show("\n".join(_lines(state)))
    if not any(processes.values()):
        return NOT_RUNNING
    return 0 if all(processes.values()) and state.get("connected", True) else 1


def _device(home: Home, surfaces: set[str]) -> dict[str, Any]:
    cell, machines = Cell.open(home, OWNER), Pairings(home).machines
    goals = (item.value for item in cell.items("goals/", OPEN))
    return {
        "voice": cell.get("voice/state") if "voice" in surfaces else None,
        "surfaces": sorted(surfaces),
        "display": cell.get("world/display/page") if "display" in surfaces else None,
        "paired": {name: set(logins) <= surfaces for name, logins in machines.items()},
        "goals": [{key: goal[key] for key in ("id", "status", "title")} for goal in goals],
        "stored_bytes": retention.used_bytes(cell.store),
        "free_bytes": free_bytes(home),
    }


def _lines(state: dict[str, Any]) -> list[str]:
    down = [name for name, up in state["processes"].items() if not up]
    if len(down) == len(state["processes"]):
        headline = "Nora is not running. Start it with: nora run"
    elif down:
        headline = f"Nora is running without: {', '.join(down)}. For the cause, run: nora doctor"
    else:
        headline = "Nora is running."
    rows = [("Home", state["home"])]
    if "joined" in state:
        rows.append(("Joined", f"{state['joined']}, {_link(state['connected'])}"))
    else:
        page = state["display"] or {}
        rows += [
            ("Voice", state["voice"]),
            ("Surfaces", ", ".join(state["surfaces"])),
            ("Display", f"{page['url']} ({LINK})" if "url" in page else page.get("fault")),
            *(("Paired", f"{name}, {_link(up)}") for name, up in state["paired"].items()),
            *(("Goal", "{id} {status}: {title}".format(**goal)) for goal in state["goals"]),
            (
                "Storage",
                f"{state['stored_bytes'] / 1e6:.1f} MB, {state['free_bytes'] / 1e6:,.0f} MB free",
            ),
        ]
    return [headline, *(f"{label:<9} {value}" for label, value in rows if value)]


def _link(up: bool) -> str:
    return "connected" if up else "not connected"
