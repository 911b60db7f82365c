"""Say something to the running Nora, and print the reply.

nora say "is the NAS up?"
nora say --wait "check the cameras"
"""

from argparse import ArgumentParser, Namespace

from appliance.terminal import show
from nora.bus.wire import Call
from nora.client import TERMINAL, Nora


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("text", nargs="+")
    parser.add_argument("--wait", action="store_true", help="print on until the work ends or asks")


def run(args: Namespace) -> None:
    with Nora(conversation=TERMINAL) as nora:
        call = Call("voice.say", {"text": " ".join(args.text), "wait": args.wait})
        nora.run(call, on_progress=lambda progress: show(progress["text"]))
