"""What the settings name: lists, the household's broker, and models elsewhere."""

import asyncio
import socket
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from appliance.checks import ANSWER_SECONDS, Findings, fault, note, ok
from nora.errors import BadInput
from nora.redaction import redact
from nora.secrets import secret
from nora.settings import Settings
from nora.settings.cameras import CamerasSettings
from nora.settings.home import HomeSettings
from nora.settings.model import ModelSettings
from nora.settings.network import NetworkSettings
from nora.settings.voice import VoiceSettings
from nora.tables import Named

SERVICE_SECRETS = Path("/etc/nora/secrets")


def hosts(settings: Settings) -> Findings:
    if path := settings.file(settings.of(NetworkSettings).hosts, "hosts.csv"):
        from surfaces.network.hosts import read_hosts

        yield from _listed(path, read_hosts)


def cameras(settings: Settings) -> Findings:
    options = settings.of(CamerasSettings)
    if path := settings.file(options.inventory, "cameras.csv"):
        from surfaces.cameras.inventory import read_inventory

        yield from _listed(path, partial(read_inventory, recorder=options.recorder))


def _listed(path: Path, read: Callable[[Path], Named[Any]]) -> Findings:
    try:
        table = read(path)
    except BadInput as error:
        yield fault(str(error), "correct that file, or the setting that names it")
        return
    yield ok(f"{len(table.rows)} in {path}")
    for remark in table.unused:
        yield note(redact(remark))
    if table.skipped:
        rows = redact("\n".join(table.skipped))
        yield fault(rows, f"correct what is named; {len(table.skipped)} left out until then")


def broker(settings: Settings) -> Findings:
    if not (wanted := settings.of(HomeSettings)).broker:
        return
    from surfaces.home.broker import Broker

    async def attempt() -> tuple[str, str]:
        link = Broker(wanted, lambda _: None, lambda: None)
        link.open(None)
        with suppress(TimeoutError):
            await asyncio.wait_for(link.tried.wait(), ANSWER_SECONDS)
        cause = link.fault
        link.close()
        return f"{link.address.host}:{link.address.port}", cause

    where, cause = asyncio.run(attempt())
    cure = "start the broker, or correct its address and login under [home]"
    yield fault(f"{where}: {cause}", cure) if cause else ok(f"the home's broker at {where}")


def keys(settings: Settings) -> Findings:
    chat = settings.of(ModelSettings)
    names = {chat.secret_name} if chat.name else set()
    if settings.of(VoiceSettings).engine == "openai":
        names.add("OPENAI_API_KEY")
    for name in sorted(names - {""}):
        cure = f"export {name}=..., or for the service put it in {SERVICE_SECRETS / name}"
        if secret(name):
            yield ok(f"{name} is set")
        elif SERVICE_SECRETS.parent.exists():
            yield note(f"{name} is not set here; only the service can see its own keys", cure)
        else:
            yield fault(f"{name} is not set", cure)


def model(settings: Settings) -> Findings:
    """Only that a server of the owner's own is there: a call to it could cost money."""
    chat = settings.of(ModelSettings)
    if not (chat.name and chat.base_url):
        return
    try:
        url = urlsplit(chat.base_url)
        port = url.port or (443 if url.scheme == "https" else 80)
        socket.create_connection((url.hostname or "", port), ANSWER_SECONDS).close()
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        yield fault(f"{chat.base_url}: {cause}", "start that server, or correct [model] base_url")
    else:
        yield ok(f"{chat.base_url} takes connections")
