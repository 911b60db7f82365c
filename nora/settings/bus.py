from pydantic import Field, field_validator

from nora.bus.endpoint import DEFAULT_PORTS, broker_address
from nora.settings import HomePath, Section


class BusSettings(Section):
    table = "bus"

    port: int = Field(
        DEFAULT_PORTS["mqtts"] + 1,
        gt=0,
        lt=65536,
        description="Where paired machines connect, over TLS. It is closed until one is paired",
    )
    broker: str = Field(
        "", description="An existing broker in place of the private one: `mqtts://HOST:PORT`"
    )
    ca_file: HomePath | None = Field(
        None, description="The authority that signed that broker's certificate, in PEM"
    )

    @field_validator("broker")
    @classmethod
    def _is_an_address(cls, url: str) -> str:
        if url:
            broker_address(url)
        return url
