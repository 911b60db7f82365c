"""A member's own login to a test's bus, used without Nora's client in between."""

import json
from queue import SimpleQueue

from nora.bus.link import Link
from tests.support.appliance import eventually


class Wiretap(Link):
    def __init__(self, home, member, topics=("#",), endpoint=None):
        super().__init__(home, member, topics, lambda callback, *args: callback(*args), endpoint)
        self.heard, self._verdicts = [], SimpleQueue()

    def __enter__(self):
        self.open()
        eventually(lambda: self.connected or self.refusal)
        return self

    def __exit__(self, *_):
        self.close()

    def on_message(self, topic, payload, retained):
        self.heard.append(("/".join(topic), payload))

    def on_published(self, message_id, refused):
        self._verdicts.put(not refused)

    def send(self, topic, message, retain=False):
        """Whether the broker took it."""
        payload = message if isinstance(message, bytes) else json.dumps(message).encode()
        self.publish(topic, payload, retain)
        return self._verdicts.get(timeout=20)

    def events(self, call_id):
        replies = (json.loads(payload) for topic, payload in self.heard if "/reply/" in topic)
        return [event for event in replies if event["id"] == call_id]

    def outcome(self, topic, message):
        """The first new event that answers the message."""
        before = len(self.events(message["id"]))
        assert self.send(topic, message)
        return eventually(lambda: self.events(message["id"])[before:])[0]
