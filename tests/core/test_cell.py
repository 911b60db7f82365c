import asyncio
import shutil
import sqlite3
import threading
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from nora import policy
from nora.cell import Cell, schema
from nora.cell.cell import MAX_VALUE_BYTES
from nora.errors import BadInput, DiskFull, Forbidden
from nora.goals import open_goals
from nora.home import Home
from nora.messages import Intent
from tests.support.json_values import JSON

STORED = Path(__file__).with_name("cells")


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(name=st.text(min_size=1, max_size=20), value=JSON)
def test_any_value_under_any_name_comes_back(cell, name, value):
    with cell("kettle").transaction(synced=False):
        cell("kettle").put(f"world/kettle/{name}", value)
    assert cell("owner").get(f"world/kettle/{name}") == value


@pytest.mark.parametrize(
    ("member", "name"),
    [
        ("kettle", "world/lamp/state"),
        ("kettle", "world/kettle"),
        ("kettle", "intents"),
        ("supervisor", "intents"),
        ("voice", "goals/g1"),
        ("owner", "say"),
        ("display", "voice/muted"),
    ],
)
def test_writes_outside_a_scope_are_refused(cell, member, name):
    for write in (cell(member).put, cell(member).append):
        with pytest.raises(Forbidden):
            write(name, 1)


def test_reads_outside_a_scope_are_refused_or_left_out(cell):
    cell("voice").put("secret/voice/pin", "hash")
    cell("kettle").put("world/kettle/open", 1)
    cell("kettle").put("world/kettle/narrow", 2, readers=["supervisor", "lamp"])
    assert [item.key for item in cell("owner").items()] == ["world/kettle/open"]
    assert cell("supervisor").get("world/kettle/narrow") == 2
    for member, name in (("owner", "secret/voice/pin"), ("lamp", "world/kettle/narrow")):
        with pytest.raises(Forbidden):
            cell(member).get(name)


def test_the_database_itself_keeps_streams_append_only(cell, home):
    cell("voice").append("intents", "hello")
    raw = sqlite3.connect(home.cell)
    for sql in ("UPDATE entries SET value = '1'", "DELETE FROM entries"):
        with pytest.raises(sqlite3.IntegrityError, match="append-only"):
            raw.execute(sql)
    raw.close()


def test_a_cursor_is_durable_and_never_moves_back(cell, home):
    first, second, third = (cell("voice").append("intents", n) for n in range(3))
    cell("supervisor").advance("intents", second)
    cell("supervisor").advance("intents", first)
    assert [entry.seq for entry in Cell.open(home, "supervisor").unread("intents")] == [third]
    assert len(cell("owner").unread("intents")) == 3


def test_a_transaction_is_all_or_nothing_and_nests(cell):
    notes = cell("supervisor")
    with notes.transaction():
        notes.put("notes/kept", 1)
        with pytest.raises(ZeroDivisionError), notes.transaction():
            notes.put("notes/inner", 1)
            raise ZeroDivisionError
    with pytest.raises(ZeroDivisionError), notes.transaction():
        notes.put("notes/outer", 1)
        raise ZeroDivisionError
    assert [item.key for item in notes.items()] == ["notes/kept"]


def test_nothing_of_a_transaction_commits_after_a_swallowed_full_disk(cell):
    notes = cell("supervisor")
    notes.store.run("PRAGMA max_page_count = 30")
    with pytest.raises(DiskFull), notes.transaction():
        notes.put("notes/before", 1)
        with pytest.raises(DiskFull):
            notes.put("notes/large", "x" * 1_000_000)
        notes.advance("intents", 9)
    assert notes.items() == []
    assert notes.store.run("SELECT * FROM cursors") == []
    notes.put("notes/later", 1)


def test_members_that_start_together_lose_no_update(home):
    def count():
        own = Cell.open(Home(home.root), "supervisor")
        for _ in range(25):
            with own.transaction(synced=False):
                own.put("notes/count", own.get("notes/count", 0) + 1)

    threads = [threading.Thread(target=count) for _ in range(4)]
    [thread.start() for thread in threads]
    [thread.join() for thread in threads]
    assert Cell.open(home, "owner").get("notes/count") == 100


