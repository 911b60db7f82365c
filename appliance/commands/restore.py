"""Go back to a backup. A running Nora starts again from it.

What it replaces is first saved as before-restore.zip in Nora's home.

nora restore nora-backup.zip
"""

import shutil
import tempfile
import zipfile
import zlib
from argparse import ArgumentParser, Namespace
from contextlib import closing
from pathlib import Path

from appliance import broker
from appliance.commands import backup
from nora.cell import Cell, file, recovery, schema
from nora.errors import BadInput
from nora.files import MAX_FILE_BYTES
from nora.home import Home
from nora.policy import OWNER

MAX_FILES = 200


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path)


def run(args: Namespace) -> None:
    home = Home()
    if not backup.is_backup(args.file):
        raise BadInput(f"{args.file}: this is not a whole backup from `nora backup`")
    home.create()
    with tempfile.TemporaryDirectory(dir=home.run) as scratch:
        folder = Path(scratch)
        _unpack(args.file, folder, home)
        cell = folder / home.cell.name
        if fault := recovery.fault(cell):
            raise BadInput(f"{args.file}: the cell in it is damaged: {fault}")
        with closing(file.connect(cell)) as saved:
            try:
                schema.migrate(saved)
            except BadInput as error:
                raise BadInput(f"{args.file}: {error}") from None
        recovery.ensure_sound(home, thorough=True)
        file.remove(replaced := home.run / "cell.replaced")
        if home.cell.exists() or home.settings.exists():
            _save_present(home)
        with file.locked(home), file.drafted(home, aside=replaced) as fresh:
            backup.copy_cell(cell, fresh)
            for path in folder.iterdir():
                if path.suffix.lower() in backup.WRITTEN_BY_PEOPLE:
                    path.replace(home.root / path.name)
        file.remove(replaced)
    broker.restart(home)
    print(f"Restored {args.file}")


def _save_present(home: Home) -> None:
    Cell.open(home, OWNER).close()
    backup.run(Namespace(file=home.root / "before-restore.zip"))


def _unpack(source: Path, folder: Path, home: Home) -> None:
    room = shutil.disk_usage(folder).free // 3
    try:
        with zipfile.ZipFile(source) as archive:
            if len(members := archive.infolist()) > MAX_FILES:
                raise BadInput(f"{source}: a backup holds {MAX_FILES} files at most")
            for member in members:
                name = Path(member.filename)
                is_text = (
                    name.suffix.lower() in backup.WRITTEN_BY_PEOPLE and name.name == member.filename
                )
                if not (is_text or member.filename == home.cell.name):
                    continue
                if member.file_size > (MAX_FILE_BYTES if is_text else room):
                    raise BadInput(f"{source}: {name} is too large, or the disk too full")
                Path(archive.extract(member, folder)).chmod(0o600)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise BadInput(f"{source}: the backup is damaged: {error}") from None
