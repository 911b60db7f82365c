"""Save the cell, the settings and the lists of hosts and cameras. Nora may be running.

The file holds conversations and any camera passwords, so only its owner can read it.

nora backup nora-backup.zip
"""

import os
import sqlite3
import tempfile
import time
import zipfile
from argparse import ArgumentParser, Namespace
from contextlib import closing
from pathlib import Path

from nora.cell import file, recovery
from nora.errors import BadInput, NoraError
from nora.files import MAX_FILE_BYTES
from nora.home import Home

WRITTEN_BY_PEOPLE = (".toml", ".csv", ".tsv", ".txt", ".yaml", ".yml")


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, nargs="?", help="or a folder; default: here, by date")


def run(args: Namespace) -> None:
    home, target = Home(), args.file or Path()
    if not home.cell.exists():
        raise BadInput(f"There is no Nora in {home.root} to back up")
    if target.is_dir():
        target /= time.strftime("nora-%Y%m%d-%H%M%S.zip")
    if target.exists() and not is_backup(target):
        raise BadInput(f"{target} exists, and is not an earlier backup")
    if not target.parent.is_dir():
        raise BadInput(f"{target.parent}: there is no such folder")
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".nora-") as scratch:
        cell, draft = Path(scratch, home.cell.name), Path(scratch, "backup")
        cell.touch()
        with closing(file.connect(cell)) as copied:
            copy_cell(home.cell, copied)
        if fault := recovery.fault(cell):
            raise NoraError(f"{home.cell} is damaged ({fault}), so no backup was made")
        draft.touch(0o600)
        with draft.open("wb") as opened:
            with zipfile.ZipFile(
                opened, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False
            ) as zipped:
                for path in (cell, *filter(_belongs, sorted(home.root.iterdir()))):
                    zipped.write(path, path.name)
            opened.flush()
            os.fsync(opened)
        draft.replace(target)
    print(f"Saved {target}")


def is_backup(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return "cell.db" in archive.namelist()
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        return False


def copy_cell(source: Path, target: sqlite3.Connection) -> None:
    """One consistent moment of it, whoever is writing."""
    try:
        with closing(file.connect(source)) as original:
            original.backup(target)
    except sqlite3.Error as error:
        raise NoraError(f"Could not copy {source.name}: {error}") from None


def _belongs(path: Path) -> bool:
    is_text = path.suffix.lower() in WRITTEN_BY_PEOPLE and path.is_file()
    return is_text and path.stat().st_size <= MAX_FILE_BYTES
