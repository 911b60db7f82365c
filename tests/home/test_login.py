"""Passwords and TLS, against a real Mosquitto."""

import asyncio
import subprocess

import pytest

from nora.settings.home import HomeSettings
from surfaces.home.broker import Broker
from tests.support.appliance import free_port
from tests.support.household import Household

PASSWORD = "p@ss#1/x"


@pytest.fixture(scope="module")
def secured(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("tls"), free_port()
    certify = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem"
        " -out cert.pem -subj /CN=broker -addext subjectAltName=IP:127.0.0.1"
    )
    subprocess.run(certify.split(), cwd=folder, check=True, capture_output=True)
    subprocess.run(
        ["mosquitto_passwd", "-c", "-b", folder / "logins", "nora", PASSWORD], check=True
    )
    configuration = (
        f"allow_anonymous true\npassword_file {folder}/logins\nlistener {port} 127.0.0.1\n"
        f"certfile {folder}/cert.pem\nkeyfile {folder}/key.pem"
    )
    with Household(folder, configuration=configuration):
        yield port, folder / "cert.pem"


@pytest.mark.parametrize(
    ("password", "trusted", "fault"),
    [
        (PASSWORD, True, ""),
        ("wrong", True, "The home's broker refused my login"),
        (PASSWORD, False, "I don't trust the certificate of the home's broker"),
    ],
)
def test_connecting(secured, password, trusted, fault):
    port, certificate = secured
    url = f"mqtts://nora:{password}@127.0.0.1:{port}"
    settings = HomeSettings(broker=url, ca_file=certificate if trusted else None)

    async def attempt():
        broker = Broker(settings, lambda _: None, lambda: None)
        broker.open(None)
        await asyncio.wait_for(broker.tried.wait(), 20)
        broker.close()
        return broker.fault

    assert asyncio.run(attempt()) == fault
