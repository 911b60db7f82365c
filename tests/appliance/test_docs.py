import re
import shlex

import pytest

from appliance.cli import command_names, parser_for
from nora.home import Home
from nora.settings import Settings, sections
from tests.support import reference

PAGES = [reference.DOCS.parent / "README.md", *sorted(reference.DOCS.glob("*.md"))]
# These pages' `sh` blocks are run in order, against one Nora.
RUN = ["troubleshooting.md", "data.md"]


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text())


def _on_one_line(quoted):
    return quoted[0].replace("\\\n", " ").replace("\n", " ")


def commands_in(page):
    """The arguments of each `nora` command in the page's shell blocks."""
    for block in blocks(page, "(?:sh|bash|shell|console)"):
        unbroken = re.sub(r"""(?m)"[^"\n]*"|#.*|'[^']*'|\\\n""", _on_one_line, block)
        for line in unbroken.splitlines():
            if found := re.search(r"(?:^|^\$ |^sudo |\| |bin/|^\w+=\S+ )nora (.*)", line):
                words = shlex.split(found[1], comments=True)
                ends = [n for n, word in enumerate(words) if word in ("|", ">", "<", "&", "&&")]
                yield words[: min(ends, default=None)]


@pytest.mark.parametrize("name", reference.PAGES)
def test_the_reference_is_current(name):
    assert (reference.DOCS / name).read_text() == reference.PAGES[name](), "Run scripts/reference"


def test_every_setting_and_effector_is_described():
    fields = [(s.table, name, f) for s in sections() for name, f in s.model_fields.items()]
    assert [(table, name) for table, name, field in fields if not field.description] == []
    assert [s.name for _, specs in reference.specs() for s in specs if not s.description] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_commands_settings_and_links_are_valid(page, tmp_path):
    parser = parser_for(command_names())
    for words in commands_in(page):
        assert "--help" in words or parser.parse_args(words).run, words
    for block in blocks(page, "toml"):
        if not re.search(r"(?m)^\[(project|build-system)", block):
            Settings(Home(tmp_path), block)
    for target in re.findall(r"\]\((?!\w+:|#)([^)#\s]+)", page.read_text()):
        assert (page.parent / target).exists(), target


def test_the_commands_for_looking_after_nora_run(appliance, tmp_path):
    nora = appliance("[display]\nport = 0").start()
    commands = [words for name in RUN for words in commands_in(reference.DOCS / name)]
    assert len(commands) > 5
    for words in commands:
        nora.command(*words, cwd=tmp_path)
