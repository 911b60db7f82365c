"""Set Nora up: microphone, loudspeaker, room, the household's broker, hosts and cameras.

At a terminal, with no flags, it asks. Other settings and comments in nora.toml are kept.

nora init
nora init --room study --broker mqtt://127.0.0.1:1883
"""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any, NamedTuple

import tomlkit

from appliance.checks import Level, household
from appliance.terminal import show
from nora.errors import BadInput
from nora.files import optional_text, read_toml
from nora.home import Home
from nora.redaction import redact
from nora.settings import Settings


class Topic(NamedTuple):
    table: str
    key: str
    question: str


TOPICS = {
    "microphone": Topic("voice", "microphone", "Which microphone? A number, or part of its name"),
    "loudspeaker": Topic("voice", "loudspeaker", "Which loudspeaker?"),
    "room": Topic("", "room", "Which room is Nora in?"),
    "broker": Topic("home", "broker", "Your home's MQTT broker, as mqtt://HOST"),
    "hosts": Topic("network", "hosts", "A CSV of hosts, with name and address"),
    "inventory": Topic("cameras", "inventory", "A CSV of cameras, or a Frigate or go2rtc YAML"),
}
FILES = {"hosts": household.hosts, "inventory": household.cameras}


def arguments(parser: ArgumentParser) -> None:
    for name, topic in TOPICS.items():
        parser.add_argument(f"--{name}", help=f"sets {topic.table}.{topic.key}".replace(" .", " "))


def run(args: Namespace) -> None:
    home = Home()
    text = optional_text(home.settings)
    read_toml(home.settings, text)
    given = {name: value for name in TOPICS if (value := getattr(args, name)) is not None}
    for name, value in given.items():
        text = _with(home, text, name, value)
    if not given and sys.stdin.isatty():
        show("Press Enter to leave anything as it is.")
        for name in TOPICS:
            text = _asked(home, text, name)
    home.create()
    home.write(home.settings.resolve(), text)
    show(f"Saved {home.settings}. Check it with `nora doctor`, and start with `nora run`.")


def _asked(home: Home, text: str, name: str) -> str:
    topic = TOPICS[name]
    choices = _devices(name) if topic.table == "voice" else []
    if topic.table == "voice" and not choices:
        show(f"No {name} is plugged in. Nora will use the first that appears.")
        return text
    for number, choice in enumerate(choices, 1):
        show(f"  {number}. {choice}")
    table = _table(tomlkit.parse(text), topic.table)
    now = redact(str(table.get(_spelling(table, topic.key), "")))
    while True:
        try:
            answer = input(f"{topic.question} [{now or 'none'}] ").strip()
        except EOFError:
            raise BadInput("Stopped. Nothing was changed") from None
        numbered = {str(number): choice for number, choice in enumerate(choices, 1)}
        # Its card's number changes when it is plugged in again.
        answer = numbered[answer].partition(" (hw:")[0] if answer in numbered else answer
        try:
            return _with(home, text, name, answer) if answer else text
        except BadInput as error:
            show(redact(str(error)))


def _with(home: Home, text: str, name: str, value: str) -> str:
    """The settings with one value changed. Raises BadInput unless Nora could start with them."""
    topic, document = TOPICS[name], tomlkit.parse(text)
    if not value.isprintable():
        raise BadInput(f"The {name} must be one line of plain text")
    if name in FILES:
        path = Path(value).expanduser()
        value = value if not path.exists() and (home.root / path).exists() else str(path.absolute())
    table = _table(document, topic.table)
    table[_spelling(table, topic.key)] = value
    settings = Settings(home, changed := tomlkit.dumps(document))
    if name in FILES:
        findings = list(FILES[name](settings))
        if findings[0].level == Level.FAULT:
            raise BadInput(findings[0].text)
        show(redact("\n".join(finding.text for finding in findings)))
    return changed


def _table(document: Any, name: str) -> Any:
    table = document.setdefault(_spelling(document, name), tomlkit.table()) if name else document
    if not isinstance(table, dict):
        raise BadInput(f"{name} in nora.toml must be a table: [{name}]")
    return table


def _spelling(table: Any, key: str) -> str:
    return next((str(written) for written in table if written.lower() == key), key)


def _devices(name: str) -> list[str]:
    from device.audio.devices import list_devices

    return [d.name for d in list_devices() if (d.inputs if name == "microphone" else d.outputs)]
