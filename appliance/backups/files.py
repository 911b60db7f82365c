"""Putting a backup's files back. Nothing outside the home is written, whatever the archive says."""

import os
import shutil
import stat
import zipfile
import zlib
from pathlib import Path, PurePosixPath

import tomlkit

from appliance.backups import contents
from appliance.backups.contents import CELL, MAX_FILES, NAMED, Omissions
from nora.errors import BadInput
from nora.files import MAX_FILE_BYTES
from nora.home import Home

COPIES = "restored"  # The home's folder for files that lay outside it.
TOKEN = "display.token"


class Unpacked:
    """A backup in a scratch folder, with a place in the home for each of its files."""

    def __init__(self, source: Path, scratch: Path, home: Home) -> None:
        self._home = home
        self.left_out, self.notes = Omissions(), list[str]()
        unpacked = _unpack(source, scratch)
        self.cell = unpacked.pop(CELL)
        copies = {n: unpacked.pop(n) for n in list(unpacked) if n.startswith(f"{NAMED}/")}
        self.files: dict[Path, Path] = {}  # By where each goes.
        for name, path in unpacked.items():
            self._place(PurePosixPath(name), path)
        if settings := self.files.get(home.settings):
            self._follow_settings(settings, copies)
        # A link to a file that is as it was stays a link.
        self.files = {to: path for to, path in self.files.items() if not _is_same(to, path)}
        self.notes += [
            f"{to} was a link, and is now a file. What it pointed to is untouched."
            for to in self.files
            if to.is_symlink()
        ]

    def put_in_place(self) -> None:
        for to, path in self.files.items():
            to.parent.mkdir(0o700, parents=True, exist_ok=True)
            shutil.move(path, draft := to.with_name(f".nora-{path.name}"))
            with draft.open("rb") as opened:
                os.fsync(opened)  # Or a power cut could leave an empty file in a good one's place.
            draft.replace(to)

    def _place(self, name: PurePosixPath, path: Path) -> bool:
        to = self._home.root / name
        reason = "Nora's own" if contents.is_noras_own(name) else contents.objection(name)
        if not reason and self._is_blocked(name):
            reason = "a link, a folder or a file is in its way"
        if reason:
            self.left_out.add(name, reason)
        # A newer token has shut old screens out, and they must stay out.
        elif not (str(name).lower() == TOKEN and to.exists()):
            self.files[to] = path
        return not reason

    def _is_blocked(self, name: PurePosixPath) -> bool:
        to = self._home.root / name
        above = [self._home.root / folder for folder in name.parents[:-1]]
        return (
            to.is_dir()
            or any(to in other.parents for other in self.files)
            or any(p.is_symlink() or p in self.files or p.is_file() for p in above)
        )

    def _follow_settings(self, path: Path, copies: dict[str, Path]) -> None:
        """Where a named file is gone or has changed, point its setting at a copy in the home."""
        if (settings := contents.read_settings(path)) is None:
            return
        edited = False
        for setting in contents.paths_in(settings, self._home):
            there = self.files.get(setting.path, setting.path)
            copy = copies.pop(f"{NAMED}/{setting.name}", None)
            name = PurePosixPath(COPIES, setting.name, setting.path.name.lstrip("."))
            if copy and not _is_same(there, copy) and self._place(name, copy):
                setting.table[setting.key], edited = str(name), True
                self.notes.append(
                    f"{setting.path} is gone or has changed, so {setting.name} now names {name}."
                )
            elif not there.exists():
                self.notes.append(f"{setting.name} names {setting.path}, which is not here.")
        if edited:
            path.write_bytes(tomlkit.dumps(settings).encode())


def _is_same(one: Path, other: Path) -> bool:
    try:
        alike = one.is_file() and one.stat().st_size == other.stat().st_size
        return alike and one.read_bytes() == other.read_bytes()
    except OSError:
        return False


def _unpack(source: Path, scratch: Path) -> dict[str, Path]:
    """Each file by its name in the archive. On disk it has only a number."""
    room, unpacked = shutil.disk_usage(scratch).free // 3, {}
    try:
        with zipfile.ZipFile(source) as archive:
            members = [member for member in archive.infolist() if not member.is_dir()]
            if len(members) > MAX_FILES + 1:
                raise BadInput(f"{source}: a backup holds {MAX_FILES:,} files at most")
            for number, member in enumerate(members):
                room -= member.file_size
                if room < 0 or (member.filename != CELL and member.file_size > MAX_FILE_BYTES):
                    raise BadInput(
                        f"{source}: {member.filename} is too large, or the disk too full"
                    )
                path = unpacked[member.filename] = scratch / str(number)
                path.touch(0o600 | (member.external_attr >> 16) & stat.S_IXUSR)
                with archive.open(member) as packed, path.open("wb") as opened:
                    shutil.copyfileobj(packed, opened)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise BadInput(f"{source}: the backup is damaged: {error}") from None
    return unpacked
