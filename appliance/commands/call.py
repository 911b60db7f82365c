"""Call one effector and print its result as JSON. With no effector, list them.

nora call network.ping host=NAS
"""

import json
import sys
from argparse import ArgumentParser, Namespace
from typing import Any

from appliance.terminal import show, show_json
from nora.bus.wire import Call
from nora.client import TERMINAL, Nora
from nora.errors import BadInput


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("effector", nargs="?", metavar="SURFACE.EFFECTOR")
    parser.add_argument("pairs", nargs="*", metavar="k=v", help="lists and objects are JSON")


def run(args: Namespace) -> None:
    with Nora(conversation=TERMINAL) as nora:
        if args.effector is None:
            for name, spec in sorted(nora.effectors.items()):
                show(f"{name:<24} {spec.kind:<8} {spec.description.partition(chr(10))[0]}")
            return
        called = nora.effectors.get(args.effector)
        schemas = called.parameters.get("properties", {}) if called else {}
        call = Call(args.effector, dict(_argument(pair, schemas) for pair in args.pairs))
        show_json(nora.run(call, answer=_ask if sys.stdin.isatty() else None))


def _argument(pair: str, schemas: dict[str, Any]) -> tuple[str, Any]:
    """The schema decides what is text: a camera may be called 007, or true."""
    name, equals, value = pair.partition("=")
    if not equals:
        raise BadInput(f"{pair}: an argument is written name=value")
    schema = schemas.get(name, {})
    types = {option.get("type") for option in schema.get("anyOf", [schema])}
    if "string" in types and not (types & {"array", "object"} and value.startswith(("[", "{"))):
        return name, value
    try:
        return name, json.loads(value)
    except (ValueError, RecursionError):
        return name, value.split(",") if "array" in types else value


def _ask(question: str) -> str:
    print(question, end=" ", file=sys.stderr, flush=True)
    return input()
