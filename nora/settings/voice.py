from datetime import time
from typing import Literal

from pydantic import Field

from nora.settings import Section

WakeWord = Literal["nora", "okay_nabu", "hey_jarvis", "hey_mycroft", "alexa"]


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
