"""Named commands and the governor, through a real Nora."""

import psutil
import pytest

from nora.errors import CallFailed
from tests.support.appliance import Appliance, eventually, free_port
from tests.support.model_server import call, complete, step


def pid_in(path):
    return int(eventually(lambda: path.exists() and path.read_text()))


def test_a_named_command_runs_once_and_only_after_a_yes(nora, root):
    assert nora.say("restart the media server") == "Shall I restart the media server?"
    assert nora.say("no") == "Okay, I won't."
    assert not (root / "restarts").exists()
    nora.say("Nora, please restart the media server.")
    assert "finished without error. It printed: restarted." in nora.say("yes", wait=True)
    assert (root / "restarts").read_text() == "once\n"


def test_a_command_that_needs_confirming_has_no_other_way_in(nora, client):
    with pytest.raises(CallFailed, match="no such command"):
        client.call("shell.trusted_command", name="restart the media server")
    with nora.client(read_only=True) as viewer, pytest.raises(CallFailed, match="may not"):
        viewer.call("shell.run", command="true")


def test_a_failure_is_reported_with_what_was_printed(client):
    work = client.start("break the build").wait()
    assert work["status"] == "failed"
    assert work["outcome"].endswith("status 3. It printed: no such target.")


def test_a_named_command_gets_none_of_noras_environment(client):
    shown = client.call("shell.trusted_command", name="show the environment")["output"]
    assert "PATH=" in shown and "hunter2" not in shown and "NORA_HOME" not in shown


@pytest.mark.parametrize(("name", "cause"), [("log in", "password"), ("name the backup", "Name:")])
def test_a_command_that_wants_typing_is_stopped(client, name, cause):
    work = client.start(name).wait()
    assert work["status"] == "failed" and cause in work["outcome"]


def test_a_commands_questions_rise_each_time(client, root):
    assert client.say("tidy up", wait=True) == "The command asks: Delete it?"
    assert client.say("yes", wait=True).endswith("Question 2 from the command: Delete it?")
    assert "finished without error" in client.say("no", wait=True)
    assert (root / "answers").read_text() == "y\nn\n"


def test_what_a_command_starts_in_the_background_outlives_it(client, root):
    assert client.call("shell.trusted_command", name="start the server")["status"] == 0
    eventually((root / "served").exists)


def test_pause_resume_and_stop_reach_the_process(client, root):
    counting = client.start("count along")
    process = psutil.Process(pid_in(root / "count.pid"))
    with pytest.raises(CallFailed, match="already running"):
        client.call("shell.trusted_command", name="count along")
    counting.pause()
    eventually(lambda: process.status() == "stopped")
    counting.resume()
    size = (root / "counted").stat().st_size
    eventually(lambda: (root / "counted").stat().st_size > size)
    counting.stop()
    eventually(lambda: not process.is_running())


def test_a_slow_command_is_waited_for_at_no_cost(client, model):
    """It outlasts the bound on silence, and a budget of three cycles."""
    slow = "for n in $(seq 20); do echo scanned $n; sleep 0.2; done"
    model.script(step(call("shell.run", command=slow)), complete("The survey is over."))
    survey = client.start("carry out a thorough survey of the widgets")
    eventually(lambda: "scanned" in str(survey.progress()["progress"]))
    assert survey.progress()["status"] == "waiting"
    assert "percent full" in client.say("how full is the disk?", wait=True)
    ended = survey.wait()
    assert (ended["status"], ended["cycles"], len(model.requests)) == ("done", 2, 2)
    assert "scanned 20" in model.requests[1].situation["results"][0]["value"]


def test_a_hung_command_surfaces_and_gets_no_further_input(client, model):
    model.script(step(call("shell.run", command="sleep 1000")))
    hung = client.start("carry out a thorough survey of the gadgets")
    stuck = hung.wait()
    assert stuck["status"] == "suspended" and '"sleep 1000"' in stuck["outcome"]
    assert len(model.requests) == 1
    assert client.call("shell.sessions") == {"main": "running"}
    model.script(step(call("shell.run", command="echo well")), complete("It went well."))
    client.say("try again")
    assert hung.wait()["status"] == "done"


def test_a_command_that_only_repeats_itself_surfaces_and_can_be_tried_again(nora, root):
    assert 'stuck on "sync the photos"' in nora.say("sync the photos", wait=True)
    first = psutil.Process(pid_in(root / "sync.pid"))
    nora.say("try again")
    eventually(lambda: not first.is_running() and pid_in(root / "sync.pid") != first.pid)
    (root / "mounted").touch()
    eventually(lambda: nora.goals()[-1]["status"] == "done")


def test_a_command_line_is_run_as_it_was_typed(client):
    said = client.say("run the command echo Hello, World! | tr o 0", wait=True)
    assert said.endswith("The command finished without error. It printed: Hell0, W0rld!")


def test_a_command_that_a_crash_cut_short_is_not_run_again(nora, root):
    (root / "tidied").unlink(missing_ok=True)
    nora.say("tidy up", wait=True)
    nora.restart()
    eventually(lambda: nora.goals()[-1]["status"] == "failed")
    assert "can't tell whether it took effect" in nora.conversation("nora")[-1]
    assert (root / "tidied").read_text() == "once\n"


@pytest.fixture(scope="module")
def unsandboxed(tmp_path_factory):
    settings = f"""
        display.port = {free_port()}
        governor.blocked_seconds = 2
        shell = {{ enabled = true, sandbox = false, progress_seconds = 0.5 }}
    """
    with Appliance(tmp_path_factory.mktemp("open") / "home", settings) as running:
        yield running.start()


def test_without_the_sandbox_each_command_is_read_back_first(unsandboxed, tmp_path):
    order = f"run the command touch {tmp_path}/Made"
    assert unsandboxed.say(order) == f"Shall I {order}?"
    assert not (tmp_path / "Made").exists()
    unsandboxed.say("yes", wait=True)
    eventually((tmp_path / "Made").exists)


def test_a_command_that_prints_for_ever_surfaces_too(unsandboxed):
    unsandboxed.say("run the command while sleep 0.1; do echo try $((++n)); done")
    assert "I'm stuck" in unsandboxed.say("yes", wait=True)
