"""Where Nora keeps things."""

import errno
import os
import weakref
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from nora.errors import BadInput

SPARE_BYTES = 262_144  # Given up to write one of the home's small files on a full disk.
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT)


def _xdg(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / default) / "nora"


def model_cache() -> Path:
    return _xdg("XDG_CACHE_HOME", ".cache")


def _replace(path: Path, text: str) -> None:
    draft = path.with_name(f"{path.name}.new")
    draft.touch(0o600)
    with draft.open("wb") as opened:
        opened.write(text.encode())
        opened.flush()
        os.fsync(opened)
    draft.replace(path)


class Home:
    """`NORA_HOME`: the settings, the cell, and the sockets of a running Nora."""

    def __init__(self, root: Path | str | None = None) -> None:
        chosen = root or os.environ.get("NORA_HOME") or _xdg("XDG_DATA_HOME", ".local/share")
        self.root = Path(chosen).expanduser().absolute()
        self.settings = self.root / "nora.toml"
        self.cell = self.root / "cell.db"
        self.run = self.root / "run"
        self._spare = self.run / "spare"

    def create(self) -> None:
        try:
            self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.run.mkdir(mode=0o700, exist_ok=True)
        except OSError as error:
            raise BadInput(f"{self.root}: cannot be Nora's home: {error.strerror}") from None

    def write(self, path: Path, text: str) -> None:
        """Replace one of the home's files in one step. Only its owner can read it."""
        try:
            if path.exists() and path.read_bytes() == text.encode():
                return  # So that Nora can start on a full disk.
            try:
                _replace(path, text)
            except OSError as error:
                if error.errno not in _NO_ROOM or not self._spare.exists():
                    raise
                self._spare.write_bytes(b"")
                try:
                    _replace(path, text)
                finally:
                    self.keep_spare()
        except OSError as error:
            if error.errno in _NO_ROOM:
                raise BadInput(f"The disk is full, so {path.name} cannot be saved") from None
            raise BadInput(f"{path}: {error.strerror}") from None

    def keep_spare(self) -> None:
        """As much of it as there is room for."""
        with suppress(OSError), self._spare.open("ab", buffering=0) as spare:
            spare.write(bytes(max(0, SPARE_BYTES - spare.tell())))

    def sync(self) -> None:
        """Make renames in the home outlast a power cut."""
        folder = os.open(self.root, os.O_DIRECTORY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)

    def socket(self, name: str) -> str:
        """A socket's address, short enough for Linux however deep the home is."""
        return f"/proc/self/fd/{self._run_descriptor}/{name}"

    @cached_property
    def _run_descriptor(self) -> int:
        descriptor = os.open(self.run, os.O_PATH)
        weakref.finalize(self, os.close, descriptor).atexit = False
        return descriptor
