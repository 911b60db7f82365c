"""Set the PIN that guarded actions need, in place of a spoken yes. It is read from standard input.

nora pin
nora pin --remove
"""

import sys
from argparse import ArgumentParser, Namespace
from getpass import getpass

from nora.client import Nora
from nora.errors import BadInput


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--remove", action="store_true")


def run(args: Namespace) -> None:
    with Nora() as nora:
        nora.call("voice.set_pin", pin="" if args.remove else _new_pin())
    print("The PIN is removed." if args.remove else "The PIN is set.")


def _new_pin() -> str:
    pin = getpass("New PIN: ") if sys.stdin.isatty() else sys.stdin.readline().strip()
    if not pin:
        raise BadInput("No PIN was given")
    if sys.stdin.isatty() and getpass("Again: ") != pin:
        raise BadInput("The two differ, so nothing was changed")
    return pin
