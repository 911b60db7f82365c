"""The private Mosquitto: its configuration, credentials and ACLs, made afresh at each start."""

import os
import secrets
import shutil
import subprocess
from collections.abc import Collection
from pathlib import Path

from nora import policy
from nora.bus.link import SOCKET
from nora.bus.wire import MAX_PAYLOAD_BYTES
from nora.errors import BadInput
from nora.home import Home

CONFIGURATION = f"""\
listener 0 {SOCKET}
allow_anonymous false
password_file passwords
acl_file acl
persistence false
max_packet_size {MAX_PAYLOAD_BYTES + 10_000}
max_queued_messages 20000
sys_interval 0
log_dest stderr
log_type error
"""


def prepare(home: Home, surfaces: Collection[str]) -> list[str]:
    """Returns the command that starts the broker, from `home.run`."""
    logins = {member: secrets.token_urlsafe(24) for member in (*policy.CORE, *surfaces)}
    for member, secret in logins.items():
        _write_private(home.credential(member), secret)
    _write_private(home.run / "passwords", "".join(f"{m}:{s}\n" for m, s in logins.items()))
    subprocess.run([_program("mosquitto_passwd"), "-U", "passwords"], cwd=home.run, check=True)
    _write_private(home.run / "acl", policy.broker_acl(surfaces))
    # Started as root, it would become another user, who cannot read these files.
    user = "user root\n" if os.geteuid() == 0 else ""
    _write_private(home.run / "mosquitto.conf", user + CONFIGURATION)
    (home.run / SOCKET).unlink(missing_ok=True)
    return [_program("mosquitto"), "-c", "mosquitto.conf"]


def _program(name: str) -> str:
    found = shutil.which(name) or shutil.which(name, path="/usr/sbin:/usr/local/sbin")
    if found is None:
        raise BadInput(f"{name} is not installed. Run: sudo apt install mosquitto")
    return found


def _write_private(path: Path, text: str) -> None:
    path.touch(0o600)
    path.write_text(text)
