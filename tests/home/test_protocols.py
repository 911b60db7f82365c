"""What is sent to, and read from, the kinds of device that no captured payload covers."""

import pytest

from nora.settings.home import HomeSettings
from surfaces.home.adapters.discovery import Discovery
from surfaces.home.adapters.first_shelly import FirstShelly
from surfaces.home.adapters.tasmota import Tasmota
from surfaces.home.registry import Registry
from surfaces.home.states import States
from tests.support.home_talk import NO_LINK, message

TASMOTA = {
    "mac": "AABBCC001122", "dn": "Box", "fn": [], "hn": "box", "t": "box", "so": {}, "lt_st": 0,
    "ft": "%topic%/%prefix%/", "tp": ["cmnd", "stat", "tele"], "state": ["OFF", "ON"],
    "onln": "Online", "ofln": "Offline",
}  # fmt: skip
TOPICS = {"name": "thing", "cmd_t": "c", "stat_t": "s"}


def discovered(component, **config):
    return f"homeassistant/{component}/a/config", TOPICS | config


@pytest.mark.parametrize(
    ("announcement", "change", "sent", "report", "values"),
    [
        (
            ("tasmota/discovery/A/config", TASMOTA | {"rl": [3, 3]}),
            {"position": 30},
            ("box/cmnd/ShutterPosition1", "30"),
            ("box/stat/RESULT", {"Shutter1": {"Position": 80, "Direction": -1}}),
            {"position": 80, "state": "closing"},
        ),
        (
            ("tasmota/discovery/A/config", TASMOTA | {"rl": [1, 1, 1, 1], "if": 1}),
            {"state": "on", "speed": 67},
            ("box/cmnd/FanSpeed", "2"),
            ("box/stat/RESULT", {"FanSpeed": 2}),
            {"state": "on", "speed": 67},
        ),
        (
            ("shellies/r/roller/0", "stop"),
            {"state": "closed"},
            ("shellies/r/roller/0/command", "close"),
            ("shellies/r/roller/0/pos", "0"),
            {"state": "closed", "position": 0},
        ),
        (
            discovered("light", schema="json", sup_clrm=["hs"]),
            {"state": "on", "colour": "blue"},
            ("c", '{"state": "ON", "color": {"h": 240, "s": 100}}'),
            ("s", {"state": "ON", "color_mode": "hs", "color": {"h": 238, "s": 97}}),
            {"state": "on", "colour": "blue"},
        ),
        (
            discovered("lock", pl_unlk="U"),
            {"state": "unlocked"},
            ("c", "U"),
            ("s", "JAMMED"),
            {"state": "jammed"},
        ),
        (
            discovered("alarm_control_panel"),
            {"state": "armed"},
            ("c", "ARM_AWAY"),
            ("s", "armed_night"),
            {"state": "armed"},
        ),
        (
            discovered("valve", pos=True),
            {"position": 40},
            ("c", "40"),
            ("s", "40"),
            {"state": "open", "position": 40},
        ),
    ],
)
def test_a_command_and_a_report(announcement, change, sent, report, values):
    adapters = [Tasmota(NO_LINK), Discovery(NO_LINK, "homeassistant"), FirstShelly(NO_LINK)]
    for adapter in adapters:
        adapter.hear(message(*announcement))
    entities, states = Registry(adapters, HomeSettings(), {}).entities, States(lambda *_: None)
    states.bind(entities)
    states.hear(message(*report))
    entity = list(entities.values())[-1]
    assert entity.command(change) == [sent]
    assert states.values(entity.thing.id) == values
