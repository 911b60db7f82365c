"""Print the whole state as JSON, without secrets. Nora need not be running."""

from argparse import Namespace

from appliance.state import owners_cell
from appliance.terminal import show_json
from nora.redaction import redact_values


def run(_: Namespace) -> None:
    cell = owners_cell()
    state = {
        "keys": {item.key: {"value": item.value, "at": item.at} for item in cell.items()},
        "streams": {name: [e._asdict() for e in cell.read(name)] for name in cell.streams()},
        "cells": cell.subcells(),
    }
    show_json(redact_values(state))
