"""Real faults on the hosts of a test network, through a real Nora."""

import ssl
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.support.appliance import Appliance, eventually
from tests.support.network import Lan
from tests.support.web_cameras import web_server

OUTSIDE = "10.78.0.1"
SETTINGS = f"""[network]
timeout = 0.7
watch_every = 0.2
outside = ["{OUTSIDE}"]
outside_name = "outside.test"
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Lan() as lan:
        nas, shy, flaky = lan.add("nas", mac="00:11:32:00:00:01"), lan.add("shy"), lan.add("flaky")
        world = lan.add("world")
        world.ip(f"addr add {OUTSIDE}/32 dev lo")
        lan.router.ip(f"route add {OUTSIDE} via {world.address}")
        lan.router.run("sh", "-c", "echo 1 > /proc/sys/net/ipv4/ip_forward")
        lan.names |= {"nas.test": nas.address, "outside.test": OUTSIDE}
        shy.drop("ip protocol icmp", "tcp dport != 22")
        lan.listen(shy, 22)
        hosts = f"""name,address
NAS,{nas.address}
media server,nas.test
laptop,{shy.address}
flaky box,{flaky.address}
printer,{lan.unused}
ghost,ghost.test
dashboard,http://{nas.address}:8123/
"""
        home = tmp_path_factory.mktemp("site") / "home"
        with (
            Appliance(home, SETTINGS, {"hosts.csv": hosts}, prefix=lan.prefix) as nora,
            nora.start().client() as client,
        ):
            yield SimpleNamespace(
                **{"lan": lan, "nora": nora, "nas": nas, "flaky": flaky, "world": world},
                ask=lambda text: client.say(text, wait=True),
            )


@contextmanager
def dropping(machine, *matches):
    machine.drop(*matches)
    try:
        yield
    finally:
        machine.drop()


@pytest.mark.parametrize("icmp", [True, False])
def test_up_and_down_with_and_without_icmp(site, icmp):
    site.lan.nora.allow_ping(icmp)
    try:
        assert site.ask("Is the NAS up?") == "The NAS is up."
        found = {s["name"]: s["verdict"] for s in site.nora.call("network.check")}
    finally:
        site.lan.nora.allow_ping()
    assert found == dict.fromkeys(["NAS", "media server", "laptop", "flaky box"], "up") | {
        "printer": "down",
        "ghost": "unresolved",
        "dashboard": "port closed",
    }


def test_a_host_that_answers_only_ping_is_up(site):
    with dropping(site.flaky, "ip protocol tcp"):
        assert site.nora.call("network.ping", host="Flaky Box")["detail"] == "it answers ping"


def test_addresses_are_given_and_understood_aloud(site):
    assert site.ask("what's the address of the media server").endswith(f"{site.nas.address}.")
    assert site.ask("is ten dot seventy seven dot zero dot one up") == "10.77.0.1 is up."
    assert site.ask("what is your IP address") == f"I am at {site.lan.nora.address}."


def test_her_own_faults_are_named_once_and_no_host_is_called_down(site):
    with site.lan.cable_pulled():
        assert site.ask("check the hosts").startswith(
            "I can't tell about 7 hosts: my own network link is down. My last report was "
        )
        assert site.ask("is the internet down?").startswith("My own network link is down")
    eventually(lambda: site.ask("is the NAS up") == "The NAS is up.")
    with dropping(site.lan.router, "udp dport 53"):
        assert "my name lookups are failing" in site.ask("is the media server up")


@pytest.mark.parametrize(
    ("machine", "match", "layer", "words"),
    [
        ("router", "udp dport 9", None, "The internet is up."),
        ("router", "ip protocol != udp", None, "The internet is up."),
        ("router", "udp dport 53", "dns", "DNS is failing"),
        ("world", f"ip daddr {OUTSIDE}", "outside", "The internet is down beyond the router"),
    ],
)
def test_the_first_failing_layer_is_named(site, machine, match, layer, words):
    with dropping(site.world if machine == "world" else site.lan.router, match):
        assert site.ask("is the internet down?").startswith(words)
    assert site.nora.dump()["keys"]["world/network/internet"]["value"]["layer"] == layer


def test_the_internet_can_be_watched(site):
    with dropping(site.world, f"ip daddr {OUTSIDE}"):
        site.nora.say("tell me when the internet is back")
        eventually(lambda: "nothing beyond the router" in site.nora.say("how is it going"))
    eventually(lambda: "The internet is back up." in site.nora.conversation("nora"))


def test_a_dead_or_missing_gateway_is_named(site):
    site.lan.nora.ip(f"route replace default via {site.lan.unused}")
    try:
        assert f"the router at {site.lan.unused} doesn't answer" in site.ask("are we online")
        site.lan.nora.ip("route del default")
        assert "no gateway" in site.ask("is the internet working")
        assert "no route" in site.ask(f"is {OUTSIDE} up")
    finally:
        site.lan.nora.ip("route replace default via 10.77.0.1")


def test_ports_are_open_closed_or_blocked(site):
    assert site.ask("is port twenty two open on the laptop") == "Port 22 on the laptop is open."
    assert site.ask("is port 23 open on the laptop").endswith("is blocked.")
    assert site.ask("check port 23 on the NAS") == "Port 23 on the NAS is closed."
    assert site.ask("check port 23 on the printer").endswith("it doesn't answer.")


def test_loss_is_counted(site):
    assert site.ask("what's the latency to the NAS").endswith("with no loss.")
    with dropping(site.flaky, "icmp type echo-request numgen inc mod 4 0"):
        assert "25 percent loss" in site.ask("is there any packet loss to the flaky box")
    assert site.nora.call("network.quality", host="laptop")["by"] == "port 22"


def certified(folder, days):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=nas.test")
    valid = now - timedelta(days=400), now + timedelta(days=days)
    certificate = x509.CertificateBuilder(name, name, key.public_key(), 1, *valid)
    pem = serialization.Encoding.PEM
    (folder / "pem").write_bytes(
        certificate.sign(key, hashes.SHA256()).public_bytes(pem)
        + key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "pem")
    return context


def test_http_status_and_certificate_expiry(site, tmp_path):
    with (
        site.nas.inside(),
        web_server(80, front_status=502),
        web_server(443, tls=certified(tmp_path, 30)),
        web_server(8443, tls=certified(tmp_path, -3)),
    ):
        assert "error 502" in site.ask("is the web server on the NAS working")
        assert "status 200" in site.ask("what is the HTTP status of the NAS on port 443")
        soon = site.nora.call("network.certificate", host="NAS")
        assert soon["expires_at"] == pytest.approx(datetime.now().timestamp() + 30 * 86400, abs=99)
        assert not soon["trusted"]
        assert "expired" in site.ask("check the certificate on the NAS on port 8443")
        assert "doesn't speak TLS" in site.ask("check the certificate on the NAS on port 80")


def test_a_scan_gives_names_and_vendors_and_then_what_is_new(site):
    assert "first scan" in site.ask("what's new on the network?")
    stranger = site.lan.add("stranger", mac="b8:27:eb:00:00:02")
    stranger.drop("ip protocol != 0")
    site.lan.names["octopi.test"] = stranger.address
    answer = site.ask("is there anything new on the network?")
    assert "1 new device: the octopi from Raspberry Pi Foundation" in answer
    scanned = site.nora.dump()["keys"]["world/network/scan"]["value"]
    vendors = {device["address"]: device["vendor"] for device in scanned}
    assert vendors[site.nas.address].startswith("Synology")
    assert len(vendors) == 6


def test_a_watch_outlives_a_restart_and_the_outage_is_dated(site, appliance):
    box = site.flaky
    files = {"hosts.csv": f"name,address\nNAS,{box.address}\n"}
    nora = appliance(SETTINGS, files, prefix=site.lan.prefix).start()
    assert nora.say("tell me when the NAS is back", wait=True).endswith("The NAS is already up.")
    with dropping(box, "ip protocol != 0"):
        assert nora.say("tell me when the NAS is back") == "I'll tell you when the NAS is back."
        eventually(lambda: "doesn't answer" in nora.say("how is it going"))
        answer = nora.restart().say("how long has the NAS been down?", wait=True)
        assert "the NAS has been down for" in answer
        assert "I last saw it up" in answer
        assert nora.goals()[1]["status"] == "waiting"
    eventually(lambda: "The NAS is back up." in nora.conversation("nora"))
