"""Each of Zigbee2MQTT's options and shapes of device, from its announcement to its messages."""

import json
import time
from datetime import UTC, datetime

import pytest

from nora.devices import Thing
from nora.settings.home import HomeSettings
from surfaces.home.adapters.zigbee import Zigbee
from surfaces.home.control import Refused
from surfaces.home.entity import Link
from surfaces.home.naming import tidied
from surfaces.home.registry import Registry
from surfaces.home.states import States
from tests.support.home_talk import message
from tests.support.household import address
from tests.support.zigbee_devices import (
    COVER,
    HEAT_PUMP,
    LIGHT,
    LOCK,
    POWER,
    SWITCH,
    TEMPERATURE,
    TRAVEL,
    choice,
    entry,
    flag,
    info,
    part,
    set_point,
    value,
)

ALARMS = ("smoke", "gas", "carbon_monoxide", "moisture")


class Bench:
    """The adapter, the registry and the states, with one bridge under `z`."""

    def __init__(self, *devices, settings=None, kept=None, **home):
        kept, self.published = {} if kept is None else kept, []
        link = Link(list, lambda *sent: self.published.append(sent), kept.get, kept.__setitem__)
        self.zigbee, self.states = Zigbee(link, ["z"]), States(lambda *_: None)
        self._home = HomeSettings(**home)
        self.hear("bridge/devices", list(devices))
        if settings:
            self.hear("bridge/info", settings)

    def hear(self, topic, payload, retained=False):
        heard = message(f"z/{topic}", payload, retained)
        self.states.hear(heard)
        self.zigbee.hear(heard)
        if self.zigbee.changed:
            self.zigbee.changed = False
            self.registry = Registry([self.zigbee], self._home, {})
            self.states.bind(self.registry.entities)
            self.things = list(self.registry.things.values())
        return self.things and self.states.values(self.things[0].id)

    @property
    def entity(self):
        return self.registry.entities[self.things[0].id]

    @property
    def dated(self):
        return self.states.reported_at(self.things[0].id)

    def send(self, **change):
        return [(topic, json.loads(text)) for topic, text in self.entity.command(change)]


def one(*exposes, options=None, description="", model="", **settings):
    device = entry("a", *exposes, description=description, model=model)
    return Bench(device, settings=info({0: options or {}}, **settings))


def fan(modes):
    return part("fan", POWER | {"property": "fan_state"}, choice("mode", modes, key="fan_mode"))


VALVE = flag("state", 7, "OPEN", "CLOSE")
TUYA_COVER = part("cover", TRAVEL, value("position", 3))
MOTOR = choice("motor_state", "opening closing stopped", 1)
INVERTED = {"invert_cover": True}


