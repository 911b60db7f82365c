"""Let another machine give Nora its shell and files, its cameras or its display.

It prints a code for `nora join` on that machine. The code is that machine's password.
Pairing a name again revokes its earlier code. With no name, list the paired machines.

nora pair nas
nora pair hall --give display
nora pair nas | ssh nas nora join --no-run
"""

import socket
import sys
from argparse import ArgumentParser, Namespace

import psutil

from appliance import broker
from appliance.pairing import Code, enforce, fingerprint, machine_name
from nora.bus.endpoint import Endpoint
from nora.errors import BadInput
from nora.home import Home
from nora.pairings import MOVABLE, SHELL, Pairings
from nora.policy import RESERVED
from surfaces import installed

MAX_MACHINES = 30


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", help="what the machine is called when you speak of it")
    parser.add_argument(
        "--give",
        action="append",
        choices=[SHELL, "files", *MOVABLE],
        help="default: shell, which has files too. Cameras and display then leave this device",
    )
    parser.add_argument("--address", help="this device's, as the other machine sees it")


def run(args: Namespace) -> None:
    home = Home()
    pairings = Pairings(home)
    if args.name is None:
        rows = (f"{name}: {', '.join(logins)}" for name, logins in pairings.machines.items())
        print("\n".join(rows) or "No machine is paired. To pair one: nora pair NAME")
        return
    if Endpoint.find(home).machine:
        raise BadInput("This machine has joined a Nora elsewhere. Run `nora pair` on that device")
    name = machine_name(args.name)
    if name in (*RESERVED, *installed(), *MOVABLE):
        raise BadInput(f"{name} is the name of a part of Nora. Choose another")
    pairings.machines.pop(name, None)
    members = {given if given in MOVABLE else name for given in args.give or [SHELL]}
    for other, logins in pairings.machines.items():
        if taken := members & set(logins):
            raise BadInput(
                f"{other} already gives the {min(taken)}. First run: nora unpair {other}"
            )
    if len(pairings.machines) >= MAX_MACHINES:
        raise BadInput(f"{MAX_MACHINES} machines can be paired at most")
    home.create()
    pairings.machines[name] = {member: broker.new_password() for member in sorted(members)}
    code = _code(home, name, pairings.machines[name], args.address)
    enforce(home, pairings)
    if not code.pin:
        print("First give your broker the new logins and ACLs, from `nora acl`.", file=sys.stderr)
    for member in sorted(members - {name}):
        print(f"Nora now uses {name}'s {member} in place of this device's.", file=sys.stderr)
    print(f"On {name}, run `nora join` and paste this code. Keep it secret.\n", file=sys.stderr)
    print(code)


def _code(home: Home, name: str, logins: dict[str, str], address: str | None) -> Code:
    bus, port = broker.plan(home)
    if bus.host and not bus.tls:
        raise BadInput("Pairing needs TLS: set [bus] broker to an mqtts:// address")
    try:
        if bus.host:
            hosts = [address or bus.host]
            return Code(
                machine=name, hosts=hosts, port=bus.port, logins=logins, trusted=bus.trusted
            )
        hosts = [address] if address else _own_addresses()
        pin = fingerprint(broker.certificate(home))
        return Code(machine=name, hosts=hosts, port=port, logins=logins, pin=pin)
    except ValueError:
        raise BadInput(f"{address} is not a host name or an address") from None


def _own_addresses() -> list[str]:
    up = {name for name, state in psutil.net_if_stats().items() if state.isup}
    addresses = [
        found.address
        for interface, all_found in psutil.net_if_addrs().items()
        for found in all_found
        if interface in up and found.family == socket.AF_INET
    ]
    return sorted(addresses, key=lambda address: address.startswith("127."))[:9]
