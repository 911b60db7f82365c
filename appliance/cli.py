"""The `nora` command. Only the chosen subcommand is imported, so that short ones start fast."""

import argparse
import importlib
import os
import signal
import sys

from appliance import commands
from nora.errors import NoraError, missing_package
from nora.redaction import redact


def command_names() -> list[str]:
    files = os.listdir(commands.__path__[0])  # noqa: PTH208 (pkgutil costs 10 ms)
    return sorted(
        name[:-3].replace("_", "-") for name in files if name[0].isalpha() and name.endswith(".py")
    )


def parser_for(names: list[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="nora", description="A room speaker that keeps talking while it works."
    )
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for name in names:
        try:
            module = importlib.import_module(f"{commands.__name__}.{name.replace('-', '_')}")
        except ModuleNotFoundError:
            if len(names) == 1:
                raise
            continue  # A paired machine has no speech packages.
        summary = (module.__doc__ or "").partition("\n")[0]
        subparser = subparsers.add_parser(
            name,
            help=summary,
            description=module.__doc__,
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        if hasattr(module, "arguments"):
            module.arguments(subparser)
        subparser.set_defaults(run=module.run)
    return parser


def main() -> None:
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    names = command_names()
    try:
        args = parser_for([name for name in names if name in sys.argv[1:2]] or names).parse_args()
        status = args.run(args)
        sys.stdout.flush()
    except NoraError as error:
        status = f"nora: {redact(str(error))}"
    except KeyboardInterrupt:
        status = 128 + signal.SIGINT
    except BrokenPipeError:
        os._exit(128 + signal.SIGPIPE)
    except OSError as error:
        status = f"nora: {f'{error.filename}: ' if error.filename else ''}{error.strerror or error}"
    except ModuleNotFoundError as error:
        status = f"nora: {missing_package(error)}"
    sys.exit(status)
