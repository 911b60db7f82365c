"""The reference pages, made from help texts, Field descriptions and effector docstrings."""

import argparse
import json
from pathlib import Path

from pydantic import SecretStr
from pydantic_core import to_jsonable_python

from appliance.cli import command_names, parser_for
from device.surface import VoiceSurface
from nora.settings import Top, models_in, sections
from nora.surface import declared_effectors
from surfaces import installed, is_built_in

DOCS = Path(__file__).parents[2] / "docs"
GENERATED = "`scripts/reference` writes this page from the code."


def table(headings, rows):
    lines = [headings, ["---"] * len(headings), *rows]
    cells = ((" ".join(str(cell).split()).replace("|", "\\|") for cell in line) for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)


def page(title, introduction, parts):
    return "\n\n".join([f"# {title}", f"{introduction} {GENERATED}", *parts]) + "\n"


def subparsers():
    actions = parser_for(command_names())._actions
    return next(a for a in actions if isinstance(a, argparse._SubParsersAction)).choices


def commands():
    parts = []
    for name, parser in subparsers().items():
        parts.append(f"## nora {name}")
        for paragraph in parser.description.strip().split("\n\n"):
            is_example = all(
                "nora " in line and line[0].islower() for line in paragraph.split("\n")
            )
            parts.append(f"```sh\n{paragraph}\n```" if is_example else paragraph)
        if rows := [_argument(action) for action in parser._actions[1:]]:
            parts.append(table(["Argument", "Meaning"], rows))
    introduction = "`NORA_HOME` (default `~/.local/share/nora`) says which Nora a command is for."
    return page("Commands", introduction, parts)


def _argument(action):
    value = "|".join(map(str, action.choices or ())) or action.metavar or action.dest.upper()
    words = [*action.option_strings[-1:], *[value] * (action.nargs != 0)]
    return f"`{' '.join(words)}`", action.help or ""


def settings():
    parts = ["## At the top", _fields(Top)]
    for section in sorted(sections(), key=lambda section: section.table):
        parts += [f"## [{section.table}]", _fields(section)]
        for name, field in section.model_fields.items():
            for inner in models_in(field.annotation):
                parts += [f"Each of `{name}` has:", _fields(inner)]
    introduction = (
        "`nora.toml` is in Nora's home, and relative paths start there. Every setting is optional,"
        " and keys may be in any letter case. Restart Nora after a change; `nora doctor` checks"
        " the file first."
    )
    return page("Settings", introduction, parts)


def _fields(model):
    rows = [(f"`{n}`", _default(f), f.description or "") for n, f in model.model_fields.items()]
    return table(["Key", "Default", "Meaning"], rows)


def _default(field):
    if field.is_required():
        return "required"
    value = field.get_default(call_default_factory=True)
    unset = isinstance(value, SecretStr) or value in (None, "", [], {}, ())
    return "" if unset else f"`{json.dumps(to_jsonable_python(value), ensure_ascii=False)}`"


def specs():
    """Every effector that a surface can have, whatever the settings turn on."""
    kinds = [load() for name, load in installed().items() if is_built_in(name)]
    for kind in sorted([VoiceSurface, *kinds], key=lambda kind: kind.name):
        yield (
            kind.name,
            [effector.spec for effector in declared_effectors(kind.__new__(kind)).values()],
        )


def effectors():
    parts = []
    for surface, declared in specs():
        rows = [(f"`{s.name}`", s.kind, _parameters(s.parameters), s.description) for s in declared]
        parts += [f"## {surface}", table(["Effector", "Kind", "Arguments", "Does"], rows)]
    introduction = (
        "Call one with `nora call SURFACE.EFFECTOR name=value`; `nora call` alone lists those that"
        " your settings turn on. One that `reads` changes nothing. The Supervisor calls a `guarded`"
        " one only after a yes or the PIN. Arguments in brackets are optional."
    )
    return page("Effectors", introduction, parts)


def _parameters(schema):
    required = schema.get("required", [])
    return " ".join(f"`{n}`" if n in required else f"[`{n}`]" for n in schema["properties"])


PAGES = {"commands.md": commands, "settings.md": settings, "effectors.md": effectors}

if __name__ == "__main__":
    DOCS.mkdir(exist_ok=True)
    for name, write in PAGES.items():
        (DOCS / name).write_text(write())
