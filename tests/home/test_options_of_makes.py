"""Each option of Tasmota and Shelly that changes a topic, a unit, a scale or how one is found."""

import asyncio
import json

import pytest

from nora.settings.home import HomeSettings
from surfaces.home.adapters.first_shelly import FirstShelly
from surfaces.home.adapters.shelly import Shelly
from surfaces.home.adapters.tasmota import Tasmota
from surfaces.home.entity import Link
from surfaces.home.registry import Registry
from surfaces.home.states import States
from tests.support.home_talk import message

TASMOTA = {
    "mac": "AABBCC001122", "dn": "Box", "fn": [], "hn": "box-1", "t": "box", "so": {}, "lt_st": 0,
    "ft": "%prefix%/%topic%/", "tp": ["cmnd", "stat", "tele"], "state": ["OFF", "ON"], "rl": [1],
    "onln": "Online", "ofln": "Offline",
}  # fmt: skip
DISCOVERY = "tasmota/discovery/AABBCC001122"
PLUS = "shellyplus1-a8032ab12345"


class Home:
    """The three adapters, and what is believed of their things, with no broker."""

    def __init__(self, kept=None):
        self.kept, self.sent, self.writes = json.loads(json.dumps(kept or {})), [], 0
        link = Link(list, lambda *sent: self.sent.append(sent), self.kept.get, self._keep)
        self.adapters = [Tasmota(link), Shelly(link), FirstShelly(link)]
        self.states = States(lambda *_: None)
        self.hear("nothing", "")

    def _keep(self, key, value):
        self.kept[key], self.writes = json.loads(json.dumps(value)), self.writes + 1

    def hear(self, topic, payload, retained=False):
        async def in_a_loop():
            self.states.hear(heard := message(topic, payload, retained))
            for adapter in self.adapters:
                adapter.hear(heard)
            self.registry = Registry(self.adapters, HomeSettings(), {})
            self.states.bind(self.registry.entities)

        asyncio.run(in_a_loop())
        return self

    def tasmota(self, sensors=None, **options):
        self.hear(f"{DISCOVERY}/config", TASMOTA | options)
        return self.hear(f"{DISCOVERY}/sensors", {"sn": sensors or {}})

    def shelly(self, status, config=None, prefix=PLUS):
        self.sent.clear()
        self.hear(f"{prefix}/online", "true")
        for call in [json.loads(text) for topic, text in self.sent if topic == f"{prefix}/rpc"]:
            result = status if call["method"] == "Shelly.GetStatus" else config or {}
            self.hear(f"{call['src']}/rpc", {"id": call["id"], "src": PLUS, "result": result})
        return self

    def notify(self, news):
        return self.hear(f"{PLUS}/events/rpc", {"src": PLUS, "params": news})

    def entity(self, name):
        return next(e for key, e in self.registry.entities.items() if self.things[key].name == name)

    def values(self, name):
        return self.states.values(self.entity(name).thing.id)

    @property
    def things(self):
        return self.registry.things

    @property
    def reasons(self):
        return list(self.registry.skipped.values())


@pytest.mark.parametrize(
    ("options", "sent", "report"),
    [
        (
            {"ft": "a/%hostname%/%prefix%"},
            ("a/box-1/cmnd/POWER", "ON"),
            ("a/box-1/stat/POWER", "ON"),
        ),
        ({"ft": "%topic%"}, ("box/cmnd/POWER", "ON"), ("box/STATE", {"POWER1": "ON"})),
        ({"tp": ["h/in", "h/out", "t"]}, ("h/in/box/POWER", "ON"), ("h/out/box/POWER", "ON")),
        ({"state": ["Aus", "An"]}, ("cmnd/box/POWER", "An"), ("stat/box/POWER", {"POWER": "An"})),
    ],
)
def test_tasmotas_topics_and_words(options, sent, report):
    home = Home().tasmota(**options).hear(*report)
    assert home.entity("Box").command({"state": "on"}) == [sent]
    assert home.values("Box") == {"state": "on"}


def test_a_command_is_no_report_where_tasmotas_prefixes_are_the_same():
    home = Home().tasmota(tp=["all"] * 3).hear("all/box/POWER", "ON")
    assert home.values("Box") == {}


