"""OpenAI's Realtime service, at the wire.

Every event in either direction is validated with the SDK's own types, and the protocol's order is
enforced. It hears with Whisper and speaks with Piper. What it decides is the test's `brain`.
"""

import base64
import itertools
import json
import threading
from contextlib import suppress

import numpy as np
from openai.types.realtime import RealtimeClientEvent, RealtimeServerEvent
from pydantic import BaseModel, TypeAdapter, ValidationError
from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

from device.audio.samples import from_pcm, resampled, to_pcm
from tests.support import speech

KEY, RATE = "sk-test-0123456789", 24_000
_CLIENT, _SERVER = TypeAdapter(RealtimeClientEvent), TypeAdapter(RealtimeServerEvent)


def hands_everything_over(heard, tools):
    """A brain returns text to say, or a tool's name and arguments."""
    return "register_intent", {"text": heard.removeprefix("Nora, ")}


def unknown_keys(value):
    """The SDK's types accept any key, so this looks for the ones that they do not declare."""
    if isinstance(value, BaseModel):
        declared = (getattr(value, name) for name in type(value).model_fields)
        return [*(value.model_extra or {}), *unknown_keys(list(declared))]
    return (
        [key for inner in value for key in unknown_keys(inner)] if isinstance(value, list) else []
    )


class RealtimeServer:
    def __init__(self, brain=hands_everything_over):
        self.brain, self.read_out = brain, lambda text: text
        self.events, self.violations, self.heard, self.sessions = [], [], [], []
        self.before_response = lambda session: None
        self._server = serve(self._serve, "127.0.0.1", 0, process_request=self._check_key)
        address = f"http://127.0.0.1:{self._server.socket.getsockname()[1]}/v1"
        self.environment = {"OPENAI_BASE_URL": address, "OPENAI_API_KEY": KEY}

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        assert not self.violations

    def sent(self, kind):
        return [event for event in self.events if event["type"] == kind]

    def _check_key(self, connection, request):
        if request.headers.get("Authorization") != f"Bearer {KEY}":
            return connection.respond(401, "Incorrect API key")
        return None

    def _serve(self, connection):
        self.sessions.append(session := _Session(self, connection))
        with suppress(ConnectionClosed):
            session.send("session.created", session={"type": "realtime"})
            for message in connection:
                self.events.append(event := json.loads(message))
                try:
                    assert not (extra := unknown_keys(_CLIENT.validate_python(event))), extra
                    assert session.configured or event["type"] == "session.update", "too early"
                    getattr(session, event["type"].replace(".", "_"))(event)
                except (ValidationError, AssertionError, AttributeError, KeyError) as fault:
                    self.violations.append(f"{event['type']}: {fault!r}")
        session.is_open = False


class _Session:
    def __init__(self, server, connection):
        self._server, self._connection = server, connection
        self.configured, self.is_open, self.history = False, True, []
        self._buffer, self._heard, self._ids = b"", "", itertools.count()
        self._active, self._cancelled, self._durations, self._open_calls = None, set(), {}, set()

    def send(self, kind, **event):
        event |= {"type": kind, "event_id": self._id("event")}
        assert not unknown_keys(_SERVER.validate_python(event))
        self._connection.send(json.dumps(event))

    def expire(self):
        self.send(
            "error",
            error={"type": "invalid_request_error", "code": "session_expired", "message": ""},
        )
        self._connection.close(1001)

    def session_update(self, event):
        audio = event["session"]["audio"]
        assert audio["input"]["turn_detection"] is None, "server VAD was left on"
        assert audio["input"]["format"]["rate"] == audio["output"]["format"]["rate"] == RATE
        self.configured = True
        self.send("session.updated", session=event["session"])

    def input_audio_buffer_append(self, event):
        self._buffer += base64.b64decode(event["audio"])

    def input_audio_buffer_commit(self, _):
        assert len(self._buffer) >= RATE // 10 * 2, "a commit of less than 100 ms"
        samples, self._buffer = resampled(from_pcm(self._buffer), RATE, speech.RATE), b""
        self._heard = speech.transcript(samples, "Nora, is the NAS up?", gap=5)
        self._server.heard.append(self._heard)
        self.history.append(self._heard)
        self.send("input_audio_buffer.committed", item_id=self._id("item"))

    def conversation_item_create(self, event):
        item = event["item"]
        if item["type"] == "function_call_output":
            self._open_calls.remove(item["call_id"])
            self._heard = f"output: {item['output']}"
        else:
            self.history.append(item["content"][0]["text"])

    def conversation_item_truncate(self, event):
        assert event["audio_end_ms"] <= self._durations[event["item_id"]], "past the audio's end"

    def response_cancel(self, event):
        self._cancelled.add(event["response_id"])

    def response_create(self, event):
        wanted, response_id = event["response"], self._id("response")
        if wanted.get("conversation") == "none":
            reply = self._server.read_out(wanted["instructions"].partition("\n")[2])
        else:
            assert self._active is None, "conversation_already_has_active_response"
            self._active = response_id
            self._server.before_response(self)
            reply = self._server.brain(self._heard, [tool["name"] for tool in wanted["tools"]])
        self.send("response.created", response={"id": response_id, "metadata": wanted["metadata"]})
        threading.Thread(target=self._respond, args=(response_id, reply), daemon=True).start()

    def _respond(self, response_id, reply):
        item_id, output = self._id("item"), []
        place = {
            "response_id": response_id,
            "item_id": item_id,
            "output_index": 0,
            "content_index": 0,
        }
        with suppress(ConnectionClosed):
            reply = reply() if callable(reply) else reply  # A callable may take its time.
            if isinstance(reply, str):
                samples = resampled(speech.spoken(reply, speech.LJ), speech.RATE, RATE)
                self._durations[item_id] = 1000 * len(samples) / RATE
                self.send("response.output_audio_transcript.delta", delta=reply, **place)
                for chunk in np.array_split(samples, len(samples) // 4800 + 1):
                    delta = base64.b64encode(to_pcm(chunk)).decode()
                    self.send("response.output_audio.delta", delta=delta, **place)
                self.send("response.output_audio_transcript.done", transcript=reply, **place)
            else:
                call = {
                    "name": reply[0],
                    "arguments": json.dumps(reply[1]),
                    "call_id": self._id("call"),
                }
                self._open_calls.add(call["call_id"])
                output = [{"type": "function_call", **call}]
            status = "cancelled" if response_id in self._cancelled else "completed"
            self._active = None if self._active == response_id else self._active
            usage = {"total_tokens": 100}
            self.send(
                "response.done",
                response={"id": response_id, "status": status, "output": output, "usage": usage},
            )

    def _id(self, kind):
        return f"{kind}_{next(self._ids)}"
