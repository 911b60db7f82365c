"""The model path against a real llama.cpp server, whose model is too small to be of use."""

import asyncio

import pytest

from nora.settings.model import ModelSettings
from supervisor.model.endpoint import Endpoint
from tests.support.llama import llama_server


@pytest.mark.slow
def test_a_foolish_model_is_given_up_on_and_nothing_is_claimed(make_desk):
    async def pursue(settings):
        async def think(messages):
            calls.append(messages)
            return await endpoint.think(messages)

        calls, desk = [], make_desk(f"{settings}max_tokens = 48\ntimeout = 150\n", think)
        endpoint = Endpoint(desk.settings.of(ModelSettings))
        desk.effectors.clear()
        desk.say("Order me a pizza")
        said = await desk.until(lambda: desk.statuses[0] not in ("active", "waiting"), 170)
        assert 1 <= len(calls) <= 12 and desk.statuses[0] != "done" and said
        # Each of these would mean that the server had not taken the request or kept to its schema.
        faults = [entry.value.get("cause", "") for entry in desk.cell.read("trace")]
        assert not any(sign in str(faults) for sign in ("error", "reached", "can't read"))

    with llama_server() as settings:
        asyncio.run(pursue(settings))
