"""A simulated household: a real Mosquitto, with devices that answer as Zigbee2MQTT's do.

with Household(folder, {"Study/desk lamp": "light", "Hall/sensor": "temperature"}) as home:
    Appliance(path, home.settings).start().say("turn on the desk lamp")
    assert home.commands == [("Study/desk lamp", {"state": "ON"})]
"""

import json
import shutil
import socket
import subprocess
import threading
import time
from pathlib import Path

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from tests.support.appliance import eventually, free_port

BASE = "zigbee2mqtt"


def _feature(kind, name, access=7, **more):
    return {"type": kind, "name": name, "property": name, "access": access, **more}


def _level(name, low, high, **more):
    return _feature("numeric", name, value_min=low, value_max=high, **more)


def _part(kind, *features):
    return {"type": kind, "features": list(features)}


def _reading(name, unit):
    return _feature("numeric", name, 1, unit=unit)


def _flag(name):
    return _feature("binary", name, 1, value_on=True, value_off=False)


_POWER = _feature("binary", "state", value_on="ON", value_off="OFF")
_DIMMER = _level("brightness", 0, 254)
_COLOUR = _feature("composite", "color_xy") | {"property": "color"}
_BATTERY = _reading("battery", "%") | {"category": "diagnostic"}
_TRAVEL = _feature("enum", "state", 3, values=["OPEN", "CLOSE", "STOP"])
_CLIMATE = _part(
    "climate",
    _level("current_heating_setpoint", 5, 35, unit="°C", value_step=0.5),
    _reading("local_temperature", "°C"),
    _feature("enum", "system_mode", values=["off", "heat"]),
)
# Each kind's exposes, and the state that it starts in.
KINDS = {
    "light": (
        [_part("light", _POWER, _DIMMER, _level("color_temp", 150, 500), _COLOUR)],
        {"state": "OFF", "brightness": 127, "color_temp": 300},
    ),
    "dimmer": ([_part("light", _POWER, _DIMMER)], {"state": "OFF", "brightness": 127}),
    "plain light": ([_part("light", _POWER)], {"state": "OFF"}),
    "switch": ([_part("switch", _POWER)], {"state": "OFF"}),
    "plug": ([_part("switch", _POWER), _reading("power", "W")], {"state": "OFF", "power": 0}),
    "fan": ([_part("fan", _POWER, _level("speed", 1, 100))], {"state": "OFF", "speed": 50}),
    "cover": (
        [_part("cover", _TRAVEL, _level("position", 0, 100))],
        {"state": "CLOSE", "position": 0},
    ),
    "lock": (
        [_part("lock", _feature("binary", "state", value_on="LOCK", value_off="UNLOCK"))],
        {"state": "LOCK"},
    ),
    "thermostat": (
        [_CLIMATE],
        {"current_heating_setpoint": 20, "local_temperature": 19.5, "system_mode": "heat"},
    ),
    "temperature": ([_reading("temperature", "°C"), _BATTERY], {"temperature": 21, "battery": 90}),
    "humidity": ([_reading("humidity", "%"), _BATTERY], {"humidity": 45, "battery": 90}),
    "contact": ([_flag("contact"), _BATTERY], {"contact": True, "battery": 90}),
    "motion": ([_flag("occupancy"), _BATTERY], {"occupancy": False, "battery": 90}),
    "leak": ([_flag("water_leak"), _BATTERY], {"water_leak": False, "battery": 90}),
    "smoke": ([_flag("smoke"), _BATTERY], {"smoke": False, "battery": 90}),
    "gas": ([_flag("gas")], {"gas": False}),
    "co": ([_flag("carbon_monoxide"), _BATTERY], {"carbon_monoxide": False, "battery": 90}),
}


def address(number):
    return f"0x{number + 1:016x}"


def device_list(devices, addresses=None):
    """`bridge/devices` for names and kinds."""
    return [
        {
            "friendly_name": name,
            "ieee_address": addresses[name] if addresses else address(number),
            "type": "Router",
            "definition": {"exposes": KINDS[kind][0]},
        }
        for number, (name, kind) in enumerate(devices.items())
    ]


