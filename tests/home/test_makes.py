"""Each way of announcing devices, Frigate, and Nora's own entities, through a real Nora."""

import json
import time

from tests.support.appliance import eventually
from tests.support.home_payloads import TasmotaDevice

DEVICES = {"Study/desk lamp": "light"}
OPTIONS = """
answer_seconds = 1
[home.rooms]
Snug = ["radio plug"]
[[home.devices]]
name = "pond pump"
command_topic = "pond/pump/set"
state_topic = "pond/pump"
on = "1"
off = "0"
[[home.devices]]
name = "pond temperature"
kind = "sensor"
state_topic = "pond/probe"
field = "water.celsius"
unit = "°C"
"""
TASMOTA = {
    "mac": "AABBCC001122", "dn": "Radio plug", "fn": ["Radio plug"], "hn": "radio", "t": "radio",
    "ft": "%prefix%/%topic%/", "tp": ["cmnd", "stat", "tele"], "rl": [2], "lt_st": 5, "so": {},
    "state": ["OFF", "ON"], "onln": "Online", "ofln": "Offline",
}  # fmt: skip


def sent(home, topic):
    return [text for heard, text in home.heard if heard == topic]


def until_said(say, text, reply):
    eventually(lambda: say(text) == reply)


def test_plain_topics(home, say):
    home.answers["pond/pump/set"] = lambda text: home.publish("pond/pump", text)
    home.publish("pond/probe", {"water": {"celsius": 8}})
    assert say("turn on the pond pump") == "The pond pump is on."
    assert sent(home, "pond/pump/set") == ["1"]
    assert say("how warm is the pond") == "The pond temperature is 8 degrees."


def test_a_whole_device_is_discovered_and_one_part_removed(home, say):
    parts = {
        "f": {
            "p": "fan",
            "name": "Extractor",
            "cmd_t": "~/fan",
            "stat_t": "~/fan/is",
            "pct_cmd_t": "~/speed",
            "pct_stat_t": "~/speed/is",
            "spd_rng_max": 4,
        },
        "c": {
            "p": "cover",
            "name": "Awning",
            "cmd_t": "~/awning",
            "set_pos_t": "~/pos",
            "pos_t": "~/pos/is",
            "pos_open": 0,
            "pos_clsd": 200,
        },
    }
    device = {"dev": {"ids": "box", "sa": "Veranda"}, "~": "box", "cmps": parts}
    for name in ("fan", "speed", "pos"):
        home.answers[f"box/{name}"] = lambda text, name=name: home.publish(f"box/{name}/is", text)
    home.publish("homeassistant/device/box/config", device)
    until_said(say, "set the veranda fan to 50%", "The extractor is at 50 percent.")
    assert say("open the awning to 25 percent") == "The veranda awning is 25 percent open."
    assert (sent(home, "box/speed"), sent(home, "box/pos")) == (["2"], ["150"])
    home.publish("homeassistant/device/box/config", device | {"cmps": parts | {"f": {"p": "fan"}}})
    until_said(say, "turn on the extractor", "I don't know a device called extractor.")


def test_a_device_announced_twice_is_one_and_takes_its_room(home, nora, say):
    TasmotaDevice(home, "cmnd/radio/", "stat/radio/RESULT")
    double = {
        "name": "Wireless",
        "cmd_t": "cmnd/radio/POWER",
        "dev": {"cns": [["mac", "aa:bb:cc:00:11:22"]]},
    }
    home.publish("homeassistant/light/radio/config", double)
    home.publish("tasmota/discovery/AABBCC001122/config", TASMOTA)
    until_said(say, "make the snug lights red", "The radio plug is red.")
    assert sent(home, "cmnd/radio/Color2") == ["FF0000"]
    listed = nora.command("devices").stdout
    assert "Skipped, because it is also announced by Tasmota:\n  Wireless" in listed
    assert listed.count("Radio plug") == 1


