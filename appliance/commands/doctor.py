"""Check settings, files, sound, models, brokers and storage, and give each fault its cure.

The exit status is 1 if there is a fault. A note is something that Nora can run without.
"""

from argparse import Namespace
from collections.abc import Iterator

from appliance.checks import Check, Finding, Level, devices, fault, household, machine, nora, ok
from appliance.terminal import show
from nora.bus.endpoint import Endpoint
from nora.errors import NoraError, missing_package
from nora.home import Home
from nora.redaction import redact
from nora.settings import Settings

EVERYWHERE: list[Check] = [
    nora.storage,
    nora.cell,
    nora.plugins,
    household.hosts,
    household.cameras,
    machine.sandbox,
    machine.clock,
    nora.bus,
]
ON_THE_DEVICE: list[Check] = [
    machine.programs,
    machine.models,
    machine.sound,
    machine.ping,
    household.broker,
    devices.guards,
    household.keys,
    household.model,
    nora.display,
]


def run(_: Namespace) -> int:
    faults = 0
    for topic, finding in _findings(Home()):
        faults += finding.level == Level.FAULT
        show(redact(f"{finding.level:<6}{topic:<10}{finding.text}".replace("\n", "\n" + " " * 16)))
        if finding.cure:
            show(f"{'':<16}Cure: {finding.cure}")
    show(f"\n{faults} fault{'s' * (faults > 1)} found." if faults else "\nNo faults found.")
    return int(faults > 0)


def _findings(home: Home) -> Iterator[tuple[str, Finding]]:
    try:
        settings = Settings.load(home)
    except NoraError as error:
        yield (
            "settings",
            fault(str(error), "correct the file; docs/settings.md lists every setting"),
        )
        settings = Settings(home)
    else:
        yield "settings", ok(str(home.settings) if home.settings.exists() else "all defaults")
    for check in EVERYWHERE + ([] if Endpoint.find(home).machine else ON_THE_DEVICE):
        try:
            for finding in check(settings):
                yield check.__name__, finding
        except ModuleNotFoundError as error:
            yield check.__name__, fault(missing_package(error))
        except (NoraError, OSError, ImportError) as error:
            yield check.__name__, fault(str(error), "put right what it names, and run this again")
