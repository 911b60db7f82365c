import zipfile

import pytest

from nora.errors import CallFailed
from tests.support.appliance import Appliance, eventually

SETTINGS = "[display]\nport = 0\n"


@pytest.fixture(scope="module")
def nora(tmp_path_factory):
    files = {"hosts.csv": "name,address\nkiln,127.0.0.1\n"}
    with Appliance(tmp_path_factory.mktemp("data") / "home", SETTINGS, files) as running:
        yield running.start()


def stored(nora):
    files = [path for path in nora.home.rglob("*") if path.is_file()]
    return b"".join(path.read_bytes() for path in files) + nora.log.encode()


def says(nora, text, wanted):
    eventually(lambda: wanted in nora.command("say", "--wait", text, check=False).stdout, 60)


def test_a_request_has_a_readable_timeline(nora):
    nora.say("is the kiln up", wait=True)
    nora.say("what time is it")
    lines = nora.command("trace", "kiln").stdout.splitlines()
    steps = [line.split()[2] for line in lines[1:]]
    assert [s for s in steps if s != "decided"] == ["typed", "called", "result", "said"], lines
    assert "network.ping" in lines[3] and "kiln is up" in lines[-1]
    assert nora.command("trace", nora.goals()[-1]["id"]).stdout.splitlines() == lines
    assert "what time is it" in nora.command("trace").stdout
    assert "No request matches" in nora.command("trace", "zebra", check=False).stderr


@pytest.mark.parametrize("by_voice", [True, False])
def test_forget_today_leaves_the_words_in_no_file(nora, by_voice):
    nora.say("remember that the spade is in the barn", wait=True)
    nora.say("sing of the pangolin", wait=True)
    nora.say("is 127.0.0.77 up", wait=True)
    assert b"pangolin" in stored(nora) and b"127.0.0.77" in stored(nora)
    if by_voice:
        assert "forgotten today" in nora.say("Delete everything I said today.", wait=True)
    else:
        nora.command("forget", "today")
    assert "barn" in nora.say("where is the spade", wait=True)
    assert b"pangolin" not in stored(nora) and b"127.0.0.77" not in stored(nora)


def test_a_forgotten_fact_leaves_the_boards_their_undo_steps_and_the_missed_lines(nora):
    def holds_it():
        return b"zanzibar" in stored(nora).lower()

    with nora.client() as client:
        client.say("remember that my passport is in the Zanzibar box", wait=True)
        client.say("where is my passport", wait=True)
        assert client.say("put that on a board", wait=True) == "It's on the Note board."
        rows = [{"note": "My passport is in the zanzibar box"}, {"note": "Tea at four"}]
        client.call("display.edit", change={"add": {"kind": "table", "data": rows}})
        client.call("voice.announce", text="Your passport is in the Zanzibar box.")
        client.call("voice.announce", text="The post has come.")
        assert holds_it()
        assert client.say("forget about my passport", wait=True) == "I've forgotten it."
        assert not holds_it()
        note, table = client.call("display.boards")[0]["widgets"]
        assert note["text"] == "You told me that […]."
        assert table["data"] == [{"note": "[…]"}, {"note": "Tea at four"}]
        assert client.call("display.undo")["after"]["widgets"] == [note]
        assert client.say("what did I miss", wait=True) == "The post has come."
    assert not holds_it()


def test_lists_and_boards_that_were_accepted_can_be_read(nora):
    lists = {f"n{n}": [f"{i} {'€' * 195}" for i in range(1_000)] for n in range(4)}
    with nora.client() as client:
        for name, items in lists.items():
            client.call("lists.add", name=name, items=items)
            assert client.call("lists.read", name=name) == {name: items}
        assert client.call("lists.read") == lists
        told = client.say("what is on the n3 list", wait=True)
        assert told.startswith(f"Your n3 list has 1000 items: {lists['n3'][0]}, ")
        for name in lists:
            client.call("lists.delete", name=name)

        made, widgets = [], [{"kind": "text", "text": "€" * 30_000}] * 3
        with pytest.raises(CallFailed, match="all together 1,500,000"):
            while True:
                made.append(client.call("display.put", title="Wide", widgets=widgets))
        assert client.call("display.boards")[-len(made) :] == made


def test_backup_and_restore_work_while_nora_runs(nora, tmp_path, appliance):
    nora.say("remember that the ladder is in the attic", wait=True)
    nora.command("backup", backup := tmp_path / "nora.zip")
    assert backup.stat().st_mode & 0o777 == 0o600
    nora.say("remember that the torch is in the cellar", wait=True)
    (nora.home / "hosts.csv").write_text("name,address\n")
    for kept in ("before-restore.zip", "before-restore-2.zip"):
        assert nora.command("restore", backup).stdout.startswith(f"Saved {nora.home / kept}\n")
        says(nora, "where is the ladder", "attic")
    says(nora, "is the kiln up", "kiln is up")
    assert "cellar" not in nora.say("where is the torch", wait=True)
    elsewhere = appliance()
    elsewhere.command("restore", nora.home / "before-restore.zip")
    assert "cellar" in str(elsewhere.dump()["keys"])


def test_a_bad_backup_or_target_changes_nothing(nora, tmp_path):
    nora.command("backup", good := tmp_path / "good.zip")
    whole, before = good.read_bytes(), (nora.home / "cell.db").stat().st_ino
    with zipfile.ZipFile(bad := tmp_path / "bad.zip", "w") as archive:
        archive.writestr("cell.db", "not a cell")
    for content in (bad.read_bytes(), whole[:-100], whole[:200] + b"????" + whole[204:]):
        bad.write_bytes(content)
        assert "bad.zip" in nora.command("restore", bad, check=False).stderr
    assert (
        "not an earlier backup" in nora.command("backup", nora.home / "cell.db", check=False).stderr
    )
    assert (nora.home / "cell.db").stat().st_ino == before


def test_a_damaged_cell_is_kept_and_nora_says_so(nora):
    nora.kill()
    for companion in nora.home.glob("cell.db-*"):
        companion.unlink()
    (nora.home / "cell.db").write_bytes(b"garbled" * 999)
    assert "is damaged" in nora.command("doctor", check=False).stdout
    assert "is damaged" in nora.command("goals", check=False).stderr
    nora.start()
    eventually(lambda: "file was damaged" in " ".join(nora.conversation("nora")))
    assert [path.read_bytes() for path in nora.home.glob("cell.damaged-*.db")] == [b"garbled" * 999]
    assert "kiln is up" in nora.say("is the kiln up", wait=True)


@pytest.mark.parametrize(
    ("text", "erases"),
    [
        ("Forget today.", True),
        ("please erase today's conversation", True),
        ("forget what we talked about today", True),
        ("Wipe the history from today", True),
        ("clear your history", True),
        ("don't forget today", False),
        ("delete the alarm for today", False),
        ("what did I forget today", False),
    ],
)
def test_only_a_clear_request_erases(desk, text, erases):
    desk.offer("data.forget", "changes")
    desk.say(text)
    assert ("data.forget" in [call.effector for call in desk.calls]) == erases
