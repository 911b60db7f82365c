"""Download the models that are missing, into a cache that every install shares.

nora fetch-models
nora fetch-models whisper-small en_GB-cori-high
"""

from argparse import ArgumentParser, Namespace

from appliance.models.catalogue import fetch
from nora import models
from nora.home import Home
from nora.settings import Settings
from nora.settings.voice import VoiceSettings


def needed(settings: Settings) -> list[str]:
    voice = settings.of(VoiceSettings)
    return [
        models.VAD,
        models.SPOTTER,
        models.recogniser(voice.recogniser),
        voice.name,
        models.MEANING,
        models.SPEAKERS,
    ]


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", help="default: those that the settings need")


def run(args: Namespace) -> None:
    for name in args.names or needed(Settings.load(Home())):
        fetch(name)
    if not args.names and models.folder(models.RECOGNISER).is_dir():
        from appliance.models.sizing import choose_recogniser

        if not models.folder(models.CHOICE).exists():
            choose_recogniser()
