"""Who reaches the page, and what a page can do."""

import socket
from http.client import HTTPConnection
from urllib.parse import urlsplit

import psutil
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from nora.bus.wire import Authority, Call
from nora.errors import CallFailed
from tests.support.browser import ANY_PORT, Screen, page_url

NOTE = [{"kind": "text", "text": "hello"}]


def get(url, path="/", **headers):
    connection = HTTPConnection("127.0.0.1", urlsplit(url).port)
    connection.request("GET", path, headers=headers)
    response = connection.getresponse()
    response.text = response.read().decode()
    return response


def refusal(url, **options):
    with pytest.raises(InvalidStatus) as refused, Screen(url, **options):
        pass
    return refused.value.response.status_code


def test_by_default_it_listens_on_loopback_only(running):
    sockets = running.part("surfaces").net_connections("tcp")
    assert [s.laddr.ip for s in sockets if s.status == psutil.CONN_LISTEN] == ["127.0.0.1"]


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:8484", 200),
        ("127.0.0.1", 200),
        ("[::1]:9000", 200),
        ("rebound.example", 403),
        ("localhost.example", 403),
        ("127.0.0.1.example", 403),
        ("192.0.2.7", 403),
        ("[", 403),
        ("", 403),
    ],
)
def test_the_host_header_must_name_this_machine(running, host, status):
    assert get(page_url(running.home), Host=host).status == status


@pytest.mark.parametrize("origin", ["http://other.example", "http://127.0.0.1:1", "null", None])
def test_only_its_own_page_may_open_the_socket(running, origin):
    assert refusal(page_url(running.home), origin=origin) == 403


def test_only_the_page_is_served(running):
    url = page_url(running.home)
    for path in ("/../surface.py", "/index.html", "/page/page.js", "/nora.toml"):
        assert get(url, path).status == 404
    assert "default-src 'none'" in get(url).headers["Content-Security-Policy"]


def test_a_page_cannot_name_an_effector(running, client):
    with Screen(page_url(running.home)) as screen:
        screen.send("press", "display.put")
        assert screen.until(lambda view: view.get("notice")) == "That button is no longer there"
        screen.send("call", "display.put")
        with pytest.raises(ConnectionClosed):
            screen.until(lambda _: False)
    assert "Traceback" not in running.log


@pytest.mark.parametrize(
    ("widget", "cause"),
    [
        ({"kind": "table", "source": "secret/voice/pin"}, "source"),
        ({"kind": "table"}, "needs source or data"),
        ({"kind": "pie", "data": [1]}, "kind"),
        ({"kind": "control", "effector": "kettle.boil"}, "no effector kettle.boil"),
        ({"kind": "text", "text": "x" * 300_000}, "200,000 bytes"),
        (
            {
                "kind": "table",
                "data": [1],
                "rules": [{"when": {"column": "a", "value": 1}, "colour": "url(x)"}],
            },
            "colour",
        ),
    ],
)
def test_a_bad_widget_is_refused_with_its_cause(client, widget, cause):
    with pytest.raises(CallFailed, match=cause):
        client.call("display.put", title="Bad", widgets=[widget])
    assert client.call("display.boards") == []


def test_a_models_board_has_only_the_models_authority(client):
    limited = Authority(["display.put", "network.ping"], hosts=[])
    for widget, cause in [
        (
            {"kind": "image", "effector": "network.ping", "args": {"host": "127.0.0.2"}},
            "not a host",
        ),
        ({"kind": "control", "effector": "display.remove", "args": {"id": "b1"}}, "not allowed"),
        ({"kind": "control", "title": "Lights", "text": "yes"}, "needs an effector"),
    ]:
        with pytest.raises(CallFailed, match=cause):
            client.run(Call("display.put", {"title": "T", "widgets": [widget]}, authority=limited))


def test_a_picture_never_changes_anything(running, client):
    kept = client.call("display.put", title="Kept", widgets=NOTE)
    widget = {"kind": "image", "effector": "display.remove", "args": {"id": kept["id"]}}
    client.call("display.put", title="Picture", widgets=[widget])
    with Screen(page_url(running.home)) as screen:
        assert "changes things" in screen.until(
            lambda view: view["board"]["widgets"][0].get("fault")
        )
    assert kept in client.call("display.boards")


def test_a_control_needs_the_same_yes_as_the_voice(appliance, tmp_path):
    mark = tmp_path / "pressed"
    nora = appliance(f"{ANY_PORT}[shell.commands]\nmark = 'touch {mark}'\n").start()
    widget = {"kind": "control", "effector": "shell.command", "args": {"name": "mark"}}
    nora.call("display.put", title="Buttons", widgets=[widget])
    with Screen(page_url(nora.home)) as screen:
        button = screen.until(lambda view: view["board"]["widgets"][0]["key"])
        for answer, made in (("stop", False), ("yes", True)):
            screen.send("press", button)
            assert "mark" in screen.until(lambda view: view["question"])["text"]
            assert not mark.exists()
            if answer == "stop":
                screen.send("stop", screen.view["goals"][0]["id"])
            else:
                screen.send("say", answer)
            screen.until(lambda view: not view["goals"])
            assert mark.exists() == made


def test_a_taken_port_is_reported_once_and_nora_still_works(appliance):
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = other.getsockname()[1]
        nora = appliance(f"[display]\nport = {port}\n").start()
    assert nora.call("display.put", title="Note", widgets=NOTE)["id"]
    assert f"port {port} cannot be used" in nora.say("show the note board")
    assert "already in use" in nora.command("display", check=False).stderr
    assert nora.log.count(f"port {port} cannot be used") == 1


def test_on_the_lan_every_screen_needs_the_token(appliance):
    nora = appliance(f'{ANY_PORT}lan = true\nnames = ["Hall.example"]\n').start()
    link, *code = nora.command("display").stdout.splitlines()
    assert len(code) > 15 and "█" in code[5]
    url, query = f"http://127.0.0.1:{urlsplit(link).port}/", urlsplit(link).query
    for path in ("/", "/page.js", "/?token=", "/?token=wrong", "/?token=%C3%A9"):
        assert get(url, path).status == 401
    assert refusal(url) == 401

    welcome = get(url, f"/?{query}")
    assert (welcome.status, welcome.headers["Location"]) == (303, "/")
    assert "HttpOnly" in welcome.headers["Set-Cookie"]
    cookie = {"Cookie": 'odd="a; ' + welcome.headers["Set-Cookie"].partition(";")[0]}
    for host, status in (("hall.example", 200), ("192.0.2.7:8484", 200), ("other.example", 403)):
        assert get(url, Host=host, **cookie).status == status
    assert refusal(url, additional_headers=cookie, origin="http://other.example") == 403

    token = query.removeprefix("token=")
    assert token not in nora.command("dump").stdout + nora.log + get(url, **cookie).text
    assert (nora.home / "display.token").stat().st_mode & 0o077 == 0
    with Screen(url, additional_headers=cookie) as screen:
        screen.until(lambda view: view["state"])
        assert token not in nora.command("display", "--new-token").stdout
        nora.say("what time is it")
        with pytest.raises(ConnectionClosed):
            screen.until(lambda view: view["conversation"])
    assert get(url, **cookie).status == 401
