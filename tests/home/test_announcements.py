"""Adapters, templates, naming and guards, without a broker."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nora.errors import BadInput
from nora.home import Home
from nora.settings import Settings
from nora.settings.home import HomeSettings, address_of
from surfaces.home.adapters.discovery import Discovery
from surfaces.home.adapters.first_shelly import FirstShelly
from surfaces.home.adapters.shelly import Shelly
from surfaces.home.adapters.tasmota import Tasmota
from surfaces.home.adapters.zigbee import Zigbee
from surfaces.home.frigate import Frigate
from surfaces.home.registry import Registry
from surfaces.home.states import States
from surfaces.home.templates import extractor
from tests.support.home_talk import NO_LINK, message
from tests.support.household import address, device_list

LIST = "zigbee2mqtt/bridge/devices"


def found(*messages, **options):
    adapters = [Zigbee(NO_LINK, []), Tasmota(NO_LINK), Discovery(NO_LINK, "homeassistant")]
    adapters += [Shelly(NO_LINK), FirstShelly(NO_LINK), Frigate(NO_LINK, "frigate")]
    for topic, payload in messages:
        for adapter in adapters:
            adapter.hear(message(topic, payload))
    return Registry(adapters, HomeSettings(**options), {})


def only(name, kind, **options):
    return next(iter(found((LIST, device_list({name: kind})), **options).things.values()))


@pytest.mark.parametrize(
    ("announced", "name", "room", "floor"),
    [
        ("Study/desk lamp", "desk lamp", "Study", ""),
        ("Upstairs/Box room/lamp", "lamp", "Box room", "Upstairs"),
        ("lights/kitchen", "kitchen lights", "kitchen", ""),
        ("living_room_lamp_2", "living room lamp 2", "living room", ""),
        ("Master bedroom lamp", "Master bedroom lamp", "Master bedroom", ""),
        ("Ceiling hall", "Ceiling hall", "hall", ""),
        ("Bulb [A1B2C3]", "Bulb", "", ""),
    ],
)
def test_rooms_come_from_names(announced, name, room, floor):
    thing = only(announced, "light")
    assert (thing.name, thing.room, thing.floor) == (name, room, floor)


@pytest.mark.parametrize(
    ("name", "kind", "guarded"),
    [
        ("GarageDoor", "switch", True),
        ("Garage/door", "cover", True),
        ("Garage", "cover", True),
        ("garage_door_relay", "plain light", True),
        ("Side gate", "switch", True),
        ("Front door strike", "switch", True),
        ("Alarm", "switch", True),
        ("Cabinet", "lock", True),
        ("Garage/blind", "cover", False),
        ("Garage door light", "switch", False),
        ("Garage car charger", "switch", False),
        ("Gateway", "switch", False),
        ("Sliding door", "cover", False),
    ],
)
def test_what_is_guarded(name, kind, guarded):
    thing = only(name, kind)
    assert (thing.guarded, thing.allowed) == (guarded, False)
    assert only(name, kind, guard=[thing.name]).guarded


def test_a_relay_is_guarded_by_what_its_other_announcement_says():
    door = {
        "name": "Up and over",
        "dev_cla": "garage",
        "cmd_t": "x",
        "dev": {"ids": [f"zigbee2mqtt_{address(0)}"], "sa": "Barn"},
    }
    registry = found(
        (LIST, device_list({"Relay": "switch"})), ("homeassistant/cover/x/config", door)
    )
    assert [(t.name, t.room, t.guarded) for t in registry.things.values()] == [
        ("Relay", "Barn", True)
    ]


@pytest.mark.parametrize(
    ("device", "name"), [("Loft temperature", "Loft temperature"), ("Loft", "Loft temperature")]
)
def test_an_entity_with_no_name_takes_its_devices(device, name):
    sensor = {"name": None, "dev_cla": "temperature", "stat_t": "t", "dev": {"name": device}}
    registry = found(("homeassistant/sensor/a/config", sensor))
    assert registry.things["sensor/a"].name == name


def test_one_bad_entry_does_not_spoil_a_list():
    listed = device_list({"good": "switch", "bad/#": "switch"})
    registry = found((LIST, [*listed, 7, {"friendly_name": "odd", "definition": {"exposes": 3}}]))
    assert [thing.name for thing in registry.things.values()] == ["good"]
    assert len(registry.skipped) == 3


KEYS = (
    "name stat_t cmd_t dev ids cns avty val_tpl schema cmps p ~ friendly_name"
    " definition exposes type features mac rl after params switch:0 modes"
)
JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.floats()
    | st.integers()
    | st.sampled_from(["", "a", "light", "json", "{{"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=6)
    ),
)
TOPICS = [
    LIST,
    "zigbee2mqtt/bridge/groups",
    "tasmota/discovery/A/config",
    "frigate/events",
    "s/events/rpc",
    "shellies/s/light/0/status",
]
TOPICS += [
    f"homeassistant/{kind}/a/config" for kind in ("light", "device", "climate", "sensor", "fan")
]


@given(JSON, JSON)
def test_no_payload_raises_or_displaces_another_device(noise, report):
    usable = (
        {"name": "n", "stat_t": "a", "cmd_t": "b"} | noise if isinstance(noise, dict) else noise
    )
    registry = found(
        ("other/bridge/devices", device_list({"good": "switch"})), *((t, usable) for t in TOPICS)
    )
    states = States(lambda *_: None)
    states.bind(registry.entities)
    for topic in ("a", "other/good"):
        states.hear(message(topic, report))
    assert registry.find(["good"])


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("{{ value_json.t | float | multiply(2) | round(1) }}", "43.0"),
        ("{{ 'ON' if value_json['t'] > 20 else 'OFF' }}", "ON"),
        ("{{ value_json.s.split(',')[0:2] | join('-') }}", "1-2"),
        ("{% set t = value_json.t %}{{ '%.2f' | format(t) }}", "21.50"),
        ("{{ value_json.missing | float }}", ""),
        ("{{ 'up' if value_json.mqtt.connected else 'down' }}", ""),
        ("{{ value_json.missing | float(3) }}", "3"),
        ("{{ value_json.s | float(none) is none }}", "True"),
        ("{{ 'up' if value_json.missing | is_defined else 'down' }}", ""),
        ("{{ value_json.t | bool }} {{ 'Off' | bool }} {{ 'x' | bool(7) }}", "True False 7"),
        ("{{ none | bool }}", "None"),
        ("{{ 'ff' | int(0, 16) }} {{ 'x' | multiply(2, 5) }} {{ iif(none, 1, 2, 3) }}", "255 5 3"),
        ("{{ '1e3' is is_number }} {{ 'nan' | is_number }}", "True False"),
        ("{% set name = 'T21' %}{{ name.lstrip('T') }}", "21"),
    ],
)
def test_templates(source, expected):
    assert extractor(source)(message("t", {"t": 21.5, "s": "1,2,3"})) == expected


@pytest.mark.parametrize(
    "source",
    [
        "{{ value.__class__ }}",
        "{{ value['__class__']['__mro__'] }}",
        "{{ value | attr('upper') }}",
        "{% for a in range(99999) %}x{% endfor %}",
        "{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}",
        "{% include 'other' %}",
        "{{ 9 ** 9 ** 9 ** 9 }}",
        "{{ 'x' * 999999999 }}",
        "{{ value.ljust(999999999) }}",
        "{{ '%999999999d' % 1 }}",
        "{% set a = value %}" + "{% set a = a ~ a %}" * 60 + "{{ a }}",
        "{% set a = value %}" + "{% set a = [a, a] %}" * 60 + "{{ a }}",
        "{{ value" + " | replace('', value)" * 40 + " }}",
        "{{" + "(" * 1500 + "1" + ")" * 1500 + "}}",
    ],
)
def test_a_template_that_loops_grows_or_pries_yields_nothing(source):
    try:
        made = extractor(source)(message("t", "some text"))
    except ValueError as refusal:
        assert "template" in str(refusal)
    else:
        assert made == ""


def test_a_bridge_replaying_its_cache_gives_readings_of_unknown_age():
    zigbee, states, heard = Zigbee(NO_LINK, []), States(lambda *_: None), []
    zigbee.hear(message(LIST, device_list({"probe": "temperature"})))
    registry = Registry([zigbee], HomeSettings(), {})
    states.bind(registry.entities)
    zigbee.hear(message("zigbee2mqtt/bridge/state", "online"))
    probe = registry.find(["probe temperature"])[0].id
    with states.listening([probe], lambda _, values: heard.append(values)):
        states.hear(message("zigbee2mqtt/probe", {"temperature": 3}))
    assert (states.values(probe), states.reported_at(probe), heard) == ({"value": 3}, None, [])


def test_addresses():
    assert address_of("hub.local") == ("hub.local", 1883, False, "", "")
    assert address_of("MQTTS://me:p@ss#1/@hub") == ("hub", 8883, True, "me", "p@ss#1/")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('broker = "http://me:hunter2@hub"', "mqtt://host"),
        ('broker = "hub"\nca_file = "ca.pem"', "mqtts://"),
        ('[[home.devices]]\nname = "pump"', "needs a state_topic"),
    ],
)
def test_bad_settings_name_their_cause(tmp_path, text, cause):
    with pytest.raises(BadInput, match=cause) as error:
        Settings(Home(tmp_path), f"[home]\n{text}")
    assert "hunter2" not in str(error.value)


def test_a_serial_stays_where_only_it_tells_two_apart():
    lamps = dict.fromkeys(("Lamp 100200", "Lamp 100300", "Fan 100400"), "light")
    registry = found((LIST, device_list(lamps)))
    assert [t.name for t in registry.things.values()] == ["Lamp 100200", "Lamp 100300", "Fan"]


@pytest.mark.parametrize(
    ("name", "sort"),
    [("Nursery Smoke Detector", "smoke"), ("Gas leak sensor", "gas"), ("Smoke machine", "")],
)
def test_a_sensor_with_no_class_is_an_alarm_if_its_name_says_so(name, sort):
    registry = found(("homeassistant/binary_sensor/x/config", {"name": name, "stat_t": "x"}))
    assert [thing.sort for thing in registry.things.values()] == [sort]
