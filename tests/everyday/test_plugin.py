import re
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples/nora-dice"


def test_the_example_adds_a_skill_and_a_surface(appliance, tmp_path):
    """Its entry points are laid out as pip would, so that the test needs no build tools."""
    project = tomllib.loads((EXAMPLE / "pyproject.toml").read_text())["project"]
    installed = tmp_path / "site/nora_dice-1.0.dist-info"
    installed.mkdir(parents=True)
    (installed / "METADATA").write_text("Name: nora-dice\nVersion: 1.0\n")
    groups = project["entry-points"].items()
    lines = (f"[{group}]\n{name} = {to}\n" for group, each in groups for name, to in each.items())
    (installed / "entry_points.txt").write_text("".join(lines))
    path = {"PYTHONPATH": f"{ROOT}:{EXAMPLE}:{installed.parent}"}
    nora = appliance("[plugins.dice]\nsides = 4", environment=path).start()
    assert re.fullmatch(r"It's a [1-4] out of 4\.", nora.say("roll a die", wait=True))
    assert nora.say("throw a twenty-sided die", wait=True).endswith("out of 20.")
    assert nora.call("dice.roll", sides=2) in (1, 2)
    assert "roll dice" in nora.say("what can you do?")


def test_the_manual_shows_the_example_as_it_is():
    assert (EXAMPLE / "nora_dice.py").read_text() in (ROOT / "docs/plugins.md").read_text()
