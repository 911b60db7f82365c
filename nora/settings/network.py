from pydantic import Field, IPvAnyAddress

from nora.settings import HomePath, Section


class NetworkSettings(Section):
    table = "network"

    hosts: HomePath | None = Field(None, description="CSV of name,address; default `hosts.csv`")
    timeout: float = Field(
        2, gt=0, le=30, description="Seconds of silence after which a host is called down"
    )
    watch_every: float = Field(
        10, ge=0.05, le=3600, description="Seconds between looks at a watched host or camera"
    )
    outside: list[IPvAnyAddress] = Field(
        ["1.1.1.1", "9.9.9.9"],
        min_length=1,
        max_length=8,
        validate_default=True,
        description="Addresses that stand for the internet; probed only when you ask about it",
    )
    outside_name: str = Field(
        "example.com",
        pattern=r"^([A-Za-z0-9-]{1,63}\.)+[A-Za-z]{2,63}$",
        description="The name that is looked up to test DNS when you ask about the internet",
    )