@pytest.mark.parametrize("output", ["json", "attribute"])
@pytest.mark.parametrize(
    ("exposes", "options", "report", "values"),
    [
        ([LIGHT], {}, {"state": "ON", "brightness": 127}, {"state": "on", "brightness": 50}),
        ([LIGHT], {}, {"color_mode": "xy", "color": {"x": 0.15, "y": 0.06}}, {"colour": "blue"}),
        ([flag("contact")], {}, {"contact": False}, {"state": "open"}),
        ([flag("garage_door_contact")], {}, {"garage_door_contact": True}, {"state": "closed"}),
        ([flag("window", 1, "CLOSE", "OPEN")], {}, {"window": "CLOSE"}, {"state": "closed"}),
        ([flag("state", 1, "UNLOCK", "LOCK")], {}, {"state": "LOCK"}, {"state": "locked"}),
        ([choice("smoke_state", "alarm normal", 1)], {}, {"smoke_state": "alarm"}, {"state": "on"}),
        ([value("power", 1, unit="kW")], {}, {"power": 1.2}, {"value": 1200}),
        ([COVER], {}, {"state": "OPEN", "position": 0}, {"state": "closed", "position": 0}),
        ([COVER], {}, {"state": "OPEN", "position": 255}, {"state": "open"}),
        ([COVER], INVERTED, {"state": "OPEN", "position": 0}, {"state": "open", "position": 100}),
        ([TUYA_COVER], INVERTED, {"position": 0}, {"state": "closed", "position": 0}),
        ([COVER, MOTOR], {}, {"motor_state": "closing"}, {"state": "closing"}),
        ([VALVE], {}, {"state": "CLOSE"}, {"state": "closed"}),
        ([fan("off 1 2 3 4 auto")], {}, {"fan_mode": "3"}, {"speed": 75}),
        ([LOCK], {}, {"state": "LOCK", "lock_state": "not_fully_locked"}, {"state": "jammed"}),
        ([LOCK], {}, {"state": "UNLOCK", "lock_state": "locked"}, {}),
        ([HEAT_PUMP, POWER], {}, {"state": "OFF", "system_mode": "heat"}, {"state": "off"}),
        (
            [HEAT_PUMP],
            {},
            {"occupied_heating_setpoint": 19, "occupied_cooling_setpoint": 25}
            | {"system_mode": "cool"},
            {"state": "cool", "target": 25},
        ),
    ],
)
def test_a_report_in_either_output(output, exposes, options, report, values):
    bench = one(*exposes, options=options, output=output)
    messages = [("a", report)]
    if output == "attribute":
        flat = report | {f"color-{k}": v for k, v in report.get("color", {}).items()}
        messages = [(f"a/{key}", told) for key, told in flat.items() if key != "color"]
    assert [bench.hear(*heard) for heard in messages][-1] == values


@pytest.mark.parametrize(
    ("exposes", "known", "unknown"),
    [
        ([TEMPERATURE], {"temperature": 18}, {"temperature": None}),
        ([TEMPERATURE], {"temperature": 18}, {"temperature": "NaN"}),
        ([SWITCH], {"state": "ON"}, {"state": None}),
        ([LOCK], {"state": "LOCK"}, {"state": None}),
        ([LOCK], {"state": "LOCK"}, {"state": "LOCK", "lock_state": "undefined"}),
        ([fan("low high auto")], {"fan_mode": "low"}, {"fan_mode": "auto"}),
        ([choice("co_state", "alarm normal", 1)], {"co_state": "normal"}, {"co_state": "unknown"}),
    ],
)
def test_a_null_or_a_strange_state_ends_the_old_one(exposes, known, unknown):
    bench = one(*exposes)
    assert bench.hear("a", known) == bench.hear("a", {"linkquality": 9}) != {}
    assert bench.hear("a", unknown) == {}


@pytest.mark.parametrize(
    ("bench", "change", "sent"),
    [
        (one(COVER, options=INVERTED), {"position": 30}, [{"position": 70}]),
        (one(COVER, options=INVERTED, converters="26.92.0"), {"position": 30}, [{"position": 30}]),
        (one(choice("state", "open stop close", 3)), {"state": "closed"}, [{"state": "close"}]),
        (one(flag("valve_2", 3, "ON", "OFF")), {"state": "on"}, [{"valve_2": "ON"}]),
        (one(flag("alarm", 3), description="Smart siren"), {"state": "off"}, [{"alarm": False}]),
        (one(fan("low medium high on"), model="99432"), {"speed": 100}, [{"fan_mode": "on"}]),
        (one(HEAT_PUMP, POWER), {"state": "off"}, [{"state": "OFF"}]),
        (one(HEAT_PUMP, POWER), {"state": "heat"}, [{"state": "ON"}, {"system_mode": "heat"}]),
        (
            one(HEAT_PUMP),
            {"state": "cool", "target": 23},
            [{"system_mode": "cool", "occupied_cooling_setpoint": 23}],
        ),
    ],
)
def test_a_command(bench, change, sent):
    assert bench.send(**change) == [("z/a/set", fields) for fields in sent]


def test_a_fans_speed_goes_before_its_state():
    assert one(fan("low medium high")).entity.command({"state": "on", "speed": 33}) == [
        ("z/a/set", '{"fan_mode": "low", "fan_state": "ON"}')
    ]


