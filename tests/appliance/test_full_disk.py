"""One Nora on a disk that is really full. The tests follow one another."""

import subprocess
import sys
from contextlib import closing

import pytest

from nora.cell import Cell
from nora.errors import CallFailed
from nora.home import Home
from tests.support.appliance import Appliance, eventually
from tests.support.disk import fill, small_disk
from tests.support.household import Household

FULL = "My disk is full, so I couldn't save that."
LONG = [f"{n} {'x' * 190}" for n in range(1_000)]


@pytest.fixture(scope="module")
def house(tmp_path_factory):
    with Household(tmp_path_factory.mktemp("house"), {"Study/desk lamp": "light"}) as house:
        yield house


@pytest.fixture(scope="module")
def nora(tmp_path_factory, house):
    settings = f"{house.settings}\n[display]\nport = 0\n"
    with (
        small_disk(tmp_path_factory.mktemp("full") / "home", 40) as home,
        Appliance(home, settings) as nora,
    ):
        nora.start()
        with nora.client() as client:
            client.call("lists.add", name="long", items=LONG)
        fill(home)
        yield nora


def ask(nora, *texts):
    with nora.client() as client:
        return [client.say(text, wait=True) for text in texts]


def test_she_says_so_and_saves_in_the_room_that_she_kept(nora):
    kept = "I'll remember that the ladder is in the attic."
    assert ask(nora, "remember that the ladder is in the attic") == [kept]
    eventually(lambda: "My disk is full. Please free" in " ".join(nora.conversation("nora")))


def test_what_no_longer_fits_is_refused_whole(nora):
    accepted = {"long": LONG}
    with nora.client() as client:
        for size in (1_000, 100, 10, 1):
            with pytest.raises(CallFailed, match=FULL):
                for number in range(20):
                    client.call("lists.add", name=f"n{size} {number}", items=LONG[:size])
                    accepted[f"n{size} {number}"] = LONG[:size]
        cell = Cell.open(Home(nora.home), "owner")
        stored = {item.key.rpartition("/")[2]: item.value for item in cell.items("world/lists/")}
        cell.close()
    assert stored == accepted
    assert ask(
        nora,
        "remember that the torch is in the cellar",
        "where is the torch",
        "add tea to the shopping list",
        "what is on the shopping list",
    ) == [
        FULL,
        "I don't know. You haven't told me.",
        f"I couldn't change the shopping list. {FULL}",
        "Your shopping list is empty.",
    ]


def test_questions_and_switching_go_on_as_history_makes_way(nora, house):
    supervisor = nora.part("supervisor")
    ask(nora, "is 127.0.0.2 up")
    first = nora.goals()[-1]
    many = ask(nora, *["is 127.0.0.1 up"] * 300)
    assert all(reply.startswith("127.0.0.1 is up") for reply in many)
    assert first not in nora.goals()
    assert ask(nora, "what is 6 times 7", "turn on the desk lamp") == [
        "That's 42.",
        "The desk lamp is on.",
    ]
    assert house.commands == [("Study/desk lamp", {"state": "ON"})]
    assert supervisor.is_running()


def test_a_request_too_large_to_take_up_is_refused_and_the_next_is_answered(nora):
    items = [f"{n} {'€' * 150}" for n in range(1_000)]
    with nora.client() as client:
        reply = client.call("voice.request", effector="lists.add", args={"items": items})
    assert reply == {"lines": [FULL], "goals": []}
    assert ask(nora, "what is on the shopping list") == ["Your shopping list is empty."]


def test_a_result_too_large_to_keep_is_not_called_a_failure(nora):
    assert ask(nora, "clear the long list", "how many things are on the long list") == [
        "I tried to change the long list. My disk is full, so I have no room for the result.",
        "Your long list is empty.",
    ]


def test_forgetting_and_a_clean_stop_give_no_room_away(nora):
    assert ask(nora, "forget about the ladder") == ["I've forgotten it."]
    fill(nora.home)
    assert b"attic" not in b"".join(p.read_bytes() for p in nora.home.rglob("cell.db*"))
    nora.process.terminate()
    nora.process.wait()
    nora.goals()  # The last to close the cell deletes its log.
    assert not (nora.home / "cell.db-wal").exists()
    fill(nora.home)
    nora.restart()
    assert all(
        reply.startswith("127.0.0.1 is up") for reply in ask(nora, *["is 127.0.0.1 up"] * 20)
    )


def test_a_promised_switch_off_is_still_saved_and_kept(nora, house):
    assert ask(nora, "turn off the desk lamp") == ["The desk lamp is off."]
    house.commands.clear()
    fill(nora.home)
    ask(nora, "turn on the desk lamp for 1 second")
    eventually(lambda: len(house.commands) == 2)
    assert [change["state"] for _, change in house.commands] == ["ON", "OFF"]


def test_after_a_crash_the_index_is_rebuilt_where_it_lies(tmp_path):
    crash = "from nora.cell import Cell; from nora.home import Home; import os, sys;"
    crash += "c = Cell.open(Home(sys.argv[1]), 'supervisor'); c.put('notes/a', 1); os._exit(0)"
    with small_disk(tmp_path / "home", 2) as home:
        subprocess.run([sys.executable, "-c", crash, home], check=True)
        with (index := home / "cell.db-shm").open("ab") as longer:
            longer.write(b"\xff" * 4_096)  # Truncating it would show.
        size = index.stat().st_size
        fill(home)
        with closing(Cell.open(Home(home), "owner")) as cell:
            assert (cell.get("notes/a"), index.stat().st_size) == (1, size)


def test_with_room_again_she_saves_and_nothing_refused_has_happened(nora):
    (nora.home / "filler").unlink()
    assert ask(nora, "add jam to the shopping list", "what is on the shopping list") == [
        "Added jam to your shopping list.",
        "Your shopping list has 1 item: jam.",
    ]
    assert "Traceback" not in nora.log and "restarting" not in nora.log
