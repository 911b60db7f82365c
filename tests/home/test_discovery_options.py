"""Each option of Home Assistant's discovery that changes what is sent or believed."""

import json
import time

import pytest

from nora.devices import Condition
from surfaces.home.adapters.climate import likely_unit
from surfaces.home.adapters.discovery import Discovery
from surfaces.home.entity import Link
from surfaces.home.states import States
from tests.support.home_talk import NO_LINK, message

TOPICS = {"name": "thing", "cmd_t": "c", "stat_t": "s"}
TWO = {"temp_lo_cmd_t": "lo/c", "temp_lo_stat_t": "lo", "temp_hi_cmd_t": "hi/c"}
TWO |= {"temp_hi_stat_t": "hi", "mode_stat_t": "m", "mode_cmd_t": "m/c"}
THREE = TWO | {"temp_cmd_t": "t/c", "temp_stat_t": "t", "modes": ["off", "heat", "heat_cool"]}
BAND = [("m", "heat"), ("lo", "18"), ("hi", "20")]
ZWAVE_DIMMER = {"stat_val_tpl": '{{ "OFF" if value_json.value == 0 else "ON" }}'}
ZWAVE_DOOR = {"uniq_id": "zwavejs2mqtt_1", "pl_on": 22, "pl_off": 23}
RGB = {"rgb_cmd_t": "r/c", "rgb_stat_t": "r"}
RGBW = {"rgbw_cmd_t": "r/c", "rgbw_stat_t": "r"}
TUNABLE = RGB | {"bri_cmd_t": "b/c", "clr_temp_cmd_t": "k/c", "clr_temp_stat_t": "k"}
BY_STATE = "{{ 'on' if state else 'off' }}"
NAMED_SPEEDS = {"spd_cmd_t": "v/c", "spd_stat_t": "v", "pl_med_spd": 50}


def discovering(*announcements, link=NO_LINK, retained=False):
    adapter = Discovery(link, "homeassistant")
    for key, config in announcements:
        adapter.hear(message(f"homeassistant/{key}/config", config, retained))
    return adapter


def entities(adapter):
    return {entity.thing.id: entity for made in adapter.entities.values() for entity in made}


def heard(component, config, reports=()):
    """The entity, and the states that it has after `reports`."""
    adapter = discovering((f"{component}/a", TOPICS | config))
    assert entities(adapter), adapter.skipped
    states = States(lambda *_: None)
    states.bind(entities(adapter))
    for topic, payload in reports:
        states.hear(message(topic, payload))
    return entities(adapter)[f"{component}/a"], states


