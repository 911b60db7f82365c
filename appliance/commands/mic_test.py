"""Show the microphone's level, and what Nora makes of what you say. Nothing is stored.

nora mic-test
nora mic-test --list
"""

from argparse import ArgumentParser, Namespace

from appliance.terminal import show
from nora import models
from nora.home import Home


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--list", action="store_true", help="list the sound devices")
    parser.add_argument("--microphone", help="part of its name; default: as in the settings")
    parser.add_argument("--seconds", type=float, default=10)


def run(args: Namespace) -> None:
    import asyncio

    from device.audio.devices import list_devices
    from device.mic_test import listen
    from nora.settings import Settings
    from nora.settings.voice import VoiceSettings

    if args.list:
        rows = (f"{d.name}: {d.inputs} in, {d.outputs} out, {d.rate} Hz" for d in list_devices())
        show("\n".join(rows) or "There is no sound device.")
        return
    settings = Settings.load(Home()).of(VoiceSettings)
    name = settings.microphone if args.microphone is None else args.microphone
    asyncio.run(listen(name, models.recogniser(settings.recogniser), args.seconds))
