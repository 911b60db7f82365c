"""Serve a Nora on another machine, with the code that `nora pair NAME` printed there.

It asks for the code, or reads it from a pipe, and then runs. Afterwards `nora run` or
`nora service install` is enough. This machine's own nora.toml says what Nora may do here.

nora join
"""

import os
import ssl
import sys
from argparse import ArgumentParser, Namespace

from appliance.pairing import MAX_CODE_CHARACTERS, Code, fingerprint
from appliance.visit import surfaces_at
from nora.bus.endpoint import Endpoint
from nora.errors import BadInput, NoraError
from nora.home import Home
from nora.pairings import MOVABLE

ANSWER_SECONDS = 4


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--no-run", action="store_true", help="only save the pairing")


def run(args: Namespace) -> None:
    home = Home()
    if (known := Endpoint.find(home)).logins and not known.machine:
        raise BadInput(f"{home.root} is the home of a Nora of its own. Set NORA_HOME to another")
    if sys.stdin.isatty():
        print("Paste the code from `nora pair`: ", end="", flush=True)
    read = sys.stdin.buffer.readline if sys.stdin.isatty() else sys.stdin.buffer.read
    code = Code.read(read(MAX_CODE_CHARACTERS).decode(errors="replace"))
    if unknown := set(code.logins) - {code.machine, *MOVABLE}:
        raise BadInput(f"This machine cannot give {min(unknown)}")
    endpoint = _reach(code)
    home.create()
    surfaces_at(home, endpoint)
    endpoint.save(home)
    print(f"Joined the Nora at {endpoint.host} as {code.machine}.", flush=True)
    if not args.no_run:
        os.execv(sys.executable, [sys.executable, "-P", "-m", "appliance", "run"])


def _reach(code: Code) -> Endpoint:
    """No password is sent to a broker whose certificate is not the one in the code."""
    if not code.pin:
        return Endpoint(
            code.logins, code.hosts[0], code.port, True, code.trusted, False, code.machine
        )
    faults = []
    for host in code.hosts:
        try:
            pem = ssl.get_server_certificate((host, code.port), timeout=ANSWER_SECONDS)
        except (OSError, ValueError) as error:
            faults.append(f"{host}: {getattr(error, 'strerror', None) or error}")
            continue
        if fingerprint(pem) == code.pin:
            return Endpoint(code.logins, host, code.port, True, pem, True, code.machine)
        faults.append(f"{host}: it has another certificate")
    raise NoraError(
        f"Cannot reach Nora on port {code.port} ({'; '.join(faults)}). "
        "Is it running? If its address is another, pair again with --address"
    )
