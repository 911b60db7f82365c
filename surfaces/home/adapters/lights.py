"""The three schemas of a light in Home Assistant's discovery: basic, json and template."""

import json
from collections.abc import Callable
from functools import partial
from typing import Any

from nora.devices import COLOURS, Values
from surfaces.home import colour
from surfaces.home.adapters.announced import Config, Setters, as_list, meaning
from surfaces.home.entity import (
    UNKNOWN,
    Entity,
    Message,
    Publication,
    Reader,
    at,
    number,
    one_each,
    percent,
    scaled,
)
from surfaces.home.templates import command_template, extractor

_WHITES = {"rgb": "", "rgbw": "white", "rgbww": "cold_white warm_white"}  # Channels after blue.
_COLOURLESS = ("color_temp", "white")


def light(entity: Entity, config: Config) -> None:
    if not config.topic("command_topic"):
        raise ValueError("it has no command_topic")
    entity.thing.states = ["on", "off"]

    def limit(mireds: str, kelvin: str, usual: int) -> float:
        given = config.number(mireds, 0)
        return colour.reciprocal(given) if given else config.number(kelvin, usual)

    warmest = limit("max_mireds", "min_kelvin", 2000)
    entity.limits["kelvin"] = warmest, limit("min_mireds", "max_kelvin", 6535)
    # Either way, the one function converts in both directions.
    warmth = (lambda v: round(number(v))) if config.flag("color_temp_kelvin") else colour.reciprocal
    schema = {"json": _json, "template": _template}.get(config.text("schema").lower(), _basic)
    schema(entity, config, warmth)


def _brightness(full: float) -> Callable[[Any], int | None]:
    """A lamp reports 0 while it is off, and may come back on without another word."""
    return lambda level: percent(level, full) or None


def _channels(mode: str, name: str) -> tuple[int, ...]:
    whites = len(_WHITES[mode].split())
    return (
        (0, 0, 0, *[255] * whites) if whites and name == "white" else COLOURS[name] + (0,) * whites
    )


def _basic(entity: Entity, config: Config, warmth: Callable[[Any], int]) -> None:
    payloads = {state: config.text(f"payload_{state}", state.upper()) for state in ("on", "off")}
    full, order = config.number("brightness_scale", 255), config.text("on_command_type", "last")
    entity.readers += config.reader(
        "state", "state_topic", "state_value_template value_template", meaning(payloads, True)
    )
    setters: Setters = {}
    mixed = next((key for key in _WHITES if config.topic(f"{key}_command_topic")), "")
    by_colour = bool(mixed) and not config.topic("brightness_command_topic")  # A darker one dims.
    # For commands that must repeat them. The colour is a name, or the channels as reported.
    last: Values = {"brightness": 100, "colour": "white"}

    def read(attribute: str, key: str, then: Callable[[str], Any]) -> None:
        topic, template = f"{key}_state_topic", f"{key}_value_template"
        entity.readers += config.reader(attribute, topic, template, then)

    def wire(attribute: str, key: str, then: Callable[[str], Any], write: Any) -> None:
        if config.topic(f"{key}_command_topic") and attribute not in setters:
            send = config.sender(f"{key}_command_topic", f"{key}_command_template")
            setters[attribute] = lambda value: write(send, value)
            read(attribute, key, then)
            if attribute == "colour" and "kelvin" in setters and not names_mode:
                read("kelvin", key, lambda _: UNKNOWN)

    def parts(names: str, of: Callable[[Any], Any]) -> Callable[..., Any]:
        return lambda send, name: send(
            ",".join(map(str, of(name))), **dict(zip(names.split(), of(name), strict=True))
        )

    def read_level(text: Any, full: float = full) -> int | None:
        if level := _brightness(full)(text):
            last["brightness"] = level
        return level

    def read_channels(text: str) -> str | None:
        levels = [number(part) for part in text.split(",")] if "," in text else bytes.fromhex(text)
        if not any(levels):
            return None
        last["colour"] = levels
        return colour.from_rgb(levels)

    def channels(shade: Any) -> list[int]:
        levels = _channels(mixed, shade) if isinstance(shade, str) else shade
        share = last["brightness"] / 100 if by_colour else 1
        return [round(part * 255 / max(levels) * share) for part in levels]

    names_mode = config.topic("color_mode_state_topic")
    wire("brightness", "brightness", read_level, lambda send, share: send(scaled(share, full)))
    wire("kelvin", "color_temp", warmth, lambda send, kelvin: send(warmth(kelvin)))
    if any(config.topic(f"{key}_command_topic") for key in (*_WHITES, "hs", "xy")):
        # With no word of its mode, a lamp shows whichever it reported last: a colour or a white.
        if names_mode:
            read("colour", "color_mode", lambda mode: "white" if mode in _COLOURLESS else None)
        else:
            read("colour", "color_temp", lambda text: "white" if number(text) else None)
    if mixed:
        wire("colour", mixed, read_channels, parts(f"red green blue {_WHITES[mixed]}", channels))
    if by_colour:
        read("brightness", mixed, lambda text: read_level(max(map(number, text.split(","))), 255))
    wire("colour", "hs", lambda v: colour.from_hs(*v.split(",")), parts("hue sat", colour.hs))
    wire("colour", "xy", lambda v: colour.from_xy(*v.split(",")), parts("x y", colour.xy))
    entity.thing.can = [*setters, *["brightness"] * by_colour]
    levels = one_each(setters)

    def command(change: Values) -> list[Publication]:
        power = [(config.topic("command_topic"), payloads[change["state"]])]
        if change["state"] == "off":
            return power
        last.update(change)
        if order == "brightness" and "brightness" in entity.thing.can:
            change, power = {"brightness": last["brightness"]} | change, []
        if by_colour and "brightness" in change:
            change = {"colour": last["colour"]} | change
        return power + levels(change) if order == "first" else levels(change) + power

    entity.command = command


