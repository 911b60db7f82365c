"""Where the pretrained models are. `nora fetch-models` puts them there; nothing else downloads."""

from pathlib import Path

from nora.errors import BadInput
from nora.home import model_cache

MEANING = "all-MiniLM-L6-v2"
VAD = "silero-vad"
SPEAKERS = "resemblyzer-0.1.4"
SPOTTER = "name-spotter"
RECOGNISER = "whisper-base.en"
VOICE = "en_US-ljspeech-medium"
WHISPER = r"whisper-(tiny|base|small)(\.en)?"
PIPER_VOICE = r"(en_[A-Z]{2})-(\w+)-(x_low|low|medium|high)"


def folder(name: str) -> Path:
    return model_cache() / name


def require(name: str) -> Path:
    if not folder(name).is_dir():
        cure = f"Run: nora fetch-models {name}"
        raise BadInput(f"The model {name} is not in {model_cache()}. {cure}")
    return folder(name)
