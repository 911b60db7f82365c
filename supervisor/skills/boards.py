"""Making, showing and deleting boards."""

import re
from typing import Any
from urllib.parse import urlsplit

from nora.boards.model import BOARDS, CURRENT, PAGE, SCREENS, Board, Change, Widget
from nora.goals import Goal
from nora.language.phrasing import listing, sentence
from nora.settings.model import ModelSettings
from supervisor.beliefs import Beliefs
from supervisor.decision import (
    Create,
    Decision,
    begin,
    finish,
    giving_way,
    otherwise,
    say,
    send,
)
from supervisor.questions import MODEL
from supervisor.skill import Request, Skill
from supervisor.skills import board_subjects
from supervisor.skills.board_subjects import Subject
from supervisor.skills.board_words import board_called, without_article

BOARD = "(board|bored|dashboard|dash board)"
SCREEN = f"({BOARD}|screen|display|wall|tablet|page)"
_PUT = (
    "(put|show|display|stick|throw|pop|get|post|place|see|have|i (want|would like) [to see]) [me]"
)
_ONTO = f"[up] (on|onto|in) [(a|the|my|our|its own)] [new] {SCREEN}"
_THAT = (
    "[all [of]] (that|this|it|them|those|these|(the|that|those|these) (result[s]|answer|findings))"
)
_MAKE = "(make|create|build|give|set up|i (want|need|would like)) [me] a [new]"
NO_BOARDS = 'There are no boards yet. Ask for something, then say "put that on a board".'
NO_DISPLAY = "The display is turned off in my settings."

skill = Skill(offer=lambda beliefs: "put things on a board" if beliefs.has("display") else "")


def all_boards(beliefs: Beliefs) -> list[Board]:
    return [Board.model_validate(item.value) for item in beliefs.cell.items(BOARDS)]


def current_board(beliefs: Beliefs) -> Board | None:
    stored = beliefs.cell.get(f"{BOARDS}{beliefs.cell.get(CURRENT)}")
    return Board.model_validate(stored) if stored else next(iter(all_boards(beliefs)), None)


def board_meant(name: str | None, beliefs: Beliefs) -> Board | None:
    return board_called(name, all_boards(beliefs)) if name else current_board(beliefs)


def boards_are_the_topic(beliefs: Beliefs) -> bool:
    return bool(beliefs.focus.match and beliefs.focus.match.intent.startswith("board"))


def arrange(title: str, reply: str, effector: str, /, **args: Any) -> Decision:
    return send(arranging, title, effector, args, reply=reply)


def edit(board: Board, reply: str, change: Change) -> Decision:
    given = change.model_dump(exclude_none=True)
    title = f"Change the {board.title} board"
    return arrange(title, reply, "display.edit", id=board.id, change=given)


@skill.reports()
def arranging(_: Any, goal: Goal, beliefs: Beliefs) -> Decision:
    fault = beliefs.cell.get(PAGE, {}).get("fault")
    unseen = fault and goal.args["effector"] in ("display.put", "display.show")
    return finish(goal.args["reply"] + (f" {sentence(fault)}" if unseen else ""))


@skill.hears(
    f"{_PUT} {_THAT} {_ONTO}",
    f"{_MAKE} {BOARD} [(of|for|from|with|out of) {_THAT}]",
    f"(make|turn) {_THAT} [into] a {BOARD}",
    f"(put|show|throw) {_THAT} up",
    like=["put that on a board", "visualise the result on the screen"],
    changes=True,
)
def put_that(_: Request, beliefs: Beliefs) -> Decision:
    if not beliefs.has("display"):
        return say(NO_DISPLAY)
    if subject := board_subjects.just_spoken_of(beliefs):
        return _put(subject, beliefs)
    if boards_are_the_topic(beliefs) and (board := current_board(beliefs)):
        return _show(board)
    return say('What should go on it? Say, for example, "put the shopping list on a board".')


