"""A wall clock that a test can set, for every process of a running Nora."""

from pathlib import Path

JUMPING_CLOCK = """import pathlib, time
real, offset = time.time, pathlib.Path(__file__).with_name("offset")
time.time = lambda: real() + float(offset.readlink().name)
"""


def jumping_clock(folder):
    """A function that sets Nora's wall clock ahead, and the environment in which it does."""

    def set_ahead(seconds):
        (folder / "next").symlink_to(str(seconds))
        (folder / "next").replace(folder / "offset")

    (folder / "sitecustomize.py").write_text(JUMPING_CLOCK)
    set_ahead(0)
    return set_ahead, {"PYTHONPATH": f"{folder}:{Path(__file__).parents[2]}"}
