"""Go back to a backup. A running Nora starts again from it, and switches nothing unasked.

What it replaces is first saved in Nora's home as before-restore.zip, or if that exists as
before-restore-2.zip, and so on.

nora restore nora-backup.zip
"""

import os
import sqlite3
import tempfile
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Collection
from contextlib import closing, nullcontext, suppress
from itertools import count
from pathlib import Path

from appliance import broker
from appliance.backups.contents import Omissions, is_backup, survey
from appliance.backups.files import Unpacked
from appliance.backups.settling import settle
from appliance.commands import backup
from nora.cell import Cell, file, recovery, schema
from nora.errors import BadInput
from nora.home import Home
from nora.pairings import Pairings
from nora.policy import OWNER


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path)


def run(args: Namespace) -> None:
    home = Home()
    if not is_backup(args.file):
        raise BadInput(f"{args.file}: this is not a whole backup from `nora backup`")
    home.create()
    with tempfile.TemporaryDirectory(dir=home.run) as scratch:
        unpacked = Unpacked(args.file, Path(scratch), home)
        if fault := recovery.fault(unpacked.cell):
            raise BadInput(f"{args.file}: the cell in it is damaged: {fault}")
        with closing(file.connect(unpacked.cell)) as saved:
            try:
                schema.migrate(saved)
            except BadInput as error:
                raise BadInput(f"{args.file}: {error}") from None
        recovery.ensure_sound(home, thorough=True)
        file.remove(replaced := home.run / "cell.replaced")
        if home.cell.exists() or any(path.exists() for path in unpacked.files):
            _save_present(home, unpacked.files)
        with file.locked(home), file.drafted(home, aside=replaced) as fresh:
            backup.copy_cell(unpacked.cell, fresh)
            dropped = _settle(fresh, home, args.file)
            unpacked.put_in_place()
        file.remove(replaced)
    broker.restart(home)
    print(f"Restored {args.file}", *unpacked.notes, sep="\n")
    for request in dropped:
        unpacked.left_out.add(f'"{request}"', "its time has passed")
    unpacked.left_out.tell("Not restored")


def _settle(fresh: sqlite3.Connection, home: Home, source: Path) -> list[str]:
    remote: Collection[str] = ()
    with suppress(BadInput):  # Damaged pairings must not stand in the way of a restore.
        remote = Pairings(home).logins
    try:
        with closing(file.connect(home.cell)) if home.cell.exists() else nullcontext() as present:
            return settle(fresh, present, time.time(), remote)
    except (sqlite3.Error, LookupError, TypeError, ValueError) as error:
        raise BadInput(f"{source}: the cell in it cannot be used: {error!r}") from None


def _save_present(home: Home, replaced: Collection[Path]) -> None:
    Cell.open(home, OWNER).close()
    names = (home.root / f"before-restore{f'-{n}' * (n > 1)}.zip" for n in count(1))
    files = survey(home, Omissions())
    for path in replaced:
        if path.is_file() and not path.is_symlink() and path not in files.values():
            raise BadInput(f"{path} would be replaced, and cannot be backed up: move it first")
    backup.save(home, files, next(name for name in names if not os.path.lexists(name)))
