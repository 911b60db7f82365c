"""Which files a backup holds, and why any other is left out."""

import os
import zipfile
from collections import defaultdict
from collections.abc import Iterator, MutableMapping
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple, get_args

import tomlkit

from nora.errors import BadInput
from nora.files import MAX_FILE_BYTES, read_text
from nora.home import Home
from nora.language.phrasing import listing
from nora.settings import sections

MAX_FILES, MAX_TOTAL_BYTES = 1_000, 100_000_000
MOST_NAMED = 20
CELL = "cell.db"
NAMED = "named-by-settings"  # The archive's folder with a copy of each such file, by its setting.
WRITTEN_BY_PEOPLE = (".toml", ".csv", ".tsv", ".txt", ".yaml", ".yml")

# Made afresh, copied apart, or true only of the present.
_NORAS_OWN = (
    *("run", CELL, f"{CELL}-wal", f"{CELL}-shm", ".nora-*", "*.new"),
    *("bus.json", "pin.json", "guards.json", "debts.json"),
)
_LEFT_OUT = {
    "pairings, which are made again with `nora pair`": ("paired.json", "bus.crt", "bus.key"),
    "damaged": ("cell.damaged-*",),
    "a name that backups use": (NAMED,),
}


class Omissions:
    def __init__(self) -> None:
        self.by_reason: dict[str, list[str]] = defaultdict(list)

    def add(self, what: object, reason: str) -> None:
        self.by_reason[reason].append(str(what))

    def tell(self, heading: str) -> None:
        for reason, names in self.by_reason.items():
            print(f"{heading} ({reason}): {listing(names, most=MOST_NAMED)}")


class Setting(NamedTuple):
    """One that names a file or folder."""

    name: str  # `network.hosts`
    path: Path
    table: MutableMapping[str, Any]  # With `key`, where it is written.
    key: str


def paths_in(settings: tomlkit.TOMLDocument, home: Home) -> Iterator[Setting]:
    """Read leniently: settings with a fault in them, or from another machine, name files too."""
    known = {section.table: section.model_fields for section in sections()}
    for heading, table in settings.items():
        for key, value in list(table.items()) if isinstance(table, dict) else ():
            field = known.get(_plain(heading), {}).get(_plain(key))
            if field and _holds_paths(field.annotation):
                for text in value if isinstance(value, list) else [value]:
                    if isinstance(text, str) and "\0" not in text:
                        path = home.root / os.path.expanduser(text)  # noqa: PTH111
                        yield Setting(f"{_plain(heading)}.{_plain(key)}", path, table, key)


def read_settings(path: Path) -> tomlkit.TOMLDocument | None:
    try:
        return tomlkit.parse(read_text(path)) if path.exists() else tomlkit.document()
    except (BadInput, tomlkit.exceptions.TOMLKitError):
        return None


def is_noras_own(name: PurePosixPath) -> bool:
    return _starts_with_one_of(name, _NORAS_OWN)


def objection(name: PurePosixPath) -> str | None:
    """Why a backup may not hold, and a restore may not write, this path in the home."""
    if name.is_absolute() or not name.parts or ".." in name.parts:
        return "not a place in the home"
    # The home may be a folder that is used for more, with `.ssh` or `.git` in it.
    parts = name.parts[:-1] if name.suffix.lower() in WRITTEN_BY_PEOPLE else name.parts
    if any(part.startswith(".") for part in parts):
        return "hidden"
    if not str(name).isprintable():
        return "its name is not plain text"
    return next((why for why, names in _LEFT_OUT.items() if _starts_with_one_of(name, names)), None)


def is_backup(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return CELL in archive.namelist()
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        return False


def survey(home: Home, left_out: Omissions) -> dict[str, Path]:
    """Every file but the cell, by its name in the archive."""
    settings = read_settings(home.settings)
    if settings is None:
        left_out.add("any file outside the home", f"{home.settings.name} cannot be read")
    named = list(paths_in(settings, home)) if settings else []
    folders = [each.path for each in named if each.path.is_dir()]
    for folder in folders:
        left_out.add(folder, "a folder that Nora only uses")
    found = {f"{NAMED}/{each.name}": each.path for each in named if each.path not in folders}
    found |= {str(p.relative_to(home.root)): p for p in _walk(home, home.root, folders, left_out)}
    files: dict[str, Path] = {}
    room = MAX_TOTAL_BYTES
    for name, path in found.items():
        if not (path.is_file() and os.access(path, os.R_OK)):
            left_out.add(path, "not a file that can be read")
        elif path.suffix == ".zip" and is_backup(path):
            left_out.add(path, "another backup")
        elif (size := path.stat().st_size) > MAX_FILE_BYTES:
            left_out.add(path, f"over {MAX_FILE_BYTES:,} bytes")
        elif size > room or len(files) >= MAX_FILES:
            left_out.add(path, f"past {MAX_FILES:,} files or {MAX_TOTAL_BYTES:,} bytes in all")
        else:
            files[name], room = path, room - size
    return files


def _walk(home: Home, folder: Path, skipped: list[Path], left_out: Omissions) -> Iterator[Path]:
    """The settings and lists come first, so that the limits never cost them."""
    for path in sorted(folder.iterdir(), key=lambda p: (p.suffix not in WRITTEN_BY_PEOPLE, p)):
        name = PurePosixPath(path.relative_to(home.root))
        if is_noras_own(name) or path in skipped:
            continue
        if reason := objection(name):
            left_out.add(path, reason)
        elif not path.is_dir():
            yield path
        elif path.is_symlink() or not os.access(path, os.R_OK | os.X_OK):
            left_out.add(path, "a link to a folder, or a folder that cannot be read")
        else:
            yield from _walk(home, path, skipped, left_out)


def _starts_with_one_of(name: PurePosixPath, patterns: tuple[str, ...]) -> bool:
    return any(fnmatchcase(top.lower(), pattern) for top in name.parts[:1] for pattern in patterns)


def _holds_paths(annotation: Any) -> bool:
    return annotation is Path or any(map(_holds_paths, get_args(annotation)))


def _plain(word: str) -> str:
    return word.strip().lower().replace("-", "_").replace(" ", "_")
