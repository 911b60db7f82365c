import ast
import subprocess
import sys
import tomllib
import zipfile
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]
PACKAGES = ["nora", "device", "supervisor", "surfaces", "appliance"]
SPEECH = {"ctranslate2", "onnxruntime", "piper-tts", "pyaudio", "hassil", "openai", "numpy"}


def project(folder):
    return tomllib.loads((ROOT / folder / "pyproject.toml").read_text())["project"]


def names(requirements):
    return {canonicalize_name(Requirement(line).name) for line in requirements}


def distributions(modules):
    known = packages_distributions()
    outside = {module.partition(".")[0] for module in modules} - {*PACKAGES, "tests", "benchmarks"}
    outside -= {*sys.stdlib_module_names, "pydantic_core"}
    return {canonicalize_name(known.get(module, [module])[0]) for module in outside}


def imported_by(folders):
    for path in (path for folder in folders for path in (ROOT / folder).rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module


def test_what_the_code_imports_is_declared_and_pinned():
    whole = project(".")
    declared = names(whole["dependencies"])
    for_tests = declared | names(whole["optional-dependencies"]["dev"])
    assert distributions(imported_by(PACKAGES)) - declared == set()
    assert distributions(imported_by(["tests", "benchmarks"])) - for_tests == set()
    assert for_tests - names((ROOT / "constraints.txt").read_text().split()) == {"pip"}


def test_a_paired_machine_needs_no_speech_package():
    remote, whole = project("remote"), project(".")
    assert remote["version"] == whole["version"]
    assert set(remote["dependencies"]) <= set(whole["dependencies"])
    served = [f"surfaces/{name}" for name in ("shell", "cameras", "display")]
    declared = names(remote["dependencies"])
    assert distributions(imported_by(served)) - declared == set() and not declared & SPEECH
    modules = ", ".join(f"{folder.replace('/', '.')}.surface" for folder in served)
    script = f"import sys, {modules}, nora.settings as s; s.sections(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not distributions(loaded) & SPEECH


@pytest.mark.parametrize(
    ("folder", "packages"), [(".", PACKAGES), ("remote", ["nora", "surfaces", "appliance"])]
)
def test_a_wheel_holds_every_file_of_its_packages(tmp_path, folder, packages):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT / folder, check=True, capture_output=True)
    files = [path for name in [*packages, "appliance/units"] for path in (ROOT / name).rglob("*")]
    wanted = {str(p.relative_to(ROOT)) for p in files if p.is_file() and p.suffix != ".pyc"}
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert wanted - set(wheel.namelist()) == set()
    assert "appliance/units/nora.target" in wanted
