"""Print the ACLs or the logins that an existing broker needs, to serve as the bus.

nora acl
nora acl --logins
"""

from argparse import ArgumentParser, Namespace

from appliance import broker
from nora.bus.endpoint import Endpoint
from nora.errors import BadInput
from nora.home import Home


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--logins", action="store_true", help="name:password, for mosquitto_passwd -U"
    )


def run(args: Namespace) -> None:
    home = Home()
    if (known := Endpoint.find(home)).machine:
        raise BadInput("This machine has joined a Nora elsewhere. Run `nora acl` on that device")
    home.create()
    endpoint = broker.plan(home).endpoint
    known._replace(logins=endpoint.logins).save(home)
    print((broker.passwords if args.logins else broker.acl)(home, endpoint), end="")
