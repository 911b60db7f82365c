from pydantic import Field

from nora.settings import Section


class DataSettings(Section):
    table = "data"

    days: float = Field(
        30, gt=0, le=36_500, description="How long conversation, traces and ended goals are kept"
    )
    megabytes: float = Field(
        32,
        ge=1,
        le=100_000,
        description="The oldest history goes sooner, to keep the cell so small",
    )
