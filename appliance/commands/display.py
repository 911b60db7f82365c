"""Show the page's address, with a QR code for a phone or a wall tablet.

nora display
nora display --new-token
"""

import socket
from argparse import ArgumentParser, Namespace
from contextlib import closing, suppress
from urllib.parse import urlsplit

from nora.boards.model import PAGE
from nora.cell import Cell
from nora.errors import BadInput, NoraError
from nora.home import Home
from nora.policy import VIEWER
from nora.settings import Settings
from nora.settings.display import DisplaySettings
from surfaces.display.gate import Token

ANY_ROUTED_ADDRESS = "192.0.2.1", 9


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--new-token", action="store_true", help="shut out every earlier screen")


def run(args: Namespace) -> None:
    home = Home()
    chosen = Settings.load(home).of(DisplaySettings)
    if not chosen.enabled:
        raise BadInput(f"The page is off. Set enabled = true under [display] in {home.settings}")
    with closing(Cell.open(home, VIEWER)) as cell:
        page = cell.get(PAGE, {})
    token = Token(home).renew() if args.new_token else Token(home).read() if chosen.lan else None
    if "fault" in page:
        raise NoraError(f"{page['fault']}. Set another port under [display] in {home.settings}")
    port = chosen.port or urlsplit(page.get("url", "")).port
    if not chosen.lan:
        print(f"http://127.0.0.1:{port}/")
        print(f"For other machines too, set lan = true under [display] in {home.settings}")
        return
    import segno

    link = f"http://{next(iter(chosen.names), None) or _own_address()}:{port}/?token={token}"
    print(link)
    segno.make(link, micro=False).terminal(compact=True)
    print("Whoever has this link can see the page and talk to Nora.")


def _own_address() -> str:
    """Connecting a datagram socket sends nothing. It only makes the kernel choose a route."""
    with suppress(OSError), socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.connect(ANY_ROUTED_ADDRESS)
        return str(probe.getsockname()[0])
    return f"{socket.gethostname()}.local"
