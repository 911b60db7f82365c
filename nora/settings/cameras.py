import re

from pydantic import Field, field_validator

from nora.settings import HomePath, Section


class CamerasSettings(Section):
    table = "cameras"

    inventory: HomePath | None = Field(
        None,
        description="CSV of name,url,model, or a Frigate or go2rtc YAML; default `cameras.csv`",
    )
    recorder: str = Field(
        "",
        description="The host that runs the Frigate or go2rtc of `inventory`, with no port. "
        "Cameras that Nora cannot read herself are then checked through its restream",
    )
    timeout: float = Field(
        10, gt=0, le=600, description="Seconds allowed to each camera, however it hangs"
    )
    probe: bool = Field(
        True, description="Whether Nora may connect to cameras; if not, she only reads the list"
    )

    @field_validator("recorder")
    @classmethod
    def _is_a_host(cls, host: str) -> str:
        if not re.fullmatch(r"[\w.-]{0,253}|([0-9A-Fa-f]{0,4}:){2,7}[0-9A-Fa-f]{1,4}", host):
            raise ValueError("give only its host name or IP address; its ports are in its own file")
        return host
