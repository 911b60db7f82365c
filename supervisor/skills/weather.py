"""The weather, now and for the week ahead."""

import re
from datetime import date, datetime, timedelta
from typing import Any

from nora.errors import BadInput
from nora.goals import Goal
from nora.language.durations import numerals
from nora.language.grammar import Match
from nora.language.phrasing import listing, sentence
from nora.language.times import say_day, say_time, take_when
from nora.settings.weather import WeatherSettings
from supervisor.beliefs import Beliefs
from supervisor.decision import Decision, finish, giving_way, otherwise, qualified, send
from supervisor.skill import Request, Skill

LIKELY_PERCENT, POSSIBLE_PERCENT = 60, 25
PLACE_WORDS = 4
UNLOCATED = "I can't get the weather until you set a location under weather in the settings."

_TOPICS = {
    "rain": r"rain(?:ing|y)?|umbrella|raincoat|wet|dry|showers?|drizzl\w+|pouring|washing out",
    "snow": r"snow(?:ing|y)?",
    "wind": r"windy?(?: speed)?",
    "sunrise": r"sunrise|sun (?:rise|come up)",
    "sunset": r"sunset|sun (?:set|go down)|get dark",
    "humidity": r"humid(?:ity)?",
    "sky": r"weather|forecast|outlook|sunny|sunshine|any sun|jumper|sweater|gloves|cloudy"
    r"|foggy|storm[sy]?|thunder\w*|jacket|coat"
    r"|(?:like|looking|doing|nice) out(?:side)?|(?:nice|fine|good) (?:day|weekend)|sun"
    r" ?(?:screen|cream)",
    "temperature": r"temperature|hot|cold|warm|chilly|freezing|freeze|frosty?|icy|degrees|high|low",
}
_TOPIC = re.compile("|".join(rf"\b(?P<{name}>{words})\b" for name, words in _TOPICS.items()))
_FILLER = re.compile(
    r"\b(?:what|how|when|is|are|it|the|a|an|any|will|would|does|do|should|shall|i|we|you|be|like"
    r"|going|gonna|supposed|to|get|tell|give|me|check|know|need|take|bring|wear|there|chances?|of"
    r"|for|look|looking|doing|report|update|current|local|out|outside|outdoors|here|later|time"
    r"|many|much|expect(?:ed|ing)|still|enough|coming|due|way|think|can|hang|likely|if|whether"
    r"|about|at|and"
    r"|right|now|say|read|next|this|over|on)\b"
)
_ASKS = re.compile(r"(?:what|how|when|is|will|does|do|should|shall|tell|give|check|any|are|can)\b")
_FORESEEING = re.compile(r"(?:will it|is it (?:going to|gonna|supposed to|likely to)) ")
_OUTDOORS = re.compile(r"\b(?:out|outside|outdoors|weather|forecast)\b")

skill = Skill(
    offer=lambda beliefs: "tell you the weather" * beliefs.settings.of(WeatherSettings).located,
    words=("weather", "forecast", "rain", "raining", "snow", "umbrella", "outside", "sunset"),
    usual=("what's the weather", "what's the weather tomorrow", "will it rain today"),
)


@skill.parses
def hear(text: str, beliefs: Beliefs) -> Match | None:
    said = re.sub(r"(day|morrow|night|week|weekend)'s", r"\1", numerals(text))
    last = beliefs.focus.match
    before = last.slots if last and last.intent == qualified(ask) else None
    topics = {found.lastgroup for found in _TOPIC.finditer(said)}
    if not topics and not (before and len(said.split()) <= 6):
        return None
    try:
        days, rest = _days(said, datetime.fromtimestamp(beliefs.now))
    except BadInput:
        return None
    rest = " ".join(_FILLER.sub("", _TOPIC.sub("", rest)).split())
    place = rest.removeprefix("in ").removesuffix(" in") * (rest != "in")
    if before and not topics:  # "And tomorrow?", "What about in Paris?"
        if (rest and not rest.startswith("in ")) or not (days or place):
            return None
        changed = {"days": days or before["days"], "place": place or before["place"]}
        return Match(intent=qualified(ask), slots=before | changed)
    topic = next(name for name in _TOPICS if name in topics)
    named = re.search(r"\b(?:weather|forecast)\b", said)
    if " and " in said and re.search(r"\b(?:is|are|what|how) .* and (?:is|are|what|how)\b", said):
        return None  # Two questions.
    if (
        _FORESEEING.match(said)
        and not re.search(r"\bin\b", rest)
        and (days or topic != "temperature")
    ):
        place = ""  # "Will it be warm enough for shorts tomorrow?"
    if place and not (
        rest.startswith("in ") or (named and (_ASKS.match(said) or said.startswith(named[0])))
    ):
        return None
    if not (named or _ASKS.match(said) or said.startswith(("sun", "temp", "chance"))):
        return None
    # "How warm is it in the kitchen?" is for a thermometer.
    indoors = topic in ("temperature", "humidity") and not (days or _OUTDOORS.search(said))
    if len(place.split()) > PLACE_WORDS or (indoors and re.search(r"\bin (?:the|here|my)\b", said)):
        return None
    slots = {"topic": topic, "days": days, "place": place, "unsure": indoors}
    return Match(intent=qualified(ask), slots=slots, open_ended=bool(place) and not days)