def test_shellies_of_both_generations(home, say):
    relay, state = "shellies/boiler/relay/0", {"output": False}
    home.answers[f"{relay}/command"] = lambda text: home.publish(relay, text)
    home.publish(relay, "off")
    until_said(say, "turn on the boiler", "The boiler is on.")

    def rpc(text):
        call = json.loads(text)
        state["output"] = call["params"].get("on", state["output"])
        part = {"name": "Towel rail"} if call["method"] == "Shelly.GetConfig" else state
        home.publish(f"{call['src']}/rpc", {"id": call["id"], "result": {"switch:0": part}})

    home.answers["shellyplus1-a8032ab12345/rpc"] = rpc
    home.publish("shellyplus1-a8032ab12345/online", "true")
    until_said(say, "switch the towel rail on", "The towel rail is on.")
    assert state["output"] is True


def test_bad_announcements_are_listed_and_harm_nothing_else(home, nora, say):
    bad = {
        "switch/a": ("{not json", "not JSON"),
        "switch/b": ("[" * 100_000, "not JSON"),
        "switch/c": ({"name": "x" * 300_000}, "larger than"),
        "switch/d": ({"name": "d", "cmd_t": "a/#"}, "may not hold"),
        "switch/e": ([1, 2], "shape"),
        "sensor/f": ({"stat_t": "f", "val_tpl": "{% for a in value %}{% endfor %}"}, "not allowed"),
        "vacuum/g": ({"name": "g"}, "does not handle"),
    }
    for key, (payload, _) in bad.items():
        home.publish(f"homeassistant/{key}/config", payload)
    skipped = eventually(
        lambda: (
            "vacuum/g" in (s := json.loads(nora.command("devices", "--json").stdout)["skipped"])
            and s
        )
    )
    assert [key for key, (_, reason) in bad.items() if reason not in skipped[key]] == []
    assert say("turn on the desk lamp") == "The desk lamp is on."


def test_nora_appears_in_home_assistant_and_speaks_but_does_not_obey(home, nora):
    def announced(name):
        return eventually(
            lambda: [
                json.loads(text) for topic, text in home.heard if topic.endswith(f"/{name}/config")
            ]
        )[0]

    mute, volume = announced("mute"), announced("volume")
    home.publish(announced("announce")["command_topic"], "Turn off the desk lamp")
    home.publish(volume["command_topic"], "35")
    home.publish(mute["command_topic"], "ON")
    eventually(lambda: sent(home, mute["state_topic"])[-1] == "ON")
    assert sent(home, volume["state_topic"])[-1] == "35"
    assert sent(home, announced("state")["state_topic"])
    eventually(lambda: "Turn off the desk lamp" in " ".join(nora.conversation("nora")))
    assert home.commands == []
    home.publish(mute["command_topic"], "OFF")


def test_frigate(home, client, say):
    def event(kind, key, **more):
        after = {"id": key, "camera": "front_door", "label": "person", "frame_time": time.time()}
        home.publish("frigate/events", {"type": kind, "after": after | more})

    home.publish("frigate/available", "online")
    home.publish("frigate/front_door/status/detect", "offline")
    home.publish("frigate/driveway/person", "0")
    until_said(
        say, "is Frigate running", "Frigate is running, but says that the front door is offline."
    )
    eventually(lambda: say("was anyone in the drive?").startswith("Frigate hasn't reported anyone"))
    event("end", "1", end_time=time.time() - 630)
    until_said(say, "was anyone at the door?", "Someone was at the front door 10 minutes ago.")
    goal = client.start("tell me when someone is in the drive")
    client.call("home.streams")
    event("new", "2", label="cat", current_zones=["driveway"])
    event("new", "3")
    assert goal.wait(0.3)["status"] == "waiting"
    event("update", "3", current_zones=["driveway"], sub_label=["Postie", 0.9])
    assert goal.wait(20)["outcome"] == "Postie is at the driveway."
