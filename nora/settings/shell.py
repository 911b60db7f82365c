from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo

from nora.settings import HomePath, OneOrMore, Section, Table

# These hold processes' environments, devices and the sockets of other services.
_NOT_FILES = [Path(name) for name in ("/proc", "/sys", "/dev", "/run")]


def _shareable(folder: Path, info: ValidationInfo) -> Path:
    real = folder.resolve()
    special = (real.is_relative_to(p) or p.is_relative_to(real) for p in _NOT_FILES)
    if any(special) and not real.is_relative_to("/run/media"):
        raise ValueError(f"{folder} holds the system's own secrets; list a folder of plain files")
    if info.context and real in (info.context.root.resolve(), info.context.run.resolve()):
        raise ValueError(f"{folder} holds Nora's own secrets; list another folder")
    return folder


def _as_table(value: Any) -> Any:
    return {"run": value} if isinstance(value, str) else value


def _speakable(commands: dict[str, Any]) -> dict[str, Any]:
    seen: dict[str, str] = {}
    for phrase in commands:
        letters = "".join(filter(str.isalnum, phrase.casefold()))
        if not letters or len(phrase) > 80:
            raise ValueError(f'"{phrase}" cannot be said: use a few words, up to 80 characters')
        if seen.setdefault(letters, phrase) != phrase:
            raise ValueError(f'"{phrase}" and "{seen[letters]}" sound the same')
    return commands


def _runnable(line: str) -> str:
    if not line.strip() or "\0" in line:
        raise ValueError("the command is empty, or is not text")
    return line


class NamedCommand(Table):
    run: Annotated[str, AfterValidator(_runnable)] = Field(description="A bash command line")
    confirm: bool | None = Field(None, description="Ask first; default `shell.confirm`")


class ShellSettings(Section):
    table = "shell"

    enabled: bool = Field(False, description="Allow free-form commands")
    sandbox: bool = Field(
        True,
        description="Run free-form commands only in bubblewrap; if false, each needs confirming",
    )
    memory_mib: int = Field(512, ge=64, description="Address space of each sandboxed process")
    commands: Annotated[
        dict[str, Annotated[NamedCommand, BeforeValidator(_as_table)]], AfterValidator(_speakable)
    ] = Field(
        {},
        max_length=500,
        description="Commands that run by name: phrase to command line, or to `{run, confirm}`",
    )
    confirm: bool = Field(True, description="Ask before a named command runs")
    folders: Annotated[list[Annotated[HomePath, AfterValidator(_shareable)]], OneOrMore] = Field(
        [], max_length=100, description="Folders that Nora may read, and never writes"
    )
    progress_seconds: float = Field(
        3600,
        gt=0,
        description="How long a command's output counts as progress, so that an endless one is "
        "reported as stuck too",
    )
