"""Where each model comes from."""

import fcntl
import re
import shutil
import subprocess
import sys
import zipfile
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from nora import models
from nora.errors import BadInput, NoraError
from nora.home import model_cache

# Given a folder for downloads, which outlives a failed try, and the folder to fill.
Maker = Callable[[Path, Path], None]


class Packaged(NamedTuple):
    """Its makers publish it only in a package that needs torch, which is not installed."""

    requirement: str
    member: str
    sha256: str


SILERO = Packaged(
    "silero-vad==6.2.3",
    "silero_vad/data/silero_vad_16k_op15.onnx",
    "7ed98ddbad84ccac4cd0aeb3099049280713df825c610a8ed34543318f1b2c49",
)
RESEMBLYZER = Packaged(
    "resemblyzer==0.1.4",
    "resemblyzer/pretrained.pt",
    "39373b86598fa3da9fcddee6142382efe09777e8d37dc9c0561f41f0070f134e",
)


def fetch(name: str) -> None:
    """The model's folder appears whole or not at all."""
    make, cache = _maker(name), model_cache()
    cache.mkdir(parents=True, exist_ok=True)
    with (cache / "lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if models.folder(name).is_dir():
            return
        print(f"Fetching {name}", flush=True)
        downloads, unfinished = cache / f"{name}.downloads", cache / f"{name}.unfinished"
        shutil.rmtree(unfinished, ignore_errors=True)
        unfinished.mkdir()
        downloads.mkdir(exist_ok=True)
        make(downloads, unfinished)
        unfinished.rename(models.folder(name))
        shutil.rmtree(downloads)


def _maker(name: str) -> Maker:
    if name == models.MEANING:
        files = {
            "model_quantized.onnx": "onnx/model_quantized.onnx",
            "tokenizer.json": "tokenizer.json",
        }
        return partial(_copied, f"Xenova/{name}", files)
    if name == models.VAD:
        return partial(_from_wheel, SILERO)
    if name == models.SPEAKERS:
        return _speaker_encoder
    if name == models.SPOTTER:
        return partial(_whisper, "openai/whisper-tiny.en", small_vocabulary=True)
    if re.fullmatch(models.WHISPER, name):
        return partial(_whisper, f"openai/{name}")
    if voice := re.fullmatch(models.PIPER_VOICE, name):
        path = f"en/{'/'.join(voice.groups())}/{name}.onnx"
        return partial(_piper, path)
    raise BadInput(f"{name} is neither whisper-tiny, -base or -small, nor an English Piper voice")


def _download(repository: str, files: Iterable[str], downloads: Path) -> None:
    from appliance.models.download import download  # Slow to import, and seldom needed.

    for file in files:
        download(repository, file, downloads)


def _copied(repository: str, files: dict[str, str], downloads: Path, target: Path) -> None:
    _download(repository, files.values(), downloads)
    for name, path in files.items():
        shutil.copy(downloads / path, target / name)


def _whisper(
    repository: str, downloads: Path, target: Path, small_vocabulary: bool = False
) -> None:
    from appliance.models import whisper

    _download(repository, whisper.FILES, downloads)
    whisper.convert(downloads, target, small_vocabulary)


def _piper(path: str, downloads: Path, target: Path) -> None:
    from appliance.models import piper

    _download("rhasspy/piper-voices", [path, f"{path}.json"], downloads)
    piper.convert(downloads / path, target)


def _speaker_encoder(downloads: Path, target: Path) -> None:
    from appliance.models import resemblyzer

    _from_wheel(RESEMBLYZER, downloads, downloads)
    resemblyzer.convert(downloads / "model.pt", target)


def _from_wheel(packaged: Packaged, downloads: Path, target: Path) -> None:
    from appliance.models.download import verify

    requirement, member, sha256 = packaged
    options = ["--quiet", "--no-deps", "--only-binary=:all:", "--disable-pip-version-check"]
    command = [sys.executable, "-m", "pip", "download", *options, "-d", str(downloads), requirement]
    if subprocess.run(command, check=False).returncode:
        raise NoraError(f"Could not download {requirement}")
    with zipfile.ZipFile(next(downloads.glob("*.whl"))) as wheel:
        (model := target / f"model{Path(member).suffix}").write_bytes(wheel.read(member))
    verify(model, sha256)
