"""Through the real command, with kill -9."""

import time

from tests.support.appliance import eventually
from tests.support.everyday import pitch
from tests.support.speech import RATE, Scene, play


def test_a_missed_timer_is_told_once_and_the_rest_is_kept(appliance):
    nora = appliance().start()
    nora.say("add tea to the shopping list", wait=True)
    nora.say("wake me at 6:30 on weekdays", wait=True)
    nora.say("set a roast timer for an hour", wait=True)
    with nora.client() as client:
        assert (
            client.say("set an egg timer for 2 seconds", wait=True)
            == "Egg timer set for 2 seconds."
        )
        nora.kill()
    time.sleep(3)
    nora.start()
    eventually(lambda: any("missed" in line for line in nora.conversation("nora")))
    nora.restart()
    assert "roast timer has 5" in nora.say("timer status")
    assert "6:30 AM on weekdays" in nora.say("when is my alarm")
    assert "tea" in nora.say("read the shopping list")
    (told,) = (line for line in nora.conversation("nora") if "egg timer" in line)
    assert told.startswith("While I was off I missed your egg timer")


def test_after_a_restart_the_bell_rings_until_a_bare_stop(appliance):
    scene = Scene(12).say("Stop.").wait(5)
    nora = appliance().start()
    nora.say("set a timer for an hour", wait=True)
    nora.kill()

    def hurry():
        with nora.client() as client:
            (timer,) = client.call("clock.upcoming")
            client.call("clock.extend", ids=[timer["id"]], seconds=time.time() + 2 - timer["due"])

    played = play(nora, scene, hurry)
    assert nora.conversation("nora")[-2:] == ["Your 1 hour timer is done.", "Stopped."]
    ringing = (played * 32_767).astype("int16").tobytes()
    assert pitch(ringing, RATE) == 1050
    assert nora.dump()["keys"]["world/clock/ringing"]["value"] == []
