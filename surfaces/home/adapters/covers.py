"""Covers and valves in Home Assistant's discovery."""

from contextlib import suppress
from typing import Any

from surfaces.home.adapters.announced import Config, Setters, meaning, member, settable
from surfaces.home.entity import UNKNOWN, Entity, Message, Reader, number
from surfaces.home.templates import extractor

_STATES = ("stopped", "closed", "open", "closing", "opening")


class _Travel:
    """What a cover reports. Its state and its position may each imply the other."""

    def __init__(self, config: Config) -> None:
        self.shut = config.number("position_closed", 0)
        self.span = config.number("position_open", 100) - self.shut
        if not self.span:
            raise ValueError("its position_open is the same as its position_closed")
        self.variables = {
            "position_open": _whole(self.shut + self.span),
            "position_closed": _whole(self.shut),
            "tilt_min": _whole(config.number("tilt_min", 0)),
            "tilt_max": _whole(config.number("tilt_max", 100)),
        }
        self._state_topic = state_topic = config.topic("state_topic")
        scaled = config.topic("set_position_topic") or config.get("position_open") is not None
        self._position_topic = config.topic("position_topic") or (state_topic if scaled else "")
        self._value = extractor(config.text("value_template"), **self.variables)
        self._meaning = meaning({state: config.text(f"state_{state}", state) for state in _STATES})
        # Until 2021 the position came through `value_template`, and bridges still announce so.
        self._positions = [extractor(None), self._value]
        if source := config.text("position_template"):
            self._positions = [extractor(source, **self.variables)]
        elif state_topic in ("", self._position_topic):
            self._positions.reverse()
        self._said: Any = "stopped"
        self._position: Any = None

    def readers(self) -> list[Reader]:
        readers = []
        if topic := self._position_topic:
            readers.append(Reader(topic, "position", self._read_position))
            if topic != self._state_topic:
                readers.append(Reader(topic, "state", self._follow_position))
        if topic := self._state_topic:
            readers.append(Reader(topic, "state", self._read_state))
            if self._position_topic:
                readers.append(Reader(topic, "position", self._follow_state))
        return readers

    def _measured(self, message: Message) -> Any:
        text = ""
        for extract in self._positions:
            with suppress(ValueError):
                text = member(extract(message), "position") or text
                return min(100, max(0, round((number(text) - self.shut) * 100 / self.span)))
        return UNKNOWN if text and self._meaning(text) is UNKNOWN else None

    def _read_position(self, message: Message) -> Any:
        if (position := self._measured(message)) is not None:
            self._position = position
        return position

    def _at_rest(self) -> Any:
        if self._position in (None, UNKNOWN):
            return self._position
        return "open" if self._position else "closed"

    def _follow_position(self, message: Message) -> Any:
        resting = self._said == "stopped" and self._measured(message) is not None
        return self._at_rest() if resting else None

    def _read_state(self, message: Message) -> Any:
        text = member(self._value(message), "state")
        said = self._meaning(text) if text else None
        shared = self._position_topic == self._state_topic
        if said in (None, UNKNOWN) and shared and isinstance(self._measured(message), int):
            said = "stopped"
        self._said = said or self._said
        known = isinstance(self._position, int)
        return self._at_rest() if said == "stopped" and known else said

    def _follow_state(self, message: Message) -> Any:
        """A cover that says only "closed" is no longer where it last said it was."""
        if self._position_topic == self._state_topic and self._measured(message) is not None:
            return None
        if self._meaning(member(self._value(message), "state")) != "closed":
            return None
        self._position = 0
        return 0


def _whole(value: float) -> float:
    return int(value) if value == int(value) else value


def cover(entity: Entity, config: Config, command_template: str = "") -> None:
    travel, setters = _Travel(config), Setters()
    entity.readers += travel.readers()
    commands: dict[str, Any] = {}
    if config.topic("set_position_topic"):
        move = config.sender("set_position_topic", "set_position_template")
        setters["position"] = lambda share: move(
            round(travel.shut + share * travel.span / 100), position=share, **travel.variables
        )
        commands = {
            "open": lambda: setters["position"](100),
            "closed": lambda: setters["position"](0),
        }
    if config.topic("command_topic"):
        send = config.sender("command_topic", command_template)
        for state, verb in (("open", "open"), ("closed", "close"), ("stopped", "stop")):
            if (payload := config.get(f"payload_{verb}", verb.upper())) is not None:
                commands[state] = lambda payload=payload: send(str(payload))
    if commands:
        entity.thing.states = list(commands)
        setters = {"state": lambda state: commands[state](), **setters}
    if config.topic("tilt_command_topic"):
        if not (setters or entity.readers):
            raise ValueError("it only tilts, and Nora does not tilt slats")
        config.unused["tilt"] = "Nora does not tilt slats"
    settable(entity, setters)


def valve(entity: Entity, config: Config) -> None:
    entity.thing.sort = "valve"
    config |= {"payload_stop": config.get("payload_stop")}
    if config.flag("reports_position"):
        config |= {
            "position_topic": config.get("state_topic"),
            "set_position_topic": config.get("command_topic"),
            "set_position_template": config.get("command_template"),
            "payload_open": None,
            "payload_close": None,
        }
    cover(entity, config, "command_template")  # Only a valve has one.
