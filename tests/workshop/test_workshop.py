"""Made effectors, through a real Nora."""

import json
import socket
from textwrap import dedent

import psutil
import pytest

from nora.bus.wire import Authority, Call
from nora.errors import CallFailed
from tests.support.appliance import Appliance, eventually, free_port
from tests.support.model_server import ModelServer, call, complete, step

SETTINGS = """
[display]
port = {port}
[workshop]
seconds = 6
[shell]
folders = ["notes"]
[shell.commands]
"ring the bell" = {{ run = "echo rung >> {root}/rung", confirm = false }}
"wait about" = {{ run = "echo $$ > {root}/pid; exec sleep 100", confirm = false }}
"open the safe" = "touch {root}/opened"
"""
PORT_IS_OPEN = """
def run(host: Host, port: int = 80):
    return call("network.port", host=host, port=port)["open"]
"""
RING = "def run(): return call('shell.trusted_command', name='ring the bell')['status']"


@pytest.fixture(scope="module")
def model():
    with ModelServer(step()) as server:
        yield server


@pytest.fixture(scope="module")
def port():
    with socket.create_server(("127.0.0.1", 0), backlog=512) as listener:
        yield listener.getsockname()[1]


@pytest.fixture(scope="module")
def nora(tmp_path_factory, model):
    root = tmp_path_factory.mktemp("workshop")
    settings = SETTINGS.format(port=free_port(), root=root) + model.settings
    hosts = {"hosts.csv": "name,address\nNAS,127.0.0.1\n"}
    with Appliance(root / "home", settings, hosts, {"OPENAI_API_KEY": "hunter2"}) as running:
        yield running.start()


@pytest.fixture
def client(nora):
    with nora.client() as connected:
        yield connected
        for made in connected.call("workshop.list"):
            connected.call("workshop.remove", name=made["name"])


def define(client, code, name="tool", authority=None, **example):
    args = {"name": name, "description": "Try it.", "code": dedent(code), "example": example}
    return client.run(Call("workshop.define", args, authority=authority))


def test_a_check_is_made_by_voice_and_outlives_a_restart(nora, model):
    model.script(step())
    with socket.create_server(("127.0.0.1", 0)) as dashboard:
        number = dashboard.getsockname()[1]
        made = nora.say(f"check port {number} on the NAS and call that the dashboard check", True)
        assert made.endswith("is open. I've saved that as the dashboard check.")
        assert nora.call("workshop.dashboard_check")["open"] is True
    nora.restart()
    assert nora.say("run the dashboard check", True) == f"Port {number} on the NAS is closed."
    assert nora.say("what checks do I have?") == "I have 1 saved check: the dashboard check."
    assert f"Check port {number} on the NAS" in nora.say("what does the dashboard check do?")
    assert nora.say("delete the dashboard check", True) == "I've removed the dashboard check."
    assert "know a check called dashboard" in nora.say("run the dashboard check")
    assert nora.command("call", "workshop.dashboard_check", check=False).returncode
    assert not model.requests


def test_the_model_makes_what_is_missing_and_calls_it_at_once(nora, client, model, port):
    code = """
def run(host: Host, ports: list[int]):
    found = call_each("network.port", [{"host": host, "port": port} for port in ports])
    return [port for port, seen in zip(ports, found) if seen["value"]["open"]]
"""
    args = {"host": "NAS", "ports": [free_port(), port]}
    made = {"name": "open_ports", "description": "List open ports.", "example": args}
    model.script(
        step(call("workshop.define", code=code, **made)),
        step(call("workshop.open_ports", **args)),
        complete("One of them answers."),
    )
    assert client.start("work out a survey of my usual services").wait()["status"] == "done"
    assert "workshop.define(" in model.requests[0].instructions
    assert "workshop.open_ports(host: string, ports:" in model.requests[1].instructions
    assert json.loads(model.requests[2].situation["results"][-1]["value"]) == [port]
    nora.restart()
    assert nora.call("workshop.open_ports", **args) == [port]
    assert nora.call("workshop.show", name="open ports")["code"] == code
    eventually(lambda: "workshop.open_ports" in client.effectors)  # It has found the bus again.


def test_parameters_are_typed_and_asked_for_by_voice(client, port):
    define(client, PORT_IS_OPEN.replace(" = 80", ""), "door check", host="NAS", port=port)
    with pytest.raises(CallFailed, match="port: Input should be a valid integer"):
        client.call("workshop.door_check", host="NAS", port="many")
    assert client.say("run the door check", wait=True) == "What should I use for host?"
    assert client.say("the nas", wait=True).endswith("What should I use for port?")
    assert client.say(str(port), wait=True).endswith("It gave: yes.")