def _days(said: str, now: datetime) -> tuple[list[int], str]:
    """As days from today."""
    if found := re.search(r"\bweekend\b", said):
        saturday = 5 - now.weekday()
        return [day for day in (saturday, saturday + 1) if day >= 0], said.replace(found[0], "")
    if found := re.search(r"\b(?:(?<!next )week(?:ly)?|(?<!in )(?:few|(\d)) days?)\b", said):
        length = int(found[1] or (3 if "few" in found[0] else 5))
        return list(range(length)), said.replace(found[0], "")
    when, rest = take_when(said, now, strict=True)
    if when.repeats or when.every:
        raise BadInput("A schedule")
    return [(when.on - now.date()).days] if when.on else [0] * bool(when), rest


@skill.hears()
def ask(request: Request, beliefs: Beliefs) -> Decision | None:
    if not beliefs.settings.of(WeatherSettings).located:
        return None if request["unsure"] else otherwise(UNLOCATED)
    wanted = {slot: request[slot] for slot in ("topic", "days")}
    decision = send(
        look_up, "Get the weather", "weather.forecast", {"place": request["place"]}, **wanted
    )
    return giving_way(decision, request["unsure"])


@skill.reports()
def look_up(forecast: dict[str, Any], goal: Goal, _: Beliefs) -> Decision:
    topic, days = goal.args["topic"], goal.args["days"]
    if not all(0 <= day < len(forecast["days"]) for day in days or [0]):
        return finish("I have the forecast only from today to a week ahead.")
    lines = [] if days else [_at_present(topic, forecast)]
    if days or topic not in ("humidity", "wind"):
        lines += [_on_day(topic, forecast, day) for day in days or [0]]
    text = " ".join(sentence(line) for line in lines if line) or "The forecast doesn't say."
    place = forecast["place"] if goal.args["args"]["place"] else ""
    return finish(f"In {place}: {text}" if place else text)


def _speed(wind: float, forecast: dict[str, Any]) -> str:
    return f"{round(wind)} {'miles' if forecast['units'] == 'imperial' else 'kilometres'} an hour"


def _degrees(temperature: float) -> str:
    return str(round(temperature)).replace("-", "minus ")


def _at_present(topic: str, forecast: dict[str, Any]) -> str:
    now = forecast["now"]
    if topic == "wind" and now["wind"] is not None:
        return f"the wind is {_speed(now['wind'], forecast)}"
    if topic == "humidity" and now["humidity"] is not None:
        return f"the humidity outside is {round(now['humidity'])} percent"
    if topic in ("sunrise", "sunset", "wind", "humidity") or now["temperature"] is None:
        return ""
    joiner = "and" if re.search("clear|cloudy|overcast", now["sky"]) else "with"
    sky = f" {joiner} {now['sky']}" if now["sky"] else ""
    return f"outside it's {_degrees(now['temperature'])} degrees{sky}"


def _on_day(topic: str, forecast: dict[str, Any], ahead: int) -> str:
    day, today = forecast["days"][ahead], date.fromisoformat(forecast["days"][0]["date"])
    name, chance = say_day(today + timedelta(ahead), today), day["rain_chance"]
    snowy = "snow" in day["sky"]
    odds = f"a {chance} percent chance of {'snow' if snowy else 'rain'}"
    if topic in ("sunrise", "sunset"):
        at = day[topic] and say_time(datetime.fromisoformat(day[topic]).time())
        return f"{topic} {name} is at {at}" if at else ""
    if topic == "wind":
        return (
            "" if day["wind"] is None else f"{name}, wind of up to {_speed(day['wind'], forecast)}"
        )
    if topic == "snow" and day["sky"]:
        return (
            f"the forecast {name} is for {day['sky']}" if snowy else f"no snow is forecast {name}"
        )
    if topic == "rain" and chance is not None:
        verdict = (
            "likely"
            if chance >= LIKELY_PERCENT
            else "possible"
            if chance >= POSSIBLE_PERCENT
            else "unlikely"
        )
        return f"{'snow' if snowy else 'rain'} is {verdict} {name}: a {chance} percent chance"
    parts = [day["sky"]] if day["sky"] and topic != "temperature" else []
    parts += [f"a {end} of {_degrees(day[end])}" for end in ("high", "low") if day[end] is not None]
    parts += [odds] if topic == "sky" and (chance or 0) >= POSSIBLE_PERCENT else []
    return f"{name}: {listing(parts)}" if parts and topic != "humidity" else ""


skill.means(
    "what is the weather",
    like=["what is it like outside", "what kind of day will it be", "what should I wear today"],
)