def test_two_set_points_in_auto_move_together_and_none_moves_on_a_guess():
    bench = one(HEAT_PUMP, cache_state=False)
    assert [topic for topic, _ in bench.published] == ["z/a/get"]
    with pytest.raises(Refused):
        bench.send(target=23)
    bench.hear("a", {"occupied_heating_setpoint": 20, "occupied_cooling_setpoint": 24})
    assert bench.hear("a", {"system_mode": "auto"}) == {"state": "auto", "target": 22}
    assert bench.entity.command({"target": 23}) == [
        ("z/a/set", '{"occupied_cooling_setpoint": 25.0, "occupied_heating_setpoint": 21.0}')
    ]


@pytest.mark.parametrize(
    ("point", "options", "told"),
    [
        ({"value_step": 1}, {}, ("°C", 1, (7, 30))),
        ({}, {"thermostat_unit": "fahrenheit"}, ("°C", 0.1, (7, 30))),
        ({"unit": "°F", "value_min": 45, "value_max": 90}, {}, ("°F", 0.5, (45, 90))),
    ],
)
def test_a_thermostats_unit_step_and_range(point, options, told):
    climate = part("climate", set_point("occupied_heating_setpoint", **point))
    entity = one(climate, options=options).entity
    assert (entity.thing.unit, entity.steps["target"], entity.limits["target"]) == told


@pytest.mark.parametrize("options", [{"optimistic": False}, {"filtered_optimistic": ["st.*"]}])
def test_what_the_bridge_will_not_echo_is_asked_for(options):
    assert one(SWITCH, options=options).send(state="on") == [
        ("z/a/set", {"state": "ON"}),
        ("z/a/get", {"state": ""}),
    ]


def test_without_a_cache_each_value_is_asked_for():
    asked = [one(LIGHT, cache_state=cache).entity.refresh[0][1] for cache in (True, False)]
    assert [list(json.loads(text)) for text in asked] == [
        ["state"],
        ["state", "brightness", "color"],
    ]


@pytest.mark.parametrize("name", ["bridge lamp", "tv/set/lamp"])
def test_a_name_that_the_bridge_misreads_is_commanded_by_address(name):
    bench = Bench(entry(name, SWITCH))
    assert bench.send(state="on") == [(f"z/{address(0)}/set", {"state": "ON"})]
    assert bench.hear(name, {"state": "ON"}) == {"state": "on"}


@pytest.mark.parametrize("output", ["json", "attribute"])
@pytest.mark.parametrize("form", ["ISO_8601", "ISO_8601_local", "epoch"])
def test_last_seen_dates_a_report(output, form):
    then = int(time.time()) - 7200
    seen = {
        "ISO_8601": datetime.fromtimestamp(then, UTC).strftime("%Y-%m-%dT%H:%M:%S.000Z"),
        "ISO_8601_local": datetime.fromtimestamp(then + 3600, UTC).strftime("%FT%T+01:00"),
        "epoch": then * 1000,
    }[form]
    bench, report = one(TEMPERATURE, output=output), {"temperature": 3, "last_seen": seen}
    for heard in [("a", report), *((f"a/{key}", told) for key, told in report.items())]:
        bench.hear(*heard)
    assert bench.dated == then


@pytest.mark.parametrize("replays", [True, False])
def test_only_a_replayed_cache_is_of_unknown_age(replays):
    bench = one(LOCK, cache_state_send_on_startup=replays)
    bench.hear("bridge/state", {"state": "online"})
    bench.hear("a", {"state": "LOCK"})
    assert (bench.dated is None) == replays
    bench.hear("a", {"state": "UNLOCK"})
    assert bench.dated is not None


@pytest.mark.parametrize(
    ("pings", "options", "values"),
    [
        (True, {}, {"online": False}),
        (False, {}, {}),
        (False, {"availability": True}, {"online": False}),
        (True, {"availability": False}, {}),
    ],
)
def test_a_retained_offline_counts_only_while_availability_is_on(pings, options, values):
    bench = one(SWITCH, options=options, availability=pings)
    assert bench.hear("a/availability", "offline", retained=True) == values


