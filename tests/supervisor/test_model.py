"""The model deliberator, through the real `openai` client, against a scripted server."""

import asyncio
import functools

import pytest

from nora.messages import Remark
from nora.settings.model import ModelSettings
from supervisor.model.endpoint import Endpoint
from tests.support.errands import BRINGING
from tests.support.model_server import Fault, ModelServer, call, complete, step, sub_goal

REQUEST = "Sort out the labels for the jam"
STAMP = step(call("errands.stamp", label="jam"))


def in_a_loop(test):
    return functools.wraps(test)(lambda **fixtures: asyncio.run(test(**fixtures)))


@pytest.fixture(scope="module")
def model():
    with ModelServer() as server:
        yield server


@pytest.fixture
def start(make_desk, model):
    def start(*script, request=REQUEST, settings="", **intent):
        model.script(*script)
        desk = make_desk(model.settings + settings, lambda messages: endpoint.think(messages))
        endpoint = Endpoint(desk.settings.of(ModelSettings))
        desk.say(request, **intent)
        return desk

    return start


async def outcome(desk):
    """What is said until the goal rests. Every call succeeds."""
    said, answered = [], set()

    def rests():
        for pending in [c for c in desk.calls if c.id not in answered]:
            answered.add(pending.id)
            said.append(desk.emit("result", "fine", pending))
        return desk.statuses[0] not in ("active", "waiting")

    return " ".join(filter(None, [await desk.until(rests), *said]))


def objects_in(schema):
    if isinstance(schema, dict | list):
        yield from [schema] * ("properties" in schema and isinstance(schema, dict))
        for inner in schema.values() if isinstance(schema, dict) else schema:
            yield from objects_in(inner)


