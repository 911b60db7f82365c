from pydantic import Field

from nora.settings import Section


class Limits(Section):
    table = "governor"

    cycles: int = Field(12, gt=0, description="Cycles that a goal gets from each intent")
    blocked_seconds: float = Field(
        600, gt=0, description="How long a call may show no progress before it counts as hung"
    )
    question_seconds: float = Field(
        90, gt=0, description="Wait before a question is put again, and again before it expires"
    )
