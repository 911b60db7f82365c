"""One member's connection to the broker."""

import hashlib
import logging
import socket
import ssl
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from types import ModuleType
from typing import Any

from nora.bus.endpoint import SOCKET, Endpoint, not_running
from nora.bus.wire import MAX_PAYLOAD_BYTES
from nora.errors import CallFailed, NoraError
from nora.home import Home
from nora.tls import trusting

# paho imports these only for SRV records and proxies: 60 ms and 5 MiB in every process.
_stand_ins = {"dns": None, "socks": None, "urllib.request": ModuleType("unused")}
_hidden = {name: module for name, module in _stand_ins.items() if name not in sys.modules}
sys.modules.update(_hidden)  # type: ignore[arg-type]
from paho.mqtt.client import Client, MQTTMessage, MQTTv5  # noqa: E402
from paho.mqtt.enums import CallbackAPIVersion, MQTTErrorCode  # noqa: E402
from paho.mqtt.subscribeoptions import SubscribeOptions  # noqa: E402

for _name in _hidden:
    del sys.modules[_name]

LOCAL_KEEPALIVE_SECONDS = 120
REMOTE_KEEPALIVE_SECONDS = 6  # A machine that is cut off counts as gone within 10 s.
_NO_CHECK_TIME = 0x200000  # OpenSSL's flag. A Pi has no clock until it has a network.

Deliver = Callable[..., Any]  # Like `loop.call_soon_threadsafe`.

log = logging.getLogger(__name__)


class _RestfulClient(Client):
    def loop_forever(
        self, timeout: float = 1, retry_first_connection: bool = False
    ) -> MQTTErrorCode:
        return super().loop_forever(self.keepalive / 6, retry_first_connection)


class Link:
    """Subclasses' `on_*` methods run through `deliver`, never on paho's thread."""

    def __init__(
        self,
        home: Home,
        member: str,
        topics: Sequence[str],
        deliver: Deliver,
        endpoint: Endpoint | None = None,
        sole: bool = False,
    ) -> None:
        """A `sole` link evicts its own earlier connection, whose will would otherwise come late."""
        self.home, self.member, self.connected = home, member, False
        self.endpoint = endpoint = endpoint or Endpoint.load(home)
        self.refusal = ""
        self._topics, self._deliver = topics, deliver
        self._last_subscription: int | None = None
        if (secret := endpoint.logins.get(member)) is None:
            raise NoraError(f"This machine has no login to the bus as {member}")
        self._client = client = _RestfulClient(
            CallbackAPIVersion.VERSION2,
            # Not guessable, or another member could evict this one.
            client_id=hashlib.sha256(secret.encode()).hexdigest()[:23] if sole else "",
            protocol=MQTTv5,
            transport="tcp" if endpoint.host else "unix",
        )
        client.username_pw_set(member, secret)
        client.reconnect_delay_set(0.1, 2)  # type: ignore[arg-type]
        if endpoint.tls:
            client.tls_set_context(_tls(endpoint))
        if endpoint.host:
            client.on_socket_open = _without_delay
            client.on_connect_fail = lambda *_: log.warning(
                "Cannot reach the bus at %s, port %s. Still trying", endpoint.host, endpoint.port
            )
        client.on_connect = self._subscribe
        client.on_subscribe = self._subscribed
        client.on_disconnect = lambda *_: self._hand_over(self._set_connected, False)
        client.on_message = self._received
        client.on_publish = self._published

    def set_will(self, topic: str, payload: bytes = b"", retain: bool = False) -> None:
        self._client.will_set(topic, payload, qos=1, retain=retain)

    def open(self, patient: bool = False) -> None:
        """A `patient` link waits for a broker that is not there yet."""
        host, port = self.endpoint.host, self.endpoint.port
        connect = self._client.connect_async if patient else self._client.connect
        try:
            if host:
                connect(host, port, REMOTE_KEEPALIVE_SECONDS)
            else:
                connect(self.home.socket(SOCKET), keepalive=LOCAL_KEEPALIVE_SECONDS)
        except OSError as error:
            if not host:
                raise not_running(self.home) from None
            cause = error.strerror or error
            raise NoraError(f"Cannot reach the bus at {host}, port {port}: {cause}") from None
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

    def on_refusal(self) -> None:
        log.error("The bus refused the login of %s: %s", self.member, self.refusal)

    def on_message(self, topic: list[str], payload: bytes, retained: bool) -> None:
        """A message on one of the link's topics."""

    def on_published(self, message_id: int, refused: bool) -> None:
        """The broker has taken a message, or its ACL has refused it."""

    def _subscribe(self, client: Client, _: Any, __: Any, reason: Any, ___: Any) -> None:
        self.refusal = str(reason) if reason.is_failure else ""
        if self.refusal:
            self._hand_over(self.on_refusal)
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
        if connected != self.connected:
            self.connected = connected
            self.on_connection()


def _without_delay(_: Client, __: Any, connection: Any) -> None:
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)


def _tls(endpoint: Endpoint) -> ssl.SSLContext:
    context = trusting(pem=endpoint.trusted)
    if endpoint.pinned:
        context.check_hostname = False
        context.verify_flags = ssl.VerifyFlags(_NO_CHECK_TIME)
    return context
