"""Nora's own home, cell and bus."""

import os
import socket
import stat
from contextlib import closing

from appliance import broker
from appliance.checks import Findings, fault, note, ok
from appliance.state import running_processes
from appliance.visit import surfaces_at
from nora.bus.endpoint import Endpoint
from nora.bus.wire import Call
from nora.cell import Cell, recovery
from nora.cell.store import free_bytes
from nora.client import Nora
from nora.errors import CallFailed, NoraError
from nora.pairings import Pairings
from nora.policy import OWNER
from nora.settings import Settings
from nora.settings.display import DisplaySettings
from surfaces import absent_plugins, installed, is_built_in
from surfaces.data.surface import ROOMY_BYTES

SEE_LOG = "read the cause in the output of `nora run`, or with: journalctl -u 'nora-*'"


def storage(settings: Settings) -> Findings:
    home = settings.home
    home.create()
    if not os.access(home.run, os.W_OK):
        yield fault(f"{home.root} cannot be written", f"sudo chown -R $USER {home.root}")
    elif home.root.stat().st_mode & (stat.S_IWOTH | stat.S_ISVTX) == stat.S_IWOTH:
        yield fault(f"any user can replace the files in {home.root}", f"chmod o-w {home.root}")
    elif (free := free_bytes(home)) < ROOMY_BYTES:
        yield fault(f"the disk has {free / 1e6:.0f} MB free", "free some: sudo apt clean")
    else:
        yield ok(f"{free / 1e6:,.0f} MB free in {home.root}")


def cell(settings: Settings) -> Findings:
    home = settings.home
    if home.cell.exists():
        if damage := recovery.fault(home.cell):
            cure = "restart Nora, which saves what it can; or run `nora restore` with a backup"
            yield fault(f"{home.cell} is damaged: {damage}", cure)
        else:
            with closing(Cell.open(home, OWNER)):
                yield ok(str(home.cell))
    for kept in sorted(home.root.glob("cell.damaged-*.db")):
        yield note(
            f"{kept} was damaged and set aside", "delete it; if this recurs, replace the card"
        )


def plugins(settings: Settings) -> Findings:
    for absence in absent_plugins(settings.plugins):
        yield fault(absence, "pip install it beside Nora, or remove that table")
    for name, load in installed().items():
        if not is_built_in(name):
            try:
                load()
                yield ok(name)
            except Exception as error:
                yield fault(f"{name} cannot be loaded: {error}", "upgrade it, or pip uninstall it")


def bus(settings: Settings) -> Findings:
    home = settings.home
    processes, known = running_processes(home), Endpoint.find(home)
    if not any(processes.values()):
        yield note("Nora is not running", "nora run")
    elif down := [name for name, up in processes.items() if not up]:
        yield fault(f"Nora is running without: {', '.join(down)}", SEE_LOG)
    wanted = known if known.machine else broker.plan(home).endpoint
    if not (wanted.host or processes.get("broker")):
        return
    try:
        present = surfaces_at(home, wanted)
    except NoraError as error:
        remote = "start Nora there, or pair again"
        existing = "start it, and give it the logins from `nora acl --logins`"
        yield fault(str(error), remote if known.machine else existing if wanted.host else SEE_LOG)
        return
    yield ok(f"{wanted.host}:{wanted.port}" if wanted.host else "the private broker answers")
    for name, logins in Pairings(home).machines.items():
        if set(logins) <= present:
            yield ok(f"{name} is connected")
        else:
            yield note(f"{name} is paired but not connected", f"run `nora doctor` on {name}")
    if wanted.host and "voice" in present and not known.machine:
        yield from _acl(settings)


def _acl(settings: Settings) -> Findings:
    """The viewer may not make this call, and its empty text would do nothing anyway."""
    try:
        with Nora(settings.home.root, read_only=True) as viewer:
            viewer.run(Call("voice.announce"))
    except CallFailed as failure:
        if failure.code != "refused":
            yield fault("the broker does not enforce Nora's ACLs", "give it those from `nora acl`")


def display(settings: Settings) -> Findings:
    chosen, home = settings.of(DisplaySettings), settings.home
    if not chosen.enabled or "display" in Pairings(home).logins:
        return
    cure = "set another port under [display]"
    if running_processes(home)["surfaces"]:
        with closing(Cell.open(home, OWNER)) as opened:
            page = opened.get("world/display/page", {})
        yield fault(page["fault"], cure) if "fault" in page else ok(page.get("url", "starting"))
        return
    try:
        socket.create_server(("127.0.0.1", chosen.port)).close()
    except OSError as error:
        yield note(f"port {chosen.port} cannot be used: {os.strerror(error.errno or 0)}", cure)
