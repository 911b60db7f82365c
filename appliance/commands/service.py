"""Have systemd start Nora at boot and keep it running, or stop doing so.

sudo .venv/bin/nora service install
sudo .venv/bin/nora service uninstall
"""

import os
import pwd
import re
import subprocess
import sys
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from pathlib import Path

import appliance
from appliance import apparmor
from appliance.state import broker_pid
from nora.bus.endpoint import Endpoint
from nora.errors import BadInput, NoraError
from nora.home import Home
from nora.settings import Settings

TEMPLATES = Path(appliance.__file__).with_name("units")
UNITS, SECRETS = "etc/systemd/system", "etc/nora/secrets"
TARGET, ON_A_PAIRED_MACHINE = "nora.target", ["nora-surfaces.service"]


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("action", choices=["install", "uninstall"])
    parser.add_argument("--user", help="who runs Nora; default: whoever ran sudo")
    parser.add_argument("--home", type=Path, help="NORA_HOME; default: that user's")
    parser.add_argument("--root", type=Path, help="only write the files, under this folder")


def run(args: Namespace) -> None:
    if args.root is None:
        if not Path("/run/systemd/system").is_dir():
            raise BadInput("This machine was not started by systemd. Use `nora run` instead")
        if os.geteuid() != 0:
            raise BadInput(f"This needs root. Run: sudo {sys.argv[0]} service {args.action}")
    (_install if args.action == "install" else _uninstall)(args, args.root or Path("/"))


def _install(args: Namespace, root: Path) -> None:
    user = _account(args.user or os.environ.get("SUDO_USER"))
    home = Home(args.home or os.environ.get("NORA_HOME") or Path(user.pw_dir, ".local/share/nora"))
    if args.root is None:
        if not home.root.is_dir() or home.root.stat().st_uid != user.pw_uid:
            raise BadInput(
                f"{user.pw_name} has no Nora in {home.root}. As that user, run: nora init"
            )
        if broker_pid(home) and not (root / UNITS / TARGET).exists():
            raise BadInput("`nora run` is running. Stop it first")
    Settings.load(home)
    services = sorted(path.name for path in TEMPLATES.glob("*.service"))
    wanted = ON_A_PAIRED_MACHINE if Endpoint.find(home).machine else services
    values = {
        "USER": user.pw_name,
        "PYTHON": f'"{_escaped(sys.executable)}"',
        "HOME": f'"{_escaped(home.root)}"',
        "HOME_PATH": _escaped(home.root),
        "SERVICES": " ".join(wanted),
    }
    for name in _file_names():
        unit = root / UNITS / name
        if name in services and name not in wanted:
            unit.unlink(missing_ok=True)
            continue
        unit.parent.mkdir(parents=True, exist_ok=True)
        unit.write_text(
            re.sub("@([A-Z_]+)@", lambda m: values[m[1]], (TEMPLATES / name).read_text())
        )
    (root / SECRETS).mkdir(mode=0o700, parents=True, exist_ok=True)
    if wanted == services and apparmor.add_our_rules(root):
        print(f"Let Mosquitto into Nora's home, with rules in /{apparmor.ADDITIONS}.")
        if args.root is None:
            with suppress(FileNotFoundError):  # AppArmor has been removed, and left its profile.
                subprocess.run(apparmor.RELOAD, check=False)
    if args.root is None:
        _systemctl("daemon-reload")
        _systemctl("enable", TARGET)
        _systemctl("restart", TARGET)
    print(f"Installed {TARGET} for {user.pw_name}, with its home in {home.root}.")
    print(f"Keys go in /{SECRETS}, a file each. To see how Nora is, run: nora status")


def _uninstall(args: Namespace, root: Path) -> None:
    if not (root / UNITS / TARGET).exists():
        raise BadInput("The service is not installed")
    if args.root is None:
        _systemctl("disable", "--now", TARGET)
    for name in _file_names():
        (root / UNITS / name).unlink(missing_ok=True)
    if args.root is None:
        _systemctl("daemon-reload")
    print(f"Removed the service. Nora's home and /{SECRETS} are as they were.")


def _file_names() -> list[str]:
    return [str(path.relative_to(TEMPLATES)) for path in TEMPLATES.rglob("*") if path.is_file()]


def _account(name: str | None) -> pwd.struct_passwd:
    try:
        user = pwd.getpwnam(name or "root")
    except KeyError:
        raise BadInput(f"There is no user called {name}") from None
    if user.pw_uid == 0:
        raise BadInput("The service does not run as root. Name an ordinary user with --user")
    return user


def _escaped(path: Path | str) -> str:
    if not str(path).isprintable() or re.search(r"""["'\\$]""", str(path)):
        raise BadInput(f"{path!s}: systemd cannot take a path with quotes, backslashes or $")
    return str(path).replace("%", "%%")


def _systemctl(*words: str) -> None:
    if subprocess.run(["systemctl", *words], check=False).returncode:
        raise NoraError(f"systemctl {words[0]} failed. For the cause, run: journalctl -u 'nora-*'")
