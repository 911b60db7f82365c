"""One member's connection to the broker."""

import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from paho.mqtt.client import Client, MQTTMessage, MQTTv5
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.subscribeoptions import SubscribeOptions

from nora.bus.wire import MAX_PAYLOAD_BYTES
from nora.errors import CallFailed, NoraError
from nora.home import Home

SOCKET = "bus.sock"
Deliver = Callable[..., Any]  # Like `loop.call_soon_threadsafe`.

log = logging.getLogger(__name__)


def not_running(home: Home) -> NoraError:
    return NoraError(f"Nora is not running in {home.root}. Start it with: nora run")


class Link:
    """Subclasses' `on_*` methods run through `deliver`, never on paho's thread."""

    def __init__(self, home: Home, member: str, topics: Sequence[str], deliver: Deliver) -> None:
        self.home, self.member, self.connected = home, member, False
        self._topics, self._deliver = topics, deliver
        self._last_subscription: int | None = None
        self._client = client = Client(
            CallbackAPIVersion.VERSION2, protocol=MQTTv5, transport="unix"
        )
        client.reconnect_delay_set(1, 2)
        client.on_connect = self._subscribe
        client.on_subscribe = self._subscribed
        client.on_disconnect = lambda *_: self._hand_over(self._set_connected, False)
        client.on_message = self._received
        client.on_publish = self._published

    def open(self, will_topic: str | None = None) -> None:
        if will_topic:
            self._client.will_set(will_topic, b"", qos=1, retain=True)
        try:
            secret = self.home.credential(self.member).read_text()
            self._client.username_pw_set(self.member, secret)
            self._client.connect(self.home.socket(SOCKET))
        except (FileNotFoundError, NotADirectoryError, ConnectionRefusedError):
            raise not_running(self.home) from None
        except PermissionError:
            raise NoraError(f"{self.home.root} belongs to another user's Nora") from None
        self._client.loop_start()

    def close(self) -> None:
        self._client.disconnect()
        self._client.loop_stop()

    def publish(self, topic: str, payload: bytes, retain: bool = False) -> int | None:
        """Nothing is queued while offline: paho would deliver it late."""
        if len(payload) > MAX_PAYLOAD_BYTES:
            raise CallFailed(f"A message may hold {MAX_PAYLOAD_BYTES:,} bytes at most", "invalid")
        return self._client.publish(topic, payload, 1, retain).mid if self.connected else None

    def on_connection(self) -> None:
        """`connected` has changed. When it is true, retained messages have already arrived."""

    def on_message(self, topic: list[str], payload: bytes, retained: bool) -> None:
        raise NotImplementedError

    def on_published(self, message_id: int, refused: bool) -> None:
        """The broker has taken a message, or its ACL has refused it."""

    def _subscribe(self, client: Client, _: Any, __: Any, reason: Any, ___: Any) -> None:
        if reason.is_failure:
            log.error("The bus refused %s: %s", self.member, reason)
            return
        # One request a topic: the last acknowledgement follows the others' retained messages.
        for topic in self._topics:
            options = SubscribeOptions(qos=0, retainAsPublished=True)
            self._last_subscription = client.subscribe(topic, options=options)[1]

    def _subscribed(self, _: Client, __: Any, message_id: int, *___: Any) -> None:
        if message_id == self._last_subscription:
            self._hand_over(self._set_connected, True)

    def _received(self, _: Client, __: Any, message: MQTTMessage) -> None:
        self._hand_over(self.on_message, message.topic.split("/"), message.payload, message.retain)

    def _published(self, _: Client, __: Any, message_id: int, reason: Any, ___: Any) -> None:
        self._hand_over(self.on_published, message_id, reason.is_failure)

    def _hand_over(self, *callback: Any) -> None:
        with suppress(RuntimeError):  # The event loop has closed: the process is ending.
            self._deliver(*callback)

    def _set_connected(self, connected: bool) -> None:
        self.connected = connected
        self.on_connection()
