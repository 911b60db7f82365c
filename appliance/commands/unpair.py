"""Revoke a paired machine. It is cut off at once, and its code no longer works.

nora unpair nas
"""

from argparse import ArgumentParser, Namespace

from appliance.pairing import enforce, machine_name
from nora.bus.endpoint import Endpoint
from nora.cell import Cell
from nora.errors import BadInput
from nora.home import Home
from nora.pairings import Pairings


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name")


def run(args: Namespace) -> None:
    home, name = Home(), machine_name(args.name)
    pairings = Pairings(home)
    if (logins := pairings.machines.pop(name, None)) is None:
        raise BadInput(f"{name} is not paired. Paired: {', '.join(pairings.machines) or 'none'}")
    enforce(home, pairings)
    if name in logins:
        cell = Cell.open(home, name)
        with cell.transaction():
            for item in cell.items(f"world/{name}/"):
                cell.delete(item.key)
    print(f"{name} is no longer paired.")
    if Endpoint.load(home).host:
        print("It can still log in to your broker: give that the new logins from `nora acl`.")
