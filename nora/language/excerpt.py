"""A file's or a command's text, made fit to be read aloud."""

import re
from collections.abc import Sequence


def excerpt(lines: Sequence[str], most: int = 300) -> str:
    """Each line is a sentence. Past `most` characters it ends at a word, and says so."""
    plain = (" ".join(re.sub(r"^\s*(#+|[-*•]( \[.\])?) ", "", line).split()) for line in lines)
    text = " ".join(line + "." * (line[-1] not in ".?!:,;") for line in plain if line)
    if len(text) <= most:
        return text
    return f"{(text[:most].rpartition(' ')[0] or text[:most]).rstrip('.,;:')}… There is more."
