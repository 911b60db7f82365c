"""Boards by voice, with the real skills and the real surface on the Supervisor's desk."""

import asyncio
import time

import pytest

from nora.bus.host import _outcome, _validated
from nora.bus.invocation import Invocation
from nora.cell import Cell
from supervisor.decision import say
from supervisor.skill import Skill, Skills
from surfaces.display.surface import DisplaySurface
from surfaces.display.view import board_view
from tests.support.desk import Desk

CAMERAS = [
    dict(zip(("name", "status", "model", "ok", "verdict", "fps"), values, strict=True))
    for values in (
        ("porch", "offline", "Tapo", False, "hangs", None),
        ("cam 10", "online", "Axis", True, "healthy", 25),
        ("garage", "offline", "Wyze", False, "silent", None),
        ("cam 2", "online", "Axis", True, "healthy", 5),
        ("shed", "faulty", "Tapo", False, "black", 10),
    )
]
NAMES = [camera["name"] for camera in CAMERAS]

garden = Skill()


@garden.hears("how are the plants")
def plants(_, beliefs):
    return say(f"There are {len(beliefs.world_under('garden/beds'))} beds.")


SKILLS = Skills([*Skills.installed().each, garden])


class Room(Desk):
    """Calls to the display are really made."""

    def __init__(self, root):
        super().__init__(root, skills=SKILLS)
        self.display = self.attach(DisplaySurface)
        self.offer("cameras.check")
        self.believe("cameras/names", {"camera": {name: name for name in NAMES}})
        for camera in CAMERAS:
            self.believe(f"cameras/status/{camera['name']}", camera)

    def believe(self, key, value):
        cell = Cell.open(self.home, key.partition("/")[0])
        cell.put(f"world/{key}", value)
        cell.close()

    def tell(self, text):
        made = len(self.calls)
        reply = self.say(text)
        for call in (c for c in self.calls[made:] if c.effector.startswith("display.")):
            effector = self.display.effectors[call.effector.partition(".")[2]]
            invocation = Invocation(call, "supervisor", _validated(effector, call), print, print)
            event = asyncio.run(_outcome(effector, invocation))
            reply += self.emit(event.kind, event.value, call, event.code)
        return reply

    @property
    def boards(self):
        return asyncio.run(self.display.boards())

    @property
    def shown(self):
        return board_view(self.cell, self.boards[-1], {})["widgets"][0]

    def names(self, colour=...):
        return [row["cells"][0] for row in self.shown["rows"] if colour in (..., row["colour"])]


@pytest.fixture
def room(tmp_path):
    return Room(tmp_path)


@pytest.fixture
def board(room):
    assert room.tell("Put the cameras on a board.") == "It's on the Cameras board."
    return room


@pytest.mark.parametrize(
    "words",
    [
        "Put that on a board.",
        "could you stick those up on the screen",
        "Show me the results on a dashboard",
        "make a board out of that",
        "put that on a bored",
    ],
)
def test_that_is_the_check_that_has_just_reported(room, words):
    room.say("check the cameras")
    room.say("what time is it")
    room.emit("result", [camera | {"detail": "it fails"} for camera in CAMERAS])
    room.say("thanks")
    room.tell(words)
    assert room.boards[0].widgets[0].source == "world/cameras/status/"
    assert room.names("grey") == ["porch", "garage"]


def test_that_works_for_a_skill_that_knows_nothing_of_boards(room):
    room.believe("garden/beds/north", {"crop": "leeks", "moisture": 31})
    room.believe("garden/beds/south", {"crop": "beans", "moisture": 12})
    room.say("how are the plants")
    assert room.tell("put that on a board") == "It's on the Beds board."
    room.tell("make the ones with moisture under twenty orange")
    assert room.names("orange") == ["south"]
    room.believe("garden/beds/north", {"crop": "leeks", "moisture": 19})
    assert room.names("orange") == ["north", "south"]


def test_an_answer_made_from_no_key_becomes_a_note(room):
    room.voice.append("conversation", {"who": "nora", "text": room.say("what is the date")})
    room.tell("put that on a board")
    assert room.shown["text"].startswith("It's")