def test_only_those_whom_a_change_concerns_are_woken(cell, home):
    async def scenario():
        woken, done = [], asyncio.Event()
        lamp, voice, supervisor = (Cell.open(home, m) for m in ("lamp", "voice", "supervisor"))
        lamp.on_change(lambda: woken.append("lamp"))
        voice.on_change(lambda: woken.append("voice"))
        supervisor.on_change(done.set)
        cell("kettle").put("world/kettle/names", {})
        cell("kettle").put("world/kettle/hot", True)
        await done.wait()
        await asyncio.sleep(0)
        lamp.close()
        voice.close()
        supervisor.close()
        return woken

    assert asyncio.run(scenario()) == []
    assert not list(home.run.glob("*.wake"))


def test_a_stream_can_be_read_backwards_to_its_start(cell):
    supervisor = cell("supervisor")
    with supervisor.transaction():
        for number in range(250):
            supervisor.append("observations", number)
    assert [entry.value for entry in supervisor.backwards("observations")] == [*range(250)][::-1]


def test_a_sub_cell_has_no_more_authority_than_its_parent(cell):
    outer = cell("supervisor").create_child(
        "g1", ["supervisor"], {"room": "hall", "pace": 1}, ["home.*"]
    )
    inner = outer.create_child("g2", ["*"], {"pace": 2}, ["*"])
    inner.put("notes/a", 1)
    assert inner.environment == {"room": "hall", "pace": 2}
    assert inner.callable_among(["home.set", "shell.run"]) == ["home.set"]
    assert cell("supervisor").get("notes/a") is None
    for refused in (lambda: cell("voice").enter("g2"), lambda: cell("voice").create_child("g3")):
        with pytest.raises(Forbidden):
            refused()


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("a", "x" * MAX_VALUE_BYTES),
        ("a" * 2_000, 1),
        ("a", "\udc80"),
        ("\udc80", 1),
        ("a", object()),
    ],
    ids=range(5),
)
def test_what_cannot_be_stored_is_refused(cell, name, value):
    with pytest.raises(BadInput):
        cell("supervisor").put(f"notes/{name}", value)


def test_there_is_a_stored_cell_of_every_version():
    versions = range(1, len(schema.MIGRATIONS) + 1)
    assert {path.name for path in STORED.iterdir()} == {f"v{number}.db" for number in versions}


@pytest.mark.parametrize("stored", sorted(STORED.glob("*.db")), ids=lambda path: path.name)
def test_a_stored_cell_opens_with_its_work_intact(cell, home, stored):
    home.create()
    shutil.copy(stored, home.cell)
    supervisor = cell("supervisor")
    assert [goal.title for goal in open_goals(supervisor)] == ["Check the NAS"]
    assert [Intent(**e.value).text for e in supervisor.unread("intents")] == ["what time is it"]
    fresh = Cell.open(Home(home.root / "fresh"), policy.OWNER)
    layout = "SELECT name, sql FROM sqlite_master ORDER BY name"
    assert supervisor.store.run(layout) == fresh.store.run(layout)


def test_a_migration_applies_wholly_or_not_at_all(cell, home, monkeypatch):
    cell("supervisor").put("notes/a", 1)
    first, added = schema.MIGRATIONS[:], "CREATE TABLE later (id)"
    monkeypatch.setattr(schema, "MIGRATIONS", [*first, [added, "NONSENSE"]])
    with pytest.raises(sqlite3.OperationalError):
        Cell.open(home, "owner")
    monkeypatch.setattr(schema, "MIGRATIONS", [*first, [added]])
    assert Cell.open(home, "owner").get("notes/a") == 1
    monkeypatch.setattr(schema, "MIGRATIONS", first)
    with pytest.raises(BadInput, match="newer Nora"):
        Cell.open(home, "owner")
