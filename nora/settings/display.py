from pydantic import Field

from nora.settings import Section


class DisplaySettings(Section):
    table = "display"

    enabled: bool = Field(True, description="Serve the page and keep boards")
    port: int = Field(8484, ge=0, le=65_535, description="The page's port; 0 takes any free one")
    lan: bool = Field(False, description="Serve other machines too")
    names: list[str] = Field(
        [], description="Host names that screens use for this machine, besides its own"
    )
