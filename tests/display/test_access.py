"""Who reaches the page, and what a page can do."""

import socket
import threading
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import psutil
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from nora.bus.wire import Authority, Call
from nora.errors import CallFailed
from tests.support.appliance import eventually, free_port
from tests.support.browser import ANY_PORT, Screen, page_url, texts

NOTE = [{"kind": "text", "text": "hello"}]


def get(url, path="/", **headers):
    connection = HTTPConnection("127.0.0.1", urlsplit(url).port)
    connection.request("GET", f"{path}?{urlsplit(url).query}", headers=headers)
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


def test_without_the_token_nothing_is_shown_or_taken_even_on_loopback(running, client):
    client.say("remember that the gate code is marzipan")
    link = running.command("display").stdout.splitlines()[0]
    bare, _, token = link.partition("?token=")
    assert "marzipan" in get(link).text and "Set-Cookie" not in get(link).headers
    for url in (bare, f"{bare}?token=", f"{bare}?token={token[:-1]}", f"{bare}?token=%C3%A9"):
        door = get(url, Cookie="nora-0=")
        assert door.status == refusal(url) == 401
        assert "nora display" in door.text and "marzipan" not in door.text
    told = (running.command(name, check=False).stdout for name in ("dump", "status", "trace"))
    assert token not in "".join(told) + running.log + get(link).text
    assert not any(token.encode() in path.read_bytes() for path in running.home.glob("cell.db*"))


def _is_on_the_page(browser, words):
    return words in str(texts(browser, "#conversation"))


def test_a_browser_keeps_the_token_and_shows_it_to_no_other_port(browser, running, client):
    heard = []

    class Neighbour(BaseHTTPRequestHandler):
        def do_GET(self):
            heard.append(str(self.headers))
            self.send_error(404)

    bare, _, token = (link := page_url(running.home)).partition("?token=")
    browser.get(link)
    assert browser.current_url == bare
    with ThreadingHTTPServer(("127.0.0.1", 0), Neighbour) as other:
        threading.Thread(target=other.serve_forever, args=[0.02]).start()
        browser.get(f"http://127.0.0.1:{other.server_port}/")
        other.shutdown()
    assert heard and token not in str(heard)
    assert browser.execute_script("return localStorage.length") == 0

    for number, again in enumerate((bare, f"{bare}?token=mistyped")):
        browser.get(again)
        eventually(lambda: texts(browser, "#state"))
        client.say(words := f"what is {number} plus 1")
        eventually(partial(_is_on_the_page, browser, words))
    running.command("display", "--new-token")
    browser.get(bare)
    eventually(lambda: browser.execute_script("return localStorage.length") == 0)
    assert texts(browser, "code") == ["nora display"]


def test_a_screenshot_keeps_the_token_out_of_every_argument(browser, running, client):
    client.call("display.put", title="Note", widgets=NOTE)
    token, seen = page_url(running.home).partition("?token=")[2], set()
    surfaces = running.part("surfaces")
    with ThreadPoolExecutor() as pool:
        taking = pool.submit(client.call, "display.screenshot")
        while not wait([taking], 0.05).done:
            seen |= {str(child.as_dict(["cmdline"])) for child in surfaces.children()}
    assert taking.result()["image"].startswith("data:image/png")
    assert "--headless" in str(seen) and token not in str(seen)


def test_on_the_lan_an_earlier_token_and_cookie_work_until_a_new_one_is_made(appliance):
    port, token = free_port(), "made-by-the-last-release"
    settings = f'[display]\nport = {port}\nlan = true\nnames = ["Hall.example"]\n'
    nora = appliance(settings, {"display.token": token})
    nora.command("goals")
    for path in (nora.home, *nora.home.iterdir()):  # As after a copy by hand.
        path.chmod(0o755)
    link, *code = nora.start().command("display").stdout.splitlines()
    assert link == f"http://Hall.example:{port}/?token={token}"
    assert len(code) > 15 and "█" in code[5]
    open_to_others = [path.name for path in nora.home.iterdir() if path.stat().st_mode & 0o077]
    assert open_to_others == ["nora.toml"] and (nora.home / "cell.db-wal").exists()

    for host, status in (("hall.example", 200), ("192.0.2.7:8484", 200), ("other.example", 403)):
        assert get(link, Host=host).status == status
    bare, cookie = f"http://127.0.0.1:{port}/", f'odd="a; nora-{port}={token}'
    assert get(bare).status == refusal(bare) == 401
    moved = get(bare, Cookie=cookie).headers
    assert moved["Location"] == f"/?token={token}" and "Max-Age=0" in moved["Set-Cookie"]

    with Screen(f"{bare}?token={token}") as screen:
        screen.until(lambda view: view["state"])
        assert token not in nora.command("display", "--new-token").stdout
        nora.say("what time is it")
        with pytest.raises(ConnectionClosed):
            screen.until(lambda view: view["conversation"])
    assert get(link, Cookie=cookie).status == 401