@pytest.mark.parametrize(
    ("component", "config", "reports", "values"),
    [
        (
            "sensor",
            {"val_tpl": "{{ value_json.t | round(1) }}"},
            [("s", {"t": 4}), ("s", {"t": None})],
            {},
        ),
        (
            "sensor",
            {"val_tpl": "{{ value_json.t / 10 }}"},
            [("s", {"t": 4}), ("s", {"t": None})],
            {},
        ),
        ("sensor", {"val_tpl": "{{ value_json.t }}"}, [("s", {"t": 4}), ("s", "unavailable")], {}),
        (
            "sensor",
            {"val_tpl": "{{ value_json.t }}"},
            [("s", {"t": 4}), ("s", {"u": 1})],
            {"value": 4},
        ),
        ("sensor", {"val_tpl": "{{ value | round(0, 'floor') }}"}, [("s", "4.9")], {"value": 4}),
        ("sensor", {"unit_of_meas": "°C"}, [("s", "4"), ("s", "probe error")], {}),
        ("sensor", {"unit_of_meas": "mW", "dev_cla": "power"}, [("s", "2000")], {"value": 2}),
        ("sensor", {"stat_t": "s/#"}, [("s/a/b", "2")], {"value": 2}),
        ("binary_sensor", {}, [("s", "ON"), ("s", "FAULT")], {}),
        (
            "binary_sensor",
            {"pl_on": "A1", "pl_off": "A2"},
            [("s", "A1"), ("s", "B7")],
            {"state": "on"},
        ),
        ("binary_sensor", {"pl_on": "A1", "pl_off": "A2"}, [("s", "A1"), ("s", "None")], {}),
        (
            "binary_sensor",
            {"pl_on": False, "pl_off": True, "dev_cla": "door"},
            [("s", "false")],
            {"state": "open"},
        ),
        ("device_tracker", {}, [("s", "home"), ("s", "None")], {}),
        ("alarm_control_panel", {}, [("s", "armed_home"), ("s", "unknown")], {}),
        ("siren", {}, [("s", {"state": "ON", "tone": "a"}), ("s", {"tone": "b"})], {"state": "on"}),
        (
            "switch",
            {"avty": [{"t": "a"}, {"t": "b"}], "avty_mode": "any"},
            [("a", "online"), ("b", "offline")],
            {"online": True},
        ),
        (
            "switch",
            {"avty": [{"t": "a"}, {"t": "b"}], "avty_mode": "all"},
            [("b", "offline"), ("a", "online")],
            {"online": False},
        ),
        (
            "switch",
            {"avty": [{"t": "a"}, {"t": "b"}]},
            [("b", "offline"), ("a", "online")],
            {"online": True},
        ),
        (
            "cover",
            {"pos_t": "p"},
            [("s", "stopped"), ("p", "0")],
            {"state": "closed", "position": 0},
        ),
        (
            "cover",
            {"pos_t": "p"},
            [("p", "40"), ("s", "closed")],
            {"state": "closed", "position": 0},
        ),
        (
            "cover",
            {"pos_t": "p", "pos_open": 0, "pos_clsd": 255},
            [("p", {"position": 51})],
            {"state": "open", "position": 80},
        ),
        (
            "cover",
            {"pos_t": "p", "pos_tpl": "{{ position_open - value | int }}"},
            [("s", "opening"), ("p", "30")],
            {"state": "opening", "position": 70},
        ),
        (
            "cover",
            {"set_pos_t": "c", "pos_open": 99, "val_tpl": "{{ value_json.value }}"},
            [("s", {"value": 99})],
            {"state": "open", "position": 100},
        ),
        ("cover", {"pos_t": "p"}, [("p", "40"), ("p", "None")], {}),
        (
            "valve",
            {"pos": True},
            [("s", {"state": "opening", "position": 10})],
            {"state": "opening", "position": 10},
        ),
        ("valve", {}, [("s", {"state": "closed"})], {"state": "closed"}),
        ("fan", NAMED_SPEEDS, [("v", "50")], {"speed": 67}),
        ("fan", {"pct_stat_t": "v"}, [("v", "50"), ("v", "None")], {}),
        (
            "light",
            {"rgb_cmd_t": "r/c", "rgb_stat_t": "r"},
            [("r", "128,0,0")],
            {"colour": "red", "brightness": 50},
        ),
        (
            "light",
            {"hs_cmd_t": "h/c", "hs_stat_t": "h", "clrm_stat_t": "m"},
            [("h", "0,99"), ("m", "color_temp")],
            {"colour": "white"},
        ),
        (
            "light",
            {"schema": "json", "sup_clrm": ["hs"]},
            [
                ("s", {"state": "ON", "color": {"h": 0, "s": 99}}),
                ("s", {"state": None, "color_mode": "white"}),
            ],
            {"colour": "white"},
        ),
        (
            "climate",
            TWO,
            [("lo", "19"), ("hi", "25"), ("m", "cool")],
            {"state": "cool", "target": 25},
        ),
        ("climate", TWO, [("m", "heat"), ("lo", "19"), ("m", "auto")], {"state": "auto"}),
        ("climate", THREE, [("t", "20")], {"target": 20}),
        ("climate", THREE, [("t", "20"), ("m", "heat_cool")], {"state": "heat_cool"}),
        (
            "light",
            {"bri_cmd_t": "b/c", "bri_stat_t": "b"},
            [("b", "51"), ("b", "0")],
            {"brightness": 20},
        ),
        ("light", RGB, [("r", "0,0,51"), ("r", "0,0,0")], {"colour": "blue", "brightness": 20}),
        ("light", TUNABLE, [("r", "255,0,0"), ("k", "250")], {"colour": "white", "kelvin": 4000}),
        ("light", TUNABLE, [("k", "250"), ("r", "255,0,0")], {"colour": "red"}),
        (
            "light",
            {"schema": "json", "sup_clrm": ["hs", "color_temp"]},
            [("s", {"color_mode": "hs", "color": {"h": 0, "s": 99}, "color_temp": 250})],
            {"colour": "red"},
        ),
        ("fan", {"pct_stat_t": "v", "pl_rst_pct": 0}, [("v", "50"), ("v", "0")], {}),
        ("fan", {"pct_stat_t": "v", "spd_rng_max": 3}, [("v", "255")], {}),
        ("switch", {"val_tpl": "{{ value_json.p }}"}, [("s", "OFF")], {"state": "off"}),
        (
            "switch",
            {"avty_t": "a", "avty_tpl": "{{ value_json.p }}"},
            [("a", "offline")],
            {"online": False},
        ),
        (
            "cover",
            {"pos_t": "s"},
            [("s", {"state": "closed", "position": 30})],
            {"state": "closed", "position": 30},
        ),
        ("device_tracker", {"pl_home": "in"}, [("s", "home")], {"state": "home"}),
        ("sensor", {"unit_of_meas": " "}, [("s", "idle")], {"value": "idle"}),
        ("light", ZWAVE_DIMMER, [("s", {"value": 0}), ("s", {"time": 1, "value": None})], {}),
        ("light", ZWAVE_DIMMER, [("s", {"value": 0}), ("s", {"time": 1})], {}),
        ("binary_sensor", ZWAVE_DOOR, [("s", "23"), ("s", "254")], {}),
    ],
)
def test_what_is_believed(component, config, reports, values):
    assert heard(component, config, reports)[1].values(f"{component}/a") == values


