from pydantic import Field

from nora.settings import HomePath, Section


class ShellSettings(Section):
    table = "shell"

    enabled: bool = Field(False, description="Allow free-form commands")
    commands: dict[str, str] = Field({}, description="Commands that run by name: phrase to command")
    confirm: bool = Field(True, description="Ask before a named command runs")
    folders: list[HomePath] = Field([], description="Folders that Nora may read")
