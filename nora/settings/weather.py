from typing import Literal, Self

from pydantic import Field, model_validator

from nora.settings import Section


class WeatherSettings(Section):
    table = "weather"

    location: str = Field(
        "", description="Your town: `Leeds`, `Portland, Maine`. Without one, nothing is fetched"
    )
    latitude: float | None = Field(None, ge=-90, le=90, description="Instead of looking it up")
    longitude: float | None = Field(None, ge=-180, le=180, description="With `latitude`")
    units: Literal["metric", "imperial"] = Field("metric", description="Celsius or Fahrenheit")
    forecast_url: str = Field(
        "https://api.open-meteo.com/v1/forecast",
        pattern="^https?://",
        description="For an Open-Meteo server of your own",
    )
    geocoding_url: str = Field(
        "https://geocoding-api.open-meteo.com/v1/search",
        pattern="^https?://",
        description="Likewise, for looking places up",
    )

    @model_validator(mode="after")
    def _both_or_neither(self) -> Self:
        if (self.latitude is None) != (self.longitude is None):
            raise ValueError("give both latitude and longitude")
        return self

    @property
    def located(self) -> bool:
        return bool(self.location.strip()) or self.latitude is not None
