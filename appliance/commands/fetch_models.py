"""Download the models that are missing, into a cache that every install shares.

nora fetch-models
nora fetch-models whisper-small en_GB-cori-high
"""

from argparse import ArgumentParser, Namespace

from appliance.models.catalogue import fetch
from nora import models

NEEDED = (models.VAD, models.RECOGNISER, models.VOICE, models.MEANING, models.SPEAKERS)


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", help="default: those that the settings need")


def run(args: Namespace) -> None:
    for name in args.names or NEEDED:
        fetch(name)
