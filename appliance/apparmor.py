"""Ubuntu's AppArmor profile lets Mosquitto read only /etc/mosquitto, and so not Nora's home."""

import subprocess
from pathlib import Path
from tempfile import NamedTemporaryFile

from nora.errors import NoraError
from nora.home import Home

RULES = Path(__file__).with_name("mosquitto.apparmor")
PROFILE, ADDITIONS = "etc/apparmor.d/mosquitto", "etc/apparmor.d/local/mosquitto"
RELOAD = ["apparmor_parser", "-r", f"/{PROFILE}"]
ROOT = Path("/")


def check(home: Home, mosquitto: str) -> None:
    """By trial, since only root can see whether the profile is in force."""
    if not _lacks_our_rules(ROOT):
        return
    with NamedTemporaryFile("w", dir=home.run) as trial:
        print("no_such_setting", file=trial, flush=True)  # It exits either way.
        done = subprocess.run([mosquitto, "-c", trial.name], capture_output=True, check=False)
    if b"Unable to open config file" in done.stderr + done.stdout:
        raise NoraError(
            "AppArmor keeps Mosquitto out of Nora's home. To let it in, run: "
            f"sudo tee -a /{ADDITIONS} <'{RULES}' && sudo {' '.join(RELOAD)}"
        )


def add_our_rules(root: Path) -> bool:
    """Whether they were needed. The profile must then be reloaded."""
    if needed := _lacks_our_rules(root):
        (root / ADDITIONS).parent.mkdir(exist_ok=True)
        with (root / ADDITIONS).open("a") as additions:
            additions.write(f"\n{RULES.read_text()}")
    return needed


def _lacks_our_rules(root: Path) -> bool:
    additions = root / ADDITIONS
    return (root / PROFILE).exists() and not (
        additions.exists() and RULES.read_bytes() in additions.read_bytes()
    )
