import os

import pytest

from nora.errors import CallFailed
from surfaces.shell import folders
from surfaces.shell.folders import Folders


@pytest.fixture
def shelf(tmp_path):
    files = {
        "docs/Shopping_List.md": "\ufeffmilk\r\neggs\r\n",
        "docs/2025/tax return.txt": "old",
        "docs/2026/tax return.txt": "new",
        "docs/.ssh/id_ed25519": "secret",
        "docs/nora/nora.toml": "secret",
        "docs/nora/notes/idea.txt": "listed on its own",
        "docs/photo.jpg": "\0\1",
        "docs/cameras.txt": "rtsp://admin:p@ss@porch/1",
        "docs/long.log": "".join(f"line {n}\n" for n in range(20_000)),
        "docs-private/diary.txt": "secret",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(text.encode())
    docs = tmp_path / "docs"
    (docs / "escape.txt").symlink_to(tmp_path / "docs-private/diary.txt")
    (docs / "loop").symlink_to(docs / "loop")
    os.mkfifo(docs / "pipe")
    return Folders([docs, docs / "nora/notes"], [docs / "nora"])


def read(shelf, name, offset=0, last_lines=0):
    (path,) = shelf.locate(name, folder=False)
    return shelf.read(path, offset, last_lines)


@pytest.mark.parametrize(
    "name", ["Shopping_List.md", "docs/Shopping_List.md", "shopping list", "shoppinglist dot md"]
)
def test_a_file_is_found_as_it_is_typed_or_spoken(shelf, name):
    assert read(shelf, name)["text"] == "milk\neggs"


def test_a_name_that_fits_several_gives_them_all(shelf):
    assert [path.parent.name for path in shelf.locate("tax", folder=False)] == ["2025", "2026"]


@pytest.mark.parametrize(
    "name",
    [
        *("../docs-private/diary.txt", "docs-private/diary.txt", "diary", "escape.txt", "escape"),
        *(".ssh/id_ed25519", "id ed25519", "nora/nora.toml", "nora/notes/../nora.toml"),
        *("pipe", "loop", "photo.jpg", "~nobody-at-all/x", "x" * 1000, ""),
    ],
    ids=lambda name: name[:30],
)
def test_nothing_else_is_read(shelf, name):
    with pytest.raises(CallFailed):
        read(shelf, name)


def test_a_file_that_has_become_a_link_is_refused(shelf, tmp_path):
    with pytest.raises(CallFailed, match="not among"):
        shelf.read(tmp_path / "docs/escape.txt", 0, 0)


def test_a_listed_folder_inside_noras_home_is_read(shelf):
    assert read(shelf, "idea")["text"] == "listed on its own"


def test_a_listing_leaves_out_what_cannot_be_read(shelf):
    (docs,) = shelf.locate("docs", folder=True)
    names = {entry["name"] for entry in shelf.listing(docs)["entries"]}
    assert "2025" in names and not names & {".ssh", "nora", "escape.txt", "loop"}


def test_a_long_file_is_read_in_whole_lines_or_from_its_end(shelf):
    lines, offset = [], 0
    while offset is not None:
        part = read(shelf, "long.log", offset)
        lines, offset = lines + part["text"].split("\n"), part["next_offset"]
    assert lines == [f"line {n}" for n in range(20_000)]
    assert read(shelf, "long log", last_lines=2)["text"] == "line 19998\nline 19999"


def test_a_login_in_a_file_is_hidden(shelf):
    assert read(shelf, "cameras")["text"] == "rtsp://***@porch/1"


def test_a_search_that_was_cut_short_says_so(shelf, monkeypatch):
    monkeypatch.setattr(folders, "MOST_SEARCHED", 3)
    with pytest.raises(CallFailed, match="among the first 3"):
        read(shelf, "tax return")


def test_by_voice_she_asks_which_file_is_meant(nora, client):
    for year in ("2025", "2026"):
        (nora.home.parent / year).mkdir()
        (nora.home.parent / year / "Plan.md").write_text(f"# Plan\n- Rest in {year}\n")
    assert client.say("read me the plan file", wait=True).startswith("Which one: 2025 Plan.md")
    assert client.say("the second one", wait=True).endswith("Plan.md says: Plan. Rest in 2026.")
    assert "not among the files" in client.say(f"read the file {nora.home}/nora.toml", wait=True)
