"""Save the cell, the home's files and those that the settings name. Nora may be running.

Whatever is left out is named. The file holds conversations, and any passwords and keys in those
files, so only its owner can read it.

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

from appliance.backups.contents import CELL, Omissions, is_backup, survey
from nora.cell import Cell, file, recovery
from nora.errors import BadInput, NoraError
from nora.home import Home
from nora.policy import OWNER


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
    left_out = Omissions()
    save(home, survey(home, left_out), target)
    with closing(Cell.open(home, OWNER)) as cell:
        for debt in cell.get("world/home/debts", []):
            left_out.add(debt["name"], "a promised switch-off, which only this home will make")
    left_out.tell("Left out")


def save(home: Home, files: dict[str, Path], target: Path) -> None:
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".nora-") as scratch:
        cell, draft = Path(scratch, CELL), Path(scratch, "backup")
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
                for name, path in ({CELL: cell} | files).items():
                    zipped.write(path, name)
            opened.flush()
            os.fsync(opened)
        draft.replace(target)
    print(f"Saved {target}")


def copy_cell(source: Path, target: sqlite3.Connection) -> None:
    """One consistent moment of it, whoever is writing."""
    try:
        with closing(file.connect(source)) as original:
            original.backup(target)
    except sqlite3.Error as error:
        raise NoraError(f"Could not copy {source.name}: {error}") from None