@pytest.mark.parametrize(
    ("options", "name", "command", "key", "can"),
    [
        ({"rl": [1, 2, 2], "lt_st": 2, "so": {"68": 1}}, "Box 3", "Channel3", "Channel3", []),
        ({"rl": [2, 2], "lt_st": 4, "lk": 0}, "Box 1", "Dimmer1", "Dimmer1", ["colour"]),
        ({"rl": [1, 2, 2], "lt_st": 4, "lk": 0}, "Box 3", "Dimmer2", "Dimmer2", []),
        ({"rl": [2, 2], "lt_st": 5, "lk": 0}, "Box 2", "Dimmer2", "Dimmer2", ["kelvin"]),
        ({"rl": [2], "lt_st": 1, "ty": 1}, "Box", "Dimmer3", "Dimmer", []),
    ],
)
def test_tasmotas_lights(options, name, command, key, can):
    home = Home().tasmota(**options).hear("stat/box/DIMMER", {key: 40})
    assert home.entity(name).command({"brightness": 40}) == [(f"cmnd/box/{command}", "40")]
    assert (home.values(name), home.entity(name).thing.can[1:]) == ({"brightness": 40}, can)


def test_tasmotas_relay_is_a_light_only_if_it_says_so():
    assert Home().tasmota().entity("Box").thing.kind == "switch"
    assert Home().tasmota(so={"30": 1}).entity("Box").thing.kind == "light"
    narrow = Home().tasmota(rl=[2], lt_st=2, so={"82": 1})
    assert narrow.entity("Box").limits == {"kelvin": (2632, 5000)}


@pytest.mark.parametrize(
    ("sample", "report", "name", "unit", "value"),
    [
        ({"A": {"Temperature": 1}, "TempUnit": "F"}, {}, "temperature", "°F", 1),
        ({"A": {"Temperature": 50}}, {"TempUnit": "F"}, "temperature", "°C", 10),
        ({"A": {"Pressure": 30}, "PressureUnit": "inHg"}, {}, "pressure", "inHg", 30),
        ({"A": {"Pressure": 750}}, {"PressureUnit": "mmHg"}, "pressure", "hPa", 999.92),
        ({"ANALOG": {"Temperature1": 7}}, {}, "temperature", "°C", 7),
        ({"ANALOG": {"CTEnergy1": {"Power": 9}}}, {}, "power", "W", 9),
        ({"ENERGY": {"Power": [1, 2, 4]}}, {}, "power", "W", 7),
        ({"ENERGY": {"Voltage": [230, 231]}}, {}, "voltage 2", "V", 231),
        ({"ENERGY": {"Power": [1, 2]}}, {"ENERGY": {"Power": 5}}, "power 1", "W", 5),
    ],
)
def test_tasmotas_readings(sample, report, name, unit, value):
    home = Home().tasmota(sample).hear("tele/box/SENSOR", sample | report)
    assert home.entity(f"Box {name}").thing.unit == unit
    assert home.values(f"Box {name}") == {"value": value}


def test_tasmota_in_deep_sleep_keeps_its_readings_until_one_fails():
    sample = {"DS18B20": {"Temperature": 4}}
    home = Home().tasmota(sample, dslp=1).hear("tele/box/SENSOR", sample)
    home.hear("tele/box/LWT", "Offline")
    assert (home.values("Box temperature"), home.values("Box")) == ({"value": 4}, {"online": False})
    home.hear("tele/box/SENSOR", {"DS18B20": {"Temperature": None}})
    assert home.values("Box temperature") == {}


def test_a_probe_that_drops_out_of_tasmotas_reports_has_no_reading():
    sample = {"Time": "", "DS18B20": {"Temperature": 4}, "BH1750": {"Illuminance": 9}}
    home = Home().tasmota(sample).hear("tele/box/SENSOR", sample)
    home.hear("tele/box/SENSOR", {"Time": "", "PN532": {"UID": "94D8"}})
    assert home.values("Box temperature") == {"value": 4}
    home.hear("tele/box/SENSOR", {"Time": "", "BH1750": {"Illuminance": 8}})
    assert (home.values("Box temperature"), home.values("Box illuminance")) == ({}, {"value": 8})


def test_a_numbered_probe_is_missed_when_the_last_one_loses_its_number():
    sample = {"Time": "", "DS18B20-1": {"Temperature": 4}, "DS18B20-2": {"Temperature": -18}}
    home = Home().tasmota(sample).hear("tele/box/SENSOR", sample)
    home.hear("tele/box/SENSOR", {"Time": "", "DS18B20": {"Temperature": -17}})
    assert home.values("Box DS18B20 1 temperature") == {}


