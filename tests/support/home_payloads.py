"""Real announcements, played to a real Nora through Mosquitto, with each device then tried.

Zigbee2MQTT's sensors are read from captured reports. No reports were published with the other
announcements, so those devices are played here from their makers' protocols.
"""

import json
import re
from dataclasses import dataclass, field

from nora.cell import Cell
from nora.home import Home
from tests.support.appliance import eventually
from tests.support.household import BASE

COUNTED = ("light", "switch", "cover", "lock", "climate", "sensor", "binary_sensor")
_PATH = re.compile(r"value_json((?:\.(?!get\b)\w+|\[\"[^\"]+\"\])*)")


@dataclass
class Tally:
    working: list = field(default_factory=list)
    failing: list = field(default_factory=list)
    skipped: list = field(default_factory=list)  # Of other kinds, and listed with a reason.
    unaccounted: list = field(default_factory=list)


def lines(path):
    return [(m["topic"], m["payload"]) for m in map(json.loads, path.read_text().splitlines())]


def _changes(thing):
    yield from ({"state": s} for s in thing.get("states", []) if s != "stopped")
    levels = {"brightness": 40, "colour": "blue", "kelvin": 3000, "position": 30, "target": 22}
    yield from ({name: levels[name]} for name in thing.get("can", []))


class Trial:
    def __init__(self, nora, home, data):
        self.nora, self.home, self.data, self.tally = nora, home, data, Tally()
        self._markers = 0

    def run(self):
        with self.nora.client() as self.client:
            self._zigbee()
            for path in sorted(self.data.glob("ha-discovery/**/*.jsonl")):
                self._discovery(dict(lines(path)))
            self._tasmota()
        return self.tally

    def _found(self):
        cell = Cell.open(Home(self.nora.home), "owner")
        things, skipped = cell.get("world/home/things", []), cell.get("world/home/skipped", {})
        cell.close()
        return {thing["id"]: thing for thing in things}, skipped

    def _publish(self, messages):
        """Returns once Nora has taken them all in, which a last announcement shows."""
        self._markers += 1
        marker = {"name": f"marker {self._markers}", "state_topic": "marker"}
        for topic, payload in [*messages, ("homeassistant/sensor/marker/config", marker)]:
            self.home.publish(topic, payload)
        eventually(lambda: self._found()[0].get("sensor/marker", {}).get("name") == marker["name"])
        self._settle()
        return self._found()

    def _settle(self):
        self.home.publish("settled", "", qos=1).wait_for_publish(20)
        self.client.call("home.read", devices=["sensor/marker"])

    def _try(self, thing):
        if thing["kind"] == "scene":
            return  # It has no state to confirm.
        if thing["kind"] == "sensor":
            reading = self.client.call("home.read", devices=[thing["id"]], ask=False)[0]
            works = "value" in reading or "state" in reading
        else:
            effector = "home.set_guarded" if thing.get("guarded") else "home.set"
            calls = (
                self.client.call(effector, devices=[thing["id"]], **c) for c in _changes(thing)
            )
            verdicts = [outcomes[0]["verdict"] for outcomes in calls]
            works = bool(verdicts) and set(verdicts) == {"done"}
        (self.tally.working if works else self.tally.failing).append(
            f"{thing['name']} {thing['id']}"
        )

    def _zigbee(self):
        folder, home = self.data / "zigbee2mqtt", self.home
        lists = {
            name: (folder / f"bridge-{name}.json").read_text() for name in ("devices", "groups")
        }
        things, skipped = self._publish((f"{BASE}/bridge/{k}", text) for k, text in lists.items())
        reports = [
            m
            for m in lines(folder / "messages.jsonl")
            if not re.search("/([gs]et|availability)$", m[0])
        ]
        for topic, payload in reports:
            home.publish(topic, payload)
            home.states[topic.removeprefix(f"{BASE}/")] = json.loads(payload) | {"last_seen": None}
        self._settle()
        for device in json.loads(lists["devices"]):
            name, prefix = device["friendly_name"], device["ieee_address"]
            home.states.setdefault(name, {})
            own = [thing for key, thing in things.items() if key.startswith(prefix)]
            if not own:
                listed = f"{name} ({BASE})" in skipped
                (self.tally.skipped if listed else self.tally.unaccounted).append(name)
            for thing in own:
                # A reading that the capture never carried, or left null, cannot be tried.
                if (
                    thing["kind"] != "sensor"
                    or home.states[name].get(thing["id"].split("/")[1]) is not None
                ):
                    self._try(thing)
        self._publish((f"{BASE}/bridge/{name}", "[]") for name in lists)

    def _discovery(self, announcements):
        things, skipped = self._publish(announcements.items())
        for topic, payload in announcements.items():
            key = topic.removeprefix("homeassistant/").removesuffix("/config")
            if key in things:
                self._play(json.loads(payload), key.partition("/")[0])
                self._try(things[key])
            elif key.partition("/")[0] in COUNTED and key in skipped:
                self.tally.failing.append(f"{key}: {skipped[key]}")
            elif payload:
                (self.tally.skipped if key in skipped else self.tally.unaccounted).append(key)
        for topic in announcements:
            self.home.publish(topic, "")

    def _play(self, config, component):
        home, base = self.home, config.get("~", "")
        topics = {k: v.replace("~", base) for k, v in config.items() if k.endswith("_t")}
        if component.endswith("sensor"):
            home.publish(topics["stat_t"], _report_for(config, component))
            self._settle()
        elif f"{base}rpc" in topics.values():
            home.answers[f"{base}rpc"] = lambda text: shelly_answers(home, base, text)
        elif "tele/" in topics["stat_t"]:
            TasmotaDevice(home, topics["cmd_t"].removesuffix("POWER"), topics["stat_t"])
        else:  # ESPHome reports what it was sent.
            home.answers[topics["cmd_t"]] = lambda text: home.publish(topics["stat_t"], text)

    def _tasmota(self):
        messages = lines(self.data / "tasmota/discovery.jsonl")
        things, _ = self._publish(messages)
        for (_, config), (_, sensors) in zip(messages[::2], messages[1::2], strict=True):
            topic, mac = json.loads(config)["t"], json.loads(config)["mac"].lower()
            TasmotaDevice(self.home, f"cmnd/{topic}/", f"stat/{topic}/RESULT")
            self.home.publish(f"tele/{topic}/SENSOR", json.loads(sensors)["sn"])
            self._settle()
            own = [thing for key, thing in things.items() if key.startswith(mac)]
            self.tally.unaccounted += [] if own else [topic]
            for thing in own:
                self._try(thing)