@pytest.mark.parametrize(
    ("component", "config", "reports", "change", "sent"),
    [
        (
            "light",
            {"bri_cmd_t": "b/c", "bri_stat_t": "b", "bri_scl": 99, "on_cmd_type": "brightness"},
            [("b", "40"), ("b", "0")],
            {"state": "on"},
            [("b/c", "40")],
        ),
        (
            "light",
            {"rgb_cmd_t": "r/c", "rgb_stat_t": "r"},
            [("r", "0,0,255")],
            {"state": "on", "brightness": 20},
            [("r/c", "0,0,51"), ("c", "ON")],
        ),
        ("siren", {"pl_on": 'a"b'}, [], {"state": "on"}, [("c", '{"state": "a\\"b"}')]),
        (
            "siren",
            {"cmd_tpl": "go {{ value }}", "cmd_off_tpl": "hush"},
            [],
            {"state": "off"},
            [("c", "hush")],
        ),
        (
            "cover",
            {"cmd_t": None, "set_pos_t": "p", "pos_open": 0, "pos_clsd": 100},
            [],
            {"state": "open"},
            [("p", "0")],
        ),
        (
            "valve",
            {"pos": True, "pos_open": 255, "cmd_tpl": "to {{ value }}"},
            [],
            {"state": "open"},
            [("c", "to 255")],
        ),
        ("fan", NAMED_SPEEDS, [], {"state": "on", "speed": 67}, [("c", "ON"), ("v/c", "50")]),
        ("humidifier", {}, [], {"state": "on"}, [("c", "ON")]),
        (
            "alarm_control_panel",
            {"sup_feat": ["arm_night"], "pl_arm_nite": "N"},
            [],
            {"state": "armed"},
            [("c", "N")],
        ),
        (
            "climate",
            {"pow_cmd_t": "w", "mode_cmd_t": "m"},
            [],
            {"state": "heat"},
            [("w", "ON"), ("m", "heat")],
        ),
        ("climate", {"pow_cmd_t": "w", "pl_off": 0}, [], {"state": "off"}, [("w", "0")]),
        ("climate", TWO, [("m", "cool")], {"target": 24}, [("hi/c", "24")]),
        (
            "climate",
            TWO,
            [("m", "cool")],
            {"state": "heat", "target": 20},
            [("m/c", "heat"), ("lo/c", "20")],
        ),
        ("climate", TWO, [("m", "auto")], {"target": 24}, []),
        ("climate", THREE, [("m", "heat")], {"target": 24}, [("t/c", "24")]),
        ("climate", THREE, [("m", "heat_cool")], {"target": 24}, []),
        ("climate", {"pow_cmd_t": "w", "mode_cmd_t": "m"}, [], {"state": "off"}, [("w", "OFF")]),
        (
            "light",
            RGB,
            [("r", "255,60,0")],
            {"state": "on", "brightness": 40},
            [("r/c", "102,24,0"), ("c", "ON")],
        ),
        (
            "light",
            RGBW,
            [],
            {"state": "on", "colour": "white"},
            [("r/c", "0,0,0,255"), ("c", "ON")],
        ),
        (
            "light",
            {"schema": "JSON", "sup_clrm": "color_temp"},
            [],
            {"state": "on", "kelvin": 4000},
            [("c", '{"state": "ON", "color_temp": 250}')],
        ),
        (
            "light",
            {"schema": "template", "cmd_on_tpl": BY_STATE, "cmd_off_tpl": BY_STATE},
            [],
            {"state": "off"},
            [("c", "off")],
        ),
        ("cover", {"cmd_tpl": "x"}, [], {"state": "open"}, [("c", "OPEN")]),
        ("scene", {"cmd_tpl": "x", "pl_on": "go"}, [], {"state": "on"}, [("c", "go")]),
        (
            "lock",
            {"cmd_tpl": "{{ [value, code] | tojson }}"},
            [],
            {"state": "locked"},
            [("c", '["LOCK", null]')],
        ),
        (
            "alarm_control_panel",
            {"sup_feat": ["arm_custom_bypass"], "pl_arm_custom_b": "B"},
            [],
            {"state": "armed"},
            [("c", "B")],
        ),
        ("climate", TWO, BAND, {"target": 19}, [("lo/c", "19")]),
        ("climate", TWO, BAND, {"target": 23}, [("hi/c", "25.0"), ("lo/c", "23")]),
        (
            "climate",
            TWO,
            [*BAND, ("m", "cool")],
            {"target": 18},
            [("lo/c", "16.0"), ("hi/c", "18")],
        ),
        ("climate", THREE | {"modes": ["heat", "auto"]}, [("m", "auto")], {"target": 20}, []),
    ],
)
def test_what_is_sent(component, config, reports, change, sent):
    assert heard(component, config, reports)[0].command(change) == sent