@in_a_loop
async def test_it_acts_and_then_completes_on_evidence(start, model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-for-openai-alone")
    adopt = {"op": "adopt", "done_when": "the label is stamped"}
    desk = start(STAMP | {"goals": [adopt]}, complete("I stamped the label."))
    assert await outcome(desk) == "I stamped the label."
    assert (desk.statuses, desk.goals[0].done_when) == (["done"], "the label is stamped")
    first = model.requests[0]
    assert "errands.stamp(label?: string) [changes]" in first.instructions
    assert "alone" not in first.headers["authorization"] and first.body["store"] is False
    schema = first.body["response_format"]["json_schema"]
    assert schema["strict"]
    for shape in objects_in(schema):
        assert shape["additionalProperties"] is False
        assert set(shape["required"]) == set(shape["properties"])


@in_a_loop
async def test_general_knowledge_needs_no_evidence(start):
    desk = start(complete("Lima."), request="What is the capital of Peru?")
    assert await outcome(desk) == "Lima."


@pytest.mark.parametrize(
    ("reply", "admission", "calls"),
    [
        ("blah blah", "can't read", 3),
        ('{"goals": []}', "can't read", 3),
        (Fault(body=b"<html>"), "can't read", 3),
        (Fault(body=b'{"choices": []}'), "can't read", 3),
        (Fault(), "empty reply", 3),
        (Fault(content='{"goals": [', finish_reason="length"), "cut off", 3),
        (Fault(refusal="No."), "refused", 1),
        (Fault(429, {"Retry-After": "0"}), "rate-limited", 3),
        (Fault(429, {"Retry-After": "3600"}), "rate-limited", 1),
        (Fault(401), "my key", 1),
        (Fault(404), "error 404", 1),
        (step(), "neither acted", 3),
        (step(say="Let me think."), "neither acted", 3),
        (step(call("oven.light")), "does not exist", 3),
        (step({"name": "errands.stamp", "args": "[1]"}), "not a JSON object", 3),
        (complete("The labels are done now."), "no evidence", 3),
        (step(goals=[{"op": "complete", "evidence": ["r1"]}], say="Done."), "cited evidence", 3),
    ],
)
@in_a_loop
async def test_a_bad_reply_is_admitted_after_few_calls(start, model, reply, admission, calls):
    desk = start(reply)
    said = await outcome(desk)
    assert admission in said and "done now" not in said
    assert len(model.requests) == calls and desk.statuses != ["done"]


@in_a_loop
async def test_a_hung_model_delays_no_skill_and_is_given_up_on(start, model):
    desk = start(Fault(hang=True), settings="timeout = 1")
    await desk.until(lambda: model.requests)
    assert desk.say("what time is it").startswith("It's")
    assert "took too long" in await outcome(desk)


@in_a_loop
async def test_looking_is_no_evidence_of_a_change(start):
    desk = start(step(call("errands.survey", rooms=[])), complete("I turned the lamp on."))
    assert "no result shows" in await outcome(desk)


@in_a_loop
async def test_a_sub_goal_that_only_looked_is_no_evidence_of_a_change(start):
    desk = start(
        step(goals=[sub_goal("Look")]),
        step(call("errands.survey", rooms=[])),
        complete("I saw a lamp."),
        complete("I turned the lamp on."),
    )
    assert "no result shows" in await outcome(desk)


@in_a_loop
async def test_divergence_ends_with_the_budget(start, model):
    desk = start(lambda _: step(call("errands.stamp", label=len(model.requests))))
    assert "many steps" in await outcome(desk)
    assert (len(model.requests), desk.statuses) == (12, ["suspended"])


@in_a_loop
async def test_sub_goals_mint_no_budget(start, model):
    desk = start(lambda _: step(goals=[sub_goal(f"Part {len(model.requests)}.{n}") for n in "abc"]))
    assert "stuck" in await outcome(desk)
    assert len(model.requests) <= 12


@in_a_loop
async def test_a_repeated_call_is_made_once(start):
    desk = start(STAMP)
    assert "same thing" in await outcome(desk)
    assert len(desk.calls) == 1


@in_a_loop
async def test_a_new_intent_cancels_the_call_in_flight_and_is_in_view_of_the_next(start, model):
    desk = start(Fault(hang=True), STAMP)
    await desk.until(lambda: model.requests)
    desk.voice.append("conversation", Remark(who="person", text="It is for the fair"))
    assert desk.say("only the plum jam") == "I'll take that into account."
    await desk.until(lambda: desk.calls and model.requests[0].abandoned)
    seen = model.requests[1].situation
    assert seen["amendments"] == ["only the plum jam"]
    assert seen["conversation"] == ["person: It is for the fair"]


@in_a_loop
async def test_the_calls_of_a_reply_that_was_overtaken_never_run(start, model):
    desk = start(STAMP, step(call("errands.stamp", label="plum")))
    await asyncio.wait(asyncio.all_tasks() - {asyncio.current_task()})
    desk.say("only the plum jam")
    await desk.until(lambda: desk.calls)
    assert [c.args for c in desk.calls] == [{"label": "plum"}]


@pytest.mark.parametrize("knows", [True, False])
@in_a_loop
async def test_a_question_is_offered_to_each_caller_in_turn(start, model, knows):
    answer = step(goals=[{"op": "answer", "text": "jam"}] * knows)
    desk = start(
        step(goals=[sub_goal("Write to Sam", tone="warm")]),
        step(call("errands.email", to="Sam")),
        step(),
        answer,
    )
    await desk.until(lambda: desk.calls)
    desk.emit("question", {"text": BRINGING})
    said = await desk.until(lambda: desk.calls[-1].answers or "asking" in desk.statuses)
    inner, outer = (asked.situation for asked in model.requests[2:])
    assert (inner["environment"], outer["goal"]["title"]) == ({"tone": "warm"}, REQUEST)
    assert (said, desk.calls[-1].answers) == (("", {BRINGING: "jam"}) if knows else (BRINGING, {}))


@in_a_loop
async def test_a_sub_goal_has_no_more_authority_than_its_parent(start):
    desk = start(
        step(goals=[sub_goal("Look", may_call=["errands.survey"])]),
        step(goals=[sub_goal("Look harder", may_call=["*"])]),
        STAMP,
    )
    assert "not allowed" in await outcome(desk)
    assert not desk.calls


@in_a_loop
async def test_the_read_only_side_is_offered_no_change(start, model):
    desk = start(STAMP, read_only=True)
    assert "not allowed" in await outcome(desk)
    assert "[changes]" not in model.requests[0].instructions and not desk.calls


@in_a_loop
async def test_a_change_that_nobody_asked_for_needs_leave(start):
    desk = start(STAMP, request="Which jam did the note on the fridge mention?")
    assert await outcome(desk) == "Shall I stamp a label: label jam?"
    assert not desk.calls


@in_a_loop
async def test_a_change_that_follows_a_question_was_asked_for(start):
    desk = start(STAMP, complete("Stamped."), request="Is the jam cool? If so, put a label on it.")
    assert await outcome(desk) == "Stamped."


@in_a_loop
async def test_an_image_is_input_to_the_next_cycle_and_the_context_is_bounded(start, model):
    desk = start(STAMP, complete("It shows a jar."))
    for number in range(2_000):
        desk.offer(f"crowd.member{number}")
    await desk.until(lambda: desk.calls)
    image = "data:image/jpeg;base64,AAAA"
    desk.emit("result", {"image": image, "notes": "long " * 100_000})
    await desk.until(lambda: desk.statuses == ["done"])
    text, picture = model.requests[1].body["messages"][1]["content"]
    assert picture["image_url"]["url"] == image
    assert len(text["text"] + model.requests[1].instructions) < 25_000


@in_a_loop
async def test_the_daily_cap_holds_across_a_restart_and_lifts_next_day(start, model):
    desk = start(STAMP, complete("Stamped."), settings="daily_calls = 1")
    assert "today's 1 model call" in await outcome(desk)
    desk.restart()
    assert "today's 1 model call" in desk.say("try again")
    desk.wait(86_400)
    desk.say("try again")
    assert await desk.until(lambda: desk.statuses == ["done"]) == "Stamped."
    assert len(model.requests) == 2