def _json(entity: Entity, config: Config, warmth: Callable[[Any], int]) -> None:
    modes = set(as_list(config.get("supported_color_modes")))
    modes |= {mode for mode in ("brightness", "color_temp", "rgb", "xy", "hs") if config.flag(mode)}
    full = config.number("brightness_scale", 255)
    fields: dict[str, tuple[str, Callable[[Any], Any]]] = {"state": ("state", str.upper)}
    readers = {"state": at("state", then=meaning({"on": "ON", "off": "OFF"}))}

    def read_kelvin(message: Message) -> Any:
        in_use = message.json.get("color_mode", "color_temp") == "color_temp"
        return at("color_temp", then=warmth)(message) if in_use else UNKNOWN

    if modes - {"onoff"}:
        fields["brightness"] = "brightness", lambda share: scaled(share, full)
        readers["brightness"] = at("brightness", then=_brightness(full))
    if "color_temp" in modes:
        fields["kelvin"], readers["kelvin"] = ("color_temp", warmth), read_kelvin
    forms: dict[str, tuple[str, Callable[[str], Any]]] = {
        "rgb": ("rgb", COLOURS.__getitem__),
        "rgbw": ("rgbw", partial(_channels, "rgbw")),
        "rgbww": ("rgbcw", partial(_channels, "rgbww")),
        "hs": ("hs", colour.hs),
        "xy": ("xy", colour.xy),
    }
    if form := next((form for mode, form in forms.items() if mode in modes), None):
        fields["colour"] = "color", lambda name: dict(zip(form[0], form[1](name), strict=True))
        readers["colour"] = _reported_colour
    if topic := config.topic("state_topic"):
        entity.readers += [Reader(topic, name, read) for name, read in readers.items()]
    entity.thing.can = list(fields)[1:]

    def command(change: Values) -> list[Publication]:
        payload = {
            key: write(change[name]) for name, (key, write) in fields.items() if name in change
        }
        return [(config.topic("command_topic"), json.dumps(payload))]

    entity.command = command


def _reported_colour(message: Message) -> str:
    mode = message.json.get("color_mode")
    return "white" if mode in _COLOURLESS else colour.from_json(message.json["color"], mode)


def _template(entity: Entity, config: Config, warmth: Callable[[Any], int]) -> None:
    renders = {
        state: command_template(config.values[f"command_{state}_template"])
        for state in ("on", "off")
    }
    entity.readers += config.reader(
        "state", "state_topic", "state_template", meaning({state: state for state in renders})
    )
    for attribute, key, read in (
        ("brightness", "brightness_template", _brightness(255)),
        ("kelvin", "color_temp_template", warmth),
    ):
        if config.get(key):
            entity.thing.can.append(attribute)
            entity.readers += config.reader(attribute, "state_topic", key, read)
    sources = [config.text(f"{part}_template") for part in ("red", "green", "blue")]
    if all(sources):
        entity.thing.can.append("colour")
        parts = [extractor(source) for source in sources]
        if topic := config.topic("state_topic"):
            entity.readers.append(
                Reader(topic, "colour", lambda m: colour.from_rgb([p(m) for p in parts]))
            )

    def command(change: Values) -> list[Publication]:
        variables: Values = {"state": change["state"] == "on"}
        if "brightness" in change:
            variables["brightness"] = scaled(change["brightness"], 255)
        if "kelvin" in change:
            variables["color_temp"] = warmth(change["kelvin"])
        if name := change.get("colour"):
            names = "red", "green", "blue", "hue", "sat"
            variables |= dict(zip(names, (*COLOURS[name], *colour.hs(name)), strict=True))
        return [(config.topic("command_topic"), renders[change["state"]](**variables))]

    entity.command = command
