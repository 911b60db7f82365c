"""Print the page's link, with a QR code if phones and wall tablets may use it.

nora display
nora display --new-token
"""

import asyncio
import socket
from argparse import ArgumentParser, Namespace
from contextlib import closing, suppress
from typing import Any
from urllib.parse import urlsplit

from appliance.visit import ANSWER_SECONDS
from nora.boards.model import PAGE
from nora.bus.endpoint import Endpoint, not_running
from nora.bus.remote_cell import RemoteCell
from nora.cell import Cell
from nora.errors import BadInput, NoraError
from nora.home import Home
from nora.pairings import Pairings
from nora.policy import VIEWER
from nora.settings import Settings
from nora.settings.display import DisplaySettings
from surfaces.display.gate import Token

DISPLAY = "display"
ANY_ROUTED_ADDRESS = "192.0.2.1", 9


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--new-token", action="store_true", help="shut out every earlier screen")


def run(args: Namespace) -> None:
    home = Home()
    chosen = Settings.load(home).of(DisplaySettings)
    if not chosen.enabled:
        raise BadInput(f"The page is off. Set enabled = true under [display] in {home.settings}")
    _check_that_it_is_served_here(home)
    page = asyncio.run(_page_from_afar(home)) if Endpoint.find(home).machine else _page(home)
    if args.new_token:
        Token(home).renew()
    if "fault" in page:
        raise NoraError(f"{page['fault']}. Set another port under [display] in {home.settings}")
    if not (port := chosen.port or urlsplit(page.get("url", "")).port):
        raise not_running(home)
    host = (next(iter(chosen.names), None) or _own_address()) if chosen.lan else "127.0.0.1"
    print(link := Token(home).link(f"http://{host}:{port}/"))
    if chosen.lan:
        import segno

        segno.make(link, micro=False).terminal(compact=True)
    print("Whoever has this link can see the page and talk to Nora.")
    if not chosen.lan:
        print(f"For other machines too, set lan = true under [display] in {home.settings}")


def _check_that_it_is_served_here(home: Home) -> None:
    """The token is on the machine that serves the page, and nowhere else."""
    for machine, logins in Pairings(home).machines.items():
        if DISPLAY in logins:
            raise BadInput(f"{machine} serves the page. Run `nora display` there")
    if (bus := Endpoint.find(home)).machine and DISPLAY not in bus.logins:
        raise BadInput(f"This machine serves no page. Run `nora display` on {bus.host}")


def _page(home: Home) -> Any:
    with closing(Cell.open(home, VIEWER)) as cell:
        return cell.get(PAGE, {})


async def _page_from_afar(home: Home) -> Any:
    """Empty while the device cannot be reached."""
    with closing(RemoteCell(home, DISPLAY)) as cell, suppress(TimeoutError, NoraError):
        await asyncio.wait_for(cell.connect(), ANSWER_SECONDS)
        return cell.get(PAGE, {})
    return {}


def _own_address() -> str:
    """Connecting a datagram socket sends nothing. It only makes the kernel choose a route."""
    with suppress(OSError), socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.connect(ANY_ROUTED_ADDRESS)
        return str(probe.getsockname()[0])
    return f"{socket.gethostname()}.local"
