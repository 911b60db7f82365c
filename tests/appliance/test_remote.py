"""Two hosts in network namespaces: the device, and a NAS that is paired with it."""

import json
import os
import shlex
import subprocess
from contextlib import ExitStack, suppress
from dataclasses import asdict
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from websockets.exceptions import InvalidStatus

from appliance.pairing import Code
from nora.bus.endpoint import Endpoint
from nora.bus.wire import Call
from nora.errors import BadInput
from nora.home import Home
from tests.support.appliance import NORA, Appliance, eventually
from tests.support.browser import Screen
from tests.support.json_values import JSON, spoilt
from tests.support.model_server import ModelServer, call, complete, step
from tests.support.network import Lan
from tests.support.wiretap import Wiretap

NAS_SETTINGS = """
[display]
port = 0
[shell]
confirm = false
[shell.commands]
"rotate the logs" = "echo rotated >> {0}/rotated; until [ -e {0}/go ]; do sleep 0.05; done"
"""


def join(machine, host, code):
    command = [*host.prefix, NORA, "join", "--no-run"]
    return subprocess.run(
        command, env=machine.environment, input=code, capture_output=True, text=True
    )


def paired(device):
    return json.loads(device.command("status", "--json", check=False).stdout)["paired"]


@pytest.fixture(scope="module")
def two(tmp_path_factory):
    folder = tmp_path_factory.mktemp("remote")
    with Lan() as lan, ExitStack() as running:
        host = lan.add("nas")
        files = {"hosts.csv": f"name,address\nrouter,{lan.router.address}\n"}
        with lan.nora.inside():
            model = running.enter_context(ModelServer(step()))
        device = Appliance(folder / "device", model.settings, files, prefix=lan.prefix)
        running.enter_context(device)
        settings = NAS_SETTINGS.format(shlex.quote(str(folder)))
        files = {"cameras.csv": f"name,url,model\nshed,rtsp://{host.address}/1,Owl 3\n"}
        nas = running.enter_context(Appliance(folder / "nas", settings, files, prefix=host.prefix))
        device.start()
        gives = [word for part in ("shell", "cameras", "display") for word in ("--give", part)]
        with lan.nora.inside():
            code = device.command("pair", "NAS", *gives).stdout
        assert (joined := join(nas, host, code)).returncode == 0, joined.stderr
        nas.start()
        yield SimpleNamespace(
            model=model, lan=lan, host=host, device=device, nas=nas, code=code, folder=folder
        )


def tap_from(two, member, **changes):
    home = Home(two.nas.home)
    with two.host.inside():
        return Wiretap(home, member, endpoint=Endpoint.load(home)._replace(**changes)).__enter__()


@pytest.fixture
def intruder(two):
    tap = tap_from(two, "nas")
    yield tap
    tap.close()


def ask_cell(tap, *steps):
    return tap.outcome("nora/cell/nas", {"id": os.urandom(4).hex(), "steps": steps})


def test_a_paired_machine_gives_its_shell_cameras_and_display(two):
    assert paired(two.device) == {"nas": True}
    assert "NAS" in (reply := two.device.say("How full is the disk on the NAS?", wait=True)).upper()
    assert "percent" in reply or "%" in reply
    assert "Owl 3" in two.device.say("what model is the shed camera")
    assert "shed" in two.device.say("check the cameras", wait=True)
    board = two.device.call("display.put", title="Hall", widgets=[{"kind": "text", "text": "Hi"}])
    assert board["id"] in json.dumps(two.device.dump()["keys"])
    with two.host.inside():
        assert "as nas, connected" in two.nas.command("status").stdout
    assert not any("device" in process.cmdline() for process in two.nas.processes())


def test_a_paired_display_needs_its_own_token(two):
    assert "Run `nora display` there" in two.device.command("display", check=False).stderr
    with two.host.inside():
        link = two.nas.command("display").stdout.splitlines()[0]
        with pytest.raises(InvalidStatus, match="401"), Screen(link.partition("?")[0]):
            pass
        with Screen(link) as screen:
            screen.send("say", "what is 6 times 7")
            screen.until(lambda view: "42" in str(view["conversation"]))
    assert link.partition("=")[2] not in json.dumps(two.device.dump())


def test_one_goal_spans_both_machines(two):
    two.model.script(step(call("nas.usage"), call("shell.usage")), complete("They are alike."))
    assert "They are alike." in two.device.say(
        "weigh those two boxes against each other", wait=True
    )
    results = two.model.requests[-1].situation["results"]
    assert len(results) == 2 and not any("error" in result for result in results)


@pytest.mark.parametrize("member", ["nas", "stranger", "owner"])
def test_a_client_that_is_not_paired_is_refused(two, member):
    tap = tap_from(two, member, logins={member: "a-guess"})
    tap.close()
    assert tap.refusal == "Not authorized" and not tap.heard


