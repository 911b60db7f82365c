"""The private Mosquitto: its configuration, credentials and ACLs, made at each start.

`python -m appliance.broker` prepares them, checks the cell, and becomes the broker.
"""

import fcntl
import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, NoReturn

from appliance import apparmor
from appliance.privacy import shut_others_out
from appliance.state import broker_pid
from nora import policy, watchdog
from nora.bus.endpoint import DEFAULT_PORTS, SOCKET, Endpoint, broker_address
from nora.cell import recovery
from nora.errors import BadInput, NoraError
from nora.files import read_text, read_toml
from nora.home import Home
from nora.pairings import Pairings
from surfaces import installed

MAX_PACKET_BYTES = 1_910_000
CONFIGURATION = f"""\
allow_anonymous false
password_file passwords
acl_file acl
persistence false
max_packet_size {MAX_PACKET_BYTES}
max_queued_messages 20000
set_tcp_nodelay true
sys_interval 0
log_dest stderr
log_type error
listener 0 {SOCKET}
"""
# Without a log, which any stranger on the network could fill with TLS errors.
PAIRED_LISTENER = """\
log_dest none
listener {port}
max_connections 200
tls_version tlsv1.3
certfile ../bus.crt
keyfile ../bus.key
"""


class Plan(NamedTuple):
    endpoint: Endpoint
    port: int = DEFAULT_PORTS["mqtts"] + 1


def plan(home: Home) -> Plan:
    """The bus that the settings ask for. Logins that exist are kept."""
    known, paired = Endpoint.find(home).logins, Pairings(home).logins
    members = (name for name in (*policy.RESERVED, *installed()) if name not in paired)
    local = Endpoint({name: known.get(name) or new_password() for name in members})
    if not any(table.casefold() == "bus" for table in read_toml(home.settings)):
        return Plan(local)
    # Every other process waits for this one, and these imports take 200 ms.
    from nora.settings import Settings
    from nora.settings.bus import BusSettings

    wanted = Settings.load(home).of(BusSettings)
    if not wanted.broker:
        return Plan(local, wanted.port)
    trusted = read_text(wanted.ca_file) if wanted.ca_file else ""
    if wanted.ca_file and "BEGIN CERTIFICATE" not in trusted:
        raise BadInput(f"{wanted.ca_file}: this is not a certificate in PEM")
    return Plan(Endpoint(local.logins, *broker_address(wanted.broker), trusted))


def new_password() -> str:
    return secrets.token_urlsafe(18)


def acl(home: Home, endpoint: Endpoint) -> str:
    paired = Pairings(home).logins
    surfaces = [name for name in (*endpoint.logins, *paired) if name not in policy.RESERVED]
    return policy.broker_acl(surfaces, paired)


def passwords(home: Home, endpoint: Endpoint) -> str:
    logins = endpoint.logins | Pairings(home).logins
    return "".join(f"{member}:{password}\n" for member, password in logins.items())


def certificate(home: Home) -> str:
    """The broker's own, in PEM. Paired machines pin it, so it is made once."""
    public, key = home.root / "bus.crt", home.root / "bus.key"
    if not (public.exists() and key.exists()):
        key.touch(0o600)
        options = "-x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=nora"
        files = ["-days", "36500", "-keyout", str(key), "-out", str(public)]
        _run([program("openssl", "openssl"), "req", *options.split(), *files])
    return public.read_text()


def restart(home: Home) -> None:
    """If the broker runs, have it start again: that drops every login that has been revoked."""
    if pid := broker_pid(home):
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGTERM)


def program(name: str, package: str) -> str:
    found = shutil.which(name) or shutil.which(name, path="/usr/sbin:/usr/local/sbin")
    if found is None:
        raise BadInput(f"{name} is not installed. Run: sudo apt install {package}")
    return found


def _run(command: list[str]) -> None:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise NoraError(f"{Path(command[0]).name} failed: {' '.join(done.stderr.split())}")


def _configure(home: Home, wanted: Plan) -> list[str]:
    """Returns the command that starts the broker, from `home.run`."""
    command = [program("mosquitto", "mosquitto"), "-c", "mosquitto.conf"]
    apparmor.check(home, command[0])
    plain, hashed = home.run / "logins", home.run / "passwords"
    logins = passwords(home, wanted.endpoint)
    if not (hashed.exists() and plain.exists() and plain.read_bytes() == logins.encode()):
        plain.unlink(missing_ok=True)
        home.write(hashed, logins)
        _run([program("mosquitto_passwd", "mosquitto"), "-U", str(hashed)])
        with hashed.open() as rewritten:
            os.fsync(rewritten)
        home.write(plain, logins)
    home.write(home.run / "acl", acl(home, wanted.endpoint))
    # Started as root, it would become another user, who cannot read these files.
    configuration = ("user root\n" if os.geteuid() == 0 else "") + CONFIGURATION
    if Pairings(home).machines and _is_free(wanted.port):
        certificate(home)
        configuration += PAIRED_LISTENER.format(port=wanted.port)
    home.write(home.run / "mosquitto.conf", configuration)
    (home.run / SOCKET).unlink(missing_ok=True)
    return command


def _is_free(port: int) -> bool:
    """The room must not lose its Nora because paired machines cannot reach it."""
    try:
        socket.create_server(("", port)).close()
    except OSError as error:
        cure = "Choose another [bus] port, and pair again"
        watchdog.report(
            f"Paired machines cannot use port {port}: {os.strerror(error.errno or 0)}. {cure}"
        )
        return False
    return True


def _serve(home: Home) -> NoReturn:
    home.create()
    shut_others_out(home)
    lock = os.open(home.run / "broker.lock", os.O_RDWR | os.O_CREAT, 0o600)
    fcntl.flock(lock, fcntl.LOCK_EX)
    os.set_inheritable(lock, True)
    os.pwrite(lock, f"{os.getpid():<10}".encode(), 0)
    recovery.ensure_sound(home, thorough=True)
    wanted = plan(home)
    wanted.endpoint.save(home)
    command = ["sleep", "infinity"] if wanted.endpoint.host else _configure(home, wanted)
    watchdog.notify("READY=1")  # The others wait for the socket by themselves.
    os.chdir(home.run)
    os.execvp(command[0], command)


if __name__ == "__main__":
    try:
        _serve(Home())
    except (NoraError, OSError) as error:
        watchdog.report(str(error))
        sys.exit(os.EX_CONFIG)