def _report_for(config, component):
    """A report with a value wherever the template looks for one."""
    template = config.get("val_tpl", "")
    if not (path := _PATH.search(template)):
        return "21.5" if component == "sensor" else config.get("pl_on", "ON")
    direct = component == "binary_sensor" and "if" not in template
    value = config.get("pl_on", "ON") if direct else {} if ".get(" in template else 21.5
    for key in reversed(re.findall(r"[\w:]+", path[1])):
        value = {key: value}
    return value


def shelly_answers(home, base, text):
    """A Shelly with status notifications on: `Switch.Set` is followed by `status/switch:0`."""
    call = json.loads(text)
    params, component = call["params"], call["method"].partition(".")[0].lower()
    if "id" in params:
        topic = f"{base}status/{component}:{params['id']}"
        status = home.states.setdefault(
            topic, {"output": False, "brightness": 5, "ct": 4000, "white": 0, "rgb": [9, 9, 9]}
        )
        status |= {"output" if name == "on" else name: v for name, v in params.items()}
        home.publish(topic, status)


class TasmotaDevice:
    def __init__(self, home, commands, report_topic):
        self.state = {"POWER": "OFF", "Dimmer": 10, "Color": "255,255,255", "CT": 300}
        self._home, self._topic = home, report_topic
        for name in ("POWER", "Dimmer", "Color2", "CT", "STATE"):
            home.answers[commands + name] = lambda text, name=name: self._obey(name, text)

    def _obey(self, name, text):
        if name != "STATE":
            self.state |= {
                "POWER": "ON",
                name.rstrip("2"): int(text) if name in ("Dimmer", "CT") else text,
            }
        self._home.publish(self._topic, self.state)