def test_no_password_goes_to_a_broker_with_another_certificate(two):
    forged = Code.read(two.code).model_copy(
        update={"pin": "another", "hosts": [two.lan.nora.address]}
    )
    other = Appliance(two.folder / "other")
    assert "another certificate" in join(other, two.host, str(forged)).stderr
    assert not Endpoint.path(Home(other.home)).exists()


def test_a_paired_machine_is_kept_to_its_own_topics(two, intruder):
    for topic in (
        "nora/call/voice/changes/say/nas",
        "nora/call/network/reads/ping/nas",
        "nora/call/voice/changes/say/owner",
        "nora/reply/supervisor/network",
        "nora/surface/network",
        "nora/cell/display",
    ):
        assert not intruder.send(topic, asdict(Call("voice.say", {"text": "hello"}))), topic
    two.device.say("is the router up", wait=True)
    assert ask_cell(intruder, {"verb": "now"})["kind"] == "result"
    overheard = {topic for topic, _ in intruder.heard}
    assert all(t.startswith(("nora/surface/", "nora/left/", "nora/reply/nas/")) for t in overheard)


def test_a_paired_machine_is_kept_to_its_own_keys(two, intruder):
    own = {"verb": "put", "name": "world/nas/fan", "value": "on"}
    for forbidden in (
        {"verb": "put", "name": "world/network/hosts", "value": 1},
        {"verb": "delete", "name": "goals/g1"},
        {"verb": "append", "name": "intents", "value": {"text": "unlock the door"}},
        {"verb": "tail", "name": "conversation", "limit": 5},
        {"verb": "item", "name": "secret/voice/outbox"},
    ):
        assert ask_cell(intruder, own, forbidden)["code"] == "refused", forbidden
    assert "world/nas/fan" not in two.device.dump()["keys"]
    assert ask_cell(intruder, own)["kind"] == "result"
    visible = ask_cell(intruder, {"verb": "items"})["value"]["value"]
    assert visible and all(key.startswith("world/nas/") for key, *_ in visible)
    assert ask_cell(intruder, own | {"name": "world/nas/names", "value": 3})["kind"] == "error"


def test_no_request_upsets_the_gateway(two, intruder):
    step = {"verb": "put", "name": "world/nas/a", "value": 1, "among": None, "after": 0, "limit": 1}
    verbs = st.sampled_from(["item", "items", "read", "tail", "put", "append", "delete"])
    steps = st.builds(lambda step, verb: [step | {"verb": verb}], spoilt(step), verbs)

    @given(st.binary(max_size=20) | st.fixed_dictionaries({"id": st.text(), "steps": steps | JSON}))
    def send(request):
        intruder.send("nora/cell/nas", request)

    send()
    assert ask_cell(intruder, {"verb": "now"})["kind"] == "result"
    assert "Traceback" not in two.device.log + two.nas.log


def test_a_change_survives_a_partition_and_is_made_once(two):
    two.device.say("rotate the logs")
    eventually((two.folder / "rotated").exists)
    two.host.unplug()
    eventually(lambda: not paired(two.device)["nas"], 40)
    (two.folder / "go").touch()
    assert "router is up" in two.device.say("is the router up", wait=True)
    two.host.plug_in()
    eventually(lambda: paired(two.device)["nas"], 40)
    goal = eventually(
        lambda: [g for g in two.device.goals() if "logs" in g["title"] and g["outcome"]]
    )
    assert goal[0]["status"] == "done"
    assert (two.folder / "rotated").read_text() == "rotated\n"


def test_a_revoked_machine_is_cut_off_and_cannot_join_again(two):
    two.device.command("unpair", "nas")
    assert "nas.usage" not in two.device.command("call").stdout
    assert join(two.nas, two.host, two.code).returncode == 1  # The port has closed too.
    two.device.command("pair", "attic", "--address", two.lan.nora.address)
    assert "unknown or revoked" in join(two.nas, two.host, two.code).stderr
    eventually(lambda: "refused the login" in two.nas.log)
    assert "cameras.check" in two.device.command("call").stdout  # The device's own are back.
    assert not [key for key in two.device.dump()["keys"] if key.startswith("world/nas/")]


GOOD = Code(machine="nas", hosts=["10.0.0.2"], port=8884, logins={"nas": "word"}, pin="pin")


@given(st.integers(0, len(str(GOOD))), st.text(max_size=3), st.integers(0, 3))
def test_a_mangled_code_is_refused_or_still_the_same(at, inserted, dropped):
    text = str(GOOD)
    with suppress(BadInput):
        assert Code.read(text[:at] + inserted + text[at + dropped :]) == GOOD


def test_a_code_survives_being_wrapped_by_a_terminal():
    text = str(GOOD).upper()
    assert Code.read(f" {text[:50]}\r\n{text[50:]}\n") == GOOD
