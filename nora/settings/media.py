from typing import Annotated

from pydantic import AfterValidator, Field

from nora.settings import HomePath, Section


def _stream(url: str) -> str:
    if not url.strip().lower().startswith(("http://", "https://")):
        raise ValueError("a station's address starts with http:// or https://")
    return url.strip()


class MediaSettings(Section):
    table = "media"

    folder: HomePath | None = Field(
        None, description="Music, in any folders below it; default `music` in Nora's home"
    )
    stations: dict[str, Annotated[str, AfterValidator(_stream)]] = Field(
        {}, description="Radio streams, each under the name that you ask for it by"
    )
    names: list[str] = Field(
        [], description='What you call the thing that Nora plays through: `["stereo"]`'
    )
