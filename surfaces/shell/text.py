"""From a terminal's bytes to text."""

import re
from contextlib import suppress

from nora.redaction import redact

ROWS, COLUMNS = 40, 120
_CONTROLS = re.compile(
    r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]{0,500}(?:\x07|\x1b\\)|[ -/]*[0-~])"
    r"|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]"
)


def transcript(data: bytes) -> str:
    """Line by line, without colours. Of a line that was redrawn, only its last form."""
    lines = _CONTROLS.sub("", data.decode(errors="replace")).split("\n")
    return redact("\n".join(line.rstrip().rpartition("\r")[2] for line in lines).strip("\n"))


def last_line(data: bytes) -> str:
    return transcript(data[-2000:]).rpartition("\n")[2].strip()[-200:]


def screen(data: bytes) -> str:
    """What a person would see, also of a program that moves the cursor about."""
    import pyte

    grid = pyte.Screen(COLUMNS, ROWS)
    stream = pyte.ByteStream(grid)
    recent = b"\n".join(data.split(b"\n")[-10 * ROWS :])  # pyte is slow at scrolling.
    for piece in re.split(rb"(?=\x1b)", recent):
        with suppress(TypeError, UnboundLocalError):  # pyte, on parameters it does not expect.
            stream.feed(piece)
    rows = ("".join(grid.buffer[y][x].data for x in range(COLUMNS)) for y in range(ROWS))
    return redact("\n".join(row.rstrip() for row in rows).rstrip())
