"""Where Nora keeps things."""

import os
import weakref
from functools import cached_property
from pathlib import Path

from nora.errors import BadInput


def _xdg(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / default) / "nora"


def model_cache() -> Path:
    return _xdg("XDG_CACHE_HOME", ".cache")


class Home:
    """`NORA_HOME`: the settings, the cell, and the sockets of a running Nora."""

    def __init__(self, root: Path | str | None = None) -> None:
        chosen = root or os.environ.get("NORA_HOME") or _xdg("XDG_DATA_HOME", ".local/share")
        self.root = Path(chosen).expanduser().absolute()
        self.settings = self.root / "nora.toml"
        self.cell = self.root / "cell.db"
        self.run = self.root / "run"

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
            draft = path.with_name(f"{path.name}.new")
            draft.touch(0o600)
            with draft.open("wb") as opened:
                opened.write(text.encode())
                opened.flush()
                os.fsync(opened)
            draft.replace(path)
        except OSError as error:
            raise BadInput(f"{path}: {error.strerror}") from None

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
