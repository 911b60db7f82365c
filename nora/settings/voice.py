from datetime import time
from typing import Literal

from pydantic import Field

from nora import models
from nora.settings import Section

WakeWord = Literal["nora", "okay_nabu", "hey_jarvis", "hey_mycroft", "alexa"]
_WYOMING = r"^(tcp://[^/\s]+:\d+)?$"


class VoiceSettings(Section):
    table = "voice"

    engine: Literal["local", "openai"] = Field(
        "local", description="`openai` converses through Realtime, with `OPENAI_API_KEY`"
    )
    microphone: str = Field("", description="Part of a name from `nora mic-test --list`")
    loudspeaker: str = Field("", description="Likewise; the system's default if empty")
    wake_word: WakeWord = Field("nora", description="Nora, or a stock microWakeWord word")
    follow_up: float = Field(
        8, ge=0, le=60, description="Seconds after a reply in which no wake word is needed"
    )
    chimes: bool = Field(True, description="Chime on listening and on errors")
    quiet_hours: tuple[time, time] | None = Field(
        None, description='Hold background results between two times: `["22:00", "07:00"]`'
    )
    name: str = Field(
        models.VOICE, pattern=f"^{models.PIPER_VOICE}$", description="An English Piper voice"
    )
    recogniser: str = Field(
        "",
        pattern=f"^({models.WHISPER})?$",
        description="`whisper-tiny.en`, `-base.en` or `-small`; if empty, as measured at set-up",
    )
    wyoming_recogniser: str = Field(
        "", pattern=_WYOMING, description="A server that gets addressed speech: `tcp://HOST:10300`"
    )
    wyoming_voice: str = Field(
        "", pattern=_WYOMING, description="A server that speaks for Nora: `tcp://HOST:10200`"
    )
    openai_model: str = Field("gpt-realtime-2.1-mini", description="The Realtime model")
    openai_voice: str = Field("marin", description="Its voice")
    openai_idle: float = Field(60, gt=0, description="Seconds after which an idle session closes")
    openai_daily_tokens: int = Field(
        500_000, ge=0, description="Past this in one local day, the local engine takes over"
    )