class Household:
    """`devices` maps names to KINDS, or to "scene". `groups` maps names to their members' names."""

    def __init__(self, folder, devices=None, groups=None, configuration="allow_anonymous true"):
        self.folder, self.port = Path(folder), free_port()
        self.folder.mkdir(parents=True, exist_ok=True)
        self.scenes = [name for name, kind in (devices or {}).items() if kind == "scene"]
        self.devices = {n: kind for n, kind in (devices or {}).items() if kind != "scene"}
        self.groups, self.addresses = groups or {}, {}
        self.states = {name: dict(KINDS[kind][1]) for name, kind in self.devices.items()}
        self.silent = set()  # Devices that take commands and never answer.
        self.commands = []  # (name, payload) of each `/set`.
        self.commanded_at = None  # time.monotonic() of the latest.
        self.on_command = lambda: None
        self.heard = []  # (topic, text) of all else that is not under the bridge's topic.
        self.answers = {}  # By topic: a function of the text, for devices of other makes.
        self.broker, self._online = None, threading.Event()
        (self.folder / "mosquitto.conf").write_text(
            f"user root\nset_tcp_nodelay true\nlistener {self.port} 127.0.0.1\n{configuration}\n"
        )

    @property
    def settings(self):
        return f'[home]\nbroker = "mqtt://127.0.0.1:{self.port}"\n'

    def __enter__(self):
        self.start_broker()
        return self

    def __exit__(self, *_):
        self.kill_broker()

    def start_broker(self):
        program = shutil.which("mosquitto") or "/usr/sbin/mosquitto"
        command = [program, "-c", self.folder / "mosquitto.conf"]
        self.broker = subprocess.Popen(command, stderr=subprocess.DEVNULL)
        eventually(self._listening)
        self.client = client = Client(CallbackAPIVersion.VERSION2)
        client.on_socket_open = lambda _, __, link: link.setsockopt(6, socket.TCP_NODELAY, 1)
        client.on_connect = lambda *_: client.subscribe("#")
        client.on_subscribe = lambda *_: self._online.set()
        client.on_message = self._receive
        client.connect("127.0.0.1", self.port)
        client.loop_start()
        assert self._online.wait(20)
        self.publish(f"{BASE}/bridge/state", {"state": "online"}, retain=True)
        self.announce()

    def kill_broker(self):
        if self.broker:
            self.client.disconnect()
            self.broker.kill()
            self.broker.wait()
            self.client.loop_stop()
            self.broker = None
            self._online.clear()

    def announce(self):
        """Publish the device list, as the bridge does after each change to `devices`."""
        for name, kind in self.devices.items():
            self.addresses.setdefault(name, address(len(self.addresses)))
            self.states.setdefault(name, dict(KINDS[kind][1]))
        groups = [
            {
                "id": number,
                "friendly_name": name,
                "members": [{"ieee_address": self.addresses[m], "endpoint": 1} for m in members],
            }
            for number, (name, members) in enumerate(self.groups.items())
        ]
        self.publish(f"{BASE}/bridge/groups", groups, retain=True)
        for number, name in enumerate(self.scenes):
            scene = {"name": name, "command_topic": f"{BASE}/{name}/set", "payload_on": "{}"}
            self.publish(f"homeassistant/scene/scene{number}/config", scene, retain=True)
        listed = device_list(self.devices, self.addresses)
        self.publish(f"{BASE}/bridge/devices", listed, retain=True, qos=1).wait_for_publish(20)

    def publish(self, topic, payload, retain=False, qos=0):
        text = payload if isinstance(payload, str | bytes) else json.dumps(payload)
        return self.client.publish(topic, text, qos, retain)

    def flush(self):
        """Returns once all that reached the broker before now has been heard."""
        heard = threading.Event()
        self.answers["flush"] = lambda _: heard.set()
        self.publish("flush", "")
        assert heard.wait(20)

    def report(self, name, retain=False, **changes):
        self.states[name] |= changes
        self.publish(f"{BASE}/{name}", self.states[name], retain)

    def report_all(self, retain=False):
        for name in self.devices:
            self.report(name, retain)

    def _listening(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def _receive(self, _, __, message):
        name, _, verb = message.topic.removeprefix(f"{BASE}/").rpartition("/")
        if not message.topic.startswith(f"{BASE}/"):
            text = message.payload.decode(errors="replace")
            self.heard.append((message.topic, text))
            self.answers.get(message.topic, lambda _: None)(text)
        elif verb in ("set", "get"):
            change = json.loads(message.payload) if verb == "set" else {}
            if verb == "set":
                self.commanded_at = time.monotonic()
                self.commands.append((name, dict(change)))
                self.on_command()
            if name in self.states and name not in self.silent:
                self.report(name, **self._effects(name, change))

    def _effects(self, name, change):
        if "position" in self.states[name] and change.get("state") in ("OPEN", "CLOSE"):
            change["position"] = 100 if change["state"] == "OPEN" else 0
        if "color" in change or "color_temp" in change:
            change["color_mode"] = "xy" if "color" in change else "color_temp"
        return change
