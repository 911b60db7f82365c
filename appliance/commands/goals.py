"""List every goal, ended ones included. Nora need not be running.

nora goals --json
"""

from argparse import ArgumentParser, Namespace

from appliance.state import owners_cell
from appliance.terminal import show, show_json

FIELDS = ("id", "title", "done_when", "status", "parent", "outcome")


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true")


def run(args: Namespace) -> None:
    stored = owners_cell().items("goals/")
    goals = [{field: item.value[field] for field in FIELDS} for item in stored]
    if args.json:
        show_json(goals)
    else:
        rows = (f"{g['id']:<6} {g['status']:<10} {g['title']}  [{g['done_when']}]" for g in goals)
        show("\n".join(rows) or "No goals yet.")