@pytest.mark.parametrize(
    ("sample", "sort"),
    [
        ({"ESP32": {"Temperature": 53}}, "device_temperature"),
        ({"ANALOG": {"Temperature": 58}, "ENERGY": {"Power": 1}}, "device_temperature"),
        ({"ANALOG": {"Temperature": 19}}, "temperature"),
    ],
)
def test_a_tasmotas_own_heat_is_not_the_rooms(sample, sort):
    things = Home().tasmota(sample).things.values()
    assert [thing.sort for thing in things if thing.unit == "°C"] == [sort]


def test_tasmotas_that_would_take_each_others_orders_are_skipped_until_they_part():
    topic, other = "tasmota/discovery/AABBCC009999/config", {"mac": "AABBCC009999", "dn": "Pump"}
    home = Home().tasmota().hear(topic, TASMOTA | other)
    assert not home.things
    assert ["another Tasmota has its Topic" in reason for reason in home.reasons] == [True, True]
    home.hear(topic, TASMOTA | other | {"t": "pump"})
    assert ({thing.name for thing in home.things.values()}, home.reasons) == ({"Box", "Pump"}, [])


def test_a_shellys_analogue_inputs_are_read_or_listed():
    home = Home().shelly({"input:100": {"percent": 40}}).hear("shellies/car/adc/0", "12.4")
    assert home.reasons == ["Nora does not handle its analogue or counting input"]
    assert home.values("car voltage") == {"value": 12.4}


def test_tasmotas_detached_switch():
    home = Home().tasmota(swc=[-1, 2], swn=[None, "Hatch"])
    for action in ("ON", "HOLD"):
        home.hear("stat/box/RESULT", {"Hatch": {"Action": action}})
    assert home.values("Hatch") == {"state": "on"}


def test_tasmota_is_remembered_only_if_the_broker_does_not_retain_it():
    home = Home().tasmota()
    assert list(Home(home.kept).things) == ["aabbcc001122/switch1"]
    home.hear(f"{DISCOVERY}/config", TASMOTA, retained=True)
    assert list(Home(home.kept).things) == []


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"state": ["ON", "OFF"]}, "its StateText makes on and off alike, or swaps them"),
        ({"rl": [3, 3], "sho": [2]}, "Box: ShutterLock1 keeps its shutter from moving"),
        ({"rl": [0]}, "Box: it has no relay, light, shutter or reading that Nora handles"),
        ({"sensors": {"TX23": {"Dir": 1}}}, "Box: Nora does not handle its TX23 readings"),
    ],
)
def test_what_tasmota_is_skipped_for(options, reason):
    assert Home().tasmota(**options).reasons == [reason]


def test_tasmota_without_discovery_is_listed_until_it_announces():
    home = Home().hear("tele/box/LWT", "Online")
    assert "SetOption19 0" in home.reasons[0]
    assert home.tasmota().hear("tele/box/LWT", "Online").reasons == []


def test_a_shellys_profile_decides_its_parts():
    uses = {"sys": {"ui_data": {"consumption_types": ["heating", "light"]}}}
    home = Home().shelly({"switch:0": {}, "switch:1": {}}, uses)
    assert [thing.kind for thing in home.things.values()] == ["switch", "light"]
    home.shelly({"cover:0": {"state": "open", "pos_control": False}})
    assert {key: thing.can for key, thing in home.things.items()} == {f"{PLUS}/cover:0": []}
    home.notify({"cover:0": {"pos_control": True, "current_pos": 40}})
    home.notify({"cover:0": {"state": "calibrating"}})
    assert home.states.values(f"{PLUS}/cover:0") == {"position": 40, "online": True}


def test_a_shelly_keeps_its_ids_under_a_new_name_or_prefix():
    status, named = {"switch:0": {}}, {"switch:0": {"name": "Gate"}}
    home = Home(Home().shelly(status).kept).shelly(status, named, prefix="yard/gate")
    assert list(home.things) == [f"{PLUS}/switch:0"]
    assert home.entity("Gate").command({"state": "on"})[0][0] == "yard/gate/rpc"
    for name in ("one", "up/two"):
        home.hear(f"shellies/{name}/announce", {"mac": "AB"}).hear(f"shellies/{name}/relay/0", "on")
    assert list(home.things)[1:] == ["shellies/one/relay/0"]
    assert home.entity("two").command({"state": "on"}) == [
        ("shellies/up/two/relay/0/command", "on")
    ]