def test_nothing_is_made_from_nothing(room):
    assert "What should go on it?" in room.tell("put that on a board")
    assert "nothing on moon" in room.tell("put the moon on a board")
    assert "no boards yet" in room.tell("hide the model column")
    assert room.boards == []


def test_asking_twice_makes_one_board(board):
    assert board.tell("put that on a board") == "Here's the Cameras board."
    assert board.tell("show me the cameras on the screen") == "Here's the Cameras board."
    board.tell("only show the offline ones")
    board.tell("show all the cameras")
    assert (len(board.boards), board.names()) == (1, NAMES)


@pytest.mark.parametrize(
    "words",
    ["show the shopping list on a board", "Show my shopping list", "make a shopping list board"],
)
def test_a_list_is_found_by_its_name(room, words):
    room.believe("lists/list/to-do", ["tax"])
    room.believe("lists/list/shopping", ["milk", "eggs"])
    room.believe("display/screens", 1)
    room.tell(words)
    assert room.names() == ["milk", "eggs"]
    room.tell(words.replace("shopping", "to do"))
    assert room.names() == ["tax"]


def test_with_no_screen_open_a_list_is_read_aloud(room):
    room.offer("lists.add", "changes")
    room.believe("lists/list/shopping", ["milk", "eggs"])
    assert "milk and eggs" in room.tell("show me the shopping list")
    assert room.boards == []


def test_a_list_that_is_still_empty_fills_later(room):
    room.offer("lists.add", "changes")
    room.believe("lists/list/shopping", ["milk"])
    room.tell("put the to-do list on a board")
    room.believe("lists/list/to-do", ["tax"])
    assert room.names() == ["tax"]


def test_a_board_can_hold_only_some_rows(room):
    room.tell("put the offline cameras on a board")
    assert room.names() == ["porch", "garage"]


@pytest.mark.parametrize(
    ("words", "colour", "names"),
    [
        ("Make the offline ones red, not just grey.", "red", ["porch", "garage"]),
        ("make the offline one's red, not just gray.", "red", ["porch", "garage"]),
        ("make the off line ones read", "red", ["porch", "garage"]),
        ("Can you show the cameras that are down in purple?", "purple", ["porch", "garage"]),
        ("the working ones should be green", "green", ["cam 10", "cam 2"]),
        ("colour the broken ones orange", "orange", ["porch", "garage", "shed"]),
        ("turn the faulty ones yellow", "yellow", ["shed"]),
        ("highlight the garage row", "yellow", ["garage"]),
        ("I'd like the Axis ones in blue", "blue", ["cam 10", "cam 2"]),
        ("make anything with a frame rate below ten pink", "pink", ["cam 2"]),
        ("make them red instead", "red", ["porch", "garage"]),
    ],
)
def test_colours(board, words, colour, names):
    assert colour in board.tell(words)
    assert board.names(colour) == names


def test_a_correction_changes_one_rule_of_the_same_board(board):
    [before] = board.boards
    board.tell("make the offline ones red")
    [after] = board.boards
    before.widgets[0].rules[0].colour = "red"
    assert after == before


@pytest.mark.parametrize(
    ("words", "names"),
    [
        ("sort by name", ["cam 2", "cam 10", "garage", "porch", "shed"]),
        ("Sort them alphabetically", ["cam 2", "cam 10", "garage", "porch", "shed"]),
        ("order the board by name in reverse", ["shed", "porch", "garage", "cam 10", "cam 2"]),
        ("sort it by frame rate, highest first", ["cam 10", "shed", "cam 2", "porch", "garage"]),
        ("put the online ones at the top", ["cam 10", "cam 2", "porch", "garage", "shed"]),
        ("show the offline ones first", ["porch", "garage", "cam 10", "cam 2", "shed"]),
        ("reverse the order", NAMES[::-1]),
        ("only show the offline ones", ["porch", "garage"]),
        ("hide the healthy ones", ["porch", "garage", "shed"]),
    ],
)
def test_order_and_filters(board, words, names):
    board.tell(words)
    assert board.names() == names