@pytest.mark.parametrize(
    ("component", "config", "expected"),
    [
        ("switch", {"ent_cat": "config"}, {"minor": True}),
        (
            "switch",
            {"name": "Beitritt", "cmd_t": "zigbee2mqtt/bridge/request/permit_join"},
            {"minor": True},
        ),
        (
            "switch",
            {"name": "BT scan", "cmd_t": "home/omg/commands/MQTTtoBT/config"},
            {"minor": True},
        ),
        ("switch", {"vis": False}, {"minor": True}),
        ("switch", {"name": "Node Restart"}, {"minor": True}),
        ("switch", {"name": "Preset lamp"}, {"minor": False}),
        ("siren", {}, {"sort": "siren"}),
        ("valve", {"dev_cla": "gas"}, {"sort": "valve", "states": ["open", "closed"]}),
        (
            "cover",
            {"dev_cla": "awning", "pl_cls": None, "pl_stop": None},
            {"sort": "awning", "states": ["open"]},
        ),
        ("lock", {"cod_form": "^\\d{4}$"}, {"states": []}),
        ("alarm_control_panel", {"code": "1234", "cod_arm_req": False}, {"states": ["armed"]}),
        ("sensor", {"dev_cla": "temperature", "unit_of_meas": "F"}, {"unit": "°F"}),
        ("switch", {"name": None, "def_ent_id": "switch.pond_pump"}, {"name": "pond_pump"}),
    ],
)
def test_what_it_is(component, config, expected):
    assert heard(component, config)[0].thing.model_dump(include=set(expected)) == expected


