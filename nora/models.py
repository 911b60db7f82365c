"""Where the pretrained models are. `nora fetch-models` puts them there; nothing else downloads."""

from pathlib import Path

from nora.errors import BadInput
from nora.home import model_cache

MEANING = "all-MiniLM-L6-v2"
VAD = "silero-vad"
SPEAKERS = "resemblyzer"
RECOGNISER = "whisper-base"
VOICE = "en_US-ljspeech-medium"


def folder(name: str) -> Path:
    return model_cache() / name


def require(name: str) -> Path:
    if not folder(name).is_dir():
        cure = f"Run: nora fetch-models {name}"
        raise BadInput(f"The model {name} is not in {model_cache()}. {cure}")
    return folder(name)
