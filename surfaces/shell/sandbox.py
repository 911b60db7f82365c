"""The bubblewrap sandbox. It starts empty, so whatever is not named here cannot be seen."""

import asyncio
import os
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from nora.home import Home

MIB = 1 << 20
SCRATCH_MIB = 64
MOST_PROCESSES = 128
NOBODY = 65534
ENVIRONMENT = {
    "PATH": "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin",
    "HOME": "/tmp",
    "LANG": "C.UTF-8",
}
_PROGRAMS = [Path(name) for name in ("/usr", "/bin", "/sbin", "/lib", "/lib64")]
_FROM_ETC = ("alternatives", "group", "ld.so.cache", "localtime", "os-release", "passwd")
# By what bubblewrap prints. The first is openat2, which systemd's RestrictSUIDSGID= takes away.
_CURES = {
    "Function not implemented": "renew the service's units: sudo nora service install",
    "Unknown option": "install bubblewrap 0.8 or later",
    "": "let bubblewrap make user namespaces, as docs/shell.md describes",
}


def secret_folders(home: Home) -> list[Path]:
    """Never shown, even inside a folder that is."""
    credentials = os.environ.get("CREDENTIALS_DIRECTORY") or home.run
    root, *others = (Path(folder).resolve() for folder in (home.root, home.run, credentials))
    return [root, *(folder for folder in others if not folder.is_relative_to(root))]


def command(
    program: Sequence[str],
    memory_mib: int,
    secret: Sequence[Path],
    folders: Sequence[Path] = (),
    processes: int = MOST_PROCESSES,
) -> list[str]:
    """`program`, wrapped. Start it with ENVIRONMENT: bwrap's own can be read from inside."""
    words = ["bwrap", "--die-with-parent", "--cap-drop", "ALL"]
    words += [f"--unshare-{kind}" for kind in ("ipc", "pid", "net", "uts", "cgroup-try")]
    words += ["--proc", "/proc", "--dev", "/dev", "--remount-ro", "/dev"]
    words += ["--perms", "1777", "--size", str(SCRATCH_MIB * MIB), "--tmpfs", "/tmp"]
    words += _mounts(folders, secret)
    words += ["--remount-ro", "/", "--chdir", "/tmp"]
    if os.geteuid() == 0:
        # Root would be exempt from the limit on processes, and would own every file it is shown.
        words += ["--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID", "setpriv"]
        words += [f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups", "--inh-caps=-all"]
    else:
        words += ["--unshare-user", "--disable-userns"]
    # Speech comes first: for the processor, and when the kernel must kill something for memory.
    words += ["nice", "-n", "10", "prlimit", f"--as={memory_mib * MIB}", f"--nproc={processes}"]
    return [*words, "--core=0", "choom", "-n", "1000", "--", *program]


class Obstacle(NamedTuple):
    cause: str
    cure: str

    def refusal(self, what: str) -> str:
        return f"{what} only in a sandbox, and {self.cause}. To mend that, {self.cure}"


async def obstacle() -> Obstacle | None:
    """Why no sandbox can be made on this machine, if that is so."""
    if not shutil.which("bwrap", path=ENVIRONMENT["PATH"]):
        return Obstacle("bubblewrap is missing", "run: sudo apt install bubblewrap")
    trial = await asyncio.to_thread(
        subprocess.run, command(["true"], 64, []), env=ENVIRONMENT, capture_output=True
    )
    if trial.returncode == 0:
        return None
    complaint = " ".join(trial.stderr.decode(errors="replace").split()).rstrip(".")
    cure = next(cure for sign, cure in _CURES.items() if sign in complaint)
    return Obstacle(f"bubblewrap failed: {complaint}", cure)


def _mounts(folders: Sequence[Path], secret: Sequence[Path]) -> list[str]:
    present = [folder.resolve() for folder in folders if os.access(folder, os.R_OK | os.X_OK)]
    shown = [*_PROGRAMS, *(Path("/etc", name) for name in _FROM_ETC), *present]
    # Not the ._ files that a Mac leaves beside each one: they could be more than bwrap takes.
    dotted = [p for folder in present for p in folder.glob(".[!_]*") if not p.is_symlink()]
    covered = [
        path
        for path in (*secret, *dotted)
        if path.exists() and path not in present and any(map(path.is_relative_to, shown))
    ]
    words, emptied = [], []
    for path in sorted({*shown, *covered}):  # A folder sorts before what is inside it.
        if path in shown:
            # Left to itself, bwrap makes parents that only the user who starts it may enter.
            words += [word for parent in path.parents[-2::-1] for word in ("--dir", str(parent))]
            words += ["--ro-bind-try", str(path), str(path)]
        elif path.is_dir():
            words += ["--tmpfs", str(path)]
            emptied += ["--remount-ro", str(path)]
        else:
            words += ["--ro-bind", "/dev/null", str(path)]
    return words + emptied
