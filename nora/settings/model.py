from pydantic import Field

from nora.settings import Section


class ModelSettings(Section):
    table = "model"

    name: str = Field("", description="The model that takes what no skill covers; none if empty")
    base_url: str | None = Field(
        None, pattern=r"^https?://", description="A Chat Completions endpoint; default OpenAI's"
    )
    key_variable: str = Field(
        "", description="Environment variable with the key; for OpenAI, `OPENAI_API_KEY`"
    )
    timeout: float = Field(30, gt=0, description="Seconds allowed to one reply")
    max_tokens: int = Field(4_000, gt=0, description="Longest reply, reasoning included")
    daily_calls: int = Field(300, ge=0, description="Calls allowed in one local day")

    @property
    def secret_name(self) -> str:
        """OpenAI's key goes to another server only if the owner names it."""
        return self.key_variable or ("" if self.base_url else "OPENAI_API_KEY")
