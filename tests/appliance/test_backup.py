import sqlite3
import time
import zipfile
from contextlib import closing
from datetime import time as time_of_day

import pytest

from appliance.backups.settling import settle
from appliance.cli import parser_for
from nora.boards.model import Board
from nora.bus.wire import Call
from nora.cell import Cell, file
from nora.files import MAX_FILE_BYTES
from nora.goals import Goal, Owed, Status
from nora.home import Home
from nora.language.times import Rule
from nora.scheduled import Scheduled
from surfaces.display.shelf import Shelf
from tests.support.appliance import eventually
from tests.support.household import Household

HOSTS = "name,address\nkiln,127.0.0.1\n"


@pytest.fixture
def command(monkeypatch, capsys):
    """Runs one in this process, and returns the lines that it printed."""

    def run(home, *words):
        monkeypatch.setenv("NORA_HOME", str(home))
        args = parser_for([words[0]]).parse_args([str(word) for word in words])
        args.run(args)
        return capsys.readouterr().out.splitlines()

    return run


def make_home(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    Cell.open(Home(root), "owner").close()
    return root


def says(nora, text):
    """Nothing, while she is starting again."""
    return nora.command("say", "--wait", text, check=False).stdout.strip()


def test_what_has_run_since_the_backup_does_not_run_again(appliance, command, tmp_path):
    (outside := tmp_path / "hosts.csv").write_text(HOSTS)
    devices = {"Study/desk lamp": "light", "Hall/porch light": "light", "Study/kettle": "plug"}
    with Household(tmp_path, devices) as house:
        nora = appliance(
            f'{house.settings}\n[network]\nhosts = "{outside}"\n[display]\nport = 0\n'
            '[routines.welcome]\ndo = "turn on the porch light"\n'
        ).start()
        eventually(lambda: says(nora, "is the kettle on") == "No, the kettle is off.")
        parts = [nora.part("supervisor"), nora.part("surfaces")]
        with nora.client() as client:
            client.say("run the welcome routine in 2 seconds", wait=True)  # The clock holds this,
            client.say("turn on the kettle in 2 seconds")  # and a goal this.
            [part.suspend() for part in parts]
        command(nora.home, "backup", backup := tmp_path / "nora.zip")
        assert house.commands == []
        [part.resume() for part in parts]
        eventually(lambda: all(goal["status"] == "done" for goal in nora.goals()))
        eventually(lambda: len(house.commands) == 2)
        for name in devices:
            house.report(name, state="OFF")
        house.commands.clear()
        outside.unlink()

        told = command(nora.home, "restore", backup)
        assert told[-1] == 'Not restored (its time has passed): "run the welcome routine"'
        eventually(lambda: not any(part.is_running() for part in parts))
        eventually(lambda: says(nora, "turn on the desk lamp") == "The desk lamp is on.", 60)
        assert {goal["status"] for goal in nora.goals()} == {"done"}
        nora.kill()

        card = appliance(name="new card")
        command(card.home, "restore", backup)
        card.start()
        eventually(lambda: "asking" in [goal["status"] for goal in card.goals()])
        assert "turn on the kettle?" in card.conversation("nora")[-1]
        assert "kiln is up" in says(card, "is the kiln up")
        assert {name for name, _ in house.commands} == {"Study/desk lamp"}


def settled(tmp_path, furnish, now=1_000.0):
    """`furnish(member, is_present)` fills both cells. Returns the restored one, for any member."""
    homes = [Home(tmp_path / name) for name in ("restored", "present")]
    for is_present, home in enumerate(homes):
        furnish(lambda member, home=home: Cell.open(home, member), is_present)
    with (
        closing(file.connect(homes[0].cell)) as db,
        closing(sqlite3.connect(homes[1].cell)) as known,
    ):
        settle(db, known, now)
    return lambda member: Cell.open(homes[0], member)


def test_nothing_unread_is_replayed_and_no_leave_outlasts_a_restore(tmp_path):
    def furnish(cell, is_present):
        cell("voice").append("intents", {"text": "turn on the saw"})
        cell("clock").append("events/clock", [])
        cell("supervisor").append("say", "The saw is on.")
        cell("voice").put("grant", 999)
        cell("voice").put("voice/muted", bool(is_present))

    cell = settled(tmp_path, furnish)
    assert cell("supervisor").unread("intents") == cell("supervisor").unread("events/clock") == []
    assert cell("voice").unread("say") == []
    keys = {item.key: item.value for item in cell("owner").items()}
    assert keys == {"notes/restored": 1_000, "notes/last-goal": 0, "voice/muted": True}


def test_goals_that_ended_stay_ended_and_the_rest_must_ask(tmp_path):
    owed = Owed(call=Call("home.set", id="c"), kind="changes", approved=True)

    def furnish(cell, is_present):
        def add(goal_id, status, created, **fields):
            described = {"title": "", "done_when": "", "pursuit": "", "owed": {"c": owed}} | fields
            goal = Goal(id=goal_id, status=status, created=created, **described)
            cell("supervisor").put(f"goals/{goal_id}", goal)

        status = Status.DONE if is_present else Status.WAITING
        add("g1", status, 1)
        add("g3", status, 3 + is_present)  # Another home's.
        if not is_present:
            add("g2", status, 2, parent="g1")

    goals = {i.key: Goal(**i.value) for i in settled(tmp_path, furnish)("owner").items("goals/")}
    assert {goal.id: (goal.status, goal.restored) for goal in goals.values()} == {
        "g1": ("done", False),
        "g2": ("stopped", False),
        "g3": ("waiting", True),
    }
    held = goals["goals/g3"].owed["c"]
    assert (held.kind, held.approved, goals["goals/g1"].owed) == (None, False, {})


def test_what_repeats_goes_on_from_its_next_time(tmp_path):
    now = time.time()
    items = [
        Scheduled(id="hourly", kind="routine", due=now - 600, length=3_600, repeats=True),
        Scheduled(id="daily", kind="request", due=now, rule=Rule(at=time_of_day(7))),
        Scheduled(id="past", kind="request", due=now - 0.1, length=5),
        Scheduled(id="coming", kind="request", due=now + 60, length=300),
    ]

    def furnish(cell, _):
        for item in items:
            cell("clock").put(f"world/clock/schedule/{item.kind}/{item.id}", item)

    kept = settled(tmp_path, furnish, now)("owner").items("world/clock/schedule/")
    due = {item.value["id"]: item.value["due"] - now for item in kept}
    assert 0 < due.pop("daily") <= 25 * 3_600
    assert due == pytest.approx({"hourly": 3_000, "coming": 60})


def test_each_restore_keeps_what_it_replaced(tmp_path, command):
    home = make_home(tmp_path / "home", {"hosts.csv": "backed up"})
    command(home, "backup", backup := tmp_path / "nora.zip")
    for text in ("first", "second"):
        (home / "hosts.csv").write_text(text)
        command(home, "restore", backup)
    kept = {path.name: zipfile.Path(path, "hosts.csv").read_text() for path in home.glob("*.zip")}
    assert kept == {"before-restore.zip": "first", "before-restore-2.zip": "second"}


def test_every_file_that_nora_needs_comes_back_on_a_new_card(tmp_path, command):
    etc = make_home(tmp_path / "etc", {"frigate.yml": "cameras", "ca.pem": "ca", "h.csv": HOSTS})
    settings = f"""\
[Cameras]
Inventory = "{etc}/frigate.yml"  # Frigate's own
[home]
ca-file = "../etc/ca.pem"
certificate = "tls/nora.crt"
key = "{tmp_path}/old/tls/nora.key"
"""
    files = {"tls/nora.crt": "crt", "tls/nora.key": "key", "display.token": "token"}
    old = make_home(tmp_path / "old", files | {"nora.toml": settings, "pin.json": "pin"})
    (old / "hosts.csv").symlink_to(etc / "h.csv")
    backup = tmp_path / "nora.zip"
    assert command(old, "backup", backup) == [f"Saved {backup}"]

    command(old, "restore", backup)
    assert (old / "nora.toml").read_text() == settings and (old / "hosts.csv").is_symlink()

    (etc / "frigate.yml").write_text("someone else's")
    (etc / "ca.pem").unlink()
    old.rename(tmp_path / "gone")
    command(new := tmp_path / "new", "restore", backup)
    written = {
        str(path.relative_to(new)): path.read_text()
        for path in new.rglob("*")
        if path.is_file() and not path.name.startswith("cell.")
    }
    assert written == files | {
        "hosts.csv": HOSTS,
        "restored/cameras.inventory/frigate.yml": "cameras",
        "restored/home.ca_file/ca.pem": "ca",
        "restored/home.key/nora.key": "key",
        "nora.toml": """\
[Cameras]
Inventory = "restored/cameras.inventory/frigate.yml"  # Frigate's own
[home]
ca-file = "restored/home.ca_file/ca.pem"
certificate = "tls/nora.crt"
key = "restored/home.key/nora.key"
""",
    }
    assert (etc / "frigate.yml").read_text() == "someone else's"
    assert not (etc / "ca.pem").exists()


def test_whatever_is_left_out_is_named(tmp_path, command):
    files = {"big.csv": "x" * (MAX_FILE_BYTES + 1), "music/a.mp3": "", "paired.json": "{}"}
    settings = '[media]\nfolder = "music"\n[network]\nhosts = "lost.csv"\n'
    home = make_home(tmp_path / "home", files | {"nora.toml": settings})
    assert command(home, "backup", tmp_path / "nora.zip")[1:] == [
        f"Left out (a folder that Nora only uses): {home}/music",
        f"Left out (pairings, which are made again with `nora pair`): {home}/paired.json",
        f"Left out (not a file that can be read): {home}/lost.csv",
        f"Left out (over 5,000,000 bytes): {home}/big.csv",
    ]


def test_an_archive_cannot_write_outside_the_home_or_over_what_guards_it(tmp_path, command):
    guarding = ("pin.json", "guards.json", "debts.json", "paired.json", "display.token")
    home = make_home(tmp_path / "home", dict.fromkeys(guarding, "present"))
    (elsewhere := tmp_path / "elsewhere").mkdir()
    (elsewhere / "hosts.csv").write_text("present")
    (home / "linked").symlink_to(elsewhere)
    (home / "hosts.csv").symlink_to(elsewhere / "hosts.csv")
    command(home, "backup", backup := tmp_path / "nora.zip")
    strays = ("../elsewhere/a.txt", f"{elsewhere}/b.txt", "linked/c.txt", "run/acl", "./pin.json")
    with (
        zipfile.ZipFile(backup) as good,
        zipfile.ZipFile(bad := tmp_path / "b.zip", "w") as archive,
    ):
        archive.writestr("cell.db", good.read("cell.db"))
        for name in (*guarding, *strays, "hosts.csv"):
            archive.writestr(name, "archived")
    command(home, "restore", bad)
    assert {path.name: path.read_text() for path in elsewhere.iterdir()} == {"hosts.csv": "present"}
    assert {(home / name).read_text() for name in guarding} == {"present"}
    assert (home / "hosts.csv").read_text() == "archived" and not (home / "run/acl").exists()


def test_a_machine_that_was_paired_after_the_backup_is_still_known(tmp_path, command):
    home = make_home(tmp_path / "home", {"nora.toml": ""})
    command(home, "backup", tmp_path / "before.zip")
    (home / "paired.json").write_text('{"nas": {"nas": "secret", "display": "secret"}}')
    with closing(Cell.open(Home(home), "nas")) as cell:
        cell.put("world/nas/names", names := {"machine": {"nas": "nas"}})
    with closing(Cell.open(Home(home), "display")) as cell:
        (shelf := Shelf(cell)).save(
            Board(id="b1", title="Later", widgets=[{"kind": "text", "text": "A"}])
        )
    command(home, "restore", tmp_path / "before.zip")
    with closing(Cell.open(Home(home), "owner")) as cell:
        assert cell.get("world/nas/names") == names
        shelf._cell = cell  # As over the bus, where the same process meets the new cell.
        assert shelf.boards == {}
