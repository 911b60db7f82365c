"""Start Nora, and keep every process running.

nora run
nora run --no-audio
nora run --mic request.wav --speaker reply.wav
"""

from argparse import ArgumentParser, Namespace
from importlib.util import find_spec
from pathlib import Path

from appliance.launcher import Launcher, Sound
from nora.bus.endpoint import Endpoint
from nora.errors import BadInput
from nora.home import Home


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--no-audio", action="store_true", help="text only: nora say, nora chat")
    parser.add_argument("--mic", type=Path, metavar="IN.wav", help="hear this file, then exit")
    parser.add_argument("--speaker", type=Path, metavar="OUT.wav", help="play into this file")


def run(args: Namespace) -> int:
    if args.no_audio and (args.mic or args.speaker):
        raise BadInput("--no-audio cannot go with --mic or --speaker")
    if args.mic and args.speaker and args.mic.resolve() == args.speaker.resolve():
        raise BadInput(f"{args.mic}: --speaker would overwrite the file that --mic plays")
    if find_spec("hassil") is None and not Endpoint.find(Home()).machine:
        raise BadInput(
            "This install can only serve a Nora elsewhere: run `nora join`. "
            "For a Nora of its own, run scripts/setup, or `pip install .`, in Nora's folder"
        )
    return Launcher(Home(), Sound(args.no_audio, args.mic, args.speaker)).run()