@skill.hears(
    f"{_PUT} {{subject}} {_ONTO}",
    f"{_MAKE} {BOARD} (of|for|with|showing|that shows) {{subject}}",
    f"{_MAKE} {{subject}} {BOARD}",
    changes=True,
)
def put_named(request: Request, beliefs: Beliefs) -> Decision | None:
    if not beliefs.has("display"):
        return say(NO_DISPLAY)
    if subject := _subject(request["subject"], beliefs):
        return _put(subject, beliefs)
    if board := board_called(request["subject"], all_boards(beliefs)):
        return _show(board)
    return _unknown(request["subject"], beliefs)


@skill.hears("(show [me]|display|bring up|pull up|let me see) {subject}", changes=True)
def show_named(request: Request, beliefs: Beliefs) -> Decision | None:
    """With no word of a screen, only for what is plainly something to look at."""
    description = request["subject"]
    if not (beliefs.has("display") and (subject := board_subjects.described(description, beliefs))):
        return None
    source = subject.widget.source
    asked = (
        source
        and not beliefs.cell.get(SCREENS)
        and board_subjects.asked_about(description, beliefs)
    )
    if asked and asked[0].widget.source == source:
        return asked[1]  # Nobody could see it, so it is told instead.
    return _put(subject, beliefs)


@skill.hears(
    f"add {_THAT} to (the|this|that) [same] {BOARD}",
    f"add {{subject}} to (the|this|that) [same] {BOARD}",
    f"add {{subject}} to <the> {{board}} {BOARD}",
    changes=True,
)
def add(request: Request, beliefs: Beliefs) -> Decision | None:
    name, said = request.get("board"), request.get("subject")
    if (board := board_meant(name, beliefs)) is None:
        return no_such(name, beliefs)
    if said and (button := re.fullmatch(r"an? (?:button|control) (?:to|that says|for) (.+)", said)):
        return add_button(board, button[1])
    subject = _subject(said, beliefs) if said else board_subjects.just_spoken_of(beliefs)
    if subject is None:
        return _unknown(said or "that", beliefs)
    widget = subject.widget.model_copy(update={"title": subject.title})
    return edit(board, f"I've added it to the {board.title} board.", Change(add=widget))


def add_button(board: Board, words: str) -> Decision:
    button = Widget(kind="control", text=words)
    return edit(board, f'I\'ve added a button that says "{words}".', Change(add=button))


@skill.hears(
    f"(show [me]|open|display|bring up|pull up|(go|switch) [back] to) <the> [{{board}}] {BOARD}",
    changes=True,
)
def show(request: Request, beliefs: Beliefs) -> Decision | None:
    name = request.get("board")
    if board := board_meant(name, beliefs):
        return _show(board)
    subject = name and beliefs.has("display") and board_subjects.described(name, beliefs)
    return _put(subject, beliefs) if subject else no_such(name, beliefs)


@skill.hears(
    f"(delete|remove|close|get rid of|take down|clear) (the|this|that|my) [{{board}}] {BOARD}",
    f"take (the|this|that|my) [{{board}}] {BOARD} (down|away)",
    f"i do not (need|want) (the|this|that|my) [{{board}}] {BOARD} [(any more|anymore)]",
    changes=True,
)
def delete(request: Request, beliefs: Beliefs) -> Decision:
    if (board := board_meant(request.get("board"), beliefs)) is None:
        return no_such(request.get("board"), beliefs)
    reply = f'The {board.title} board is gone. "Undo that" brings it back.'
    return arrange(f"Delete the {board.title} board", reply, "display.remove", id=board.id)


@skill.hears(
    f"(undo|revert|take back) [(that|it|this|[(the|that|my)] [last] (change|edit))]"
    f" [(on|to) the {BOARD}]",
    f"(undo|revert) (the|that|my) [last] {BOARD} [(change|edit)]",
    f"(put|change|set|bring) (it|that|them|the {BOARD}) back [(how|as|to how) (it was|they were)]",
    changes=True,
)
def undo(request: Request, beliefs: Beliefs) -> Decision | None:
    decision = begin(undoing, "Undo the change to the board", "the board is as it was")
    if boards_are_the_topic(beliefs) or "board" in request.intent.text.lower():
        return decision
    # After a silence it may still be meant for the board, if no other skill has a claim.
    unclaimed = not beliefs.focus.at and current_board(beliefs)
    return giving_way(decision) if unclaimed else None


