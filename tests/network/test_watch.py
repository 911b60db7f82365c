"""A watch believes only what lasts."""

import asyncio
import time

import pytest

from nora.bus.invocation import Invocation
from nora.bus.wire import Authority, Call
from nora.cell import retention
from nora.errors import Forbidden
from surfaces.network.ledger import Ledger
from surfaces.network.round import run_round
from surfaces.network.surface import NetworkSurface, require_person

LOOKS = {"+": True, "-": False, "?": None}


def invocation(**call):
    return Invocation(Call("network.watch", **call), "owner", {}, lambda _: None, lambda _: None)


def watch(desk, looks, until):
    """The looks that were left when it ended, or None if it never did."""
    left = list(looks)

    async def look():
        return {"name": "NAS", "ok": LOOKS[left.pop(0)], "detail": ""}

    try:
        asyncio.run(Ledger(desk.attach(NetworkSurface)).watch(look, until, 0, invocation(id="w")))
    except IndexError:
        return None
    return "".join(left)


@pytest.mark.parametrize(
    ("looks", "until", "left"),
    [
        ("---+-++-+++--", "up", "--"),
        ("+++-+--+--+", "down", None),
        ("+++??????", "down", None),
        ("+++???---+", "change", "+"),
    ],
)
def test_it_ends_only_on_three_looks_alike(desk, looks, until, left):
    assert watch(desk, looks, until) == left


def test_each_lasting_change_is_reported_once_even_across_a_restart(desk):
    watch(desk, "+++-+-+++------+-", "stopped")
    watch(desk, "----+++++", "stopped")
    assert [e.value["changed"]["ok"] for e in desk.cell.read("events/network")] == [False, True]
    assert [spell["ok"] for spell in desk.cell.get("world/network/history/NAS")] == [
        True,
        False,
        True,
    ]


def test_what_an_ended_watch_believed_goes_with_old_history(desk):
    watch(desk, "+++", "up")
    assert desk.cell.items("journal/network/")
    retention.prune(desk.cell.store, time.time() + 2 * retention.DAY, 1, 10**9)
    assert not desk.cell.items("journal/network/")


def test_a_model_may_not_scan():
    require_person(invocation(), "scan the network")
    with pytest.raises(Forbidden):
        require_person(invocation(authority=Authority(["network.scan"], [])), "scan the network")


def test_a_check_that_goes_on_after_an_outage_looks_again_at_what_is_old():
    now = time.time()
    done = {("host", "NAS"): {"checked": now - 3600}, ("host", "TV"): {"checked": now}}

    async def look(target):
        return f"{target[1]} again"

    async def resume():
        return await run_round(invocation(), lambda: list(done), look, dict, done)

    assert asyncio.run(resume()) == ["NAS again", {"checked": now}]
