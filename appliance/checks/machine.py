"""What Nora needs of the machine."""

import asyncio
import socket
import time
from contextlib import closing
from pathlib import Path
from typing import Any

from appliance import apparmor, broker
from appliance.checks import Findings, fault, note, ok
from appliance.state import running_processes
from nora import models as model_folders
from nora.cell import Cell
from nora.errors import BadInput
from nora.home import Home
from nora.policy import OWNER
from nora.settings import Settings
from nora.settings.bus import BusSettings
from nora.settings.model import ModelSettings
from nora.settings.shell import ShellSettings
from nora.settings.voice import VoiceSettings
from nora.settings.workshop import WorkshopSettings


def programs(settings: Settings) -> Findings:
    if not settings.of(BusSettings).broker:
        try:
            mosquitto = broker.program("mosquitto", "mosquitto")
        except BadInput:
            yield fault("Mosquitto is not installed", "sudo apt install mosquitto")
        else:
            apparmor.check(settings.home, mosquitto)
            yield ok(mosquitto)


def models(settings: Settings) -> Findings:
    from appliance.commands.fetch_models import needed

    names = needed(settings)
    if missing := [name for name in names if not any(model_folders.folder(name).glob("*"))]:
        yield fault(f"not downloaded: {', '.join(missing)}", "nora fetch-models")
    else:
        yield ok(", ".join(names))


def sound(settings: Settings) -> Findings:
    try:
        from device.audio.devices import list_devices
    except ImportError as error:
        yield fault(f"PortAudio cannot be loaded: {error}", "sudo apt install libportaudio2")
        return
    devices, chosen = list_devices(), settings.of(VoiceSettings)
    for what, wanted, names in (
        ("microphone", chosen.microphone, [d.name for d in devices if d.inputs]),
        ("loudspeaker", chosen.loudspeaker, [d.name for d in devices if d.outputs]),
    ):
        found = [name for name in names if wanted.casefold() in name.casefold()]
        if found:
            yield ok(f"{what}: {min(found, key=len) if wanted else 'the default one'}")
        elif wanted:
            cure = f"plug it in, or run `nora init` to choose from: {', '.join(names) or 'none'}"
            yield fault(f"no {what} is called {wanted}", cure)
        else:
            cure = "plug one in, and be in the group audio: sudo adduser $USER audio"
            yield note(f"there is no {what}, or it is in use; `nora chat` works without", cure)


def ping(_: Settings) -> Findings:
    try:
        socket.socket(socket.AF_INET, socket.SOCK_DGRAM, socket.IPPROTO_ICMP).close()
        yield ok("allowed")
    except OSError:
        cure = "sudo sysctl net.ipv4.ping_group_range='0 2147483647', and so in /etc/sysctl.conf"
        yield note("this user may not ping, so hosts may be checked over TCP alone", cure)


def sandbox(settings: Settings) -> Findings:
    shell = settings.of(ShellSettings)
    needed = shell.enabled and shell.sandbox
    if needed or (settings.of(WorkshopSettings).code and settings.of(ModelSettings).name):
        from surfaces.shell.sandbox import Obstacle, obstacle

        met = needed and _met_by_the_running_shell(settings.home)
        if found := asyncio.run(obstacle()) or (met and Obstacle(**met)):
            refused = "free-form commands and a model's code are" if needed else "a model's code is"
            yield (fault if needed else note)(f"{refused} refused, since {found.cause}", found.cure)
        else:
            yield ok("bubblewrap works")
    for folder in shell.folders:
        if not folder.is_dir():
            yield fault(f"{folder} is not a folder", "make it, or correct [shell] folders")


def _met_by_the_running_shell(home: Home) -> Any:
    """A service has limits that this command has not."""
    if running_processes(home)["surfaces"]:
        with closing(Cell.open(home, OWNER)) as cell:
            return cell.get("world/shell/sandbox")
    return None


def clock(_: Settings) -> Findings:
    if time.time() < Path(__file__).stat().st_mtime - 86_400:
        yield fault("the clock is earlier than this install", "sudo timedatectl set-ntp true")
    else:
        yield ok(time.strftime("%Y-%m-%d %H:%M %Z"))
