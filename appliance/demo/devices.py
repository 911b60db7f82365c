"""A household's broker, with devices that announce themselves by Home Assistant's discovery."""

import json
import os
import socket
import threading
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion

from appliance import broker
from appliance.child import Child
from appliance.demo.cameras import LOOPBACK
from nora.errors import NoraError

BROKER_WITHIN_SECONDS = 10


class Device(NamedTuple):
    name: str
    room: str
    component: str
    state: dict[str, Any]
    details: dict[str, Any]
    answers: bool = True

    @property
    def slug(self) -> str:
        return self.name.replace(" ", "_")


_DIMMABLE = {"schema": "json", "supported_color_modes": ["brightness"], "brightness": True}
_READING = {"value_template": "{{ value_json.state }}"}
_THERMOMETER = _READING | {"device_class": "temperature", "unit_of_measurement": "°C"}
_DOOR = _READING | {"device_class": "door"}

DEVICES = (
    Device("desk lamp", "Study", "light", {"state": "OFF", "brightness": 180}, _DIMMABLE),
    Device("kitchen light", "Kitchen", "light", {"state": "ON", "brightness": 255}, _DIMMABLE),
    Device("kettle", "Kitchen", "switch", {"state": "OFF"}, _READING),
    Device("pond pump", "Garden", "switch", {"state": "OFF"}, _READING, answers=False),
    Device("study sensor", "Study", "sensor", {"state": 21.5}, _THERMOMETER),
    Device("back door", "Kitchen", "binary_sensor", {"state": "OFF"}, _DOOR),
)


def start_devices(running: ExitStack, folder: Path) -> int:
    """Returns the broker's port."""
    with socket.create_server((LOOPBACK, 0)) as free:
        port: int = free.getsockname()[1]
    user = "user root\n" if os.geteuid() == 0 else ""
    configuration = folder / "household.conf"
    configuration.write_text(
        f"{user}listener {port} {LOOPBACK}\nallow_anonymous true\n"
        "set_tcp_nodelay true\nlog_dest none\n"
    )
    command = [broker.program("mosquitto", "mosquitto"), "-c", str(configuration)]
    household = Child("household", command, {})
    household.start()
    running.callback(household.stop)

    states = {device.slug: dict(device.state) for device in DEVICES if device.answers}
    announced = threading.Event()

    def obey(client: Client, _: object, message: MQTTMessage) -> None:
        slug, text = message.topic.split("/")[1], message.payload.decode()
        if slug in states:
            states[slug] |= json.loads(text) if text.startswith("{") else {"state": text}
            client.publish(f"demo/{slug}", json.dumps(states[slug]), retain=True)

    client = Client(CallbackAPIVersion.VERSION2)
    client.suppress_exceptions = True  # A mistyped command must not end its thread.
    client.on_connect = lambda *_: _announce(client)
    client.on_subscribe = lambda *_: announced.set()
    client.on_message = obey
    client.reconnect_delay_set(1, 1)
    client.connect_async(LOOPBACK, port)
    client.loop_start()
    running.callback(client.disconnect)
    if not announced.wait(BROKER_WITHIN_SECONDS):
        raise NoraError("The demo's Mosquitto did not start")
    return port


def _announce(client: Client) -> None:
    for device in DEVICES:
        topic = f"demo/{device.slug}"
        about = {"identifiers": [device.slug], "name": device.name, "suggested_area": device.room}
        config = {"name": None, "unique_id": device.slug, "device": about, "state_topic": topic}
        if device.component in ("light", "switch"):
            config["command_topic"] = f"{topic}/set"
        place = f"homeassistant/{device.component}/{device.slug}/config"
        client.publish(place, json.dumps(config | device.details), retain=True)
        client.publish(topic, json.dumps(device.state), retain=True)
    client.subscribe("demo/+/set")