@pytest.mark.parametrize(
    ("component", "config", "reason"),
    [
        (
            "switch",
            {"cmd_t": "a/+"},
            "a topic may not hold +, # or control characters, or 50 levels",
        ),
        ("sensor", {"stat_t": "a+/b"}, "a topic's + must be a whole level, and its # the last"),
        ("sensor", {"stat_t": "+/#"}, "a topic of nothing but wildcards would match every device"),
        ("sensor", {"e": "utf-16"}, "its payloads are encoded as utf-16"),
        ("sensor", {"e": "", "val_tpl": "{{ value[0] }}"}, "its templates read raw bytes"),
        ("sensor", {"exp_aft": "soon"}, "its expire_after is not a number"),
        (
            "switch",
            {"cmd_tpl": "{{ entity_id }}"},
            "its template needs Home Assistant's entity_id",
        ),
        (
            "cover",
            {"cmd_t": None, "stat_t": None, "tilt_cmd_t": "t"},
            "it only tilts, and Nora does not tilt slats",
        ),
        (
            "sensor",
            {"val_tpl": "{{ states.sun.sun.state }}"},
            "its template needs Home Assistant's states",
        ),
        (
            "sensor",
            {"val_tpl": "{{ value.zfill(3) }}"},
            "its template calls zfill, which Nora lacks",
        ),
        ("switch", {"cmd_tpl": "b'\\x01'"}, "its command template makes raw bytes"),
        ("cover", {"grp": ["a"]}, "it is a group, which could take an order past a member's guard"),
        (
            "device_tracker",
            {"stat_t": None, "json_attr_t": "j"},
            "it reports only coordinates, and Nora does not know where home is",
        ),
        ("climate", {"temp_unit": "K"}, "its temperature_unit is neither C nor F"),
        ("water_heater", {}, "Nora would take a water heater for the room's heating"),
    ],
)
def test_what_is_skipped(component, config, reason):
    assert discovering((f"{component}/a", TOPICS | config)).skipped == {f"{component}/a": reason}


@pytest.mark.parametrize(
    ("low", "high", "reading", "unit"),
    [
        (None, None, 68, "°F"),
        (None, None, 20, "°C"),
        (None, None, None, ""),
        (50, 85, None, "°F"),
        (5, 30, None, "°C"),
        (5, 40, 68, "°F"),
        (0, 100, 68, "°F"),
        (30, 80, 55, ""),
    ],
)
def test_a_thermostats_unit(low, high, reading, unit):
    assert likely_unit(low, high, reading) == unit


def test_mireds_come_before_kelvin_at_each_end_of_a_lamps_range():
    lamp = heard("light", {"max_mirs": 400, "min_k": 2700, "max_k": 5000})[0]
    assert lamp.limits["kelvin"] == (2500, 5000)


def test_a_zwave_sensors_class_is_mended():
    sensor = {"name": "n", "stat_t": "s", "uniq_id": "zwavejs2mqtt_1"}
    adapter = discovering(
        ("binary_sensor/a/co", sensor | {"dev_cla": "safety"}),
        ("binary_sensor/b/contact", sensor | {"dev_cla": "moisture", "stat_t": "t"}),
    )
    assert [e.thing.sort for e in entities(adapter).values()] == ["carbon_monoxide", "opening"]


