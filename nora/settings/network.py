from pydantic import Field

from nora.settings import HomePath, Section


class NetworkSettings(Section):
    table = "network"

    hosts: HomePath | None = Field(None, description="CSV of name,address; default `hosts.csv`")
