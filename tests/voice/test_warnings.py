"""What the room hears of other conversations and of smoke, on real audio."""

from tests.support.appliance import eventually
from tests.support.household import Household
from tests.support.speech import sounds

DEVICES = {"Hall/smoke alarm": "smoke", "Front door": "lock"}
OPTIONS = 'allow = ["locks"]\nalert_seconds = 6\n[display]\nport = 0\n'


def test_the_room_answers_its_smoke_alarm_but_not_a_typed_question(talk, tmp_path):
    with Household(tmp_path / "broker", DEVICES) as home:
        person = talk(home.settings + OPTIONS)
        nora = person.nora
        eventually(lambda: nora.say("unlock the front door") == "Shall I unlock the front door?")
        assert person.ask("Nora, yes, go ahead.") == "I haven't asked you anything here."
        assert home.commands == []

        nora.say("do not disturb")
        person.until_idle()
        nora.call("voice.volume", percent=0)
        before, since = len(person.remarks()), person.now
        home.report("Hall/smoke alarm", smoke=True)
        assert person.next_line(before) == "Warning! The hall smoke alarm is detecting smoke."
        assert "still detecting smoke" in person.next_line(before + 1)
        assert sounds(person.played(since=since))
        person.say("Stop.")
        quiet = "Okay. I'll tell you when the hall smoke alarm is clear."
        eventually(lambda: quiet in [remark["text"] for remark in person.remarks()], 40)
