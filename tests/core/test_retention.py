import time

import pytest

from nora.bus.wire import Call
from nora.cell import Cell, recovery, retention
from nora.errors import CellGone, Forbidden
from nora.goals import OPEN, Goal, Owed, Result, Status

DAY = retention.DAY
ROOMY = 10**9


def add_goal(supervisor, goal_id, status, parent=None, **fields):
    (supervisor.enter(parent) if parent else supervisor).create_child(goal_id)
    described = {"title": "Feed the axolotl", "done_when": "", "pursuit": ""} | fields
    supervisor.put(f"goals/{goal_id}", Goal(id=goal_id, status=status, parent=parent, **described))


def files_hold(home, word):
    return any(word.encode() in path.read_bytes() for path in home.root.glob("cell.db*"))


def keys(cell):
    return {item.key for item in cell("owner").items()}


@pytest.mark.parametrize("status", list(Status))
def test_only_ended_goals_age_out_with_their_sub_cells(cell, status):
    add_goal(cell("supervisor"), "g1", status)
    cell("supervisor").enter("g1").append("trace", "inside")
    retention.prune(cell("data").store, time.time() + 29 * DAY, 30, ROOMY)
    assert "goals/g1" in keys(cell)
    retention.prune(cell("data").store, time.time() + 31 * DAY, 30, ROOMY)
    assert ("goals/g1" in keys(cell)) == bool(cell("owner").subcells()) == (status in OPEN)


def test_what_an_open_goal_or_an_unread_cursor_needs_is_never_removed(cell):
    voice, supervisor = cell("voice"), cell("supervisor")
    origin, read, unread = (voice.append("intents", n) for n in range(3))
    supervisor.advance("intents", read)
    cited, _ = (supervisor.append("observations", n) for n in range(2))
    line = supervisor.append("say", "no cursor yet")
    owed = {"owed": Owed(call=Call("lamp.on", id="owed"))}
    results = [Result(id=f"r{cited}", source="lamp.on")]
    add_goal(supervisor, "g1", Status.WAITING, origin=origin, results=results, owed=owed)
    for call in ("owed", "settled"):
        cell("lamp").put(f"journal/lamp/call/supervisor.{call}", {"id": call, "kind": "result"})
    supervisor.put("notes/fact", "kept")

    retention.prune(cell("data").store, time.time() + 400 * DAY, 1, 1)
    retention.forget(cell("data").store, 0, time.time())

    left = [entry.seq for name in cell("owner").streams() for entry in cell("owner").read(name)]
    assert sorted(left) == [origin, unread, cited, line]
    wanted = {"goals/g1", "notes/fact", "journal/lamp/call/supervisor.owed", retention.FORGOTTEN}
    assert keys(cell) == wanted
    assert voice.append("intents", 3) > line


def test_the_oldest_history_goes_to_keep_within_the_size(cell):
    voice = cell("voice")
    with voice.transaction():
        seqs = [voice.append("conversation", "x" * 1_000) for _ in range(3_000)]
    retention.shrink(cell("data").store, 1_000_000)
    left = [entry.seq for entry in voice.read("conversation")]
    assert retention.used_bytes(voice.store) <= 1_000_000
    assert len(left) > 400 and left == seqs[-len(left) :]


def test_forgetting_leaves_no_byte_of_today_and_keeps_yesterday(cell, home):
    voice, supervisor = cell("voice"), cell("supervisor")
    voice.append("conversation", "yesterday's wombat")
    since = time.time()
    voice.append("conversation", "axolotl")
    supervisor.advance("intents", voice.append("intents", "axolotl"))
    supervisor.put("notes/focus", "axolotl")
    voice.put("secret/voice/outbox", {"waiting": [], "missed": [{"text": "axolotl"}]})
    add_goal(supervisor, "g1", Status.DONE)
    add_goal(supervisor, "g2", Status.DONE, parent="g1")
    supervisor.enter("g2").put("notes/inner", "axolotl")
    cell("lamp").put("journal/lamp/call/a.1", {"id": "1", "kind": "result", "value": "axolotl"})
    assert files_hold(home, "axolotl")
    retention.forget(cell("owner").store, since, time.time())
    assert files_hold(home, "wombat") and not files_hold(home, "axolotl")
    assert cell("lamp").get("journal/lamp/call/a.1")["kind"] == "result"  # It must not act twice.