@pytest.mark.parametrize(
    ("bench", "what", "why"),
    [
        (one(SWITCH, options={"disabled": True}), "a", "disabled"),
        (one(TEMPERATURE, options={"filtered_attributes": ["temp.*"]}), "a temperature", "filter"),
        (one(SWITCH, options={"filtered_attributes": ["state"]}), "a state", "not reported"),
        (one(part("cover", TRAVEL, value("tilt"))), "a tilt", "does not tilt"),
        (one(flag("state", 3), description="Garage door opener"), "a opener", "only a pulse"),
        (one(value("warning", 2, "composite")), "a siren", "timed warning"),
    ],
)
def test_what_is_left_out_is_listed(bench, what, why):
    assert why in bench.registry.skipped[f"{what} (z)"]


def test_a_filter_that_could_hang_is_not_run():
    patterns = ["(.*)*x", "(", 7]
    assert one(value("t" * 60, 1), options={"filtered_attributes": patterns}).things


def test_a_list_that_is_not_retained_is_missed_aloud():
    zigbee = Zigbee(Link(list, print), ["z"])
    zigbee.hear(message("z/lamp", {"state": "ON"}))
    assert "force_disable_retain" in zigbee.skipped["Zigbee2MQTT's devices"]
    zigbee.hear(message("z/bridge/devices", []))
    assert zigbee.skipped == {}


@pytest.mark.parametrize(
    ("expose", "description", "sort"),
    [
        (flag("smoke", category="diagnostic"), "", "smoke"),
        (choice("smoke_sensor_state", "alarm normal", 1), "", "smoke"),
        (flag("alarm_1"), "Smoke sensor", "smoke"),
        (flag("gas_alarm_1"), "", "gas"),
        (flag("carbon_monoxide", 1, "ON", "OFF"), "", "carbon_monoxide"),
        (flag("water_leak", key="water_leak_zone_2"), "", "moisture"),
        (flag("input_3_leak_detect", 5, "Leak", "Dry"), "", "moisture"),
        (choice("alarm_status", "normal alarm", 1), "Smart water leakage alarm", "moisture"),
        (choice("alarm_status", "normal alarm", 1), "Vibration alarm sensor", None),
        (choice("water_warning", "none alarm", 1), "Soil moisture sensor", None),
        (flag("water_leak"), "Solar rain sensor", None),
        (flag("test"), "Smoke sensor", None),
        (flag("smoke_alarm_silenced"), "Smoke alarm", None),
        (value("soil_moisture", 1), "", None),
        (value("gas", 1, unit="m³"), "Gas counter", None),
    ],
)
def test_only_real_alarms_have_their_sorts(expose, description, sort):
    (thing,) = one(expose, description=description).things
    alarm = thing.sort if thing.sort in ALARMS else None
    assert (alarm, bool(alarm) and thing.binary and not thing.minor) == (sort, bool(sort))


def test_settings_are_minor_or_absent_and_a_locks_codes_are_never_read():
    bench = one(
        SWITCH,
        part("light", POWER, endpoint="led"),
        part("lock", flag("state", 3, "LOCK", "UNLOCK", key="child_lock")),
        flag("led_disabled_night", 7),
        value("power_outage_count", 1),
        value("last_used_pin_code", 1, "text"),
    )
    assert [(thing.name, thing.minor) for thing in bench.things] == [
        ("a switch", False),
        ("a led", True),
        ("a power outage count", True),
    ]


@pytest.mark.parametrize(
    ("expose", "description", "told", "kind", "sort"),
    [
        (SWITCH, "Zigbee smart water valve", {}, "switch", "valve"),
        (VALVE, "Sedna smart water valve", {}, "cover", "valve"),
        (SWITCH, "Plug-in siren", {}, "switch", "siren"),
        (COVER, "Garage door motor", {}, "cover", "garage"),
        (SWITCH, "Light switch with gateway", {}, "switch", ""),
        (SWITCH, "", {"switch": {"type": "light"}}, "light", ""),
        (COVER, "", {"cover": {"device_class": "gate"}}, "cover", "gate"),
        (flag("contact"), "", {"contact": {"device_class": "window"}}, "sensor", "window"),
    ],
)
def test_kinds_and_sorts(expose, description, told, kind, sort):
    (thing,) = one(expose, description=description, options={"homeassistant": told}).things
    assert (thing.kind, thing.sort) == (kind, sort)
    assert thing.id.split("/")[1] in (expose["type"], "cover", "contact")


