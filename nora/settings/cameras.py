from pydantic import Field

from nora.settings import HomePath, Section


class CamerasSettings(Section):
    table = "cameras"

    inventory: HomePath | None = Field(
        None,
        description="CSV of name,url,model, or a Frigate or go2rtc YAML; default `cameras.csv`",
    )
    timeout: float = Field(
        10, gt=0, le=600, description="Seconds allowed to each camera, however it hangs"
    )
    probe: bool = Field(
        True, description="Whether Nora may connect to cameras; if not, she only reads the list"
    )
