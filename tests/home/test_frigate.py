"""What Nora says of Frigate's sightings, and of the times when it could not see."""

import asyncio
import re
import time

import pytest

from supervisor.skills.home.frigate_names import places_called
from surfaces.home.frigate import Frigate
from tests.support.appliance import eventually
from tests.support.home_talk import NO_LINK, message

DEVICES, OPTIONS = {}, ""
CAMERAS = ("front_door", "frontyard", "back_yard", "cam2", "cam12")


@pytest.fixture
def frigate(home, say):
    """Freshly started, with every camera detecting. Publishes an event."""

    def event(kind, key, camera="front_door", label="person", age=0, **more):
        after = {"id": key, "camera": camera, "label": label, "frame_time": time.time() - age}
        home.publish("frigate/events", {"type": kind, "after": after | more})

    for camera in CAMERAS:
        for switch in ("enabled", "detect"):
            home.publish(f"frigate/{camera}/{switch}/state", "ON")
    home.publish("frigate/available", "online")
    for camera in CAMERAS:
        home.publish(f"frigate/{camera}/status/detect", "online")
    home.publish("frigate/frontyard/zone/driveway/state", "ON")
    until(say, "is Frigate running", "Frigate is running, and reports 5 cameras online.")
    eventually(lambda: "the driveway" in say("was anyone in the drive?"))
    return event


def until(say, text, reply):
    eventually(lambda: timeless(say(text)) == reply)


def timeless(reply):
    return re.sub(r"\d+:\d\d [AP]M", "TIME", reply)


def test_names_are_heard_however_they_are_spaced(frigate, say):
    frigate("end", "1", "frontyard", age=630)
    frigate("end", "2", "back_yard", age=130)
    frigate("end", "3", "cam2", age=190)
    until(say, "was anyone on camera two?", "Someone was at camera 2 3 minutes ago.")
    for place in ("front yard", "frontyard"):
        assert say(f"was anyone in the {place}?") == "Someone was at the frontyard 10 minutes ago."
    for place in ("back yard", "backyard"):
        assert say(f"was anyone in the {place}?") == "Someone was at the back yard 2 minutes ago."


def test_any_label_can_be_asked_for(frigate, say):
    assert timeless(say("was there a deer in the backyard?")) == (
        "Frigate hasn't reported a deer at the back yard since TIME, when I began listening."
        " It may not be set to look for one."
    )
    frigate("new", "4", "back_yard", "deer")
    frigate("new", "5", "back_yard", "ice_cream_van")
    until(
        say,
        "is there an ice cream van in the backyard?",
        "An ice cream van is at the back yard now.",
    )
    assert say("are there any deer in the back yard?") == "A deer is at the back yard now."


def test_a_count_of_none_ends_a_visit_whose_end_was_lost(frigate, home, say):
    frigate("new", "lost", "cam12", "fox")
    eventually(lambda: say("is there a fox on camera 12?").endswith("now."))
    home.publish("frigate/cam12/fox", "0")
    until(say, "is there a fox on camera 12?", "A fox was at camera 12 just now.")


def test_a_watch_fires_on_arrival_in_its_zone(frigate, client):
    goal = client.start("tell me when someone is in the drive")
    client.call("home.streams")
    frigate("new", "6", "frontyard", "cat", current_zones=["driveway"])
    frigate("new", "7", "frontyard")
    assert goal.wait(0.3)["status"] == "waiting"
    frigate("update", "7", "frontyard", current_zones=["driveway"], sub_label=["Postie", 0.9])
    assert goal.wait(20)["outcome"] == "Postie is at the driveway."


@pytest.mark.parametrize(
    ("topic", "away", "back", "cause"),
    [
        ("available", "offline", "online", "Frigate is offline"),
        ("available", "stopped", "online", "Frigate is stopped"),
        ("front_door/status/detect", "offline", "online", "The front door camera is offline"),
        ("front_door/enabled/state", "OFF", "ON", "The front door camera is disabled"),
        ("front_door/detect/state", "OFF", "ON", "Detection is off at the front door"),
    ],
)
def test_nothing_is_told_as_the_present_across_an_outage(
    frigate, home, say, topic, away, back, cause
):
    ask, past = "is anyone at the door?", "Someone was at the front door 2 minutes ago."
    frigate("new", "8", age=125)
    until(say, ask, "Someone is at the front door now.")
    home.publish(f"frigate/{topic}", away)
    until(say, ask, f"I can't tell now. {cause}. {past}")
    assert say("was there a car at the door?") == (
        f"I can't tell now. {cause}. The last report was just now."
    )
    home.publish(f"frigate/{topic}", back)
    until(say, ask, f"{past} I may have missed some before TIME.")
    assert timeless(say("was there a cat at the door?")) == (
        "Frigate hasn't reported a cat at the front door since TIME."
        " I can't tell before that, because of an outage."
    )


def test_streams_are_unknown_once_frigate_or_the_broker_has_gone(frigate, home, nora, say):
    def shown():
        return {row["status"] for row in nora.dump()["keys"]["world/home/cameras"]["value"]}

    frigate("new", "8")
    until(say, "is anyone at the door?", "Someone is at the front door now.")
    assert shown() == {"online"}
    home.kill_broker()
    gone = "I can't tell now. I can't reach the home's broker."
    until(say, "is anyone at the door?", f"{gone} Someone was at the front door just now.")
    assert say("is Frigate running") == f"{gone} The last report was just now."
    eventually(lambda: shown() == {"unknown"})
    home.start_broker()
    until(say, "is Frigate running", "I can't tell now. The last report was just now.")


@pytest.mark.parametrize(
    ("said", "known", "meant"),
    [
        ("the front door", ["FrontDoorCam", "backdoor"], ["FrontDoorCam"]),
        ("the door", ["frontdoorcam", "back-door", "outdoor"], ["frontdoorcam", "back-door"]),
        ("the drive way", ["driveway"], ["driveway"]),
        ("camera 2", ["camera_02", "cam12", "zone2"], ["camera_02"]),
        ("the side gate camera", ["sidegate"], ["sidegate"]),
        ("the yard", ["frontyard", "shed"], ["frontyard"]),
        ("the camera", ["cam1"], []),
    ],
)
def test_places(said, known, meant):
    assert places_called(said, known) == meant


def outages(place, *messages):
    async def caught_up():
        pass

    frigate = Frigate(NO_LINK, "nvr/frigate")
    for topic, payload, age in messages:
        heard = message(f"nvr/frigate/{topic}", payload)
        heard.at -= age
        frigate.hear(heard)
    answer = asyncio.run(frigate.sightings([place], "person", caught_up))
    return [tuple(outage.values()) for outage in answer["outages"] + answer["doubts"]]


def test_what_else_keeps_frigate_from_seeing():
    zone, stalled = "porch/zone/step/state", ("stats", {"cameras": {"porch": {"camera_fps": 0}}}, 0)
    assert outages("step", (zone, "ON", 0)) == []
    assert outages("step", (zone, "OFF", 0)) == [("undetecting", "step")]
    assert outages("step", (zone, "ON", 0), stalled) == [("offline", "porch")]
    assert outages("step", ("step/person", "0", 0), stalled) == [("offline", "porch")]
    assert outages("step", ("available", "online", 1000)) == [("Frigate has gone silent", "")]
