"""Have Nora speak a text. It is spoken, never obeyed.

nora announce "Dinner is ready"
"""

from argparse import ArgumentParser, Namespace

from nora.client import Nora


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("text", nargs="+")
    parser.add_argument("--urgent", action="store_true", help="at once, even in quiet hours")


def run(args: Namespace) -> None:
    with Nora() as nora:
        nora.call("voice.announce", text=" ".join(args.text), urgent=args.urgent)
