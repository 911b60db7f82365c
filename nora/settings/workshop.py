from pydantic import Field

from nora.settings import Section


class WorkshopSettings(Section):
    table = "workshop"

    code: bool = Field(True, description="Let the model write effectors, which run in a sandbox")
    seconds: float = Field(
        10, gt=0, description="How long such code may run, not counting the calls that it waits for"
    )
    memory_mib: int = Field(128, ge=48, description="The address space that such code may use")
