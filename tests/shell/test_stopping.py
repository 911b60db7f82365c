"""A command that is stopped is gone, with all that it started, by the time that its call ends."""

import asyncio
import os
import signal
from contextlib import suppress

import psutil
import pytest

from nora.errors import CallFailed
from nora.settings.workshop import WorkshopSettings
from surfaces.shell import ending, keeper, sandbox, terminal
from surfaces.shell.session import BASH, Session
from surfaces.shell.terminal import State, Terminal, one_command
from surfaces.workshop.execution import execute
from tests.support.appliance import Appliance, eventually

# In a session of its own, orphaned twice, stopped, deaf to signals, and in the foreground.
SCATTER = """setsid -f sleep {0}; ( (sleep {0} &) & )
    bash -c 'kill -STOP $$; sleep {0}' & (trap '' INT HUP TERM; exec sleep {0}) & sleep {0}"""
SCATTERED = 5


@pytest.fixture
def mark():
    """A number of seconds to sleep, by which this test's processes are known."""
    yield (seconds := f"60.{int.from_bytes(os.urandom(5))}")
    for process in marked(seconds):
        with suppress(psutil.NoSuchProcess):
            process.kill()


def marked(mark):
    return [p for p in psutil.process_iter(["cmdline"]) if mark in str(p.info["cmdline"])]


def sleepers(mark):
    return [p for p in marked(mark) if "setsid" not in str(p.info["cmdline"])]


async def scattered(mark):
    await asyncio.to_thread(eventually, lambda: len(sleepers(mark)) == SCATTERED)


async def session(sandboxed):
    shell = Session(sandbox.command(BASH, 512, []) if sandboxed else BASH, sandbox.ENVIRONMENT)
    assert await shell.settle() == State.AT_PROMPT
    return shell


@pytest.mark.parametrize("how", ["stop", "kill"])
def test_nothing_outlives_a_stop_or_nora(tmp_path, mark, how):
    settings = f'''display.port = 0
        shell.commands.scatter = {{ run = """{SCATTER.format(mark)}""", confirm = false }}'''
    with Appliance(tmp_path / "home", settings) as nora, nora.start().client() as client:
        work = client.start("run scatter")
        eventually(lambda: len(sleepers(mark)) == SCATTERED)
        work.pause()
        eventually(lambda: {process.status() for process in marked(mark)} == {"stopped"})
        if how == "stop":
            assert (work.stop(), marked(mark)) == ("Stopped: run scatter.", [])
        nora.kill()
        eventually(lambda: not marked(mark))


@pytest.mark.parametrize("lists_children", [keeper._LISTS_CHILDREN, False])
def test_a_named_command_is_gone_when_the_stop_returns(mark, monkeypatch, lists_children):
    async def scene():
        command = Terminal(one_command(SCATTER.format(mark)), sandbox.ENVIRONMENT)
        await scattered(mark)
        await command.pause()
        assert {process.status() for process in marked(mark)} == {"stopped"}
        await command.abort()
        assert not marked(mark)

    monkeypatch.setattr(keeper, "_LISTS_CHILDREN", lists_children)
    asyncio.run(scene())


def test_a_stop_drops_the_rest_of_a_named_commands_line(tmp_path):
    async def scene():
        calm = "bash -c 'trap \"exit 0\" INT; touch began; while :; do sleep 0.01; done'"
        line = one_command(f"cd {tmp_path}; {calm}; touch went-on")
        command = Terminal(line, sandbox.ENVIRONMENT)
        await asyncio.to_thread(eventually, (tmp_path / "began").exists)
        await command.abort()

    asyncio.run(scene())
    assert not (tmp_path / "went-on").exists()


@pytest.mark.parametrize("sandboxed", [True, False])
def test_in_a_session_a_stop_ends_that_command_and_no_other(mark, sandboxed):
    async def scene():
        shell = await session(sandboxed)
        await shell.enter("sleep 50 & earlier=$!")
        await shell.settle()
        await shell.enter(SCATTER.format(mark))
        await scattered(mark)
        for _ in range(20):  # If bash ever saw its job stop, it would go back to its prompt.
            await shell.pause()
            shell.resume()
            await asyncio.sleep(0.002)
        assert shell.state == State.RUNNING
        await shell.abort()
        assert not marked(mark)
        await shell.enter("kill -0 $earlier")
        assert (await shell.settle(), shell.status) == (State.AT_PROMPT, 0)
        await shell.close()

    asyncio.run(scene())


@pytest.mark.parametrize("delay", [0, 0.01, 0.02, 0.03, 0.05, 0.08])
def test_a_stop_that_comes_while_it_is_starting_leaves_nothing(mark, delay):
    async def scene():
        slow = ["bash", "-c", SCATTER.format(mark)]
        boxed = Session(sandbox.command(slow, 512, []), sandbox.ENVIRONMENT)
        await asyncio.sleep(delay)
        await boxed.close()
        code = asyncio.create_task(execute("while True: pass", {}, None, WorkshopSettings(), []))
        await asyncio.sleep(delay)
        while code.cancel():  # Not even a second cancellation cuts its clearing up short.
            await asyncio.sleep(0)
        assert code.cancelled()
        assert not marked(mark) and set(psutil.Process().children()) <= before

    before = set(psutil.Process().children())
    asyncio.run(scene())


def test_a_process_that_will_not_go_is_reported(mark, monkeypatch):
    async def scene():
        command = Terminal(one_command(f"sleep {mark}"), sandbox.ENVIRONMENT)
        await asyncio.to_thread(eventually, lambda: len(marked(mark)) > 1)
        with pytest.raises(CallFailed, match="Part of the command is still running"):
            await command.abort()

    # Root can kill anything, so here the orders are lost instead.
    for order in ("INTERRUPT", "END"):
        monkeypatch.setattr(keeper, order, signal.SIGWINCH)
    monkeypatch.setattr(terminal, "GIVE_WAY_SECONDS", 0.05)
    monkeypatch.setattr(ending, "GONE_WITHIN_SECONDS", 0.05)
    asyncio.run(scene())