def test_forgetting_spares_a_receipt_that_the_voice_may_be_waiting_for(cell):
    receipt = cell("supervisor").append("receipts", {"intent": 1})
    retention.forget(cell("data").store, 0, time.time())
    assert [entry.seq for entry in cell("voice").read("receipts")] == [receipt]


def test_expunging_spares_a_later_request(cell, home):
    voice, supervisor = cell("voice"), cell("supervisor")
    voice.append("conversation", 'the key is in the "Großer" SHED')
    voice.append("intents", 'forget the "großer" shed')
    later = voice.append("intents", 'paint the "großer" shed')
    with supervisor.transaction():
        supervisor.expunge('"GROSSER" shed')
    assert [entry.seq for entry in voice.read("intents")] == [later]
    assert not files_hold(home, "SHED")


def test_a_surface_may_not_remove_history(cell):
    with pytest.raises(Forbidden):
        cell("lamp").expunge("anything")


def spoil_history(stored):
    at = stored.index(b"chatter") // 4096 * 4096
    return stored[:at] + b"\xff" * 4096 + stored[at + 4096 :]


@pytest.mark.parametrize(
    ("spoil", "whole"),
    [
        (spoil_history, True),
        (lambda stored: stored.replace(b'"chatter', b"\x01chatter", 1), True),
        (lambda stored: b"", False),
        (lambda stored: b"not a database" * 100, False),
        (lambda stored: stored[:9_000], False),
    ],
)
def test_a_damaged_file_is_kept_and_what_can_be_read_is_saved(home, spoil, whole):
    supervisor = Cell.open(home, "supervisor")
    add_goal(supervisor, "g1", Status.PAUSED)
    last = supervisor.append("say", "chatter")
    supervisor.close()
    home.cell.write_bytes(damaged := spoil(home.cell.read_bytes()))

    recovery.ensure_sound(home, thorough=True)

    owner = Cell.open(home, "owner")
    (notice,) = owner.read("events/data")
    assert (home.root / notice.value["kept"]).read_bytes() == damaged
    assert notice.value["whole"] == bool(owner.get("goals/g1")) == whole
    assert notice.seq > last or not whole
    assert recovery.fault(home.cell) is None


def test_a_long_history_is_not_read_at_the_start_but_retention_meets_its_damage(home, monkeypatch):
    monkeypatch.setattr(recovery, "QUICKLY_READ_BYTES", 0)
    supervisor = Cell.open(home, "supervisor")
    supervisor.append("say", "chatter")
    supervisor.close()
    home.cell.write_bytes(damaged := spoil_history(home.cell.read_bytes()))
    recovery.ensure_sound(home, thorough=True)
    assert home.cell.read_bytes() == damaged
    with pytest.raises(CellGone, match="damaged"):
        retention.prune(Cell.open(home, "data").store, 0, 30, 10**9)
    recovery.ensure_sound(home)
    assert recovery.fault(home.cell) is None


def test_damage_that_is_met_in_use_is_repaired_at_the_next_start(home):
    supervisor = Cell.open(home, "supervisor")
    supervisor.append("say", "chatter")
    supervisor.close()
    home.cell.write_bytes(spoil_history(home.cell.read_bytes()))
    supervisor = Cell.open(home, "supervisor")
    with pytest.raises(CellGone, match="damaged"):
        Cell.open(home, "voice").read("say")
    recovery.ensure_sound(home)
    assert Cell.open(home, "voice").read("say") == []
    with pytest.raises(CellGone, match="replaced"):
        supervisor.put("notes/a", 1)
