"""Keeping the machine's other users out of Nora's files."""

import stat
from contextlib import suppress

from nora.home import Home

# Nora makes these private. A copy by hand, or an archive, may have opened them since.
_PRIVATE = ("run", "cell.*", "display.token*", "bus.json*", "bus.key", "paired.json*")
_OTHERS = stat.S_IRWXG | stat.S_IRWXO


def shut_others_out(home: Home) -> None:
    """The home itself is left as it is, since it may be a folder that is used for more."""
    for path in (path for pattern in _PRIVATE for path in home.root.glob(pattern)):
        with suppress(OSError):
            if (mode := path.stat().st_mode) & _OTHERS:
                path.chmod(mode & ~_OTHERS)
