"""Show the devices found in the home, and what was skipped and why. Nora need not be running.

nora devices --all
"""

from argparse import ArgumentParser, Namespace
from typing import Any

from appliance.state import broker_pid, owners_cell
from appliance.terminal import show, show_json
from nora.errors import CallFailed, NoraError
from nora.home import Home

NAMED_FOR_EACH_REASON = 5


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--all", action="store_true", help="diagnostics too, and every skipped name"
    )
    parser.add_argument("--json", action="store_true")


def run(args: Namespace) -> None:
    from nora.settings import Settings  # Other commands start faster without pydantic.
    from nora.settings.home import HomeSettings, address_of

    home = Home()
    settings = Settings.load(home)
    if not (url := settings.of(HomeSettings).broker):
        raise NoraError(
            f'No home is set. Add broker = "mqtt://host" under [home] in {home.settings}'
        )
    cell = owners_cell()
    broker, things = cell.get("world/home/broker"), cell.get("world/home/things")
    skipped = cell.get("world/home/skipped", {})
    if things is None or not broker_pid(home):
        from appliance.survey import survey

        broker = {"address": "{}:{}".format(*address_of(url)), "fault": ""}
        try:
            found = survey(settings)
            things = [thing.model_dump(exclude_defaults=True) for thing in found.things.values()]
            skipped = found.skipped
        except CallFailed as failure:
            broker["fault"] = str(failure)
    if things is None:
        raise NoraError(f"{broker['fault']} ({broker['address']}), so nothing has been found yet")
    if args.json:
        show_json({"broker": broker, "devices": things, "skipped": skipped})
        return
    if broker["fault"]:
        show(f"{broker['fault']} ({broker['address']}). This is what was last found.\n")
    shown = [thing for thing in things if args.all or not thing.get("minor")]
    _table(sorted(map(_row, shown), key=lambda row: (not row[0], row[0].lower(), row[1].lower())))
    hidden = len(things) - len(shown)
    more = f", and {hidden} settings and diagnostics (see --all)" if hidden else ""
    show(f"{len(shown)} found at {broker['address']}{more}.")
    _skips(skipped, None if args.all else NAMED_FOR_EACH_REASON)


def _row(thing: dict[str, Any]) -> tuple[str, ...]:
    notes = [*thing.get("can", []), *(f'"{alias}"' for alias in thing.get("aliases", []))]
    if thing.get("guarded"):
        notes.append("guarded: asks first" if thing.get("allowed") else "guarded: read-only")
    elif thing.get("safe"):
        notes.append("safe")
    kind = f"{thing['kind']} ({thing['sort']})" if "sort" in thing else thing["kind"]
    return thing.get("room", ""), thing["name"], kind, thing["source"], ", ".join(notes)


def _table(rows: list[tuple[str, ...]]) -> None:
    rows = [("ROOM", "NAME", "KIND", "FOUND BY", ""), *rows] if rows else []
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        show("  ".join(map(str.ljust, row, widths)).rstrip())


def _skips(skipped: dict[str, str], most: int | None) -> None:
    by_reason: dict[str, list[str]] = {}
    for what, reason in skipped.items():
        by_reason.setdefault(reason, []).append(what)
    for reason, names in by_reason.items():
        show(f"\nSkipped, because {reason}:")
        for name in names[:most]:
            show(f"  {name}")
        if most and len(names) > most:
            show(f"  and {len(names) - most} more")