def test_versions_are_kept_and_a_failed_trial_changes_nothing(nora, client):
    for number in range(1, 13):
        made = define(client, f"def run(): print('noise'); return {number}")
        assert (made["version"], made["trial"]) == (number, {"result": number})
    with pytest.raises(CallFailed, match="ZeroDivisionError at line 2"):
        define(client, "def run():\n  return 1 / 0")
    assert client.call("workshop.tool") == 12
    assert client.call("workshop.show", name="tool")["versions"] == list(range(3, 13))
    assert client.call("workshop.restore", name="tool", version=5)["version"] == 13
    assert client.call("workshop.tool") == 5
    assert nora.dump()["keys"]["world/workshop/results/tool"]["value"] == 5


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("while True: pass", "over 6 seconds"),
        ("return len(bytearray(200 << 20))", "over 128 MiB"),
        ("return 'x' * 100_000", "over 64,000 bytes"),
        ("import os; os.fork()", "BlockingIOError"),
        ("import os; os._exit(0)", "gave no result"),
        ("import os; os.write(1, b'[' * 5000 + b'\\n')", "not a result"),
        ("return {1, 2}", "not JSON serializable"),
        ("call_each('shell.usage', [{}] * 513)", "over 512 calls"),
        ("open('HOME/nora.toml')", "FileNotFoundError"),
        ("import os; return os.environ['OPENAI_API_KEY']", "KeyError"),
        ("import socket; socket.create_connection(('127.0.0.1', PORT))", "ConnectionRefused"),
        ("call('shell.command', name='open the safe')", "needs confirming"),
        ("call('voice.say', text='yes')", "cannot call voice.say"),
        ("call('workshop.remove', name='x')", "cannot call workshop.remove"),
        ("hidden = call; hidden('shell.trusted_command', name='ring the bell')", "does not name"),
        ("call('network.nothing')", "There is no network.nothing"),
    ],
)
def test_code_that_oversteps_is_ended_and_not_kept(nora, client, port, body, cause):
    body = body.replace("HOME", str(nora.home)).replace("PORT", str(port))
    with pytest.raises(CallFailed, match=cause):
        define(client, f"def run():\n  {body}")
    assert client.call("workshop.list") == []
    eventually(lambda: not nora.part("surfaces").children())


@pytest.mark.parametrize("name", ["list", "door", "door check check", "+/#"])
def test_a_name_that_would_be_mistaken_is_refused(client, name):
    client.call("workshop.define_check", name="door check", probe="shell.usage")
    with pytest.raises(CallFailed, match=r"own names|mistaken for the door check|needs a letter"):
        client.call("workshop.define_check", name=name, probe="shell.usage")


def test_code_can_handle_a_call_that_fails(client):
    code = """
        def run():
            try:
                call("shell.read_file", file="absent")
            except CallFailed as failure:
                return str(failure)
    """
    assert "no file called absent" in define(client, code)["trial"]["result"]


def test_a_trial_changes_nothing_and_a_reader_cannot_call_what_does(nora, client):
    rung = nora.home.with_name("rung")
    made = define(client, RING, "bell")
    assert (made["kind"], made["trial"]["stopped_before"]) == ("changes", "shell.trusted_command")
    with nora.client(read_only=True) as viewer:
        with pytest.raises(CallFailed, match="may not call"):
            viewer.call("workshop.bell")
        assert "not change anything" in viewer.ask("run the bell")
    with pytest.raises(CallFailed, match="only looks"):
        client.call("workshop.define_check", name="b", probe="shell.trusted_command")
    assert not rung.exists()
    assert client.call("workshop.bell") == 0
    assert rung.read_text() == "rung\n"


def test_code_reaches_only_what_its_goal_may(client, port):
    goal = Authority(["network.port"], ["NAS"])
    with pytest.raises(CallFailed, match="not a host that the owner listed"):
        define(client, PORT_IS_OPEN, authority=goal, host="127.0.0.2", port=port)
    code = """
        def run(host: Host, later: bool = False):
            return call("network.port", host="127.0.0.2" if later else host, port=PORT)["open"]
    """
    define(client, code.replace("PORT", str(port)), authority=goal, host="NAS")
    with pytest.raises(CallFailed, match="not allowed for this goal"):
        client.run(Call("workshop.tool", {"host": "NAS"}, authority=Authority([], ["NAS"])))
    assert client.call("workshop.tool", host="127.0.0.1") is True  # The owner has named it.
    for authority in (goal, None):
        with pytest.raises(CallFailed, match="not a host that the owner listed"):
            client.run(Call("workshop.tool", {"host": "NAS", "later": True}, authority=authority))


def test_a_model_may_use_the_owners_check_but_not_make_or_change_one_like_it(client, port):
    goal = Authority(["network.port"], [])
    check = {"probe": "network.port", "args": {"host": "127.0.0.1", "port": port}}
    client.call("workshop.define_check", name="mine", **check)
    assert client.run(Call("workshop.mine", authority=goal))["open"] is True
    with pytest.raises(CallFailed, match="not a host"):
        client.run(Call("workshop.define_check", {"name": "theirs", **check}, authority=goal))
    with pytest.raises(CallFailed, match="only they may change it"):
        define(client, "def run(): return True", "mine", goal)
    with pytest.raises(CallFailed, match="only they may change it"):
        client.run(Call("workshop.remove", {"name": "mine"}, authority=goal))


def test_steering_reaches_a_nested_call(nora, client):
    define(client, RING.replace("ring the bell", "wait about"), "long wait")
    waiting, pid = client.start("run the long wait"), nora.home.with_name("pid")
    process = psutil.Process(int(eventually(lambda: pid.exists() and pid.read_text())))
    waiting.pause()
    eventually(lambda: process.status() == "stopped")
    waiting.stop()
    eventually(lambda: not process.is_running() and not nora.part("surfaces").children())


def test_a_nested_question_rises_to_the_person(nora, client):
    (nora.home / "notes").mkdir()
    code = "def run(): return call('shell.read_file', file='plan')['text']"
    (nora.home / "notes/plan a.txt").write_text("rest")
    define(client, code, "plan check")
    (nora.home / "notes/plan b.txt").write_text("work")
    assert client.say("run the plan check", wait=True).startswith("Which one")
    assert client.say("the last one", wait=True).endswith("It gave: work.")
