"""Each way of announcing devices, and Nora's own entities, through a real Nora."""

import json
import zlib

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


def tasmota(home, topic, sensors=None, **options):
    mac = f"AABBCC{zlib.crc32(topic.encode()) % 16**6:06X}"
    config = TASMOTA | {"mac": mac, "dn": topic, "fn": [], "t": topic, "rl": [1], "lt_st": 0}
    home.publish(f"tasmota/discovery/{mac}/config", config | options, retain=True)
    home.publish(f"tasmota/discovery/{mac}/sensors", {"sn": sensors or {}}, retain=True)
    return mac


def found(client, name):
    eventually(lambda: name in [row["name"] for row in client.call("home.read", ask=False)])


def test_tasmota_with_no_prefix_is_confirmed_only_by_its_own_report(home, client, say):
    tasmota(home, "kettle", ft="home/%topic%/")
    found(client, "kettle")
    assert say("turn on the kettle") == "I sent it, but the kettle didn't answer."
    assert (sent(home, "home/kettle/cmnd/POWER"), sent(home, "home/kettle/POWER")) == (["ON"], [])
    home.answers["home/kettle/cmnd/POWER"] = lambda text: home.publish("home/kettle/POWER", text)
    assert say("turn on the kettle") == "The kettle is on."


def test_tasmota_puts_its_whole_mac_in_a_topic(home, client, say):
    mac = tasmota(home, "toaster", ft="%prefix%/%id%/")
    TasmotaDevice(home, f"cmnd/{mac}/", f"stat/{mac}/RESULT")
    found(client, "toaster")
    assert say("turn on the toaster") == "The toaster is on."
    assert sent(home, f"cmnd/{mac}/POWER") == ["ON"]


def test_tasmota_meters_each_relay(home, client, say):
    readings = {"ENERGY": {"Power": [480, 35]}}
    tasmota(home, "twin", readings, rl=[1, 1], fn=["Freezer", "Dehumidifier"])
    home.answers["cmnd/twin/STATUS"] = lambda _: home.publish(
        "stat/twin/STATUS10", {"StatusSNS": readings}
    )
    found(client, "Freezer power")
    assert say("what is the freezer power") == "The freezer is drawing 480 watts."
    assert say("what is the dehumidifier power") == "The dehumidifier is drawing 35 watts."
    assert say("what is the twin power") == "The twin is drawing 515 watts."


def test_tasmota_inverts_a_shutters_position_but_not_its_direction(home, client, say):
    def report(position, direction, target):
        shutter = {"Position": position, "Direction": direction, "Target": target}
        home.publish("stat/skylight/RESULT", {"Shutter1": shutter})

    tasmota(home, "skylight", rl=[3, 3], sho=[1], dn="Skylight blind")
    home.answers["cmnd/skylight/ShutterOpen1"] = lambda _: report(100, 1, 0)
    home.answers["cmnd/skylight/ShutterPosition1"] = lambda text: report(int(text), 0, int(text))
    found(client, "Skylight blind")
    assert say("open the skylight blind") == "The skylight blind is opening."
    assert say("set the skylight blind to 30 percent") == "The skylight blind is 30 percent open."
    assert sent(home, "cmnd/skylight/ShutterPosition1") == ["70"]


def test_tasmota_dims_each_half_of_a_split_light(home, client, say):
    tasmota(home, "strip", rl=[2, 2], lt_st=5, lk=0, fn=["Halo", "Downlight"])
    state = {"POWER1": "ON", "POWER2": "ON", "Dimmer1": 20, "Dimmer2": 60, "Color": "FF00001010"}
    for command in ("Dimmer1", "Dimmer2", "Color2"):
        home.answers[f"cmnd/strip/{command}"] = lambda _: home.publish("stat/strip/RESULT", state)
    found(client, "Halo")
    assert say("set the downlight to 60 percent") == "The downlight is at 60 percent."
    assert say("make the halo red") == "The halo is red."
    assert [m for m in home.heard if m[0].startswith("cmnd/strip/") and m[1]] == [
        ("cmnd/strip/POWER2", "ON"),
        ("cmnd/strip/Dimmer2", "60"),
        ("cmnd/strip/POWER1", "ON"),
        ("cmnd/strip/Color2", "FF0000="),
    ]


def test_a_quiet_shelly_is_found_under_a_prefix_with_slashes(home, client, say):
    def rpc(text):
        call = json.loads(text)
        config = {"sys": {"ui_data": {"consumption_types": ["lights"]}}}
        result = config if call["method"] == "Shelly.GetConfig" else {"switch:0": {"output": True}}
        home.publish(f"{call['src']}/rpc", {"id": call["id"], "result": result})

    home.answers["home/pantry/strip/rpc"] = rpc
    home.publish("home/pantry/strip/online", "true")
    found(client, "pantry strip")
    assert say("turn on the pantry lights") == "The strip is on."


def test_a_shelly_in_fahrenheit_that_sleeps_is_not_offline(home, client, delivered, say):
    home.publish("shellies/attic/online", "true")
    home.publish("shellies/attic/info", {"tmp": {"value": 50.0, "units": "F", "tC": 10.0}})
    home.publish("shellies/attic/sensor/temperature", "50.00")
    home.publish("shellies/attic/online", "false")
    found(client, "attic temperature")
    delivered()
    assert client.call("home.read", devices=["attic temperature"])[0]["unit"] == "°F"
    assert say("what is the attic temperature") == "The attic temperature is 50 degrees."


def test_shellys_alarms_are_heard_as_they_wake_and_known_after_a_restart(home, nora, client):
    def alarms(asker):
        rows = asker.call("home.read", ask=False)
        return {row["id"]: row.get("state") for row in rows if "wakes" in row["id"]}

    for part in ("smoke", "flood"):
        status = {f"{part}:0": {"id": 0, "alarm": True}, "sys": {"wakeup_period": 86400}}
        notices = {"NotifyFullStatus": status, "NotifyEvent": {"events": [{"event": "sleep"}]}}
        for method, params in notices.items():
            home.publish(f"wakes-{part}/events/rpc", {"method": method, "params": params})
        home.publish(f"wakes-{part}/online", "false")
    for part, word in (("smoke", "true"), ("flood", "true"), ("gas", "mild")):
        home.publish(f"shellies/wakes-{part}/sensor/{part}", word)
    sleepers = ["wakes-smoke/smoke:0/smoke", "wakes-flood/flood:0/moisture"]
    sleepers += ["shellies/wakes-smoke/sensor/smoke", "shellies/wakes-flood/sensor/flood"]
    sounding = dict.fromkeys([*sleepers, "shellies/wakes-gas/sensor/gas"], "on")
    eventually(lambda: alarms(client) == sounding)
    nora.restart()
    with nora.client() as again:
        assert alarms(again) == dict.fromkeys(sleepers)
