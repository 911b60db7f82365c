"""Nothing is fetched until somebody asks, and nothing at all until a location is set."""

import time
from typing import Annotated, Any

from pydantic import Field

from nora.errors import CallFailed
from nora.language.phrasing import ago
from nora.settings import Settings
from nora.settings.weather import WeatherSettings
from nora.surface import Surface, reads

FRESH_SECONDS = 600
FETCH_SECONDS = 6
MAX_REPLY_BYTES = 1_000_000
DAYS, DAY = 8, 86_400
CURRENT = {
    "temperature": "temperature_2m",
    "wind": "wind_speed_10m",
    "humidity": "relative_humidity_2m",
}
DAILY = {
    "high": "temperature_2m_max",
    "low": "temperature_2m_min",
    "rain_chance": "precipitation_probability_max",
    "wind": "wind_speed_10m_max",
    "sunrise": "sunrise",
    "sunset": "sunset",
}
SKIES = {  # By WMO weather code.
    "clear": (0,),
    "mostly clear": (1,),
    "partly cloudy": (2,),
    "overcast": (3,),
    "fog": (45, 48),
    "drizzle": (51, 53, 55),
    "freezing rain": (56, 57, 66, 67),
    "light rain": (61,),
    "rain": (63,),
    "heavy rain": (65,),
    "snow": (71, 73, 77),
    "heavy snow": (75,),
    "showers": (80, 81, 82),
    "snow showers": (85, 86),
    "thunderstorms": (95, 96, 99),
}


def _sky(code: int | None) -> str:
    return next((sky for sky, codes in SKIES.items() if code in codes), "")


async def _fetch(url: str, **query: Any) -> Any:
    import aiohttp

    try:
        timeout = aiohttp.ClientTimeout(FETCH_SECONDS)
        async with aiohttp.request("GET", url, params=query, timeout=timeout) as reply:
            if not reply.ok:
                raise CallFailed(f"The weather service answered with error {reply.status}")
            if (reply.content_length or 0) > MAX_REPLY_BYTES:
                raise ValueError
            return await reply.json(content_type=None)
    except (aiohttp.ClientError, TimeoutError):
        raise CallFailed("I can't reach the weather service") from None


class WeatherSurface(Surface):
    name = "weather"

    @classmethod
    def enabled(cls, settings: Settings) -> bool:
        return settings.of(WeatherSettings).located

    async def start(self) -> None:
        self._options = self.settings.of(WeatherSettings)
        self._latest: tuple[str, float, dict[str, Any]] | None = None
        self._own_place: dict[str, Any] | None = None
        self._utc_offset = 0  # Of the latest forecast's place, in seconds.
        self._forecast_key = f"world/{self.name}/forecast"
        # A forecast for another place, or in other units, must not stay on a board.
        wanted = self._options.model_dump(include={"location", "latitude", "longitude", "units"})
        if (before := self.cell.get(key := f"journal/{self.name}/for")) != wanted:
            if before:
                self.cell.delete(self._forecast_key)
            self.cell.put(key, wanted)

    @reads(timeout=15)
    async def forecast(self, place: Annotated[str, Field(max_length=80)] = "") -> dict[str, Any]:
        """The weather now and for a week, at home or in a named town."""
        if self._latest and self._latest[0] == place and self._is_fresh(self._latest[1]):
            return self._latest[2]
        try:
            forecast = await self._forecast(await (self._find(place) if place else self._home()))
        except (ValueError, LookupError, TypeError, AttributeError):
            raise CallFailed("The weather service sent something that I can't read") from None
        except CallFailed as failure:
            if place or not (at := self.cell.changed_at(self._forecast_key)):
                raise
            raise CallFailed(f"{failure}. Its last report was {ago(time.time() - at)}") from None
        self._latest = place, time.time(), forecast
        if not place:
            self.believe("forecast", forecast["days"])
        return forecast

    def _is_fresh(self, fetched_at: float) -> bool:
        """Not past midnight at that place, or its first day would be yesterday."""
        now, ahead = time.time(), self._utc_offset
        same_day = (fetched_at + ahead) // DAY == (now + ahead) // DAY
        return same_day and 0 <= now - fetched_at < FRESH_SECONDS

    async def _home(self) -> dict[str, Any]:
        options = self._options
        if options.latitude is not None:
            return {"name": options.location} | options.model_dump(
                include={"latitude", "longitude"}
            )
        self._own_place = self._own_place or await self._find(options.location)
        return self._own_place

    async def _find(self, place: str) -> dict[str, Any]:
        """The service searches by the town alone, so the region is matched here."""
        town, _, region = (part.strip() for part in place.partition(","))
        found = await _fetch(self._options.geocoding_url, name=town, count=20)
        for result in found.get("results", []):
            regions = (result.get(key, "") for key in ("admin1", "country", "country_code"))
            if not region or region.casefold().replace("uk", "gb") in (
                name.casefold().replace("uk", "gb") for name in regions
            ):
                return dict(result)
        if not region and " " in town:  # Speech has no commas.
            return await self._find(", ".join(town.rsplit(" ", 1)))
        raise CallFailed(f"I can't find a place called {place}")

    async def _forecast(self, place: dict[str, Any]) -> dict[str, Any]:
        imperial = self._options.units == "imperial"
        reply = await _fetch(
            self._options.forecast_url,
            latitude=round(place["latitude"], 2),  # About a kilometre: the town, not the house.
            longitude=round(place["longitude"], 2),
            current=",".join(["weather_code", *CURRENT.values()]),
            daily=",".join(["weather_code", *DAILY.values()]),
            temperature_unit="fahrenheit" if imperial else "celsius",
            wind_speed_unit="mph" if imperial else "kmh",
            forecast_days=DAYS,
            timezone="auto",
        )
        current, daily = reply["current"], reply["daily"]
        self._utc_offset = int(reply.get("utc_offset_seconds", 0))
        return {
            "place": place["name"],
            "units": self._options.units,
            "now": {"sky": _sky(current["weather_code"])}
            | {ours: current[theirs] for ours, theirs in CURRENT.items()},
            "days": [
                {"date": day, "sky": _sky(daily["weather_code"][n])}
                | {ours: daily[theirs][n] for ours, theirs in DAILY.items()}
                for n, day in enumerate(daily["time"])
            ],
        }
