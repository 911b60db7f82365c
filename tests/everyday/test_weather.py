"""Against a stand-in for Open-Meteo on loopback, which answers only what it is asked for."""

import json
from types import SimpleNamespace

import pytest

from nora.settings import Settings
from surfaces.weather.surface import WeatherSurface
from tests.support.everyday import web_server

PLACES = [
    {"name": "Portland", "admin1": "Oregon", "latitude": 45.52345, "longitude": -122.67621},
    {"name": "Portland", "admin1": "Maine", "latitude": 43.65737, "longitude": -70.2589},
    {"name": "New York", "admin1": "New York", "latitude": 40.71427, "longitude": -74.00597},
]
CURRENT = {
    "weather_code": 2,
    "temperature_2m": -2.6,
    "wind_speed_10m": 11.2,
    "relative_humidity_2m": 80,
}
DAILY = {
    "weather_code": [3, 63, 73, 0, 0, 0, 1, 0],
    "temperature_2m_max": [4.2, 8.9, 0, 5, 5, 6, 7, 5],
    "temperature_2m_min": [-3.4, 2, -5, 1, 1, 2, 3, 1],
    "precipitation_probability_max": [5, 90, 70, None, 0, 0, 0, 0],
    "wind_speed_10m_max": [20] * 8,
    "sunrise": [f"2031-01-{day:02}T07:14" for day in range(6, 14)],
    "sunset": [f"2031-01-{day:02}T16:21" for day in range(6, 14)],
}


@pytest.fixture
def service(household):
    def answer(path, query):
        state.queries.append(query)
        if path == "/v1/search":
            found = [place for place in PLACES if place["name"].lower() == query["name"].lower()]
            return 200, json.dumps({"results": found} if found else {}).encode()
        daily = {name: DAILY[name] for name in query["daily"].split(",")}
        daily["time"] = [moment[:10] for moment in DAILY["sunrise"]]
        current = {name: CURRENT[name] for name in query["current"].split(",")}
        forecast = {"current": current, "daily": daily, "utc_offset_seconds": -5 * 3600}
        return state.fault or (200, json.dumps(forecast).encode())

    state = SimpleNamespace(queries=[], fault=None)
    with web_server(answer) as url:
        settings = f"""[weather]
            location = "Portland, Maine"
            forecast_url = "{url}/v1/forecast"
            geocoding_url = "{url}/v1/search"
        """
        state.home = household(settings, [WeatherSurface])
        state.say = state.home.say
        yield state


def test_questions(service):
    assert not service.queries
    for said, answer in {
        "what's the weather?": "Outside it's minus 3 degrees and partly cloudy. "
        "Today: overcast, a high of 4 and a low of minus 3.",
        "and tomorrow?": "Tomorrow: rain, a high of 9, a low of 2 and a 90 percent chance of rain.",
        "do I need an umbrella today": "Rain is unlikely today: a 5 percent chance.",
        "is it going to snow on Wednesday": "The forecast on Wednesday is for snow.",
        "will it rain on Thursday": "On Thursday: clear, a high of 5 and a low of 1.",
        "how cold will it be this weekend": "On Saturday: a high of 6 and a low of 2. "
        "On Sunday: a high of 7 and a low of 3.",
        "when does the sun set": "Sunset today is at 4:21 PM.",
        "how windy is it": "The wind is 11 kilometres an hour.",
        "what's the forecast for March 3rd": "I have the forecast only from today to a week ahead.",
    }.items():
        assert service.say(said) == answer, said
    _, forecast = service.queries
    assert (forecast["latitude"], forecast["longitude"]) == ("43.66", "-70.26")


@pytest.mark.parametrize(
    "said",
    [
        "what's the New York weather",
        "what is the weather in New York like?",
        "is it raining in new york",
    ],
)
def test_another_place(service, said):
    assert service.say(said).startswith("In New York: Outside it's")
    assert service.queries[-1]["latitude"] == "40.71"


def test_an_unknown_place(service):
    assert service.say("weather in Narnia").endswith("I can't find a place called narnia.")


@pytest.mark.parametrize(
    ("fault", "cause"),
    [((429, b"{}"), "error 429"), ((200, b"<html>"), "can't read"), ((200, b"[]"), "can't read")],
)
def test_a_bad_reply_is_no_forecast(service, fault, cause):
    service.fault = fault
    assert cause in service.say("what's the weather")


def test_a_service_that_has_gone_is_dated_and_not_quoted(service, monkeypatch):
    service.say("what's the weather")
    monkeypatch.setattr("surfaces.weather.surface.FRESH_SECONDS", 0)
    service.fault = 503, b""
    assert service.say("what's the weather") == (
        "I couldn't get the weather. The weather service answered with error 503. "
        "Its last report was just now."
    )


def test_a_forecast_expires_at_midnight_in_its_own_place(service, monkeypatch):
    midnight, fetches = 20_000 * 86_400 + 5 * 3600, []
    for seconds in (-120, -1, 1):
        clock = SimpleNamespace(time=lambda now=midnight + seconds: now)
        monkeypatch.setattr("surfaces.weather.surface.time", clock)
        service.say("what's the weather")
        fetches.append(sum("daily" in query for query in service.queries))
    assert fetches == [1, 1, 2]


@pytest.mark.parametrize(("location", "kept"), [("Portland, Maine", True), ("New York", False)])
def test_a_forecast_does_not_outlast_its_location(service, location, kept):
    service.say("what's the weather")
    desk = service.home
    desk.settings = Settings(desk.home, f'[weather]\nlocation = "{location}"')
    desk.loop.run_until_complete(desk.attach(WeatherSurface).start())
    assert bool(desk.cell.get("world/weather/forecast")) == kept


def test_without_a_location_there_is_no_surface(household):
    home = household()
    assert not WeatherSurface.enabled(Settings(home.home))
    assert "set a location" in home.say("what's the weather in New York")
    assert not home.calls
