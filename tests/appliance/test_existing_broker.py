import getpass
import subprocess

from appliance import broker
from tests.support.appliance import free_port


def test_an_existing_broker_serves_as_the_bus_with_the_printed_acls(appliance, tmp_path):
    port = free_port()
    subprocess.run(
        [
            "openssl",
            "req",
            "-x509",
            "-newkey",
            "ed25519",
            "-nodes",
            "-keyout",
            "key",
            "-out",
            "cert",
            "-subj",
            "/CN=localhost",
            "-addext",
            "subjectAltName=IP:127.0.0.1",
        ],
        cwd=tmp_path,
        check=True,
        capture_output=True,
    )
    bus = f'[bus]\nbroker = "mqtts://127.0.0.1:{port}"\nca_file = "../cert"'
    nora = appliance(f"{bus}\n[display]\nenabled = false")
    assert (
        f"Cannot reach the bus at 127.0.0.1, port {port}"
        in nora.command("doctor", check=False).stdout
    )
    code = nora.command("pair", "nas").stdout
    (tmp_path / "acl").write_text(nora.command("acl").stdout)
    (tmp_path / "passwords").write_text(nora.command("acl", "--logins").stdout)
    subprocess.run(["mosquitto_passwd", "-U", "passwords"], cwd=tmp_path, check=True)
    (tmp_path / "conf").write_text(
        f"user {getpass.getuser()}\nlistener {port} 127.0.0.1\ncertfile cert\nkeyfile key\n"
        "password_file passwords\nacl_file acl\nlog_dest none\n"
    )
    command = [broker.program("mosquitto", "mosquitto"), "-c", "conf"]
    with subprocess.Popen(command, cwd=tmp_path) as existing:
        try:
            nora.start()
            assert "127.0.0.1 is up" in nora.say("is 127.0.0.1 up", wait=True)
            assert not any("mosquitto.conf" in p.cmdline() for p in nora.processes())
            nas = appliance(name="nas")
            nas.command("join", "--no-run", input=code)
            nas.start()
            assert nora.call("nas.usage")
            assert "enforce" not in nora.command("doctor", check=False).stdout
        finally:
            existing.kill()
