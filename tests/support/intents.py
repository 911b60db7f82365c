"""Home Assistant's English test sentences, each judged by what it does to a prepared Nora."""

from contextlib import closing
from datetime import datetime
from types import SimpleNamespace

import yaml

from nora.bus.wire import Call
from nora.cell import Cell
from nora.home import Home
from nora.language.durations import say_duration
from nora.policy import OWNER
from surfaces.lists.surface import ListsSurface
from surfaces.media.surface import MediaSurface
from tests.support.appliance import Appliance, eventually
from tests.support.everyday import Everyday, write_sound
from tests.support.household import Household

WANTED = ("Timer", "List", "Current", "Media")
UNITS = {"hours": 3_600, "minutes": 60, "seconds": 1}
ROOMY = 4 * 3_600
TITLES = ("The Office", "Bohemian Rhapsody", "Serial", "Inception", "Breaking Bad")
FOLDERS = ("Queen", "The Beatles", "My Favorites", "Three")


def cases(data):
    for path in sorted((data / "intents/en").glob("Hass*/*.yaml")):
        if any(word in path.parent.name for word in WANTED):
            for test in yaml.load(path.read_text(), yaml.CSafeLoader)["tests"]:
                for sentence in test["sentences"]:
                    yield path.parent.name.removeprefix("Hass"), sentence, test.get("slots", {})


def failures(data, root):
    """How many there are, and those that go wrong. Nora is the player and the room they name."""
    for name in (*TITLES, *(f"{folder}/{folder} {n}" for folder in FOLDERS for n in "abc")):
        write_sound(root / f"music/{name}.flac", 20)
    everything = list(cases(data))
    delayed = [case for case in everything if "conversation_command" in case[2]]
    # Said alone, these reach the Voice, and mute the microphone instead.
    wrong = [sentence for _, sentence, _ in everything if sentence in ("mute", "unmute")]
    wrong += _delayed(delayed, root)
    rest = [case for case in everything if case not in delayed and case[1] not in wrong]
    for room in ("Kitchen", "Living Room"):
        settings = f'room = "{room}"\n[media]\nnames = ["TV"]\nfolder = "{root}/music"'
        with Everyday(root / room, settings, [ListsSurface, MediaSurface]) as home:
            for intent, sentence, slots in rest:
                if slots.get("area", "Kitchen") == room:
                    judge = next(j for word, j in JUDGES.items() if word in intent)
                    home.wait(600)  # So that no sentence leans on the one before.
                    if not judge(home, intent, sentence, slots):
                        wrong.append(sentence)
    return len(everything), wrong


def _delayed(cases, root):
    """Orders for later, which need a real Nora and a lamp."""
    with Household(root / "house", {"kitchen light": "light"}) as house:
        settings = f'room = "kitchen"\n{house.settings}'
        with Appliance(root / "nora", settings).start() as nora, nora.client() as client:
            eventually(lambda: "kitchen light" in client.say("is the kitchen light on?").lower())
            for _, sentence, slots in cases:
                reply = client.say(sentence)
                waits = any(goal["status"] == "waiting" for goal in _goals(nora))
                client.say("cancel everything")
                if house.commands or not waits or say_duration(_length(slots)) not in reply:
                    yield sentence


def _goals(nora):
    with closing(Cell.open(Home(nora.home), OWNER)) as cell:
        return [item.value for item in cell.items("goals/")]


def _length(slots, prefix=""):
    return sum(size * slots.get(prefix + unit, 0) for unit, size in UNITS.items())


def _timer(home, intent, sentence, slots):
    run, clock = home.loop.run_until_complete, home.clock
    run(clock.cancel([item["id"] for item in home.scheduled()]))
    name = slots.get("name") or slots.get("area", "").lower()
    if intent == "StartTimer":
        home.say(sentence)
        wanted = (_length(slots), name)
        return [(item["length"], item["name"]) for item in home.scheduled()] == [wanted]
    length = _length(slots, "start_")
    ids = [run(clock.timer(SimpleNamespace(call=Call("")), length or ROOMY, name)).id]
    if length or name:  # One that must be left alone.
        ids.append(run(clock.timer(SimpleNamespace(call=Call("")), 777, "decoy")).id)
    run(clock.extend(ids[:1], ROOMY - (length or ROOMY) + 60))
    if intent == "UnpauseTimer":
        run(clock.pause(ids))
    before = {item["id"]: (item["left"], bool(item["due"])) for item in home.scheduled()}
    reply = home.say(sentence)
    after = {item["id"]: (item["left"], bool(item["due"])) for item in home.scheduled()}
    left = ROOMY + 60
    wanted = {
        "IncreaseTimer": (left + _length(slots), True),
        "DecreaseTimer": (left - _length(slots), True),
        "PauseTimer": (left, False),
        "UnpauseTimer": (left, True),
        "TimerStatus": (left, True),
    }.get(intent)
    told = intent != "TimerStatus" or (
        "4 hours and 1 minute left" in reply and "decoy" not in reply
    )
    del before[ids[0]]
    return told and after.pop(ids[0], None) == wanted and after == before


def _list(home, intent, sentence, slots):
    run, lists = home.loop.run_until_complete, home.surfaces["lists"]
    name, item = slots.get("name", "shopping").lower(), slots["item"]
    run(lists.delete(name))
    run(lists.add(["decoy"] if "Add" in intent else ["decoy", item], name))
    home.say(sentence)
    return run(lists.read())[name] == (["decoy", item] if "Add" in intent else ["decoy"])


def _current(home, intent, sentence, _):
    reply = home.say(sentence)
    now = datetime.fromtimestamp(home.supervisor.beliefs.now)
    return (f"{now:%B %-d}" if "Date" in intent else f"{now:%-I:%M %p}") in reply


def _media(home, intent, sentence, slots):
    run, media = home.loop.run_until_complete, home.surfaces["media"]
    run(media.play("three"))
    run(media.skip())
    run(media.mute("Unmute" in intent))
    if "Unpause" in intent:
        run(media.pause())
    reply = home.say(sentence)
    now = run(media.playing())
    if (query := slots.get("search_query")) == "Does Not Exist":
        return "isn't in your music" in reply
    if intent == "MediaPause":
        return now["state"] != "playing"
    title = query or {"MediaNext": "Three c", "MediaPrevious": "Three a"}.get(intent, "Three b")
    muted = intent == "MediaPlayerMute"
    return title in now["title"] and (now["state"], now["muted"]) == ("playing", muted)


JUDGES = {"Timer": _timer, "List": _list, "Current": _current, "Media": _media}
