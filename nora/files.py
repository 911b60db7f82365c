"""Reading the text files that people write."""

import os
import re
import stat
import tomllib
from pathlib import Path
from typing import Any

from nora.errors import BadInput

MAX_FILE_BYTES = 5_000_000


def read_text(path: Path) -> str:
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise BadInput(f"{path}: this is not a file")
        if path.stat().st_size > MAX_FILE_BYTES:
            raise BadInput(f"{path}: it is larger than {MAX_FILE_BYTES:,} bytes")
        return path.read_text("utf-8-sig")
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise BadInput(f"{path}, line {line}: this is not UTF-8 text; save it as UTF-8") from None


def optional_text(path: Path) -> str:
    """Empty if there is no such file. A link to nowhere is a fault."""
    return read_text(path) if os.path.lexists(path) else ""


def slip_in(line: str) -> str:
    """What pasting has left in a line, to add to a parser's complaint about it."""
    if line.lstrip().startswith("```"):
        return "; remove the ``` lines that were pasted with it"
    if re.search(r"[^\S \t\r]", line):
        return "; it has a space that is not a plain one: type its spaces again"
    return ""


def read_toml(path: Path, text: str | None = None) -> dict[str, Any]:
    text = optional_text(path) if text is None else text
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise BadInput(f"{path}: its lists or tables are nested too deeply") from None
    except ValueError as error:
        cause, _, place = str(error).partition(" (at ")
        lines = text.split("\n")
        number = (
            int(found[1]) if (found := re.search(r"line (\d+)", place)) else len(text.splitlines())
        )
        if re.search("[“”‘’]", lines[number - 1]):
            cause += '; use straight quotes (")'
        elif slip := slip_in(lines[number - 1]):
            cause += slip
        elif cause == "Invalid value":
            cause += '; text goes in quotes (""), and true and false in small letters'
        raise BadInput(f"{path}, line {number}: {cause}") from None
