from pydantic import Field

from nora.settings import Section


class ClockSettings(Section):
    table = "clock"

    ring_seconds: float = Field(
        300, ge=1, le=3600, description="How long a timer or an alarm rings if nobody stops it"
    )
    reminder_seconds: float = Field(30, ge=1, le=3600, description="The same, for a reminder")
    snooze_minutes: float = Field(9, gt=0, le=120, description='The length of a bare "snooze"')
