"""What newer systems do differently: Python 3.13's certificates, and Ubuntu's AppArmor."""

import socket
import ssl
from urllib.parse import urlsplit

import pytest

from appliance import apparmor, broker
from nora.bus import link
from nora.bus.endpoint import Endpoint
from nora.errors import NoraError
from nora.home import Home
from tests.support.tls import authority, certificate, file_server


@pytest.fixture
def strict(monkeypatch):
    """The defaults of Python 3.13, on any Python."""

    def create(*args, usual=ssl.create_default_context, **options):
        context = usual(*args, **options)
        context.verify_flags |= ssl.VERIFY_X509_STRICT | ssl.VERIFY_X509_PARTIAL_CHAIN
        return context

    monkeypatch.setattr(ssl, "create_default_context", create)


def greet(context, folder, shown):
    with (
        file_server(folder, shown) as url,
        socket.create_connection(("127.0.0.1", urlsplit(url).port)) as plain,
        context.wrap_socket(plain, server_hostname="127.0.0.1") as secured,
    ):
        return secured.version()


def test_a_pairing_holds_under_strict_defaults_and_for_no_other_broker(strict, tmp_path):
    pinned = Endpoint({}, tls=True, trusted=broker.certificate(Home(tmp_path)), pinned=True)
    own = tmp_path / "bus.crt", tmp_path / "bus.key"
    assert greet(link._tls(pinned), tmp_path, own) == "TLSv1.3"
    with pytest.raises(ssl.SSLCertVerificationError):
        greet(link._tls(pinned), tmp_path, certificate(authority(tmp_path), "nora"))


def test_an_owners_authority_is_trusted_under_strict_defaults(strict, tmp_path):
    shown = certificate(issuer := authority(tmp_path), "broker")
    with pytest.raises(ssl.SSLCertVerificationError, match="key usage"):
        greet(ssl.create_default_context(cafile=issuer), tmp_path, shown)
    context = link._tls(Endpoint({}, tls=True, trusted=issuer.read_text()))
    assert greet(context, tmp_path, shown) == "TLSv1.3"
    with pytest.raises(ssl.SSLCertVerificationError, match="mismatch"):
        greet(context, tmp_path, certificate(issuer, "other", "DNS:other.example"))


def test_a_confined_mosquitto_is_named_and_the_service_lets_it_in(appliance, tmp_path, monkeypatch):
    nora, mosquitto = appliance(), broker.program("mosquitto", "mosquitto")
    (home := Home(nora.home)).create()
    (additions := tmp_path / apparmor.ADDITIONS).parent.mkdir(parents=True)
    additions.write_text("/srv/theirs r,")
    (tmp_path / apparmor.PROFILE).touch()
    monkeypatch.setattr(apparmor, "ROOT", tmp_path)
    apparmor.check(home, mosquitto)  # The profile is there, but not in force.

    (confined := tmp_path / "confined").write_text(f'#!/bin/sh\nexec {mosquitto} -c "$2.denied"')
    confined.chmod(0o755)
    with pytest.raises(NoraError, match=r"AppArmor keeps Mosquitto out.*sudo apparmor_parser -r"):
        apparmor.check(home, str(confined))
    for _ in range(2):
        nora.command("service", "install", "--user", "nobody", "--root", tmp_path)
    assert additions.read_text() == f"/srv/theirs r,\n{apparmor.RULES.read_text()}"