def test_a_shelly_is_asked_again_when_its_settings_change():
    home = Home().shelly({"switch:0": {}})
    home.sent.clear()
    home.notify({"events": [{"component": "sys", "event": "config_changed"}]})
    assert json.loads(home.sent[0][1])["method"] == "Shelly.GetConfig"


def test_a_sleeping_shelly_follows_its_display_and_spares_the_disk():
    status = {"temperature:0": {"tC": 20, "tF": 68}, "sys": {"wakeup_period": 7200}}
    config = {"ht_ui": {"temperature_unit": "F"}, "temperature:0": {"name": "Loft"}}
    home = Home().notify(status).shelly(status, config).hear(f"{PLUS}/online", "false")
    loft, writes = home.entity("Loft temperature"), home.writes
    assert (home.values("Loft temperature"), loft.thing.unit) == ({"value": 68}, "°F")
    assert (loft.lapses["value"].seconds, loft.refresh) == (15_000, [])
    home.notify(status | {"temperature:0": {"tC": None, "tF": None}})
    assert (home.values("Loft temperature"), home.writes, home.reasons) == ({}, writes, [])


def test_a_flood_sensor_with_no_cable_is_not_dry():
    home = Home().notify({"flood:0": {"alarm": False}})
    assert home.states.values(f"{PLUS}/flood:0/moisture") == {"state": "off"}
    home.notify({"flood:0": {"alarm": False, "errors": ["cable_unplugged"]}})
    assert home.states.values(f"{PLUS}/flood:0/moisture") == {}


def test_what_a_shelly_is_skipped_for():
    assert Home().hear("printer/online", "true").reasons == []
    assert "must allow RPC" in Home().hear(f"{PLUS}/online", "true").reasons[0]
    assert Home().shelly({"blutrv:200": {}}).reasons == ["Nora does not handle its blutrv"]
    valve = Home().hear("shellies/trv/status", {"target_t": {}})
    assert valve.reasons == ["Nora does not handle Shelly's radiator valves"]


@pytest.mark.parametrize(
    ("reports", "name", "unit", "values"),
    [
        ({"sensor/temperature": "21.5"}, "s temperature", "°C", {"value": 21.5}),
        ({"sensor/temperature": "70"}, "s temperature", "°F", {"value": 70}),
        ({"sensor/temperature": "9", "sensor/error": "1"}, "s temperature", "°C", {}),
        (
            {"sensor/temperature": "12", "info": {"tmp": {"value": 53.6, "units": "F"}}},
            *("s temperature", "°F", {"value": 53.6}),
        ),
        ({"ext_temperature/1": "70"}, "s 2 temperature", "°C", {"value": 70}),
        ({"ext_temperature/0": "999"}, "s temperature", "°C", {}),
        ({"emeter/0/power": "-80"}, "s power", "W", {"value": -80}),
        ({"sensor/gas": "unknown"}, "s gas", "", {}),
        ({"sensor/state": "close", "online": "false"}, "s", "", {"state": "closed"}),
        ({"status": {"motion": True}}, "s motion", "", {"state": "on"}),
        (
            {"status": {"motion": True, "tmp": {"value": 40, "units": "F"}}},
            *("s temperature", "°F", {"value": 40}),
        ),
    ],
)
def test_the_first_generations_sensors(reports, name, unit, values):
    home = Home()
    for subject, payload in reports.items():
        home.hear(f"shellies/s/{subject}", payload)
    assert (home.entity(name).thing.unit, home.values(name)) == (unit, values)


def test_the_first_generations_modes():
    home = Home().hear("shellies/s/relay/0", "off").hear("shellies/s/roller/0", "open")
    home.hear("shellies/s/relay/0", "off", retained=True).hear("shellies/s/roller/0/pos", "-1")
    home.hear("shellies/s/roller/0", "stop")
    assert [(thing.kind, thing.can) for thing in home.things.values()] == [("cover", [])]
    assert home.values("s") == {"state": "stopped"}
    for mode, level in (("color", "gain"), ("white", "brightness")):
        home.hear("shellies/bulb/color/0/status", {"ison": True, "mode": mode, level: 7})
        ((_, payload),) = home.entity("bulb").command({"state": "on", "brightness": 9})
        assert (json.loads(payload)[level], home.values("bulb")["brightness"]) == (9, 7)


def test_the_first_generation_is_called_when_nora_connects():
    (home := Home()).adapters[2].connected()
    assert home.sent == [("shellies/command", "announce"), ("shellies/command", "update")]
