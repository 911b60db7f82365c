"""List, learn, recognise or forget voices.

nora speakers
nora speakers enrol Sam sam.wav
nora speakers identify someone.wav
nora speakers forget Sam
"""

import base64
from argparse import ArgumentParser, Namespace
from pathlib import Path

from appliance.terminal import show
from nora.client import Nora

MOST_SECONDS = 30


def arguments(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action")
    enrol, identify, forget = (actions.add_parser(name) for name in ("enrol", "identify", "forget"))
    for named in (enrol, forget):
        named.add_argument("name")
    for heard in (enrol, identify):
        heard.add_argument("files", nargs="+", type=Path, metavar="WAV")


def run(args: Namespace) -> None:
    with Nora() as nora:
        if args.action == "identify":
            show(nora.call("voice.identify", pcm=_recording(args.files))["name"] or "unknown")
            return
        if args.action == "enrol":
            nora.call("voice.enrol", name=args.name, pcm=_recording(args.files))
        elif args.action == "forget":
            nora.call("voice.forget_speaker", name=args.name)
        show("\n".join(nora.call("voice.speakers")) or "No voices are known.")


def _recording(files: list[Path]) -> str:
    from device.audio.files import read_recording
    from device.audio.samples import HEARING_RATE, to_pcm

    pcm = b"".join(to_pcm(read_recording(file, MOST_SECONDS)) for file in files)
    return base64.b64encode(pcm[: MOST_SECONDS * HEARING_RATE * 2]).decode()