@pytest.mark.parametrize(
    ("words", "columns"),
    [
        ("hide the model column", ["name", "status", "verdict"]),
        ("Remove the model column from the board.", ["name", "status", "verdict"]),
        ("get rid of the model and cause columns", ["name", "status"]),
        ("add a frame rate column", ["name", "status", "model", "verdict", "fps"]),
    ],
)
def test_columns(board, words, columns):
    board.tell(words)
    assert board.shown["columns"] == columns


def test_a_missing_column_is_named_and_nothing_changes(board):
    before = board.boards
    assert board.tell("sort by price").startswith("The Cameras board has no price column. It has")
    assert board.boards == before


def test_forms(board):
    board.tell("show it as tiles")
    assert board.shown["kind"] == "tiles"
    board.tell("chart the frame rate")
    assert [point[:2] for point in board.shown["points"]] == [
        ["cam 10", 25],
        ["cam 2", 5],
        ["shed", 10],
    ]
    board.tell("rename the board to outside")
    board.tell("add a button to check the cameras")
    assert (board.boards[0].title, board.boards[0].widgets[1].text) == (
        "Outside",
        "check the cameras",
    )


def test_undo_walks_back_through_every_change(board):
    versions = [board.boards]
    for words in ("make the offline ones red", "hide the model column", "delete the board"):
        board.tell(words)
        assert board.boards not in versions
        versions.append(board.boards)
    for words in ("undo that", "Undo.", "undo the last change to the board"):
        board.tell(words)
        versions.pop()
        assert board.boards == versions[-1]
    board.tell("undo")
    assert board.boards == []
    assert "nothing to undo" in board.tell("undo that")


def test_an_edit_goes_to_the_board_that_is_named(board):
    board.believe("lists/list/shopping", ["milk", "eggs"])
    board.tell("put the shopping list on a board")
    board.tell("make the offline ones red on the cameras board")
    assert [rule.colour for each in board.boards for rule in each.widgets[0].rules] == ["red"]
    assert board.tell("what boards do I have") == "The boards are: Cameras and Shopping list."


@pytest.mark.parametrize(
    "words",
    [
        "make the porch light red",
        "turn the garage red",
        "remove the garage",
        "don't make the offline ones red",
        "are the offline ones red",
        "call it a day",
        "show me the money",
        "make a list",
        "undo that",
    ],
)
def test_other_talk_leaves_a_board_alone(board, words):
    before = board.boards
    board.say("what time is it")
    board.tell(words)
    assert board.boards == before


def test_rows_are_recalled_from_a_board_that_no_skill_knows(room):
    room.believe("garden/pumps", [{"name": "pond", "up": False}, {"name": "well", "up": True}])
    room.tell("put the pumps on a board")
    room.restart()
    room.skipped = 600
    room.effectors.pop("cameras.check")
    room.offer("cameras.list")
    assert (
        room.say("Which ones were offline again?") == "Pond was offline. That was 10 minutes ago."
    )


def test_recalled_rows_have_the_ages_of_their_own_checks(room):
    rows = [("pond", "offline", 7_300), ("well", "online", 630), ("sump", "unknown", 630)]
    pumps = [{"name": n, "status": s, "checked": time.time() - age} for n, s, age in rows]
    room.believe("garden/pumps", pumps)
    room.tell("put the pumps on a board")
    room.effectors.pop("cameras.check")
    room.offer("cameras.list")
    assert room.say("which ones were offline") == (
        "Pond was offline. I couldn't tell about 1 of them."
        " That was between 2 hours ago and 10 minutes ago."
    )


def test_a_word_that_only_sounds_like_a_column_edits_nothing(room):
    room.believe("garden/pumps", [{"name": "pond", "since": time.time()}])
    room.tell("put the pumps on a board")
    assert "column" not in room.tell("show my timers")
    assert room.tell("show the time column") == "The since column is showing."


def test_a_bare_name_is_the_thing_and_not_its_row(board):
    before = board.boards
    board.tell("make the garage red")
    assert board.boards == before


def test_half_a_sentence_changes_nothing(board):
    made = len(board.calls)
    board.say("make the offline ones red", tentative=True)
    assert len(board.calls) == made