def test_home_assistants_name_and_area_are_taken_up():
    told = {"name": "Desk", "device": {"suggested_area": "Snug"}, "switch_l2": {"name": "Printer"}}
    ends = [part("switch", POWER, endpoint=end) for end in ("l1", "l2")]
    things = one(*ends, options={"homeassistant": told}).things
    assert [(t.name, t.room, t.aliases) for t in things] == [
        ("a 1", "Snug", ["Desk 1"]),
        ("a 2", "Snug", ["Printer", "Desk 2"]),
    ]


def test_groups_and_scenes_reach_the_right_endpoint():
    ends = [part("switch", POWER, endpoint=end) for end in ("left", "right")]
    endpoints = {"2": {"name": "left"}, "3": {"name": "right", "scenes": [{"id": 4, "name": "x"}]}}
    bench = Bench(entry("a", *ends, endpoints=endpoints))
    members = [{"ieee_address": address(0), "endpoint": 3}]
    bench.hear("bridge/groups", [{"id": 1, "friendly_name": "g", "members": members}])
    assert [thing.name for thing in bench.registry.find(["g"])] == ["a right"]
    scene = bench.registry.entities[f"{address(0)}/scene4"]
    assert scene.command({}) == [("z/a/3/set", '{"scene_recall": 4}')]


def test_unnamed_devices_keep_their_numbers_and_their_guards():
    plugs, kept = [entry("", SWITCH, number=n, description="Smart plug") for n in range(2)], {}
    first = Bench(*plugs, kept=kept, guard=[address(1)])
    assert [(thing.name, thing.guarded) for thing in first.things] == [
        ("unnamed smart plug", False),
        ("unnamed smart plug 2", True),
    ]
    assert [thing.name for thing in Bench(plugs[1], kept=kept).things] == ["unnamed smart plug 2"]


@pytest.mark.parametrize(
    ("announced", "name", "room", "cited_as"),
    [
        ("cellar/light/0002/wall", "wall 2", "cellar", "0002 wall"),
        ("snug/light/0002/wall", "wall 2", "snug", "wall"),
        ("bedroom/2/lamp", "lamp", "bedroom 2", "2 lamp"),
        ("home/kitchen/ceiling/left", "ceiling left", "kitchen", "left"),
        ("flat/snug/lamp", "lamp", "snug", None),
        ("kitchen/light/0x00158d0001a2b3c4", "light", "kitchen", "0x00158d0001a2b3c4"),
        ("hall/plug/03", "plug 3", "hall", "03"),
        ("0x00158d0001a2b3c4", "unnamed switch", "", "0x00158d0001a2b3c4"),
        ("A4:C1:38:0F:22:9B", "unnamed switch", "", "A4 C1 38 0F 22 9B"),
        ("shellyplug-a8032ab12345", "shellyplug", "", "shellyplug a8032ab12345"),
        ("tasmota_4F2A1C", "tasmota", "", "tasmota 4F2A1C"),
        ("facade 12", "facade 12", "", None),
    ],
)
def test_names_are_sayable_and_the_old_ones_still_work(announced, name, room, cited_as):
    thing = tidied(Thing(id="x", name=announced, kind="switch"))
    assert (thing.name, thing.room) == (name, room)
    assert cited_as in thing.aliases if cited_as else not thing.aliases


def test_an_empty_topic_is_a_null():
    bench = one(TEMPERATURE, output="attribute")
    assert bench.hear("a/temperature", "18") == {"value": 18}
    assert bench.hear("a/temperature", "") == {}


def test_a_bare_value_that_works_a_device_is_listed():
    skipped = one(SWITCH, value("fan_speed"), value("fan_speed_limit")).registry.skipped
    assert skipped == {"a fan_speed (z)": "it is a bare value, which Nora does not set"}
