"""Where the pretrained models are. `nora fetch-models` puts them there; nothing else downloads."""

from pathlib import Path

from nora.errors import BadInput
from nora.home import model_cache

MEANING = "all-MiniLM-L6-v2"
VAD = "silero-vad"
SPEAKERS = "resemblyzer-0.1.4"
SPOTTER = "name-spotter"
RECOGNISER, LIGHT_RECOGNISER = "whisper-base.en", "whisper-tiny.en"
CHOICE = "chosen-recogniser"  # A file with the name of one of the two.
VOICE = "en_US-ljspeech-medium"
WHISPER = r"whisper-(tiny|base|small)(\.en)?"
PIPER_VOICE = r"(en_[A-Z]{2})-(\w+)-(x_low|low|medium|high)"


def folder(name: str) -> Path:
    return model_cache() / name


def recogniser(setting: str) -> str:
    """The owner's choice, or else the one that was measured to suit this machine."""
    return setting or (folder(CHOICE).read_text() if folder(CHOICE).exists() else RECOGNISER)


def require(name: str) -> Path:
    if not folder(name).is_dir():
        cure = f"Run: nora fetch-models {name}"
        raise BadInput(f"The model {name} is not in {model_cache()}. {cure}")
    return folder(name)
