"""A Chat Completions server that replies from a script, for the real `openai` client to call.

with ModelServer(step(call("network.ping", host="NAS")), complete("It answers.")) as model:
    appliance(model.settings).start().say("is the thing in the cupboard alive?", wait=True)

A reply is a proposal (a dict), the message's raw content (a str), a `Fault`, or a function from
the `Asked` request to one of those. Once the script has run out, its last reply is repeated.
"""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Fault:
    status: int = 200
    headers: dict = field(default_factory=dict)
    body: bytes | None = None  # In place of a completion.
    finish_reason: str = "stop"
    content: str | None = None
    refusal: str | None = None
    hang: bool = False  # Until the client hangs up, which sets `Asked.abandoned`.


@dataclass
class Asked:
    body: dict
    headers: dict
    abandoned: bool = False

    @property
    def instructions(self):
        return self.body["messages"][0]["content"]

    @property
    def situation(self):
        """What the Supervisor showed: `goal`, `results`, `amendments` and so on."""
        return situation_in(self.body["messages"])


def situation_in(messages):
    content = messages[-1]["content"]
    return json.loads(content if isinstance(content, str) else content[0]["text"])


def step(*tools, goals=(), say="", ask=""):
    lines = [{"kind": kind, "text": text} for kind, text in (("inform", say), ("ask", ask)) if text]
    return {"goals": list(goals), "tools": list(tools), "say": lines, "wait": False}


def call(effector, /, **args):
    return {"name": effector, "args": json.dumps(args)}


def sub_goal(title, done_when="it is done", may_call=("*",), **environment):
    variables = [{"name": name, "value": value} for name, value in environment.items()]
    described = {"title": title, "done_when": done_when, "may_call": list(may_call)}
    return {"op": "create", "environment": variables, **described}


def complete(text):
    """Finish, citing every result that succeeded."""

    def reply(asked):
        evidence = [r["id"] for r in asked.situation.get("results", []) if "error" not in r]
        return step(goals=[{"op": "complete", "evidence": evidence}], say=text)

    return reply


class ModelServer(ThreadingHTTPServer):
    def __init__(self, *script):
        super().__init__(("127.0.0.1", 0), _Handler)
        self._lock = threading.Lock()
        self.script(*script)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.settings = f'[model]\nname = "scripted"\nbase_url = "{self.url}"\n'

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def script(self, *replies):
        """Start afresh, so that tests can share one server and one Nora."""
        with self._lock:
            self._replies, self.requests = list(replies), []

    def reply_to(self, asked):
        with self._lock:
            self.requests.append(asked)
            reply = self._replies.pop(0) if len(self._replies) > 1 else self._replies[0]
        while callable(reply):
            reply = reply(asked)
        if isinstance(reply, Fault):
            return reply
        return Fault(content=reply if isinstance(reply, str) else json.dumps(reply))


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        asked = Asked(body, {name.lower(): value for name, value in self.headers.items()})
        reply = self.server.reply_to(asked)
        with suppress(ConnectionError):
            if reply.hang:
                self.rfile.read(1)
            else:
                self._send(reply)
        asked.abandoned = reply.hang

    def _send(self, reply):
        message = {"role": "assistant", "content": reply.content, "refusal": reply.refusal}
        choice = {"index": 0, "finish_reason": reply.finish_reason, "message": message}
        completion = {"id": "1", "object": "chat.completion", "created": 0, "model": "scripted"}
        sent = {"error": {"message": "scripted"}} if reply.status != 200 else completion
        body = json.dumps(sent | {"choices": [choice]}).encode()
        body = body if reply.body is None else reply.body
        self.send_response(reply.status)
        headers = {"Content-Type": "application/json", "Content-Length": len(body)}
        for name, value in (headers | reply.headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