@skill.reports("display.undo")
def undoing(step: dict[str, Any], _: Goal, __: Beliefs) -> Decision:
    if step["after"] is None:
        return finish(f"I've taken the {step['before']['title']} board down again.")
    how = "back as it was" if step["before"] else "back"
    return finish(f"The {step['after']['title']} board is {how}.")


@skill.hears(
    "(what|which|how many) (boards|dashboards) (are there|do (i|we|you) have|have (i|we|you) got)",
    "(list|<give>) [all] [<the>] (boards|dashboards)",
)
def which(_: Request, beliefs: Beliefs) -> Decision:
    titles = [board.title for board in all_boards(beliefs)]
    return say(f"The boards are: {listing(titles)}." if titles else NO_BOARDS)


@skill.hears(
    f"(where is|where (can|do) i (see|find)|how (can|do) i (see|open)) (the|your) {BOARD}[s]",
    f"what is the (address|url|link) (of|for|to) (the|your) {SCREEN}",
)
def where(_: Request, beliefs: Beliefs) -> Decision:
    page = beliefs.cell.get(PAGE) if beliefs.has("display") else None
    if not page or "fault" in page:
        return say(sentence(page["fault"]) if page else NO_DISPLAY)
    port = urlsplit(page["url"]).port
    return say(f'In a browser, on port {port} of this machine. "nora display" prints the link.')


@skill.hears(
    f"what is (on|showing on) (the|this|that) {SCREEN}", f"which {BOARD} is (this|showing)"
)
def what_is_showing(_: Request, beliefs: Beliefs) -> Decision:
    board = current_board(beliefs)
    return say(f"The {board.title} board is showing." if board else NO_BOARDS)


def _subject(description: str, beliefs: Beliefs) -> Subject | None:
    if found := board_subjects.described(description, beliefs):
        return found
    asked = board_subjects.asked_about(description, beliefs)
    return asked[0] if asked else None


def _put(subject: Subject, beliefs: Beliefs) -> Decision:
    binding, only = {"source", "field", "data", "effector", "args", "text"}, subject.widget.only
    wanted = subject.widget.model_dump(include=binding)
    for board in all_boards(beliefs):
        if board.widgets[0].model_dump(include=binding) != wanted:
            continue
        if board.widgets[0].only == only:
            return _show(board) + _first_check(subject, beliefs)
        if board.title == subject.title:  # It has been filtered since.
            return edit(board, f"Here's the whole {board.title} board.", Change(only=only))
    titles, title = {board.title for board in all_boards(beliefs)}, subject.title
    numbered = (f"{title[:190]} {number}" for number in range(2, len(titles) + 3))
    title = title if title not in titles else next(t for t in numbered if t not in titles)
    widgets = [subject.widget.model_dump(exclude_defaults=True)]
    reply = f"It's on the {title} board."
    made = arrange(f"Make the {title} board", reply, "display.put", title=title, widgets=widgets)
    return made + _first_check(subject, beliefs)


def _first_check(subject: Subject, beliefs: Beliefs) -> Decision:
    """Fill a board of things that have never been checked."""
    effector = f"{subject.unchecked}.check"
    running = (owed.call.effector for goal in beliefs.goals.values() for owed in goal.owed.values())
    if not subject.unchecked or effector in running:
        return Decision()
    check = beliefs.understand(f"check the {subject.title}")
    return Decision(
        goals=[op for op in check.goals if isinstance(op, Create) and op.pursuit != MODEL]
    )


def _show(board: Board) -> Decision:
    reply = f"Here's the {board.title} board."
    return arrange(f"Show the {board.title} board", reply, "display.show", id=board.id)


def no_such(name: str | None, beliefs: Beliefs) -> Decision:
    if titles := [board.title for board in all_boards(beliefs)]:
        return otherwise(f"I have no {name} board. The boards are: {listing(titles)}.")
    return otherwise(NO_BOARDS)


def _unknown(description: str, beliefs: Beliefs) -> Decision | None:
    """A model may know how to get it."""
    if beliefs.settings.of(ModelSettings).name:
        return None
    return otherwise(f"I have nothing on {without_article(description)} to put on a board.")