def test_what_is_retained_for_a_source_that_has_gone_is_only_its_last_report():
    states = heard("switch", {"avty_t": "a"})[1]
    for topic, payload in (("a", "offline"), ("s", "ON")):
        states.hear(message(topic, payload, retained=True))
    states.hear(message("a", "online"))
    last = {"state": "on", "age": None}
    assert states.account("switch/a", time.time()) == {"age": None, "online": True, "last": last}


def test_a_new_announcement_does_not_revive_what_has_ended():
    reports = [("s", "ON"), ("a", "offline"), ("a", "online")]
    states = heard("switch", {"avty_t": "a"}, reports)[1]
    states.bind({"switch/a": heard("switch", {"avty_t": "a", "name": "new"})[0]})
    assert states.values("switch/a") == {"online": True}


def test_a_value_that_moves_to_another_topic_is_not_the_old_one():
    states = heard("climate", {"temp_stat_t": "heat"}, [("heat", "19")])[1]
    states.bind({"climate/a": heard("climate", {"temp_stat_t": "cool"})[0]})
    assert states.values("climate/a") == {}


def test_a_stopped_cover_with_no_position_is_neither_open_nor_closed():
    verdicts = [Condition(state=state).holds({"state": "stopped"}) for state in ("open", "closed")]
    assert verdicts == [None, None]


def test_a_room_temperature_keeps_its_own_age_beside_a_newer_target():
    states = heard("climate", {"curr_temp_t": "t", "temp_stat_t": "g"})[1]
    old, new = message("t", "19"), message("g", "21")
    old.at = new.at - 7200
    states.hear(old)
    states.hear(new)
    assert states.account("climate/a", new.at)["ages"] == {"temperature": 7200}


def node(number, **more):
    return TOPICS | {"uniq_id": "relay", "dev": {"ids": f"node{number}"}} | more


def keeping(cell):
    def keep(key, value):
        cell[key] = json.loads(json.dumps(value, allow_nan=False))

    return Link(list, lambda *_: None, cell.get, keep)


@pytest.mark.parametrize("order", [1, -1])
def test_an_id_survives_a_rename_that_leaves_the_old_topic_retained(order):
    link, both = keeping({}), [("switch/old", node(1)), ("switch/new", node(1, name="gate"))]
    discovering(*both, link=link)
    adapter = discovering(*both[::order], ("switch/other", node(2)), link=link, retained=True)
    names = {key: entity.thing.name for key, entity in entities(adapter).items()}
    assert names == {"switch/old": "gate", "switch/other": "thing"}


def test_a_device_that_takes_over_a_name_does_not_take_its_id():
    adapter = discovering(("switch/a", node(1)), ("switch/b", node(1)), ("switch/a", node(2)))
    assert adapter.entities["switch/b"][0].thing.id == "switch/a"
    assert len(entities(adapter)) == 2


def test_migration_to_a_whole_device_keeps_ids_and_children_are_found():
    child = {"ids": "c", "name": "Pond", "cmps": {"y": {"p": "switch", "cmd_t": "y"}}}
    device = {"dev": {"ids": "node1"}, "cmps": {"x": node(1, p="switch")}, "cdevs": [child]}
    adapter = discovering(("switch/a", node(1)), ("switch/a", {"migr_discvry": True}))
    assert list(entities(adapter)) == ["switch/a"]
    adapter.hear(message("homeassistant/device/d/config", device))
    adapter.hear(message("homeassistant/switch/a/config", ""))
    names = {key: entity.thing.name for key, entity in entities(adapter).items()}
    assert names == {"switch/a": "thing", "device/d/y": "Pond"}


def test_a_panels_code_is_not_kept_and_a_removal_is():
    link = keeping(cell := {})
    discovering(("alarm_control_panel/a", TOPICS | {"code": "482913"}), link=link)
    assert "482913" not in json.dumps(cell)
    assert entities(discovering(link=link))["alarm_control_panel/a"].thing.states == []
    discovering(("alarm_control_panel/a", ""), link=link)
    assert entities(discovering(link=link)) == {}
